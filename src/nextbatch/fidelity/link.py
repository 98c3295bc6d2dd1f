"""How closely a cheap result foretells the costly one, as far as the results so far can tell.

With the cheap result c standardised, the costly one is y = μ + σ (ρ c + √(1 − ρ²) ε). Nothing is assumed of
μ and σ, since the first few costly results come from the best recipes and so say little of either. The
correlation ρ has a prior on a grid, μ is integrated out exactly, and log σ by Laplace's approximation.
"""

from typing import NamedTuple

import numpy as np

from nextbatch.jit import jit

# A lab mostly names a cheap test that rises with the costly one. Some are useless, and a few fall.
CORRELATIONS, PRIOR = np.array(
    [
        (-0.95, 0.015),
        (-0.8, 0.02),
        (-0.5, 0.02),
        (0.0, 0.2),
        (0.3, 0.06),
        (0.5, 0.09),
        (0.7, 0.135),
        (0.82, 0.16),
        (0.9, 0.14),
        (0.95, 0.1),
        (0.98, 0.06),
    ]
).T.copy()


# Doubt about the slope lifts a poor cheap result only so far: at best, mostly, the test is useless.
FURTHEST_BELOW = 1.5


class Link(NamedTuple):
    """Posterior moments: numbers for one campaign, or arrays for many."""

    correlation: np.ndarray
    doubt: np.ndarray  # The standard deviation of the correlation.
    slope: np.ndarray  # σ ρ
    slope_variance: np.ndarray
    residual_variance: np.ndarray  # σ² (1 − ρ²)
    centre: np.ndarray  # The mean cheap result of the recipes that have had the costly test.
    intercept: np.ndarray  # μ

    def leverage(self, cheap: np.ndarray) -> np.ndarray:
        """The factor of the slope's variance in that of a costly result, given the cheap one."""
        sign = np.where(self.slope < 0, -1, 1)
        return np.maximum(sign * (cheap - self.centre), -FURTHEST_BELOW) ** 2

    @property
    def spread(self) -> np.ndarray:
        """σ: the standard deviation of costly results over all recipes."""
        return np.sqrt(self.slope**2 + self.slope_variance + self.residual_variance)


def infer_links(costly: np.ndarray, cheap: np.ndarray, variances: np.ndarray, counts: np.ndarray) -> Link:
    """Each array is (campaigns, recipes), and each campaign uses its first `counts` recipes.

    A cheap result that was not measured is a prediction, and has a variance.
    """
    return Link(*_moments(costly, cheap, variances, counts, CORRELATIONS, PRIOR))


def infer_link(costly: np.ndarray, cheap: np.ndarray, variances: np.ndarray) -> Link:
    links = infer_links(costly[None], cheap[None], variances[None], np.array([len(costly)]))
    return Link(*(moment[0] for moment in links))


@jit
def _moments(
    costly: np.ndarray,
    cheap: np.ndarray,
    variances: np.ndarray,
    counts: np.ndarray,
    grid: np.ndarray,
    prior: np.ndarray,
) -> np.ndarray:
    moments, log_chances, spreads = np.empty((7, len(counts))), np.empty(len(grid)), np.empty(len(grid))
    for row, count in enumerate(counts):
        y, c, v = costly[row, :count], cheap[row, :count], variances[row, :count]
        for index, rho in enumerate(grid):
            log_chances[index], spreads[index] = _evidence(y, c, v, rho)
        chances = prior * np.exp(log_chances - log_chances.max())
        chances /= chances.sum()
        correlation = square = slope = slope_square = whole = 0.0
        for index, rho in enumerate(grid):
            chance, spread = chances[index], spreads[index]
            correlation += chance * rho
            square += chance * rho**2
            slope += chance * spread * rho
            slope_square += chance * (spread * rho) ** 2
            whole += chance * spread**2
        centre = c.sum() / max(count, 1)
        moments[0, row], moments[1, row] = correlation, np.sqrt(max(square - correlation**2, 0.0))
        moments[2, row], moments[3, row] = slope, max(slope_square - slope**2, 0.0)
        moments[4, row], moments[5, row] = whole - slope_square, centre
        moments[6, row] = y.sum() / max(count, 1) - slope * centre
    return moments


@jit
def _evidence(y: np.ndarray, c: np.ndarray, variances: np.ndarray, rho: float) -> tuple[float, float]:
    """The log marginal likelihood of a correlation, and the most likely σ that goes with it."""
    total = sum_y = sum_c = yy = yc = cc = log_weights = 0.0
    for index in range(len(y)):
        weight, offset = 1 / (1 - rho**2 + rho**2 * variances[index]), y[index] - y[0]
        total += weight
        log_weights += np.log(weight)
        sum_y += weight * offset
        sum_c += weight * c[index]
        yy += weight * offset**2
        yc += weight * offset * c[index]
        cc += weight * c[index] ** 2
    if yy == 0:  # Fewer than two results that differ.
        return 0.0, 1.0
    yy, yc, cc = yy - sum_y**2 / total, rho * (yc - sum_y * sum_c / total), rho**2 * (cc - sum_c**2 / total)
    freedom = len(y) - 1
    precision = (yc + np.sqrt(yc**2 + 4 * yy * freedom)) / (2 * yy)  # 1 / σ
    misfit, curvature = precision**2 * yy - 2 * precision * yc + cc, precision**2 * yy + freedom
    return freedom * np.log(precision) + (log_weights - misfit - np.log(total * curvature)) / 2, 1 / precision
