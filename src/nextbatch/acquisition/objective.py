"""Turns the models' predictions into utilities, in which higher is better."""

from typing import NamedTuple

import numpy as np

from nextbatch.data.objectives import Goals
from nextbatch.models.scale import Normal
from nextbatch.models.surrogate import Surrogate


class Posterior(NamedTuple):
    """Designs and their latent predictions, by the target's column. Every term is a function of this."""

    values: np.ndarray
    latent: dict[int, Normal]


class Objective:
    """One goal is judged on its latent scale. Aims, weighted sums and volumes need the user's units."""

    def __init__(self, surrogate: Surrogate, goals: Goals) -> None:
        self.goals, models = goals, surrogate.models
        spec = surrogate.space.spec
        # A limit on what is exact is a rule of the space, and needs no model.
        names = (
            (c, name) for c, name in enumerate(spec.targets) if c in goals.columns or name not in spec.exact
        )
        self.models = {c: models[name] for c, name in names if name in models and goals.matters(c)}
        self.columns = [column for column in goals.columns if column in self.models]
        self.is_latent = len(self.columns) == 1 and goals.aim(self.columns[0]) is None
        self.factors = goals.factors[[goals.columns.index(column) for column in self.columns]]
        # On a front, a tenfold gain in a goal that spans decades counts the same anywhere.
        self._scales = {c: self.models[c].scale for c in self.columns}
        if goals.pareto:
            self._scales |= {
                c: scale.in_logarithms() for c, scale in self._scales.items() if goals.aim(c) is None
            }

    @property
    def worst_possible(self) -> np.ndarray:
        """The least utility that each goal can have."""
        return np.array(
            [self.goals.utility(c, np.array(self._scales[c].possible)).min() for c in self.columns]
        )

    def posterior(self, values: np.ndarray) -> Posterior:
        return Posterior(values, {column: model.predict(values) for column, model in self.models.items()})

    def in_units(self, posterior: Posterior) -> dict[int, Normal]:
        return {c: self._scales[c].in_units(*posterior.latent[c]) for c in self.columns}

    def utilities(self, latent: dict[int, np.ndarray], count: int) -> np.ndarray:
        """(designs, objectives), from latent outcomes."""
        if not self.columns:
            return np.zeros((count, 1))
        if self.is_latent:
            return latent[self.columns[0]][:, None]
        each = [self.goals.utility(c, self._scales[c].to_results(latent[c])) for c in self.columns]
        return np.column_stack(each) @ self.factors[:, None] if self.goals.weighted else np.column_stack(each)
