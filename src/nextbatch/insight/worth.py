"""The least gain that is worth more experiments, where the user has not said."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from nextbatch.data.objectives import Goals
from nextbatch.digits import rounded
from nextbatch.models.base import Model

SHARE = 0.1
LEAST_RESULTS = 8  # Fewer tell little of the spread.


class Worth(NamedTuple):
    gain: float
    basis: str = ""  # What it is, worded to follow "that gain is". Empty if the user stated it.


def usual_worth(goals: Goals, column: int, results: np.ndarray, model: Model | None, trusted: bool) -> Worth:
    """Takes a tenth of the spread, or on a log scale of the best, but no less than a `trusted` model's noise.

    A search that has found its optimum stays near it, and the spread of its results shrinks. So the spread is
    at least what it was when the last record was set.
    """
    results = results[np.isfinite(results)]
    record = int(goals.utility(column, results).argmax())
    if model and model.scale.logarithmic and results[record] > 0:
        options = [Worth(SHARE * results[record], "a tenth of the best")]
    else:
        spread = max(_spread(results), _spread(results[: max(record + 1, LEAST_RESULTS)]))
        options = [Worth(SHARE * (spread or abs(results[0]) or 1.0), "a tenth of the results' spread")]
    if model and trusted:
        # A warp makes much of the noise at the thin end of the results, where it has little to go by.
        levels = [results[record]] if model.scale.logarithmic else [results[record], np.median(results)]
        noise = min(scatter(model, np.array([level])) for level in levels)
        options.append(Worth(noise, "the scatter of a result"))
    gain, basis = max(options)
    return Worth(rounded(gain, 2), basis)


def scatter(model: Model, results: np.ndarray) -> float:
    """Gives the standard deviation of repeated measurements, at about the level of these results."""
    level = model.scale.to_latent(results)
    return float(np.median(model.in_units(level, np.zeros(len(level)))[1]))


def basis_sentence(worth: Mapping[str, Worth]) -> str:
    """Says where the gains came from, unless the user stated them all."""
    bases = {name: each.basis for name, each in worth.items() if each.basis}
    if len({*bases.values()}) == 1 and len(bases) == len(worth):
        return f"That gain is {next(iter(bases.values()))}; you can set your own."
    each = ", and ".join(f"in {name} is {basis}" for name, basis in bases.items())
    return f"The gain {each}; you can set your own." if bases else ""


def _spread(results: np.ndarray) -> float:
    return float(np.ptp(np.quantile(results, [0.25, 0.75])) / 1.349 or results.std())
