"""The interface of a model of one target. `values` are (designs, variables), in the user's units."""

from typing import Protocol

import numpy as np

from nextbatch.models.scale import Normal, Scale
from nextbatch.models.sources import Trust


class Model(Protocol):
    """Predicts true values on the latent scale. A subclass inherits the last six methods."""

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

    def has_learned_from(self, values: np.ndarray) -> np.ndarray:
        """Marks those of the measured designs whose results it uses. Of a long table, that may be a few."""
        return np.ones(len(values), bool)

    def sketch(self) -> "Model":
        """A quicker approximation to search on, or the model itself if it is quick enough."""
        return self

    def sceptic(self) -> "Model":
        """A model on the same scale that assumes less of unmeasured regions, or the model itself."""
        return self

    def trust(self) -> list[Trust]:
        """How far the results bear out each source that the model uses."""
        return []

    def in_units(self, mean: np.ndarray, sd: np.ndarray) -> Normal:
        """Turns a latent prediction into that of a new measurement, in the user's units."""
        return self.scale.in_units(mean, np.sqrt(sd**2 + self.noise))
