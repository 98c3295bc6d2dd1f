"""The user's candidates: recipes to choose from as they are, on the grid or not."""

from collections.abc import Mapping, Sequence

import numpy as np

from nextbatch.data.history import design_values
from nextbatch.errors import InputError
from nextbatch.space.grid import column_to
from nextbatch.space.objections import objections
from nextbatch.space.space import Space
from nextbatch.spec.schema import Design, Value


class Pool:
    def __init__(self, space: Space, designs: Sequence[Design], notes: list[str]) -> None:
        """Rows that the spec forbids for more than its steps are closed, and counted in `notes`."""
        self.spec, self.designs = space.spec, designs
        self.values = design_values(space.spec, designs)
        self.open = np.ones(len(designs), dtype=bool)
        causes = {"a value is missing": np.isnan(self.values).any(axis=1), **objections(space, self.values)}
        for cause, rows in causes.items():
            if count := np.count_nonzero(rows & self.open):
                notes.append(f"{count} of {len(designs)} candidates were left out: {cause}.")
            self.open &= ~rows

    def pin(self, pins: Mapping[str, Value]) -> None:
        for name, value in pins.items():
            column = column_to("fix", name, self.spec)
            try:
                wanted = design_values(self.spec, [{name: value}])[0, column]
            except ValueError:
                raise InputError(f"Cannot fix {name} at {value}: that is not a number.") from None
            self.open &= np.isclose(self.values[:, column], wanted, rtol=1e-12, atol=0)
