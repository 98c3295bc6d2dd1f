"""Turns latent forecasts into predictions in the user's units, and the chance of meeting the limits."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from nextbatch.data.objectives import Goals
from nextbatch.models.computed import fixed_draws, stated_range
from nextbatch.models.scale import INTERVAL_Z, Normal, Scale
from nextbatch.space.quantities import compute
from nextbatch.spec.schema import Spec

DRAWS = 400


class Outlook(NamedTuple):
    predicted: dict[str, Normal]  # The median and standard deviation of a new measurement.
    p_meets: np.ndarray | None  # None without limits, or while a limited target has no result.


def outlook(
    spec: Spec, values: np.ndarray, latent: Mapping[str, Normal], scales: Mapping[str, Scale]
) -> Outlook:
    predicted = {name: scales[name].in_units(*normal) for name, normal in latent.items()}
    goals = Goals(spec, {})
    limits = {
        name: (goals.lows[c], goals.highs[c]) for c, name in enumerate(spec.targets) if goals.limited[c]
    }
    derived = [name for name, sources in spec.from_results.items() if latent.keys() >= set(sources)]
    draws = {}
    if derived:
        for (name, (mean, sd)), normals in zip(latent.items(), fixed_draws(len(latent), DRAWS), strict=True):
            draws[name] = scales[name].to_results(scales[name].possible_mean(mean) + sd * normals)
    draws |= compute(spec, [*derived, *(name for name in limits if name in spec.exact)], values, draws)
    for name in derived:
        draws[name] = np.clip(draws[name], *stated_range(spec, name))
        ordered, defined = np.sort(draws[name], axis=0), np.isfinite(draws[name]).sum(axis=0)  # Not x / 0.
        low, median, high = np.take_along_axis(
            ordered, np.outer([0.05, 0.5, 0.95], defined).astype(int), axis=0
        )
        predicted[name] = median, (high - low) / (2 * INTERVAL_Z)
    if not limits or not limits.keys() <= {*latent, *draws}:
        return Outlook(predicted, None)
    met, chance = np.ones((1, len(values)), bool), np.ones(len(values))
    for name, (low, high) in limits.items():
        if name in draws:  # Counted together, since a computed quantity moves with its sources.
            left_out = np.isnan(draws[name]) & (name in spec.settings)
            met = met & ((low <= draws[name]) & (draws[name] <= high) | left_out)
        else:
            chance *= _chance_between(scales[name], *latent[name], low, high)
    return Outlook(predicted, chance * met.mean(axis=0))


def _chance_between(scale: Scale, mean: np.ndarray, sd: np.ndarray, low: float, high: float) -> np.ndarray:
    """A limit at the edge of what is possible always holds, and one beyond the other edge never does."""
    least, most = scale.possible
    ends = np.sort(
        scale.to_latent(np.array([-np.inf if low <= least else low, np.inf if high >= most else high]))
    )
    at_edge = high == least or low == most  # Then all that is predicted beyond the edge meets the limit.
    below, above = ndtr((ends[:, None] - (mean if at_edge else scale.possible_mean(mean))) / sd)
    return above - below
