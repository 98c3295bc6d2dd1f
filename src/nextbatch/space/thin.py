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
NARROW = 1e-3  # Of the greatest size of a sum.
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
    if len(found := np.vstack([found, *_splices(space, rng, [20_000])])) == 0:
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
    cells = 1_000_000 // len(space.sizes)
    drawn = space.draw(cells // 8, rng, pruned=True)
    yield drawn[space.valid(drawn)]
    yield from _splices(space, rng, [cells, 4 * cells])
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
    """Move designs that break a rule back to it, in place, by Newton's method along single variables."""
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
    return levels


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


def _splices(space: "Space", rng: np.random.Generator, counts: list[int]) -> Iterator[np.ndarray]:
    """Meets equalities and narrow windows in the middle: the head of one draw, and the tail of another that
    fits it. So n draws try n² designs."""
    rules, grid = space.rules, space.grid
    key, target = np.zeros(len(space.sizes)), 0.0  # One sum, which is near its target only if all are.
    for row, (weights, limit) in enumerate(zip(rules.weights, rules.limits, strict=True)):
        if not (size := np.abs(weights).max()):
            continue
        sizes = np.maximum(np.abs(rules.weights[:row]).max(axis=1), 1e-300)
        opposite = np.abs(rules.weights[:row] / sizes[:, None] + weights / size).max(axis=1) < 1e-9
        for floor in -rules.limits[:row][opposite] / sizes[opposite] * size:
            if limit - floor < NARROW:
                factor = rng.uniform(1, 2) / max(limit - floor, 1e-10)
                key, target = key + factor * weights, target + factor * (limit + floor) / 2
    if len(involved := np.flatnonzero(key)) < 2:
        return
    variety = np.cumsum(np.log([grid.axes[column].allowed.sum() for column in involved]))
    cut = involved[1 + np.abs(variety[:-1] - variety[-1] / 2).argmin()]
    for count in counts:
        drawn = space.draw(count, rng, pruned=True)
        if drawn.min() < 0:
            return
        terms = np.nan_to_num(space.values(drawn)) * key
        for blend in grid.blends:  # A mixture that is cut must still add up.
            if blend.columns.start < cut < blend.columns.stop:
                terms[:, blend.columns] += 100 * drawn[:, blend.columns]
                terms[:, 0] -= 100 * blend.total
        wanted, tails = target - terms[:, :cut].sum(axis=1), terms[:, cut:].sum(axis=1)
        order = np.argsort(tails)
        nearest = order[np.searchsorted((tails[order][1:] + tails[order][:-1]) / 2, wanted)]
        fits = np.abs(tails[nearest] - wanted) <= len(rules.limits)
        spliced = np.hstack([drawn[fits, :cut], drawn[nearest[fits], cut:]])
        yield spliced[space.valid(spliced)]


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
