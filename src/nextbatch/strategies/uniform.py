"""`random`: uniform over the feasible designs that are still untried."""

import numpy as np

from nextbatch.strategies.base import Proposal, Round, Strategy


class Uniform(Strategy):
    name = "random"

    def propose(self) -> Proposal | None:
        found = any_untried(self.round, 1)
        return Proposal(found[0], self.name) if len(found) else None

    def pick(self, pool: np.ndarray) -> tuple[int, str]:
        return int(self.round.rng.integers(len(pool))), self.name


def any_untried(round: Round, count: int) -> np.ndarray:
    """Up to `count` random untried designs; none only if a long search finds none."""
    for size in (count, 64 + count):
        drawn = round.space.sample(size, round.rng)
        if (untried := round.untried(drawn)).any():
            return drawn[untried][:count]
    for chunk in round.space.rare_designs(round.rng):
        if (untried := round.untried(chunk)).any():
            return round.rng.permutation(chunk[untried])[:count]
    return drawn[:0]
