"""Log expected hypervolume improvement: the volume that a design would add to the Pareto front."""

import numpy as np

from nextbatch.acquisition.baseline import Baseline
from nextbatch.acquisition.log_ei import expected_gains
from nextbatch.acquisition.objective import Objective, Posterior
from nextbatch.data.pareto import open_boxes, thinned

MOST_FRONT_POINTS = {2: 200, 3: 60, 4: 25}  # The boxes multiply with each goal.


class LogEHVI:
    def __init__(self, objective: Objective, baseline: Baseline) -> None:
        self.objective, front = objective, baseline.front
        reference = front.min(axis=0) - 0.2 * np.maximum(np.ptp(front, axis=0), baseline.spreads)
        # No volume lies where a goal is impossibly poor, as below no elongation at all.
        reference = np.maximum(reference, np.minimum(objective.worst_possible, front.min(axis=0)))
        corners = np.stack(open_boxes(thinned(front, MOST_FRONT_POINTS[len(reference)]), reference))
        # For each goal: the distinct edges of the boxes beyond the front, and each box's two among them.
        self._edges = [np.unique(corners[:, :, goal], return_inverse=True) for goal in range(len(reference))]

    def __call__(self, posterior: Posterior) -> np.ndarray:
        volumes, outcomes = np.ones((1, 1)), self.objective.in_units(posterior)
        for (column, outcome), (edges, where) in zip(outcomes.items(), self._edges, strict=True):
            gains, (low, high) = (
                expected_gains(self.objective.goals, column, outcome, edges),
                where.reshape(2, -1),
            )
            volumes = volumes * np.maximum(gains[low] - gains[high], 0)
        return np.log(volumes.sum(axis=0) + 1e-300)
