"""Terms that keep the designs of a batch apart, and near what has been made."""

import numpy as np

from nextbatch.acquisition.objective import Posterior
from nextbatch.models.domain import Domain
from nextbatch.models.encoders import Features
from nextbatch.spec.schema import Spec

# Within a radius of a pending design, the acquisition falls as a power of the distance.
RADII, POWER = (0.05, 0.3), 8  # The least and the most, as shares of a variable's span.
STEP_SHARE = 0.4  # Of the pending design's distance from the nearest measured one.
TRACE = 0.02  # Of a mixture's total.
SAME_SYSTEM_COST = np.log(3)
OUTSIDE_COST, EXCESS_COST = 20, 40
STEP_COST = 2  # Of a step as long as the reach. Without it, uncertainty would draw every design to the edge.
NEW_RECIPE = 0.5  # How far a design should be from a measured one, as a share of its room in the batch.


class LocalPenalty:
    """Penalises designs near a pending one: two experiments so alike tell little more than one.

    The further a pending design is from all that has been measured, the more room it takes.
    """

    def __init__(
        self, features: Features, measured: np.ndarray, pending: np.ndarray, radii: np.ndarray
    ) -> None:
        """`radii` are those of the first pending designs, where they are known already."""
        self.features, self.pending = features, pending
        steps = features.distances(pending[len(radii) :], measured).min(axis=1)
        self.radii = np.append(radii, np.clip(STEP_SHARE * steps, *RADII))

    def __call__(self, posterior: Posterior) -> np.ndarray:
        nearest = (self.features.distances(posterior.values, self.pending) / self.radii).min(axis=1)
        return POWER * np.log(np.clip(nearest, 1e-9, 1))


def same_system_penalty(values: np.ndarray, chosen: np.ndarray, spec: Spec) -> np.ndarray:
    """The log penalty for mixing the same parts as a chosen design. A trace makes no new system."""
    least = np.array([TRACE * mixture.total for mixture in spec.mixtures.values() for _ in mixture.parts])
    alike = ((values[:, None, : len(least)] > least) == (chosen[:, : len(least)] > least)).all(axis=2)
    return -SAME_SYSTEM_COST * np.minimum(alike.sum(axis=1), 2)


def domain_penalty(
    values: np.ndarray, domain: Domain, reach: float, room: float, pending: np.ndarray
) -> np.ndarray:
    """The log penalty for leaving the domain. Within it, near copies would be the safest, so they pay too."""
    excess = domain.excess(values, reach)
    penalty = -OUTSIDE_COST * (excess > 0) - EXCESS_COST * excess
    if room:
        gaps = domain.gaps(values)
        penalty += (
            2 * np.log(np.clip(gaps / (NEW_RECIPE * room), 1e-9, 1))
            - STEP_COST * np.minimum(gaps / reach, 1) ** 2
        )
        if len(pending):
            penalty += POWER * np.log(np.clip(domain.gaps(values, pending) / room, 1e-9, 1))
    return penalty
