"""The model of one measured quantity, and when its hyperparameters are learned afresh."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np

from nextbatch.data.history import Memory
from nextbatch.models.encoders import Features
from nextbatch.models.gp.fitting import SCALES, Likelihood, Recipe
from nextbatch.models.gp.observations import Observations
from nextbatch.models.gp.process import GaussianProcess

MOST_RECIPES = 2000  # Beyond this the process is conditioned on a subset.
MOST_FITTED_RECIPES = 500  # Hyperparameters need fewer.
MOST_ROUGHLY_FITTED_RECIPES = 220  # A fresh fit does most of its work on this many.
FRESH_GROWTH = 1.3  # A fit starts afresh each time the results have grown by this factor.
FRESH_EVALUATIONS, WARM_EVALUATIONS = 35, 7
LEAST_DESCRIBED_RECIPES = 15
INTERVAL_Z = 1.645  # The deviation in the user's units is the one that gives the right 90 % width.


@dataclass(frozen=True)
class TargetModel:
    features: Features
    gp: GaussianProcess
    sign: float  # The process sees sign × result, so that higher is better.
    seen: Observations

    def latent(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.gp.predict(self.features(values))

    def latent_mean(self, values: np.ndarray) -> np.ndarray:
        return self.gp.mean(self.features(values))

    def to_latent(self, results: np.ndarray) -> np.ndarray:
        return self.gp.warp(self.sign * results)

    def to_results(self, latent: np.ndarray) -> np.ndarray:
        return self.sign * self.gp.warp.inverse(latent)

    def in_units(self, mean: np.ndarray, sd: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A latent mean and deviation as a median and a deviation in the user's units."""
        low, median, high = self.to_results(mean + np.multiply.outer([-INTERVAL_Z, 0, INTERVAL_Z], sd))
        return median, np.abs(high - low) / (2 * INTERVAL_Z)

    def predict(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of a new measurement, in the user's units."""
        mean, sd = self.latent(values)
        return self.in_units(mean, np.sqrt(sd**2 + self.gp.noise))

    def assuming(self, values: np.ndarray) -> "TargetModel":
        return replace(self, gp=self.gp.assuming(self.features(values)))

    def thinned(self, most: int) -> "TargetModel":
        seen, gp = self.seen.thinned(most), self.gp
        return replace(self, gp=GaussianProcess.conditioned(gp.kernel, gp.noise, gp.warp, seen), seen=seen)


@dataclass(frozen=True)
class Learner:
    """Fits each model of a surrogate, carrying on from the hyperparameters in `memory`."""

    plain: Features
    described: Callable[[], Features | None]
    recipe: Recipe
    memory: Memory

    def fit(
        self, key: str, values: np.ndarray, results: np.ndarray, sd: np.ndarray, sign: float
    ) -> TargetModel:
        results, sd = _tamed(sign * results, sd)

        def likelihood(features: Features, most: int) -> Likelihood:
            seen = Observations.of(features(values), results, sd).thinned(most)
            return Likelihood.of(seen, features.categorical, self.recipe)

        def checksum(count: int) -> int:
            return crc32(results[:count].tobytes() + values[:count].tobytes())

        hyper = self.memory.get(f"{key}/hyper", np.empty(0))
        fitted, fresh, fitted_sum = self.memory.get(f"{key}/counts", (0, 0, 0))
        features: Features | None = self.plain
        if len(hyper[SCALES]) > len(self.plain.names):
            features = self.described()
        if features is None or len(hyper[SCALES]) != len(features.names):
            features, hyper, fresh = self.plain, np.empty(0), 0
        count = len(results)
        unchanged = checksum(fitted) == fitted_sum
        if not fresh or not unchanged or count > fitted * (1 + self.recipe.refit_growth):
            current = likelihood(features, MOST_FITTED_RECIPES)
            if fresh and fitted <= count < fresh * FRESH_GROWTH and (unchanged or count > fitted):
                hyper = current.maximise(hyper, WARM_EVALUATIONS)[1]
            else:
                features, hyper = self._fit_afresh(likelihood, features, hyper)
                fresh = count
            self.memory[f"{key}/hyper"] = hyper
            self.memory[f"{key}/counts"] = np.array([count, fresh, checksum(count)])
        whole = likelihood(features, MOST_RECIPES)
        return TargetModel(features, whole.process(hyper), sign, whole.seen)

    def _fit_afresh(
        self, likelihood: Callable[[Features, int], Likelihood], before: Features, remembered: np.ndarray
    ) -> tuple[Features, np.ndarray]:
        """From the prior's mode and from what was remembered; with descriptors if held-out recipes gain."""

        def best_fit(
            features: Features, start: np.ndarray, evaluations: int
        ) -> tuple[np.ndarray, np.ndarray]:
            problem = likelihood(features, MOST_FITTED_RECIPES)
            if len(problem.seen.points) > 1.3 * MOST_ROUGHLY_FITTED_RECIPES:
                start = likelihood(features, MOST_ROUGHLY_FITTED_RECIPES).maximise(start, evaluations)[1]
                evaluations = WARM_EVALUATIONS
            fits = [problem.maximise(start, evaluations)]
            if features is before and len(remembered):
                fits.append(problem.maximise(remembered, WARM_EVALUATIONS))
            hyper = min(fits, key=lambda fit: fit[0])[1]
            return hyper, _held_out_surprise(problem, hyper)

        start = likelihood(self.plain, 1).prior_mode()
        hyper, surprise = best_fit(self.plain, start, FRESH_EVALUATIONS)
        if len(surprise) < LEAST_DESCRIBED_RECIPES or (described := self.described()) is None:
            return self.plain, hyper
        extra = np.full(len(described.names) - len(self.plain.names), hyper[SCALES].mean())
        start = np.insert(hyper, len(self.plain.names), extra)
        described_hyper, described_surprise = best_fit(described, start, FRESH_EVALUATIONS // 2)
        if len(described_surprise) == len(surprise):
            gain = surprise - described_surprise
            if gain.mean() > gain.std() / np.sqrt(len(gain)):
                return described, described_hyper
        return self.plain, hyper


def _held_out_surprise(problem: Likelihood, hyper: np.ndarray) -> np.ndarray:
    """Minus the log density of each recipe's result, as predicted from the other recipes."""
    gp, seen = problem.process(hyper), problem.seen
    error, sd = gp.leave_one_out()
    slope, _ = seen.pooled(gp.warp.log_slope(seen.results), np.ones(len(seen.results)))
    return (error / sd) ** 2 / 2 + np.log(sd) - slope


def _tamed(results: np.ndarray, sd: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A few results far below all others count as the worst of the rest, with doubt. They may be slips."""
    ordered = np.sort(results)
    for strays in range(min(3, len(results) // 6), 0, -1):
        floor, span = ordered[strays], ordered[-1] - ordered[strays]
        if floor - ordered[strays - 1] > 10 * span > 0:
            return np.maximum(results, floor), np.where(results < floor, span, sd)
    return results, sd
