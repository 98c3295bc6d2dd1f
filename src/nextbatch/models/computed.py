"""Models of quantities that nobody measures: they are computed from the recipe, and perhaps from results."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import ndtri

from nextbatch.models.base import Model
from nextbatch.models.scale import Normal, Scale
from nextbatch.models.warp import Warp
from nextbatch.space.quantities import compute
from nextbatch.spec.schema import Spec

DRAWS = 32
ROUNDING = 1e-4  # The latent standard deviation of an exact quantity, since acquisitions divide by it.
UNDEFINED = -1e3  # The latent value of a quantity such as x / 0.


def stated_range(spec: Spec, name: str) -> tuple[float, float]:
    return (name in spec.targets and spec.targets[name].possible) or (-np.inf, np.inf)


@cache
def fixed_draws(sources: int, count: int = DRAWS) -> np.ndarray:
    """(sources, draws, 1): standard normal quantiles, paired at random. Being fixed, they add no jitter."""
    quantiles = ndtri((np.arange(count) + 0.5) / count)
    rng = np.random.default_rng(0)
    orders = (rng.permuted(np.tile(quantiles / quantiles.std(), (sources, 1)), axis=1) for _ in range(50))
    return min(orders, key=lambda each: np.abs(each @ each.T).sum())[:, :, None]


@dataclass
class ComputedModel(Model):
    """Nothing is fitted. The uncertainty is that of the sources, which are taken to be independent."""

    spec: Spec
    name: str
    sources: Mapping[str, Model]  # Of the measured targets that it needs. With none, it is exact.
    scale: Scale
    noise: float = 0.0

    @classmethod
    def of(cls, spec: Spec, name: str, models: Mapping[str, Model], typical: np.ndarray) -> "ComputedModel":
        """Sets the latent scale by its values at some `typical` designs."""
        sources = {source: models[source] for source in spec.from_results.get(name, ())}
        medians = {source: model.scale.to_results(model.mean(typical)) for source, model in sources.items()}
        sign = -1.0 if name in spec.targets and spec.targets[name].goal == "min" else 1.0
        seen = sign * compute(spec, [name], typical, medians)[name]
        seen = seen[np.isfinite(seen)] if np.isfinite(seen).any() else np.zeros(1)
        return cls(
            spec,
            name,
            sources,
            Scale(
                sign,
                possible=stated_range(spec, name),
                warp=Warp(seen.mean(), seen.std() or abs(seen[0]) or 1.0),
            ),
        )

    def predict(self, values: np.ndarray) -> Normal:
        return self._propagated(values, [model.predict(values) for model in self.sources.values()])

    def sample(self, values: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        draws = [model.sample(values, count, rng) for model in self.sources.values()]
        return np.broadcast_to(self._latent(values, draws), (count, len(values)))

    def fantasize(self, values: np.ndarray) -> "ComputedModel":
        return replace(self, sources={name: model.fantasize(values) for name, model in self.sources.items()})

    def held_out(self, values: np.ndarray, groups: np.ndarray) -> Normal:
        return self._propagated(values, [model.held_out(values, groups) for model in self.sources.values()])

    def sketch(self) -> "ComputedModel":
        sources = {name: model.sketch() for name, model in self.sources.items()}
        return (
            self
            if all(sources[name] is self.sources[name] for name in sources)
            else replace(self, sources=sources)
        )

    def _propagated(self, values: np.ndarray, predictions: list[Normal]) -> Normal:
        if not predictions:
            return self._latent(values, []), np.full(len(values), ROUNDING)
        normals = fixed_draws(len(predictions))
        latent = self._latent(
            values, [mean + sd * z for (mean, sd), z in zip(predictions, normals, strict=True)]
        )
        return latent.mean(axis=0), np.maximum(latent.std(axis=0), ROUNDING)

    def _latent(self, values: np.ndarray, draws: list[np.ndarray]) -> np.ndarray:
        results = {
            name: model.scale.to_results(each)
            for (name, model), each in zip(self.sources.items(), draws, strict=True)
        }
        computed = compute(self.spec, [self.name], values, results)[self.name]
        return np.nan_to_num(self.scale.to_latent(computed), nan=UNDEFINED)
