"""A quick screen for results that are out of line with their neighbours. It needs NumPy alone.

Every typing error that is ever reported has passed this screen first. So an ask fits an extra model only when
the screen finds something, and `status` knows what to keep out of the best without loading one.
"""

from typing import NamedTuple

import numpy as np

from nextbatch.data.history import History
from nextbatch.spec.schema import Spec

LEAST_RESULTS = 6
MOST_ROWS, EXTREMES = 2000, 25
NEIGHBOURS = 3  # Their median outvotes one that is itself mistyped.
USUAL_SHARE, UNUSUAL = 0.8, 2.5  # A miss is unusual at this many times that which this share stay within.
LEAST_FACTOR = 4  # A slipped decimal point is a factor of 10, less the neighbours' own error.
STRAY_GAP, STRAY_LOG_GAP, MOST_STRAYS = 5, 2, 3


class Outlier(NamedTuple):
    row: int
    column: int
    stray: bool  # Far outside all the other results, and not only its neighbours'.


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
        strays = _strays(results)
        for entry in np.flatnonzero(strays | _out_of_line(results, expected)).tolist():
            is_bound = not np.isnan(history.bounds[rows[entry], column, 0])
            gap = abs(
                results[entry] - np.median(results) if strays[entry] else results[entry] - expected[entry]
            )
            if not (is_bound or (np.abs(results[around.close_to(entry)] - results[entry]) < gap / 3).any()):
                found.append(Outlier(int(rows[entry]), column, bool(strays[entry])))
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

        left, each = squares.copy(), np.arange(len(values))
        self.nearest = np.empty((len(values), NEIGHBOURS), int)
        for place in range(NEIGHBOURS):
            self.nearest[:, place] = left.argmin(axis=1)
            left[each, self.nearest[:, place]] = np.inf

    def close_to(self, entry: int) -> np.ndarray:
        """Marks a design's repeats, and the others that are as near to it as neighbours usually are."""
        return self.squares[entry] <= max(np.median(self.squares.min(axis=1)), 0) + 1e-5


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
    """Marks the few results, if any, that lie many times the span of all the others away from them.

    The top of a long tail does so too, but not on a logarithmic scale.
    """
    middle = np.sort(results)[len(results) // 2]
    distances = np.abs(results - middle)
    order = np.argsort(-distances)
    for count in range(min(MOST_STRAYS, len(results) // LEAST_RESULTS), 0, -1):
        nearest, rest = order[count - 1], results[order[count:]]
        if distances[nearest] - distances[order[count]] > STRAY_GAP * (rest.max() - rest.min()) > 0:
            largest = np.abs(rest).max()
            if middle and abs(results[nearest]) > largest:
                gap, tail = np.log([abs(results[nearest]) / largest, largest / abs(middle)])
                if gap < STRAY_LOG_GAP * tail:
                    continue
            return distances >= distances[nearest]
    return np.zeros(len(results), bool)
