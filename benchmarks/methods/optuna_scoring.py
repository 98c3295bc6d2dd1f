"""Optuna's GP sampler with the same model, search and scores, in a fraction of the time.

On a grid it scores thousands of single points for each ask, and most of its time is PyTorch's overhead.
"""

import math

import numpy as np
from optuna._gp.acqf import LogEI
from optuna.samplers import GPSampler
from scipy.linalg import solve_triangular
from scipy.special import erfcx


class QuickGPSampler(GPSampler):
    def _optimize_acqf(self, acqf, best_params):
        if type(acqf) is not LogEI or acqf._gpr._is_categorical.any():
            return super()._optimize_acqf(acqf, best_params)
        own, quick = acqf.eval_acqf_no_grad, _scorer(acqf)
        acqf.eval_acqf_no_grad = lambda points: quick(points) if points.ndim == 1 else own(points)
        chosen = super()._optimize_acqf(acqf, best_params)
        np.testing.assert_allclose(quick(chosen), own(chosen), rtol=1e-3, atol=1e-3)
        return chosen


def _scorer(acqf):
    gp = acqf._gpr
    rates = np.sqrt(5 * gp.inverse_squared_lengthscales.numpy())
    known, weights, amplitude = gp._X_all.numpy() * rates, gp._cov_Y_Y_inv_Y.numpy(), gp.kernel_scale.item()
    whitener = solve_triangular(gp._cov_Y_Y_chol.numpy(), np.eye(len(known)), lower=True)

    def score(point):
        gaps = known - point * rates
        distances = np.sqrt(np.einsum("ij,ij->i", gaps, gaps))
        between = amplitude * np.exp(-distances) * (1 + distances * (1 + distances / 3))
        whitened = whitener @ between
        sd = math.sqrt(max(amplitude - whitened @ whitened, 0) + acqf._stabilizing_noise)
        z = (between @ weights - acqf._threshold) / sd
        if z > 25:
            return math.log(sd * z)
        tail = 1 / math.sqrt(2 * math.pi) + z / 2 * erfcx(-z / math.sqrt(2))
        return math.log(sd * max(tail, 1e-300)) - z * z / 2

    return score
