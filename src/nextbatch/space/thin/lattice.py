"""Moves designs onto linear equalities and narrow windows, which few whole numbers of steps satisfy.

A move and what it does to the sums are one point of a lattice. The shortest move that makes up what the sums
lack is the lattice's nearest point, which Babai's rounding finds in a basis reduced by the LLL algorithm.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nextbatch.jit import jit
from nextbatch.space.grid import Grid
from nextbatch.space.rules import Rules

NARROW = 1e-3  # Of the greatest size of a sum.
NARROWEST = 1e-10
MOST_MOVED = 12  # Variables of one design.
MOST_SWAPS = 5000
STEP_OF_A_TOTAL = 1e6  # How much more a missed total counts than a move of one step.
WINDOW = 6.0  # And how much more the width of a window does.


@dataclass(frozen=True)
class Lattice:
    grid: Grid
    weights: np.ndarray  # (sums, variables), for values
    aims: np.ndarray  # (sums,)

    @classmethod
    def of(cls, grid: Grid, rules: Rules) -> "Lattice | None":
        """None unless two of the rules' rows face each other closely."""
        sizes = np.maximum(np.abs(rules.weights).max(axis=1), 1e-300)
        directions, limits = rules.weights / sizes[:, None], rules.limits / sizes
        weights, aims = [], []
        for row in np.flatnonzero(directions.any(axis=1)):
            for other in np.flatnonzero(np.abs(directions[:row] + directions[row]).max(axis=1) < 1e-9):
                if (width := (limits[row] + limits[other]) * sizes[row]) < NARROW:
                    factor = WINDOW * sizes[row] / max(width, NARROWEST)
                    weights.append(factor * directions[row])
                    aims.append(factor * (limits[row] - limits[other]) / 2)
        for blend in grid.blends:
            if any(each[blend.columns].any() for each in weights):
                weights.append(np.zeros(len(grid.axes)))
                weights[-1][blend.columns] = STEP_OF_A_TOTAL * blend.total / blend.amount
                aims.append(STEP_OF_A_TOTAL * blend.total)
        return cls(grid, np.array(weights), np.array(aims)) if weights else None

    @cached_property
    def slopes(self) -> np.ndarray:
        """(sums, variables): what one step adds. 0 for a variable that cannot move."""
        axes = [
            axis.values[axis.skippable :] if axis.allowed[1:].sum() > 1 else [0, 0] for axis in self.grid.axes
        ]
        return self.weights * [np.median(np.diff(values)) for values in axes]

    def nearest(self, levels: np.ndarray) -> np.ndarray:
        """Levels near these that meet the sums. They may lie out of bounds. What is at an end stays there."""
        tops = [len(axis.values) - 1 for axis in self.grid.axes]
        movable = (levels > 0) & (levels < tops) & self.slopes.any(axis=0)
        movable &= movable.cumsum(axis=1) <= MOST_MOVED
        lacking = self.aims - np.nan_to_num(self.grid.values(levels)) @ self.weights.T
        return levels + _shortest_moves(movable, self.slopes, lacking)


@jit
def _shortest_moves(movable: np.ndarray, slopes: np.ndarray, lacking: np.ndarray) -> np.ndarray:
    moves = np.zeros(movable.shape)
    basis = orthogonal = np.zeros((0, 0))
    for row in range(len(movable)):
        columns = np.flatnonzero(movable[row])
        count = len(columns)
        if row == 0 or (movable[row] != movable[row - 1]).any():
            basis = np.zeros((count, count + len(slopes)))
            for k in range(count):
                basis[k, k] = 1
                for j in range(len(slopes)):
                    basis[k, count + j] = slopes[j, columns[k]]
            orthogonal = _reduce(basis)
        remainder = np.zeros(count + len(slopes))
        for j in range(len(slopes)):
            remainder[count + j] = lacking[row, j]
        _round_off(remainder, basis, orthogonal, count)
        for k in range(count):
            moves[row, columns[k]] = -remainder[k]
    return moves


@jit
def _reduce(basis: np.ndarray) -> np.ndarray:
    """LLL, in place. Returns the basis made orthogonal, after Gram and Schmidt."""
    orthogonal, k = basis.copy(), 0
    for _ in range(MOST_SWAPS):
        if k == len(basis):
            break
        _round_off(basis[k], basis, orthogonal, k)
        for i in range(basis.shape[1]):
            orthogonal[k, i] = basis[k, i]
        along = 0.0
        for j in range(k):
            along = _along(orthogonal[k], orthogonal[j])
            _take_away(orthogonal[k], along, orthogonal[j])
        if k and _dot(orthogonal[k], orthogonal[k]) < (0.99 - along**2) * _dot(
            orthogonal[k - 1], orthogonal[k - 1]
        ):
            for i in range(basis.shape[1]):
                basis[k, i], basis[k - 1, i] = basis[k - 1, i], basis[k, i]
            k -= 1
        else:
            k += 1
    return orthogonal


@jit
def _round_off(point: np.ndarray, basis: np.ndarray, orthogonal: np.ndarray, count: int) -> None:
    """Takes from a point the nearest whole multiple of each of the first `count` vectors of the basis."""
    for j in range(count - 1, -1, -1):
        _take_away(point, np.rint(_along(point, orthogonal[j])), basis[j])


@jit
def _take_away(point: np.ndarray, times: float, vector: np.ndarray) -> None:
    for i in range(len(point)):
        point[i] -= times * vector[i]


@jit
def _along(point: np.ndarray, vector: np.ndarray) -> float:
    return _dot(point, vector) / _dot(vector, vector)


@jit
def _dot(one: np.ndarray, other: np.ndarray) -> float:
    total = 0.0
    for i in range(len(one)):
        total += one[i] * other[i]
    return total
