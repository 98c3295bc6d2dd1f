"""The spec's rules and conditions on a grid: which are linear, and how far a design is from obeying each."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from graphlib import TopologicalSorter

import numpy as np

from nextbatch.space.grid import Grid
from nextbatch.space.linear import linear_rows
from nextbatch.spec.language import tree
from nextbatch.spec.language.evaluation import ROUNDING, judge
from nextbatch.spec.language.tree import Node
from nextbatch.spec.schema import Spec


@dataclass(frozen=True, eq=False)
class Clause:
    """One thing that must hold: a rule, a side of its `and`, or that a setting is there when it should be."""

    line: str  # As a message names it.
    node: Node
    column: int | None = None  # The setting, which is there if and only if the first argument is true.


class Rules:
    """Linear clauses are rows of `weights @ values <= limits`, two for an equality. The rest are `clauses`,
    which may imply rows too, as a ratio does."""

    def __init__(self, spec: Spec, grid: Grid, only: Collection[str] | None = None) -> None:
        stated = [
            Clause(f"rule '{text}'", node)
            for text, rule in spec.expressions.rules.items()
            for node in _conjuncts(rule)
        ]
        stated += _limits(spec)
        self._stated = [clause for clause in stated if only is None or clause.line in only]
        self.ties, conditions = _ties(spec, grid), _conditions(spec, grid)
        # In the order in which they depend on each other.
        by_column = {
            clause.column: clause for clause in (*self.ties, *conditions) if clause.column is not None
        }
        self.switches = [by_column[v] for v in _order_of_dependence(by_column)]

        self.clauses, self.row_lines, found, checked = conditions, [], [], []
        for clause in self._stated:
            rows, is_all = linear_rows(clause.node, grid)
            self.clauses += [] if is_all else [clause]
            self.row_lines += [clause.line] * len(rows)
            found += rows
            checked += [is_all] * len(rows)
        self.groups = [group for clause in self.clauses if (group := _group(clause.node, grid))]

        # Scaled to a size of about 1, so that one tolerance serves every unit.
        matrix = np.array(found).reshape(-1, len(grid.axes) + 1)
        # First by a power of two, which is exact, so that the size cannot overflow.
        matrix = np.ldexp(matrix, -np.frexp(np.abs(matrix).max(axis=1, keepdims=True))[1])
        magnitudes = np.nanmax(np.abs(grid.table), axis=1)
        size = np.maximum(np.abs(matrix[:, :-1]) @ magnitudes + np.abs(matrix[:, -1]), 1e-300)
        self.weights, limits = matrix[:, :-1] / size[:, None], -matrix[:, -1] / size
        self.limits = limits + ROUNDING * np.where(
            checked, 1, 4
        )  # Wide enough for any design, so fit to prune by.
        self._checked = self.weights[checked], limits[checked]

    def __bool__(self) -> bool:
        return bool(self.row_lines or self.clauses)

    @property
    def lines(self) -> list[str]:
        return list(dict.fromkeys(clause.line for clause in self._stated))

    def read_by(self, lines: Collection[str]) -> list[int]:
        """The columns that these rules are about."""
        return sorted(
            {column for clause in self._stated if clause.line in lines for column in clause.node.reads}
        )

    def excess(self, values: np.ndarray, conditions: bool = True) -> np.ndarray:
        """(designs, any): by how much each design breaks each rule, and each condition; 0 where it obeys."""
        weights, limits = self._checked
        gaps = np.isnan(values)
        known = np.where(gaps, 0, values) if (has_gaps := gaps.any()) else values
        # Rounding goes by the design's own terms: on a logarithmic range, the largest would hide a breach.
        rounding = ROUNDING * (np.abs(known) @ np.abs(weights.T) + np.abs(limits))
        over = known @ weights.T - limits
        excess = (over > rounding) * np.where(over > ROUNDING, over - ROUNDING, over)
        if has_gaps:
            excess[gaps @ (weights.T != 0)] = 0
        others = [clause.node for clause in self.clauses if conditions or clause.column is None]
        return (
            np.column_stack([excess, *(judge(node, values).from_true for node in others)])
            if others
            else excess
        )


def _conjuncts(node: Node) -> Iterator[Node]:
    if isinstance(node, tree.All):
        for arg in node.args:
            yield from _conjuncts(arg)
    else:
        yield node


def _limits(spec: Spec) -> Iterator[Clause]:
    """A target that follows from the recipe is known beforehand, so its limits are rules."""
    for name in filter(spec.targets.__contains__, spec.exact):
        node, target = spec.expressions.quantities[name], spec.targets[name]
        if (low := target.at_least) is not None:
            yield Clause(f"{name} at_least = {low:g}", tree.Compare("<=", args=(tree.Constant(low), node)))
        if (high := target.at_most) is not None:
            yield Clause(f"{name} at_most = {high:g}", tree.Compare("<=", args=(node, tree.Constant(high))))
        if low is None and high is None and target.goal is not None and node.may_be_undefined:
            yield Clause(f"the goal {name} has a value", tree.Compare("==", args=(node, node)))


def _is_there(column: int, grid: Grid) -> Node:
    count = tree.Count((float(grid.axes[column].values[0]),), columns=(column,))
    return tree.Compare("==", args=(count, tree.Constant(1)))


def _switch(line: str, condition: Node, column: int, grid: Grid) -> Clause:
    return Clause(line, tree.Together(args=(condition, _is_there(column, grid))), column)


def _ties(spec: Spec, grid: Grid) -> list[Clause]:
    place = spec.variables.index
    return [
        _switch(f"{name} is skipped with {leader}", _is_there(place(leader), grid), place(name), grid)
        for name, setting in spec.settings.items()
        if (leader := setting.skip_with)
    ]


def _conditions(spec: Spec, grid: Grid) -> list[Clause]:
    return [
        _switch(f"{name} is there when {text}", condition, column, grid)
        for column, condition in spec.expressions.conditions.items()
        if (text := spec.settings[name := spec.variables[column]].when)
    ]


def _order_of_dependence(switches: dict[int, Clause]) -> list[int]:
    reads = {column: sorted(clause.node.args[0].reads) for column, clause in switches.items()}
    return [column for column in TopologicalSorter(reads).static_order() if column in switches]


def _group(node: Node, grid: Grid) -> tuple[list[int], int] | None:
    """The parts, and how many may be present, of a clause such as `count(A, B, C) <= 1`."""
    if not isinstance(node, tree.Compare):
        return None
    count, limit = node.args[:: -1 if node.sign == "==" and not node.args[0].reads else 1]
    parts = grid.blends[-1].columns.stop if grid.blends else 0
    if isinstance(count, tree.Count) and isinstance(limit, tree.Constant) and max(count.columns) < parts:
        most = math.ceil(limit.value) - 1 if node.sign == "<" else math.floor(limit.value)
        return list(count.columns), max(most, 0)
    return None
