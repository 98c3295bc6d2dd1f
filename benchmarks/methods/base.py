"""The interface of a method, and random choice."""

from abc import ABC, abstractmethod

import numpy as np

from benchmarks.problems.base import among


class Method(ABC):
    def __init__(self, problem, seed):
        self.problem = problem
        self.rng = np.random.default_rng([seed, 2])
        self.points = np.empty((0, problem.width))
        self.values = np.empty((0, len(problem.signs)))

    def tell(self, points, values):
        self.points = np.vstack([self.points, points])
        self.values = np.vstack([self.values, values])

    @abstractmethod
    def ask(self, count):
        """The next designs: at least one, and at most `count`."""

    def settled(self, wishes):
        """Untried designs for the points that a peer asks for, so that it wastes nothing on repeats."""
        designs = []
        for wish in wishes:
            designs.append(self.problem.settle(wish, [*self.points, *designs], self.rng))
        return np.array(designs)


class Random(Method):
    def ask(self, count):
        # Nudging a repeat to its neighbour would favour the dense parts of a table.
        drawn = self.problem.sample(count, self.rng)
        while among(drawn, self.points).any():
            drawn = self.problem.sample(count, self.rng)
        return drawn
