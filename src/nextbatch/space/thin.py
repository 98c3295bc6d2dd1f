"""Finds designs where few obey the rules that counting cannot heed: in a thin or a curved region."""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from nextbatch.errors import InputError

if TYPE_CHECKING:
    from nextbatch.space.space import Space

FEW_ANCHORS = 16
ENOUGH_ANCHORS = 48
DESCENT_STEPS = 400
PROJECTIONS = 3
DIRECTIONS = 2
MOST_RULES_TRIED = 25  # Each is taken away in turn, to see which conflict.


def find_anchors(space: "Space") -> np.ndarray:
    """Some feasible designs to walk from. Raises, naming the conflict, if there is none."""
    rng = np.random.default_rng(0)
    drawn = space.draw(256 if space.rules else 1, rng, pruned=True)
    found = drawn[space.valid(drawn)]
    if len(found) >= min(len(drawn), FEW_ANCHORS):
        return found
    if drawn.min() >= 0:
        drawn = project(space, drawn)
        found = drawn[space.valid(drawn)]
    if not len(found):
        found = _solved(space, can_be_built=drawn.min() >= 0)
    for chunk in chain([found], search(space, rng)):
        found = np.unique(np.vstack([found, chunk]), axis=0)
        if len(found) >= ENOUGH_ANCHORS:
            return found
    if not len(found := np.vstack([found, *space.listing.chunks])):
        raise _conflict(space)
    return found


def search(space: "Space", rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Chunks of feasible designs, by ways that take more and more work."""
    drawn = space.draw(100_000 // len(space.sizes), rng, pruned=True)
    yield drawn[space.valid(drawn)]
    drawn = project(space, drawn[:4096])
    yield drawn[space.valid(drawn)]
    starts = drawn[np.argsort(space.excess(drawn))[:64]]
    for steps in (DESCENT_STEPS // 20, DESCENT_STEPS // 4):
        reached = descend(space, starts, rng, steps)
        yield reached[space.valid(reached)]


def descend(space: "Space", levels: np.ndarray, rng: np.random.Generator, steps: int) -> np.ndarray:
    """Move each design that breaks a rule towards obeying, in place."""
    excess = space.excess(levels)
    for _ in range(steps):
        broken = np.flatnonzero(excess)
        if not len(broken):
            break
        moved = space.nudge(np.repeat(levels[broken], 8, axis=0), rng)
        moved_excess = space.excess(moved)
        best = 8 * np.arange(len(broken)) + moved_excess.reshape(-1, 8).argmin(axis=1)
        better = moved_excess[best] <= excess[broken]
        levels[broken[better]], excess[broken[better]] = moved[best[better]], moved_excess[best[better]]
    return levels


def project(space: "Space", levels: np.ndarray) -> np.ndarray:
    """Move designs that break a rule back to it, in place, with no search."""
    if space.uncounted:
        _follow_slopes(space, levels)
    if space.lattice and len(broken := np.flatnonzero(excess := space.excess(levels))):
        moved = space.build_near(np.clip(space.lattice.nearest(levels[broken]), 0, space.sizes - 1))
        better = space.excess(moved) < excess[broken]
        levels[broken[better]] = moved[better]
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
    for _ in range(PROJECTIONS if columns else 0):
        if not len(broken := np.flatnonzero(excess)):
            break
        rows = np.repeat(broken, DIRECTIONS)
        starts, along = levels[rows], _directions(space, levels[rows], np.array(columns), rng)
        probes = np.clip(starts + along, 0, space.sizes - 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            lengths = np.nan_to_num(excess[rows] / (excess[rows] - space.excess(probes)), posinf=0, neginf=0)
        lengths += np.sign(lengths) * rng.random(len(rows))  # Past the edge, and into the region.
        moved = space.build_near(np.clip(starts + along * lengths[:, None], 0.0, space.sizes - 1.0))
        moved_excess = space.excess(moved)
        best = DIRECTIONS * np.arange(len(broken)) + moved_excess.reshape(-1, DIRECTIONS).argmin(axis=1)
        better = moved_excess[best] < excess[broken]
        levels[broken[better]], excess[broken[better]] = moved[best[better]], moved_excess[best[better]]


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


def _solved(space: "Space", can_be_built: bool) -> np.ndarray:
    """The solver's design, if that obeys every rule. Raises if it can prove that there is none."""
    from nextbatch.space.conflicts import find_design  # The solver takes long to load.

    design = find_design(space.spec, space.grid, space.rules, space.pins)
    if not can_be_built:
        raise _conflict(space)
    designs = np.reshape([] if design is None else design, (-1, len(space.sizes))).astype(np.int64)
    return designs[space.valid(designs)]


def _conflict(space: "Space") -> InputError:
    """Names the rules without which a design is found."""
    from nextbatch.space.conflicts import conflict, limits_on

    lines = space.rules.lines
    for line in lines[:MOST_RULES_TRIED] if len(lines) > 1 else ():
        fewer = type(space)(space.spec, space.pins, only=[other for other in lines if other != line])
        if not _has_design(fewer, by_listing=space.listing.is_whole):
            lines = fewer.rules.lines
    limits = limits_on(space.spec, space.rules.read_by(lines), space.pins)
    return conflict(lines + limits, proven=space.listing.is_whole)


def _has_design(space: "Space", by_listing: bool) -> bool:
    rng = np.random.default_rng(0)
    drawn = space.draw(2048, rng, pruned=True)
    if drawn.min() < 0 or space.valid(drawn).any():
        return bool(drawn.min() >= 0)
    if by_listing:
        return any(map(len, space.listing.chunks)) or not space.listing.is_whole
    nearest = drawn[np.argsort(space.excess(drawn))[:32]]
    return bool(space.valid(descend(space, nearest, rng, DESCENT_STEPS // 20)).any())
