"""By how much a normally distributed outcome is expected to exceed a threshold."""

import numpy as np
from scipy.special import erfcx, log_ndtr, ndtr

_ROOT_2PI = np.sqrt(2 * np.pi)


def expected_improvement(mean: np.ndarray, sd: np.ndarray, threshold: np.ndarray | float) -> np.ndarray:
    z = np.maximum((mean - threshold) / sd, -40)
    return sd * np.maximum(z * ndtr(z) + np.exp(-z * z / 2) / _ROOT_2PI, 0)


def log_expected_improvement(mean: np.ndarray, sd: np.ndarray, threshold: float) -> np.ndarray:
    """Stays informative where the improvement itself underflows (Ament et al., NeurIPS 2023)."""
    z = (mean - threshold) / sd
    below = np.abs(z)
    # The improvement at -|z|, over the density there. Its limit, 1 / z², takes over before rounding.
    ratio = np.where(below < 1e3, 1 - below * erfcx(below / 2**0.5) * _ROOT_2PI / 2, 1 / (3 + below**2))
    log_below = np.log(ratio / _ROOT_2PI) - z * z / 2
    return np.log(sd) + np.where(z > 0, np.log(below + np.exp(log_below) + 1e-300), log_below)


def expected_approach(miss: np.ndarray, sd: np.ndarray, threshold: np.ndarray | float) -> np.ndarray:
    """The improvement in -|outcome - aim|, where the mean is `miss` away from the aim."""
    reach, gap = np.maximum(-np.asarray(threshold), 0), -np.abs(miss)
    near, centre, far = (expected_improvement(gap, sd, edge) for edge in (-reach, 0, reach))
    return np.maximum(near - 2 * centre + far, 0)


def log_chance_between(mean: np.ndarray, sd: np.ndarray, low: float, high: float) -> np.ndarray:
    # Mirrored so that both ends lie in the lower tail, where the logarithm keeps its precision.
    a, b = (low - mean) / sd, (high - mean) / sd
    a, b = np.where(a > 0, -b, a), np.where(a > 0, -a, b)
    upper = log_ndtr(b)
    return upper + np.log(np.maximum(-np.expm1(log_ndtr(a) - upper), 1e-12))
