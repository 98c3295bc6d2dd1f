"""Starts local searches among the designs that are feasible and untried."""

from functools import partial
from typing import NamedTuple

import numpy as np

from nextbatch.acquisition.baseline import Baseline
from nextbatch.search.climb import Climbers, Penalised, Score
from nextbatch.search.tried import Tried
from nextbatch.space.space import Space

GUIDES = 12  # Good designs whose differences give the directions of joint moves.


class GridSearch(NamedTuple):
    space: Space
    tried: Tried
    rng: np.random.Generator

    def score(self, acquisition: Score, levels: np.ndarray) -> np.ndarray:
        """Scores designs by their values: minus infinity for one that is tried or breaks a rule."""
        values = self.space.values(levels)
        usable = self.tried.lacks(values) & self.space.obeys_rules(levels)
        return np.where(usable, acquisition(values), -np.inf)

    def guides(self, baseline: Baseline, count: int = GUIDES) -> np.ndarray:
        """Feasible designs at or near the incumbents. Each point of a Pareto front has its turn."""
        rows = np.arange(len(baseline.incumbents))
        self.rng.shuffle(rows[: len(baseline.front_rows)])
        return self.space.repair(self.space.nearest(baseline.incumbents[rows[:count]]), self.rng)

    def climbers(self, acquisition: Score, starts: np.ndarray) -> Climbers:
        parts = acquisition if isinstance(acquisition, Penalised) else Penalised(acquisition, _no_penalty)
        promise, penalty = partial(self._by_values, parts.promise), partial(self.score, parts.penalty)
        return Climbers(self.space, Penalised(promise, penalty), starts)

    def finished(self, climbers: Climbers, exact: Score, guides: np.ndarray) -> Climbers:
        """Gives a costly, exact score the last word over climbs on a rough one, in a few short steps."""
        climbers = self.climbers(exact, np.vstack([climbers.designs, guides[:1]]))
        climbers.polish(guides, self.rng, steps=2)
        return climbers

    def best_starts(self, acquisition: Score, guides: np.ndarray, count: int) -> Climbers:
        """The best three of `count` designs near the guides and as many from anywhere."""
        nearby = self.space.nudge(guides[self.rng.integers(len(guides), size=count)], self.rng)
        climbers = self.climbers(acquisition, np.vstack([nearby, self.space.sample(count, self.rng)]))
        climbers.keep(3)
        return climbers

    def _by_values(self, score: Score, levels: np.ndarray) -> np.ndarray:
        return score(self.space.values(levels))


def _no_penalty(values: np.ndarray) -> np.ndarray:
    return np.zeros(len(values))
