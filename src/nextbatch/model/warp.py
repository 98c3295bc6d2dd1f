"""Bends results towards a normal shape, so that a long tail of bad ones does not drown the good ones."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import boxcox1p, inv_boxcox1p


@dataclass(frozen=True)
class Warp:
    """Yeo and Johnson's transform with a power for each side of the median: 1 is straight, 0 a log."""

    centre: float
    width: float
    powers: tuple[float, float] = (1.0, 1.0)  # Below and above the centre.
    offset: float = 0.0
    spread: float = 1.0

    @classmethod
    def around(cls, results: np.ndarray) -> "Warp":
        low, centre, high = np.quantile(results, [0.25, 0.5, 0.75])
        width = max(high - low, 1e-6 * np.ptp(results)) if high > low else results.std()
        return cls(float(centre), float(width if np.ptp(results) else abs(centre) or 1.0))

    def fitted(self, results: np.ndarray, powers: np.ndarray) -> "Warp":
        """With these powers, and scaled so that the results have mean 0 and deviation 1."""
        bent = Warp(self.centre, self.width, (float(powers[0]), float(powers[1])))
        warped = bent(results)
        offset = warped.sum() / len(warped)
        warped -= offset
        return replace(bent, offset=offset, spread=np.sqrt(warped @ warped / len(warped)) or 1.0)

    def __call__(self, results: np.ndarray) -> np.ndarray:
        z = (results - self.centre) / self.width
        return (np.copysign(boxcox1p(np.abs(z), self._power(z)), z) - self.offset) / self.spread

    def inverse(self, warped: np.ndarray) -> np.ndarray:
        bent = warped * self.spread + self.offset
        return self.centre + self.width * np.copysign(inv_boxcox1p(np.abs(bent), self._power(bent)), bent)

    def log_slope(self, results: np.ndarray) -> np.ndarray:
        z = (results - self.centre) / self.width
        return (self._power(z) - 1) * np.log1p(np.abs(z)) - np.log(self.width * self.spread)

    def _power(self, side: np.ndarray) -> np.ndarray:
        return np.where(side < 0, *self.powers)
