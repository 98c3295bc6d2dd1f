"""Counts the ways to complete a design, backwards from its last variable.

What the variables so far leave open is the steps left of their mixture, and the state of an automaton. The
counts give exact masks and uniform samples without listing any design. They are kept as logarithms, since
they outgrow any integer. Linear rules get the least that the variables still to come must add.
"""

from typing import NamedTuple

import numpy as np

from nextbatch.errors import InputError
from nextbatch.space.counting.automata import Automata, Automaton, Step, runs
from nextbatch.space.grid import Grid

MOST_CELLS = 30_000_000


class Pruning(NamedTuple):
    """The steps of the automata that only prune, in the order of the variables."""

    starts: np.ndarray  # [v] the first step that reads v, and then the number of steps
    steps: (
        np.ndarray
    )  # [step] its automaton, and the start of its classes and of its `follow`, and that width
    packed: np.ndarray
    automata: int


class Tables(NamedTuple):
    """v: variable, l: level, r: steps left of v's mixture, s: state, c: class of levels, k: linear rule."""

    sizes: np.ndarray  # [v]
    values: np.ndarray  # [v, l]; 0 for a blank
    log_weight: np.ndarray  # [v, l]; -inf where the level is not allowed
    opens: np.ndarray  # [v] the steps to share out from here; 0 for a setting, -1 inside a mixture
    is_part: np.ndarray  # [v]
    classes: np.ndarray  # [v, l]
    layout: np.ndarray  # [v] the start and the width of v's table in `log_ways`, then in `follow`
    follow: np.ndarray  # For each v, [s, c]: the state after it, or -1
    log_ways: np.ndarray  # For each v, [r, s]: the completions after it
    rule_weights: np.ndarray  # [k, v]
    rule_room: np.ndarray  # [k, v, r] the most that the variables up to v may add up to
    pruning: Pruning


def _window(combine: np.ufunc, empty: float, table: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """For each r, `table[r - level]` combined over a run of levels.

    Running totals within blocks, from both ends, do this in linear time and with no subtraction.
    """
    rows, width = len(table), len(levels)
    padded = np.full((-(-(rows + levels[-1]) // width) * width, *table.shape[1:]), empty)
    padded[levels[-1] : levels[-1] + rows] = table
    if width == 1:
        return padded[:rows]
    blocks = padded.reshape(-1, width, *table.shape[1:])
    to_end = combine.accumulate(blocks[:, ::-1], axis=1)[:, ::-1].reshape(padded.shape)
    from_start = combine.accumulate(blocks, axis=1)
    from_start[:, -1] = empty  # A window that is a whole block is all in `to_end`.
    return combine(to_end[:rows], from_start.reshape(padded.shape)[width - 1 : width - 1 + rows])


def _count_ways(grid: Grid, steps: list[Step], log_weight: np.ndarray) -> list[np.ndarray]:
    """For each variable, [r, s]."""
    totals = {column: blend.total for blend in grid.blends for column in range(len(grid.axes))[blend.columns]}
    firsts = {blend.columns.start for blend in grid.blends}
    tables, ways = [], np.zeros((1, 1))
    for column, (classes, follow) in reversed(list(enumerate(steps))):
        if (rows := totals.get(column, 0) + 1) > len(ways):  # The last part leaves nothing over.
            ways = np.vstack([ways, np.full((rows - 1, ways.shape[1]), -np.inf)])
        tables.append(ways)
        after = np.column_stack([ways, np.full(rows, -np.inf)])  # For state -1.
        if column in totals:
            ways, allowed = np.full((rows, len(follow)), -np.inf), grid.axes[column].allowed
            for levels in runs(np.where(allowed, classes, -1)):
                if allowed[levels[0]]:
                    following = after[:, follow[:, classes[levels[0]]]]
                    ways = np.logaddexp(ways, _window(np.logaddexp, -np.inf, following, levels))
            ways = ways[-1:] if column in firsts else ways
        else:
            weights = np.bincount(classes, np.exp(log_weight[column, : len(classes)]), follow.shape[1])
            with np.errstate(divide="ignore"):
                ways = np.logaddexp.reduce(after[:, follow] + np.log(weights), axis=2)
    return tables[::-1]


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
                after, least = least - slope, np.full_like(least, np.inf)
                for levels in runs(axis.allowed):
                    if axis.allowed[levels[0]]:
                        least = np.minimum(least, slope + _window(np.minimum, np.inf, after, levels))
            limit, column = limit - least[-1], blend.columns.start - 1
        else:
            axis = grid.axes[column]
            room[column, 0] = limit
            limit -= weights[column] and (weights[column] * axis.values[axis.allowed]).min()
            column -= 1
    return room


def count_completions(
    grid: Grid,
    automata: Automata,
    left_out_weights: dict[int, float],
    rule_weights: np.ndarray,
    rule_limits: np.ndarray,
) -> Tables:
    """Each level counts as 1, but level 0 of the columns in `left_out_weights`."""
    count = len(grid.axes)
    sizes = np.array([len(axis.values) for axis in grid.axes])
    most_left = max((blend.total for blend in grid.blends), default=0) + 1
    if automata.counted.cells(grid) + count * most_left * len(rule_limits) > MOST_CELLS:
        raise InputError(
            "The mixture is too finely divided for this many parts and rules: use a larger step."
        )

    steps = automata.counted.every_step(grid)
    values, log_weight = np.zeros((count, sizes.max())), np.full((count, sizes.max()), -np.inf)
    classes = np.zeros((count, sizes.max()), np.int64)
    for column, axis in enumerate(grid.axes):
        values[column, axis.may_be_blank : sizes[column]] = axis.values[axis.may_be_blank :]
        log_weight[column, np.flatnonzero(axis.allowed)] = 0
        classes[column, : sizes[column]] = steps[column].classes
    for column, weight in left_out_weights.items():
        log_weight[column, 0] += np.log(weight)

    opens, is_part = np.zeros(count, int), np.zeros(count, bool)
    for blend in grid.blends:
        opens[blend.columns], is_part[blend.columns] = -1, True
        opens[blend.columns.start] = blend.total

    log_ways, ways_layout = _packed(_count_ways(grid, steps, log_weight))
    follow, follow_layout = _packed([step.follow for step in steps])
    with np.errstate(invalid="ignore"):  # Infinite where a mixture cannot be made at all.
        rooms = [_rule_room(grid, *rule, most_left) for rule in zip(rule_weights, rule_limits, strict=True)]
    rule_room = np.array(rooms).reshape(len(rooms), count, most_left)
    layout = np.column_stack([*ways_layout, *follow_layout])
    return Tables(
        sizes,
        values,
        log_weight,
        opens,
        is_part,
        classes,
        layout,
        follow,
        log_ways,
        rule_weights.copy(),
        rule_room,
        _pruning(automata.pruning, count),
    )


def _pruning(automata: list[Automaton], count: int) -> Pruning:
    places = sorted((column, index) for index, each in enumerate(automata) for column in each.steps)
    steps = [automata[index].steps[column] for column, index in places]
    tables = [table for step in steps for table in (step.classes[None], step.follow)]
    packed, (starts, widths) = _packed([*tables, np.zeros((1, 1), np.int64)])
    layout = np.array([[index for _, index in places], starts[:-1:2], starts[1::2], widths[1::2]], np.int64)
    firsts = np.searchsorted([column for column, _ in places], np.arange(count + 1))
    return Pruning(firsts, layout.T.copy(), packed, len(automata))


def _packed(tables: list[np.ndarray]) -> tuple[np.ndarray, list[list[int]]]:
    """Tables of different shapes in one array, with the start and the width of each."""
    starts = np.cumsum([0, *(table.size for table in tables[:-1])]).tolist()
    return np.concatenate([table.ravel() for table in tables]), [starts, [table.shape[1] for table in tables]]
