"""`auto`: a portfolio. The planner, which presses on where results are good, takes turns with `bo`."""

from typing import Literal

import numpy as np
from pydantic import Field

from nextbatch.strategies.base import Proposal, Round, Strategy
from nextbatch.strategies.bo import BayesianOptimisation
from nextbatch.strategies.dqn import DqnOptions, ModelBasedDqn


class PortfolioOptions(DqnOptions):
    episodes: int = Field(default=6, ge=2, le=256)
    first_updates: int = Field(default=0, ge=0)  # No network: it has shown no gain in whole campaigns.
    updates: int = Field(default=20, ge=0)
    switch: Literal["turns", "random"] = "turns"


class Portfolio(Strategy):
    name = "auto"
    Options = PortfolioOptions

    def __init__(self, round: Round) -> None:
        super().__init__(round)
        self.members = [ModelBasedDqn(round, self), BayesianOptimisation(round, self)]
        self._asks = int(round.memory.get("auto/asks", np.zeros(1)).item())
        round.memory["auto/asks"] = np.array([self._asks + 1])

    def propose(self) -> Proposal | None:
        return self._whose_turn().propose()

    def pick(self, pool: np.ndarray) -> tuple[int, str]:
        return self._whose_turn().pick(pool)

    def _whose_turn(self) -> Strategy:
        if self.options.switch == "random":
            return self.members[self.round.rng.integers(len(self.members))]
        return self.members[(self._asks + len(self.round.chosen)) % len(self.members)]
