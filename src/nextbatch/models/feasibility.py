"""Where recipes fail: a Gaussian process classifier, by expectation propagation.

A recipe works with chance Φ(f). Each outcome is stood in for by a noisy measurement of f, its site, which
is refined until the two agree (Rasmussen and Williams, Gaussian Processes for Machine Learning, 3.6).
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_ndtr

from nextbatch.models.encoders import Features
from nextbatch.models.gp.hyperparameters import scale_prior, typical_scales
from nextbatch.models.gp.kernel import Kernel
from nextbatch.models.gp.observations import Observations
from nextbatch.models.gp.process import GaussianProcess
from nextbatch.models.warp import Warp

MOST_OUTCOMES = 600
ROUNDS, SETTLING_ROUNDS = 40, 8  # The last rounds refine only the sites.
DAMPING = 0.6
# A large amplitude makes a sharp edge; a small one, failures that strike anywhere.
AMPLITUDE_PRIOR, AMPLITUDE_SD = np.log(30), 3.0


@dataclass(frozen=True)
class FeasibilityClassifier:
    features: Features
    gp: GaussianProcess

    @classmethod
    def fit(cls, features: Features, values: np.ndarray, failed: np.ndarray) -> "FeasibilityClassifier":
        rows = np.linspace(0, len(values) - 1, min(len(values), MOST_OUTCOMES)).astype(int)
        sign = np.where(failed[rows], -1.0, 1.0)
        sites = Observations.of(features(values[rows]), sign)
        precision, pull = np.full(len(sign), 0.1), 0.3 * sign  # Each site's 1 / variance and mean / variance.
        hyper = np.append(typical_scales(len(features.names)), AMPLITUDE_PRIOR)
        steps, last_gradient = np.full(len(hyper), 0.1), np.zeros(len(hyper))
        for turn in range(ROUNDS):
            amplitude = np.exp(hyper[-1])
            kernel = Kernel.coupled(features.categorical, np.exp(hyper[:-1]), amplitude, 1 + amplitude / 4)
            sites = replace(sites, results=pull / precision, known_sd=precision**-0.5)
            gp = GaussianProcess.conditioned(kernel, 0.0, Warp(0.0, 1.0), sites)
            by_kernel, inverse_diagonal = gp.kernel_gradient()
            # At the sites themselves, the posterior follows from what the gradient has worked out.
            site, spread = sites.pooled(sites.results, 1 / precision)
            mean, variance = site - spread * gp.weights, spread * (1 - spread * inverse_diagonal)
            mean, variance = mean[sites.recipe], np.maximum(variance, 1e-12)[sites.recipe]
            new_precision, new_pull = _matched_sites(sign, mean, variance, precision, pull)
            precision += DAMPING * (new_precision - precision)
            pull += DAMPING * (new_pull - pull)
            if 2 < turn < ROUNDS - SETTLING_ROUNDS:
                # The sites move under it, so there is no line search: steps grow while their sign holds.
                prior = np.append(scale_prior(hyper[:-1]), (hyper[-1] - AMPLITUDE_PRIOR) / AMPLITUDE_SD**2)
                gradient = by_kernel[: len(hyper)] + prior
                steps = np.minimum(steps * np.where(gradient * last_gradient < 0, 0.5, 1.2), 0.4)
                hyper, last_gradient = hyper - steps * np.sign(gradient), gradient
        return cls(features, gp)

    def log_chance(self, values: np.ndarray) -> np.ndarray:
        mean, sd = self.gp.predict(self.features(values))
        return log_ndtr(mean / np.sqrt(1 + sd**2))


def _matched_sites(
    sign: np.ndarray, mean: np.ndarray, variance: np.ndarray, precision: np.ndarray, pull: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The sites that give f the mean and variance that the real outcomes would."""
    cavity_variance = 1 / np.maximum(1 / variance - precision, 1e-9)
    cavity_mean = cavity_variance * (mean / variance - pull)
    width = np.sqrt(1 + cavity_variance)
    z = sign * cavity_mean / width
    hazard = np.exp(-z * z / 2 - log_ndtr(z)) / np.sqrt(2 * np.pi)
    slope, curvature = sign * hazard / width, hazard * (z + hazard) / width**2
    new_precision = np.maximum(curvature / (1 - curvature * cavity_variance), 1e-9)
    return new_precision, new_precision * cavity_mean + slope * (1 + new_precision * cavity_variance)
