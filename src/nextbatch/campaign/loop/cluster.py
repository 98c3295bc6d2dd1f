"""A Dask cluster as a plain executor, and what to say when any executor loses its workers."""

import logging
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    InvalidStateError,
    ThreadPoolExecutor,
)
from contextlib import contextmanager, suppress
from functools import partial
from threading import Event, Thread
from typing import Any

from nextbatch.errors import InputError

logger = logging.getLogger("nextbatch")

LOSSES = (BrokenExecutor, CancelledError)  # They say nothing about the job that they end.
WATCH_SECONDS = 1.0
COUNT_SECONDS = 5.0  # Between counts of the workers.


@contextmanager
def losses_explained(*others: type[Exception]) -> Iterator[None]:
    kinds: tuple[type[Exception], ...] = (*LOSSES, *others)
    try:
        yield
    except kinds as error:
        raise ChildProcessError(
            "A worker or the scheduler was lost, perhaps for lack of memory. "
            "Finished results are kept, and the same command resumes."
        ) from error


@contextmanager
def dask_executor(address: str, workers: int | None = None) -> Iterator[tuple[Executor, int]]:
    """An executor, and how many jobs to give it at a time: `workers`, or one for each of its threads."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install nextbatch with its extra `cluster`.") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there ({error}).") from None
    with client, executor_of(client) as executor:
        # No waiting here: an adaptive cluster starts workers only once it has jobs.
        yield executor, workers or sum(client.nthreads().values()) or 1


@contextmanager
def executor_of(client: Any) -> Iterator[Executor]:
    from distributed import KilledWorker
    from distributed.client import ClosedClientError

    with losses_explained(KilledWorker, ClosedClientError), _Watched(client) as executor:
        yield executor


def job_is_cancelled() -> bool:
    """Says, within a job on a Dask worker, whether it is no longer wanted. Dask itself lets it run on."""
    from distributed import get_worker

    worker = get_worker()
    job = worker.state.tasks.get(worker.get_current_task())
    return job is None or job.state == "cancelled"


class _Watched(Executor):
    """Dask's own executor never ends a job whose result it cannot fetch, or one sent as the scheduler goes.

    So results travel as bytes, and a thread watches the client. Dask also calls back on its event loop, which
    a write to disk would hold up, so another thread passes the results on.
    """

    def __init__(self, client: Any) -> None:
        self._client, self._dask = client, client.get_executor(pure=False)
        self._unfinished: set[Future[Any]] = set()
        self._shut = Event()
        self._courier = ThreadPoolExecutor(1)
        for watch in (self._watch, self._watch_workers):
            Thread(target=watch, daemon=True).start()

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        job = self._dask.submit(_pickled_result, partial(function, *arguments, **named))
        outcome: Future[Any] = Future()
        outcome.set_running_or_notify_cancel()  # Only `shutdown` cancels, which spares results on their way.
        self._unfinished.add(outcome)
        outcome.add_done_callback(self._unfinished.discard)
        job.add_done_callback(partial(self._hand_over, outcome))
        return outcome

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Cancels the jobs that are left, and waits until the results that have arrived are passed on."""
        self._shut.set()
        if self._client.status == "running":
            with suppress(OSError):  # The scheduler has just gone, and its jobs with it.
                self._dask.shutdown(wait=False)
        self._courier.shutdown()

    def _hand_over(self, outcome: Future[Any], job: Future[bytes]) -> None:
        with suppress(RuntimeError):  # It has been shut down.
            self._courier.submit(_pass_on, outcome, job)

    def _watch_workers(self) -> None:
        """Warns whenever there come to be no workers. A count may hang, so this is no part of `_watch`."""
        had_workers = True
        with suppress(Exception):  # The client has closed, which `_watch` deals with.
            while not self._shut.is_set():
                has_workers = bool(self._client.nthreads())
                if had_workers and not has_workers:
                    logger.warning("%s has no worker. Jobs wait for one.", self._client.scheduler.address)
                had_workers = has_workers
                self._shut.wait(COUNT_SECONDS)

    def _watch(self) -> None:
        while not self._shut.wait(WATCH_SECONDS):
            for outcome in self._unfinished.copy() if self._client.status != "running" else ():
                with suppress(InvalidStateError):  # It has ended meanwhile.
                    outcome.set_exception(CancelledError())


def _pickled_result(call: Callable[[], Any]) -> bytes:
    import cloudpickle

    return cloudpickle.dumps(call())


def _pass_on(outcome: Future[Any], job: Future[bytes]) -> None:
    with suppress(InvalidStateError):
        try:
            outcome.set_result(pickle.loads(job.result()))
        except BaseException as error:
            outcome.set_exception(error)
