"""All the expressions of a spec, parsed once and checked against each other."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from nextbatch.errors import InputError
from nextbatch.limits import MAX_SPEC_TERMS
from nextbatch.spec.language.built_in import built_in
from nextbatch.spec.language.names import Label, Names, NotParsedYet
from nextbatch.spec.language.parser import parse_condition, parse_number
from nextbatch.spec.language.tree import Node
from nextbatch.spec.sections import Inconsistent, Sections


@dataclass(frozen=True)
class Expressions:
    names: Names
    rules: dict[str, Node]  # By their text.
    quantities: dict[str, Node]  # Those under [computed], then any other target that nobody measures.
    conditions: dict[int, Node]  # The `when` of each column that has one, after those that it depends on.

    @classmethod
    def of(cls, spec: Sections) -> "Expressions":
        reader = _Reader(spec)
        quantities = reader.computed() | reader.unmeasured_targets()
        return cls(reader.names, reader.rules(), quantities, reader.conditions())


class _Reader:
    def __init__(self, spec: Sections) -> None:
        self.spec, self.names, self.terms = spec, Names(spec), 0

    def computed(self) -> dict[str, Node]:
        """They may use each other, in any order."""
        parsed = self.names.computed
        for first in self.spec.computed:
            waiting = [] if first in parsed else [first]
            while waiting:
                try:
                    with _at("computed", name := waiting[-1]):
                        self.names.defining = name
                        parsed[name] = self._counted(parse_number(self.spec.computed[name], self.names))
                    waiting.pop()
                except NotParsedYet as needed:
                    if (other := str(needed)) in waiting:
                        circle = " → ".join([*waiting[waiting.index(other) :], other])
                        raise Inconsistent(f"it is defined by itself: {circle}.", "computed", other) from None
                    waiting.append(other)
        self.names.defining = None
        return {name: parsed[name] for name in self.spec.computed}

    def unmeasured_targets(self) -> dict[str, Node]:
        spec, found = self.spec, {}
        for name, target in spec.targets.items():
            if name in spec.variables or name in spec.computed:
                if isinstance(node := self.names.value(name, in_rule=False), Label):
                    raise Inconsistent(f"{name} is a category, and a target is a number.", "targets", name)
                if key := "measured" if target.measured else "column" if target.column else None:
                    cause = f"{name} is not measured: the spec defines it. For a result, choose another name."
                    raise Inconsistent(cause, "targets", name, key)
                if name in spec.variables and target.unit not in (None, spec.units[name]):
                    cause = f"{name} is a variable, in {spec.units[name] or 'no unit'}. Leave this unit out."
                    raise Inconsistent(cause, "targets", name, "unit")
                found[name] = node
            elif name == "cost" and self.names.has_prices and not target.measured:
                with suppress(InputError):  # A stored spec must open. A new one is refused later.
                    found[name] = built_in(spec, name)
        return found

    def rules(self) -> dict[str, Node]:
        rules = {}
        for text in self.spec.rules:
            with _at("rules", text):
                rules[text] = self._counted(parse_condition(text, self.names))
        return rules

    def conditions(self) -> dict[int, Node]:
        """A setting that is skipped with another has that one's `when`."""
        spec, conditions = self.spec, {}
        for name, setting in spec.settings.items():
            if (text := spec.settings[leader := setting.skip_with or name].when) is not None:
                with _at("settings", leader, "when"):
                    conditions[spec.variables.index(name)] = self._counted(parse_condition(text, self.names))
        order = TopologicalSorter({column: sorted(node.reads) for column, node in conditions.items()})
        try:
            return {column: conditions[column] for column in order.static_order() if column in conditions}
        except CycleError as error:
            circle = [spec.variables[column] for column in error.args[1]]
            cause = f"it depends on itself: {' → '.join(circle)}."
            raise Inconsistent(cause, "settings", circle[0], "when") from None

    def _counted(self, node: Node) -> Node:
        self.terms += node.terms
        if self.terms > MAX_SPEC_TERMS:
            raise InputError(
                f"the expressions up to here have more than the limit of {MAX_SPEC_TERMS:,} terms."
            )
        return node


@contextmanager
def _at(*keys: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise Inconsistent(str(error), *keys) from None
