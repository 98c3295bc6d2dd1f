"""The user's candidates: recipes to choose from as they are, on the grid or not."""

from collections.abc import Mapping, Sequence

import numpy as np

from nextbatch.space.grid import Pin, meet_pins
from nextbatch.space.objections import objections
from nextbatch.space.quantities import leave_out, values_of
from nextbatch.space.space import Space
from nextbatch.spec.schema import Design


class Pool:
    def __init__(self, space: Space, designs: Sequence[Design], notes: list[str]) -> None:
        """Rows that the spec forbids for more than its steps are closed, and counted in `notes`."""
        self.spec, self.designs = space.spec, designs
        self.values = values_of(space.spec, designs)
        self.open = np.ones(len(designs), dtype=bool)
        missing = np.isnan(self.values) & ~leave_out(space.spec, self.values)
        causes = {"a value is missing": missing.any(axis=1), **objections(space, self.values)}
        for cause, rows in causes.items():
            if count := np.count_nonzero(rows & self.open):
                notes.append(f"{count} of {len(designs)} candidates were left out: {cause}.")
            self.open &= ~rows

    def pin(self, pins: Mapping[str, Pin]) -> None:
        self.open &= meet_pins(self.spec, self.values, pins)
