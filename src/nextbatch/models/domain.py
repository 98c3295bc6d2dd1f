"""The applicability domain: where the recipes that have been made lie.

A table says more than its results. Which settings go together, and which were never combined, is what its
authors know of their craft and did not write into the spec.
"""

from functools import cached_property
from math import comb

import numpy as np

from nextbatch.models.encoders import Features, distinct
from nextbatch.space.space import Space

LEAST_ROWS, MOST_ROWS = 10, 1000
USUAL = 0.9  # The share of the recipes whose spacing and leverage count as usual.
FEW_LEVELS = 5  # With fewer, amounts were laid out as a grid, and what lies between them is no novelty.
LEAST_SPREAD = 0.01  # Of a variable's span, for one that has hardly been varied.
# A pair of conditions is avoided if no recipe has it, though chance would have given it to this many.
EXPECTED_TOGETHER = 6
TIE_ODDS = 1000  # Against two settings being left out in the same recipes by chance.
# What counts as how many spacings outside: a whole span beyond a range, too small an amount, an avoided pair.
BEYOND_RANGE, PINCH, AVOIDED_PAIR = 5, 0.5, 0.5
SMALL_STEP = 0.1  # Of a span.
RANGE_SLACK = 0.03  # Of a span: a grid seldom holds the measured extremes exactly.


class Domain:
    def __init__(self, space: Space, features: Features, made: np.ndarray) -> None:
        """Learns from the `made` designs within the space's bounds or, if those are few, from all of them."""
        self.features = features
        self._never_recorded = np.isnan(made).all(axis=0)
        inside = made[space.within_bounds(made)]
        # A value that rounds to a measured one on the grid is no novelty.
        self._made = features(np.vstack([made, _on_grid(space, inside)]))
        made = inside if len(inside) >= LEAST_ROWS else made
        points = features(_on_grid(space, made))
        points = points[distinct(points)[0][-MOST_ROWS:]]
        self._labels = [(c, np.unique(points[:, c])) for c in np.flatnonzero(features.categorical)]
        self._rows = self._expanded(points)

        # Whose each expanded column is. A flag for a skipped step has its setting's name, and a line more.
        names = [name.partition("\n")[0] for name in features.names]
        owners = [name for name, label in zip(names, features.categorical, strict=True) if not label]
        self._numbers = len(owners)
        owners += [names[column] for column, labels in self._labels for _ in labels]
        free = [axis.name for axis in space.grid.axes if np.count_nonzero(axis.allowed) > 1]
        self._free, self._is_setting = np.isin(owners, free), np.isin(owners, list(space.spec.settings))
        self._low, self._high = self._rows.min(axis=0), self._rows.max(axis=0)
        self._centre = self._rows.mean(axis=0)
        self._whitening = self._whitener()
        self._white = (self._rows - self._centre) @ self._whitening

    def excess(self, values: np.ndarray, reach: float = 1) -> np.ndarray:
        """How far each design lies outside the domain, once that is stretched by `reach`. Inside, it is 0."""
        if np.isinf(reach) and not self.has_ties:
            return np.zeros(len(values))
        points = self._expanded(self.features(values))
        excess = self._broken_ties(points)
        if np.isinf(reach):
            return excess
        white = (points - self._centre) @ self._whitening
        neighbours, gaps = _nearest(white, self._white)
        excess += np.maximum(gaps / self.spacing - reach, 0)
        # No further from the centre than most recipes are, or than its nearest neighbour is.
        allowed = np.maximum(self._leverages[neighbours], self._usual_leverage)
        excess += np.maximum((np.linalg.norm(white, axis=1) - allowed) / self.spacing - (reach - 1), 0)
        if reach == 1:
            beyond = np.maximum(np.maximum(self._low - points, points - self._high) - 1e-9, 0)
            pinches = (self._low + 1e-9 < points) & (points < self._least_used - 1e-9)
            excess += (BEYOND_RANGE * beyond + PINCH * pinches) @ self._free
            if self._avoided.any():
                met = self._conditions(points)
                excess += AVOIDED_PAIR * ((met @ self._avoided) * met).sum(axis=1) / 2  # Each is met twice.
        else:  # However closely the recipes huddle, a small step away from them is within reach.
            steps = _nearest(points[:, self._free], self._rows[:, self._free])[1]
            excess = np.minimum(excess, self._broken_ties(points) + np.maximum(steps / SMALL_STEP - reach, 0))
        return excess

    def extrapolates(self, values: np.ndarray) -> np.ndarray:
        """Whether each design lies outside the domain, or has a value that is unlike any measured one."""
        points, made, labels = self.features(values), self._made, self.features.categorical
        beyond = (points < made.min(axis=0) - RANGE_SLACK) | (points > made.max(axis=0) + RANGE_SLACK)
        for column in np.flatnonzero(labels):
            beyond[:, column] = ~np.isin(points[:, column], made[:, column])
        beyond[:, : values.shape[1]] |= self._never_recorded & ~np.isnan(values)
        return beyond.any(axis=1) | (self.excess(values) > 0)

    def gaps(self, values: np.ndarray, others: np.ndarray | None = None) -> np.ndarray:
        """The distance from each design to the nearest of `others`, or of the recipes, in usual spacings."""
        white = self._white if others is None else self._whitened(others)
        return _nearest(self._whitened(values), white)[1] / self.spacing

    @cached_property
    def spacing(self) -> float:
        """How far a recipe may be from its nearest neighbour without being unusually alone."""
        if len(self._white) < 2:
            return 1.0
        return float(np.quantile(_nearest(self._white)[1], USUAL)) or 1.0

    @cached_property
    def _leverages(self) -> np.ndarray:
        return np.linalg.norm(self._white, axis=1)

    @cached_property
    def _usual_leverage(self) -> float:
        return float(np.quantile(self._leverages, USUAL))

    def _expanded(self, points: np.ndarray) -> np.ndarray:
        """With a column for each label."""
        if not self._labels:
            return points
        flags = [points[:, [column]] == labels for column, labels in self._labels]
        return np.hstack([points[:, ~self.features.categorical], *flags])

    def _whitened(self, values: np.ndarray) -> np.ndarray:
        return (self._expanded(self.features(values)) - self._centre) @ self._whitening

    def _whitener(self) -> np.ndarray:
        """The map under which the free columns are uncorrelated, so that a step against the grain is long.

        The fewer the recipes, the more their correlations are shrunk.
        """
        spreads = np.maximum(self._rows.std(axis=0), LEAST_SPREAD)
        spreads[self._numbers :] = 0.5  # A rare label is no further away than a common one.
        standard = (self._rows - self._centre) / spreads * self._free
        shrinkage = np.clip(self._free.sum() / len(standard) / 2, 0.01, 1)
        variances, axes = np.linalg.eigh(standard.T @ standard / len(standard))
        return (self._free / spreads)[:, None] * axes / np.sqrt((1 - shrinkage) * variances + shrinkage)

    def _conditions(self, points: np.ndarray) -> np.ndarray:
        """(designs, conditions): whether each column is at its least, above it, low or high."""
        least, (low, high) = points <= self._low + 1e-9, self._quartiles
        return np.hstack([least, ~least, points < low, points > high], dtype=np.float32)

    @cached_property
    def _quartiles(self) -> np.ndarray:
        return np.quantile(self._rows, [0.25, 0.75], axis=0) + np.array([[-1e-9], [1e-9]])

    @cached_property
    def _avoided(self) -> np.ndarray:
        met = self._conditions(self._rows)
        expected, free = np.outer(met.sum(axis=0), met.mean(axis=0)), np.tile(self._free, 4)
        return ((met.T @ met == 0) & (expected >= EXPECTED_TOGETHER) & (free | free[:, None])).astype(
            np.float32
        )

    @cached_property
    def _ties(self) -> np.ndarray:
        """(2, ties): numeric settings that are at their least in the same recipes, as in a skipped step."""
        least, ties = self._rows <= self._low + 1e-9, []
        leaders: dict[bytes, int] = {}
        for column in np.flatnonzero(self._is_setting[: self._numbers]).tolist():
            if comb(len(least), np.count_nonzero(least[:, column])) > TIE_ODDS:
                ties.append((leaders.setdefault(least[:, column].tobytes(), column), column))
        return np.array([tie for tie in ties if tie[0] != tie[1]], int).reshape(-1, 2).T

    @cached_property
    def _least_used(self) -> np.ndarray:
        """For what is often left out, the least amount that was used. For other columns, their least."""
        rows, zero = (
            self._rows,
            self._expanded(self.features(np.zeros((1, len(self.features.spec.variables)))))[0],
        )
        used = np.where(rows > self._low + 1e-9, rows, np.inf)
        levels = np.count_nonzero(np.diff(np.sort(rows, axis=0), axis=0) > 1e-9, axis=0)
        optional = (np.isinf(used).mean(axis=0) > 0.2) & (self._low == zero) & (levels >= FEW_LEVELS)
        optional[self._ties.ravel()] = True
        return np.where(optional, used.min(axis=0), self._low)

    @property
    def has_ties(self) -> bool:
        return bool(self._ties.size)

    def _broken_ties(self, points: np.ndarray) -> np.ndarray:
        if not self.has_ties:
            return np.zeros(len(points))
        first, second = (points[:, columns] <= self._low[columns] + 1e-9 for columns in self._ties)
        return (first != second).sum(axis=1, dtype=float)


def _nearest(points: np.ndarray, others: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest row of `others`, or else of the other points, and the distance to it."""
    rows = points if others is None else others
    closeness = points @ (2 * rows.T)  # Less the squared distance, but for the point's own length.
    closeness -= np.einsum("ij,ij->i", rows, rows)
    if others is None:
        np.fill_diagonal(closeness, -np.inf)
    nearest = closeness.argmax(axis=1)
    return nearest, np.linalg.norm(points - rows[nearest], axis=1)


def _on_grid(space: Space, values: np.ndarray) -> np.ndarray:
    """Rounds each number to its nearest level. Labels, and what is not known, stay."""
    labelled = np.array([bool(axis.labels) for axis in space.grid.axes])
    return np.where(np.isnan(values) | labelled, values, space.values(space.closest_levels(values)))
