"""Learns from results that are only known to lie in an interval, such as `<1`, `>1000` and `1 - 5`."""

import numpy as np

from nextbatch.models.encoders import distinct
from nextbatch.models.gp.model import MOST_RECIPES, GPModel
from nextbatch.models.gp.observations import Observations

ROUNDS = 4
NODES = 64


def censored(
    model: GPModel, values: np.ndarray, results: np.ndarray, sd: np.ndarray, bounds: np.ndarray
) -> GPModel:
    """Stands in for each interval with what the other recipes predict of it, cut to that interval.

    Stand-ins inform each other, so this is repeated. The arrays are not yet warped.
    """
    rows, warp, points = ~np.isnan(bounds[:, 0]), model.gp.warp, model.points(values)
    results, sd, (low, high) = results.copy(), sd.copy(), warp(bounds[rows]).T
    for _ in range(ROUNDS):
        mean, spread = model.held_out(values[rows], distinct(points[rows])[1])
        mean, spread = truncated_moments(mean, np.sqrt(spread**2 + model.noise), low, high)
        results[rows], sd[rows] = (
            warp.inverse(mean),
            (warp.inverse(mean + spread) - warp.inverse(mean - spread)) / 2,
        )
        model = model.conditioned(Observations.of(points, results, sd).subset(MOST_RECIPES))
    return model


def truncated_moments(
    mean: np.ndarray, sd: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of a normal distribution cut to an interval, by the midpoint rule."""
    low, high = (low - mean) / sd, (high - mean) / sd
    mode = np.clip(0, low, high)
    reach = 5 / np.maximum(np.abs(mode), 1)  # Far out in a tail, the density falls off sooner.
    start, end = np.maximum(low, mode - reach), np.minimum(high, mode + reach)
    z = start + (end - start) * (np.arange(NODES)[:, None] + 0.5) / NODES
    weights = np.exp((mode**2 - z**2) / 2)
    centre = np.average(z, 0, weights)
    return mean + sd * centre, sd * np.average((z - centre) ** 2, 0, weights) ** 0.5
