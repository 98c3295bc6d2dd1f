"""`dqn`: model-based deep Q-learning. Plays episodes on the surrogate and takes the best of their ends."""

from functools import cached_property

import numpy as np
from pydantic import Field

from nextbatch.rl.network import Network
from nextbatch.search.climb import GUIDES, Climbers
from nextbatch.strategies.base import Proposal
from nextbatch.strategies.modelled import Modelled, ModelOptions
from nextbatch.strategies.planner import Planner, network_sizes

UPDATES_PER_PLAY = 100
# Hope is the number of deviations that the reward adds to a prediction.
MOST_HOPE, HOPE_GROWTH, HOPE_DECAY = 6.0, 1.6, 0.85
MOST_PLAYS = 3


class DqnOptions(ModelOptions):
    episodes: int = Field(default=16, ge=2, le=256)  # Side by side, in training and for each design.
    first_updates: int = Field(default=3000, ge=0)  # For a new network.
    updates: int = Field(default=300, ge=0)  # In each later ask.
    epsilon: float = Field(default=0.1, ge=0, le=1)


class ModelBasedDqn(Modelled):
    name = "dqn"
    Options = DqnOptions

    hope = 1.0

    def search(self) -> Proposal | None:
        """Once a peak is climbed, its neighbours teach nothing. Hope then grows until another tempts more."""
        memory, key = self.round.memory, f"{self.name}/hope"
        self.hope = max(1.0, HOPE_DECAY * float(memory.get(key, 1)))
        for _ in range(MOST_PLAYS):
            if not (proposal := self._play()):
                break
            if not self.acquisition.is_idle(self.round.space.values(proposal.levels[None]), self.hope):
                break
            self.hope = min(HOPE_GROWTH * self.hope, MOST_HOPE)
        memory[key] = np.array(self.hope)
        return proposal

    def rank(self, pool: np.ndarray) -> tuple[int, str]:
        return int(self._judge(pool).argmax()), "bo"

    @cached_property
    def planner(self) -> Planner:
        """Trained on today's surrogate. The network carries over between asks; old rewards would be stale."""
        space, rng, memory = self.round.space, self.round.rng, self.round.memory
        prefix, sizes = f"{self.name}/", network_sizes(space)
        known = Network.stored(memory, prefix, sizes)
        network = known or Network(sizes, rng)
        planner = Planner(space, self._reward, network)
        updates = self.options.updates if known else self.options.first_updates
        for done in range(0, updates, UPDATES_PER_PLAY):
            epsilon = self.options.epsilon if known else max(self.options.epsilon, 0.5 - done / updates)
            planner.train(self._starts(), min(UPDATES_PER_PLAY, updates - done), epsilon, rng)
        memory.update(network.to_arrays(prefix))
        planner.diagnostics.append_to(memory, prefix)
        return planner

    def _play(self) -> Proposal | None:
        """Half the episodes follow the network and half are greedy: the exact score tells which was right."""
        space, rng, planner = self.round.space, self.round.rng, self.planner
        planner.space = space
        if len(self.round.chosen):
            self._emphasis[:] = rng.dirichlet(np.ones(len(self._emphasis)))
        ends = planner.play(self._starts(), rng, guided=np.arange(self.options.episodes) % 2 == 0).ends
        # An episode sets each variable once and coarsely, and may end on a design that has been tried.
        climbers = Climbers(space, lambda levels: self.score(levels, self._judge), ends)
        climbers.polish(self.leaders(GUIDES), rng)
        return None if climbers.best is None else Proposal(climbers.best, "dqn")

    def _reward(self, values: np.ndarray, rough: bool = True) -> np.ndarray:
        return self.round.acquisition(self.recipe, rough).merit(values, self.hope, self._emphasis)

    def _judge(self, values: np.ndarray) -> np.ndarray:
        return self._reward(values, rough=False) if self.acquisition.merit_suffices else self.worth(values)

    def _starts(self) -> np.ndarray:
        leaders = self.leaders(self.options.episodes // 2)
        others = self.round.space.sample(self.options.episodes - len(leaders), self.round.rng)
        return np.vstack([leaders, others])

    @cached_property
    def _emphasis(self) -> np.ndarray:
        """How the goals of a Pareto search are weighed: anew for each design of a batch."""
        return self.round.rng.dirichlet(np.ones(self.acquisition.objectives))
