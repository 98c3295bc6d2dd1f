"""Finds designs where few obey the rules that counting cannot heed: in a thin or a curved region."""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from nextbatch.errors import InputError
from nextbatch.space.thin.moving import descend, project

if TYPE_CHECKING:
    from nextbatch.space.space import Space

FEW_ANCHORS = 16
ENOUGH_ANCHORS = 48
SHORT_DESCENT, LONG_DESCENT = 20, 100  # In steps.
SMALL_GRID = 20_000  # So few designs are listed sooner than searched.
MANY_TERMS = 500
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
    is_small = np.prod(space.sizes, dtype=float) <= SMALL_GRID
    for chunk in chain([found], () if is_small else search(space, rng)):
        found = np.unique(np.vstack([found, chunk]), axis=0)
        if len(found) >= ENOUGH_ANCHORS:
            return found
    if not len(found := np.vstack([found, *space.listing.chunks])):
        raise _conflict(space)
    return found


def search(space: "Space", rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Chunks of feasible designs, by ways that take more and more work."""
    count = min(
        100_000 // len(space.sizes), 50_000_000 // int(space.sizes.sum())
    )  # A draw weighs every level.
    drawn = space.draw(max(count, 64), rng, pruned=True)
    yield drawn[space.valid(drawn)]
    drawn = project(space, drawn[:4096])
    yield drawn[space.valid(drawn)]
    starts = drawn[np.argsort(space.excess(drawn))[:64]]
    for steps in (SHORT_DESCENT, LONG_DESCENT):
        reached = descend(space, starts, rng, _affordable(space, steps))
        yield reached[space.valid(reached)]


def _affordable(space: "Space", steps: int) -> int:
    """Fewer steps of a descent where the rules are so long that each is slow."""
    terms = sum(clause.node.terms for clause in space.rules.clauses)
    return max(1, steps * MANY_TERMS // max(terms, MANY_TERMS))


def _solved(space: "Space", can_be_built: bool) -> np.ndarray:
    """The solver's design, if that obeys every rule. Raises if it can prove that there is none."""
    from nextbatch.space.thin.conflicts import find_design  # The solver takes long to load.

    design = find_design(space.spec, space.grid, space.rules, space.pins)
    if not can_be_built:
        raise _conflict(space)
    designs = np.reshape([] if design is None else design, (-1, len(space.sizes))).astype(np.int64)
    return designs[space.valid(designs)]


def _conflict(space: "Space") -> InputError:
    """Names the rules without which a design is found."""
    from nextbatch.space.thin.conflicts import conflict, limits_on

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
    return bool(space.valid(descend(space, nearest, rng, _affordable(space, SHORT_DESCENT))).any())
