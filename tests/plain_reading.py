"""Reads an expression for one design with Python's own parser and arithmetic, and none of the product's."""

import ast
import math
import operator
from functools import cache
from types import SimpleNamespace

UNDEFINED, NOT_APPLICABLE = "undefined", "not applicable"
FUNCTIONS = {name: getattr(math, name) for name in ("sqrt", "log", "log10", "exp")}
FUNCTIONS |= {"abs": abs, "min": min, "max": max}
ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}
ARITHMETIC |= {ast.Div: operator.truediv, ast.Pow: math.pow}


@cache
def parsed(text):
    if text.startswith("if "):
        premise, _, consequence = text.removeprefix("if ").partition(" then ")
        return ast.BoolOp(ast.Or(), [ast.UnaryOp(ast.Not(), parsed(premise)), parsed(consequence)])
    return ast.parse(f"({text})", mode="eval").body


def truth(text, spec, design):
    """True, False, UNDEFINED or NOT_APPLICABLE."""
    return Reading(spec, design).truth(parsed(text))


def number(text, spec, design):
    """None where it is undefined, or needs a setting that is left out."""
    value = Reading(spec, design).attempt(parsed(text))
    return None if value in (UNDEFINED, NOT_APPLICABLE) else value


class Reading(SimpleNamespace):
    def __init__(self, spec, design):
        super().__init__(spec=spec, design=design)

    def truth(self, node):
        match node:
            case ast.UnaryOp(ast.Not(), inner):
                value = self.truth(inner)
                return not value if isinstance(value, bool) else value
            case ast.BoolOp(word, sides):
                return self.first_decisive(map(self.truth, sides), isinstance(word, ast.Or))
        sides = [self.attempt(side) for side in (node.left, *node.comparators)]
        return self.first_decisive(map(compared, sides, node.ops, sides[1:]), False)

    def first_decisive(self, truths, decisive):
        outcome = not decisive
        for value in truths:
            if value == UNDEFINED and outcome == NOT_APPLICABLE:
                return decisive
            if value is decisive or value == UNDEFINED:
                return value
            outcome = value if value == NOT_APPLICABLE else outcome
        return outcome

    def attempt(self, node):
        if self.lacks_a_setting(node):
            return NOT_APPLICABLE
        try:
            return self.value(node)
        except (ArithmeticError, ValueError):
            return UNDEFINED

    def lacks_a_setting(self, node):
        match node:
            case ast.Call(ast.Name("count")):
                return False
            case ast.Name(name) if name in self.spec.computed:
                return self.lacks_a_setting(parsed(self.spec.computed[name]))
            case ast.Name(name):
                return name in self.spec.settings and name not in self.design
        return any(map(self.lacks_a_setting, ast.iter_child_nodes(node)))

    def value(self, node):
        spec, design = self.spec, self.design
        match node:
            case ast.Constant(value):
                return value
            case ast.List(items):
                return [self.value(item) for item in items]
            case ast.Name(name) if name in spec.computed:
                return self.value(parsed(spec.computed[name]))
            case ast.Name("cost"):  # Of one mixture, by mass.
                return self.mean(next(iter(spec.mixtures)), "price")
            case ast.Name(name):
                return design[name]
            case ast.Attribute(ast.Name(owner), name) if owner in spec.mixtures:
                return self.mean(owner, name)
            case ast.Attribute(ast.Name(owner), name):
                return self.property(design[owner] if owner in spec.settings else owner, name)
            case ast.UnaryOp(ast.USub(), inner):
                return -self.value(inner)
            case ast.BinOp(left, sign, right):
                return ARITHMETIC[type(sign)](self.value(left), self.value(right))
            case ast.Call(ast.Name("count"), names):
                groups = [spec.mixtures[n.id].parts if n.id in spec.mixtures else [n.id] for n in names]
                return sum(bool(design.get(name)) for group in groups for name in group)
            case ast.Call(ast.Name(function), args):
                return FUNCTIONS[function](*map(self.value, args))
        raise NotImplementedError(ast.dump(node))

    def property(self, owner, name):
        sections = [self.spec, *self.spec.mixtures.values(), *self.spec.settings.values()]
        stated = [each.properties[owner][name] for each in sections if name in each.properties.get(owner, {})]
        return stated[0] if stated else self.spec.prices[owner]

    def mean(self, mixture, name):
        parts, total = self.spec.mixtures[mixture].parts, self.spec.mixtures[mixture].total
        return sum(self.design[part] * self.property(part, name) for part in parts) / total


def compared(left, sign, right):
    for outcome in (NOT_APPLICABLE, UNDEFINED):
        if outcome in (left, right):
            return outcome
    if isinstance(sign, ast.In | ast.NotIn):
        return (left in right) == isinstance(sign, ast.In)
    equal = (
        left == right if isinstance(left, str) else math.isclose(left, right, rel_tol=1e-10, abs_tol=1e-10)
    )
    if isinstance(sign, ast.Eq | ast.NotEq):
        return equal == isinstance(sign, ast.Eq)
    if equal:
        return isinstance(sign, ast.LtE | ast.GtE)
    return (left < right) == isinstance(sign, ast.Lt | ast.LtE)
