"""One number for each experiment, since the published methods and the live agents know only one goal."""

from typing import NamedTuple

import numpy as np

from nextbatch.data.objectives import MISS_CHARGE, violation
from nextbatch.strategies.base import Round


class Merits(NamedTuple):
    values: np.ndarray  # (experiments, variables), oldest first
    merits: np.ndarray  # (experiments,) higher is better


def measured_merits(round: Round) -> Merits:
    """The goal or figure of merit, less a charge for missing a limit.

    The goals of a Pareto search are weighed at random in each round, as in ParEGO. A target that a row
    lacks counts as average, and a failed recipe as the worst so far.
    """
    history, goals = round.history, round.goals
    known = np.isfinite(history.results)
    scored = known[:, [goals.matters(column) for column in range(known.shape[1])]].any(axis=1)
    if not scored.any():
        return Merits(history.values[:0], np.empty(0))
    results, known = history.results[scored], known[scored]
    results = np.where(known, results, np.nansum(results, axis=0) / np.maximum(known.sum(axis=0), 1))
    utilities = goals.utilities(results)
    if goals.pareto:
        weights = round.rng.dirichlet(np.ones(utilities.shape[1]))
        gaps = weights * (utilities - utilities.max(axis=0)) / _spread(utilities)
        utilities = gaps.min(axis=1, keepdims=True) + 0.05 * gaps.sum(axis=1, keepdims=True)
    missed = (known * violation(results, goals.lows, goals.highs) / _spread(results)).sum(axis=1)
    merits = np.empty(len(history))
    merits[scored] = utilities[:, 0] - MISS_CHARGE * _spread(utilities) * missed
    merits[history.failed] = merits[scored].min()
    rows = scored | history.failed
    return Merits(history.values[rows], merits[rows])


def _spread(columns: np.ndarray) -> np.ndarray:
    return np.where(np.ptp(columns, axis=0) > 0, columns.std(axis=0), 1)
