"""Carries out runs on an executor, and keeps each as a file so that none is ever done twice."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from nextbatch.campaign.loop.cluster import losses_explained
from nextbatch.errors import InputError
from nextbatch.study.run import Outcome, Run, execute


class Store:
    """A folder of finished runs. Only the process that started the study writes, so workers need no disk."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{folder}: cannot be made: {error.strerror}.") from None

    def get(self, run: Run) -> Outcome | None:
        if not (path := self.folder / f"{run.key}.npz").exists():
            return None
        with np.load(path) as stored:
            return run.cut(dict(stored))

    def put(self, run: Run, outcome: Outcome) -> None:
        partial = self.folder / f"{run.key}.{os.getpid()}.partial"
        with partial.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **outcome)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self.folder / f"{run.key}.npz")  # Whole or absent, whenever a kill comes.


def complete(
    runs: Sequence[Run], store: Store, executor: Executor, progress: Callable[[int, int], None]
) -> None:
    """Carry out those of these runs that the store lacks."""
    missing: dict[str, Run] = {}
    for run in runs:
        if store.get(run) is None:
            twin = missing.get(run.key, run)
            missing[run.key] = replace(
                run, length=max(run.length, twin.length), least=max(run.least, twin.least)
            )
    progress(len(runs) - len(missing), len(runs))
    futures: dict[Future[Outcome], Run] = {}
    try:
        with losses_explained():
            futures.update((executor.submit(execute, run), run) for run in missing.values())
            for future in as_completed(futures):
                store.put(futures.pop(future), future.result())
                progress(len(runs) - len(futures), len(runs))
    finally:
        for future in futures:
            future.cancel()


@contextmanager
def local_processes(workers: int | None) -> Iterator[Executor]:
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _die_with_parent) as pool:
        try:
            yield pool
        except BaseException:  # A run can take minutes, and its result would go nowhere.
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


def _die_with_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
