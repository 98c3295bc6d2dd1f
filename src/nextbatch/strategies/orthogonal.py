"""Nearly orthogonal arrays: rows in which every level, and every pair of levels, is about as common."""

from collections.abc import Sequence

import numpy as np

SWAPS, PATIENCE = 3000, 12  # In all; and for each column, without a new best, before starting again.
SWAP_WORK = 3e7  # Swaps × rows³, which bounds the time.


def completed(
    made: np.ndarray, choices: Sequence[np.ndarray], count: int, rng: np.random.Generator
) -> np.ndarray:
    """Gives `count` more rows for the array `made`, with levels from each column's `choices`.

    Each column is filled evenly, which a swap within it keeps. Swaps then lower the sum of squares of the
    agreements between rows, which is least where all pairs of levels are equally common.
    """
    weights = np.array([len(levels) for levels in choices], float)
    rows, ideal = len(made) + count, _least_possible(len(made) + count, weights)
    swaps, best, least = int(np.clip(SWAP_WORK / rows**3, 10 * len(choices), SWAPS)), made, np.inf
    while swaps > 0 and least > ideal:
        new = [_filled(column, levels, count, rng) for column, levels in zip(made.T, choices, strict=True)]
        array, stalled = np.vstack([made, np.column_stack(new)]), 0
        agreements = (array[:, None] == array) @ weights
        cost = lowest = (agreements**2).sum()
        while swaps > 0 and stalled < PATIENCE * len(choices) and cost > ideal:
            column = swaps % len(choices)
            _swap(array[:, column], weights[column], agreements, len(made), rng)
            cost, swaps = (agreements**2).sum(), swaps - 1
            lowest, stalled = (cost, 0) if cost < lowest else (lowest, stalled + 1)
        if cost < least:
            best, least = array, cost
    return best[len(made) :]


def _filled(made: np.ndarray, levels: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Takes the least used level, `count` times over, and shuffles what it took."""
    turns = (made == levels[:, None]).sum(axis=1) + rng.random(len(levels)) + np.arange(count)[:, None]
    return rng.permutation(levels[np.argsort(turns, axis=None)[:count] % len(levels)])


def _swap(
    column: np.ndarray, weight: float, agreements: np.ndarray, first: int, rng: np.random.Generator
) -> None:
    """Makes, in place, the best swap among the column's rows from `first` on, unless all do harm."""
    same = column[:, None] == column
    others = agreements - weight * same
    np.fill_diagonal(others, 0)
    shared = others[first:] @ same[:, first:]
    own = shared.diagonal()
    change = shared + shared.T - own - own[:, None] - 2 * others[first:, first:]
    change[same[first:, first:]] = np.inf
    if change.min() <= 0:
        pair = first + rng.permutation(np.argwhere(change == change.min()))[0]
        column[pair] = column[pair[::-1]]
        agreements += weight * (column[:, None] == column) - weight * same


def _least_possible(rows: int, sizes: np.ndarray) -> float:
    """Gives the cost of an array whose counts of levels and of pairs are as even as can be."""
    cells = np.outer(sizes, sizes)
    np.fill_diagonal(cells, sizes)
    each, more = np.divmod(rows, cells)
    return float(sizes @ (cells * each**2 + more * (2 * each + 1)) @ sizes)
