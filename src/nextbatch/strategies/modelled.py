"""The base of the strategies that follow the surrogate: how they start, and how they score a design."""

import numpy as np

from nextbatch.acquisition.constraints import SAFE_CHANCE
from nextbatch.acquisition.penalties import same_system_penalty
from nextbatch.models.fit import ModelOptions
from nextbatch.strategies.base import Proposal, Round, Strategy
from nextbatch.strategies.uniform import any_untried

LEAST_RESULTS = 4  # With fewer, a model knows no more than that designs should differ.
SPREAD_DRAWS = 64
SPREAD_NEIGHBOURS = 2000
SHORTLIST = 400  # Candidates that a large surrogate scores, of those that its sketch likes.


class Modelled(Strategy):
    """Spreads designs out until there is something to model, and from then on calls `search`."""

    Options = ModelOptions

    def __init__(self, round: Round, portfolio: Strategy | None = None) -> None:
        """A member of a portfolio takes its options, and keeps its memory under the portfolio's name."""
        super().__init__(round)
        if portfolio:
            self.name, self.options = portfolio.name, portfolio.options
        spec, wanted = round.space.spec, round.goals.matters
        fitted = [c for c, name in enumerate(spec.targets) if wanted(c) and name not in spec.exact]
        fitted = fitted or [c for c in range(len(spec.targets)) if wanted(c)]
        columns = (column for c, column in enumerate(round.history.results.T) if c in fitted)
        known = (column[np.isfinite(column)] for column in columns)
        self.informed = any(len(results) >= LEAST_RESULTS and np.ptp(results) > 0 for results in known)

    def search(self) -> Proposal | None:
        raise NotImplementedError

    def rank(self, pool: np.ndarray) -> np.ndarray:
        """Scores candidates. They can all be scored, so no search is needed and no network takes part."""
        return self.log_acquisition(pool)

    def propose(self) -> Proposal | None:
        if self.informed:
            return self.search()
        drawn = any_untried(self.round, SPREAD_DRAWS)
        return (
            Proposal(drawn[self._maximin(self.round.space.values(drawn))], "spread") if len(drawn) else None
        )

    def pick(self, pool: np.ndarray) -> tuple[int, str]:
        if self.informed:
            rows = np.arange(len(pool))
            if len(pool) > SHORTLIST and self.round.surrogate.sketch:
                rows = np.argsort(-self.log_acquisition(pool, rough=True))[:SHORTLIST]
            return int(rows[self.rank(pool[rows]).argmax()]), "bo"
        drawn = self.round.rng.permutation(len(pool))[:SPREAD_DRAWS]
        return int(drawn[self._maximin(pool[drawn])]), "spread"

    def log_acquisition(self, values: np.ndarray, rough: bool = False) -> np.ndarray:
        """Scores designs by their values. A Pareto batch also pays for using one set of parts again."""
        round, scores = self.round, self.round.acquisition(rough)(values)
        if round.goals.pareto and len(round.chosen) and round.space.grid.blends:
            scores += same_system_penalty(values, round.chosen, round.space.tables.is_part)
        return scores

    def score(self, levels: np.ndarray) -> np.ndarray:
        """Each design's log acquisition: minus infinity if it is tried or breaks a rule."""
        return self.round.search.score(self.log_acquisition, levels)

    def _maximin(self, values: np.ndarray) -> int:
        """The row farthest from every experiment, among those likely to work, and farther from failures."""
        round = self.round
        others = np.vstack([round.history.values, round.chosen])[-SPREAD_NEIGHBOURS:]
        if not len(others):
            return 0
        distances = round.features.distances(values, others)
        failed = np.append(round.history.failed, np.zeros(len(round.chosen), bool))[-SPREAD_NEIGHBOURS:]
        room = (distances / (1 + failed)).min(axis=1)
        if round.history.failed.any() and round.history.measured.any():
            chance = round.surrogate.success(values)
            room[chance < SAFE_CHANCE * chance.max()] = -1
        return int(room.argmax())
