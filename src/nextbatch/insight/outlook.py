"""The chance that further experiments beat the best result by an amount worth having."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from nextbatch.data.best import best_rows
from nextbatch.data.history import History
from nextbatch.data.objectives import Goals
from nextbatch.insight.prospects import Bar, chances
from nextbatch.models.surrogate import Surrogate
from nextbatch.spec.schema import Spec

# The model alone is too hopeful. These weights of `Outlook.signs` correct that: a logistic regression on
# simulated campaigns of up to LONGEST experiments, from `python -m benchmarks.stopping --fit --campaigns 72`.
CORRECTION = np.array([-0.27, 0.56, 0.49, -0.11, -0.74])
LONGEST = 56


@dataclass(frozen=True)
class Outlook:
    bar: Bar
    best: np.ndarray  # The rows that set the bar.
    ideal: np.ndarray  # (objectives,): the utilities that no result can exceed.
    simulated: np.ndarray  # The chance by the number of experiments, as the model has it.
    results: int
    since_gain: int  # Results since the last that was a gain.
    blind: bool = False  # Whether the model knows nothing, and so can do no better than luck.

    @classmethod
    def of(
        cls,
        surrogate: Surrogate,
        goals: Goals,
        counted: History,
        possible: np.ndarray,
        worth: Mapping[str, float],
    ) -> "Outlook":
        """Takes the rows that count, and draws of the `possible` results of untried designs."""
        best, results = best_rows(goals, counted, counted.measured), meeting(goals, counted)
        bar = Bar.of(goals, results[best], steps(surrogate.space.spec, goals, worth))
        since_gain = _since_gain(goals, results, bar.step)
        return cls(bar, best, _ideal(surrogate, goals), chances(possible, bar), len(results), since_gain)

    @property
    def hopeless(self) -> bool:
        """Whether nothing is left to try, or one result is as near to the ideal as matters."""
        return not len(self.simulated) or bool(
            (self.bar.front >= self.ideal - self.bar.step).all(axis=1).any()
        )

    def signs(self, experiments: int) -> np.ndarray:
        simulated = np.clip(self.simulated[:experiments][-1], 0.003, 0.997)
        odds = np.log(simulated / (1 - simulated))
        return np.array(
            [1, odds, *np.log(np.minimum([experiments, self.results, 1 + self.since_gain], LONGEST))]
        )

    def chance(self, experiments: int) -> float:
        if self.hopeless or not experiments:
            return 0.0
        chance = float(1 / (1 + np.exp(-self.signs(experiments) @ CORRECTION)))
        # By luck, each place on the front is as likely to be held by a new result as by an old one.
        luck = 1 - (self.results / (self.results + experiments)) ** max(len(self.best), 1)
        return min(chance, luck) if self.blind else chance


def steps(spec: Spec, goals: Goals, worth: Mapping[str, float]) -> np.ndarray:
    """(objectives,): the least gain that counts, as a utility."""
    each = np.array([worth.get(list(spec.targets)[column], np.inf) for column in goals.columns] or [1.0])
    return (each * goals.factors).min(keepdims=True) if goals.weighted else each


def meeting(goals: Goals, history: History) -> np.ndarray:
    """Gives the results, with NaN in the rows that are not known to meet the limits."""
    return np.where(goals.meets(history)[:, None], history.results, np.nan)


def _ideal(surrogate: Surrogate, goals: Goals) -> np.ndarray:
    """Takes each goal at its aim, or at the end of what is possible."""
    results = np.zeros((1, len(goals.targets)))
    for column in goals.columns:
        model = surrogate.models.get(list(surrogate.space.spec.targets)[column])
        low, high = model.scale.possible if model else (-np.inf, np.inf)
        goal = goals.targets[column].goal
        results[0, column] = high if goal == "max" else low if goal == "min" else goal
    return goals.utilities(results)[0]


def _since_gain(goals: Goals, results: np.ndarray, steps: np.ndarray, most: int = 60) -> int:
    """Counts the latest results that it takes, back from now, to hold a gain over all before them."""
    most = min(most, len(results) - 1)
    earlier = results[: len(results) - most]
    leading = results[goals.front(results)]
    recent = np.vstack([earlier[goals.front(earlier)], results[len(earlier) :]])
    gained = (
        Bar.of(goals, recent[:-back], steps).margin(leading).max(initial=0) > 1 for back in range(1, most + 1)
    )
    return next((back for back, gain in enumerate(gained) if gain), most)
