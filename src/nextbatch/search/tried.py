"""The set of designs that are not to be proposed again."""

import numpy as np

from nextbatch.data.history import History


class Tried:
    def __init__(self, history: History) -> None:
        planned = history.planned[np.isfinite(history.planned).any(axis=1)]
        self._prints = np.unique(fingerprints(np.vstack([history.values, planned])))

    def lacks(self, values: np.ndarray) -> np.ndarray:
        if not len(self._prints):
            return np.ones(len(values), bool)
        prints = fingerprints(values)
        return self._prints.take(np.searchsorted(self._prints, prints), mode="clip") != prints

    def add(self, values: np.ndarray) -> None:
        prints = fingerprints(values[None])
        self._prints = np.insert(self._prints, np.searchsorted(self._prints, prints), prints)


def fingerprints(values: np.ndarray) -> np.ndarray:
    """A number for each design, the same where values agree to ten digits, as after a spreadsheet."""
    bits = ((values + 0.0).view(np.uint64) + (1 << 15)) >> 16
    bits = (bits ^ (np.arange(bits.shape[1], dtype=np.uint64) << 48)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> 29)) * np.uint64(0xBF58476D1CE4E5B9)
    return (bits ^ (bits >> 32)).sum(axis=1)
