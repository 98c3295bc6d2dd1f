"""The closed loop: ask, have a function or a command evaluate, record, until the budget is spent."""

import logging
import math
from collections import deque
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import numpy as np

from nextbatch.campaign.asking import Progress
from nextbatch.campaign.campaign import Campaign
from nextbatch.campaign.editing import cancel, edit
from nextbatch.campaign.efforts import awaited_test, purchases
from nextbatch.campaign.imports.intake import Intake
from nextbatch.campaign.loop.cluster import LOSSES, losses_explained
from nextbatch.campaign.loop.outcomes import Crash, asked_of, check_spelling, reading_of
from nextbatch.campaign.spec_change import outdated_designs
from nextbatch.campaign.store.experiment import Experiment
from nextbatch.campaign.store.state import State
from nextbatch.data.purchases import fits
from nextbatch.errors import InputError, check_amount, check_count
from nextbatch.spec.schema import Value

logger = logging.getLogger("nextbatch")

# A design, with None for a setting that is left out. With efforts, it also has the test to `measure`.
Task = dict[str, Value | None]
Start = Callable[[str, Task], Future[Any]]  # Starts the evaluation of one experiment, given its id.
CRASHES_IN_A_ROW = 10
WAKE_SECONDS = 0.2  # How soon a wait notices that it is to stop.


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
    _running: dict[str, float] = field(default_factory=dict)  # What each takes of the budget, by id.
    _evaluations: dict[str, Future[Any]] = field(default_factory=dict)
    _finished: SimpleQueue[tuple[str, Future[Ending]]] = field(default_factory=SimpleQueue)
    _said: set[str] = field(default_factory=set)

    def run(self, budget: float, progress: Progress | None = None) -> None:
        """Go on until the campaign has `budget` experiments or effort. What was handed out comes first."""
        (check_amount if self.campaign.spec.tests else check_count)("budget", budget)
        check_count("the number of designs at a time", self.width)
        with self.campaign.ledger.turns.to_run(), losses_explained():
            try:
                self._spend(budget, progress)
            except Exception:  # What is under way is costly, and not at fault.
                for _ in self._running:
                    self._next_finished()
                raise
            finally:
                self.stopping = True
                for evaluation in self._evaluations.values():
                    evaluation.cancel()

    def _next_finished(self) -> tuple[str, Future[Ending]]:
        while True:  # On Windows, Ctrl-C does not break into a wait.
            with suppress(Empty):
                id, recorded = self._finished.get(timeout=WAKE_SECONDS)
                del self._evaluations[id]
                return id, recorded

    def _spend(self, budget: float, progress: Progress | None) -> None:
        state = self.campaign.state()
        spent = _spent(state)
        waiting = deque(row.id for row in state.experiments.values() if row.is_awaited and row.proposal)
        results, exhausted = 0, False
        crashes: list[Ending] = []
        while True:
            free, left = self.width - len(self._running), budget - spent - sum(self._running.values())
            if free > 0 and left > 0 and self._finished.empty() and len(crashes) < CRASHES_IN_A_ROW:
                if not waiting and not exhausted:
                    wanted = free if state.spec.tests else min(free, int(left))
                    waiting = self._ask(wanted, budget)
                    exhausted = len(waiting) < wanted
                if waiting:
                    self._hand_out(waiting.popleft(), left)
                    continue
            if not self._running:
                break
            id, recorded = self._next_finished()
            spent += self._running.pop(id)
            ending = recorded.result()
            results += not ending.crash
            crashes = [*crashes, ending] if ending.crash else []
            if state.spec.tests:  # A result may open a follow-up, and a program may give more than was asked.
                spent, exhausted = _spent(self.campaign.state(), self._running), False
            if progress:
                progress(int(min(spent, budget)), math.ceil(budget))
        if len(crashes) >= CRASHES_IN_A_ROW or (crashes and not results):
            ids, cause = " ".join(ending.id for ending in crashes), crashes[-1].crash
            raise Crash(
                f"The last {len(crashes)} evaluations gave no result. {cause}\n"
                f"To have their designs tried again, `include` them: {ids}"
            ) from cause

    def _ask(self, n: int, budget: float) -> deque[str]:
        batch = self.campaign.propose(n, explained=False, budget=budget)
        self._say(batch.notes)
        return deque(row["id"] for row in batch.rows)

    def _say(self, notes: Iterable[str]) -> None:
        for note in notes:
            if note not in self._said:
                self._said.add(note)
                logger.warning(note)

    def _hand_out(self, id: str, left: float) -> None:
        state = self.campaign.state()
        spec, experiment = state.spec, state.experiments[id]
        if not experiment.is_awaited:  # Someone has told or cancelled it meanwhile.
            return
        if notes := outdated_designs(spec, [experiment]):
            self._say(notes)
            return
        task: Task = {name: experiment.design.get(name) for name in spec.variables}
        cost = 1.0
        if spec.tests:
            test = spec.tests.by_name[awaited_test(spec.tests, experiment)]
            task["measure"], cost = test.name, test.effort
        if fits(cost, left):
            # The callback runs in a thread of the executor, so a result never waits for a slow ask.
            evaluation = self._evaluations[id] = self.start(id, task)
            self._running[id] = cost
            evaluation.add_done_callback(
                lambda done: self._finished.put((id, at_once(self._record, id, done)))
            )

    def _record(self, id: str, evaluation: Future[Any]) -> Ending:
        """Commit the outcome or the crash. What a lost worker had stays pending, and ends the loop."""
        if isinstance(crash := evaluation.exception(), LOSSES):
            raise crash
        if not crash:
            try:
                with self.campaign.ledger.writing() as writer:
                    reading = reading_of(writer.state, id, evaluation.result())
                    intake = Intake(writer.state, reading, "correct")
                    intake.commit(writer, "run")
            except (InputError, Crash) as error:
                crash = error
            else:
                self._say([*reading.notes, *intake.impossible])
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
    if hasattr(outcome, "keys") and not {*asked_of(state, id)} <= set(outcome.keys()):
        try:
            check_spelling(state.spec, [outcome.keys()])
        except InputError as error:
            raise InputError(f"{error} {id} gave {dict(outcome)!r:.500}; the rest of that is kept.") from None


def _spent(state: State, running: Collection[str] = ()) -> float:
    """In experiments or in effort. A result may be in already for one that is still counted as running."""
    if not (tests := state.spec.tests):
        made = np.isin(state.history.status, ("done", "failed", "excluded"))
        return int(np.count_nonzero(made & state.history.ours))
    early = (state.experiments[id] for id in running if not state.experiments[id].is_awaited)
    twice = sum(tests.by_name[awaited_test(tests, row)].effort for row in early if not row.crash)
    return purchases(state, tests).spent(tests) - twice


def _crashed(reason: str, state: State, experiment: Experiment) -> Experiment:
    """Cancelled and not failed, since a broken program says nothing about the recipe."""
    return replace(cancel(state, experiment), crash=reason) if experiment.is_awaited else experiment


def at_once(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    """A future that is already done: `submit` without an executor."""
    future: Future[Any] = Future()
    try:
        future.set_result(function(*arguments))
    except Exception as error:
        future.set_exception(error)
    return future
