"""The closed loop: ask, have a function or a command evaluate, record, until the budget is spent."""

import logging
import math
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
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
from nextbatch.sheets import Reading, Record
from nextbatch.space.spec import Design
from nextbatch.space.spec_file import SpecSource, load_spec, spec_dict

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
        experiments = self.campaign.state().experiments.values()
        spent = sum(row.status in ("done", "failed", "excluded") for row in experiments)
        waiting = deque(row.id for row in experiments if row.status == "pending" and row.proposal)
        finished: SimpleQueue[Future[BaseException | None]] = SimpleQueue()
        running, results, exhausted = 0, 0, False
        crashes: list[BaseException] = []
        try:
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
        finally:
            self.stopping = True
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
        """Commit the outcome. Returns the reason if it was a crash."""
        crash = Crash("The evaluation was cancelled.") if evaluation.cancelled() else evaluation.exception()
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
    return isinstance(cell, Real) and math.isfinite(cell)


def at_once(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    """A future that is already done: `submit` without an executor."""
    future: Future[Any] = Future()
    try:
        future.set_result(function(*arguments))
    except Exception as error:
        future.set_exception(error)
    return future


def optimize(
    function: Callable[[Design], float | Mapping[str, Any] | str],
    spec: SpecSource,
    budget: int | None = None,
    batch: int = 1,
    path: str | PathLike[str] | None = None,
    executor: Executor | None = None,
    *,
    progress: Progress | None = None,
) -> Campaign:
    """Optimise a function of a dict of variables, until the campaign has `budget` experiments.

    The function returns a number, a dict of targets, or "failed". The budget defaults to the spec's, or 200.
    With a `path` that exists, the campaign there goes on. With an `executor`, or a Dask client, `batch`
    evaluations run at a time and none waits for another.
    """
    if not callable(function):
        raise InputError(f"The first argument is the function to optimise, not {type(function).__name__}.")
    campaign = _resumed(spec, Path(path)) if path and Path(path).is_file() else None
    campaign = campaign or Campaign.create(spec, path)
    if hasattr(executor, "get_executor"):
        executor = executor.get_executor(pure=False)  # type: ignore[union-attr]
    submit: Callable[..., Future[Any]] = executor.submit if executor else at_once
    loop = Loop(campaign, lambda _, design: submit(function, design), batch)
    loop.run((campaign.spec.budget or 200) if budget is None else budget, progress)
    return campaign


def _resumed(spec: SpecSource, path: Path) -> Campaign | None:
    if not path.stat().st_size:
        return None
    campaign = Campaign.open(path)
    stored, given = spec_dict(campaign.spec), {"seed": campaign.spec.seed, **spec_dict(load_spec(spec))}
    if differing := [
        key for key in {**stored, **given} if key != "budget" and stored.get(key) != given.get(key)
    ]:
        raise InputError(
            f"{path}: this campaign's spec differs in its {', '.join(differing)}. "
            "Choose another path, or first call Campaign.open(path).change_spec(spec)."
        )
    return campaign
