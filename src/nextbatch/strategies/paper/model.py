"""The paper's surrogate: an isotropic Matérn 5/2 process on standardised merits, with next to no noise."""

import numpy as np
from scipy.linalg import blas, lapack

from nextbatch.data.history import Memory
from nextbatch.models.encoders import Features
from nextbatch.models.gp.fitting import Recipe
from nextbatch.models.gp.kernel import Kernel, covariance
from nextbatch.models.gp.model import MOST_RECIPES, Learner
from nextbatch.models.gp.process import JITTER, GaussianProcess
from nextbatch.models.gp.warp import Warp
from nextbatch.strategies.merits import Merits

NOISE = 1e-6
RECIPE = Recipe(isotropic=True, additive=False, warped=False, noise=NOISE, descriptors=False)
KEY = "paper-model"
# From this many experiments on, the factorisation is extended, until they have grown by this factor.
EXTENDED_FROM, REFIT_GROWTH = 300, 1.15


def fit_process(features: Features, seen: Merits, memory: Memory) -> GaussianProcess:
    points, count = features(seen.values), len(seen.merits)
    known = memory.get(f"{KEY}/known", np.empty((0, 0)))
    if count < memory.get(f"{KEY}/refit at", 0) and np.array_equal(known.T, points[: known.shape[1]]):
        gp = _extended(memory, features.categorical, points, seen.merits)
    else:
        gp = Learner(features, lambda: None, RECIPE, memory).fit(KEY, *seen, np.zeros(count), 1.0).gp
        if count < EXTENDED_FROM:
            return gp
        memory[f"{KEY}/refit at"] = np.array(min(count * REFIT_GROWTH, MOST_RECIPES))
        memory[f"{KEY}/scales"], memory[f"{KEY}/amplitudes"] = gp.kernel.scales, gp.kernel.amplitudes
    memory[f"{KEY}/known"], memory[f"{KEY}/factor"] = gp.known, gp.factor.T
    return gp


def _extended(
    memory: Memory, categorical: np.ndarray, points: np.ndarray, merits: np.ndarray
) -> GaussianProcess:
    """The stored process with the new rows added to its factor, in quadratic time rather than cubic."""
    kernel = Kernel(
        categorical, memory[f"{KEY}/scales"].copy(), memory[f"{KEY}/amplitudes"].copy(), np.ones(2), 1.0
    )
    known, before = np.ascontiguousarray(points.T), memory[f"{KEY}/factor"].T
    old = len(before)
    factor = np.zeros((len(points),) * 2, order="F")
    factor[:old, :old] = before
    if old < len(points):
        between = covariance(kernel, points[old:], known, False)
        factor[:old, old:] = whitened = blas.dtrsm(1.0, before, between[:, :old].T, trans_a=True)
        remaining = between[:, old:] - whitened.T @ whitened
        remaining.flat[:: len(remaining) + 1] += NOISE + JITTER * kernel.variance
        factor[old:, old:] = np.linalg.cholesky(remaining).T
    warp = Warp.around(merits).fitted(merits, np.ones(2))
    return GaussianProcess(kernel, NOISE, warp, known, factor, lapack.dpotrs(factor, warp(merits))[0])
