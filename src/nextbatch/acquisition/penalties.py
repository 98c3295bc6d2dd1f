"""Terms that keep the designs of a batch apart."""

from dataclasses import dataclass

import numpy as np

from nextbatch.acquisition.objective import Posterior
from nextbatch.models.encoders import Features

# Within this share of a variable's span from a pending design, the acquisition falls as a power of distance.
RADIUS, POWER = 0.05, 8
SAME_SYSTEM_COST = np.log(3)


@dataclass(frozen=True)
class LocalPenalty:
    """Penalises designs near a pending one: two experiments so alike tell little more than one."""

    features: Features
    pending: np.ndarray

    def __call__(self, posterior: Posterior) -> np.ndarray:
        nearest = self.features.distances(posterior.values, self.pending).min(axis=1)
        return POWER * np.log(np.clip(nearest / RADIUS, 1e-9, 1))


def same_system_penalty(values: np.ndarray, chosen: np.ndarray, is_part: np.ndarray) -> np.ndarray:
    """The log penalty for mixing the same parts as a chosen design."""
    alike = ((values[:, None, is_part] > 0) == (chosen[:, is_part] > 0)).all(axis=2)
    return -SAME_SYSTEM_COST * np.minimum(alike.sum(axis=1), 2)
