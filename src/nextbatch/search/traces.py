"""Takes out of a design the trace additions that the model cannot justify.

A pinch of something rare raises the uncertainty, and so the acquisition, but only makes work at the bench.
"""

from dataclasses import dataclass

import numpy as np

from nextbatch.acquisition.acquisition import Acquisition
from nextbatch.acquisition.penalties import TRACE
from nextbatch.data.objectives import MISS_CHARGE
from nextbatch.models.domain import Domain
from nextbatch.search.climb import Score
from nextbatch.search.grid_search import GridSearch
from nextbatch.search.moves import MOST_LEVELS

DOSE = 0.2  # Of a part's upper bound. More is a dose that the spec invites, however small the part.
SURE = 0.9  # The chance that a trace helps, from which it stays.
SLIGHT = 0.2  # A loss of log acquisition.
MAIN_PARTS, DRAWS = 3, 40


@dataclass(frozen=True)
class Pruner:
    search: GridSearch
    acquisition: Acquisition
    domain: Domain | None  # Where a design must stay, if anywhere.
    reach: float  # At 1 it stays inside, and tries out no small doses either.

    def without_traces(self, levels: np.ndarray, score: Score) -> np.ndarray:
        """Removes them, and climbs `score` again if that leaves a repeat, or crowds a pending design."""
        search = self.search
        if (pruned := self._pruned(levels)) is levels:
            return levels
        if not self.domain:  # A free search learns from its traces, so there only those go that cost nothing.
            before, after = search.score(score, np.vstack([levels, pruned]))
            return pruned if after > before - SLIGHT else levels
        before, after = search.score(self.acquisition.penalty, np.vstack([levels, pruned]))
        if after > before - 1:
            return pruned
        absent = search.space.tables.is_part & (pruned == 0)
        climbers = search.climbers(
            lambda values: np.where(values[:, absent].any(axis=1), -np.inf, score(values)), pruned[None]
        )
        climbers.sweep(search.guides(self.acquisition.baseline), search.rng, MOST_LEVELS // 2)
        return levels if climbers.best is None else climbers.best

    def _pruned(self, levels: np.ndarray) -> np.ndarray:
        """Removes traces one by one, the least useful first."""
        space = self.search.space
        while len(options := self._removals(levels)):
            values = space.values(np.vstack([levels, options]))
            usable = space.obeys_rules(options) & (
                np.count_nonzero(options, axis=1) < np.count_nonzero(levels)
            )
            if self.domain:
                excess = self.domain.excess(values, self.reach)
                usable &= excess[1:] <= excess[0]
            outcomes = self._outcomes(values)
            losses = outcomes[:, :1] - outcomes[:, 1:]
            usable &= (losses > 0).mean(axis=0) < SURE
            if not usable.any():
                break
            levels = options[np.where(usable, losses.mean(axis=0), np.inf).argmin()]
        return levels

    def _removals(self, levels: np.ndarray) -> np.ndarray:
        """The designs in which one trace has gone to one of the main parts of its mixture."""
        space, wishes = self.search.space, []
        for blend in space.grid.blends:
            columns = np.arange(blend.columns.start, blend.columns.stop)
            most = np.minimum(TRACE * blend.total, np.inf if self.reach == 1 else DOSE * space.sizes[columns])
            for trace in columns[(levels[columns] > 0) & (levels[columns] <= most)]:
                for taker in (
                    columns[np.argsort(-levels[columns])[:MAIN_PARTS]]
                    if space.grid.axes[trace].allowed[0]
                    else ()
                ):
                    wishes.append(wish := levels.astype(float))
                    wish[taker], wish[trace] = wish[taker] + wish[trace], 0
        return space.settle(np.array(wishes)) if wishes else np.empty(0)

    def _outcomes(self, values: np.ndarray) -> np.ndarray:
        """(draws, designs): joint draws of the mean utility, less the charge for missed limits."""
        objective, spreads = self.acquisition.objective, self.acquisition.baseline.spreads
        draws = {
            c: model.sample(values, DRAWS, self.search.rng).ravel() for c, model in objective.models.items()
        }
        utility = (objective.utilities(draws, DRAWS * len(values)) / spreads).mean(axis=1)
        return (utility - MISS_CHARGE * self.acquisition.limits.violation(draws)).reshape(DRAWS, -1)
