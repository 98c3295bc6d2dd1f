"""What a campaign's results predict: a model for each target, and one for where recipes fail."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nextbatch.models.base import Model
from nextbatch.models.encoders import Features
from nextbatch.models.feasibility import FeasibilityClassifier
from nextbatch.models.scale import Normal
from nextbatch.space.space import Space


@dataclass(frozen=True)
class Surrogate:
    space: Space
    features: Features
    models: dict[str, Model]  # Only of targets that have a result.
    feasibility: FeasibilityClassifier | None  # None until recipes have both failed and worked.

    def predict(self, values: np.ndarray) -> Normal:
        """(designs, targets) twice: the median and standard deviation of a new measurement."""
        mean, sd = np.full((2, len(values), len(self.space.spec.targets)), np.nan)
        for column, name in enumerate(self.space.spec.targets):
            if model := self.models.get(name):
                mean[:, column], sd[:, column] = model.in_units(*model.predict(values))
        return mean, sd

    def sample(self, name: str, values: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """(count, designs): joint draws of new measurements of one target."""
        model = self.models[name]
        truths = model.sample(values, count, rng)
        return model.scale.to_results(truths + rng.normal(0, model.noise**0.5, truths.shape))

    def log_success(self, values: np.ndarray) -> np.ndarray:
        return self.feasibility.log_chance(values) if self.feasibility else np.zeros(len(values))

    def success(self, values: np.ndarray) -> np.ndarray:
        """The chance that each recipe does not fail."""
        return np.exp(self.log_success(values))

    @cached_property
    def sketch(self) -> "Surrogate | None":
        """A quicker approximation to search on, where any model is large enough to need one."""
        models = {name: model.sketch() for name, model in self.models.items()}
        return (
            None
            if all(models[name] is self.models[name] for name in models)
            else replace(self, models=models)
        )

    def fantasize(self, values: np.ndarray) -> "Surrogate":
        return replace(self, models={name: model.fantasize(values) for name, model in self.models.items()})
