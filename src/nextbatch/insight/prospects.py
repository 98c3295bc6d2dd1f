"""Plays the next experiments through on the model, many times over, to see how often one beats the bar."""

from dataclasses import dataclass

import numpy as np

from nextbatch.acquisition.acquisition import Acquisition
from nextbatch.data.history import History
from nextbatch.data.objectives import Goals
from nextbatch.data.pareto import thinned
from nextbatch.models.surrogate import Surrogate
from nextbatch.search.grid_search import GUIDES, GridSearch
from nextbatch.search.tried import Tried

DRAWS = 400
BEST_DESIGNS, OTHER_DESIGNS = 32, 128
STARTS, SWEPT_LEVELS = 192, 12
MOST_FRONT_POINTS = 60


@dataclass(frozen=True)
class Bar:
    """What a result must do to count as a gain."""

    goals: Goals
    front: np.ndarray  # (points, objectives): the utilities to beat. Empty while nothing meets the limits.
    step: np.ndarray  # (objectives,): the least gain that counts.

    @classmethod
    def of(cls, goals: Goals, results: np.ndarray, step: np.ndarray) -> "Bar":
        return cls(goals, goals.utilities(results[goals.front(results)]), step)

    def margin(self, results: np.ndarray) -> np.ndarray:
        """In steps, how far each row is ahead of every point of the front in some goal. Above 1 is a gain."""
        utilities = np.ascontiguousarray((self.goals.utilities(results) / self.step).T)
        margin = np.full(len(results), np.inf if len(self.front) else 2.0)
        for point in thinned(self.front, MOST_FRONT_POINTS) / self.step:
            np.minimum(margin, (utilities - point[:, None]).max(axis=0), out=margin)
        return np.where(self.goals.within_limits(results) & ~np.isnan(margin), margin, -np.inf)


def possible_results(surrogate: Surrogate, history: History, goals: Goals) -> np.ndarray:
    """(draws, designs, targets): joint draws of the results of promising untried designs. NaN is failure."""
    rng = np.random.default_rng(0)
    past = history[~history.pending]  # What is pending is still to come, like anything else.
    acquisition = Acquisition.of(surrogate.sketch or surrogate, goals, past, surrogate.space)
    values = _promising(GridSearch(surrogate.space, Tried(past), rng), acquisition)
    targets = list(surrogate.space.spec.targets)
    results = np.full((DRAWS, len(values), len(targets)), np.nan)
    if not len(values):
        return results
    draws = surrogate.sample(values, DRAWS, rng)
    for column, name in enumerate(targets):
        if goals.matters(column):
            results[:, :, column] = draws[name]
    results[rng.random(results.shape[:2]) > surrogate.success(values)] = np.nan
    return results


def chances(results: np.ndarray, bar: Bar) -> np.ndarray:
    """Entry k: the share of draws in which one of the k + 1 most useful designs clears the bar.

    Designs are chosen on half of the draws and judged on the other half, or luck would count as foresight.
    """
    margins = bar.margin(results.reshape(-1, results.shape[2])).reshape(results.shape[:2])
    judged = []
    for choosing, judging in (np.split(margins, 2), np.split(margins, 2)[::-1]):
        gains = np.log1p(np.maximum(choosing, 0))
        left, order = np.ones(gains.shape[1], bool), []
        while left.any():
            order.append(np.where(left, gains.sum(axis=0), -1).argmax())
            left[order[-1]] = False
            gains = np.maximum(gains - gains[:, order[-1:]], 0)
        judged.append(np.logical_or.accumulate(judging[:, order] > 1, axis=1))
    return np.vstack(judged).mean(axis=0)


def _promising(search: GridSearch, acquisition: Acquisition) -> np.ndarray:
    """The best designs that a short search meets, and then others from the upper part of all it met."""
    met, scores = [], []

    def noted(values: np.ndarray) -> np.ndarray:
        usable = search.tried.lacks(values) & search.space.obeys_rules(search.space.closest_levels(values))
        met.append(values[usable])
        scores.append((score := acquisition(values))[usable])
        return score

    guides = search.guides(acquisition.baseline, max(GUIDES, len(acquisition.baseline.front_rows)))
    search.best_starts(noted, guides, STARTS).sweep(guides, search.rng, SWEPT_LEVELS)
    values, first = np.unique(np.vstack(met), axis=0, return_index=True)
    values = values[np.argsort(-np.concatenate(scores)[first], kind="stable")]
    if len(values) <= BEST_DESIGNS + OTHER_DESIGNS:
        return values
    others = np.geomspace(BEST_DESIGNS, len(values) - 1, OTHER_DESIGNS).astype(int)
    return values[np.union1d(np.arange(BEST_DESIGNS), others)]
