"""The hyperparameters of a Gaussian process, and their prior."""

from typing import NamedTuple

import numpy as np


class Hyperparameters(NamedTuple):
    """All but the warp's powers are logarithms."""

    scales: np.ndarray  # A length scale for each feature.
    amplitudes: np.ndarray  # The variances of the coupled, the smooth and the rippled term.
    additive_scales: np.ndarray  # Smooth, rippled.
    trend: np.ndarray  # The variances of the plane and the bowl.
    noise: np.ndarray  # One variance.
    powers: np.ndarray  # Below and above the median.

    @classmethod
    def of(cls, vector: np.ndarray) -> "Hyperparameters":
        """Names the parts of an optimiser's vector. They are views of it."""
        rest = vector[-len(_PRIORS) :]
        return cls(vector[: -len(_PRIORS)], rest[:3], rest[3:5], rest[5:7], rest[7:8], rest[8:])


# A normal prior on each entry after the length scales: centre, deviation, least, most.
_PRIORS = np.array(
    [
        (np.log(0.5), 1.5, np.log(1e-4), np.log(1e3)),
        (np.log(0.3), 2.0, np.log(1e-4), np.log(1e3)),
        (np.log(0.05), 2.5, np.log(1e-6), np.log(1e2)),
        (np.log(0.5), 0.6, np.log(0.1), np.log(5)),
        (np.log(0.06), 0.5, np.log(0.015), np.log(0.3)),
        (np.log(0.1), 2.0, np.log(1e-4), np.log(1e3)),
        (np.log(0.1), 2.0, np.log(1e-4), np.log(1e3)),
        (np.log(0.01), 3.0, np.log(1e-6), np.log(2)),
        (1.0, 0.5, 0.0, 2.0),
        (1.0, 0.5, 0.0, 2.0),
    ]
)
# Length scales are tied: their mean lies near 0.3 √features, and each lies near the mean.
_TYPICAL_SCALE, _MEAN_SCALE_SD, _EACH_SCALE_SD = 0.3, 0.8, 0.7
_SCALE_BOUNDS = np.log([0.01, 100.0])


def prior_mode(features: int) -> np.ndarray:
    return np.append(typical_scales(features), _PRIORS[:, 0])


def prior_bounds(features: int) -> np.ndarray:
    return np.vstack([np.tile(_SCALE_BOUNDS, (features, 1)), _PRIORS[:, 2:]])


def negative_log_prior(vector: np.ndarray) -> tuple[float, np.ndarray]:
    """Its value, up to a constant, and its gradient."""
    scales = Hyperparameters.of(vector).scales
    offsets = vector - prior_mode(len(scales))
    gradient = np.append(scale_prior(scales), offsets[len(scales) :] / _PRIORS[:, 1] ** 2)
    return float(offsets @ gradient / 2), gradient


def typical_scales(features: int) -> np.ndarray:
    return np.full(features, np.log(_TYPICAL_SCALE * np.sqrt(features)))


def scale_prior(log_scales: np.ndarray) -> np.ndarray:
    """The gradient of minus the log prior of the length scales."""
    offsets = log_scales - typical_scales(len(log_scales))
    common = offsets.mean()
    return (offsets - common) / _EACH_SCALE_SD**2 + common / _MEAN_SCALE_SD**2 / len(offsets)
