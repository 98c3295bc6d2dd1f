"""Log expected improvement in one objective: a goal, the distance from an aim, or a weighted sum."""

from dataclasses import dataclass

import numpy as np

from nextbatch.acquisition.baseline import Baseline
from nextbatch.acquisition.normal import expected_approach, expected_improvement, log_expected_improvement
from nextbatch.acquisition.objective import Objective, Posterior
from nextbatch.data.objectives import Goals
from nextbatch.models.scale import Normal


@dataclass(frozen=True)
class LogEI:
    objective: Objective
    baseline: Baseline

    def __call__(self, posterior: Posterior) -> np.ndarray:
        objective, best = self.objective, self.baseline.front
        if not objective.columns:  # With limits alone, the gain is what an experiment would teach.
            return sum((np.log(sd) for _, sd in posterior.latent.values()), np.zeros(len(posterior.values)))
        if objective.is_latent:
            return log_expected_improvement(*posterior.latent[objective.columns[0]], best.item())
        if objective.goals.weighted:
            return log_expected_improvement(*self._weighted_sum(objective.in_units(posterior)), best.item())
        [(column, outcome)] = objective.in_units(posterior).items()
        return np.log(expected_gains(objective.goals, column, outcome, best[0])[0] + 1e-300)

    def _weighted_sum(self, outcomes: dict[int, Normal]) -> Normal:
        goals, factors, means, variances = self.objective.goals, self.objective.factors, [], []
        for column, (median, sd) in outcomes.items():
            mean, variance = goals.utility(column, median), sd**2
            if goals.aim(column) is not None:  # The moments of a folded normal.
                folded = mean - 2 * expected_improvement(mean, sd, 0)
                mean, variance = folded, np.maximum(variance + mean**2 - folded**2, 0)
            means.append(mean)
            variances.append(variance)
        return factors @ means, np.sqrt(factors**2 @ variances + 1e-300)


def expected_gains(goals: Goals, column: int, outcome: Normal, thresholds: np.ndarray) -> np.ndarray:
    """(thresholds, designs): the expected improvement in one goal's utility over each threshold."""
    median, sd = outcome[0], outcome[1] + 1e-300
    if (aim := goals.aim(column)) is not None:
        return expected_approach(median - aim, sd, thresholds[:, None])
    return expected_improvement(goals.utility(column, median), sd, thresholds[:, None])
