"""An expression as a tree, with its names resolved and its computed quantities written out."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from zlib import crc32


def label_code(label: float | str) -> float:
    """The number that stands for a category's label, whether or not the spec lists it."""
    return float(crc32(str(label).encode()))


@dataclass(frozen=True, eq=False)
class Node:
    args: tuple["Node", ...] = field(default=(), kw_only=True)
    columns: tuple[int, ...] = field(default=(), kw_only=True)  # The variables that it reads itself.

    @cached_property
    def terms(self) -> int:
        return 1 + sum(arg.terms for arg in self.args)

    @cached_property
    def depth(self) -> int:
        return 1 + max((arg.depth for arg in self.args), default=0)

    @cached_property
    def reads(self) -> frozenset[int]:
        """The variables that it depends on."""
        return frozenset(self.columns).union(*(arg.reads for arg in self.args))

    @cached_property
    def needs(self) -> frozenset[int]:
        """The variables without which it has no value. A count has one, whatever is left out."""
        own = () if isinstance(self, Count) else self.columns
        return frozenset(own).union(*(arg.needs for arg in self.args))

    @cached_property
    def results(self) -> frozenset[str]:
        """The measured targets that it depends on."""
        own = [self.name] if isinstance(self, Result) else []
        return frozenset(own).union(*(arg.results for arg in self.args))

    @property
    def may_be_undefined(self) -> bool:
        """Whether it takes a root or a logarithm, or divides by what may be 0."""
        return any(
            node.function in ("sqrt", "log", "log10", "**")
            or (node.function == "/" and not isinstance(node.args[1], Constant | Weighted))
            for node in self.walk()
            if isinstance(node, Apply)
        )

    def walk(self) -> Iterator["Node"]:
        yield self
        for arg in self.args:
            yield from arg.walk()


@dataclass(frozen=True, eq=False)
class Constant(Node):
    value: float


@dataclass(frozen=True, eq=False)
class Variable(Node):
    """The value of its one column. That of a category is the code of its label."""


@dataclass(frozen=True, eq=False)
class Result(Node):
    name: str


@dataclass(frozen=True, eq=False)
class Lookup(Node):
    """A property of the label in its one column."""

    codes: tuple[float, ...]  # Ascending.
    values: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Weighted(Node):
    """The sum of its columns, each times its weight."""

    weights: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Count(Node):
    """How many of its columns are present."""

    absent: tuple[float, ...]  # The value that each has when it is not, other than NaN.


@dataclass(frozen=True, eq=False)
class Apply(Node):
    function: str  # An operator or a function. "+" takes any number of arguments, and "-" takes one.


@dataclass(frozen=True, eq=False)
class Condition(Node):
    """What is true or false, and no number."""


@dataclass(frozen=True, eq=False)
class Compare(Condition):
    sign: str  # "<=", "<" or "==". The others are made from these.


@dataclass(frozen=True, eq=False)
class Among(Condition):
    """Whether a label is one of these."""

    codes: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Not(Condition):
    pass


@dataclass(frozen=True, eq=False)
class All(Condition):
    """`and`, read from the left. `or` and `if` are made from it and `Not`."""


@dataclass(frozen=True, eq=False)
class Together(Condition):
    """Whether both of two conditions are true, or neither is."""


def apply(function: str, *args: Node) -> Node:
    return Apply(function, args=args)


def negated(condition: Node) -> Node:
    return condition.args[0] if isinstance(condition, Not) else Not(args=(condition,))


def all_of(*conditions: Node) -> Node:
    return conditions[0] if len(conditions) == 1 else All(args=conditions)


def any_of(*conditions: Node) -> Node:
    return negated(all_of(*map(negated, conditions)))
