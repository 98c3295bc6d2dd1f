"""CMA-ES from the best first design, with its default population, restarted when it has converged."""

import cma
import numpy as np

from benchmarks.methods.base import Method


class CmaEs(Method):
    def __init__(self, problem, seed):
        super().__init__(problem, seed)
        self.search = None
        self.generation = []
        self.scores = []

    def ask(self, count):
        if len(self.scores) == len(self.generation):
            self._next_generation()
        return self.settled(self.generation[len(self.scores) :][:count])

    def tell(self, points, values):
        super().tell(points, values)
        if self.search:
            self.scores.extend(values[:, 0])

    def _next_generation(self):
        if self.search:
            self.search.tell(self.generation, self.scores)
        if not self.search or self.search.stop():
            options = {"bounds": [0, 1], "seed": int(self.rng.integers(1, 2**31)), "verbose": -9}
            if self.problem.batch > 1:
                options["popsize"] = self.problem.batch
            start = np.clip(self.points[self.values.argmin()], 0.01, 0.99)
            self.search = cma.CMAEvolutionStrategy(start, 0.2, options)
        self.generation, self.scores = self.search.ask(), []
