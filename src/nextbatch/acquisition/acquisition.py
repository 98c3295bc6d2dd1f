"""The worth of an experiment: its expected gain over the best so far, if it works and meets the limits.

With one goal or a figure of merit the gain is the improvement. In a Pareto search it is the volume added
to the front. One goal is judged on the warped scale; sums and volumes need the user's units.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nextbatch.acquisition.normal import (
    expected_approach,
    expected_improvement,
    log_chance_between,
    log_expected_improvement,
)
from nextbatch.data.history import History
from nextbatch.data.objectives import Goals
from nextbatch.data.pareto import non_dominated, open_boxes, standing
from nextbatch.models.gp.model import TargetModel
from nextbatch.models.surrogate import Surrogate
from nextbatch.space.objections import objections

MOST_FRONT_POINTS = {2: 200, 3: 60, 4: 25}  # The boxes multiply with each goal.
MOST_RIVALS = 2000
MOST_ASSUMED = 500
# Below a safe chance of success, worth falls as this power of the chance.
SAFE_CHANCE, RISK_AVERSION = 0.8, 25
# Closer than this share of a variable's span to a design under way, worth falls as a power of the distance.
ELBOW_ROOM, CROWDING_POWER = 0.05, 8
NEGLIGIBLE_GAIN = np.log(1e-3)  # Of the results' spread.
NEGLIGIBLE_PROMISE = 0.02  # Likewise, on the warped scale.
NEAR_REPEAT = 0.015  # Of a variable's span. A longer step may be the way along a narrow valley.

Normal = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Acquisition:
    surrogate: Surrogate
    goals: Goals
    rivals: np.ndarray  # The designs to beat, as values.
    under_way: np.ndarray  # Those of them that are pending or in this batch.

    @classmethod
    def of(cls, surrogate: Surrogate, goals: Goals, history: History) -> "Acquisition":
        """Rows that the spec forbids, or from another context, set the bar only as moved within reach."""
        space = surrogate.space
        rows = np.flatnonzero(history.measured)
        if len(rows) > MOST_RIVALS:
            rows = rows[np.argsort(standing(goals.utilities(history.results[rows])))[:MOST_RIVALS]]
        rivals = history.values[rows]
        if (outside := np.any([*objections(space, rivals).values()], axis=0)).any():
            rivals[outside] = space.values(space.nearest(rivals[outside]))
        # A failed recipe has no result to learn from, but there is nothing more to find out there.
        if history.failed.any():
            surrogate = surrogate.assuming(history.values[history.failed][-MOST_ASSUMED:])
        acquisition = cls(surrogate, goals, rivals, rivals[:0])
        pending = history.values[history.pending][-MOST_ASSUMED:]
        return acquisition.assuming(pending) if len(pending) else acquisition

    def assuming(self, values: np.ndarray) -> "Acquisition":
        """With these designs under way, which leaves little to gain near them."""
        rivals, under_way = np.vstack([self.rivals, values]), np.vstack([self.under_way, values])
        grown = replace(self, surrogate=self.surrogate.assuming(values), rivals=rivals, under_way=under_way)
        vars(grown)["_rival_means"] = {  # Assuming moves no mean.
            column: np.append(means, self._models[column].latent_mean(values))
            for column, means in self._rival_means.items()
        }
        return grown

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """The logarithm of each design's worth."""
        latent = {column: model.latent(values) for column, model in self._models.items()}
        worth = self._log_gain(latent, len(values))
        for column, (low, high) in self._limits.items():
            worth += log_chance_between(*latent[column], low, high)
        if not self.surrogate.viability and not len(self.under_way):
            return worth
        # Once next to nothing is left to gain, its logarithm must not outweigh risk and crowding.
        negligible = NEGLIGIBLE_GAIN + (0 if self._warped_goal else np.log(self._spreads).sum())
        negligible -= np.log(len(self._front))  # Each point of a front answers for its share of it.
        worth = np.maximum(worth, negligible) - np.log1p(np.maximum(negligible - worth, 0))
        return worth + self._log_safety(values) + self._log_room(values)

    def merit(self, values: np.ndarray, hope: float, emphasis: np.ndarray) -> np.ndarray:
        """A hopeful outcome as one number of size about 1, less a charge for breaking limits or failing.

        Hopeful is `hope` deviations better than predicted. `emphasis` weighs the goals of a Pareto search.
        """
        latent = {column: model.latent(values) for column, model in self._models.items()}
        hopes = {c: mean + hope * sd * (self.goals.aim(c) is None) for c, (mean, sd) in latent.items()}
        utilities = self._utilities(hopes, len(values))
        if not self._warped_goal:
            utilities = (utilities - self._rival_utilities.mean(axis=0)) / self._spreads
        return utilities @ emphasis - 3 * self._shortfall(
            {c: mean for c, (mean, _) in latent.items()}, values
        )

    @property
    def merit_suffices(self) -> bool:
        """Whether merit alone can rank designs: one goal, nothing to risk and nothing to keep away from."""
        return self._warped_goal and not (self._limits or self.surrogate.viability or len(self.under_way))

    def is_idle(self, design: np.ndarray, hope: float) -> bool:
        """Whether merit suffices, and this design promises next to nothing, and not even that for sure."""
        if not self.merit_suffices:
            return False
        (mean,), (sd,) = self._models[self._goal_columns[0]].latent(design)
        gain = mean - self._front.item()
        return bool(gain + hope * sd < NEGLIGIBLE_PROMISE and gain < 2 * sd)

    def is_foregone(self, design: np.ndarray) -> bool:
        """Whether it is idle, and all but repeats a measured design."""
        if not self.is_idle(design, hope=1):
            return False
        return bool(self.surrogate.features.distances(design, self.rivals).min() < NEAR_REPEAT)

    @cached_property
    def leaders(self) -> np.ndarray:
        """The rivals, most promising first: those on the front, then by their best goal."""
        places = standing(self._rival_utilities)
        places[self._front_rows] = -1
        return self.rivals[np.lexsort((places, self._rival_shortfall))]

    @property
    def objectives(self) -> int:
        return self._rival_utilities.shape[1]

    @property
    def front_size(self) -> int:
        return len(self._front_rows)

    @cached_property
    def _models(self) -> dict[int, TargetModel]:
        """By column, for the targets that have a goal or a limit."""
        names, models = list(self.surrogate.space.spec.targets), self.surrogate.models
        return {c: models[name] for c, name in enumerate(names) if name in models and self.goals.matters(c)}

    @cached_property
    def _goal_columns(self) -> list[int]:
        return [column for column in self.goals.columns if column in self._models]

    @cached_property
    def _warped_goal(self) -> bool:
        return len(self._goal_columns) == 1 and self.goals.aim(self._goal_columns[0]) is None

    @cached_property
    def _limits(self) -> dict[int, np.ndarray]:
        """On the warped scale."""
        ends = {c: np.array([self.goals.lows[c], self.goals.highs[c]]) for c in self._models}
        return {
            c: np.sort(self._models[c].to_latent(pair)) for c, pair in ends.items() if np.isfinite(pair).any()
        }

    def _utilities(self, means: dict[int, np.ndarray], count: int) -> np.ndarray:
        if not self._goal_columns:
            return np.zeros((count, 1))
        if self._warped_goal:
            return means[self._goal_columns[0]][:, None]
        each = [self.goals.utility(c, self._models[c].to_results(means[c])) for c in self._goal_columns]
        return (
            np.column_stack(each) @ self._factors[:, None] if self.goals.weighted else np.column_stack(each)
        )

    @cached_property
    def _factors(self) -> np.ndarray:
        return self.goals.factors[np.isin(self.goals.columns, self._goal_columns)]

    @cached_property
    def _log_safe_chance(self) -> float:
        """Where failures strike anywhere, safe means as safe as the recipes that worked."""
        usual = np.quantile(self.surrogate.success(self.rivals), 0.75)
        return float(np.log(SAFE_CHANCE * usual))

    def _shortfall(self, means: dict[int, np.ndarray], values: np.ndarray) -> np.ndarray:
        shortfall = np.maximum(np.exp(self._log_safe_chance) / 2 - self.surrogate.success(values), 0)
        for column, (low, high) in self._limits.items():
            shortfall += np.abs(means[column] - np.clip(means[column], low, high))
        return shortfall

    @cached_property
    def _rival_means(self) -> dict[int, np.ndarray]:
        return {column: model.latent_mean(self.rivals) for column, model in self._models.items()}

    @cached_property
    def _rival_utilities(self) -> np.ndarray:
        return self._utilities(self._rival_means, len(self.rivals))

    @cached_property
    def _rival_shortfall(self) -> np.ndarray:
        return self._shortfall(self._rival_means, self.rivals)

    @cached_property
    def _spreads(self) -> np.ndarray:
        spreads = self._rival_utilities.std(axis=0)
        return np.where(spreads > 0, spreads, 1)

    @cached_property
    def _front_rows(self) -> np.ndarray:
        rows = np.flatnonzero(self._rival_shortfall == 0)
        return rows[non_dominated(self._rival_utilities[rows])]

    @cached_property
    def _front(self) -> np.ndarray:
        """The utilities to beat. While no rival meets the limits, the bar is at the worst."""
        utilities = self._rival_utilities
        front = utilities[self._front_rows] if self.front_size else utilities.min(axis=0, keepdims=True)
        if not self.goals.weighted:  # A hit on an aim would leave nothing to gain.
            aimed = [self.goals.aim(column) is not None for column in self._goal_columns]
            front = np.where(aimed or False, np.minimum(front, -0.005 * self._spreads), front)
        return front

    @cached_property
    def _boxes(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each goal: the distinct edges of the boxes beyond the front, and each box's two among them."""
        front = self._front
        reference = front.min(axis=0) - 0.2 * np.maximum(np.ptp(front, axis=0), self._spreads)
        kept = np.unique(
            np.linspace(0, len(front) - 1, MOST_FRONT_POINTS[self.objectives]).round().astype(int)
        )
        corners = np.stack(open_boxes(front[kept], reference))
        distinct = (np.unique(corners[:, :, goal], return_inverse=True) for goal in range(self.objectives))
        return [(edges, where.reshape(2, -1)) for edges, where in distinct]

    def _log_gain(self, latent: dict[int, Normal], count: int) -> np.ndarray:
        if not self._goal_columns:
            return sum((np.log(sd) for _, sd in latent.values()), np.zeros(count))
        if self._warped_goal:
            return log_expected_improvement(*latent[self._goal_columns[0]], self._front.item())
        outcomes = {c: self._models[c].in_units(*latent[c]) for c in self._goal_columns}
        if self.goals.weighted:
            return log_expected_improvement(*self._figure_of_merit(outcomes), self._front.item())
        if self.objectives == 1:
            [(column, outcome)] = outcomes.items()
            return np.log(self._gain_over(column, outcome, self._front[0])[0] + 1e-300)
        volumes = np.ones((1, 1))
        for (column, outcome), (edges, (low, high)) in zip(outcomes.items(), self._boxes, strict=True):
            gains = self._gain_over(column, outcome, edges)
            volumes = volumes * np.maximum(gains[low] - gains[high], 0)
        return np.log(volumes.sum(axis=0) + 1e-300)

    def _gain_over(self, column: int, outcome: Normal, thresholds: np.ndarray) -> np.ndarray:
        """(thresholds, designs)"""
        median, sd = outcome[0], outcome[1] + 1e-300
        if (aim := self.goals.aim(column)) is not None:
            return expected_approach(median - aim, sd, thresholds[:, None])
        return expected_improvement(self.goals.utility(column, median), sd, thresholds[:, None])

    def _figure_of_merit(self, outcomes: dict[int, Normal]) -> Normal:
        means, variances = [], []
        for column, (median, sd) in outcomes.items():
            mean, variance = self.goals.utility(column, median), sd**2
            if self.goals.aim(column) is not None:  # The moments of a folded normal.
                folded = mean - 2 * expected_improvement(mean, sd, 0)
                mean, variance = folded, np.maximum(variance + mean**2 - folded**2, 0)
            means.append(mean)
            variances.append(variance)
        return self._factors @ means, np.sqrt(self._factors**2 @ variances + 1e-300)

    def _log_safety(self, values: np.ndarray) -> np.ndarray:
        chance = self.surrogate.log_success(values)
        return chance + RISK_AVERSION * np.minimum(chance - self._log_safe_chance, 0)

    def _log_room(self, values: np.ndarray) -> np.ndarray | float:
        """Two experiments that are all but the same tell little more than one."""
        if not len(self.under_way):
            return 0.0
        nearest = self.surrogate.features.distances(values, self.under_way).min(axis=1)
        return CROWDING_POWER * np.log(np.clip(nearest / ELBOW_ROOM, 1e-9, 1))
