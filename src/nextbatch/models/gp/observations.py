"""The results that one Gaussian process learns from, with replicates gathered."""

from dataclasses import dataclass

import numpy as np

from nextbatch.models.encoders import distinct


@dataclass(frozen=True)
class Observations:
    points: np.ndarray  # (recipes, features), each once, in the order first seen
    recipe: np.ndarray  # (results,) the row of `points` that each result belongs to
    results: np.ndarray  # (results,) higher is better
    known_sd: np.ndarray  # (results,) 0 where not known

    @classmethod
    def of(
        cls, points: np.ndarray, results: np.ndarray, known_sd: np.ndarray | None = None
    ) -> "Observations":
        first, recipe = distinct(points)
        known_sd = np.zeros(len(results)) if known_sd is None else np.nan_to_num(known_sd)
        return cls(points[first], recipe, results, known_sd)

    def pooled(self, values: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each recipe's mean and the variance of that mean, which say all that its replicates do."""
        variance = 1 / np.bincount(self.recipe, 1 / variances)
        return variance * np.bincount(self.recipe, values / variances), variance

    def subset(self, most: int) -> "Observations":
        """Keeps at most this many recipes: the best third, and an even draw from the others."""
        if len(self.points) <= most:
            return self
        means, _ = self.pooled(self.results, np.ones(len(self.results)))
        priority = np.random.default_rng(0).random(len(means))
        priority[np.argsort(-means)[: most // 3]] = -1
        kept = np.sort(np.argsort(priority)[:most])
        rows = np.isin(self.recipe, kept)
        recipe = np.searchsorted(kept, self.recipe[rows])
        return Observations(self.points[kept], recipe, self.results[rows], self.known_sd[rows])
