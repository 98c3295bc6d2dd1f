"""Finds the best of many candidates without scoring all of them again for each design of a batch."""

import numpy as np

from nextbatch.search.climb import Score
from nextbatch.search.tried import fingerprints

SHORTLIST = 100
MOST_RESCORED = 1500


class Shortlist:
    """Lazy greedy selection. Choosing a design only lowers the others' scores, so an old one is a bound."""

    def __init__(self, candidates: np.ndarray, scores: np.ndarray) -> None:
        order = np.argsort(prints := fingerprints(candidates))
        self._prints, self._bounds = prints[order], scores[order]

    def best_of(self, candidates: np.ndarray, score: Score) -> np.ndarray:
        """Gives the rows that score highest. The candidates must be among those that it was made with."""
        places = np.searchsorted(self._prints, fingerprints(candidates))
        order = np.argsort(-self._bounds[places], kind="stable")[:MOST_RESCORED]
        scored = 0
        while scored < len(order):
            if scored and self._bounds[places[order[:scored]]].max() >= self._bounds[places[order[scored]]]:
                break
            rows = order[scored : 2 * scored + SHORTLIST]
            self._bounds[places[rows]], scored = score(candidates[rows]), scored + len(rows)
        rows = order[:scored]
        return rows[np.argsort(-self._bounds[places[rows]], kind="stable")[:SHORTLIST]]
