"""Bends results towards a normal shape, so that a long tail of bad ones does not drown the good ones."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import boxcox1p, inv_boxcox1p


@dataclass(frozen=True)
class Warp:
    """Yeo and Johnson's transform with a power for each side of the median: 1 is straight, 0 a log.

    A side that squeezes goes on straight past the last result, or predictions there would grow exponentially.
    """

    centre: float
    width: float
    powers: tuple[float, float] = (1.0, 1.0)  # Below and above the centre.
    reaches: tuple[float, float] = (np.inf, np.inf)  # Where each side stops bending, in widths.
    offset: float = 0.0
    spread: float = 1.0

    @classmethod
    def around(cls, results: np.ndarray) -> "Warp":
        low, centre, high = np.quantile(results, [0.25, 0.5, 0.75])
        width = max(high - low, 1e-6 * np.ptp(results)) if high > low else results.std()
        return cls(float(centre), float(width if np.ptp(results) else abs(centre) or 1.0))

    def fitted(self, results: np.ndarray, powers: np.ndarray) -> "Warp":
        """With these powers, and scaled so that the results have mean 0 and deviation 1."""
        below, above = powers.tolist()
        reaches = (
            abs(self.centre - results.min()) / self.width if below < 1 else np.inf,
            abs(results.max() - self.centre) / self.width if above < 1 else np.inf,
        )
        bent = Warp(self.centre, self.width, (below, above), reaches)
        warped = bent(results)
        offset = warped.sum() / len(warped)
        warped -= offset
        return replace(bent, offset=offset, spread=np.sqrt(warped @ warped / len(warped)) or 1.0)

    def __call__(self, results: np.ndarray) -> np.ndarray:
        z = (results - self.centre) / self.width
        power, reach = self._side(z)
        near = np.minimum(np.abs(z), reach)
        bent = boxcox1p(near, power) + _beyond(np.abs(z), reach) * (1 + near) ** np.minimum(power - 1, 0)
        return (np.copysign(bent, z) - self.offset) / self.spread

    def inverse(self, warped: np.ndarray) -> np.ndarray:
        bent = warped * self.spread + self.offset
        power, reach = self._side(bent)
        end = boxcox1p(reach, power)
        near = inv_boxcox1p(np.minimum(np.abs(bent), end), power)
        z = near + _beyond(np.abs(bent), end) * (1 + near) ** (1 - power)
        return self.centre + self.width * np.copysign(z, bent)

    def log_slope(self, results: np.ndarray) -> np.ndarray:
        z = (results - self.centre) / self.width
        power, reach = self._side(z)
        return (power - 1) * np.log1p(np.minimum(np.abs(z), reach)) - np.log(self.width * self.spread)

    def _side(self, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        below = offsets < 0
        return np.where(below, *self.powers), np.where(below, *self.reaches)


def _beyond(size: np.ndarray, end: np.ndarray) -> np.ndarray:
    """How far past the end. A missing limit is infinite, and so may the end be."""
    return np.subtract(size, end, out=np.zeros(np.shape(size)), where=size > end)
