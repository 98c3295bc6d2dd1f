"""The bounds and rules of a spec, for judging recipes. It counts nothing, and so loads no Numba."""

from collections.abc import Collection, Mapping
from functools import cached_property, lru_cache

import numpy as np

from nextbatch.space.grid import Grid, Pin
from nextbatch.space.rules import Rules
from nextbatch.spec.schema import Spec


class Region:
    def __init__(
        self, spec: Spec, pins: Mapping[str, Pin] | None = None, only: Collection[str] | None = None
    ) -> None:
        """With `only`, it heeds none but these of the spec's rules."""
        self.spec = spec
        self.pins = dict(pins or {})
        self.grid = Grid.of(spec, self.pins)
        self.rules = Rules(spec, self.grid, only)

    def within_bounds(self, values: np.ndarray) -> np.ndarray:
        return ~np.any(self.outside(values), axis=1)

    def outside(self, values: np.ndarray) -> np.ndarray:
        """(designs, variables): which values lie beyond their bounds, or are not among the labels."""
        (low, high), sizes = self.bounds, np.abs(self.bounds)
        # Each end has its own slack, since a logarithmic range spans many powers of ten.
        below, above = 1e-9 * np.where(sizes > 0, sizes, sizes.max(axis=0))
        outside = (values < low - below) | (values > high + above)
        for column, axis in enumerate(self.grid.axes):
            if axis.labels:
                blank = np.isnan(values[:, column]) & axis.may_be_blank
                outside[:, column] = ~np.isin(values[:, column], axis.values[axis.allowed]) & ~blank
            elif axis.skippable and axis.allowed[0]:
                outside[:, column] &= values[:, column] != axis.values[0]
        return outside

    @cached_property
    def bounds(self) -> np.ndarray:
        """(2, variables): the least and greatest value as the spec writes them, skipping apart."""
        written = {
            part: ends for mixture in self.spec.mixtures.values() for part, ends in mixture.parts.items()
        }
        written |= {name: setting.range for name, setting in self.spec.settings.items() if setting.range}
        bounds = []
        for axis in self.grid.axes:
            values = axis.values[axis.allowed]
            values = values[1:] if axis.skippable and axis.allowed[0] and len(values) > 1 else values
            free = axis.name in written and axis.name not in self.pins
            bounds.append(written[axis.name] if free else (values.min(), values.max()))
        return np.array(bounds, dtype=float).T


def region_of(spec: Spec) -> Region:
    return _cached_region(spec.as_json)


@lru_cache(maxsize=4)
def _cached_region(spec_json: str) -> Region:
    return Region(Spec.model_validate_json(spec_json))
