"""`bo`: Bayesian optimisation. Takes the design of greatest expected gain that a climb on the grid finds."""

import numpy as np

from nextbatch.strategies.base import Proposal
from nextbatch.strategies.climb import Climbers
from nextbatch.strategies.modelled import Modelled
from nextbatch.strategies.moves import MOST_LEVELS

GUIDES = 12
RANDOM_STARTS = 48


class BayesianOptimisation(Modelled):
    name = "bo"

    def search(self) -> Proposal | None:
        best = self.climb()
        return Proposal(best.designs[0], "bo") if np.isfinite(best.scores[0]) else None

    def climb(self, *more_starts: np.ndarray) -> Climbers:
        """From the best known designs, from their surroundings and from anywhere. The winner is left."""
        space, rng = self.round.space, self.round.rng
        guides = self.leaders(GUIDES)
        nearby = space.nudge(guides[rng.integers(len(guides), size=RANDOM_STARTS)], rng)
        starts = np.vstack([nearby, space.sample(RANDOM_STARTS, rng), *more_starts])
        climbers = Climbers(space, self.score, starts)
        climbers.keep(3)
        climbers = Climbers(space, self.score, np.vstack([guides[:2], climbers.designs]))
        climbers.sweep(guides, rng, MOST_LEVELS)
        climbers.keep(2)
        climbers.sweep(guides, rng, MOST_LEVELS // 2)
        climbers.keep(1)
        return climbers
