"""`auto`: the hybrid. The planner's episodes and the climb compete for each design on expected gain."""

import numpy as np
from pydantic import Field

from nextbatch.strategies.base import Proposal
from nextbatch.strategies.bo import BayesianOptimisation
from nextbatch.strategies.dqn import DqnOptions, ModelBasedDqn

EPISODES = 4


class AutoOptions(DqnOptions):
    first_updates: int = Field(default=300, ge=0)
    updates: int = Field(default=20, ge=0)


class Auto(ModelBasedDqn, BayesianOptimisation):
    name = "auto"
    Options = AutoOptions

    def search(self) -> Proposal | None:
        ends = self.episode_ends(EPISODES)
        best = self.climb(ends)
        planned = (ends == best.designs[0]).all(axis=1).any()
        return Proposal(best.designs[0], "dqn" if planned else "bo") if np.isfinite(best.scores[0]) else None
