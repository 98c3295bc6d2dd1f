"""The spec as integer levels: which each variable may take, and how parts and skipped steps are tied."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nextbatch.errors import InputError, did_you_mean
from nextbatch.space.levels import mixture_amounts, setting_levels
from nextbatch.spec.schema import Spec, Value, label_code

# The value, or the values, that a variable is held to. None among them lets it be left out.
Pin = Value | Sequence[Value | None]

MOST_NAMED = 8  # Of the values that a refusal offers instead.


@dataclass(frozen=True)
class Axis:
    """One variable."""

    name: str
    values: np.ndarray  # The value at each level.
    allowed: np.ndarray  # Whether each level may be proposed.
    labels: list[str] | None = None  # The label at each level.
    skippable: bool = False  # Level 0 means "left out".

    @property
    def may_be_blank(self) -> bool:
        """Whether it is left out with no number to say so. Level 0 is then NaN."""
        return bool(np.isnan(self.values[0]))

    def closest(self, values: np.ndarray) -> np.ndarray:
        order, midpoints = self._ranked
        levels = order[midpoints.searchsorted(values)]
        return np.where(np.isnan(values), 0, levels) if self.may_be_blank else levels

    @cached_property
    def _ranked(self) -> tuple[np.ndarray, np.ndarray]:
        """The levels from the least value up, and the values halfway between neighbours."""
        order = np.argsort(self.values)[: len(self.values) - self.may_be_blank]
        ascending = self.values[order]
        return order, (ascending[1:] + ascending[:-1]) / 2


@dataclass(frozen=True)
class MixtureGrid:
    """One mixture, whose parts' levels add up to `total`."""

    name: str
    columns: slice
    total: int  # In steps.
    amount: float  # The same in its unit.
    min_present: int
    max_present: int


@dataclass(frozen=True)
class Grid:
    axes: list[Axis]
    blends: list[MixtureGrid]
    skip_groups: list[list[int]]  # Columns that are skipped together, ascending.

    def values(self, levels: np.ndarray) -> np.ndarray:
        return self.table[np.arange(len(self.axes)), levels]

    @cached_property
    def table(self) -> np.ndarray:
        """(variables, levels): the values, padded with zeros."""
        table = np.zeros((len(self.axes), max(len(axis.values) for axis in self.axes)))
        for row, axis in zip(table, self.axes, strict=True):
            row[: len(axis.values)] = axis.values
        return table

    @classmethod
    def of(cls, spec: Spec, pins: Mapping[str, Pin]) -> "Grid":
        axes: list[Axis] = []
        blends = []
        for name, mixture in spec.mixtures.items():
            amounts = mixture_amounts(name, mixture)
            count = len(mixture.parts)
            columns = slice(len(axes), len(axes) + count)
            most = min(mixture.max_present or count, count)
            blends.append(
                MixtureGrid(name, columns, len(amounts) - 1, mixture.total, mixture.min_present, most)
            )
            for part, (low, high) in mixture.parts.items():
                values = amounts[: max(1, np.count_nonzero(amounts <= high + 1e-12))]
                enough = (values == 0) | (values >= mixture.least_if_present(part) - 1e-12)
                axes.append(Axis(part, values, enough & (values >= low - 1e-12)))
        groups: dict[str, list[int]] = {}
        for name, setting in spec.settings.items():
            groups.setdefault(setting.skip_with or name, []).append(len(axes))
            values = setting_levels(name, setting)
            labels = setting.labels and [""] * (setting.when is not None) + setting.labels
            skippable = setting.skip is not None or setting.when is not None
            axes.append(Axis(name, values, np.ones(len(values), bool), labels, skippable))
        for name, pin in pins.items():
            column = column_to("fix", name, spec)
            free_range = spec.settings[name].range if name in spec.settings else None
            axes[column] = _pinned(axes[column], values_in(pin), free_range)
        return cls(axes, blends, [group for group in groups.values() if len(group) > 1])


def column_to(verb: str, name: str, spec: Spec) -> int:
    """The place of a variable that the user has named."""
    if name not in spec.variables:
        raise InputError(f"Cannot {verb} '{name}': no such variable.{did_you_mean(name, spec.variables)}")
    return spec.variables.index(name)


def values_in(pin: Pin) -> list[Value | None]:
    return list(pin) if isinstance(pin, Sequence) and not isinstance(pin, str) else [pin]


def meet_pins(spec: Spec, values: np.ndarray, pins: Mapping[str, Pin]) -> np.ndarray:
    """Which recipes have the pinned values, whether or not those are on the grid."""
    meet = np.ones(len(values), bool)
    for name, pin in pins.items():
        own, setting = values[:, [column_to("fix", name, spec)]], spec.settings.get(name)
        number = label_code if setting and setting.labels else float
        left_out = np.nan if setting is None or setting.skip is None else setting.skip
        wanted = [left_out if value is None else number(value) for value in values_in(pin)]
        meet &= np.isclose(own, wanted, rtol=1e-12, atol=0, equal_nan=True).any(axis=1)
    return meet


def _what_it_allows(axis: Axis, free_range: tuple[float, float] | None) -> str:
    values = np.sort(axis.values[axis.allowed & np.isfinite(axis.values)])
    if free_range:
        return f"it runs from {free_range[0]:g} to {free_range[1]:g}"
    if axis.labels or not len(values):
        return "the spec does not allow that"
    if len(values) <= MOST_NAMED:
        return f"it can be {', '.join(f'{value:g}' for value in values)}"
    return f"it can be {values[0]:g}, {values[1]:g}, {values[2]:g} and so on, up to {values[-1]:g}"


def _pinned(axis: Axis, wanted: list[Value | None], free_range: tuple[float, float] | None) -> Axis:
    """The axis held to these values. Within a setting's range they may lie between two steps."""
    values, chosen = axis.values.copy(), np.zeros(len(axis.values), bool)
    for value in wanted:
        if value is None:
            if not axis.skippable:
                raise InputError(f"Cannot fix {axis.name} at nothing: it is never left out.")
            chosen[0] = True
            continue
        refusal = f"Cannot fix {axis.name} at {value}"
        if axis.labels and str(value) not in (labels := list(filter(None, axis.labels))):
            raise InputError(f"{refusal}: it is not a choice.{did_you_mean(str(value), labels)}")
        try:
            number = label_code(value) if axis.labels else float(value)
        except (TypeError, ValueError):
            raise InputError(f"{refusal}: that is not a number.") from None
        level = int(replace(axis, values=values).closest(np.array(number)))
        on_step = np.isclose(values[level], number, rtol=1e-12, atol=0)
        if not on_step and free_range and free_range[0] <= number <= free_range[1]:
            level = max(level, int(axis.skippable))
            if chosen[level]:
                level += int(number > values[level])
                values, chosen = np.insert(values, level, number), np.insert(chosen, level, True)
            values[level] = number
        elif not (on_step and (free_range or axis.allowed[level])):
            raise InputError(f"{refusal}: {_what_it_allows(axis, free_range)}.")
        chosen[level] = True
    return replace(axis, values=values, allowed=chosen)
