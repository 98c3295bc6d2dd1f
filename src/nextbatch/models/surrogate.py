"""What a campaign's results predict: a model for each target, and one for where recipes fail."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from nextbatch.data.history import History, Memory
from nextbatch.models.encoders import Features, described_features
from nextbatch.models.feasibility import Viability
from nextbatch.models.gp.fitting import Recipe
from nextbatch.models.gp.model import Learner, TargetModel
from nextbatch.space.space import Space

DEFAULT_RECIPE = Recipe()
LARGE_RECIPES, SKETCHED_RECIPES = 1000, 500


@dataclass(frozen=True)
class Surrogate:
    space: Space
    features: Features
    models: dict[str, TargetModel]  # Only of targets that have a result.
    viability: Viability | None  # None until recipes have both failed and worked.

    @classmethod
    def fit(
        cls, space: Space, history: History, memory: Memory, recipe: Recipe = DEFAULT_RECIPE
    ) -> "Surrogate":
        """Hyperparameters start from those in `memory`, and are left there."""
        spec = space.spec
        features = Features(spec, history)
        described = cache(lambda: described_features(spec, history) if recipe.descriptors else None)
        learner = Learner(features, described, recipe, memory)
        prefix = "model" if recipe == DEFAULT_RECIPE else f"model {recipe}"
        models = {}
        for column, (name, target) in enumerate(spec.targets.items()):
            if (rows := np.isfinite(history.results[:, column])).any():
                data = history.values[rows], history.results[rows, column], history.noise[rows, column]
                models[name] = learner.fit(
                    f"{prefix}/{name}", *data, sign=-1.0 if target.goal == "min" else 1.0
                )
        viability = None
        if history.failed.any() and history.measured.any():
            rows = history.failed | history.measured
            viability = Viability.fit(features, history.values[rows], history.failed[rows])
        return cls(space, features, models, viability)

    def predict(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(designs, targets) twice: the prediction and the deviation of a new measurement."""
        mean, sd = np.full((2, len(values), len(self.space.spec.targets)), np.nan)
        for column, name in enumerate(self.space.spec.targets):
            if name in self.models:
                mean[:, column], sd[:, column] = self.models[name].predict(values)
        return mean, sd

    def log_success(self, values: np.ndarray) -> np.ndarray:
        return self.viability.log_chance(values) if self.viability else np.zeros(len(values))

    def success(self, values: np.ndarray) -> np.ndarray:
        """The chance that each recipe does not fail."""
        return np.exp(self.log_success(values))

    @property
    def is_large(self) -> bool:
        return any(len(model.seen.points) > LARGE_RECIPES for model in self.models.values())

    def sketch(self) -> "Surrogate":
        """From fewer recipes: a quick stand-in for a large surrogate, to search on."""
        models = {name: model.thinned(SKETCHED_RECIPES) for name, model in self.models.items()}
        return replace(self, models=models)

    def assuming(self, values: np.ndarray) -> "Surrogate":
        """As if these designs had been measured and had come out as predicted."""
        return replace(self, models={name: model.assuming(values) for name, model in self.models.items()})
