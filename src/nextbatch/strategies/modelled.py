"""The base of the strategies that follow the surrogate: how they start, and how they score a design."""

import numpy as np

from nextbatch.acquisition.acquisition import Acquisition
from nextbatch.acquisition.penalties import domain_penalty, same_system_penalty
from nextbatch.models.fit import ModelOptions
from nextbatch.models.target import can_be_modelled
from nextbatch.search.climb import Penalised
from nextbatch.search.grid_search import GUIDES
from nextbatch.search.shortlist import SHORTLIST, Shortlist
from nextbatch.search.traces import Pruner
from nextbatch.strategies.base import Proposal, Round, Strategy

# Beyond this many designs in a batch, only one in so many gets a whole search.
THOROUGH_DESIGNS, THOROUGH_EVERY = 96, 24


class Modelled(Strategy):
    """Spreads designs out until there is something to model, and from then on calls `search`."""

    Options = ModelOptions

    def __init__(self, round: Round, portfolio: Strategy | None = None) -> None:
        """A member of a portfolio takes its options, and keeps its memory under the portfolio's name."""
        super().__init__(round)
        if portfolio:
            self.name, self.options = portfolio.name, portfolio.options
        self.informed = _is_informed(round)

    def search(self) -> Proposal | None:
        raise NotImplementedError

    def rank(self, pool: np.ndarray) -> np.ndarray:
        """Scores candidates. They can all be scored, so no search is needed and no network takes part."""
        return self.log_acquisition(pool)

    def propose(self) -> Proposal | None:
        if self.informed:
            proposal = self._filled_in() or self.search()
            return proposal and proposal._replace(levels=self._tidied(proposal.levels))
        levels = self.round.initial.design()
        return None if levels is None else Proposal(levels, "spread")

    def pick(self, pool: np.ndarray) -> tuple[int, str]:
        if self.informed:
            rows = self._shortlisted(pool)
            return int(rows[self.rank(pool[rows]).argmax()]), "bo"
        return self.round.initial.candidate(pool), "spread"

    @property
    def log_acquisition(self) -> Penalised:
        """Scores designs by their values, as the batch's next."""
        return self._penalised(self.round.acquisition())

    @property
    def rough_acquisition(self) -> Penalised:
        """The same on the surrogate's sketch, where it has one."""
        return self._penalised(self.round.acquisition(rough=True))

    def _penalised(self, acquisition: Acquisition) -> Penalised:
        return Penalised(
            acquisition.promise, lambda values: acquisition.penalty(values) + self._batch_penalty(values)
        )

    def _shortlisted(self, pool: np.ndarray) -> np.ndarray:
        """The candidates that are worth ranking: all, unless that would be slow for each design."""
        round = self.round
        if len(pool) <= 2 * SHORTLIST or not (round.surrogate.sketch or len(round.chosen)):
            return np.arange(len(pool))
        rough = self.rough_acquisition
        round.shortlist = round.shortlist or Shortlist(pool, rough(pool))
        return round.shortlist.best_of(pool, rough)

    def _filled_in(self) -> Proposal | None:
        """Takes the best step from some of the batch's designs, which by now mark all that is promising."""
        search, count = self.round.search, len(self.round.chosen)
        if count < THOROUGH_DESIGNS or count % THOROUGH_EVERY == 0:
            return None
        guides = search.space.closest_levels(self.round.chosen[search.rng.integers(count, size=GUIDES)])
        best = search.best_starts(self.rough_acquisition, guides, 3 * GUIDES).best
        return None if best is None else Proposal(best, "bo")

    def _tidied(self, levels: np.ndarray) -> np.ndarray:
        round, reach = self.round, self.round.reach
        pruner = Pruner(
            round.search,
            round.acquisition(rough=True),
            round.known_ground if reach else None,
            reach or np.inf,
        )
        return pruner.without_traces(levels, self.rough_acquisition)

    def _batch_penalty(self, values: np.ndarray) -> np.ndarray:
        """The log penalty for going beyond this design's reach, and for using one set of parts again."""
        round, penalty = self.round, np.zeros(len(values))
        room = round.boldness.room if round.boldness else 0
        if round.reach and round.known_ground:
            pending = round.acquisition(rough=True).pending
            penalty += domain_penalty(values, round.known_ground, round.reach, room, pending)
        if (round.goals.pareto or room) and len(round.chosen) and round.space.grid.blends:
            penalty += same_system_penalty(values, round.chosen, round.space.spec)
        return penalty

    def score(self, levels: np.ndarray) -> np.ndarray:
        """Each design's log acquisition: minus infinity if it is tried or breaks a rule."""
        return self.round.search.score(self.log_acquisition, levels)


def _is_informed(round: Round) -> bool:
    """Whether anything is known of a target that matters, from any study. Exact ones need no results."""
    spec, history = round.space.spec, round.history
    uncertain = [
        (c, name) for c, name in enumerate(spec.targets) if round.goals.matters(c) and name not in spec.exact
    ]
    for column, name in uncertain:
        if (
            name in history.priors
            or spec.targets[name].prior
            or can_be_modelled(history.measurements(column, related=True))
        ):
            return True
    return not uncertain and bool(round.goals.columns)
