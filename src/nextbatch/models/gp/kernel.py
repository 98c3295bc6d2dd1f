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
def _exponentials(kernel: Kernel, known: np.ndarray) -> np.ndarray:
    """[feature, k, row]: exp(rate x) and its inverse, for the smooth rate and then for the rippled one.

    exp(-rate |a - b|) is the lesser of two products of these, which spares an exponential for each pair.
    """
    table = np.ones((len(known), 4, known.shape[1]))
    for j in range(len(kernel.scales) if kernel.amplitudes[1] else 0):
        for term in range(0 if kernel.categorical[j] else 2):
            rate = ROOT5 / kernel.additive_scales[term]
            for i in range(known.shape[1]):
                table[j, 2 * term, i] = np.exp(rate * (known[j, i] - 0.5))
                table[j, 2 * term + 1, i] = 1 / table[j, 2 * term, i]
    return table


@jit
def _pair_decay(
    a_up: float, a_down: float, b_up: float, b_down: float, distance: float, apart: float
) -> float:
    """`apart` is the decay between two different labels, and 1 for a number."""
    return min(a_up * b_down, a_down * b_up) * (apart if distance else 1.0)


@jit
def covariance(kernel: Kernel, points: np.ndarray, known: np.ndarray, lower: bool) -> np.ndarray:
    """(points, rows). With `lower`, the points are the known rows, and only the lower triangle is filled.

    A search changes one or two variables from each point to the next, so only those terms are redone.
    """
    features, rows = len(kernel.scales), known.shape[1]
    coupled, smooth, rippled = (
        kernel.amplitudes[0],
        kernel.amplitudes[1] / features,
        kernel.amplitudes[2] / features,
    )
    slow, fast = ROOT5 / kernel.additive_scales[0], ROOT5 / kernel.additive_scales[1]
    table = _exponentials(kernel, known)
    result = np.zeros((len(points), rows))
    squares, terms = np.zeros((features, rows)), np.zeros((features, rows))
    square_sum, term_sum = np.zeros(rows), np.zeros(rows)
    for p in range(len(points)):
        count = p + 1 if lower else rows
        for j in range(features):
            a, label = points[p, j], kernel.categorical[j]
            if p and not lower and a == points[p - 1, j]:
                continue
            rate = 5 / kernel.scales[j] ** 2
            for i in range(count):
                new = rate * _distance(a, known[j, i], label) ** 2
                square_sum[i] += new - squares[j, i]
                squares[j, i] = new
            if not smooth:
                continue
            slow_up, fast_up = (1.0, 1.0) if label else (np.exp(slow * (a - 0.5)), np.exp(fast * (a - 0.5)))
            slow_apart, fast_apart = (np.exp(-slow), np.exp(-fast)) if label else (1.0, 1.0)
            slow_down, fast_down = 1 / slow_up, 1 / fast_up
            for i in range(count):
                d = _distance(a, known[j, i], label)
                slow_decay = _pair_decay(slow_up, slow_down, table[j, 0, i], table[j, 1, i], d, slow_apart)
                fast_decay = _pair_decay(fast_up, fast_down, table[j, 2, i], table[j, 3, i], d, fast_apart)
                new = smooth * _matern(slow * d, slow_decay) + rippled * _matern(fast * d, fast_decay)
                term_sum[i] += new - terms[j, i]
                terms[j, i] = new
        for i in range(count):
            u = np.sqrt(abs(square_sum[i]))
            result[p, i] = kernel.constant + term_sum[i] + coupled * _matern(u, _decay(u))
    return result


@jit
def covariance_gradient(kernel: Kernel, known: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The gradient of sum(weights * K) / 2 in the logarithms of scales, amplitudes and additive scales.

    `weights` is symmetric, and only its lower triangle is read.
    """
    features, rows = len(kernel.scales), known.shape[1]
    slow, fast = ROOT5 / kernel.additive_scales[0], ROOT5 / kernel.additive_scales[1]
    table = _exponentials(kernel, known)
    gradient = np.zeros(features + 5)
    squares, slopes = np.empty((features, rows)), np.empty(rows)
    coupled = smooth = rippled = smooth_slope = rippled_slope = diagonal = 0.0
    for p in range(rows):
        diagonal += weights[p, p] / 2
        for j in range(features):
            a, label, rate = known[j, p], kernel.categorical[j], 5 / kernel.scales[j] ** 2
            for i in range(p):
                squares[j, i] = rate * _distance(a, known[j, i], label) ** 2
                slopes[i] = squares[j, i] + (slopes[i] if j else 0.0)
            slow_up, slow_down, fast_up, fast_down = table[j, :, p]
            slow_apart, fast_apart = (np.exp(-slow), np.exp(-fast)) if label else (1.0, 1.0)
            for i in range(p if kernel.amplitudes[1] else 0):
                d, weight = _distance(a, known[j, i], label), weights[p, i]
                slow_decay = _pair_decay(slow_up, slow_down, table[j, 0, i], table[j, 1, i], d, slow_apart)
                fast_decay = _pair_decay(fast_up, fast_down, table[j, 2, i], table[j, 3, i], d, fast_apart)
                smooth += weight * _matern(slow * d, slow_decay)
                rippled += weight * _matern(fast * d, fast_decay)
                smooth_slope += weight * d * d * _matern_slope(slow * d, slow_decay)
                rippled_slope += weight * d * d * _matern_slope(fast * d, fast_decay)
        for i in range(p):
            u = np.sqrt(slopes[i])
            coupled += weights[p, i] * _matern(u, _decay(u))
            slopes[i] = weights[p, i] * _matern_slope(u, _decay(u))
        for j in range(features):
            total = 0.0
            for i in range(p):
                total += slopes[i] * squares[j, i]
            gradient[j] += kernel.amplitudes[0] * total
    gradient[features] = kernel.amplitudes[0] * (coupled + diagonal)
    gradient[features + 1] = kernel.amplitudes[1] * (smooth / features + diagonal)
    gradient[features + 2] = kernel.amplitudes[2] * (rippled / features + diagonal)
    gradient[features + 3] = kernel.amplitudes[1] * slow**2 * smooth_slope / features
    gradient[features + 4] = kernel.amplitudes[2] * fast**2 * rippled_slope / features
    return gradient
