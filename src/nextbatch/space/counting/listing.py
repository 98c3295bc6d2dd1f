"""Lists feasible designs: the way to the last untried ones, where random draws keep finding the others."""

from typing import NamedTuple

import numpy as np

from nextbatch.space.counting.automata import Automata
from nextbatch.space.counting.building import NO_NUMBERS, build
from nextbatch.space.counting.completions import count_completions
from nextbatch.space.grid import Grid
from nextbatch.space.rules import Rules

MOST_STEPS = 3000
MOST_WORK = 10_000_000
MOST_DESIGNS = 250_000
CHUNK = 512  # Designs whose next variable is worked out together.
MOST_OPTIONS = 1_000_000  # Of those designs together.
SLACK = 1e-9  # For the rounding in an equality that is worked out from others.


class Listing(NamedTuple):
    chunks: list[np.ndarray]  # Of levels.
    is_whole: bool


def list_designs(grid: Grid, rules: Rules, automata: Automata) -> Listing:
    """Depth first. The list of a large space is cut short."""
    count = len(grid.axes)
    implied = _implied_equalities(grid, np.column_stack([rules.weights, rules.limits]))
    rows = np.vstack([implied, -implied])
    weights, limits = np.vstack([rows[:, :-1], rules.weights]), np.append(rows[:, -1] + SLACK, rules.limits)
    tables = count_completions(grid, automata, {}, weights, limits)
    chunks: list[np.ndarray] = []
    stack = [np.empty((1, 0), dtype=np.int64)]
    work = 0  # Designs that were looked at, whole or not.
    for _ in range(MOST_STEPS):
        if not stack or sum(map(len, chunks)) > MOST_DESIGNS or work > MOST_WORK:
            break
        starts = stack.pop()
        if starts.shape[1] == count:
            chunks.append(starts[~rules.excess(grid.values(starts)).any(axis=1)])
            continue
        options = np.zeros((len(starts), tables.sizes[starts.shape[1]]), dtype=bool)
        build(tables, True, True, starts.astype(float), NO_NUMBERS, starts.copy(), options)
        parents, levels = np.nonzero(options)
        work += len(levels)
        if len(levels):
            following = tables.sizes[starts.shape[1] + 1 :][:1].sum()
            chunk = min(CHUNK, MOST_OPTIONS // max(following, 1))
            stack += np.array_split(np.column_stack([starts[parents], levels]), len(levels) // chunk + 1)
    return Listing(chunks, not stack)


def _implied_equalities(grid: Grid, rules: np.ndarray) -> np.ndarray:
    """Rows of (weights, sum), combined so that each settles its last variable as early as can be.

    Each rule prunes by itself. Without these, `A == B` and `B == C` would try every A against every B.
    """
    sizes = np.array([np.nanmax(np.abs(axis.values)) or 1 for axis in grid.axes] + [1])
    scaled = rules * sizes
    left = scaled[[np.abs(scaled + row).max(axis=1).min() < SLACK for row in scaled]]
    if not len(left):
        return left
    for blend in grid.blends:
        total = np.zeros(len(sizes))
        total[blend.columns] = [len(axis.values) - 1 for axis in grid.axes[blend.columns]]
        total[-1] = blend.total
        left = np.vstack([left, total / blend.total])
    settled = []
    for column in reversed(range(len(grid.axes))):  # Gaussian elimination, from the last variable.
        pivot = left[np.abs(left[:, column]).argmax()]
        if abs(pivot[column]) > SLACK:
            settled.append(pivot)
            left = left - np.outer(left[:, column] / pivot[column], pivot)
    return np.reshape(settled, (-1, len(sizes))) / sizes
