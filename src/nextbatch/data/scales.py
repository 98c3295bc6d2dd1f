"""What numbers say of their own scale: whether they span decades, and which of them can exist."""

import numpy as np

from nextbatch.spec.sections import Target

ROUNDING = 1e-13  # A result that is this small beside the largest may be what rounding left of a 0.
SHARES = {"%": 100.0, "wt%": 100.0, "at%": 100.0, "mol%": 100.0, "vol%": 100.0, "fraction": 1.0}
# Their zero is a convention, so positive results so far rule out no negative one.
SIGNED_UNITS = ("°C", "°F", "dB", "V", "mV", "eV", "meV", "kJ/mol", "kcal/mol")


def possible_range(target: Target, results: np.ndarray) -> tuple[float, float]:
    """The spec's `possible`, or else no less than nothing and no share above the whole.

    A result, limit or aim beyond an assumed end lifts that assumption.
    """
    if target.possible:
        return target.possible
    wishes = [end for end in (target.at_least, target.at_most, target.goal) if isinstance(end, float)]
    known, whole = np.append(results, wishes), SHARES.get(target.unit or "", np.inf)
    signed = target.unit in SIGNED_UNITS or (known < 0).any()
    return -np.inf if signed else 0.0, np.inf if (known > whole).any() else whole


def spans_decades(results: np.ndarray) -> bool:
    """Whether results are positive, or now and then 0, and so spread that a linear scale hides many."""
    positive = np.sort(results[results > ROUNDING * results.max(initial=0)])
    if (results < 0).any() or len(positive) <= max(2, len(results) / 2):
        return False
    # By the bulk, since a few results that come close to 0 make no span of decades.
    least, low, middle, high, most = positive[np.linspace(0, len(positive) - 1, 5).round().astype(int)]
    return bool(most > 100 * least and (most > 20 * middle or high > 10 * low))


def is_geometric(levels: np.ndarray) -> bool:
    """Whether a setting's levels go up by factors, as 0.01, 0.03, 0.1, 0.3 and 1 do. One may be 0."""
    positive = np.unique(levels[levels > 0])
    if (levels < 0).any() or len(positive) < 3:
        return False
    return bool(positive[-1] >= 50 * positive[0] and np.median(levels[levels > 0]) < 0.12 * positive[-1])
