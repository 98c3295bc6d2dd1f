"""What a campaign's results predict: a model for each target, and one for where recipes fail."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from nextbatch.data.history import History
from nextbatch.models.base import Model
from nextbatch.models.computed import stated_range
from nextbatch.models.encoders import Features
from nextbatch.models.feasibility import FeasibilityClassifier
from nextbatch.models.forecast import Forecast
from nextbatch.models.outlook import Outlook, outlook
from nextbatch.space.quantities import compute
from nextbatch.space.space import Space


@dataclass(frozen=True)
class Surrogate:
    space: Space
    history: History  # Our own rows.
    features: Features
    models: dict[str, Model]  # Only of targets of which something is known.
    feasibility: FeasibilityClassifier | None  # None until there are a model and a failure.
    related: Sequence["Surrogate"] = ()  # Of each related study, which answers for designs with its labels.
    _forecasts: dict[str, Forecast] = field(default_factory=dict, init=False)

    def forecast(self, name: str) -> Forecast:
        """What users are shown of one measured target. It is worked out on first use."""
        if name not in self._forecasts:
            history, column = self.history, list(self.space.spec.targets).index(name)
            history = history[np.isfinite(history.results[:, column])]
            promised = [(proposal or {}).get("promises", {}).get(name) for proposal in history.proposals]
            self._forecasts[name] = Forecast.of(
                self.models[name], self.features, history.measurements(column), promised
            )
        return self._forecasts[name]

    @property
    def fitted(self) -> list[str]:
        """The measured targets that have a model."""
        return [name for name in self.models if name in self.space.spec.measured]

    @property
    def has_sources(self) -> bool:
        """Whether related work or a prior leads any model."""
        return bool(self.related or self.history.priors) or self.space.spec.has_priors

    def predict(self, values: np.ndarray) -> Outlook:
        latent = {name: self.forecast(name).latent(values) for name in self.fitted}
        found = outlook(self.space.spec, values, latent, {name: self.models[name].scale for name in latent})
        for study, rows in self._related_rows(values):
            theirs = study.predict(values[rows])
            for name, moments in theirs.predicted.items():
                found.predicted[name][0][rows], found.predicted[name][1][rows] = moments
            if found.p_meets is not None and theirs.p_meets is not None:
                found.p_meets[rows] = theirs.p_meets
        return found

    def sample(self, values: np.ndarray, count: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """(count, designs) by name: joint draws of new measurements, and of what is computed from them."""
        spec = self.space.spec
        draws = {name: self.forecast(name).sample(values, count, rng) for name in self.fitted}
        for study, rows in self._related_rows(values):
            for name in study.fitted:
                draws[name][:, rows] = study.forecast(name).sample(values[rows], count, rng)
        names = [
            name
            for name in (*spec.exact, *spec.from_results)
            if draws.keys() >= {*spec.from_results.get(name, ())}
        ]
        computed = compute(spec, names, values, draws)
        return draws | {
            name: np.broadcast_to(each.clip(*stated_range(spec, name)), (count, len(values)))
            for name, each in computed.items()
        }

    def _related_rows(self, values: np.ndarray) -> Iterator[tuple["Surrogate", np.ndarray]]:
        """Yields each related study whose labels some designs have, and marks those."""
        spec = self.space.spec
        labels = [spec.variables.index(n) for n, each in spec.settings.items() if isinstance(each.fixed, str)]
        for study in self.related:
            theirs = np.unique(np.nan_to_num(study.history.values[:, labels]), axis=0)
            if (rows := (np.nan_to_num(values[:, None, labels]) == theirs).all(axis=2).any(axis=1)).any():
                yield study, rows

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
