"""A fitted Gaussian process, as a `Model`."""

from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from nextbatch.models.base import Model
from nextbatch.models.encoders import Features, distinct
from nextbatch.models.gp.kernel import Kernel
from nextbatch.models.gp.observations import Observations
from nextbatch.models.gp.process import GaussianProcess, measurement_variances
from nextbatch.models.scale import Normal, Scale
from nextbatch.models.sources import NO_GUESSES, Guesses, Trust

MOST_RECIPES = 2000  # Beyond this the process is conditioned on a subset.
LARGE_RECIPES, SKETCHED_RECIPES = 700, 350
SCEPTIC_REACH = 0.5  # Its length scale, as a share of the usual distance between two recipes.


class GPModel(Model):
    def __init__(
        self,
        features: Features,
        gp: GaussianProcess,
        scale: Scale,
        seen: Observations,
        guesses: Guesses = NO_GUESSES,
    ) -> None:
        self.features, self.gp, self.seen, self.guesses = features, gp, seen, guesses
        self.scale, self.noise = replace(scale, warp=gp.warp), gp.noise

    def points(self, values: np.ndarray) -> np.ndarray:
        return self.guesses.beside(self.features(values), values)

    def predict(self, values: np.ndarray) -> Normal:
        return self.gp.predict(self.points(values))

    def mean(self, values: np.ndarray) -> np.ndarray:
        return self.gp.mean(self.points(values))

    def sample(self, values: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        joint = self.gp.joint(self.points(values))
        return rng.multivariate_normal(*joint, count, check_valid="ignore", method="eigh")

    def fantasize(self, values: np.ndarray) -> "GPModel":
        return self._with(self.gp.fantasize(self.points(values)), self.seen)

    def held_out(self, values: np.ndarray, groups: np.ndarray) -> Normal:
        gp, seen, recipe = self.gp, self.seen, self._recipes(values)
        known = recipe < len(seen.points)  # The model of a very long table has not seen every row.
        means, noises = seen.pooled(gp.warp(seen.results), measurement_variances(gp.noise, gp.warp, seen))
        mean, sd = np.empty((2, len(values)))
        if not known.all():
            mean[~known], sd[~known] = self.predict(values[~known])
        rows = np.flatnonzero(known)
        pairs, pair = np.unique(groups[rows].astype(int) * len(means) + recipe[rows], return_inverse=True)
        group, out = np.divmod(pairs, len(means))
        starts = np.flatnonzero(np.diff(group, prepend=np.inf))
        error, error_sd = (each[out] for each in gp.leave_one_out())
        for start, end in pairwise([*starts, len(group)]):
            if end - start > 1:
                error[start:end], error_sd[start:end] = gp.leave_out(out[start:end])
        mean[rows], sd[rows] = (means[out] - error)[pair], (error_sd**2 - noises[out]).clip(0)[pair] ** 0.5
        return mean, sd

    def has_learned_from(self, values: np.ndarray) -> np.ndarray:
        return self._recipes(values) < len(self.seen.points)

    def sketch(self) -> "GPModel":
        return self._sketch if len(self.seen.points) > LARGE_RECIPES else self

    @cached_property
    def _sketch(self) -> "GPModel":
        return self.conditioned(self.seen.subset(SKETCHED_RECIPES))

    def sceptic(self) -> "GPModel":
        """Has no trend, and forgets a result sooner: it comes back to the mean where the data end."""
        gp, kernel, points = self.gp, self.gp.kernel, self.seen.points[:, : len(self.features.names)]
        others = np.roll(points, len(points) // 2 + 1, axis=0)
        gaps = np.where(kernel.categorical, points != others, points - others) / kernel.scales
        scales = kernel.scales * (SCEPTIC_REACH * np.median(np.linalg.norm(gaps, axis=1)) or 1.0)
        plain = Kernel.coupled(kernel.categorical, scales, 1.0, 1.0)._replace(weights=kernel.weights)
        return self._with(GaussianProcess.conditioned(plain, gp.noise, gp.warp, self.seen), self.seen)

    def trust(self) -> list[Trust]:
        weights, sds = (each.tolist() for each in self.gp.source_weights())
        return list(map(Trust, self.guesses.sources, weights, sds))

    def conditioned(self, seen: Observations) -> "GPModel":
        """With the same hyperparameters, on other results."""
        return self._with(
            GaussianProcess.conditioned(self.gp.kernel, self.gp.noise, self.gp.warp, seen), seen
        )

    def _recipes(self, values: np.ndarray) -> np.ndarray:
        """Each design's row among the recipes that were seen, or a number beyond those."""
        return distinct(np.vstack([self.seen.points, self.points(values)]))[1][len(self.seen.points) :]

    def _with(self, gp: GaussianProcess, seen: Observations) -> "GPModel":
        return GPModel(self.features, gp, self.scale, seen, self.guesses)
