"""`bo`: Bayesian optimisation. Takes the design of greatest expected gain that a climb on the grid finds."""

import numpy as np

from nextbatch.acquisition.ucb import UCB
from nextbatch.search.moves import MOST_LEVELS
from nextbatch.strategies.base import Proposal
from nextbatch.strategies.modelled import Modelled

RANDOM_STARTS, RECIPE_STARTS = 48, 100
NEAR_DUPLICATE = 0.015  # Of a variable's span. A longer step may be the way along a narrow valley.
RESTART_CHANCE = 0.75  # The other turns go on refining the peak.
RESTART_BETA = 1.5
RESTART_RADII = 0.15, 0.5  # As shares of the usual distance from the best design.


class BayesianOptimisation(Modelled):
    name = "bo"

    def search(self) -> Proposal | None:
        if (best := self._climb()) is None:
            return None
        if (
            not self.round.reach
            and self._is_near_duplicate(best)
            and self.round.rng.random() < RESTART_CHANCE
        ):
            best = best if (elsewhere := self._restart()) is None else elsewhere
        return Proposal(best, "bo")

    def _climb(self) -> np.ndarray | None:
        """Climbs from the incumbents, from their surroundings and from anywhere."""
        search, rng, rough = self.round.search, self.round.rng, self.rough_acquisition
        guides = search.guides(self.round.acquisition(rough=True).baseline)
        starts = np.vstack([guides[:2], search.best_starts(rough, guides, RANDOM_STARTS).designs])
        if self.round.reach:  # Few random designs lie in the domain, and a climb cannot cross its gaps.
            recipes = search.guides(self.round.acquisition(rough=True).baseline, RECIPE_STARTS)
            climbers = search.climbers(rough, np.vstack([starts, recipes, search.space.nudge(recipes, rng)]))
            climbers.keep(len(starts) + 1)
            starts = climbers.designs
        climbers = search.climbers(rough, starts)
        climbers.sweep(guides, rng, MOST_LEVELS)
        climbers.keep(2)
        climbers.sweep(guides, rng, MOST_LEVELS // 2)
        if self.round.surrogate.sketch:
            climbers = search.finished(climbers, self.log_acquisition, guides)
        return climbers.best

    def _is_near_duplicate(self, levels: np.ndarray) -> bool:
        """Whether the search has stalled, on a design that all but repeats a measured one."""
        acquisition, design = self.round.acquisition(), self.round.space.values(levels[None])
        if not UCB(acquisition, beta=1).is_stalled(design):
            return False
        return bool(self.round.features.distances(design, acquisition.baseline.values).min() < NEAR_DUPLICATE)

    def _restart(self) -> np.ndarray | None:
        """Climbs within a small radius of a promising random design.

        A free climb would end at the same peak or in a corner, and never see what lies between.
        """
        search, rng, distances = self.round.search, self.round.rng, self.round.features.distances
        ucb, baseline = UCB(self.round.acquisition(), RESTART_BETA), self.round.acquisition().baseline
        drawn = search.space.sample(RANDOM_STARTS, rng)
        values = search.space.values(drawn)
        start = [ucb(values).argmax()]
        radius = rng.uniform(*RESTART_RADII) * np.median(distances(values, baseline.incumbents[:1]))

        def tethered(others: np.ndarray) -> np.ndarray:
            return ucb(others) - 10 * np.maximum(
                distances(others, values[start])[:, 0] / (radius or 1) - 1, 0
            )

        climbers, guides = search.climbers(tethered, drawn[start]), search.guides(baseline)
        climbers.sweep(guides, rng, MOST_LEVELS // 2)
        climbers.polish(guides, rng)
        return climbers.best
