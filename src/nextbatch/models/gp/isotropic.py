"""The paper's surrogate: an isotropic Matérn 5/2 process on standardised results, with next to no noise."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import blas, lapack

from nextbatch.data.history import Measurements, Memory
from nextbatch.jit import jit
from nextbatch.models.encoders import Features
from nextbatch.models.gp.fitting import GPConfig
from nextbatch.models.gp.kernel import Kernel, covariance
from nextbatch.models.gp.learning import fit_gp
from nextbatch.models.gp.model import MOST_RECIPES, GPModel
from nextbatch.models.gp.observations import Observations
from nextbatch.models.gp.process import JITTER, GaussianProcess
from nextbatch.models.scale import Scale
from nextbatch.models.warp import Warp

NOISE = 1e-6
CONFIG = GPConfig(isotropic=True, additive=False, warped=False, noise=NOISE, descriptors=False)
KEY = "paper-model"
# From this many experiments on, the factorisation is extended, until they have grown by this factor.
EXTENDED_FROM, REFIT_GROWTH = 300, 1.15

Pullback = Callable[[np.ndarray, np.ndarray], np.ndarray]


def fit_isotropic(features: Features, values: np.ndarray, results: np.ndarray, memory: Memory) -> GPModel:
    points, count = features(values), len(results)
    known = memory.get(f"{KEY}/known", np.empty((0, 0)))
    if count < memory.get(f"{KEY}/refit at", 0) and np.array_equal(known.T, points[: known.shape[1]]):
        seen = Observations(points, np.arange(count), results, np.zeros(count))
        model = GPModel(features, _extended(memory, features.categorical, points, results), Scale(), seen)
    else:
        model = fit_gp(features, Measurements(values, results, np.zeros(count)), Scale(), CONFIG, memory, KEY)
        if count < EXTENDED_FROM:
            return model
        memory[f"{KEY}/refit at"] = np.array(min(count * REFIT_GROWTH, MOST_RECIPES))
        memory[f"{KEY}/scales"], memory[f"{KEY}/amplitudes"] = (
            model.gp.kernel.scales,
            model.gp.kernel.amplitudes,
        )
    memory[f"{KEY}/known"], memory[f"{KEY}/factor"] = model.gp.known, model.gp.factor.T
    return model


def differentiable_prediction(model: GPModel, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, Pullback]:
    """The mean and sd at encoded points, and the map from a gradient in those to one in the points."""
    gp, kernel = model.gp, model.gp.kernel
    between = covariance(kernel, points, gp.known, False)
    mean = between @ gp.weights
    whitened = gp.whiten(between)
    sd = np.sqrt(np.maximum(kernel.variance - np.einsum("ij,ij->j", whitened, whitened), 1e-12))

    def pullback(by_mean: np.ndarray, by_sd: np.ndarray) -> np.ndarray:
        solved = gp.unwhiten(whitened).T
        weights = by_mean[:, None] * gp.weights - (by_sd / sd)[:, None] * solved
        return kernel.amplitudes[0] * _matern_slopes(
            points, gp.known, kernel.categorical, kernel.scales[0], weights
        )

    return mean, sd, pullback


def _extended(
    memory: Memory, categorical: np.ndarray, points: np.ndarray, results: np.ndarray
) -> GaussianProcess:
    """The stored process with the new rows added to its factor, in quadratic time rather than cubic."""
    kernel = Kernel(
        categorical, memory[f"{KEY}/scales"].copy(), memory[f"{KEY}/amplitudes"].copy(), np.ones(2), 1.0
    )
    known, factor = np.ascontiguousarray(points.T), memory[f"{KEY}/factor"].T
    if (old := len(factor)) < len(points):
        between = covariance(kernel, points[old:], known, False)
        whitened = blas.dtrsm(1.0, factor, between[:, :old].T, trans_a=True)
        posterior = between[:, old:] - whitened.T @ whitened
        corner = np.linalg.cholesky(posterior + (NOISE + JITTER * kernel.variance) * np.eye(len(posterior))).T
        factor = np.block([[factor.T, np.zeros(whitened.shape)], [whitened.T, corner.T]]).T
    warp = Warp.around(results).fitted(results, np.ones(2))
    return GaussianProcess(kernel, NOISE, warp, known, factor, lapack.dpotrs(factor, warp(results))[0])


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
