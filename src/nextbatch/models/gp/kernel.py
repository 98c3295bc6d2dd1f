"""The covariance of two designs, and its gradient.

k = constant + a0 M(r) + a1 mean_j M(|d_j| / l1) + a2 mean_j M(|d_j| / l2), where M is Matérn 5/2, d_j is
the difference in feature j (0 or 1 for a category), and r² = sum_j (d_j / scale_j)². The first term couples
the variables. The other two are additive, one smooth and one rippled; the data decide how much each counts.

`known` is (features, rows), so that the inner loops run along memory. After its features, a design may have
the guess of each source. Those count only in `basis` and `offset`.
"""

from typing import NamedTuple

import numpy as np

from nextbatch.jit import jit
from nextbatch.models.gp.trend import trend_basis

ROOT5 = 5**0.5
TILE = 256  # Known rows that are worked on together, so that their tables stay in the processor's cache.
NO_WEIGHTS = np.empty((2, 0))


class Kernel(NamedTuple):
    categorical: np.ndarray  # [feature]
    scales: np.ndarray  # [feature]
    amplitudes: np.ndarray  # a0, a1, a2
    additive_scales: np.ndarray  # l1, l2
    constant: float
    trend: tuple[float, float] = (0.0, 0.0)  # The variances of the plane and the bowl; see `trend`.
    weights: np.ndarray = NO_WEIGHTS  # (2, sources): the prior mean and deviation of each one's weight.

    @classmethod
    def coupled(
        cls, categorical: np.ndarray, scales: np.ndarray, amplitude: float, constant: float
    ) -> "Kernel":
        """With no additive terms."""
        return cls(categorical, scales, np.array([amplitude, 0, 0]), np.ones(2), constant)

    @property
    def variance(self) -> float:
        """Of the terms that are the same everywhere: all but the trend and the sources."""
        return self.constant + float(self.amplitudes.sum())

    def basis(self, points: np.ndarray) -> np.ndarray:
        """Rows whose products with each other are the covariance of the trend, and then of the sources."""
        if not self.weights.size:
            return self._trend_basis(points)
        features = len(self.scales)
        return np.hstack([self._trend_basis(points[:, :features]), points[:, features:] * self.weights[1]])

    def offset(self, points: np.ndarray) -> np.ndarray | float:
        """The mean before any result."""
        return points[:, len(self.scales) :] @ self.weights[0] if self.weights.size else 0.0

    def _trend_basis(self, points: np.ndarray) -> np.ndarray:
        if not any(self.trend):
            return np.empty((len(points), 0))
        basis = trend_basis(points, self.categorical) * self.trend[0] ** 0.5
        basis[:, -1] *= (self.trend[1] / self.trend[0]) ** 0.5
        return basis


@jit
def _decay(u: float) -> float:
    """exp(-u) to within 1e-13, as a series and six squarings. Unlike `exp`, the compiler vectorises it."""
    x = min(u, 48.0) * (-1 / 64)
    y = 1 + x * (
        1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720 + x * (1 / 5040))))))
    )
    for _ in range(6):
        y *= y
    return y


@jit
def _matern(u: float, decay: float) -> float:
    return (1 + u + u * u * (1 / 3)) * decay


@jit
def _matern_slope(u: float, decay: float) -> float:
    """In the logarithm of the length scale, over u²."""
    return (1 + u) * decay * (1 / 3)


@jit
def _distance(a: float, b: float, categorical: bool) -> float:
    return 1.0 * (a != b) if categorical else abs(a - b)


@jit
def _exponentials(kernel: Kernel, columns: np.ndarray) -> np.ndarray:
    """[feature, k, row]: exp(rate x) and its inverse, for the smooth rate and then for the rippled one.

    exp(-rate |a - b|) is the lesser of two products of these, which spares an exponential for each pair.
    """
    table = np.empty((len(kernel.scales), 4, columns.shape[1]))
    for j in range(len(kernel.scales) if kernel.amplitudes[1] else 0):
        for term in range(0 if kernel.categorical[j] else 2):
            rate = ROOT5 / kernel.additive_scales[term]
            for i in range(columns.shape[1]):
                up = _decay((0.5 - columns[j, i]) * (rate / 16)) ** 16  # Within the range of `_decay`.
                table[j, 2 * term, i], table[j, 2 * term + 1, i] = up, 1 / up
    return table


@jit
def _pair_decay(a_up: float, a_down: float, b_up: float, b_down: float) -> float:
    return min(a_up * b_down, a_down * b_up)


@jit
def covariance(kernel: Kernel, points: np.ndarray, known: np.ndarray, lower: bool) -> np.ndarray:
    """(points, rows). With `lower`, the points are the known rows, and only the lower triangle is filled.

    A search changes few variables from each point to the next. Then only their terms are exchanged.
    """
    features, own = len(kernel.scales), _exponentials(kernel, points.T.copy())
    slow, fast = ROOT5 / kernel.additive_scales[0], ROOT5 / kernel.additive_scales[1]
    apart = _matern(slow, np.exp(-slow)), _matern(fast, np.exp(-fast))  # Of two different labels.
    result, squares, terms = np.zeros((len(points), known.shape[1])), np.zeros(TILE), np.zeros(TILE)
    for first in range(0, known.shape[1], TILE):
        tile = known[:, first : first + TILE].copy()
        table = _exponentials(kernel, tile)
        for p in range(first if lower else 0, len(points)):
            count, changes = min(p + 1 - first, TILE) if lower else tile.shape[1], 0
            for j in range(features):
                changes += points[p, j] != points[p - 1, j]
            if afresh := lower or p == 0 or 2 * changes >= features:
                squares[:count], terms[:count] = 0, 0
            for j in range(features):
                for back in range(1 if afresh else 2 * (points[p, j] != points[p - 1, j])):
                    q, sign = p - back, 1 - 2 * back  # Adds this point's term, and takes away the last one's.
                    a, rate = points[q, j], sign * 5 / kernel.scales[j] ** 2
                    smooth, rippled = sign * kernel.amplitudes[1], sign * kernel.amplitudes[2]
                    if kernel.categorical[j]:
                        other = smooth * apart[0] + rippled * apart[1]
                        for i in range(count):
                            squares[i] += rate * (a != tile[j, i])
                            terms[i] += other if a != tile[j, i] else smooth + rippled
                    elif smooth:
                        slow_up, slow_down = own[j, 0, q], own[j, 1, q]
                        fast_up, fast_down = own[j, 2, q], own[j, 3, q]
                        for i in range(count):
                            d = abs(a - tile[j, i])
                            wide = _pair_decay(slow_up, slow_down, table[j, 0, i], table[j, 1, i])
                            narrow = _pair_decay(fast_up, fast_down, table[j, 2, i], table[j, 3, i])
                            squares[i] += rate * d * d
                            terms[i] += smooth * _matern(slow * d, wide) + rippled * _matern(fast * d, narrow)
                    else:
                        for i in range(count):
                            squares[i] += rate * (a - tile[j, i]) ** 2
            row, coupled, share = result[p, first:], kernel.amplitudes[0], 1 / features
            for i in range(count):
                u = np.sqrt(abs(squares[i]))
                row[i] = kernel.constant + share * terms[i] + coupled * _matern(u, _decay(u))
    return result


@jit
def covariance_gradient(kernel: Kernel, known: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The gradient of sum(weights * K) / 2 in the logarithms of scales, amplitudes and additive scales.

    `weights` is symmetric, and only its lower triangle is read.
    """
    features, own = len(kernel.scales), _exponentials(kernel, known)
    slow, fast = ROOT5 / kernel.additive_scales[0], ROOT5 / kernel.additive_scales[1]
    gradient, slopes = np.zeros(features + 5), np.empty(TILE)
    coupled = smooth = rippled = smooth_slope = rippled_slope = 0.0
    for first in range(0, known.shape[1], TILE):
        tile, table = known[:, first : first + TILE].copy(), own[:, :, first : first + TILE].copy()
        for p in range(first, known.shape[1]):
            count, row = min(p - first, TILE), weights[p, first:]
            slopes[:count] = 0
            for j in range(features):
                a, label, rate = known[j, p], kernel.categorical[j], 5 / kernel.scales[j] ** 2
                for i in range(count):
                    slopes[i] += rate * _distance(a, tile[j, i], label) ** 2
                slow_up, slow_down = own[j, 0, p], own[j, 1, p]
                fast_up, fast_down = own[j, 2, p], own[j, 3, p]
                slow_apart, fast_apart = (np.exp(-slow), np.exp(-fast)) if label else (1.0, 1.0)
                for i in range(count if kernel.amplitudes[1] else 0):
                    d = _distance(a, tile[j, i], label)
                    if label:
                        wide, narrow = (slow_apart, fast_apart) if d else (1.0, 1.0)
                    else:
                        wide = _pair_decay(slow_up, slow_down, table[j, 0, i], table[j, 1, i])
                        narrow = _pair_decay(fast_up, fast_down, table[j, 2, i], table[j, 3, i])
                    smooth += _matern(slow * d, row[i] * wide)
                    rippled += _matern(fast * d, row[i] * narrow)
                    smooth_slope += d * d * _matern_slope(slow * d, row[i] * wide)
                    rippled_slope += d * d * _matern_slope(fast * d, row[i] * narrow)
            for i in range(count):
                u = np.sqrt(slopes[i])
                coupled += row[i] * _matern(u, _decay(u))
                slopes[i] = row[i] * _matern_slope(u, _decay(u))
            for j in range(features):
                a, label, total = known[j, p], kernel.categorical[j], 0.0
                for i in range(count):
                    total += slopes[i] * _distance(a, tile[j, i], label) ** 2
                gradient[j] += total
    diagonal = np.trace(weights) / 2
    gradient[:features] *= kernel.amplitudes[0] * 5 / kernel.scales**2
    gradient[features] = kernel.amplitudes[0] * (coupled + diagonal)
    gradient[features + 1] = kernel.amplitudes[1] * (smooth / features + diagonal)
    gradient[features + 2] = kernel.amplitudes[2] * (rippled / features + diagonal)
    gradient[features + 3] = kernel.amplitudes[1] * slow**2 * smooth_slope / features
    gradient[features + 4] = kernel.amplitudes[2] * fast**2 * rippled_slope / features
    return gradient
