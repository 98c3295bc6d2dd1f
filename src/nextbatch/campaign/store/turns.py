"""Locks for slow work, during which reading and telling go on. The system frees one when its holder dies."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from nextbatch.campaign.store.file import ReadOnly
from nextbatch.errors import InputError
from nextbatch.saving import obstacle

PATIENT_SECONDS = 5


class Turns:
    def __init__(self, path: Path | None) -> None:
        self._path = path.resolve() if path else None
        self._asking = threading.Lock()

    @contextmanager
    def to_ask(self) -> Iterator[None]:
        """Asks queue here, so that each sees the one before."""
        with self._asking, self._held("ask", wait=True):
            yield

    def to_run(self) -> AbstractContextManager[None]:
        """A second closed loop would take the first one's pending designs for abandoned, and run them too."""
        return self._held("run", wait=False)

    @contextmanager
    def _held(self, purpose: str, wait: bool) -> Iterator[None]:
        if not self._path or not self._path.exists():  # The first write says what became of the file.
            yield
            return
        if cause := obstacle(self._path):  # Before the slow work, whose outcome could not be kept.
            raise ReadOnly.because(self._path, cause)
        from filelock import FileLock, Timeout

        campaign, file = self._path.stat(), self._path.with_name(f".{self._path.name}.{purpose}.lock")
        lock = FileLock(file, mode=0o600 | campaign.st_mode & 0o060)
        try:
            lock.acquire(timeout=PATIENT_SECONDS if wait else 0)
        except Timeout:
            if not wait:
                raise InputError(
                    f"{self._path}: another `run` is driving it. Give that one more workers."
                ) from None
            logging.getLogger("nextbatch").warning("%s: waiting for another `ask` to end.", self._path)
            lock.acquire()
        except PermissionError:  # Another user's. An ask can do without: if overtaken, it starts again.
            if not wait:
                raise InputError(
                    f"{self._path}: another user's `run` is driving it. If that has ended, delete {file}."
                ) from None
        try:
            if lock.is_locked and os.name == "posix":
                with suppress(OSError):  # So that those who share the campaign can queue.
                    os.chown(file, -1, campaign.st_gid, follow_symlinks=False)
            yield
        finally:
            if lock.is_locked:
                with suppress(OSError):  # While it is held, or the next holder's file could be the one to go.
                    file.unlink()
                lock.release()
