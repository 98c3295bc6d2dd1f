"""The upper confidence bound: an optimistic outcome as one number of size about 1, fit to be a reward."""

from typing import NamedTuple

import numpy as np

from nextbatch.acquisition.acquisition import Acquisition
from nextbatch.data.objectives import MISS_CHARGE

NEGLIGIBLE_PROMISE = 0.02  # On the latent scale.


class UCB(NamedTuple):
    acquisition: Acquisition
    beta: float  # Standard deviations added to the mean.
    weights: np.ndarray = np.ones(1)  # They scalarise the goals of a Pareto search.

    def __call__(self, values: np.ndarray) -> np.ndarray:
        objective, baseline = self.acquisition.objective, self.acquisition.baseline
        latent = objective.posterior(values).latent.items()
        bounds = {c: mean + self.beta * sd * (objective.goals.aim(c) is None) for c, (mean, sd) in latent}
        utilities = objective.utilities(bounds, len(values))
        if not objective.is_latent:
            utilities = (utilities - baseline.utilities.mean(axis=0)) / baseline.spreads
        means = {column: mean for column, (mean, _) in latent}
        return utilities @ self.weights - MISS_CHARGE * self.acquisition.violation(means, values)

    def is_stalled(self, design: np.ndarray) -> bool:
        """Whether a plain search's best design promises next to nothing, and not even that for sure."""
        if not self.acquisition.is_plain:
            return False
        [((mean,), (sd,))] = self.acquisition.objective.posterior(design).latent.values()
        gain = mean - self.acquisition.baseline.front.item()
        return bool(gain + self.beta * sd < NEGLIGIBLE_PROMISE and gain < 2 * sd)
