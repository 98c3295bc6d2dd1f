"""What cheap results say of a costly one, as a `Model` that any acquisition can use.

The costly result is a slope times the cheap one, plus a residual. The cheap result is the measured one
where there is one, and its model's prediction elsewhere. The residual gets a model of its own.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nextbatch.data.history import History, Measurements, Memory
from nextbatch.fidelity.link import Link, infer_link
from nextbatch.fidelity.situation import LEAST_RESULTS
from nextbatch.models.base import Model
from nextbatch.models.computed import ComputedModel
from nextbatch.models.fit import model_factory
from nextbatch.models.scale import Normal, Scale
from nextbatch.models.surrogate import Surrogate
from nextbatch.models.warp import Warp
from nextbatch.search.tried import fingerprints
from nextbatch.spec.efforts import Tests
from nextbatch.spec.sections import Target

LEAST_VARIANCE = 1e-10


@dataclass(frozen=True)
class CheapResults:
    """One cheap test's results, standardised, and signed as the costly target is."""

    model: Model | None  # None while there are too few.
    sign: float
    prints: np.ndarray  # Of the tested recipes, in ascending order.
    results: np.ndarray  # The mean of each, on the model's latent scale.

    @classmethod
    def of(cls, model: Model | None, measured: Measurements, sign: float) -> "CheapResults":
        if model is None or not is_modelled(measured.results):
            return cls(None, sign, np.empty(0, np.uint64), np.empty(0))
        prints, recipes = np.unique(fingerprints(measured.values), return_inverse=True)
        latent = _latent(model.scale, measured.results)
        return cls(
            model, sign * model.scale.sign, prints, np.bincount(recipes, latent) / np.bincount(recipes)
        )

    def __call__(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of each recipe's result."""
        if self.model is None:
            return np.zeros(len(values)), np.ones(len(values))
        (mean, sd), prints = self.model.predict(values), fingerprints(values)
        places = np.searchsorted(self.prints, prints).clip(max=len(self.prints) - 1)
        tested = self.prints[places] == prints
        variance = sd**2 + self.model.noise
        return self.sign * np.where(tested, self.results[places], mean), np.where(tested, 0, variance)


class Foresight(NamedTuple):
    mean: np.ndarray
    variance: np.ndarray
    revealed: np.ndarray  # The part of the variance that the cheap test would remove.


@dataclass(frozen=True)
class Regression:
    """One costly target on one cheap test."""

    cheap: CheapResults
    link: Link
    residual: Model | None  # None until there is a costly result.
    # The mean variance of the cheap results at the costly ones, which the residual then holds. None while
    # the costly results are too few to model: the residual only tells how far a recipe is from them.
    unpaired: float | None
    settled: float = 1.0  # The factor by which pending costly tests will shrink the slope's variance.

    def __call__(self, values: np.ndarray) -> Foresight:
        link, (cheap, unknown) = self.link, self.cheap(values)
        square = link.slope**2 + link.slope_variance
        rest, variance = link.intercept, link.residual_variance
        if self.residual and self.unpaired is None:
            variance = variance * self.residual.predict(values)[1] ** 2
        elif self.residual:
            rest, sd = self.residual.scale.in_units(*self.residual.predict(values))
            variance = sd**2
        variance = variance + square * np.maximum(unknown - (self.unpaired or 0), 0) + LEAST_VARIANCE
        variance += link.slope_variance * link.leverage(cheap) / self.settled
        return Foresight(link.slope * cheap + rest, variance, np.minimum(square * unknown, variance))


@dataclass
class JointModel(Model):
    """A costly target, given all the cheap tests.

    With a `lens`, its standard deviations are only what that cheap test would reveal. An acquisition then
    gives the worth of that test, where it would otherwise give that of the costly one.
    """

    regressions: dict[str, Regression]  # By cheap test.
    scale: Scale
    noise: float
    lens: str | None = None

    def predict(self, values: np.ndarray) -> Normal:
        """Joins the regressions by covariance intersection, since they share their costly results."""
        each = {test: regression(values) for test, regression in self.regressions.items()}
        heard = [each[test] for test in each if self.regressions[test].cheap.model] or [*each.values()]
        means, variances, _ = np.swapaxes(heard, 0, 1)
        weights = variances**-2 / (1 / variances).sum(axis=0)
        variance = 1 / weights.sum(axis=0)
        share = each[self.lens].revealed / each[self.lens].variance if self.lens else 1
        return variance * (weights * means).sum(axis=0), np.sqrt(variance * share + LEAST_VARIANCE)

    def sample(self, values: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        raise TypeError("The joint model only scores tests. Draw from the surrogate.")

    def held_out(self, values: np.ndarray, groups: np.ndarray) -> Normal:
        raise TypeError("The joint model only scores tests. Review the surrogate.")

    def fantasize(self, values: np.ndarray) -> "JointModel":
        """As if the test in view had come out as predicted."""
        regressions = dict(self.regressions)
        for test, old in self.regressions.items():
            if self.lens in (test, None) and old.cheap.model:
                old = replace(old, cheap=replace(old.cheap, model=old.cheap.model.fantasize(values)))
            if self.lens is None and old.residual:
                link = old.link
                told = (
                    link.leverage(old.cheap(values)[0]).sum() * link.slope_variance / link.residual_variance
                )
                old = replace(old, residual=old.residual.fantasize(values), settled=old.settled + told)
            regressions[test] = old
        return replace(self, regressions=regressions)


def fit_joint_models(surrogate: Surrogate, tests: Tests, memory: Memory) -> dict[str, JointModel]:
    """For each wanted target of the costly test, if there is a cheap test."""
    spec, history = surrogate.space.spec, surrogate.history[surrogate.history.ours]
    fit, models = model_factory(surrogate.features, memory), {}
    for name in tests.costly.wanted if tests.cheap else ():
        plain, costly = surrogate.models.get(name), _measurements(surrogate, history, name)
        scale = plain.scale if plain else _guessed_scale(spec.targets[name])
        latent, regressions = _latent(scale, costly.results), {}
        for test in (test.name for test in tests.cheap):
            measured = _measurements(surrogate, history, test)
            cheap = CheapResults.of(surrogate.models.get(test), measured, scale.sign)
            means, variances = cheap(costly.values)
            link, residual, unpaired = infer_link(latent, means, variances), None, None
            if len(latent):
                unexplained = Measurements(costly.values, latent - link.slope * means, np.zeros(len(latent)))
                residual = fit(f"{name}/less/{test}", unexplained, Scale())
                unpaired = variances.mean() if is_modelled(latent) else None
            regressions[test] = Regression(cheap, link, residual, unpaired)
        models[name] = JointModel(regressions, scale, plain.noise if plain else 0.0)
    return models


def seen_through(surrogate: Surrogate, joint: dict[str, JointModel], lens: str | None) -> Surrogate:
    """The surrogate with the joint models in it, to score the cheap test `lens`, or else the costly one."""
    spec, history = surrogate.space.spec, surrogate.history
    models = surrogate.models | {name: replace(model, lens=lens) for name, model in joint.items()}
    for name, sources in spec.from_results.items():
        if name in spec.targets and joint.keys() & sources and models.keys() >= set(sources):
            models[name] = ComputedModel.of(spec, name, models, history.values[history.measured][-200:])
    return replace(surrogate, models=models)


def is_modelled(results: np.ndarray) -> bool:
    return len(results) >= LEAST_RESULTS and bool(np.ptp(results) > 0)


def _measurements(surrogate: Surrogate, history: History, name: str) -> Measurements:
    return history.measurements(list(surrogate.space.spec.targets).index(name))


def _latent(scale: Scale, results: np.ndarray) -> np.ndarray:
    """On a logarithmic scale, a result of 0 counts as the least of the others."""
    floor = results[results > 0].min(initial=np.inf) if scale.logarithmic else -np.inf
    return scale.to_latent(np.maximum(results, floor))


def _guessed_scale(target: Target) -> Scale:
    """With no costly result, an ordinary recipe is taken to lie at the aim or the limits, and above 0."""
    marks = [mark for mark in (target.goal, target.at_least, target.at_most) if isinstance(mark, int | float)]
    sign, marks = -1.0 if target.goal == "min" else 1.0, marks or [5.0]
    return Scale(sign, warp=Warp(sign * float(np.mean(marks)), float(np.ptp(marks)) or target.scale or 1.0))
