"""A Dask cluster as a plain executor."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, InvalidStateError
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import Any

from nextbatch.errors import InputError

WATCH_SECONDS = 1.0


@contextmanager
def dask_executor(address: str, workers: int | None = None) -> Iterator[tuple[Executor, int]]:
    """An executor, and how many jobs to give it at a time: `workers`, or one for each of its threads."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'nextbatch[cluster]'") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there ({error}).") from None
    with client, executor_of(client) as executor:
        yield executor, workers or sum(client.nthreads().values()) or 1


@contextmanager
def executor_of(client: Any) -> Iterator[Executor]:
    from distributed import KilledWorker
    from distributed.client import ClosedClientError

    try:
        with _Watched(client) as executor:
            yield executor
    except (KilledWorker, ClosedClientError, CancelledError) as error:  # Dask never raises BrokenExecutor.
        raise ChildProcessError(
            "A Dask worker or the scheduler was lost, perhaps for lack of memory. "
            "Finished results are kept, and the same command resumes."
        ) from error


class _Watched(Executor):
    """Dask's own executor never ends a job that is sent or fetched just as the scheduler goes. This does."""

    def __init__(self, client: Any) -> None:
        self._client, self._dask = client, client.get_executor(pure=False)
        self._unfinished: set[Future[Any]] = set()
        self._shut = Event()
        Thread(target=self._watch, daemon=True).start()

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        job = self._dask.submit(function, *arguments, **named)
        self._unfinished.add(job)
        job.add_done_callback(self._unfinished.discard)
        return job

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._shut.set()

    def _watch(self) -> None:
        while not self._shut.wait(WATCH_SECONDS):
            for job in self._unfinished.copy() if self._client.status != "running" else ():
                with suppress(InvalidStateError):  # It has ended meanwhile.
                    job.set_exception(CancelledError())  # `cancel` would call the lost scheduler.
