"""The ledger: reads the campaign file into a State, and appends events to it."""

import hashlib
import io
import json
import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from nextbatch.campaign.renaming import renamings, under_new_names
from nextbatch.campaign.store.experiment import Event, Experiment
from nextbatch.campaign.store.file import CampaignFile, ReadOnly, already_exists, format_version, migrate
from nextbatch.campaign.store.state import State
from nextbatch.campaign.store.turns import Turns
from nextbatch.data.history import History, Memory, Prior
from nextbatch.errors import InputError
from nextbatch.sheets.records import Record, Unread
from nextbatch.spec.file import spec_dict
from nextbatch.spec.schema import Spec

# Four consonants spell no month, currency or number, so a spreadsheet leaves an id alone.
PREFIX_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
CHANGES_MEMORY = ("ask", "spec", "undo")
STORED_FIELDS = [field.name for field in fields(Experiment) if field.name not in ("id", "event", "previous")]


class Request(NamedTuple):
    """A caller's idempotency key, and a digest of what was asked under it."""

    key: str
    digest: str

    @classmethod
    def of(cls, key: str, *content: Any) -> "Request":
        return cls(key, hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest())


class KeyReused(InputError):
    """An idempotency key came again with another request."""


class Overtaken(InputError):
    """The campaign has changed since the revision on which a change was decided."""


# The ledger and the revision of the `Ledger.at` that this thread is in.
_expected: ContextVar[tuple["Ledger", int] | None] = ContextVar("expected", default=None)


class Ledger:
    def __init__(
        self, path: Path | None, spec: Spec | None = None, priors: Mapping[str, Prior] | None = None
    ) -> None:
        """Open a campaign file or, given a spec, make one."""
        self.file = CampaignFile(path, new=spec is not None)
        self._priors = dict(priors or {})
        self._state: State | None = None
        self._written_memory: tuple[Event, Memory] | None = None
        self._unsaved_review: tuple[int, dict[str, Any]] | None = None
        self.turns = Turns(path)
        if spec:
            with self.file.transaction(write=True) as database:
                if format_version(database):
                    raise already_exists(path)
                migrate(database)
                database.execute("INSERT INTO campaign VALUES (?)", [_letters()])
                _add_spec(database, _add_event(database, "init", ""), spec)

    def state(self) -> State:
        with self.file.transaction() as database:
            return self._catch_up(database)

    @contextmanager
    def writing(self) -> Iterator["Writer"]:
        """One transaction. The cached state is only ever filled from what has been committed."""
        with self.file.lock:
            with self.file.transaction(write=True) as database:
                writer = Writer(database, self._catch_up(database), keeps_arrays=bool(self.file.path))
                ledger, revision = _expected.get() or (None, None)
                if ledger is self and revision != writer.state.event.number:
                    raise Overtaken(f"The campaign has changed since revision {revision}. Nothing was saved.")
                yield writer
            self._written_memory = writer.written_memory or self._written_memory

    @contextmanager
    def at(self, revision: int) -> Iterator[None]:
        """Within it, a write of this thread is refused unless its transaction finds this revision."""
        token = _expected.set((self, revision))
        try:
            yield
        finally:
            _expected.reset(token)

    def answer(self, request: Request | None) -> Any:
        """What this request was answered before, or None."""
        if not request:
            return None
        with self.file.transaction() as database:
            return _answer(database, request)

    def events(self) -> list[Event]:
        with self.file.transaction() as database:
            return _events_from(database, 0)

    def specs(self) -> list[Spec]:
        """Every spec that the campaign has had, oldest first."""
        with self.file.transaction() as database:
            rows = database.execute("SELECT spec FROM specs ORDER BY event").fetchall()
        return [Spec.model_validate_json(text) for (text,) in rows]

    def review(self) -> tuple[int, dict[str, Any]] | None:
        """The stored review, after the event that it describes."""
        with self.file.transaction() as database:
            row = database.execute("SELECT event, review FROM review").fetchone()
        if self._unsaved_review and (not row or row[0] <= self._unsaved_review[0]):
            return self._unsaved_review
        return (row[0], json.loads(row[1])) if row else None

    def store_review(self, event: int, review: dict[str, Any]) -> None:
        """Stores the review. That of a read-only campaign lasts for as long as the campaign is open."""
        try:
            with self.file.transaction(write=True) as database:
                database.execute("DELETE FROM review WHERE event <= ?", [event])
                if not database.execute("SELECT 1 FROM review").fetchone():
                    database.execute("INSERT INTO review VALUES (?, ?)", [event, json.dumps(review)])
            self._unsaved_review = None
        except ReadOnly:
            self._unsaved_review = event, json.loads(json.dumps(review))

    def _catch_up(self, database: sqlite3.Connection) -> State:
        state = self._state
        events = _events_from(database, state.event.number if state else 0)
        # An older copy was put in the file's place, or what has been read goes by other names now.
        if state and (events[:1] != [state.event] or renamings(events[1:])):
            state, events = None, _events_from(database, 0)
        if state and len(events) == 1:
            return state
        try:
            self._state = self._read(database, state, events[1:] if state else events)
        except (ValueError, TypeError, LookupError, EOFError) as error:
            raise self.file.damaged(str(error).splitlines()[0]) from error
        return self._state

    def _read(self, database: sqlite3.Connection, state: State | None, events: list[Event]) -> State:
        if state and not any(event.kind == "spec" for event in events):
            spec = state.stated or state.spec
        else:
            (text,) = database.execute("SELECT spec FROM specs ORDER BY event DESC").fetchone()
            spec = Spec.model_validate_json(text)
        if not state:
            (prefix,) = database.execute("SELECT prefix FROM campaign").fetchone()
            history = replace(History.of(spec, []), priors=self._priors)
            state = State(prefix, spec, history, tag=_letters() if self.file.path else "")
        if any(event.kind in ("tell", "undo") for event in events):
            state = replace(state, candidates=_candidates(database))

        by_number = {event.number: event for event in events}
        versions: dict[str, Experiment] = {}
        renamed = renamings(events)
        query = "SELECT event, id, experiment, checksum FROM versions WHERE event > ? ORDER BY event, rowid"
        for event, id, text, checksum in database.execute(query, [state.event.number]):
            if _checksum(id, text) != checksum:
                raise ValueError(f"experiment {id} is not as it was written")
            stored = under_new_names(json.loads(text), event, renamed)
            stored["unread"] = {name: Unread(*cell) for name, cell in stored.get("unread", {}).items()}
            previous = versions.get(id) or state.experiments.get(id)
            versions[id] = Experiment(id=id, event=by_number[event], previous=previous, **stored)

        memory = state.memory
        if changing := [event for event in events if event.kind in CHANGES_MEMORY]:
            if self._written_memory and self._written_memory[0] == changing[-1]:
                memory = self._written_memory[1]
            else:
                rows = database.execute("SELECT name, array FROM memory")
                memory = {name: np.load(io.BytesIO(blob), allow_pickle=False) for name, blob in rows}
        return state.after(events, spec, versions, memory)


class Writer:
    """What can be done within one write transaction, which sees the campaign as `state`."""

    def __init__(self, database: sqlite3.Connection, state: State, keeps_arrays: bool) -> None:
        self.state = state
        self.written_memory: tuple[Event, Memory] | None = None
        self._database = database
        self._keeps_arrays = keeps_arrays

    def append(
        self,
        kind: str,
        source: str,
        versions: Iterable[Experiment],
        *,
        spec: Spec | None = None,
        memory: Memory | None = None,
    ) -> Event:
        assert (memory is not None) == (kind in CHANGES_MEMORY)
        event = _add_event(self._database, kind, source)
        texts = ((version.id, _encoded(version)) for version in versions)
        rows = ((event.number, id, text, _checksum(id, text)) for id, text in texts)
        self._database.executemany("INSERT INTO versions VALUES (?, ?, ?, ?)", rows)
        if spec:
            _add_spec(self._database, event, spec)
        if memory is not None:
            self.written_memory = event, memory
            if self._keeps_arrays:
                self._store_memory(memory)
        return event

    def answer(self, request: Request | None) -> Any:
        return _answer(self._database, request) if request else None

    def events(self) -> list[Event]:
        return _events_from(self._database, 0)

    def keep_candidates(self, event: Event, candidates: Iterable[Record]) -> None:
        recipes = json.dumps([[record.row, record.design] for record in candidates])
        self._database.execute("INSERT INTO candidates VALUES (?, ?)", [event.number, recipes])

    def keep_answer(self, request: Request, answer: Any) -> None:
        self._database.execute("INSERT INTO requests VALUES (?, ?, ?)", [*request, json.dumps(answer)])

    def _store_memory(self, memory: Memory) -> None:
        old = self.state.memory
        self._database.executemany("DELETE FROM memory WHERE name = ?", [[k] for k in old if k not in memory])
        for name, array in memory.items():
            if name not in old or old[name].dtype != array.dtype or not np.array_equal(old[name], array):
                content = io.BytesIO()
                np.save(content, array, allow_pickle=False)
                self._database.execute("REPLACE INTO memory VALUES (?, ?)", [name, content.getbuffer()])


def _letters() -> str:
    return "".join(secrets.choice(PREFIX_LETTERS) for _ in range(4))


def _candidates(database: sqlite3.Connection) -> list[Record]:
    """The latest list of candidates whose import has not been undone."""
    row = database.execute(
        """SELECT event, source, recipes FROM candidates JOIN events ON number = event
        WHERE event NOT IN (SELECT CAST(source AS INTEGER) FROM events WHERE kind = 'undo')
        ORDER BY event DESC LIMIT 1"""
    ).fetchone()
    if not row:
        return []
    event, source, recipes = row
    renamed = renamings(_events_from(database, event))
    return [
        Record(source, number, **under_new_names({"design": design}, event, renamed))
        for number, design in json.loads(recipes)
    ]


def _encoded(version: Experiment) -> str:
    stored = {name: value for name in STORED_FIELDS if (value := getattr(version, name)) or name == "design"}
    return json.dumps(stored, separators=(",", ":"), allow_nan=False)


def _checksum(id: str, text: str) -> int:
    return crc32(f"{id}{text}".encode())


def _add_event(database: sqlite3.Connection, kind: str, source: str) -> Event:
    time = datetime.now(UTC).isoformat(timespec="microseconds")
    source = source.encode(errors="replace").decode()  # A file's name need not be valid Unicode.
    cursor = database.execute("INSERT INTO events VALUES (NULL, ?, ?, ?)", [kind, time, source])
    return Event(cursor.lastrowid or 0, kind, time, source)


def _add_spec(database: sqlite3.Connection, event: Event, spec: Spec) -> None:
    database.execute("INSERT INTO specs VALUES (?, ?)", [event.number, json.dumps(spec_dict(spec))])


def _events_from(database: sqlite3.Connection, first: int) -> list[Event]:
    query = "SELECT number, kind, time, source FROM events WHERE number >= ? ORDER BY number"
    return [Event(*row) for row in database.execute(query, [first])]


def _answer(database: sqlite3.Connection, request: Request) -> Any:
    row = database.execute("SELECT digest, answer FROM requests WHERE key = ?", [request.key]).fetchone()
    if row and row[0] != request.digest:
        raise KeyReused(f"The key '{request.key}' was used for another request. Give each request its own.")
    return json.loads(row[1]) if row else None
