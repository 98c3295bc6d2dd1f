"""Fits the surrogate that a spec asks for. Proposals, predictions and the review all get theirs here."""

import re
from collections.abc import Sequence

import numpy as np

from nextbatch.data.history import History, Measurements, Memory
from nextbatch.models.base import Model
from nextbatch.models.computed import ComputedModel
from nextbatch.models.encoders import Features
from nextbatch.models.feasibility import FeasibilityClassifier
from nextbatch.models.gp.borrowing import borrowed_gp
from nextbatch.models.gp.fitting import GPConfig
from nextbatch.models.gp.learning import fit_gp
from nextbatch.models.priors import prior_sources
from nextbatch.models.related import Study, studies_of
from nextbatch.models.scale import Scale
from nextbatch.models.sources import Source
from nextbatch.models.surrogate import Surrogate
from nextbatch.models.target import Fit, can_be_modelled, fit_target
from nextbatch.models.threads import one_thread
from nextbatch.space.space import space_of
from nextbatch.spec.schema import Spec
from nextbatch.spec.sections import Section

# A target informs another if it has this many times its results, and this many more.
RICHER_FACTOR, RICHER_MARGIN = 1.5, 8
MOST_OTHER_RESULTS = 4
MOST_RELATED_OUTCOMES = 300


class ModelOptions(Section):
    additive: bool = True
    warp: bool = True
    descriptors: bool = True

    @classmethod
    def of(cls, spec: Spec) -> "ModelOptions":
        """Gathers them from the options of the spec's strategies: all stages share one model."""
        stated = (spec.options.get(name, {}) for name in re.findall(r"[\w-]+", spec.strategy))
        return cls(**{key: each[key] for each in stated for key in each.keys() & cls.model_fields})


def model_factory(features: Features, memory: Memory) -> Fit:
    """Gives the function that fits one target."""
    options = ModelOptions.of(features.spec)
    config = GPConfig(additive=options.additive, warped=options.warp, descriptors=options.descriptors)

    def fit(name: str, measured: Measurements, scale: Scale, sources: Sequence[Source] = ()) -> Model:
        if any(each.leads for each in sources) and not can_be_modelled(measured):
            return borrowed_gp(features, measured, scale, config, sources)
        return fit_gp(features, measured, scale, config, memory, f"model/{name}", sources)

    return fit


def fit_surrogate(spec: Spec, history: History, memory: Memory) -> Surrogate:
    """Fits each target of which anything is known. Hyperparameters start from `memory`, and stay there."""
    ours = history if history.ours.all() else history[history.ours]
    studies = [] if ours is history else studies_of(spec, history)
    features = Features(spec, ours)
    with one_thread():
        related = [(study, _study_surrogate(study, memory)) for study in studies]
        models = _measured_models(features, history, related, memory)
        for name in spec.targets:
            if name not in spec.measured and models.keys() >= {*spec.from_results.get(name, ())}:
                models[name] = ComputedModel.of(spec, name, models, typical_designs(spec, history)[-200:])
        is_known = history.measured.any() or not models.keys().isdisjoint(spec.measured)
        feasibility = _feasibility(features, history) if is_known else None
    return Surrogate(space_of(spec), ours, features, models, feasibility, [each for _, each in related])


def typical_designs(spec: Spec, history: History) -> np.ndarray:
    """The measured designs or, while there are none, some random ones."""
    if history.measured.any():
        return history.values[history.measured]
    return space_of(spec).values(space_of(spec).sample(50, np.random.default_rng(0)))


def richer_targets(history: History, column: int) -> np.ndarray:
    """Marks the targets that have clearly more results than this one: of ours, or in all."""
    known = np.isfinite(history.results)
    counts = np.array([known.sum(axis=0), known[history.ours].sum(axis=0)])
    own = counts[:, [column]]
    return (counts >= np.maximum(RICHER_FACTOR * own, own + RICHER_MARGIN)).any(axis=0)


def _measured_models(
    features: Features, history: History, related: list[tuple[Study, Surrogate]], memory: Memory
) -> dict[str, Model]:
    """Fits the targets that have most results first, so that they can inform the others."""
    spec, fit, models = features.spec, model_factory(features, memory), dict[str, Model]()
    columns = {name: column for column, name in enumerate(spec.targets) if name in spec.measured}
    counts = np.isfinite(history.results).sum(axis=0).tolist()
    for name, column in sorted(columns.items(), key=lambda each: -counts[each[1]]):
        sources = [study.source(own.models[name], column) for study, own in related if name in own.models]
        sources += prior_sources(spec, history, name)
        if len((measured := history.measurements(column)).results) or sources:
            richer = [other for other in models if richer_targets(history, column)[columns[other]]]
            sources += [
                Source(other, "result", counts[columns[other]], models[other].mean, models[other].scale)
                for other in richer[:MOST_OTHER_RESULTS]
            ]
            models[name] = fit_target(fit, name, spec.targets[name], measured, memory, sources)
    return {name: models[name] for name in columns if name in models}


def _study_surrogate(study: Study, memory: Memory) -> Surrogate:
    """Models a related study as if it were a campaign of its own."""
    spec, history = study.spec, study.thinned()
    features = Features(spec, history)
    fit = model_factory(features, memory)
    models = {
        name: fit_target(fit, f"{study.key}/{name}", target, measured, memory)
        for column, (name, target) in enumerate(spec.targets.items())
        if name in spec.measured and len((measured := history.measurements(column)).results)
    }
    return Surrogate(space_of(spec), history, features, models, None)


def _feasibility(features: Features, history: History) -> FeasibilityClassifier | None:
    """Learns from our recipes, and from some of those of related studies in which any failed."""
    if not history.failed.any():
        return None
    tried = history.failed | history.measured
    related = np.flatnonzero(
        tried & ~history.ours & np.isin(history.study, [*{*history.study[history.failed]}])
    )
    tried &= history.ours
    tried[related[:: 1 + len(related) // MOST_RELATED_OUTCOMES]] = True
    return FeasibilityClassifier.fit(features, history.values[tried], history.failed[tried])
