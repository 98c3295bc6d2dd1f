"""The user's candidates: recipes to choose from as they are, on the grid or not."""

from collections.abc import Mapping, Sequence

import numpy as np

from nextbatch.errors import InputError, did_you_mean
from nextbatch.space.history import design_values
from nextbatch.space.space import Space
from nextbatch.space.spec import Design, Value


class Pool:
    def __init__(self, space: Space, designs: Sequence[Design], notes: list[str]) -> None:
        """Rows that the spec forbids for more than its steps are closed, and counted in `notes`."""
        self.spec, self.designs = space.spec, designs
        self.values = design_values(space.spec, designs)
        self.open = np.ones(len(designs), dtype=bool)
        outside = space.outside(self.values)
        beyond = ", ".join(np.array(self.spec.variables)[outside.any(axis=0)])
        causes = {
            "a value is missing": np.isnan(self.values).any(axis=1),
            f"outside the spec's bounds on {beyond}": outside.any(axis=1),
            "against the spec's limits on parts present": self._wrong_presence(space),
            "against the spec's rules": space.rules.excess(self.values).any(axis=1),
        }
        for cause, rows in causes.items():
            if count := np.count_nonzero(rows & self.open):
                notes.append(f"{count} of {len(designs)} candidates were left out: {cause}.")
            self.open &= ~rows

    def pin(self, pins: Mapping[str, Value]) -> None:
        for name, value in pins.items():
            if name not in self.spec.variables:
                raise InputError(
                    f"Cannot fix '{name}': no such variable.{did_you_mean(name, self.spec.variables)}"
                )
            column = self.spec.variables.index(name)
            try:
                wanted = design_values(self.spec, [{name: value}])[0, column]
            except ValueError:
                raise InputError(f"Cannot fix {name} at {value}: that is not a number.") from None
            self.open &= np.isclose(self.values[:, column], wanted, rtol=1e-12, atol=0)

    def _wrong_presence(self, space: Space) -> np.ndarray:
        wrong = np.zeros(len(self.values), dtype=bool)
        for blend in space.grid.blends:
            mixture, amounts = self.spec.mixtures[blend.name], self.values[:, blend.columns]
            present = np.count_nonzero(amounts > 0, axis=1)
            least = np.array([mixture.least_if_present(part) for part in mixture.parts])
            wrong |= (present < blend.min_present) | (present > blend.max_present)
            wrong |= ((amounts > 0) & (amounts < least - 1e-9)).any(axis=1)
        return wrong
