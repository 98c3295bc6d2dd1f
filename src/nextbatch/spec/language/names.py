"""What the names in an expression stand for."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

from nextbatch.digits import listed
from nextbatch.errors import InputError, did_you_mean
from nextbatch.spec.language.built_in import BUILT_IN, built_in, mean, mixture_cost, unpriced
from nextbatch.spec.language.tree import Constant, Count, Lookup, Node, Result, Variable, label_code
from nextbatch.spec.materials import Known, members, properties_of
from nextbatch.spec.sections import Mixture, Sections, Setting


class Label(NamedTuple):
    """Text, which can be compared with other text and nothing else."""

    node: Node  # Gives its code.
    choices: Collection[str] | None  # What it can be, or None if it can be anything.
    literal: str | None = None  # Where it was written in quotation marks.


class NotParsedYet(Exception):
    """An expression uses a computed quantity, which must be parsed first."""


def any_name(names: Iterable[str]) -> str:
    """A pattern for the longest of these names, which may hold spaces, brackets and signs."""
    return "|".join(map(re.escape, sorted(filter(None, names), key=len, reverse=True))) or "(?!)"


class Names:
    def __init__(self, spec: Sections) -> None:
        self.spec = spec
        self.computed: dict[str, Node] = {}
        self.defining: str | None = None  # In its own definition, `VEC` is the built-in quantity.
        self._columns = {name: column for column, name in enumerate(spec.variables)}
        self._sections: dict[str, Mixture | Setting] = {**spec.mixtures, **spec.settings}
        # The parts and labels, each with the mixture or setting that it is in.
        self._members = {name: section for section in self._sections.values() for name in members(section)}
        self.known = [*spec.variables, *spec.computed, *spec.targets, *spec.mixtures, *BUILT_IN]
        self.name_pattern = re.compile(rf"(?:{any_name(self.known)})(?!\w)")
        self._resolved: dict[tuple[str, str], Node | Label] = {}

    @cached_property
    def owner_pattern(self) -> re.Pattern[str]:
        """Matches what can have properties, with its dot."""
        owners = {*self._sections, *self._members, *self.spec.properties}
        return re.compile(rf"({any_name(owners)})\.(?=[^\d\s])")

    @cached_property
    def property_pattern(self) -> re.Pattern[str]:
        tables = [self.spec.properties, *(section.properties for section in self._sections.values())]
        names = {name for table in tables for known in table.values() for name in known}
        return re.compile(rf"(?:{any_name(names)})(?!\w)|\w*")

    @cached_property
    def has_prices(self) -> bool:
        mixtures = self.spec.mixtures.values()
        return bool(mixtures) and not any(unpriced(self.spec, mixture) for mixture in mixtures)

    def value(self, name: str, in_rule: bool) -> Node | Label:
        """In a rule, `density` is that of the alloy even where a measured target has the name too."""
        spec = self.spec
        if name in self._columns:
            node, setting = Variable(columns=(self._columns[name],)), spec.settings.get(name)
            if not (setting and setting.labels):
                return node
            # A label with properties is no typing error, though this setting may not offer it just now.
            described = {*setting.properties, *(spec.properties.keys() - self._columns.keys())}
            return Label(node, setting.choices and {*setting.choices, *described})
        if name == self.defining and name in BUILT_IN:
            return built_in(spec, name)
        if name in spec.computed:
            if name not in self.computed:
                raise NotParsedYet(name)
            return self.computed[name]
        if name in BUILT_IN and (in_rule or name not in spec.targets or (name == "cost" and self.has_prices)):
            return built_in(spec, name)
        if name in spec.targets:
            return Result(name)
        raise InputError(f"{name} is a mixture. Use its parts, count({name}), or a property: {name}.price.")

    def count(self, names: Iterable[str]) -> Node:
        """Of variables, where a mixture stands for its parts."""
        absent: dict[int, float] = {}
        for name in names:
            for variable in self.spec.mixtures[name].parts if name in self.spec.mixtures else [name]:
                if variable not in self._columns:
                    raise InputError(f"count takes parts, settings and mixtures, and {name} is none.")
                if self._columns[variable] in absent:
                    raise InputError(f"{variable} is counted twice.")
                setting = self.spec.settings.get(variable)
                absent[self._columns[variable]] = (setting.skip if setting else None) or 0.0
        return Count(tuple(absent.values()), columns=tuple(absent))

    def property(self, owner: str, name: str) -> Node | Label:
        """That of a mixture, of a setting's label, or of one part or label."""
        if (owner, name) not in self._resolved:
            self._resolved[owner, name] = self._property(owner, name)
        return self._resolved[owner, name]

    def _property(self, owner: str, name: str) -> Node | Label:
        spec, section = self.spec, self._sections.get(owner)
        if not (section and members(section)):
            value = _of_each({owner: properties_of(spec, owner, self._members.get(owner))}, name)[owner]
            return Label(Constant(label_code(value)), None) if isinstance(value, str) else Constant(value)
        known = {member: properties_of(spec, member, section) for member in members(section)}
        if (
            isinstance(section, Mixture)
            and name == "cost"
            and not any(name in each for each in known.values())
        ):
            return mixture_cost(spec, owner)
        values = _of_each(known, name)
        texts = {member: value for member, value in values.items() if isinstance(value, str)}
        if texts and (isinstance(section, Mixture) or len(texts) < len(values)):
            member, text = next(iter(texts.items()))
            raise InputError(f"the {name} of {member} is '{text[:80]}', which is not a number.")
        if isinstance(section, Mixture):
            return mean(spec, section, map(float, values.values()))
        for label in {
            *section.properties,
            *spec.properties,
        } - values.keys():  # History may have other labels.
            other = properties_of(spec, label, section).get(name)
            if other is not None and isinstance(other, str) == bool(texts):
                values[label] = other
        pairs = sorted(
            (label_code(label), label_code(value) if texts else float(value))
            for label, value in values.items()
        )
        codes, numbers = zip(*pairs, strict=True)
        node = Lookup(codes, numbers, columns=(self._columns[owner],))
        return Label(node, set(map(str, values.values()))) if texts else node


def _of_each(known: dict[str, Known], name: str) -> Known:
    """One property of each part or label. Raises if any lacks it."""
    if not (lacking := [owner for owner in known if name not in known[owner]]):
        return {owner: known[owner][name] for owner in known}
    who = listed(lacking if len(lacking) <= 8 else [*lacking[:8], f"{len(lacking) - 8} more"])
    hint = did_you_mean(name, known[lacking[0]]) if len(lacking) == len(known) else ""
    raise InputError(f"there is no '{name}' for {who}.{hint or ' Give it under [properties].'}")
