"""Learns a Gaussian process's hyperparameters by maximising their posterior."""

from dataclasses import dataclass

import numpy as np

from nextbatch.models.gp.hyperparameters import Hyperparameters, negative_log_prior, prior_bounds
from nextbatch.models.gp.kernel import NO_WEIGHTS, Kernel
from nextbatch.models.gp.observations import Observations
from nextbatch.models.gp.process import GaussianProcess, measurement_variances
from nextbatch.models.warp import Warp


@dataclass(frozen=True)
class GPConfig:
    """Which parts of the model are in use."""

    isotropic: bool = False  # One length scale for all features.
    additive: bool = True  # The additive terms of the kernel, and the trend.
    warped: bool = True
    noise: float | None = None  # A fixed variance, as a share of the results'.
    descriptors: bool = True  # Whether chemistry may inform the model.
    refit_growth: float = 0.02  # Hyperparameters are learned again when the results have grown by this share.


def kernel_of(vector: np.ndarray, categorical: np.ndarray, config: GPConfig, weights: np.ndarray) -> Kernel:
    """Builds the kernel that has these hyperparameters, and these prior weights of the sources."""
    positive, additive = Hyperparameters.of(np.exp(vector)), config.additive
    amplitudes, (plane, bowl) = positive.amplitudes * [1, additive, additive], positive.trend * additive
    return Kernel(
        categorical, positive.scales, amplitudes, positive.additive_scales, 1.0, (plane, bowl), weights
    )


@dataclass(frozen=True)
class NegativeLogPosterior:
    seen: Observations
    categorical: np.ndarray
    config: GPConfig
    straight: Warp
    weights: np.ndarray  # Of the sources; see `Kernel`.

    @classmethod
    def of(
        cls, seen: Observations, categorical: np.ndarray, config: GPConfig, weights: np.ndarray = NO_WEIGHTS
    ) -> "NegativeLogPosterior":
        return cls(seen, categorical, config, Warp.around(seen.results), weights)

    def process(self, vector: np.ndarray) -> GaussianProcess:
        hyper, kernel = (
            Hyperparameters.of(vector),
            kernel_of(vector, self.categorical, self.config, self.weights),
        )
        warp = self.straight.fitted(self.seen.results, hyper.powers)
        return GaussianProcess.conditioned(
            kernel, self.config.noise or np.exp(hyper.noise)[0], warp, self.seen
        )

    def __call__(self, vector: np.ndarray) -> tuple[float, np.ndarray]:
        """Its value, up to a constant, and its gradient."""
        seen, gp = self.seen, self.process(vector)
        warped, variances, stretch = self._warped(gp.warp, gp.noise)
        means, pooled = seen.pooled(warped, variances)
        scatter = warped - means[seen.recipe]
        loss = (
            (means - gp.kernel.offset(seen.points)) @ gp.weights
            + scatter @ (scatter / variances)
            + np.log(variances).sum()
            - np.log(pooled).sum()
        ) / 2 + np.log(gp.factor.diagonal()).sum()

        by_kernel, precision = gp.kernel_gradient()
        gradient = np.append(by_kernel, np.zeros(len(vector) - len(by_kernel)))
        by, powers = Hyperparameters.of(gradient), Hyperparameters.of(vector).powers
        share = pooled[seen.recipe] / variances  # Of each result in its recipe's mean.
        by_result = scatter / variances + share * gp.weights[seen.recipe]
        by_variance = ((1 - share) / variances + share**2 * precision[seen.recipe] - by_result**2) / 2
        by.noise[0] = 0 if self.config.noise else gp.noise * by_variance.sum()
        for side, step in enumerate(1e-6 * np.eye(2) if self.config.warped else ()):
            # The warp costs next to nothing, so a difference will do for its part of the chain rule.
            moved = self._warped(self.straight.fitted(seen.results, powers + step), gp.noise)
            change = (
                by_result @ (moved[0] - warped) + by_variance @ (moved[1] - variances) - moved[2] + stretch
            )
            by.powers[side] = change / 1e-6

        penalty, pull = negative_log_prior(vector)
        gradient += pull
        if self.config.isotropic:
            by.scales[:] = by.scales.mean()
        return float(loss - stretch + penalty), gradient

    def minimise(self, start: np.ndarray, evaluations: int) -> tuple[float, np.ndarray]:
        """Runs L-BFGS-B, and gives the least value found and its vector."""
        from scipy.optimize import minimize  # Slow to import, and a model that is up to date needs none.

        bounds = prior_bounds(len(self.categorical))
        # The loss is far steeper in the powers, and L-BFGS starts out blind to that.
        unit = np.ones(len(start))
        Hyperparameters.of(unit).powers[:] = 0.3

        def scaled_loss(steps: np.ndarray) -> tuple[float, np.ndarray]:
            loss, gradient = self(start + unit * steps)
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

    def leave_one_out_nlpd(self, vector: np.ndarray) -> np.ndarray:
        """The negative log density of each recipe's result, as predicted from the other recipes."""
        gp, seen = self.process(vector), self.seen
        error, sd = gp.leave_one_out()
        slope, _ = seen.pooled(gp.warp.log_slope(seen.results), np.ones(len(seen.results)))
        return (error / sd) ** 2 / 2 + np.log(sd) - slope

    def _warped(self, warp: Warp, noise: float) -> tuple[np.ndarray, np.ndarray, float]:
        results = self.seen.results
        stretch = warp.log_slope(results).sum() + len(results) * np.log(warp.width)
        return warp(results), measurement_variances(noise, warp, self.seen), stretch
