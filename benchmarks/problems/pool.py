"""A table of real experiments, replayed as a pool of recipes to choose from."""

import numpy as np
import pandas as pd

from benchmarks.problems.base import Problem, among


class Pool(Problem):
    first_count = 10
    budget = 60

    def __init__(self, table, goal, parts=(), unit="%"):
        """The table's last column is the target. `parts` names the columns that form a mixture."""
        *self.variables, target = table.columns
        recipes = table.round(dict.fromkeys(self.variables, 6)).groupby(self.variables)[target].mean()
        self.recipes = recipes.index.to_frame(index=False)
        self.spec = {
            "settings": {name: _setting(self.recipes[name]) for name in self.variables if name not in parts},
            "targets": {target: {"goal": goal}},
        }
        if parts:
            bounds = {name: [0.0, float(np.ceil(self.recipes[name].max()))] for name in parts}
            self.spec["mixtures"] = {"mixture": {"unit": unit, "parts": bounds}}
        self.values = recipes.to_numpy() * self.signs
        self.encoded = pd.get_dummies(self.recipes, dtype=float)
        self.all = self._scale(self.encoded)
        self.width = self.all.shape[1]

    def untried(self, tried):
        return self.all[~among(self.all, tried)]

    def sample(self, count, rng):
        return rng.choice(self.all, count, replace=False)

    def settle(self, point, tried, rng):
        left = self.untried(tried)
        return left[((left - point) ** 2).sum(axis=1).argmin()]

    def truth(self, points):
        return self.values[self._rows(points), None]

    def designs(self, points):
        return self.recipes.iloc[self._rows(points)].to_dict("records")

    def points(self, frame):
        encoded = pd.get_dummies(frame[self.variables], dtype=float)
        return self.all[self._rows(self._scale(encoded.reindex(columns=self.encoded.columns, fill_value=0)))]

    def curve(self, points):
        """For each experiment, the recipes per 10,000 of the table that are better: none of its data."""
        better = (self.values < self.truth(points)).sum(axis=1)
        return (better * 10_000 // len(self.values)).tolist()

    def _scale(self, encoded):
        low, high = self.encoded.min(), self.encoded.max()
        return np.ascontiguousarray(((encoded - low) / (high - low)).to_numpy(float))

    def _rows(self, points):
        from scipy.spatial.distance import cdist

        distances = cdist(points, self.all)
        if not (distances.min(axis=1) < 1e-4).all():
            raise ValueError("a design is not a recipe of the table")
        return distances.argmin(axis=1)


def _setting(column):
    if pd.api.types.is_numeric_dtype(column):
        return {"range": [float(column.min()), float(column.max())]}
    return {"choices": sorted(set(column))}
