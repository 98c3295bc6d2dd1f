"""Locks for slow work, during which reading and telling go on. The system frees one when its holder dies."""

import logging
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from nextbatch.errors import InputError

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

    def to_run(self) -> AbstractContextManager[Any]:
        """A second closed loop would take the first one's pending designs for abandoned, and run them too."""
        return self._held("run", wait=False)

    def _held(self, purpose: str, wait: bool) -> AbstractContextManager[Any]:
        if not self._path:
            return nullcontext()
        from filelock import FileLock, Timeout

        lock = FileLock(self._path.with_name(f".{self._path.name}.{purpose}.lock"), mode=0o666)
        with suppress(Timeout):
            return lock.acquire(timeout=PATIENT_SECONDS if wait else 0)
        if not wait:
            raise InputError(f"{self._path}: another `run` is driving it. Give that one more workers.")
        logging.getLogger("nextbatch").warning("%s: waiting for another `ask` to end.", self._path)
        return lock.acquire()
