"""What a running server holds beside the campaign file: slow work under way, uploads and pictures."""

import logging
import secrets
import threading
from collections import OrderedDict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

from anyio import CapacityLimiter
from fastapi import Depends, Request

from nextbatch.campaign import Campaign, Receipt, StorageError
from nextbatch.campaign.pictures import Drawing
from nextbatch.errors import InputError
from nextbatch.sheets import Upload
from nextbatch.spec.schema import Spec

logger = logging.getLogger("nextbatch")
Item = TypeVar("Item")


class NotStarted(Exception):
    """There is no campaign file yet."""


class Shelf(Generic[Item]):
    """The latest few things, by key."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._items: OrderedDict[Hashable, Item] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Item | None:
        return self._items.get(key)

    def put(self, key: Hashable, item: Item) -> Item:
        with self._lock:
            self._items[key] = item
            if len(self._items) > self._room:
                self._items.popitem(last=False)
        return item

    def keep(self, item: Item) -> str:
        """Put it under a new key, which nobody can guess."""
        self.put(key := secrets.token_urlsafe(12), item)
        return key


@dataclass
class Asking:
    """A batch that the page has asked for."""

    form: Mapping[str, str]  # As typed, to show again if it is refused.
    done: int = 0
    total: int = 1
    finished: bool = False
    ids: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    error: str | None = None

    def advance(self, done: int, total: int) -> None:
        self.done, self.total = done, total


class Bench:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.uploads: Shelf[Upload] = Shelf(4)
        self.receipts: Shelf[Receipt] = Shelf(16)
        self.pictures: Shelf[Drawing] = Shelf(64)
        self.asks: Shelf[Asking] = Shelf(16)
        self.asking: Asking | None = None  # The latest.
        self.drawing = threading.Lock()
        # Robots wait their turn for the model here, and leave the server's other threads to the page.
        self.asking_threads, self.fitting_threads = CapacityLimiter(1), CapacityLimiter(2)
        self.review_failure: tuple[int, str] | None = None  # With the evidence on which it failed.
        self._reviewer: threading.Thread | None = None
        self._campaign: Campaign | None = None
        self._lock = threading.RLock()
        if self.started:
            self._campaign = Campaign.open(path)
        elif not path.parent.is_dir():
            raise InputError(f"{path}: there is no folder {path.parent}.")

    @property
    def started(self) -> bool:
        """Whether there is a campaign file. The command line may make one while the server runs."""
        return self._campaign is not None or (self.path.exists() and self.path.stat().st_size > 0)

    @property
    def campaign(self) -> Campaign:
        with self._lock:
            if not self.started:
                raise NotStarted
            self._campaign = self._campaign or Campaign.open(self.path)
            return self._campaign

    def start(self, spec: Spec) -> Campaign:
        with self._lock:
            self._campaign = Campaign.create(spec, self.path)
            return self._campaign

    def set_aside(self) -> Path:
        """Gives the campaign's file another name, so that a new one can be started."""
        with self._lock:
            campaign = self.campaign
            if self.asking and not self.asking.finished:
                raise InputError("A batch is being chosen. Wait for it, and then try again.")
            if self._reviewer:
                self._reviewer.join()
            aside = self.path.with_stem(f"{self.path.stem}-discarded-{datetime.now():%Y%m%d}-{self.prefix}")
            with campaign.ledger.file.lock:  # No write is under way.
                campaign.close()
                self._campaign = self.asking = self.review_failure = None
                try:
                    return self.path.rename(aside)
                except OSError as error:
                    raise InputError(f"The file cannot be set aside: {error.strerror}.") from None

    @property
    def prefix(self) -> str:
        """What tells this campaign from an earlier one at the same address. Blank if it cannot be read."""
        try:
            return self.campaign.state().prefix
        except (NotStarted, InputError, StorageError):
            return ""

    @property
    def reviewing(self) -> bool:
        return self._reviewer is not None and self._reviewer.is_alive()

    def begin_review(self) -> None:
        """Bring the stored review up to date, while views go on showing the old one."""
        campaign = self.campaign
        evidence = campaign.state().evidence

        def review() -> None:
            try:
                campaign.review()
                self.review_failure = None
            except Exception as error:
                self.review_failure = evidence, _explained(error)

        with self._lock:
            if not self.reviewing and (not self.review_failure or self.review_failure[0] != evidence):
                self._reviewer = threading.Thread(target=review, daemon=True)
                self._reviewer.start()

    def begin_ask(self, key: str, options: dict[str, Any], form: Mapping[str, str]) -> None:
        """Choose a batch in the background. A form that is sent twice has one key, and gets one batch."""
        campaign, asking = self.campaign, Asking(form)

        def ask() -> None:
            try:
                batch = campaign.propose(key=key, progress=asking.advance, **options)
                asking.ids, asking.notes = [row["id"] for row in batch.rows], batch.notes
            except Exception as error:
                asking.error = _explained(error)
            asking.finished = True

        with self._lock:
            if (earlier := self.asks.get(key)) and not earlier.error:
                return
            if self.asking and not self.asking.finished:
                raise InputError("Another batch is being chosen. See it first, and then ask again.")
            self.asking = self.asks.put(key, asking)
            threading.Thread(target=ask, daemon=True).start()


def _explained(error: Exception) -> str:
    if isinstance(error, InputError | StorageError):
        return str(error)
    logger.exception("Work in the background failed.")
    return f"This is a fault in nextbatch, and nothing was changed: {error!r}"


async def _bench_of(request: Request) -> Bench:
    return request.app.state.bench


TheBench = Annotated[Bench, Depends(_bench_of)]
