"""The closed loop: ask, have a function or a command evaluate, record, until the budget is spent."""

import logging
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import partial
from queue import SimpleQueue
from typing import Any, NamedTuple

from nextbatch.campaign.asking import Progress
from nextbatch.campaign.campaign import Campaign
from nextbatch.campaign.editing import edit
from nextbatch.campaign.imports.telling import Intake
from nextbatch.campaign.loop.cluster import LOSSES, losses_explained
from nextbatch.campaign.loop.outcomes import Crash, check_spelling, reading_of
from nextbatch.campaign.spec_change import outdated_designs
from nextbatch.campaign.store.experiment import Experiment
from nextbatch.campaign.store.state import State
from nextbatch.errors import InputError, check_count
from nextbatch.spec.schema import Design

logger = logging.getLogger("nextbatch")

# Starts the evaluation of one experiment, given its id and design.
Start = Callable[[str, Design], Future[Any]]
CRASHES_IN_A_ROW = 10


class Ending(NamedTuple):
    id: str
    crash: BaseException | None


@dataclass
class Loop:
    """Keeps up to `width` evaluations going. Each result is committed the moment that it arrives."""

    campaign: Campaign
    start: Start
    width: int
    stopping: bool = False  # Once set, an evaluation that breaks off stays pending, to be run again.
    _running: int = 0
    _finished: SimpleQueue[Future[Ending]] = field(default_factory=SimpleQueue)
    _said: set[str] = field(default_factory=set)

    def run(self, budget: int, progress: Progress | None = None) -> None:
        """Go on until the campaign has `budget` experiments. Designs already handed out come first."""
        check_count("budget", budget)
        check_count("the number of designs at a time", self.width)
        with self.campaign.ledger.turns.to_run(), losses_explained():
            try:
                self._spend(budget, progress)
            except Exception:  # What is under way is costly, and not at fault.
                for _ in range(self._running):
                    self._finished.get()
                raise
            finally:
                self.stopping = True

    def _spend(self, budget: int, progress: Progress | None) -> None:
        state = self.campaign.state()
        experiments, statuses = state.experiments.values(), state.history.status[state.history.ours]
        spent = sum(status in ("done", "failed", "excluded") for status in statuses.tolist())
        waiting = deque(row.id for row in experiments if row.status == "pending" and row.proposal)
        results, exhausted = 0, False
        crashes: list[Ending] = []
        while spent < budget:
            free = min(self.width - self._running, budget - spent - self._running)
            if free > 0 and self._finished.empty() and len(crashes) < CRASHES_IN_A_ROW:
                if not waiting and not exhausted:
                    waiting = self._ask(free)
                    exhausted = len(waiting) < free
                if waiting:
                    self._running += self._hand_out(waiting.popleft())
                    continue
            if not self._running:
                break
            self._running -= 1
            ending = self._finished.get().result()
            spent, results = spent + 1, results + (not ending.crash)
            crashes = [*crashes, ending] if ending.crash else []
            if progress:
                progress(spent, budget)
        if len(crashes) >= CRASHES_IN_A_ROW or (crashes and not results):
            ids, cause = " ".join(ending.id for ending in crashes), crashes[-1].crash
            raise Crash(
                f"The last {len(crashes)} evaluations gave no result. {cause}\n"
                f"To have their designs tried again, `include` them: {ids}"
            ) from cause

    def _ask(self, n: int) -> deque[str]:
        batch = self.campaign.propose(n, explained=False)
        self._say(batch.notes)
        return deque(row["id"] for row in batch.rows)

    def _say(self, notes: Iterable[str]) -> None:
        for note in notes:
            if note not in self._said:
                self._said.add(note)
                logger.warning(note)

    def _hand_out(self, id: str) -> bool:
        state = self.campaign.state()
        experiment = state.experiments[id]
        if experiment.status != "pending":  # Someone has told or cancelled it meanwhile.
            return False
        if notes := outdated_designs(state.spec, [experiment]):
            self._say(notes)
            return False
        design = {name: value for name, value in experiment.design.items() if name in state.spec.units}
        # The callback runs in the worker's thread, so a result never waits for a slow ask.
        evaluation = self.start(id, design)
        evaluation.add_done_callback(lambda done: self._finished.put(at_once(self._record, id, done)))
        return True

    def _record(self, id: str, evaluation: Future[Any]) -> Ending:
        """Commit the outcome or the crash. What a lost worker had stays pending, and ends the loop."""
        if isinstance(crash := evaluation.exception(), LOSSES):
            raise crash
        if not crash:
            try:
                with self.campaign.ledger.writing() as writer:
                    reading = reading_of(writer.state, id, evaluation.result())
                    Intake(writer.state, reading, "correct").commit(writer, "run")
            except (InputError, Crash) as error:
                crash = error
            else:
                self._say(reading.notes)
                _stop_at_misspelling(writer.state, id, evaluation.result())
        if crash and not self.stopping and not isinstance(crash, KeyboardInterrupt):
            reason = (
                str(crash) if isinstance(crash, Crash | InputError) else f"{type(crash).__name__}: {crash}"
            )
            edit(self.campaign.ledger, "crash", [id], partial(_crashed, reason))
            logger.warning("%s gave no result. %s", id, reason)
        return Ending(id, crash)


def _stop_at_misspelling(state: State, id: str, outcome: Any) -> None:
    """Or that target would be lost for the whole budget."""
    if hasattr(outcome, "keys") and not state.spec.targets.keys() <= set(outcome.keys()):
        try:
            check_spelling(state.spec, [outcome.keys()])
        except InputError as error:
            raise InputError(f"{error} {id} gave {dict(outcome)!r:.500}; the rest of that is kept.") from None


def _crashed(reason: str, _: State, experiment: Experiment) -> Experiment:
    """Cancelled and not failed, since a broken program says nothing about the recipe."""
    return (
        replace(experiment, status="cancelled", crash=reason)
        if experiment.status == "pending"
        else experiment
    )


def at_once(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    """A future that is already done: `submit` without an executor."""
    future: Future[Any] = Future()
    try:
        future.set_result(function(*arguments))
    except Exception as error:
        future.set_exception(error)
    return future
