"""Learns a Gaussian process's hyperparameters by maximising their posterior.

The vector of hyperparameters holds the logarithms of a length scale for each feature, three amplitudes, two
additive scales, two variances of the trend and the noise variance, then the two powers of the warp.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from nextbatch.models.gp.kernel import Kernel
from nextbatch.models.gp.observations import Observations
from nextbatch.models.gp.process import GaussianProcess, measurement_variances
from nextbatch.models.gp.warp import Warp

SCALES, AMPLITUDES, ADDITIVE_SCALES = slice(-10), slice(-10, -7), slice(-7, -5)
TREND, NOISE, POWERS = slice(-5, -3), -3, slice(-2, None)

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


@dataclass(frozen=True)
class Recipe:
    """Which parts of the model are in use."""

    isotropic: bool = False  # One length scale for all features.
    additive: bool = True  # The additive terms of the kernel, and the trend.
    warped: bool = True
    noise: float | None = None  # A fixed variance, as a share of the results'.
    descriptors: bool = True  # Whether chemistry may inform the model.
    refit_growth: float = 0.02  # Hyperparameters are learned again when the results have grown by this share.


@dataclass(frozen=True)
class Likelihood:
    seen: Observations
    categorical: np.ndarray
    recipe: Recipe
    straight: Warp

    @classmethod
    def of(cls, seen: Observations, categorical: np.ndarray, recipe: Recipe) -> "Likelihood":
        return cls(seen, categorical, recipe, Warp.around(seen.results))

    def prior_mode(self) -> np.ndarray:
        return np.append(typical_scales(len(self.categorical)), _PRIORS[:, 0])

    def process(self, hyper: np.ndarray) -> GaussianProcess:
        positive = np.exp(hyper)
        amplitudes = positive[AMPLITUDES] * [1, self.recipe.additive, self.recipe.additive]
        plane, bowl = positive[TREND] * self.recipe.additive
        kernel = Kernel(
            self.categorical, positive[SCALES], amplitudes, positive[ADDITIVE_SCALES], 1.0, (plane, bowl)
        )
        warp = self.straight.fitted(self.seen.results, hyper[POWERS])
        return GaussianProcess.conditioned(kernel, self.recipe.noise or positive[NOISE], warp, self.seen)

    def loss(self, hyper: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus the log posterior, up to a constant, and its gradient."""
        seen, gp = self.seen, self.process(hyper)
        warped, variances, stretch = self._warped(gp.warp, gp.noise)
        means, pooled = seen.pooled(warped, variances)
        scatter = warped - means[seen.recipe]
        loss = (
            means @ gp.weights
            + scatter @ (scatter / variances)
            + np.log(variances).sum()
            - np.log(pooled).sum()
        ) / 2 + np.log(gp.factor.diagonal()).sum()

        gradient = np.zeros(len(hyper))
        gradient[:NOISE], precision = gp.kernel_gradient()
        share = pooled[seen.recipe] / variances  # Of each result in its recipe's mean.
        by_result = scatter / variances + share * gp.weights[seen.recipe]
        by_variance = ((1 - share) / variances + share**2 * precision[seen.recipe] - by_result**2) / 2
        gradient[NOISE] = 0 if self.recipe.noise else gp.noise * by_variance.sum()
        for side, step in enumerate(1e-6 * np.eye(2) if self.recipe.warped else ()):
            # The warp costs next to nothing, so a difference will do for its part of the chain rule.
            moved = self._warped(self.straight.fitted(seen.results, hyper[POWERS] + step), gp.noise)
            change = (
                by_result @ (moved[0] - warped) + by_variance @ (moved[1] - variances) - moved[2] + stretch
            )
            gradient[POWERS][side] = change / 1e-6

        penalty, pull = self._prior(hyper)
        gradient += pull
        if self.recipe.isotropic:
            gradient[SCALES] = gradient[SCALES].mean()
        return float(loss - stretch + penalty), gradient

    def maximise(self, start: np.ndarray, evaluations: int) -> tuple[float, np.ndarray]:
        """The least loss found from this start, and its hyperparameters."""
        bounds = np.vstack([np.tile(_SCALE_BOUNDS, (len(self.categorical), 1)), _PRIORS[:, 2:]])
        # The loss is far steeper in the powers, and L-BFGS starts out blind to that.
        unit = np.ones(len(start))
        unit[POWERS] = 0.3

        def scaled_loss(steps: np.ndarray) -> tuple[float, np.ndarray]:
            loss, gradient = self.loss(start + unit * steps)
            return loss / steepness, unit * gradient / steepness

        steepness = max(5.0, len(self.seen.points) / 4)  # Makes the first step about Newton's.
        found = minimize(
            scaled_loss,
            np.zeros(len(start)),
            jac=True,
            method="L-BFGS-B",
            bounds=(bounds - start[:, None]) / unit[:, None],
            options={"maxfun": evaluations - 1, "gtol": 0.05 / steepness, "ftol": 0},
        )
        return found.fun * steepness, np.clip(start + unit * found.x, *bounds.T)

    def _warped(self, warp: Warp, noise: float) -> tuple[np.ndarray, np.ndarray, float]:
        results = self.seen.results
        stretch = warp.log_slope(results).sum() + len(results) * np.log(warp.width)
        return warp(results), measurement_variances(noise, warp, self.seen), stretch

    def _prior(self, hyper: np.ndarray) -> tuple[float, np.ndarray]:
        offsets = hyper - self.prior_mode()
        pull = np.append(scale_prior(hyper[SCALES]), offsets[-len(_PRIORS) :] / _PRIORS[:, 1] ** 2)
        return float(offsets @ pull / 2), pull


def typical_scales(features: int) -> np.ndarray:
    return np.full(features, np.log(_TYPICAL_SCALE * np.sqrt(features)))


def scale_prior(log_scales: np.ndarray) -> np.ndarray:
    """The gradient of minus the log prior of the length scales."""
    offsets = log_scales - typical_scales(len(log_scales))
    common = offsets.mean()
    return (offsets - common) / _EACH_SCALE_SD**2 + common / _MEAN_SCALE_SD**2 / len(offsets)
