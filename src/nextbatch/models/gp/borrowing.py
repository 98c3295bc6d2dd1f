"""The model of a target that has too few results to learn from, and so takes its scale from a source."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nextbatch.data.history import Measurements
from nextbatch.models.encoders import Features
from nextbatch.models.gp.fitting import GPConfig, kernel_of
from nextbatch.models.gp.hyperparameters import prior_mode
from nextbatch.models.gp.model import GPModel
from nextbatch.models.gp.observations import Observations
from nextbatch.models.gp.process import GaussianProcess
from nextbatch.models.scale import Scale
from nextbatch.models.sources import Guesses, Source
from nextbatch.models.warp import Warp

NOISE = 0.03
TREND = 0.01, 0.01  # Slight, or a first batch would go to the corners.
FIRST_DOUBT = 0.6  # Narrows the weights before any result, or a first batch would try a source's worst.
VAGUE = 1e3  # A result with this latent deviation says nothing.


def borrowed_gp(
    features: Features, measured: Measurements, scale: Scale, config: GPConfig, sources: Sequence[Source]
) -> GPModel:
    """Takes the usual hyperparameters. A level unlike the sources' is a sign of a wider spread."""
    guesses, results = Guesses.of(sources, measured.values), scale.unwarped(measured.results)
    alike = [each.scale for each in sources if each.leads and each.scale.logarithmic == scale.logarithmic]
    ends = np.array([each.warp.inverse(np.array([-1.0, 1.0])) for each in alike] or [np.array([-1.0, 1.0])])
    level, spread = ends.mean(), np.sqrt(np.mean(np.diff(ends) ** 2) / 4 + ends.mean(axis=1).var())
    if len(results):
        warp = Warp(results.mean(), np.sqrt(spread**2 + results.var() + (results.mean() - level) ** 2 / 4))
        sd = measured.sd / (measured.results if scale.logarithmic else 1)
        seen = Observations.of(guesses.beside(features(measured.values), measured.values), results, sd)
    else:
        warp, centre = Warp(level, spread), np.append(np.full(len(features.names), 0.5), guesses.centres)
        seen = Observations.of(centre[None], np.array([level]), np.array([VAGUE * spread]))
    weights = guesses.expected_weights * [[1], [1 if len(results) else FIRST_DOUBT]]
    kernel = kernel_of(prior_mode(len(features.names)), features.categorical, config, weights)
    kernel = kernel._replace(trend=TREND) if config.additive else kernel
    gp = GaussianProcess.conditioned(kernel, NOISE, warp, seen)
    return GPModel(features, gp, replace(scale, warp=warp), seen, guesses)
