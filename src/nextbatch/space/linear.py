"""Finds the linear inequalities that a comparison is, or implies. They prune designs as these are built."""

from typing import NamedTuple

import numpy as np

from nextbatch.space.grid import Grid
from nextbatch.spec.language import tree
from nextbatch.spec.language.evaluation import evaluate
from nextbatch.spec.language.tree import Node


class _Ratio(NamedTuple):
    """Two sums, each a weight for every variable and then a constant. `under` is None for 1."""

    over: np.ndarray
    under: np.ndarray | None = None

    @property
    def constant(self) -> float | None:
        return None if self.under is not None or self.over[:-1].any() else float(self.over[-1])


def linear_rows(clause: Node, grid: Grid) -> tuple[list[np.ndarray], bool]:
    """Rows of (a weight for each variable, a constant) whose sums may not exceed 0 where the clause holds,
    and whether that is all that it says."""
    if not isinstance(clause, tree.Compare) or any(grid.axes[v].may_be_blank for v in clause.reads):
        return [], False
    with np.errstate(all="ignore"):
        gap = _ratio(tree.apply("+", clause.args[0], tree.apply("-", clause.args[1])), grid)
    if gap is None or not np.isfinite(gap.over).all():
        return [], False
    if clause.sign == "==":
        rows = [gap.over, -gap.over]
    elif gap.under is None or _least(gap.under, grid) >= 0:
        rows = [gap.over]
    else:
        return [], False
    plain = not any(isinstance(node, tree.Weighted) or _divides_by_variable(node) for node in clause.walk())
    return rows, plain and clause.sign != "<"


def _divides_by_variable(node: Node) -> bool:
    return isinstance(node, tree.Apply) and node.function == "/" and bool(node.args[1].reads)


def _least(row: np.ndarray, grid: Grid) -> float:
    return row[-1] + sum((row[v] * grid.axes[v].values).min() for v in np.flatnonzero(row[:-1]))


def _ratio(node: Node, grid: Grid) -> _Ratio | None:
    row = np.zeros(len(grid.axes) + 1)
    if not node.reads:
        row[-1] = evaluate(node, np.empty((1, 0)))[0]
    elif isinstance(node, tree.Variable):
        row[node.columns[0]] = 1
    elif isinstance(node, tree.Weighted):  # Its columns are a whole mixture, whose total is known.
        if len(set(node.weights)) == 1:
            row[-1] = node.weights[0] * next(b.amount for b in grid.blends if b.columns.start in node.columns)
        else:
            row[list(node.columns)] = node.weights
    elif isinstance(node, tree.Apply):
        args = [ratio for arg in node.args if (ratio := _ratio(arg, grid))]
        return _applied(node.function, args) if len(args) == len(node.args) else None
    else:
        return None
    return _Ratio(row)


def _applied(function: str, args: list[_Ratio]) -> _Ratio | None:
    first, last = args[0], args[-1]
    if function == "-":
        return _Ratio(-first.over, first.under)
    if function == "*" and first.constant is not None:
        return _Ratio(first.constant * last.over, last.under)
    if function in ("*", "/") and last.constant is not None:
        return _Ratio(
            first.over * last.constant if function == "*" else first.over / last.constant, first.under
        )
    if function == "/" and first.under is None and last.under is None:
        return _Ratio(first.over, last.over)
    if function != "+":
        return None
    if (under := next((arg.under for arg in args if arg.under is not None), None)) is None:
        return _Ratio(np.sum([arg.over for arg in args], axis=0))
    if not all(
        arg.constant is not None or (arg.under is not None and (arg.under == under).all()) for arg in args
    ):
        return None
    return _Ratio(
        np.sum([arg.over if arg.constant is None else arg.constant * under for arg in args], axis=0), under
    )
