"""`bo`: Bayesian optimisation. Takes the design of greatest expected gain that a climb on the grid finds."""

from functools import partial

import numpy as np

from nextbatch.strategies.base import Proposal
from nextbatch.strategies.climb import GUIDES, Climbers
from nextbatch.strategies.modelled import Modelled
from nextbatch.strategies.moves import MOST_LEVELS

RANDOM_STARTS = 48


class BayesianOptimisation(Modelled):
    name = "bo"

    def search(self) -> Proposal | None:
        """Climbs from the best known designs, from their surroundings and from anywhere."""
        space, rng = self.round.space, self.round.rng
        guides = self.leaders(GUIDES)
        nearby = space.nudge(guides[rng.integers(len(guides), size=RANDOM_STARTS)], rng)
        rough = partial(self.score, judge=partial(self.worth, rough=True))
        climbers = Climbers(space, rough, np.vstack([nearby, space.sample(RANDOM_STARTS, rng)]))
        climbers.keep(3)
        climbers = Climbers(space, rough, np.vstack([guides[:2], climbers.designs]))
        climbers.sweep(guides, rng, MOST_LEVELS)
        climbers.keep(2)
        climbers.sweep(guides, rng, MOST_LEVELS // 2)
        if self.acquisition.surrogate.is_large:
            climbers = Climbers(space, self.score, np.vstack([guides[:1], climbers.designs]))
            climbers.polish(guides, rng)
        return climbers.winner("bo")
