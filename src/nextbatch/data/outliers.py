"""A quick screen for results that are out of line with their neighbours. It needs NumPy alone.

Every typing error that is ever reported has passed this screen first. So an ask fits an extra model only when
the screen finds something, and `status` knows what to keep out of the best without loading one.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from nextbatch.data.history import History
from nextbatch.spec.schema import Spec
from nextbatch.spec.sections import Target

LEAST_RESULTS = 6
MOST_ROWS, EXTREMES = 2000, 25
NEIGHBOURS = 3  # Their median outvotes one that is itself mistyped.
USUAL_SHARE, UNUSUAL = 0.8, 2.5  # A miss is unusual at this many times that which this share stay within.
LEAST_FACTOR = 4  # A slipped decimal point is a factor of 10, less the neighbours' own error.
SAME = 1e-5  # A squared distance that is only rounding.
ISOLATED, LONG_TAIL = 2, 3
STRAY_GAP, STRAY_LOG_GAP, MOST_STRAYS = 5, 2, 3


class Outlier(NamedTuple):
    row: int
    column: int
    stray: bool  # Far outside all the other results, and not only its neighbours'.
    isolation: float  # The distance to the nearest other recipe, where the usual one counts 1.


def outliers(spec: Spec, history: History) -> list[Outlier]:
    """Finds those of our own results that are out of line, and that no similar recipe bears out."""
    found = []
    neighbourhoods: dict[bytes, Neighbourhood] = {}
    for column, name in enumerate(spec.targets):
        rows = rows_to_examine(np.where(history.ours, history.results[:, column], np.nan))
        if len(rows) < LEAST_RESULTS or name not in spec.measured:
            continue
        if (key := rows.tobytes()) not in neighbourhoods:
            neighbourhoods[key] = Neighbourhood(spec, history.values[rows])
        around, results = neighbourhoods[key], history.results[rows, column]
        expected = np.sort(results[around.nearest], axis=1)[:, NEIGHBOURS // 2]
        strays, out_of_line = _strays(results), _out_of_line(results, expected)
        # No factor can be worked out against neighbours that are mostly bounds, such as `<1`.
        exact = np.isnan(history.bounds[rows, column, 0])
        out_of_line &= exact[around.nearest].mean(axis=1) > 0.5
        strays &= exact.mean() > 0.5
        if not (strays | out_of_line).any():
            continue
        # A search gathers round its best, and leaves its poor results behind in a long tail.
        poor, long_tail = _poor_side(spec.targets[name], results)
        isolated = around.isolation > ISOLATED
        strays &= ~(poor & isolated)
        out_of_line &= ~(poor & long_tail)
        for entry in np.flatnonzero((strays | out_of_line) & exact).tolist():
            gap = abs(results[entry] - (np.median(results) if strays[entry] else expected[entry]))
            if not (np.abs(results[around.close_to(entry)] - results[entry]) < gap / 3).any():
                found.append(
                    Outlier(int(rows[entry]), column, bool(strays[entry]), float(around.isolation[entry]))
                )
    return found


def rows_to_examine(results: np.ndarray) -> np.ndarray:
    """Picks all rows that have a result; of very many, the latest, the extremes and a draw from the rest."""
    rows = np.flatnonzero(np.isfinite(results))
    if len(rows) <= MOST_ROWS:
        return rows
    ranked = rows[np.argsort(results[rows])]
    # A row's lot does not depend on the length of the table, so a new result changes little of the draw.
    drawn = rows[np.argsort(np.random.default_rng(0).random(len(results))[rows])[: MOST_ROWS // 2]]
    return np.unique(np.r_[ranked[:EXTREMES], ranked[-EXTREMES:], drawn, rows[-MOST_ROWS // 4 :]])


class Neighbourhood:
    """The distances among some designs. A variable's measured range counts 1, as does another label."""

    def __init__(self, spec: Spec, values: np.ndarray) -> None:
        labels = [spec.variables.index(name) for name, setting in spec.settings.items() if setting.labels]
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        points = ((values - (low + high) / 2) / np.where(high > low, high - low, 1)).astype(np.float32)
        points[np.isnan(points)] = points[:, labels] = 0
        lengths = (points**2).sum(axis=1)
        self.squares = squares = points @ (-2 * points.T)
        squares += lengths
        squares += lengths[:, None]
        for column in labels:
            squares += values[:, column, None] != values[:, column]
        np.fill_diagonal(squares, np.inf)

        each, taken = np.arange(len(values)), []
        for _ in range(NEIGHBOURS):  # Each is struck out in turn and put back, which spares a large copy.
            taken.append((nearest := squares.argmin(axis=1), squares[each, nearest]))
            squares[each, nearest] = np.inf
        for nearest, square in reversed(taken):
            squares[each, nearest] = square
        self.nearest = np.column_stack([nearest for nearest, _ in taken])

    @cached_property
    def isolation(self) -> np.ndarray:
        """Each design's distance to its nearest neighbour, over the median of those that are not repeats."""
        squares = self.squares[np.arange(len(self.nearest)), self.nearest[:, 0]].clip(0)
        apart = np.sort(squares[squares > SAME])
        return np.sqrt(squares / apart[len(apart) // 2]) if len(apart) else np.zeros(len(squares))

    def close_to(self, entry: int) -> np.ndarray:
        """Marks a design's repeats, and its nearest neighbour if that is nearer than usual."""
        close = self.squares[entry] <= SAME
        close[self.nearest[entry, 0]] |= self.isolation[entry] <= 1
        return close


def _poor_side(target: Target, results: np.ndarray) -> tuple[np.ndarray, bool]:
    """Marks the worse half of the results, and says whether it reaches much further than the better half."""
    goal = target.goal or ("min" if target.at_least is None and target.at_most is not None else "max")
    losses = np.abs(results - goal) if isinstance(goal, float) else results if goal == "min" else -results
    ordered = np.sort(losses)
    middle, tenth = ordered[len(ordered) // 2], max(len(ordered) // 10, 2)
    return losses > middle, ordered[-1 - tenth] - middle > LONG_TAIL * (middle - ordered[0])


def _out_of_line(results: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Marks what is unusually far off both as a difference and as a factor, or has the other sign."""

    def unusual(misses: np.ndarray) -> np.ndarray:
        return misses > UNUSUAL * np.sort(misses)[int(USUAL_SHARE * (len(misses) - 1))]

    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = results / expected
        factors = np.abs(np.log(np.abs(ratios)))
    factors[~np.isfinite(factors)] = 0  # No slip makes a zero, or is made of one.
    flipped = (ratios < 0) & (min((results < 0).sum(), (results > 0).sum()) <= MOST_STRAYS)
    return unusual(np.abs(results - expected)) & (
        flipped | (unusual(factors) & (factors > np.log(LEAST_FACTOR)))
    )


def _strays(results: np.ndarray) -> np.ndarray:
    """Marks the few results, if any, that lie together, many times the span of all the others away.

    The end of a long tail does so too, but not on a logarithmic scale that starts at the other end.
    """
    middle = np.sort(results)[len(results) // 2]
    distances = np.abs(results - middle)
    order = np.argsort(-distances)
    for count in range(min(MOST_STRAYS, len(results) // LEAST_RESULTS), 0, -1):
        least, rest = distances[order[count - 1]], results[order[count:]]
        low, high = rest.min(), rest.max()
        if least - distances[order[count]] > STRAY_GAP * (high - low) > 0 and distances[order[0]] < 3 * least:
            behind = middle - low if results[order[0]] > middle else high - middle
            # The gap, as a factor, beside the factor by which the rest reaches beyond its middle.
            if (least + behind) / (high - low) * (behind / (high - low)) ** STRAY_LOG_GAP > 1:
                return distances >= least
    return np.zeros(len(results), bool)
