"""Evaluates a tree for many designs at once. `values` is (designs, variables), in the user's units."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from nextbatch.spec.language import tree
from nextbatch.spec.language.tree import Node

ROUNDING = 1e-12  # Of the terms that a comparison is made of.
NEAR_MISS = 1e-9  # The distance of a tie that should have been none.

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sqrt": np.sqrt,
    "log": np.log,
    "log10": np.log10,
    "exp": np.exp,
    "abs": np.abs,
    "min": lambda *args: reduce(np.minimum, args),
    "max": lambda *args: reduce(np.maximum, args),
}
_OPERATIONS: dict[str, Callable[..., Any]] = FUNCTIONS | {
    "+": lambda *args: reduce(np.add, args),
    "-": np.negative,
    "*": np.multiply,
    "/": np.divide,
    "**": lambda base, power: np.where(np.isnan(base + power), np.nan, np.power(base, power)),
    "xlogx": lambda x: x * np.log(np.where(x > 0, x, 1)),
}
_MAY_BE_INFINITE = {"*", "/", "**", "log", "log10", "exp"}

Results = Mapping[str, np.ndarray]


class Verdict(NamedTuple):
    """How far each design is from making a condition true, and from making it false. 0 is there already.

    Both are 0 where the condition is about a setting that is left out, and neither where it is undefined.
    """

    from_true: np.ndarray
    from_false: np.ndarray

    @property
    def is_true(self) -> np.ndarray:
        return (self.from_true == 0) & (self.from_false > 0)


def evaluate(node: Node, values: np.ndarray, results: Results | None = None) -> np.ndarray:
    """A number for each design, broadcast with the results. NaN where it is undefined or not known."""
    with np.errstate(all="ignore"):
        return _number(node, values, results or {})[0] + np.zeros(len(values))


def judge(condition: Node, values: np.ndarray) -> Verdict:
    with np.errstate(all="ignore"):
        return _judge(condition, values)


def _number(node: Node, values: np.ndarray, results: Results, sized: bool = False) -> tuple[Any, Any]:
    """The value and, if `sized`, the size of the terms that it came from, which its rounding goes by."""
    value: Any
    match node:
        case tree.Apply(function=function):
            args, sizes = zip(*(_number(arg, values, results, sized) for arg in node.args), strict=True)
            value = _OPERATIONS[function](*args)
            if function in _MAY_BE_INFINITE:
                value = value + 0 * value  # An infinity becomes NaN, which no later step can hide.
            if sized and function in ("+", "-", "abs", "*"):
                return value, _OPERATIONS["*" if function == "*" else "+"](*sizes)
            if sized and function == "/":
                return value, sizes[0] / np.abs(args[1])
        case tree.Variable():
            value = values[:, node.columns[0]]
        case tree.Constant():
            value = np.float64(node.value)
        case tree.Result():
            value = results.get(node.name, np.nan)
        case tree.Weighted():
            value = values[:, node.columns] @ np.array(node.weights)
        case tree.Count():
            counted = values[:, node.columns]
            value = np.sum((counted != node.absent) & ~np.isnan(counted), axis=1, dtype=float)
        case tree.Lookup():
            codes, labels = np.array(node.codes), values[:, node.columns[0]]
            places = np.searchsorted(codes, labels).clip(max=len(codes) - 1)
            value = np.where(codes[places] == labels, np.take(node.values, places), np.nan)
    return value, np.abs(value) if sized else None


def _judge(node: Node, values: np.ndarray) -> Verdict:
    if isinstance(node, tree.Not):
        return Verdict(*reversed(_judge(node.args[0], values)))
    if isinstance(node, tree.All):
        return reduce(_both, (_judge(arg, values) for arg in node.args))
    if isinstance(node, tree.Together):
        alike = _judge(node.args[0], values).is_true == _judge(node.args[1], values).is_true
        return Verdict(1.0 - alike, 1.0 * alike)
    if isinstance(node, tree.Among):
        gap = evaluate(node.args[0], values)
        inside = np.isin(gap, node.codes)
        verdict = Verdict(1.0 - inside, 1.0 * inside)
    else:
        assert isinstance(node, tree.Compare)
        (left, left_size), (right, right_size) = (_number(arg, values, {}, sized=True) for arg in node.args)
        gap = (left - right) / np.maximum(left_size + right_size, 1e-300) + np.zeros(len(values))
        gap = np.abs(gap) if node.sign == "==" else gap
        true = gap < -ROUNDING if node.sign == "<" else gap <= ROUNDING
        distance = np.abs(gap) + NEAR_MISS
        verdict = Verdict(distance * ~true, distance * true)
    if (no_value := np.isnan(gap)).any():
        undefined = ~np.isnan(values[no_value][:, sorted(node.needs)]).any(axis=1)
        verdict.from_true[no_value] = verdict.from_false[no_value] = undefined
    return verdict


def _both(first: Verdict, second: Verdict) -> Verdict:
    """As in Python, the second is not looked at where the first is false or undefined."""
    from_false = np.where(
        first.from_true > 0, first.from_false, np.minimum(first.from_false, second.from_false)
    )
    return Verdict(first.from_true + second.from_true, from_false)
