"""`dqn`: model-based deep Q-learning. Plays episodes on the surrogate and takes the best of their ends."""

from functools import cached_property

import numpy as np
from pydantic import Field

from nextbatch.acquisition.ucb import UCB
from nextbatch.models.fit import ModelOptions
from nextbatch.rl.network import Network
from nextbatch.search.climb import POLISH_STEPS
from nextbatch.strategies.base import Proposal
from nextbatch.strategies.bo import BayesianOptimisation
from nextbatch.strategies.modelled import Modelled
from nextbatch.strategies.planner import GreedyPlanner, Planner, network_sizes

UPDATES_PER_PLAY = 100
# Beta is the number of standard deviations that the reward adds to a prediction.
MOST_BETA, BETA_GROWTH, BETA_DECAY = 6.0, 1.6, 0.85
MOST_PLAYS = 3


class DqnOptions(ModelOptions):
    episodes: int = Field(default=16, ge=2, le=256)  # Side by side, in training and for each design.
    first_updates: int = Field(default=3000, ge=0)  # For a new network. With 0 there is none.
    updates: int = Field(default=300, ge=0)  # In each later ask.
    epsilon: float = Field(default=0.1, ge=0, le=1)


class ModelBasedDqn(Modelled):
    name = "dqn"
    Options = DqnOptions

    beta = 1.0

    def search(self) -> Proposal | None:
        """Plays episodes, and raises beta while they end on a peak that has been climbed."""
        if self.round.reach:  # An episode resets one variable at a time, which leaves the measured recipes.
            return BayesianOptimisation(self.round, self).search()
        memory, key = self.round.memory, f"{self.name}/beta"
        self.beta = max(1.0, BETA_DECAY * float(memory.get(key, 1)))
        for _ in range(MOST_PLAYS):
            if not (proposal := self._play()):
                break
            if not self._ucb().is_stalled(self.round.space.values(proposal.levels[None])):
                break
            self.beta = min(BETA_GROWTH * self.beta, MOST_BETA)
        memory[key] = np.array(self.beta)
        return proposal

    def rank(self, pool: np.ndarray) -> np.ndarray:
        return (
            self._ucb()(pool)
            if self.round.acquisition().is_plain and not self.round.reach
            else self.log_acquisition(pool)
        )

    @cached_property
    def planner(self) -> GreedyPlanner:
        """Trains on today's surrogate. The network carries over between asks; its replay would be stale."""
        space, rng, memory = self.round.space, self.round.rng, self.round.memory
        if not self.options.first_updates:
            return GreedyPlanner(space, self._merit)
        prefix, sizes = f"{self.name}/", network_sizes(space)
        known = Network.stored(memory, prefix, sizes)
        network = known or Network(sizes, rng)
        planner = Planner(space, self._merit, network)
        updates = self.options.updates if known else self.options.first_updates
        for done in range(0, updates, UPDATES_PER_PLAY):
            epsilon = self.options.epsilon if known else max(self.options.epsilon, 0.5 - done / updates)
            planner.train(self._starts(), min(UPDATES_PER_PLAY, updates - done), epsilon, rng)
        memory.update(network.to_arrays(prefix))
        planner.diagnostics.append_to(memory, prefix)
        return planner

    def _play(self) -> Proposal | None:
        """Plays half the episodes by the network and half greedily, and takes the end that scores best."""
        space, rng, planner = self.round.space, self.round.rng, self.planner
        planner.space = space
        if len(self.round.chosen):
            self._weights[:] = rng.dirichlet(np.ones(len(self._weights)))
        episodes = planner.play(self._starts(), rng, guided=np.arange(self.options.episodes) % 2 == 0)
        # An episode sets each variable once and coarsely, and may end on a design that has been tried.
        climbers = self.round.search.climbers(self.rank, episodes.ends)
        guides, steps = self.round.search.guides(self.round.acquisition().baseline), POLISH_STEPS
        if self.round.surrogate.sketch:  # Then each step is costly.
            climbers.keep(steps := 2)
        climbers.polish(guides, rng, steps)
        if climbers.best is None:
            return None
        winner = climbers.origins[climbers.scores.argmax()]
        return Proposal(climbers.best, "dqn" if episodes.steered[winner] else "greedy")

    def _merit(self, values: np.ndarray) -> np.ndarray:
        return self._ucb(rough=True)(values)

    def _ucb(self, rough: bool = False) -> UCB:
        return UCB(self.round.acquisition(rough), self.beta, self._weights)

    def _starts(self) -> np.ndarray:
        guides = self.round.search.guides(self.round.acquisition().baseline, self.options.episodes // 2)
        others = self.round.space.sample(self.options.episodes - len(guides), self.round.rng)
        return np.vstack([guides, others])

    @cached_property
    def _weights(self) -> np.ndarray:
        """The scalarisation weights of a Pareto search, which are drawn anew for each design."""
        return self.round.rng.dirichlet(np.ones(len(self.round.acquisition().baseline.spreads)))
