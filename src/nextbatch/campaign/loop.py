"""The closed loop: ask, have a function or a command evaluate, record, until the budget is spent."""

import logging
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from queue import SimpleQueue
from typing import Any

from nextbatch.campaign.asking import Progress
from nextbatch.campaign.campaign import Campaign
from nextbatch.campaign.editing import edit
from nextbatch.campaign.experiment import Experiment
from nextbatch.campaign.merging import merged
from nextbatch.campaign.state import State
from nextbatch.campaign.telling import Intake, read
from nextbatch.errors import InputError
from nextbatch.limits import MAX_NUMBER
from nextbatch.sheets import Reading, Record
from nextbatch.space.spec import Design

logger = logging.getLogger("nextbatch")

# Starts the evaluation of one experiment, given its id and design.
Start = Callable[[str, Design], Future[Any]]
CRASHES_IN_A_ROW = 10


class Crash(RuntimeError):
    """An evaluation ended without a result."""


@dataclass
class Loop:
    """Keeps up to `width` evaluations going. Each result is committed the moment that it arrives."""

    campaign: Campaign
    start: Start
    width: int
    stopping: bool = False  # Once set, an evaluation that breaks off stays pending, to be run again.

    def run(self, budget: int, progress: Progress | None = None) -> None:
        """Go on until the campaign has `budget` experiments. Designs already handed out come first."""
        for name, count in (("budget", budget), ("the number of designs at a time", self.width)):
            if not isinstance(count, Integral) or count < 1:
                raise InputError(f"{name} is a whole number from 1 up, not {count}.")
        try:
            with self.campaign.ledger.turns.to_run():
                self._spend(budget, progress)
        finally:
            self.stopping = True

    def _spend(self, budget: int, progress: Progress | None) -> None:
        experiments = self.campaign.state().experiments.values()
        spent = sum(row.status in ("done", "failed", "excluded") for row in experiments)
        waiting = deque(row.id for row in experiments if row.status == "pending" and row.proposal)
        finished: SimpleQueue[Future[BaseException | None]] = SimpleQueue()
        running, results, exhausted = 0, 0, False
        crashes: list[BaseException] = []
        while spent < budget:
            free = min(self.width - running, budget - spent - running)
            if free > 0 and finished.empty() and len(crashes) < CRASHES_IN_A_ROW:
                if not waiting and not exhausted:
                    waiting = self._ask(free)
                    exhausted = len(waiting) < free
                if waiting:
                    running += self._hand_out(waiting.popleft(), finished)
                    continue
            if not running:
                break
            crash = finished.get().result()
            running, spent, results = running - 1, spent + 1, results + (not crash)
            crashes = [*crashes, crash] if crash else []
            if progress:
                progress(spent, budget)
        if len(crashes) >= CRASHES_IN_A_ROW or (crashes and not results):
            raise Crash(f"The last {len(crashes)} evaluations gave no result. {crashes[-1]}") from crashes[-1]

    def _ask(self, n: int) -> deque[str]:
        batch = self.campaign.propose(n, explained=False)
        for note in batch.notes:
            logger.warning(note)
        return deque(row["id"] for row in batch.rows)

    def _hand_out(self, id: str, finished: SimpleQueue[Future[BaseException | None]]) -> bool:
        state = self.campaign.state()
        experiment = state.experiments[id]
        if experiment.status != "pending":  # Someone has told or cancelled it meanwhile.
            return False
        design = {name: value for name, value in experiment.design.items() if name in state.spec.units}
        # The callback runs in the worker's thread, so a result never waits for a slow ask.
        self.start(id, design).add_done_callback(lambda done: finished.put(at_once(self._record, id, done)))
        return True

    def _record(self, id: str, evaluation: Future[Any]) -> BaseException | None:
        """Commit the outcome. Returns the reason if it was a crash.

        What the executor cancels, as when its cluster is lost, stays pending and ends the loop.
        """
        if isinstance(crash := evaluation.exception(), CancelledError):
            raise crash
        if not crash:
            try:
                with self.campaign.ledger.writing() as writer:
                    reading = _reading(writer.state, id, evaluation.result())
                    Intake(writer.state, reading, "correct").commit(writer, "run")
                return None
            except (InputError, Crash) as error:
                crash = error
        if not self.stopping and not isinstance(crash, KeyboardInterrupt):
            reason = (
                str(crash) if isinstance(crash, Crash | InputError) else f"{type(crash).__name__}: {crash}"
            )
            edit(self.campaign.ledger, "crash", [id], partial(_crashed, reason))
            logger.warning("%s gave no result. %s", id, reason)
        return crash


def _crashed(reason: str, _: State, experiment: Experiment) -> Experiment:
    """Cancelled and not failed, since a broken program says nothing about the recipe."""
    return (
        replace(experiment, status="cancelled", crash=reason)
        if experiment.status == "pending"
        else experiment
    )


def _reading(state: State, id: str, outcome: Any) -> Reading:
    targets = state.spec.targets
    if hasattr(outcome, "keys"):
        cells = dict(outcome)
    elif len(targets) == 1 or (isinstance(outcome, str) and outcome.strip().lower() == "failed"):
        cells = dict.fromkeys(targets, outcome.item() if getattr(outcome, "size", 0) == 1 else outcome)
    else:
        raise Crash(f"It gave {outcome!r:.200}, and not a value for each of {', '.join(targets)} by name.")
    if cells and all(name in targets and _is_number(cell) for name, cell in cells.items()):
        results = {name: float(cell) for name, cell in cells.items()}
        return Reading("", [Record("", 1, id, results=results)], [], {})
    reading = replace(read(state, [{**cells, "id": id}], results_expected=False), source="")
    blank = Experiment({}, "pending", id=id)
    if all(merged(state.spec, blank, record, set()).status == "pending" for record in reading.records):
        raise Crash(f"It gave {outcome!r:.200}, which holds no number for {' or '.join(targets)}.")
    return reading


def _is_number(cell: Any) -> bool:
    return isinstance(cell, float) and abs(cell) <= MAX_NUMBER


def at_once(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    """A future that is already done: `submit` without an executor."""
    future: Future[Any] = Future()
    try:
        future.set_result(function(*arguments))
    except Exception as error:
        future.set_exception(error)
    return future
