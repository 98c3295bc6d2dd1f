"""What every benchmark problem offers to every method.

A design is a point of the unit cube, and every goal is minimised.
"""

from abc import ABC, abstractmethod

import numpy as np


class Problem(ABC):
    spec: dict  # The same problem as nextbatch's users would write it.
    width: int  # Coordinates of a point.
    first_count: int
    budget: int  # First designs included.
    batch = 1
    noise = 0.0  # Standard deviation of a measurement.
    reference = None  # Of the hypervolume, where there are several goals.

    @abstractmethod
    def sample(self, count, rng):
        """Distinct designs, chosen at random."""

    @abstractmethod
    def settle(self, point, tried, rng):
        """A design close to any point, and not among those tried."""

    @abstractmethod
    def truth(self, points):
        """Values without noise: (points, goals)."""

    @abstractmethod
    def designs(self, points):
        """Points as dicts in the units of the spec."""

    @abstractmethod
    def points(self, frame):
        """The designs of a DataFrame as points. One that the problem does not allow is an error."""

    @abstractmethod
    def curve(self, points):
        """What is kept of a finished run."""

    @property
    def signs(self):
        """What turns values to minimise into the spec's targets."""
        return np.array([-1 if target["goal"] == "max" else 1 for target in self.spec["targets"].values()])


def among(points, tried):
    """Which points have been tried."""
    known = {point.tobytes() for point in tried}
    return np.array([point.tobytes() in known for point in points], dtype=bool)
