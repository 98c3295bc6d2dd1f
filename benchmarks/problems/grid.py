"""A function on a grid, whose first variables may be the parts of a mixture."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.problems.base import Problem, among


@dataclass
class Grid(Problem):
    spec: dict
    levels: dict  # Each variable's values, ascending.
    function: object  # (designs, variables) values -> values to minimise
    parts: int = 0
    total: int = 0  # The steps that the parts share.
    optimum: float = 0.0  # Taken off in curves, and never shown to a method.
    noise: float = 0.0
    reference: tuple | None = None
    first_count: int = 20
    budget: int = 220
    batch: int = 1

    def __post_init__(self):
        self.width = len(self.levels)
        self.top = np.array([len(values) - 1 for values in self.levels.values()])
        settings = self.spec.get("settings", {})
        # A label's levels are its place among the choices.
        self.labels = {name: each["choices"] for name, each in settings.items() if "choices" in each}

    def sample(self, count, rng):
        points = []
        while len(points) < count:
            steps = rng.integers(self.top + 1).astype(float)
            if self.parts:
                steps[: self.parts] = rng.dirichlet(np.ones(self.parts)) * self.total
            if (steps <= self.top).all():
                points.append(self.settle(steps / self.top, points, rng))
        return np.array(points)

    def settle(self, point, tried, rng):
        design = self.nearest(point)
        while among([design], tried)[0]:
            design = rng.choice(self.neighbours(design))
        return design

    def nearest(self, point):
        steps = np.clip(point, 0, 1) * self.top
        if self.parts:
            steps[: self.parts] = self._fill(steps[: self.parts])
        return np.rint(steps).astype(int) / self.top

    def neighbours(self, design):
        """The designs one step away. In a mixture, one part gives that step to another."""
        axes = np.eye(self.width, dtype=int)
        swaps = [axes[i] - axes[j] for i in range(self.parts) for j in range(self.parts) if i != j]
        steps = self._steps(design) + np.array([*swaps, *axes[self.parts :], *-axes[self.parts :]])
        return steps[((steps >= 0) & (steps <= self.top)).all(axis=1)] / self.top

    def truth(self, points):
        return np.reshape(self.function(self._values(points)), (len(points), -1))

    def designs(self, points):
        frame = pd.DataFrame(self._values(points), columns=list(self.levels))
        named = {name: np.take(choices, frame[name].astype(int)) for name, choices in self.labels.items()}
        return frame.assign(**named).to_dict("records")

    def points(self, frame):
        codes = {name: frame[name].map(choices.index) for name, choices in self.labels.items()}
        given = frame.assign(**codes)[list(self.levels)].to_numpy(float)
        columns = zip(given.T, self.levels.values(), strict=True)
        steps = np.array([np.abs(column[:, None] - values).argmin(axis=1) for column, values in columns]).T
        on_grid = np.allclose(self._values(steps / self.top), given)
        if not on_grid or (steps[:, : self.parts].sum(axis=1) != self.total).any():
            raise ValueError(f"a design is off the grid:\n{frame}")
        return steps / self.top

    def curve(self, points):
        """[experiments, score] at each improvement. The score is the best value, or minus the hypervolume."""
        truth = self.truth(points)
        if self.reference:
            from moocore import hypervolume

            scores = [-hypervolume(truth[: row + 1], ref=self.reference) for row in range(len(truth))]
        else:
            scores = np.minimum.accumulate(truth[:, 0]) - self.optimum
        kept = [float(f"{score:.7g}") for score in scores]
        later = [
            count for count in range(self.first_count + 1, len(kept) + 1) if kept[count - 1] < kept[count - 2]
        ]
        return [[count, kept[count - 1]] for count in [self.first_count, *later]]

    def _steps(self, points):
        return np.rint(points * self.top).astype(int)

    def _values(self, points):
        columns = zip(self.levels.values(), self._steps(points).T, strict=True)
        return np.array([values[steps] for values, steps in columns]).T

    def _fill(self, amounts):
        """Whole amounts in nearly these proportions that make the total and keep their bounds."""
        top = self.top[: self.parts]
        amounts = amounts + 1e-6  # Absent parts must be able to grow when all the others are full.
        amounts = np.minimum(amounts * self.total / amounts.sum(), top)
        for _ in top:
            free = amounts < top
            # Full parts can make the total by themselves, which leaves the others at 0.
            amounts[free] *= (self.total - amounts[~free].sum()) / (amounts[free].sum() or 1)
            amounts = np.minimum(amounts, top)
        whole = np.floor(amounts)
        whole[np.argsort(whole - amounts)[: round(self.total - whole.sum())]] += 1
        return whole


def evenly(low, high, step):
    return np.arange(low, high + step / 2, step).round(10)


def box(function, dimensions, low=-5.0, high=5.0, goals=1, **settings):
    """A function with 51 levels on each axis."""
    names = [f"x{axis + 1}" for axis in range(dimensions)]
    spec = {
        "settings": {name: {"range": [low, high], "step": (high - low) / 50} for name in names},
        "targets": {f"y{goal + 1}": {"goal": "min"} for goal in range(goals)},
    }
    return Grid(spec, dict.fromkeys(names, np.linspace(low, high, 51).round(10)), function, **settings)
