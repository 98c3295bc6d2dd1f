"""Replays a table as a pool: a strategy sees a recipe's results only once it has chosen that recipe."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from nextbatch.campaign import Campaign
from nextbatch.campaign.standing import reference_below
from nextbatch.campaign.store.state import State
from nextbatch.data.history import History, Memory, Trial
from nextbatch.data.objectives import Goals
from nextbatch.data.pareto import hypervolume
from nextbatch.digits import exact
from nextbatch.errors import InputError, check_amount, check_count
from nextbatch.fidelity.policy import costly_only
from nextbatch.fidelity.situation import Policy
from nextbatch.figures.backtest import backtest_figure
from nextbatch.figures.style import png, svg
from nextbatch.sheets import Source
from nextbatch.space.space import space_of
from nextbatch.spec.file import SpecSource, load_spec, spec_dict
from nextbatch.spec.schema import Spec
from nextbatch.strategies.batch import check_strategy
from nextbatch.strategies.pool import Pool
from nextbatch.study.replay import Step, replay

LEAST_RECIPES = 10
MOST_EXPERIMENTS = 200
RANDOM_RUNS = 200
TOP_SHARE = 0.05
VOLUMES = (0.8, 0.95)


@dataclass(frozen=True)
class Backtest:
    spec: Spec
    recipes: int
    batch: int
    measure: str  # What the curves show.
    milestones: dict[str, float]  # The level of a curve at which each is reached.
    experiments: np.ndarray  # (batches,): how many have been made after each, or the effort spent.
    curves: dict[str, np.ndarray]  # By strategy, (runs, batches). Higher is better; NaN before any counts.
    sign: float  # Turns a curve into the user's units.
    notes: list[str]

    @property
    def budget(self) -> float:
        return _plain(self.experiments[-1])

    @property
    def unit(self) -> str:
        return "effort" if self.spec.tests else "experiments"

    @property
    def rows(self) -> list[dict[str, Any]]:
        """For each strategy and milestone, the experiments needed. None is more than were replayed."""
        rows = []
        for milestone, level in self.milestones.items():
            for strategy, curves in self.curves.items():
                reached = curves >= level
                needed = np.where(reached.any(axis=1), self.experiments[reached.argmax(axis=1)], np.inf)
                quartiles = np.quantile(needed, [0.25, 0.5, 0.75], method="higher")
                low, median, high = (_plain(count) if count < np.inf else None for count in quartiles)
                about = {"runs": len(curves), "reached": int(reached.any(axis=1).sum())}
                figures = {"median": median, "lower_quartile": low, "upper_quartile": high}
                rows.append({"milestone": milestone, "strategy": strategy, **about, **figures})
        return rows

    def plot(self, path: str | Path) -> None:
        check_plot(path := Path(path))
        figure = backtest_figure(self.experiments, self.curves, self.milestones, self.measure, self.sign)
        figure.axes[0].set_xlabel(self.unit.capitalize())
        try:
            path.write_bytes(svg(figure) if path.suffix.lower() == ".svg" else png(figure, dpi=130))
        except OSError as error:
            raise InputError(f"{path}: cannot be written: {error.strerror}.") from None


def _plain(amount: float) -> float:
    return int(amount) if amount % 1 == 0 else float(amount)


def check_plot(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg"):
        raise InputError(f"{path}: a plot is written as .png or .svg; give a name that ends in one of them.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: cannot be written: there is no folder {path.parent}.")


def backtest(
    spec: SpecSource,
    table: Source,
    *,
    strategies: Sequence[str] | None = None,
    runs: int = 10,
    batch: int | None = None,
    budget: float | None = None,
    sheet: str | None = None,
    where: Mapping[str, Any] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Backtest:
    """How many experiments each strategy needs to find the table's best, beside random choice.

    Each run starts with no result, and ends at the last milestone or after `budget` experiments. Where
    targets have efforts, effort takes the place of experiments, and `batch` counts tests. Rows of related
    work are known from the start.
    """
    for name, count in {"runs": runs, "batch": batch}.items():
        if count is not None:
            check_count(name, count)
    campaign = Campaign.create(spec)
    if budget is not None:
        (check_amount if campaign.spec.tests else check_count)("budget", budget)
    notes = list(campaign.tell(table, sheet=sheet, where=where).notes)
    spec = campaign.spec
    names = [strategies] if isinstance(strategies, str) else strategies or [spec.strategy]
    specs = {name: load_spec(spec_dict(spec) | {"strategy": name}) for name in names if name != "random"}
    for each in specs.values():
        check_strategy(each)
    pool = _pool(campaign.state(), notes)
    score = _Score(spec, History.of(spec, pool))
    # What one recipe takes if it gets every test that it needs to count, and no other.
    whole = sum(test.effort for test in spec.tests.needed) if spec.tests else 1
    batch = batch or int(np.clip(len(pool) // 25, 1, 8))
    budget = min(budget or MOST_EXPERIMENTS * whole, len(pool) * whole)
    if budget < whole:
        raise InputError(f"A budget of {exact(budget)} cannot test one recipe, which takes {exact(whole)}.")
    contenders = _contenders(specs, campaign.state())
    runs_of: dict[str, list[list[tuple[float, float]]]] = defaultdict(list)
    for name, (each, policy, related) in contenders.items():
        for run in range(runs):
            if progress:
                progress(sum(map(len, runs_of.values())), runs * len(contenders))
            rng, memory = np.random.default_rng([spec.seed or 0, run]), Memory()
            score.goals.remember_scales(memory)  # They define the figure of merit by which the run is judged.
            runs_of[name].append(
                score.progress(replay(each, pool, batch, budget, rng, memory, policy, related))
            )
    rng, recipes = np.random.default_rng(spec.seed), int(budget / whole + 1e-9)
    counts = np.r_[np.arange(batch, recipes, batch), recipes]
    for _ in range(RANDOM_RUNS):
        batches = np.split(rng.permutation(len(pool))[:recipes], counts[:-1])
        runs_of["random"].append(score.progress(map(Step, np.round(counts * whole, 9).tolist(), batches)))
    ends = {spent for each in runs_of.values() for run in each for spent, _ in run}
    experiments = np.array(sorted({*ends, *np.round(counts * whole, 9).tolist(), budget}))
    stacked = {name: np.array([_curve(run, experiments) for run in each]) for name, each in runs_of.items()}
    return Backtest(
        spec, len(pool), batch, score.measure, score.milestones, experiments, stacked, score.sign, notes
    )


class _Contender(NamedTuple):
    spec: Spec
    policy: Policy | None
    related: list[Trial]


def _contenders(specs: dict[str, Spec], state: State) -> dict[str, _Contender]:
    """Each strategy, and then the first again without each kind of help, to show what that saves."""
    related: list[Trial] = list(compress(state.experiments.values(), ~state.history.ours))
    contenders = {name: _Contender(spec, None, related) for name, spec in specs.items()}
    for name, first in list(contenders.items())[:1]:
        if first.spec.tests and first.spec.tests.cheap:
            contenders[f"{name}, no cheap tests"] = first._replace(policy=costly_only)
        if related:
            contenders[f"{name}, no related work"] = first._replace(related=[])
        if first.spec.has_priors:
            plain = spec_dict(first.spec)
            for target in plain["targets"].values():
                target.pop("prior", None)
            contenders[f"{name}, no prior"] = first._replace(spec=load_spec(plain))
    return contenders


def _curve(progress: list[tuple[float, float]], experiments: np.ndarray) -> np.ndarray:
    spent, scores = np.array([(0, np.nan), *progress]).T
    return scores[np.searchsorted(spent, experiments, side="right") - 1]


def _pool(state: State, notes: list[str]) -> list[Trial]:
    """Each recipe of ours that the spec allows, once, with the mean of its replicates."""
    spec, replicates = state.spec, defaultdict(list)
    goals = Goals(spec, {})
    judged = [name for column, name in enumerate(spec.targets) if goals.matters(column)]
    wanted = {source for name in judged for source in spec.from_results.get(name, [name])} & {*spec.measured}
    wanted |= {*spec.tests.by_name} if spec.tests else set()
    for experiment in compress(state.experiments.values(), state.history.ours):
        if experiment.status in ("done", "failed"):
            replicates[tuple(map(experiment.design.get, spec.variables))].append(experiment)
    trials = []
    for group in replicates.values():
        told = {name: [each.results[name] for each in group if name in each.results] for name in wanted}
        if all(each.failed for each in group):
            trials.append(Trial(group[0].design, "failed"))
        elif all(told.values()):
            trials.append(Trial(group[0].design, results={name: fmean(told[name]) for name in told}))
    if lacking := len(replicates) - len(trials):
        notes.append(f"{lacking} of {len(replicates)} recipes were left out: a result is missing.")
    closed: list[str] = []
    allowed = Pool(space_of(spec), [dict(trial.design) for trial in trials], closed).open
    notes += [note.replace("candidates", "recipes", 1) for note in closed]
    pool = [trial for trial, is_open in zip(trials, allowed, strict=True) if is_open]
    if len(pool) < LEAST_RECIPES:
        cause = (
            f"A backtest takes {LEAST_RECIPES} measured recipes that the spec allows, and has {len(pool)}."
        )
        raise InputError(" ".join([cause, *notes]))
    return pool


class _Score:
    """How good a choice of the pool's rows is."""

    def __init__(self, spec: Spec, pool: History) -> None:
        goals = self.goals = Goals.of(spec, pool, {})
        self.utilities = goals.utilities(pool.results)
        self.counts = goals.within_limits(pool.results) & np.isfinite(self.utilities).all(axis=1)
        if not self.counts.any():
            raise InputError("No recipe of the table meets the spec's limits, so there is nothing to find.")
        good, self.sign = self.utilities[self.counts], 1.0
        if goals.pareto:
            self.reference = reference_below(good)
            self.whole = hypervolume(good, self.reference)
            self.measure = "share of the front's hypervolume"
            self.milestones = {f"{100 * share:.0f} % of the front's hypervolume": share for share in VOLUMES}
        elif not goals.columns:
            self.measure, self.milestones = "recipes within the limits", {"a recipe within the limits": 1.0}
        else:
            ranked = np.sort(good[:, 0])[::-1]
            top = ranked[max(round(TOP_SHARE * len(ranked)), 1) - 1]
            several = {f"one of the {np.count_nonzero(ranked >= top)} best": top} if top < ranked[0] else {}
            self.milestones = several | {"the best": ranked[0]}
            self._name_goal(spec)

    def _name_goal(self, spec: Spec) -> None:
        name, target = list(spec.targets.items())[self.goals.columns[0]]
        if self.goals.weighted:
            self.measure = "best figure of merit"
            return
        what = f"best {name}" if target.goal in ("max", "min") else f"least distance of {name} from its aim"
        self.measure = what + (f" ({target.unit})" if target.unit else "")
        self.sign = 1.0 if target.goal == "max" else -1.0

    def progress(self, steps: Iterator[Step]) -> list[tuple[float, float]]:
        """What is spent after each batch, and the score. None is drawn once the last milestone is reached."""
        progress, found = [], np.empty(0, int)
        for spent, rows in steps:
            found = np.r_[found, rows[self.counts[rows]]]
            progress.append((round(spent, 9), self._of(self.utilities[found])))
            if progress[-1][1] >= max(self.milestones.values()):
                break
        return progress

    def _of(self, utilities: np.ndarray) -> float:
        if self.goals.pareto:
            return hypervolume(utilities, self.reference) / self.whole
        if not self.goals.columns:
            return len(utilities)
        return utilities.max() if len(utilities) else np.nan
