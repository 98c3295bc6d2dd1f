"""A Dask cluster as a plain executor."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from nextbatch.errors import InputError


@contextmanager
def dask_executor(address: str, workers: int | None = None) -> Iterator[tuple[Executor, int]]:
    """An executor, and how many jobs to give it at a time: `workers`, or one for each of its threads."""
    try:
        from distributed import Client, KilledWorker
        from distributed.client import ClosedClientError
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'nextbatch[cluster]'") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there ({error}).") from None
    with client:
        try:
            yield client.get_executor(pure=False), workers or sum(client.nthreads().values()) or 1
        except (KilledWorker, ClosedClientError) as error:  # Dask raises these, and never BrokenExecutor.
            raise ChildProcessError(
                f"{address}: a worker or the scheduler was lost, perhaps for lack of memory. "
                "Finished results are kept, and the same command resumes."
            ) from error
