"""Rules as automata that read a design one variable at a time. Counting can then heed them exactly.

A state is what a rule needs to remember of the variables so far, such as how many of a group are present or
which base was chosen. Levels that a rule cannot tell apart are one class.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nextbatch.space.grid import Axis, Grid, MixtureGrid
from nextbatch.space.rules import Clause
from nextbatch.spec.language import tree
from nextbatch.spec.language.evaluation import evaluate, judge
from nextbatch.spec.language.tree import Node

MOST_ARCS = 300_000  # From the states before one variable.
MOST_JOINT_ARCS = 100_000  # The same, where automata are joined and neither has as many.
MOST_WORK = 4_000_000  # Cells that counting has to combine. A rule that needs more is checked afterwards.
MOST_MISSES = 12  # Clauses that do not fit, after which no more are tried.
CHUNK = 8192

Tally = dict[int, np.ndarray]  # A sum to keep: what each level of each column adds to it.


class Step(NamedTuple):
    classes: np.ndarray  # [level]
    follow: np.ndarray  # [state, class]: the next state, or -1 where no design goes on


@dataclass(frozen=True)
class Automaton:
    """It starts and ends in state 0, and stays as it is at a column for which it has no step."""

    steps: dict[int, Step]  # By column, ascending.

    @property
    def arcs(self) -> int:
        return sum(step.follow.size for step in self.steps.values())

    def every_step(self, grid: Grid) -> list[Step]:
        steps, states = [], 1
        for column, axis in reversed(list(enumerate(grid.axes))):
            steps.append(self.steps.get(column) or _staying(len(axis.values), states))
            states = len(steps[-1].follow)
        return steps[::-1]

    def cells(self, grid: Grid, by_run: bool = False) -> int:
        """The size of the tables of counts or, `by_run`, the work of filling them."""
        steps = self.every_step(grid)
        return self.arcs + sum(
            (blend.total + 1) * len(follow) * (int(np.count_nonzero(np.diff(classes))) + 1 if by_run else 1)
            for blend in grid.blends
            for classes, follow in steps[blend.columns]
        )


class Automata(NamedTuple):
    counted: Automaton  # For the limits on parts present, and as many clauses as fit.
    pruning: list[Automaton]  # For clauses that did not fit. Each can still close the levels that break it.
    uncounted: list[Clause]


def runs(classes: np.ndarray) -> list[np.ndarray]:
    """The levels, split wherever their class changes."""
    return np.split(np.arange(len(classes)), np.flatnonzero(classes[1:] != classes[:-1]) + 1)


def automata_for(grid: Grid, clauses: Sequence[Clause]) -> Automata:
    whole = Automaton({column: step for blend in grid.blends for column, step in _presence(grid, blend)})
    if not clauses:
        return Automata(whole, [], [])
    # Clauses about the same variables, such as excluded pairs of labels, are cheap to join first.
    bundles: dict[frozenset[int], tuple[Automaton, list[Clause]]] = {}
    for clause in clauses:
        joined, members = bundles.get(clause.node.reads, (None, []))
        own = automaton_of(clause.node, grid.axes)
        if own and (own := _intersection(joined, own, grid) if joined else own):
            bundles[clause.node.reads] = own, [*members, clause]
    budget, counted, misses = whole.cells(grid, by_run=True) + MOST_WORK, set(), 0
    for own, members in sorted(bundles.values(), key=lambda bundle: bundle[0].arcs):
        if (both := _intersection(whole, own, grid)) and both.cells(grid, by_run=True) <= budget:
            whole = both
            counted.update(members)
        elif (misses := misses + 1) == MOST_MISSES:
            break
    # A setting that must follow its condition is left out afterwards, lest it force the condition.
    pruning = [
        own
        for own, members in bundles.values()
        if all(c not in counted and c.column is None for c in members)
    ]
    return Automata(whole, pruning, [clause for clause in clauses if clause not in counted])


def _presence(grid: Grid, blend: MixtureGrid) -> Iterator[tuple[int, Step]]:
    """Its state is the number of parts present."""
    columns = range(len(grid.axes))[blend.columns]
    if blend.min_present <= 1 and blend.max_present == len(columns):
        return
    for place, column in enumerate(columns):
        present = np.arange(min(place, blend.max_present) + 1)[:, None] + [0, 1]
        follow = np.where(present > blend.max_present, -1, present)
        if column == columns[-1]:
            follow = np.where(follow >= blend.min_present, 0, -1)
        yield column, Step(np.minimum(np.arange(len(grid.axes[column].values)), 1), follow)


def automaton_of(condition: Node, axes: Sequence[Axis]) -> Automaton | None:
    """None if it would be too large. Each state keeps one design that leads to it, and those are judged."""
    if any(isinstance(node, tree.Weighted) for node in condition.walk()):
        return None
    tallies, columns = list(_tallies(condition, axes)), sorted(condition.reads) or [0]
    steps: dict[int, Step] = {}
    sums, examples = np.zeros((1, len(tallies))), np.empty((1, 0))
    for column in columns:
        zeros = np.zeros(len(axes[column].values))
        adds = np.reshape([tally.get(column, zeros) for tally in tallies], (len(tallies), len(zeros))).T
        levels, classes = _distinct(adds)
        shape = len(sums), len(levels)
        if (
            shape[0] * shape[1] > MOST_ARCS
            or shape[0] * shape[1] * (len(tallies) + len(steps)) > 20 * MOST_ARCS
        ):
            return None
        states, kinds = np.indices(shape).reshape(2, -1)
        examples = np.column_stack([examples[states], axes[column].values[levels[kinds]]])
        if column == columns[-1]:
            follow = np.where(_hold(condition, examples, columns, len(axes)), 0, -1)
        else:
            sums = sums[states] + adds[levels[kinds]]
            kept, follow = _distinct(sums)
            sums, examples = sums[kept], examples[kept]
        steps[column] = Step(classes, follow.reshape(shape))
    return _minimal(steps)


def _hold(condition: Node, examples: np.ndarray, columns: list[int], width: int) -> np.ndarray:
    verdicts = []
    for chunk in np.array_split(examples, len(examples) // CHUNK + 1):
        values = np.zeros((len(chunk), width), order="F")
        values[:, columns] = chunk
        verdicts.append(judge(condition, values).from_true == 0)
    return np.concatenate(verdicts)


def _tallies(node: Node, axes: Sequence[Axis]) -> Iterator[Tally]:
    """Sums over the variables, such that designs with equal sums make the node equal."""
    if isinstance(node, tree.Count):
        yield {
            column: 1.0 * ((axes[column].values != absent) & ~np.isnan(axes[column].values))
            for column, absent in zip(node.columns, node.absent, strict=True)
        }
        return
    adds_up = isinstance(node, tree.All) or (isinstance(node, tree.Apply) and node.function == "+")
    total: Tally = {}
    for arg in node.args if len(node.reads) > 1 else [node]:
        if len(arg.reads) > 1:
            yield from _tallies(arg, axes)
        elif arg.reads:
            (column,) = arg.reads
            outcomes, is_plain = _outcomes(arg, column, axes)
            if adds_up and is_plain:
                total[column] = total.get(column, 0) + outcomes
            else:
                ranks = np.unique(outcomes, return_inverse=True)[1] + 1.0
                yield {column: np.where(np.isnan(axes[column].values), 0, ranks)}
    if total:
        yield total


def _outcomes(node: Node, column: int, axes: Sequence[Axis]) -> tuple[np.ndarray, bool]:
    """What a node of one variable is at each level, and whether it always has a value. True is 0."""
    values = np.broadcast_to(axes[column].values[:, None], (len(axes[column].values), len(axes)))
    if not isinstance(node, tree.Condition):
        numbers = evaluate(node, values)
        return numbers, not np.isnan(numbers).any()
    not_true, not_false = np.array(judge(node, values)) > 0
    is_plain = not_true != not_false
    return np.where(is_plain, not_true, 2.0 + not_true), bool(is_plain.all())


def _distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One row of each kind, and the kind of each row. Numbers that agree to 13 digits are the same."""
    if rows.dtype == float:
        rows = ((rows + 0.0).view(np.int64) + (1 << 7)) >> 8
    rows = np.ascontiguousarray(rows if rows.shape[1] else np.zeros((len(rows), 1)), np.int64)
    keys = rows[:, 0] if rows.shape[1] == 1 else rows.view(f"V{8 * rows.shape[1]}").ravel()
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    return firsts, kinds


def _minimal(steps: dict[int, Step]) -> Automaton:
    """Merges the states, and the classes, that have the same future. States with none become -1."""
    merged, renamed = {}, np.array([0, -1])
    for column in reversed(steps):
        classes, follow = steps[column]
        follow = renamed[follow]
        renamed = np.full(len(follow) + 1, -1)
        if len(alive := np.flatnonzero((follow >= 0).any(axis=1))):
            kept, renamed[alive] = _distinct(follow[alive])
        follow = follow[alive[kept]] if len(alive) else follow[:1]
        kept, kinds = _distinct(follow.T)
        merged[column] = Step(kinds[classes], follow[:, kept])
    return Automaton(dict(reversed(merged.items())))


def _intersection(one: Automaton, other: Automaton, grid: Grid) -> Automaton | None:
    """Accepts what both accept. None if it would be too large."""
    steps, pairs = {}, np.zeros((1, 2), np.int64)
    for column in sorted({*one.steps, *other.steps}):
        size = len(grid.axes[column].values)
        sides = [each.steps.get(column) or _staying(size, pairs.max() + 1) for each in (one, other)]
        levels, classes = _distinct((sides[0].classes * size + sides[1].classes)[:, None])
        if len(pairs) * len(levels) > max(MOST_JOINT_ARCS, *(side.follow.size for side in sides)):
            return None
        first, second = (side.follow[pairs[:, [k]], side.classes[levels]] for k, side in enumerate(sides))
        alive, follow = (first >= 0) & (second >= 0), np.full(first.shape, -1)
        codes, follow[alive] = np.unique(first[alive] * MOST_ARCS + second[alive], return_inverse=True)
        steps[column] = Step(classes, follow)
        if not len(codes):
            break
        pairs = np.column_stack(np.divmod(codes, MOST_ARCS))
    return _minimal(steps)


def _staying(size: int, states: int) -> Step:
    return Step(np.zeros(size, np.int64), np.arange(states)[:, None])
