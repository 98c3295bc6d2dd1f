"""Terms that keep the designs of a batch apart, and near what has been made."""

from dataclasses import dataclass

import numpy as np

from nextbatch.acquisition.objective import Posterior
from nextbatch.models.domain import Domain
from nextbatch.models.encoders import Features
from nextbatch.spec.schema import Spec

# Within this share of a variable's span from a pending design, the acquisition falls as a power of distance.
RADIUS, POWER = 0.05, 8
TRACE = 0.02  # Of a mixture's total.
SAME_SYSTEM_COST = np.log(3)
OUTSIDE_COST, EXCESS_COST = 20, 40
STEP_COST = 2  # Of a step as long as the reach. Without it, uncertainty would draw every design to the edge.
# In the recipes' usual spacings: how far a design should be from a measured one, and from one under way.
NEW_RECIPE, NEW_IDEA = 0.5, 1.0


@dataclass(frozen=True)
class LocalPenalty:
    """Penalises designs near a pending one: two experiments so alike tell little more than one."""

    features: Features
    pending: np.ndarray

    def __call__(self, posterior: Posterior) -> np.ndarray:
        nearest = self.features.distances(posterior.values, self.pending).min(axis=1)
        return POWER * np.log(np.clip(nearest / RADIUS, 1e-9, 1))


def same_system_penalty(values: np.ndarray, chosen: np.ndarray, spec: Spec) -> np.ndarray:
    """The log penalty for mixing the same parts as a chosen design. A trace makes no new system."""
    least = np.array([TRACE * mixture.total for mixture in spec.mixtures.values() for _ in mixture.parts])
    alike = ((values[:, None, : len(least)] > least) == (chosen[:, : len(least)] > least)).all(axis=2)
    return -SAME_SYSTEM_COST * np.minimum(alike.sum(axis=1), 2)


def domain_penalty(values: np.ndarray, domain: Domain, reach: float, pending: np.ndarray) -> np.ndarray:
    """The log penalty for leaving the domain. Within it, near copies would be the safest, so they pay too."""
    excess = domain.excess(values, reach)
    penalty = -OUTSIDE_COST * (excess > 0) - EXCESS_COST * excess
    if np.isfinite(reach):
        gaps = domain.gaps(values)
        penalty += (
            2 * np.log(np.clip(gaps / NEW_RECIPE, 1e-9, 1)) - STEP_COST * np.minimum(gaps / reach, 1) ** 2
        )
        if len(pending):
            penalty += POWER * np.log(np.clip(domain.gaps(values, pending) / NEW_IDEA, 1e-9, 1))
    return penalty
