"""Moves designs that break a rule into the region where it holds."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from nextbatch.space.space import Space

NUDGES = 8  # Of each design, in one step of a descent.
NEWTON_STEPS = 3
DIRECTIONS = 2  # Of each design, in one of Newton's steps.


def descend(space: "Space", levels: np.ndarray, rng: np.random.Generator, steps: int) -> np.ndarray:
    """Move each design that breaks a rule towards obeying, in place."""
    excess = space.excess(levels)
    for _ in range(steps):
        if not excess.any():
            break
        _take_best(space, levels, excess, space.nudge(np.repeat(levels[excess > 0], NUDGES, axis=0), rng))
    return levels


def project(space: "Space", levels: np.ndarray) -> np.ndarray:
    """Move designs that break a rule back to it, in place, with no search."""
    if space.uncounted:
        _follow_slopes(space, levels)
    if space.lattice and (excess := space.excess(levels)).any():
        wishes = np.clip(space.lattice.nearest(levels[excess > 0]), 0, space.sizes - 1)
        _take_best(space, levels, excess, space.build_near(wishes))
    return levels


def _follow_slopes(space: "Space", levels: np.ndarray) -> None:
    """Newton's method, along one variable at a time."""
    columns = [
        column
        for column in space.rules.read_by(space.rules.lines)
        if space.grid.axes[column].allowed.sum() > 1 and not space.grid.axes[column].labels
    ]
    rng = np.random.default_rng(levels.sum())
    excess = space.excess(levels)
    for _ in range(NEWTON_STEPS if columns else 0):
        if not len(broken := np.flatnonzero(excess)):
            break
        rows = np.repeat(broken, DIRECTIONS)
        starts, along = levels[rows], _directions(space, levels[rows], np.array(columns), rng)
        probes = np.clip(starts + along, 0, space.sizes - 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            lengths = np.nan_to_num(excess[rows] / (excess[rows] - space.excess(probes)), posinf=0, neginf=0)
        lengths += np.sign(lengths) * rng.random(len(rows))  # Past the edge, and into the region.
        moved = space.build_near(np.clip(starts + along * lengths[:, None], 0.0, space.sizes - 1.0))
        _take_best(space, levels, excess, moved)


def _directions(
    space: "Space", levels: np.ndarray, columns: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """One step of one of these variables. In a mixture, a part that is present takes the opposite step."""
    rows, along = np.arange(len(levels)), np.zeros_like(levels)
    in_use = (levels[:, columns] > 0) + 0.2
    column = columns[(rng.random(in_use.shape) * in_use).argmax(axis=1)]
    step = np.where(levels[rows, column] < space.sizes[column] - 1, 1, -1)
    along[rows, column] = step
    for blend in space.grid.blends:
        parts, inside = along[:, blend.columns], along[:, blend.columns].any(axis=1)
        lottery = rng.random(parts.shape) * ((levels[:, blend.columns] > 0) & (parts == 0))
        parts[rows, lottery.argmax(axis=1)] -= step * inside
    return along


def _take_best(space: "Space", levels: np.ndarray, excess: np.ndarray, moved: np.ndarray) -> None:
    """Each design that breaks a rule has some rows of `moved`, and takes the best unless that is worse."""
    broken = np.flatnonzero(excess)
    excesses = space.excess(moved).reshape(len(broken), -1)
    best = np.arange(len(broken)), excesses.argmin(axis=1)
    better = excesses[best] <= excess[broken]
    levels[broken[better]] = moved.reshape(*excesses.shape, -1)[best][better]
    excess[broken[better]] = excesses[best][better]
