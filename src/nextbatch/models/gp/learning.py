"""Fits a Gaussian process to one target, and decides when its hyperparameters are learned again."""

from collections.abc import Callable, Sequence
from zlib import crc32

import numpy as np

from nextbatch.data.history import Measurements, Memory
from nextbatch.models.described import has_untried_members
from nextbatch.models.encoders import Features
from nextbatch.models.gp.censoring import censored
from nextbatch.models.gp.fitting import GPConfig, NegativeLogPosterior
from nextbatch.models.gp.hyperparameters import Hyperparameters, prior_mode
from nextbatch.models.gp.model import MOST_RECIPES, GPModel
from nextbatch.models.gp.observations import Observations
from nextbatch.models.scale import Scale
from nextbatch.models.sources import Guesses, Source

MOST_FITTED_RECIPES = 500  # Hyperparameters need fewer.
MOST_ROUGHLY_FITTED_RECIPES = 220  # A fresh fit does most of its work on this many.
FRESH_GROWTH = 1.3  # A fit starts afresh each time the results have grown by this factor.
FRESH_EVALUATIONS, WARM_EVALUATIONS = 35, 7
LEAST_DESCRIBED_RECIPES = 15  # Fewer cannot judge descriptors.

Loss = Callable[[Features, int], NegativeLogPosterior]  # With these features, on at most so many recipes.


def fit_gp(
    plain: Features,
    measured: Measurements,
    scale: Scale,
    config: GPConfig,
    memory: Memory,
    key: str,
    sources: Sequence[Source] = (),
) -> GPModel:
    """Carries on from the hyperparameters that `memory` has under `key`, and leaves the new ones there."""
    values, results = measured.values, scale.unwarped(measured.results)
    results, sd = _winsorised(results, measured.sd / (measured.results if scale.logarithmic else 1))
    guesses = Guesses.of(sources, values)
    guessed, weights = guesses.beside(values[:, :0], values), guesses.expected_weights

    def loss(features: Features, most: int) -> NegativeLogPosterior:
        seen = Observations.of(np.hstack([features(values), guessed]), results, sd).subset(most)
        return NegativeLogPosterior.of(seen, features.categorical, config, weights)

    def checksum(count: int) -> int:
        names = "".join(f"{each.name} {each.results.bit_length()}" for each in sources)
        return crc32(results[:count].tobytes() + values[:count].tobytes() + names.encode())

    features = (memory.get(f"{key}/described") and plain.described) or plain
    hyper, count = memory.get(f"{key}/hyper", np.empty(0)), len(results)
    fitted, fresh, fitted_sum = memory.get(f"{key}/counts", (0, 0, 0))
    if len(hyper) != len(prior_mode(len(features.names))):
        hyper, fresh = np.empty(0), 0
    unchanged = checksum(fitted) == fitted_sum
    if not fresh or not unchanged or count > fitted * (1 + config.refit_growth):
        if fresh and fitted <= count < fresh * FRESH_GROWTH and (unchanged or count > fitted):
            hyper = loss(features, MOST_FITTED_RECIPES).minimise(hyper, WARM_EVALUATIONS)[1]
        else:
            features, hyper = _fit_afresh(loss, plain, config, features, hyper, values)
            fresh = count
        memory[f"{key}/hyper"], memory[f"{key}/described"] = hyper, np.array(features is not plain)
        memory[f"{key}/counts"] = np.array([count, fresh, checksum(count)])
    whole = loss(features, MOST_RECIPES)
    model = GPModel(features, whole.process(hyper), scale, whole.seen, guesses)
    if measured.bounds is None or np.isnan(measured.bounds).all():
        return model
    return censored(model, values, results, sd, np.sort(scale.unwarped(measured.bounds)))


def _fit_afresh(
    loss: Loss,
    plain: Features,
    config: GPConfig,
    before: Features,
    remembered: np.ndarray,
    values: np.ndarray,
) -> tuple[Features, np.ndarray]:
    """Starts from the prior's mode and from the last fit.

    Takes descriptors if held-out recipes clearly gain. While some label or part is untried, nothing else can
    speak for it, so they are taken in any case.
    """

    def best_fit(features: Features, start: np.ndarray, evaluations: int) -> tuple[np.ndarray, np.ndarray]:
        problem = loss(features, MOST_FITTED_RECIPES)
        if len(problem.seen.points) > 1.3 * MOST_ROUGHLY_FITTED_RECIPES:
            start = loss(features, MOST_ROUGHLY_FITTED_RECIPES).minimise(start, evaluations)[1]
            evaluations = WARM_EVALUATIONS
        fits = [problem.minimise(start, evaluations)]
        if features is before and len(remembered):
            fits.append(problem.minimise(remembered, WARM_EVALUATIONS))
        hyper = min(fits, key=lambda fit: fit[0])[1]
        return hyper, problem.leave_one_out_nlpd(hyper)

    if config.descriptors and has_untried_members(plain.spec, values) and (described := plain.described):
        return described, best_fit(described, prior_mode(len(described.names)), FRESH_EVALUATIONS)[0]
    hyper, nlpd = best_fit(plain, prior_mode(len(plain.names)), FRESH_EVALUATIONS)
    if not config.descriptors or len(nlpd) < LEAST_DESCRIBED_RECIPES or not (described := plain.described):
        return plain, hyper
    extra = np.full(len(described.names) - len(plain.names), Hyperparameters.of(hyper).scales.mean())
    start = np.insert(hyper, len(plain.names), extra)
    described_hyper, described_nlpd = best_fit(described, start, FRESH_EVALUATIONS // 2)
    if len(described_nlpd) == len(nlpd):
        gain = nlpd - described_nlpd
        if gain.mean() > gain.std() / np.sqrt(len(gain)):
            return described, described_hyper
    return plain, hyper


def _winsorised(results: np.ndarray, sd: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Raises a few results far below all others to the worst of the rest, and makes them uncertain."""
    ordered = np.sort(results)
    for strays in range(min(3, len(results) // 6), 0, -1):
        floor, span = ordered[strays], ordered[-1] - ordered[strays]
        if floor - ordered[strays - 1] > 10 * span > 0:
            return np.maximum(results, floor), np.where(results < floor, span, sd)
    return results, sd
