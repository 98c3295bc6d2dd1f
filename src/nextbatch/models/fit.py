"""Fits the surrogate that a spec asks for. Proposals, predictions and the review all get theirs here."""

import re

from nextbatch.data.history import History, Memory
from nextbatch.models.computed import ComputedModel
from nextbatch.models.encoders import Features
from nextbatch.models.feasibility import FeasibilityClassifier
from nextbatch.models.gp.fitting import GPConfig
from nextbatch.models.gp.learning import fit_gp
from nextbatch.models.surrogate import Surrogate
from nextbatch.models.target import Fit, fit_target
from nextbatch.models.threads import one_thread
from nextbatch.space.space import space_of
from nextbatch.spec.schema import Spec
from nextbatch.spec.sections import Section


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
    """Gives the function that fits one target, from a key for its memory, its measurements and its scale."""
    options = ModelOptions.of(features.spec)
    config = GPConfig(additive=options.additive, warped=options.warp, descriptors=options.descriptors)
    return lambda name, measured, scale: fit_gp(features, measured, scale, config, memory, f"model/{name}")


def fit_surrogate(spec: Spec, history: History, memory: Memory) -> Surrogate:
    """Fits every target that has a result. Hyperparameters start from `memory`, and are left there."""
    features, models, feasibility = Features(spec, history), {}, None
    fit = model_factory(features, memory)
    with one_thread():
        for column, (name, target) in enumerate(spec.targets.items()):
            if name in spec.measured and len((measured := history.measurements(column)).results):
                models[name] = fit_target(fit, name, target, measured, memory)
        for name in spec.targets if history.measured.any() else ():
            if name not in spec.measured and models.keys() >= {*spec.from_results.get(name, ())}:
                models[name] = ComputedModel.of(spec, name, models, history.values[history.measured][-200:])
        if history.failed.any() and history.measured.any():
            tried = history[history.failed | history.measured]
            feasibility = FeasibilityClassifier.fit(features, tried.values, tried.failed)
    return Surrogate(space_of(spec), history, features, models, feasibility)
