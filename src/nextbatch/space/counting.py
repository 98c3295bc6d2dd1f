"""Counts the ways to complete a design, backwards from its last variable.

The counts give exact masks and uniform samples without listing any design. They are kept as logarithms,
since they outgrow any integer. Linear rules get the least that the variables still to come must add.
"""

from typing import NamedTuple

import numpy as np

from nextbatch.errors import InputError
from nextbatch.space.grid import Axis, Blend, Grid

MOST_CELLS = 30_000_000


class Tables(NamedTuple):
    """v: variable, l: level, r: steps left of v's mixture, p: its parts present so far, k: linear rule."""

    sizes: np.ndarray  # [v]
    values: np.ndarray  # [v, l]
    log_weight: np.ndarray  # [v, l]; -inf where the level is not allowed
    opens: np.ndarray  # [v] the steps to share out from here; 0 for a setting, -1 inside a mixture
    is_part: np.ndarray  # [v]
    counted: np.ndarray  # [v] whether p is tracked
    leader: np.ndarray  # [v] the earlier variable that v is skipped with, or -1
    log_ways: np.ndarray  # [v, r, p] completions of the mixture after v
    rule_weights: np.ndarray  # [k, v]
    rule_room: np.ndarray  # [k, v, r] the most that the variables up to v may add up to


def _window(combine: np.ufunc, empty: float, table: np.ndarray, axis: Axis) -> np.ndarray:
    """For each r, `table[r - level]` combined over the part's allowed levels above 0.

    Running totals within blocks, from both ends, do this in linear time and with no subtraction.
    """
    levels = np.flatnonzero(axis.allowed[1:]) + 1
    if not len(levels):
        return np.full_like(table, empty)
    rows, width = len(table), len(levels)
    padded = np.full((-(-(rows + levels[-1]) // width) * width, *table.shape[1:]), empty)
    padded[levels[-1] : levels[-1] + rows] = table
    blocks = padded.reshape(-1, width, *table.shape[1:])
    to_end = combine.accumulate(blocks[:, ::-1], axis=1)[:, ::-1].reshape(padded.shape)
    from_start = combine.accumulate(blocks, axis=1)
    from_start[:, -1] = empty  # A window that is a whole block is all in `to_end`.
    return combine(to_end[:rows], from_start.reshape(padded.shape)[width - 1 : width - 1 + rows])


def _is_counted(blend: Blend) -> bool:
    return blend.min_present > 1 or blend.max_present < blend.columns.stop - blend.columns.start


def _count_ways(grid: Grid, blend: Blend, log_ways: np.ndarray) -> None:
    counted = _is_counted(blend)
    ways = np.full((blend.total + 1, log_ways.shape[2]), -np.inf)
    ways[0, slice(blend.min_present, blend.max_present + 1) if counted else 0] = 0
    for column in reversed(range(blend.columns.start, blend.columns.stop)):
        log_ways[column] = -np.inf
        log_ways[column, : blend.total + 1] = ways
        axis = grid.axes[column]
        with_part = np.roll(ways, -1, axis=1) if counted else ways
        if counted:
            with_part[:, -1] = -np.inf
        present = _window(np.logaddexp, -np.inf, with_part, axis)
        ways = np.logaddexp(ways, present) if axis.allowed[0] else present


def _rule_room(grid: Grid, weights: np.ndarray, limit: float, steps: int) -> np.ndarray:
    room = np.full((len(grid.axes), steps), -np.inf)
    blend_at = {blend.columns.stop - 1: blend for blend in grid.blends}
    column = len(grid.axes) - 1
    while column >= 0:
        if blend := blend_at.get(column):
            left = np.arange(blend.total + 1)
            least = np.where(left == 0, 0.0, np.inf)
            for part in reversed(range(blend.columns.start, blend.columns.stop)):
                axis = grid.axes[part]
                room[part, : blend.total + 1] = limit - least
                slope = weights[part] * (axis.values[1] if len(axis.values) > 1 else 0) * left
                present = slope + _window(np.minimum, np.inf, least - slope, axis)
                least = np.minimum(least, present) if axis.allowed[0] else present
            limit, column = limit - least[-1], blend.columns.start - 1
        else:
            axis = grid.axes[column]
            room[column, 0] = limit
            limit, column = limit - (weights[column] * axis.values[axis.allowed]).min(), column - 1
    return room


def count_completions(grid: Grid, rule_weights: np.ndarray, rule_limits: np.ndarray) -> Tables:
    count = len(grid.axes)
    sizes = np.array([len(axis.values) for axis in grid.axes])
    steps = max((blend.total for blend in grid.blends), default=0) + 1
    presences = max((blend.max_present for blend in grid.blends if _is_counted(blend)), default=0) + 1
    if count * steps * (presences + len(rule_limits)) > MOST_CELLS:
        raise InputError(
            "The mixture is too finely divided for this many parts and rules: use a larger step."
        )

    values, log_weight = np.zeros((count, sizes.max())), np.full((count, sizes.max()), -np.inf)
    for column, axis in enumerate(grid.axes):
        values[column, : sizes[column]] = axis.values
        log_weight[column, np.flatnonzero(axis.allowed)] = 0

    leader = np.full(count, -1)
    for first, *followers in grid.skip_groups:
        leader[followers] = first
        for column in followers:
            log_weight[first, 0] += log_weight[column, 0]
            log_weight[first, 1:] += np.logaddexp.reduce(log_weight[column, 1:])

    opens, is_part, counted = np.zeros(count, int), np.zeros(count, bool), np.zeros(count, bool)
    log_ways = np.zeros((count, steps, presences))
    for blend in grid.blends:
        opens[blend.columns], is_part[blend.columns], counted[blend.columns] = -1, True, _is_counted(blend)
        opens[blend.columns.start] = blend.total
        _count_ways(grid, blend, log_ways)

    with np.errstate(invalid="ignore"):  # Infinite where a mixture cannot be made at all.
        rooms = [_rule_room(grid, *rule, steps) for rule in zip(rule_weights, rule_limits, strict=True)]
    rule_room = np.array(rooms).reshape(len(rooms), count, steps)
    return Tables(
        sizes, values, log_weight, opens, is_part, counted, leader, log_ways, rule_weights.copy(), rule_room
    )
