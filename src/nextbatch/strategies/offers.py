"""Each test's offer: the recipe, new or earlier, on which that test would gain most."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nextbatch.models.surrogate import Surrogate
from nextbatch.strategies.base import Round, Strategy
from nextbatch.strategies.bo import BayesianOptimisation
from nextbatch.strategies.modelled import Modelled
from nextbatch.strategies.pool import Pool
from nextbatch.strategies.portfolio import Portfolio
from nextbatch.strategies.uniform import any_untried


class Offer(NamedTuple):
    values: np.ndarray  # (variables,)
    log_gain: float  # NaN while there is nothing to model.
    by: str
    row: int | None = None  # In the history, of a follow-up.
    candidate: int | None = None  # In the pool, of a new recipe.


@dataclass
class Bidder:
    """Makes one test's offers. Its round has that test's view of the past, and shares what is tried."""

    round: Round
    informed: bool
    open: np.ndarray  # The rows of the whole history that may have this test as a follow-up.
    values: np.ndarray  # Of the whole history.

    @classmethod
    def of(
        cls,
        whole: Round,
        view: Surrogate,
        baseline: np.ndarray,
        awaited: np.ndarray,
        open: np.ndarray,
        informed: bool,
    ) -> "Bidder":
        """The test must beat the rows in `baseline`, and is pending in those of `awaited`."""
        history = replace(whole.history, status=np.where(awaited, "pending", whole.history.status))
        history = history[baseline | awaited | history.failed] if informed else whole.history
        round = Round(whole.space, history, whole.rng, whole.memory)
        round.goals, round.tried, round.fitted, round.features = (
            whole.goals,
            whole.tried,
            view,
            whole.features,
        )
        round.size = whole.size
        if whole.boldness:
            round.boldness, round.domain = whole.boldness, whole.domain
        return cls(round, informed, open, whole.history.values)

    def __post_init__(self) -> None:
        self._strategies: dict[type[Strategy], Strategy] = {}

    def offer(self, kind: type[Strategy], pool: Pool | None) -> Offer | None:
        offers = [offer for offer in (self.follow_up(self.open), self._new(kind, pool)) if offer]
        return max(offers, key=lambda offer: offer.log_gain, default=None)  # If both are NaN, the first.

    def follow_up(self, among: np.ndarray) -> Offer | None:
        if not len(rows := np.flatnonzero(among)):
            return None
        gains = self._log_gains(self.values[rows])
        row = int(rows[gains.argmax()])
        return Offer(self.values[row], gains.max(), "follow-up", row=row)

    def _new(self, kind: type[Strategy], pool: Pool | None) -> Offer | None:
        round, strategy, candidate = self.round, self._strategy(kind), None
        if pool:
            if not len(rows := np.flatnonzero(pool.open & round.tried.lacks(pool.values))):
                return None
            choice, by = strategy.pick(pool.values[rows])
            values = pool.values[candidate := int(rows[choice])]
        elif proposal := strategy.propose():
            values, by = round.space.values(proposal.levels[None])[0], proposal.by
        elif len(left := any_untried(round, 1)):
            values, by = round.space.values(left)[0], "random"
        else:
            return None
        return Offer(values, self._log_gains(values[None])[0], by, candidate=candidate)

    def _strategy(self, kind: type[Strategy]) -> Strategy:
        """Offers are compared by their expected gains, so `auto` leaves them all to `bo`."""
        if kind not in self._strategies:
            strategy = self._strategies[kind] = (BayesianOptimisation if kind is Portfolio else kind)(
                self.round
            )
            if isinstance(strategy, Modelled):
                strategy.informed = self.informed
        return self._strategies[kind]

    def _log_gains(self, values: np.ndarray) -> np.ndarray:
        return self.round.acquisition()(values) if self.informed else np.full(len(values), np.nan)
