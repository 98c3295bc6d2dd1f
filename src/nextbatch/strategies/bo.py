"""`bo`: Bayesian optimisation. Takes the design of greatest expected gain that a climb on the grid finds."""

from functools import partial

import numpy as np

from nextbatch.search.climb import GUIDES, Climbers
from nextbatch.search.moves import MOST_LEVELS
from nextbatch.strategies.base import Proposal
from nextbatch.strategies.modelled import Modelled

RANDOM_STARTS = 48
HOP_CHANCE = 0.75  # The other turns go on refining the peak.
HOP_HOPE = 1.5
HOP_REACHES = 0.15, 0.5  # As shares of the usual distance from the best design.


class BayesianOptimisation(Modelled):
    name = "bo"

    def search(self) -> Proposal | None:
        if not (proposal := self._climb()):
            return None
        foregone = self.acquisition.is_foregone(self.round.space.values(proposal.levels[None]))
        return (self._hop() or proposal) if foregone and self.round.rng.random() < HOP_CHANCE else proposal

    def _climb(self) -> Proposal | None:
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
        return None if climbers.best is None else Proposal(climbers.best, "bo")

    def _hop(self) -> Proposal | None:
        """A short climb from a hopeful random design, for when the peak is climbed.

        A free climb would end at that peak or in a corner, and never see what lies between.
        """
        space, rng, distances = self.round.space, self.round.rng, self.round.features.distances
        hopeful = partial(self.acquisition.merit, hope=HOP_HOPE, emphasis=np.ones(1))
        drawn = space.sample(RANDOM_STARTS, rng)
        values = space.values(drawn)
        start = [hopeful(values).argmax()]
        reach = rng.uniform(*HOP_REACHES) * np.median(distances(values, self.acquisition.leaders[:1]))

        def tethered(others: np.ndarray) -> np.ndarray:
            strayed = distances(others, values[start])[:, 0] / (reach or 1) - 1
            return hopeful(others) - 10 * np.maximum(strayed, 0)

        climbers = Climbers(space, partial(self.score, judge=tethered), drawn[start])
        guides = self.leaders(GUIDES)
        climbers.sweep(guides, rng, MOST_LEVELS // 2)
        climbers.polish(guides, rng)
        return None if climbers.best is None else Proposal(climbers.best, "bo")
