"""The spec's `rules`, read as linear inequalities in variables and derived quantities."""

import ast
import re

import numpy as np

from nextbatch.chemistry.derived import DERIVED
from nextbatch.errors import InputError, did_you_mean
from nextbatch.space.composition import alloy_of, derived_values
from nextbatch.spec.schema import Spec

_AS_TYPED = str.maketrans({"≤": "<=", "≥": ">=", "−": "-", "–": "-", "×": "*", "·": "*"})
_SIGNS = {ast.LtE: [1], ast.GtE: [-1], ast.Eq: [1, -1]}
_PLACEHOLDER = "__term"
ROUNDING = 1e-12


class Rules:
    """Rows of `weights @ (variables, derived) <= limits`. An equality is two rows."""

    def __init__(self, spec: Spec, magnitudes: np.ndarray) -> None:
        """`magnitudes` holds each variable's largest size, by which the rows are scaled."""
        self.spec = spec
        count = len(spec.variables)
        names = spec.variables + [name for name in DERIVED if name not in spec.variables]
        parsed = [(text, row) for text in spec.rules for row in _parse(text, names, spec)]
        rows = np.array([row for _, row in parsed]).reshape(-1, len(names) + 1)
        used = count + np.flatnonzero(rows[:, count:-1].any(axis=0))
        self.texts = [text for text, _ in parsed]
        self.derived = [names[column] for column in used]
        self.linear = ~rows[:, used].any(axis=1)
        self.alloy = alloy_of(spec) if self.derived else None
        if self.derived and self.alloy is None:
            raise InputError(
                f"Rule '{self.texts[int(self.linear.argmin())]}': {self.derived[0]} needs exactly one mixture"
                " whose parts are all elements, by atom or by mass."
            )
        # Scaled to a size of about 1, so that one tolerance serves every unit.
        size = np.maximum(np.abs(rows[:, :count]) @ magnitudes + np.abs(rows[:, -1]), 1e-300)
        size = np.maximum(size, np.abs(rows[:, used]).sum(axis=1))
        self.weights = rows[:, [*range(count), *used]] / size[:, None]
        self._exact_limits = -rows[:, -1] / size
        self.limits = self._exact_limits + ROUNDING  # Wide enough for the largest design, so fit to prune by.

    def __len__(self) -> int:
        return len(self.texts)

    def excess(self, values: np.ndarray) -> np.ndarray:
        """(designs, rows): by how much each design breaks each row; 0 where it obeys."""
        if self.alloy:
            values = np.hstack([values, derived_values(self.spec, self.alloy, self.derived, values)])
        # Rounding goes by the design's own terms: on a logarithmic range, the largest would hide a breach.
        rounding = ROUNDING * (np.abs(values) @ np.abs(self.weights.T) + np.abs(self._exact_limits))
        sums = values @ self.weights.T
        broken = sums - self._exact_limits > rounding
        return broken * np.where(sums > self.limits, sums - self.limits, sums - self._exact_limits)


def _parse(text: str, names: list[str], spec: Spec) -> list[np.ndarray]:
    """Rows of (a weight for each name, a constant) whose sum may not exceed 0."""
    # Names may hold spaces, brackets and signs, so they are swapped out before Python's parser sees them.
    any_name = "|".join(re.escape(name) for name in sorted(names, key=len, reverse=True))
    source = re.sub(rf"(?<![\w.])({any_name})(?!\w)", lambda m: f"{_PLACEHOLDER}{names.index(m[1])}", text)
    try:
        tree = ast.parse(source.translate(_AS_TYPED).strip(), mode="eval").body
        if not isinstance(tree, ast.Compare) or any(type(sign) not in _SIGNS for sign in tree.ops):
            raise InputError("compare two sums with <=, >= or ==.")
        sides = [_linear(side, names) for side in (tree.left, *tree.comparators)]
        rows = [
            direction * (left - right)
            for left, sign, right in zip(sides, tree.ops, sides[1:], strict=False)
            for direction in _SIGNS[type(sign)]
        ]
        if not np.isfinite(rows).all():
            raise InputError("a number in it is too large.")
        for name, setting in spec.settings.items():
            if setting.labels and np.array(rows)[:, names.index(name)].any():
                raise InputError(f"{name} is a category, and rules are about numbers.")
    except InputError as error:
        raise InputError(f"Rule '{text}': {error}") from None
    except (SyntaxError, ValueError, RecursionError, OverflowError):
        raise InputError(f"Rule '{text}' cannot be read. Write it like 'A + 2 * B <= 50'.") from None
    return rows


def _linear(node: ast.expr, names: list[str]) -> np.ndarray:
    """The weight of each name in an expression, then its constant."""
    unit = np.eye(len(names) + 1)
    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number) * unit[-1]
        case ast.Name(id=name) if name.removeprefix(_PLACEHOLDER).isdigit():
            return unit[int(name.removeprefix(_PLACEHOLDER))]
        case ast.Name(id=name):
            raise InputError(f"'{name}' is not a variable.{did_you_mean(name, names)}")
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            return _linear(operand, names) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left=left_node, op=operator, right=right_node):
            left, right = _linear(left_node, names), _linear(right_node, names)
            match operator:
                case ast.Add():
                    return left + right
                case ast.Sub():
                    return left - right
                case ast.Mult() if not left[:-1].any():
                    return left[-1] * right
                case ast.Mult() if not right[:-1].any():
                    return left * right[-1]
                case ast.Div() if right[-1] and not right[:-1].any():
                    return left / right[-1]
    raise InputError("it must be linear: sums of variables times numbers. Write A / B <= 2 as A <= 2 * B.")
