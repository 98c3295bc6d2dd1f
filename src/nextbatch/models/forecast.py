"""The predictions that users see, which are more cautious than those that steer the search.

A search picks the designs on which a model is most hopeful, and so those on which it is most often wrong.
A forecast therefore blends the model with its sceptic, and scales the uncertainty. Both amounts are learned:
from the campaign's earlier proposals, and from predicting whole regions of the data without their results.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from nextbatch.data.history import Measurements
from nextbatch.models.base import Model
from nextbatch.models.encoders import Features, recipes_of
from nextbatch.models.scale import INTERVAL_Z, Normal
from nextbatch.models.target import LEAST_RECIPES

# The grid on which the sceptic's weight and the factor on the standard deviation are integrated.
WEIGHTS = np.append(0, np.geomspace(0.003, 1, 15))[:, None, None]
FACTORS = np.geomspace(0.25, 4, 21)[:, None]
USUAL_FACTOR, FACTOR_SD = 1.15, 0.25  # Its prior is log-normal.
TAIL, TAIL_Z = 4, 2.132  # Errors follow Student's t with these degrees of freedom, and this 95th percentile.
REGIONS, MOST_CHECKED = 4, 120
REGIONS_WORTH = 8  # In proposals: the errors within a region are far from independent.
BLIND_SD = 0.5  # Of the results' size, while there are too few recipes to model.
MEMORY = 24  # A proposal's say falls by a factor of e with this many later ones.


class Promise(NamedTuple):
    """What the model and its sceptic said of a proposal. It is kept, so that later forecasts can learn."""

    mean: float
    sd: float
    sceptic_mean: float
    sceptic_sd: float
    logarithmic: bool  # Whether those are of the result's logarithm.


class Checks(NamedTuple):
    """Predictions that can be compared with a result. Each row is on a scale of its own."""

    promises: np.ndarray  # (checks, 4): the model's mean and standard deviation, then the sceptic's.
    outcomes: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True)
class Forecast:
    model: Model
    sceptic: Model
    weight: float  # The sceptic's.
    factor: float

    @classmethod
    def of(
        cls,
        model: Model,
        features: Features,
        measured: Measurements,
        promised: Sequence[Sequence[Any] | None],
    ) -> "Forecast":
        """`promised` has the fields of each measurement's `Promise`, where it was proposed."""
        sketch = model.sketch()
        sceptic = sketch.sceptic()
        exact = (
            np.isnan(measured.bounds[:, 0]) if measured.bounds is not None else np.ones(len(promised), bool)
        )
        checks = [_of_proposals(measured.results[exact], [*compress(promised, exact)])]
        if len(checks[0].outcomes) < MEMORY and exact.any():
            checks.append(
                _of_regions(sketch, sceptic, features, measured.values[exact], measured.results[exact])
            )
        weight, factor = _calibrated(Checks(*map(np.concatenate, zip(*checks, strict=True))))
        recipes = recipes_of(measured.values[:: 1 + len(exact) // MOST_CHECKED]).max(initial=-1) + 1
        if 0 < recipes < LEAST_RECIPES and not model.trust():
            # The spread of so few recipes says nothing of the spread of others.
            middle = np.median(measured.results)
            factor = max(factor, np.ptp(model.scale.to_latent(middle * np.array([1, 1 + BLIND_SD]))))
        return cls(model, sceptic, weight, factor)

    def latent(self, values: np.ndarray) -> Normal:
        """The mean and standard deviation of a new measurement, on the latent scale."""
        mean, sd = _blended(self.weight, *self._both(values))
        return mean, np.maximum(self.factor * sd, self.model.noise**0.5 * min(self.factor, 1))

    def sample(self, values: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """(count, designs): new measurements in the user's units, correlated as the model has them."""
        model, (mean, sd) = self.model, self.latent(values)
        draws = model.sample(values, count, rng) + rng.normal(0, model.noise**0.5, (count, len(values)))
        own_mean, own_sd = _measured(model, model.predict(values))
        return model.scale.to_results(model.scale.possible_mean(mean) + sd * (draws - own_mean) / own_sd)

    def promises(self, values: np.ndarray) -> list[Promise]:
        scale, (mean, sd, other_mean, other_sd) = self.model.scale, self._both(values)
        in_units = scale.in_logarithms().in_units
        rows = np.column_stack([*in_units(mean, sd), *in_units(other_mean, other_sd)]).tolist()
        return [Promise(*row, logarithmic=scale.logarithmic) for row in rows]  # type: ignore[misc]

    def _both(self, values: np.ndarray) -> tuple[np.ndarray, ...]:
        return (
            *_measured(self.model, self.model.predict(values)),
            *_measured(self.model, self.sceptic.predict(values)),
        )


def _measured(model: Model, truth: Normal) -> Normal:
    return truth[0], np.sqrt(truth[1] ** 2 + model.noise)


def _blended(weight: np.ndarray | float, *both: np.ndarray) -> Normal:
    """The moments of a mixture of two normal distributions: their disagreement adds to the variance."""
    mean, sd, other_mean, other_sd = both
    gap = other_mean - mean
    return mean + weight * gap, np.sqrt((1 - weight) * (sd**2 + weight * gap**2) + weight * other_sd**2)


def _of_proposals(results: np.ndarray, promised: Sequence[Sequence[Any] | None]) -> Checks:
    kept = [(Promise(*each), result) for each, result in zip(promised, results, strict=True) if each][
        -3 * MEMORY :
    ]
    kept = [
        (promise, result)
        for promise, result in kept
        if promise.sd > 0 and (result > 0 or not promise.logarithmic)
    ]
    outcomes = np.array([np.log(result) if promise.logarithmic else result for promise, result in kept])
    normals = np.array([promise[:-1] for promise, _ in kept]).reshape(-1, 4)
    return Checks(normals, outcomes, np.exp(-np.arange(len(kept))[::-1] / MEMORY))


def _of_regions(
    model: Model, sceptic: Model, features: Features, values: np.ndarray, results: np.ndarray
) -> Checks:
    """Divides the designs among a few centres that lie far apart, and holds out each region in turn."""
    distances = features.distances(values, values[:1])
    for _ in range(REGIONS):
        distances = np.hstack(
            [distances, features.distances(values, values[[distances.min(axis=1).argmax()]])]
        )
    region, rows = (
        distances[:, 1:].argmin(axis=1),
        np.arange(len(values)) % (1 + len(values) // MOST_CHECKED) == 0,
    )
    needed = rows | model.has_learned_from(values)  # The others are neither checked nor to be held out.
    held = (m.held_out(values[needed], region[needed]) for m in (model, sceptic))
    both = np.column_stack([each for truth in held for each in _measured(model, truth)])[rows[needed]]
    outcomes = model.scale.to_latent(results[rows])
    usable = np.isfinite(outcomes)
    weights = np.full(usable.sum(), min(REGIONS_WORTH / len(outcomes), 0.5))
    return Checks(both[usable], outcomes[usable], weights)


def _calibrated(checks: Checks) -> tuple[float, float]:
    """The posterior means of the sceptic's weight and of the factor."""
    mean, sd = _blended(WEIGHTS, *checks.promises.T)
    scale = FACTORS * sd * (INTERVAL_Z / TAIL_Z)
    log_densities = -np.log(scale) - (TAIL + 1) / 2 * np.log1p(((checks.outcomes - mean) / scale) ** 2 / TAIL)
    weights, log_factors = WEIGHTS[:, :, 0], np.log(FACTORS[:, 0])
    log_prior = (
        np.log(weights + 0.01) - 2 * weights - ((log_factors - np.log(USUAL_FACTOR)) / FACTOR_SD) ** 2 / 2
    )
    log_posterior = log_densities @ checks.weights + log_prior
    posterior = np.exp(log_posterior - log_posterior.max())
    posterior /= posterior.sum()
    return float((posterior * weights).sum()), float(np.exp((posterior * log_factors).sum()))
