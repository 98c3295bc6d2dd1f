"""The spec as integer levels: which each variable may take, and how parts and skipped steps are tied."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from nextbatch.errors import InputError, did_you_mean
from nextbatch.space.levels import mixture_amounts, setting_levels
from nextbatch.spec.schema import Spec, Value, label_code


@dataclass(frozen=True)
class Axis:
    """One variable."""

    name: str
    values: np.ndarray  # The value at each level.
    allowed: np.ndarray  # Whether each level may be proposed.
    labels: list[str] | None = None
    skippable: bool = False  # Level 0 means "left out".

    def closest(self, values: np.ndarray) -> np.ndarray:
        order = np.argsort(self.values)
        ascending = self.values[order]
        return order[np.searchsorted((ascending[1:] + ascending[:-1]) / 2, values)]


@dataclass(frozen=True)
class Blend:
    """One mixture, whose parts' levels add up to `total`."""

    name: str
    columns: slice
    total: int
    min_present: int
    max_present: int


@dataclass(frozen=True)
class Grid:
    axes: list[Axis]
    blends: list[Blend]
    skip_groups: list[list[int]]  # Columns that are skipped together, ascending.

    @classmethod
    def of(cls, spec: Spec, pins: Mapping[str, Value]) -> "Grid":
        axes: list[Axis] = []
        blends = []
        for name, mixture in spec.mixtures.items():
            amounts = mixture_amounts(name, mixture)
            count = len(mixture.parts)
            columns = slice(len(axes), len(axes) + count)
            most = min(mixture.max_present or count, count)
            blends.append(Blend(name, columns, len(amounts) - 1, mixture.min_present, most))
            for part, (low, high) in mixture.parts.items():
                values = amounts[: max(1, np.count_nonzero(amounts <= high + 1e-12))]
                enough = (values == 0) | (values >= mixture.least_if_present(part) - 1e-12)
                axes.append(Axis(part, values, enough & (values >= low - 1e-12)))
        groups: dict[str, list[int]] = {}
        for name, setting in spec.settings.items():
            groups.setdefault(setting.skip_with or name, []).append(len(axes))
            values = setting_levels(name, setting)
            axes.append(
                Axis(name, values, np.ones(len(values), bool), setting.labels, setting.skip is not None)
            )
        for name, value in pins.items():
            column = column_to("fix", name, spec)
            free_range = spec.settings[name].range if name in spec.settings else None
            axes[column] = _pinned(axes[column], value, free_range)
        return cls(axes, blends, [group for group in groups.values() if len(group) > 1])


def column_to(verb: str, name: str, spec: Spec) -> int:
    """The place of a variable that the user has named."""
    if name not in spec.variables:
        raise InputError(f"Cannot {verb} '{name}': no such variable.{did_you_mean(name, spec.variables)}")
    return spec.variables.index(name)


def _pinned(axis: Axis, value: Value, free_range: tuple[float, float] | None) -> Axis:
    """The axis held at one value. Within a setting's range that may lie between two steps."""
    refusal = f"Cannot fix {axis.name} at {value}"
    if axis.labels and str(value) not in axis.labels:
        raise InputError(f"{refusal}: it is not a choice.{did_you_mean(str(value), axis.labels)}")
    try:
        number = label_code(value) if axis.labels else float(value)
    except (TypeError, ValueError):
        raise InputError(f"{refusal}: that is not a number.") from None
    values, level = axis.values.copy(), int(axis.closest(np.array(number)))
    if not (axis.allowed[level] and np.isclose(values[level], number, rtol=1e-12, atol=0)):
        if not (free_range and free_range[0] <= number <= free_range[1]):
            raise InputError(f"{refusal}: its bounds, step or listed values do not allow that.")
        level = max(level, int(axis.skippable))
        values[level] = number
    return Axis(axis.name, values, np.arange(len(values)) == level, axis.labels, axis.skippable)
