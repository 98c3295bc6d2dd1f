"""What the strategies that follow the surrogate share: how they start, and how they judge a design."""

from collections.abc import Callable

import numpy as np

from nextbatch.acquisition.acquisition import SAFE_CHANCE, Acquisition
from nextbatch.models.gp.fitting import Recipe
from nextbatch.spec.sections import Section
from nextbatch.strategies.base import Proposal, Round, Strategy
from nextbatch.strategies.uniform import any_untried

LEAST_RESULTS = 4  # With fewer, a model knows no more than that designs should differ.
SPREAD_DRAWS = 64
SPREAD_NEIGHBOURS = 2000
SAME_SYSTEM_COST = np.log(3)
SHORTLIST = 400  # Candidates that a large surrogate scores, of those that its sketch likes.


class ModelOptions(Section):
    additive: bool = True
    warp: bool = True
    descriptors: bool = True


class Modelled(Strategy):
    """Spreads designs out until there is something to model, and from then on calls `search`."""

    Options = ModelOptions

    def __init__(self, round: Round) -> None:
        super().__init__(round)
        options = self.options
        self.recipe = Recipe(additive=options.additive, warped=options.warp, descriptors=options.descriptors)
        columns = (column for c, column in enumerate(round.history.results.T) if round.goals.matters(c))
        known = (column[np.isfinite(column)] for column in columns)
        self.informed = any(len(results) >= LEAST_RESULTS and np.ptp(results) > 0 for results in known)

    @property
    def acquisition(self) -> Acquisition:
        return self.round.acquisition(self.recipe)

    def search(self) -> Proposal | None:
        raise NotImplementedError

    def rank(self, pool: np.ndarray) -> tuple[int, str]:
        """Candidates can all be scored, so no search is needed and no network takes part."""
        return int(self.worth(pool).argmax()), "bo"

    def propose(self) -> Proposal | None:
        if self.informed:
            return self.search()
        drawn = any_untried(self.round, SPREAD_DRAWS)
        return (
            Proposal(drawn[self._loneliest(self.round.space.values(drawn))], "spread") if len(drawn) else None
        )

    def pick(self, pool: np.ndarray) -> tuple[int, str]:
        if self.informed:
            rows = np.arange(len(pool))
            if len(pool) > SHORTLIST and self.acquisition.surrogate.is_large:
                rows = np.argsort(-self.worth(pool, rough=True))[:SHORTLIST]
            choice, by = self.rank(pool[rows])
            return int(rows[choice]), by
        drawn = self.round.rng.permutation(len(pool))[:SPREAD_DRAWS]
        return int(drawn[self._loneliest(pool[drawn])]), "spread"

    def worth(self, values: np.ndarray, rough: bool = False) -> np.ndarray:
        """The acquisition. A Pareto batch also pays for using one set of parts again."""
        worth, round = self.round.acquisition(self.recipe, rough)(values), self.round
        if round.goals.pareto and len(round.chosen) and round.space.grid.blends:
            parts = round.space.tables.is_part
            alike = ((values[:, None, parts] > 0) == (round.chosen[:, parts] > 0)).all(axis=2)
            worth -= SAME_SYSTEM_COST * np.minimum(alike.sum(axis=1), 2)
        return worth

    def score(
        self, levels: np.ndarray, judge: Callable[[np.ndarray], np.ndarray] | None = None
    ) -> np.ndarray:
        """Each design's worth, or another judge's mark; minus infinity if it is tried or breaks a rule."""
        values = self.round.space.values(levels)
        usable = self.round.untried_values(values) & self.round.space.obeys_rules(levels)
        return np.where(usable, (judge or self.worth)(values), -np.inf)

    def leaders(self, count: int) -> np.ndarray:
        """Feasible designs at or near the best known ones; any of a Pareto front has its turn."""
        space, rng, acquisition = self.round.space, self.round.rng, self.acquisition
        rows = np.arange(len(acquisition.leaders))
        rng.shuffle(rows[: acquisition.front_size])
        return space.repair(space.nearest(acquisition.leaders[rows[:count]]), rng)

    def _loneliest(self, values: np.ndarray) -> int:
        """The row farthest from every experiment, among those likely to work, and farther from failures."""
        round = self.round
        others = np.vstack([round.history.values, round.chosen])[-SPREAD_NEIGHBOURS:]
        if not len(others):
            return 0
        distances = round.features.distances(values, others)
        failed = np.append(round.history.failed, np.zeros(len(round.chosen), bool))[-SPREAD_NEIGHBOURS:]
        room = (distances / (1 + failed)).min(axis=1)
        if round.history.failed.any() and round.history.measured.any():
            chance = round.fit(self.recipe).success(values)
            room[chance < SAFE_CHANCE * chance.max()] = -1
        return int(room.argmax())
