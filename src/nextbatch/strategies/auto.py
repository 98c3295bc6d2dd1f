"""`auto`: the hybrid. The planner, which presses on where results are good, takes turns with `bo`."""

from typing import Literal

import numpy as np
from pydantic import Field

from nextbatch.strategies.base import Proposal, Round
from nextbatch.strategies.bo import BayesianOptimisation
from nextbatch.strategies.dqn import DqnOptions, ModelBasedDqn


class AutoOptions(DqnOptions):
    episodes: int = Field(default=6, ge=2, le=256)
    first_updates: int = Field(default=300, ge=0)
    updates: int = Field(default=20, ge=0)
    switch: Literal["turns", "random"] = "turns"


class Auto(ModelBasedDqn, BayesianOptimisation):
    name = "auto"
    Options = AutoOptions

    def __init__(self, round: Round) -> None:
        super().__init__(round)
        self._asks = int(round.memory.get("auto/asks", np.zeros(1)).item())
        round.memory["auto/asks"] = np.array([self._asks + 1])

    def search(self) -> Proposal | None:
        return self._whose_turn().search(self)

    def rank(self, pool: np.ndarray) -> tuple[int, str]:
        return self._whose_turn().rank(self, pool)

    def _whose_turn(self) -> type[ModelBasedDqn | BayesianOptimisation]:
        turn = self._asks + len(self.round.chosen)
        if self.options.switch == "random":
            turn = int(self.round.rng.integers(2))
        return BayesianOptimisation if turn % 2 else ModelBasedDqn
