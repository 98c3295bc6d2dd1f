"""Searches columns of amounts for those that make up a total."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

_MOST_PARTS = 60
_MOST_COMBINED = 12  # Of so few columns, every subset is tried.


def best_total(sample: np.ndarray) -> tuple[list[int], float] | None:
    """The most columns that make up a total in nearly every row, and vary far more than their sum."""
    sample = sample[sample.any(axis=1)]
    sample = sample[:: len(sample) // 200 + 1]
    if not len(sample):
        return None
    subsets = np.array(list(_subsets(sample)))
    spreads = np.ptp(np.quantile(sample, [0.05, 0.95], axis=0), axis=0)
    fits = []
    for total in (100.0, 1.0):
        misses = np.sort(np.abs(sample @ subsets.T / total - 1), axis=0)
        misses = misses[-1 - len(sample) // 5].round(6)  # A fifth of the rows may be wrong.
        for index in np.flatnonzero(misses <= 0.0101).tolist():
            used = np.flatnonzero(subsets[index])
            if (
                len(used) > 1
                and (len(sample) > 7 or misses[index] < 0.002)
                and misses[index] < 0.06 * np.sort(spreads[used])[-2] / total
            ):
                together = used[-1] - used[0] == len(used) - 1
                fits.append((misses[index], not together, -len(used), used.tolist(), total))
    if not fits:
        return None
    *_, best, total = min(fits)
    return best, total


def _subsets(sample: np.ndarray) -> Iterator[np.ndarray]:
    """Neighbours; the subset that a least-squares fit points to; and, of a few columns, every subset."""
    rows, count = sample.shape
    positions = np.arange(count)
    for first, last in combinations(range(count), 2):
        if last - first < _MOST_PARTS:
            yield (positions >= first) & (positions <= last)
    if rows > count + 2:
        sizes = np.linalg.lstsq(sample, np.ones(rows))[0]
        yield from (np.abs(sizes * total - 1) < 0.3 for total in (100, 1))
    if rows >= 5 and count <= _MOST_COMBINED:
        yield from (np.arange(2**count)[:, None] >> positions & 1).astype(bool)
