"""The designs to beat, ranked by what the model makes of them and not by their noisy results."""

from functools import cached_property

import numpy as np

from nextbatch.acquisition.objective import Objective
from nextbatch.data.pareto import non_dominated, standing


class Baseline:
    def __init__(
        self, objective: Objective, values: np.ndarray, means: dict[int, np.ndarray], violations: np.ndarray
    ) -> None:
        self.values, self.means, self._violations = values, means, violations
        self.utilities = utilities = objective.utilities(means, len(values))
        self.spreads = np.where((spreads := utilities.std(axis=0)) > 0, spreads, 1)
        feasible = np.flatnonzero(violations == 0)
        self.front_rows = feasible[non_dominated(utilities[feasible])]
        # While no design meets the limits, the bar is well below the worst, so that any that does is a gain.
        floor = utilities.min(axis=0, keepdims=True) - 3 * np.maximum(self.spreads, objective.is_latent)
        self.front = utilities[self.front_rows] if len(feasible) else floor
        if not objective.goals.weighted:  # A hit on an aim would leave nothing to gain.
            aimed = [objective.goals.aim(column) is not None for column in objective.columns]
            self.front = np.where(aimed or False, np.minimum(self.front, -0.005 * self.spreads), self.front)

    @cached_property
    def incumbents(self) -> np.ndarray:
        """The designs, most promising first: those on the front, then by their best goal."""
        places = standing(self.utilities)
        places[self.front_rows] = -1
        return self.values[np.lexsort((places, self._violations))]
