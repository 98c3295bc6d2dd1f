"""The interface of a model of one target. `values` are (designs, variables), in the user's units."""

from typing import NamedTuple, Protocol

import numpy as np

from nextbatch.models.warp import Warp

INTERVAL_Z = 1.645  # A 90 % interval reaches this many standard deviations each way.

Normal = tuple[np.ndarray, np.ndarray]  # Means and standard deviations.


class Scale(NamedTuple):
    """Maps results to a model's latent scale, where errors are normal and the spread is about 1."""

    warp: Warp
    sign: float = 1.0  # -1 for a goal of "min", so that higher is always better.

    def to_latent(self, results: np.ndarray) -> np.ndarray:
        return self.warp(self.sign * results)

    def to_results(self, latent: np.ndarray) -> np.ndarray:
        return self.sign * self.warp.inverse(latent)

    def log_slope(self, results: np.ndarray) -> np.ndarray:
        return self.warp.log_slope(self.sign * results)

    def in_units(self, mean: np.ndarray, sd: np.ndarray) -> Normal:
        """The median, and the standard deviation that gives the right 90 % width, in the user's units."""
        low, median, high = self.to_results(mean + np.multiply.outer([-INTERVAL_Z, 0, INTERVAL_Z], sd))
        return median, np.abs(high - low) / (2 * INTERVAL_Z)


class Model(Protocol):
    """Predicts true values on the latent scale. A subclass inherits the last three methods."""

    scale: Scale
    noise: float  # The variance that measuring adds.

    def predict(self, values: np.ndarray) -> Normal: ...

    def sample(self, values: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """(count, designs): joint draws."""

    def fantasize(self, values: np.ndarray) -> "Model":
        """The model as if these designs had come out as predicted: the same mean, and less variance."""

    def held_out(self, values: np.ndarray, groups: np.ndarray) -> Normal:
        """Predicts each measured design without the results of any design in its group."""

    def mean(self, values: np.ndarray) -> np.ndarray:
        return self.predict(values)[0]

    def sketch(self) -> "Model":
        """A quicker approximation to search on, or the model itself if it is quick enough."""
        return self

    def in_units(self, mean: np.ndarray, sd: np.ndarray) -> Normal:
        """Turns a latent prediction into that of a new measurement, in the user's units."""
        return self.scale.in_units(mean, np.sqrt(sd**2 + self.noise))
