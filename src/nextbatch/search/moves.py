"""Steps from feasible designs to others. Each result is (designs, moves, variables) and may break a rule."""

from functools import cache

import numpy as np

from nextbatch.space.space import Space, largest_only

MOST_LEVELS = 52


def free_variables(space: Space) -> np.ndarray:
    return np.flatnonzero([np.count_nonzero(axis.allowed) > 1 for axis in space.grid.axes])


@cache
def _ladder(size: int, rungs: int) -> np.ndarray:
    """Step lengths from one level to a good share of the range, both ways."""
    lengths = np.unique(np.geomspace(1, max(size / 6, 1), rungs).round())
    return np.concatenate([-lengths, lengths])


def reset_variable(space: Space, designs: np.ndarray, column: int, most: int = MOST_LEVELS) -> np.ndarray:
    """One variable at each of its levels, while the rest of its mixture rescales.

    Where it has more than `most`, some are spread evenly and the others lie near the present level.
    """
    allowed = np.flatnonzero(space.grid.axes[column].allowed)
    present = designs[:, column, None]
    if len(allowed) <= most:
        choices = np.broadcast_to(allowed, (len(designs), len(allowed)))
    else:
        near = present + np.append(_ladder(len(allowed), most // 4), 0)
        even = allowed[np.linspace(0, len(allowed) - 1, most - near.shape[1]).astype(int)]
        choices = np.hstack([np.clip(near, 0, allowed[-1]), np.broadcast_to(even, (len(designs), len(even)))])
    wishes = np.repeat(designs[:, None].astype(float), choices.shape[1], axis=1)
    for group, most_present in space.rules.groups:
        if column in group:  # It takes the place of the least of its group.
            rivals = [other for other in group if other != column]
            fewer = largest_only(wishes[:, :, rivals], max(most_present - 1, 0))
            wishes[:, :, rivals] = np.where(choices[:, :, None] > 0, fewer, wishes[:, :, rivals])
    for blend in space.grid.blends:
        if blend.columns.start <= column < blend.columns.stop:
            others = wishes[:, :, blend.columns] + 1e-9  # So that a pure part has something to give way to.
            others[:, :, column - blend.columns.start] = 0
            others *= ((blend.total - choices) / others.sum(axis=2))[:, :, None]
            wishes[:, :, blend.columns] = others
    wishes[:, :, column] = choices
    return _settled(space, wishes)


def transfer(space: Space, designs: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Mass moved from a part that is present to another: a little, a lot or all of it."""
    blend = space.grid.blends[rng.integers(len(space.grid.blends))]
    wishes = np.repeat(designs[:, None].astype(float), count, axis=1)
    parts = wishes[:, :, blend.columns]
    present, lottery = parts > 0, rng.random((2, *parts.shape))
    giver = (lottery[0] * present).argmax(axis=2, keepdims=True)
    np.put_along_axis(lottery[1], giver, -1, axis=2)
    taker = (lottery[1] + present * (rng.random(giver.shape) < 0.5)).argmax(axis=2, keepdims=True)
    held = np.take_along_axis(parts, giver, axis=2)
    amount = np.minimum(held, (held ** rng.uniform(0, 1.3, giver.shape)).round())
    np.put_along_axis(parts, giver, held - amount, axis=2)
    np.put_along_axis(parts, taker, np.take_along_axis(parts, taker, axis=2) + amount, axis=2)
    return _settled(space, wishes)


def stride(
    space: Space, designs: np.ndarray, guides: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Several variables at once, along differences between good designs: the way along a valley."""
    shape = (len(designs), count)
    first, second = guides[rng.integers(len(guides), size=(2, *shape))]
    reach = np.exp(rng.uniform(-2.5, 0.3, (*shape, 1)))
    jiggle = rng.normal(size=(*shape, designs.shape[1])) * (designs[:, None] > 0) * 0.5
    return _settled(space, designs[:, None] + reach * (first - second) + jiggle)


def _settled(space: Space, wishes: np.ndarray) -> np.ndarray:
    return space.settle(wishes.reshape(-1, wishes.shape[2])).reshape(wishes.shape)
