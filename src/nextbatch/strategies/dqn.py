"""`dqn`: model-based deep Q-learning. Plays episodes on the surrogate and takes the best of their ends."""

from functools import cached_property

import numpy as np
from pydantic import Field

from nextbatch.rl.network import Network
from nextbatch.strategies.base import Proposal
from nextbatch.strategies.modelled import Modelled, ModelOptions
from nextbatch.strategies.planner import Planner, network_sizes

EPISODES = 16  # Side by side.
UPDATES_PER_PLAY = 100
NUDGES = 16


class DqnOptions(ModelOptions):
    first_updates: int = Field(default=3000, ge=0)  # For a new network.
    updates: int = Field(default=300, ge=0)  # In each later ask.
    epsilon: float = Field(default=0.1, ge=0, le=1)


class ModelBasedDqn(Modelled):
    name = "dqn"
    Options = DqnOptions

    def search(self) -> Proposal | None:
        space, rng = self.round.space, self.round.rng
        ends = self.episode_ends(EPISODES)
        # Once the predicted optimum has been tried, the next best lies beside it.
        designs = np.vstack([ends, space.nudge(np.repeat(ends, NUDGES, axis=0), rng)])
        scores = self.score(designs)
        return Proposal(designs[scores.argmax()], "dqn") if np.isfinite(scores.max()) else None

    def episode_ends(self, count: int) -> np.ndarray:
        """Half follow the network and half are greedy: a network can mislead, and the exact score will tell."""
        planner, rng = self.planner, self.round.rng
        planner.space = self.round.space
        if len(self.round.chosen):
            self._emphasis[:] = rng.dirichlet(np.ones(len(self._emphasis)))
        return planner.play(self.starts(count), rng, guided=np.arange(count) % 2 == 0).ends

    def starts(self, count: int) -> np.ndarray:
        leaders = self.leaders(count // 2)
        return np.vstack([leaders, self.round.space.sample(count - len(leaders), self.round.rng)])

    @cached_property
    def planner(self) -> Planner:
        """Trained on today's surrogate. The network carries over between asks; old rewards would be stale."""
        space, rng, memory = self.round.space, self.round.rng, self.round.memory
        prefix, sizes = f"{self.name}/", network_sizes(space)
        known = np.array_equal(memory.get(f"{prefix}sizes", ()), sizes)
        network = Network.from_arrays(memory, prefix) if known else Network(sizes, rng)
        planner = Planner(space, lambda values: self.acquisition.merit(values, self._emphasis), network)
        updates = self.options.updates if known else self.options.first_updates
        for done in range(0, updates, UPDATES_PER_PLAY):
            epsilon = self.options.epsilon if known else max(self.options.epsilon, 0.5 - done / updates)
            planner.train(self.starts(EPISODES), min(UPDATES_PER_PLAY, updates - done), epsilon, rng)
        memory.update(network.to_arrays(prefix))
        planner.diagnostics.append_to(memory, prefix)
        return planner

    @cached_property
    def _emphasis(self) -> np.ndarray:
        """How the goals of a Pareto search are weighed: anew for each design of a batch."""
        return self.round.rng.dirichlet(np.ones(self.acquisition.objectives))
