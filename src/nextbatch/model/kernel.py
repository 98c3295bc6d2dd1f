"""The covariance of two designs, and its gradient.

k = constant + a0 M(r) + a1 mean_j M(|d_j| / l1) + a2 mean_j M(|d_j| / l2), where M is Matérn 5/2, d_j is
the difference in feature j (0 or 1 for a category), and r² = sum_j (d_j / scale_j)². The first term couples
the variables. The other two are additive, one smooth and one rippled; the data decide how much each counts.

`known` is (features, rows), so that the inner loops run along memory.
"""

from typing import NamedTuple

import numpy as np

from nextbatch.jit import jit
from nextbatch.model.trend import trend_basis

ROOT5 = 5**0.5


class Kernel(NamedTuple):
    categorical: np.ndarray  # [feature]
    scales: np.ndarray  # [feature]
    amplitudes: np.ndarray  # a0, a1, a2
    additive_scales: np.ndarray  # l1, l2
    constant: float
    trend: tuple[float, float] = (0.0, 0.0)  # The variances of the plane and the bowl; see `trend`.

    @classmethod
    def coupled(
        cls, categorical: np.ndarray, scales: np.ndarray, amplitude: float, constant: float
    ) -> "Kernel":
        """With no additive terms."""
        return cls(categorical, scales, np.array([amplitude, 0, 0]), np.ones(2), constant)

    @property
    def variance(self) -> float:
        """Of the terms that are the same everywhere: all but the trend."""
        return self.constant + float(self.amplitudes.sum())

    def basis(self, points: np.ndarray) -> np.ndarray:
        """Rows whose products with each other are the trend's covariance."""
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
def _matern(u: float) -> float:
    return (1 + u + u * u * (1 / 3)) * _decay(u)


@jit
def _distance(a: float, b: float, categorical: bool) -> float:
    return 1.0 * (a != b) if categorical else abs(a - b)


@jit
def covariance(kernel: Kernel, points: np.ndarray, known: np.ndarray, lower: bool) -> np.ndarray:
    """(points, rows). With `lower`, the points are the known rows, and only the lower triangle is filled.

    A search changes one or two variables from each point to the next, so only those terms are redone.
    """
    features, rows = known.shape
    coupled, smooth, rippled = kernel.amplitudes[0], kernel.amplitudes[1], kernel.amplitudes[2]
    smooth_rate, rippled_rate = ROOT5 / kernel.additive_scales[0], ROOT5 / kernel.additive_scales[1]
    smooth, rippled = smooth / features, rippled / features
    result = np.zeros((len(points), rows))
    squares, terms = np.zeros((features, rows)), np.zeros((features, rows))
    square_sum, term_sum = np.zeros(rows), np.zeros(rows)
    for p in range(len(points)):
        count = p + 1 if lower else rows
        for j in range(features):
            a, categorical, rate = points[p, j], kernel.categorical[j], 5 / kernel.scales[j] ** 2
            if p and not lower and a == points[p - 1, j]:
                continue
            other, square, term = known[j], squares[j], terms[j]
            for i in range(count):
                new = rate * _distance(a, other[i], categorical) ** 2
                square_sum[i] += new - square[i]
                square[i] = new
            for i in range(count if smooth else 0):
                distance = _distance(a, other[i], categorical)
                new = smooth * _matern(smooth_rate * distance) + rippled * _matern(rippled_rate * distance)
                term_sum[i] += new - term[i]
                term[i] = new
        out, constant = result[p], kernel.constant
        for i in range(count):
            out[i] = constant + term_sum[i] + coupled * _matern(np.sqrt(abs(square_sum[i])))
    return result


@jit
def covariance_gradient(kernel: Kernel, known: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The gradient of sum(weights * K) / 2 in the logarithms of scales, amplitudes and additive scales.

    `weights` is symmetric, and only its lower triangle is read.
    """
    features, rows = known.shape
    smooth_rate, rippled_rate = ROOT5 / kernel.additive_scales[0], ROOT5 / kernel.additive_scales[1]
    gradient = np.zeros(features + 5)
    slope = np.empty(rows)
    coupled = smooth = rippled = smooth_slope = rippled_slope = diagonal = 0.0
    for p in range(rows):
        weight = weights[p]
        diagonal += weight[p] / 2
        slope[:p] = 0
        for j in range(features):
            other, a, categorical, rate = (
                known[j],
                known[j, p],
                kernel.categorical[j],
                5 / kernel.scales[j] ** 2,
            )
            for i in range(p):
                slope[i] += rate * _distance(a, other[i], categorical) ** 2
        for i in range(p):
            u = np.sqrt(slope[i])
            coupled += weight[i] * _matern(u)
            slope[i] = weight[i] * (1 + u) * _decay(u)
        for j in range(features):
            other, a, categorical = known[j], known[j, p], kernel.categorical[j]
            total = 0.0
            for i in range(p):
                total += slope[i] * _distance(a, other[i], categorical) ** 2
            gradient[j] += total * kernel.amplitudes[0] * 5 / 3 / kernel.scales[j] ** 2
            for i in range(p if kernel.amplitudes[1] else 0):
                distance = _distance(a, other[i], categorical)
                u, v = smooth_rate * distance, rippled_rate * distance
                smooth += weight[i] * _matern(u)
                rippled += weight[i] * _matern(v)
                smooth_slope += weight[i] * u * u * (1 + u) * _decay(u)
                rippled_slope += weight[i] * v * v * (1 + v) * _decay(v)
    gradient[features] = kernel.amplitudes[0] * (coupled + diagonal)
    gradient[features + 1] = kernel.amplitudes[1] * (smooth / features + diagonal)
    gradient[features + 2] = kernel.amplitudes[2] * (rippled / features + diagonal)
    gradient[features + 3] = kernel.amplitudes[1] * smooth_slope / (3 * features)
    gradient[features + 4] = kernel.amplitudes[2] * rippled_slope / (3 * features)
    return gradient
