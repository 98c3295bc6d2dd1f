"""The map between a target's results and a model's latent scale, on which errors are normal."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nextbatch.models.warp import Warp

INTERVAL_Z = 1.645  # A 90 % interval reaches this many standard deviations each way.

UNWARPED = Warp(0.0, 1.0)

Normal = tuple[np.ndarray, np.ndarray]  # Means and standard deviations.


@dataclass(frozen=True)
class Scale:
    """Takes the logarithm if asked, applies the sign, and then the warp, which each model fits for itself."""

    sign: float = 1.0  # -1 for a goal of "min", so that higher is always better.
    logarithmic: bool = False
    possible: tuple[float, float] = (-np.inf, np.inf)  # No result comes back outside this.
    warp: Warp = UNWARPED

    def unwarped(self, results: np.ndarray) -> np.ndarray:
        if not self.logarithmic:
            return self.sign * results
        with np.errstate(divide="ignore"):
            return self.sign * np.log(np.maximum(results, 0))

    def to_latent(self, results: np.ndarray) -> np.ndarray:
        return self.warp(self.unwarped(results))

    def to_results(self, latent: np.ndarray) -> np.ndarray:
        results = self.sign * self.warp.inverse(latent)
        results = np.exp(np.minimum(results, 200)) if self.logarithmic else results
        return np.minimum(np.maximum(results, self.possible[0]), self.possible[1])

    def log_slope(self, results: np.ndarray) -> np.ndarray:
        """The logarithm of the derivative of `to_latent`."""
        unwarped = self.unwarped(results)
        return self.warp.log_slope(unwarped) - (self.sign * unwarped if self.logarithmic else 0)

    def possible_mean(self, mean: np.ndarray) -> np.ndarray:
        """Stops an impossible latent mean at the edge, where half of its interval is left to be shown."""
        return np.minimum(np.maximum(mean, self._latent_ends[0]), self._latent_ends[1])

    def in_units(self, mean: np.ndarray, sd: np.ndarray) -> Normal:
        """The median, and the standard deviation that gives the right 90 % width, in the user's units."""
        mean = self.possible_mean(mean)
        low, median, high = self.to_results(mean + np.multiply.outer([-INTERVAL_Z, 0, INTERVAL_Z], sd))
        return median, np.abs(high - low) / (2 * INTERVAL_Z)

    def in_logarithms(self) -> "Scale":
        """The same latent scale, but giving back a logarithmic target's logarithms."""
        if not self.logarithmic:
            return self
        low, high = self.sign * self.unwarped(np.array(self.possible))
        return replace(self, logarithmic=False, possible=(low, high))

    @cached_property
    def _latent_ends(self) -> np.ndarray:
        return np.sort(self.to_latent(np.array(self.possible)))
