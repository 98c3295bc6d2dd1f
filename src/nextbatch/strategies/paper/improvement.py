"""Expected improvement under the paper's surrogate, with the gradient that its search follows."""

import numpy as np
from scipy.linalg import blas
from scipy.special import log_ndtr

from nextbatch.acquisition.normal import log_expected_improvement
from nextbatch.jit import jit
from nextbatch.models.gp.kernel import covariance
from nextbatch.models.gp.process import GaussianProcess


def acquisition(
    gp: GaussianProcess, best: float, points: np.ndarray, logarithmic: bool, slopes: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """EI or its logarithm at each point and, with `slopes`, its gradient there."""
    kernel = gp.kernel
    between = covariance(kernel, points, gp.known, False)
    mean = between @ gp.weights
    whitened = blas.dtrsm(1.0, gp.factor, between.T, trans_a=True, overwrite_b=True)
    sd = np.sqrt(np.maximum(kernel.variance - np.einsum("ij,ij->j", whitened, whitened), 1e-12))
    log_gain = log_expected_improvement(mean, sd, best)
    scores = log_gain if logarithmic else np.exp(log_gain)
    if not slopes:
        return scores, np.empty(0)
    z, log_divisor = (mean - best) / sd, log_gain * logarithmic
    by_mean = np.exp(log_ndtr(z) - log_divisor)
    by_sd = np.exp(-z * z / 2 - log_divisor) / np.sqrt(2 * np.pi)
    solved = blas.dtrsm(1.0, gp.factor, whitened, overwrite_b=True).T
    by_covariance = by_mean[:, None] * gp.weights - (by_sd / sd)[:, None] * solved
    pull = _matern_slopes(points, gp.known, kernel.categorical, kernel.scales[0], by_covariance)
    return scores, kernel.amplitudes[0] * pull


@jit
def _matern_slopes(
    points: np.ndarray, known: np.ndarray, categorical: np.ndarray, scale: float, weights: np.ndarray
) -> np.ndarray:
    """The gradient of sum_i weights[p, i] · M(|point p - known i| / scale) in each point."""
    features, rows = known.shape
    slopes, pulls = np.zeros(points.shape), np.empty(rows)
    for p in range(len(points)):
        pulls[:] = 0
        for j in range(features):
            here, is_label = points[p, j], categorical[j]
            for i in range(rows):
                pulls[i] += 1.0 * (here != known[j, i]) if is_label else (here - known[j, i]) ** 2
        for i in range(rows):
            u = np.sqrt(5 * pulls[i]) / scale
            pulls[i] = weights[p, i] * (1 + u) * np.exp(-u) * (-5 / 3) / scale**2
        for j in range(features):
            here, total = points[p, j], 0.0
            for i in range(0 if categorical[j] else rows):
                total += pulls[i] * (here - known[j, i])
            slopes[p, j] = total
    return slopes
