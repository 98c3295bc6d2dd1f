"""A Dask cluster as a plain executor, and what to say when any executor loses its workers."""

import logging
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, InvalidStateError
from contextlib import contextmanager, suppress
from functools import partial
from threading import Event, Thread
from typing import Any

from nextbatch.errors import InputError

logger = logging.getLogger("nextbatch")

LOSSES = (BrokenExecutor, CancelledError)  # They say nothing about the job that they end.
WATCH_SECONDS = 1.0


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
        raise InputError("--scheduler needs Dask: pip install 'nextbatch[cluster]'") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there ({error}).") from None
    with client, executor_of(client) as executor:
        # No waiting here: an adaptive cluster starts workers only once it has jobs.
        if not (threads := sum(client.nthreads().values())):
            logger.warning("%s has no worker yet. Jobs wait for one.", address)
        yield executor, workers or threads or 1


@contextmanager
def executor_of(client: Any) -> Iterator[Executor]:
    from distributed import KilledWorker
    from distributed.client import ClosedClientError

    with losses_explained(KilledWorker, ClosedClientError), _Watched(client) as executor:
        yield executor


class _Watched(Executor):
    """Dask's own executor never ends a job whose result it cannot fetch, or one sent as the scheduler goes.

    So results travel as bytes, and a thread watches the client.
    """

    def __init__(self, client: Any) -> None:
        self._client, self._dask = client, client.get_executor(pure=False)
        self._unfinished: set[Future[Any]] = set()
        self._shut = Event()
        Thread(target=self._watch, daemon=True).start()

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        job = self._dask.submit(_pickled_result, partial(function, *arguments, **named))
        outcome: Future[Any] = Future()
        self._unfinished.add(outcome)
        outcome.add_done_callback(self._unfinished.discard)
        job.add_done_callback(partial(_pass_on, outcome))
        return outcome

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._shut.set()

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
