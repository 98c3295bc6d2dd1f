"""A fitted Gaussian process, as a `Model`."""

import numpy as np

from nextbatch.models.base import Model, Normal, Scale
from nextbatch.models.encoders import Features, distinct
from nextbatch.models.gp.observations import Observations
from nextbatch.models.gp.process import GaussianProcess, measurement_variances

LARGE_RECIPES, SKETCHED_RECIPES = 1000, 500


class GPModel(Model):
    def __init__(self, features: Features, gp: GaussianProcess, sign: float, seen: Observations) -> None:
        self.features, self.gp, self.seen = features, gp, seen
        self.scale, self.noise = Scale(gp.warp, sign), gp.noise

    def predict(self, values: np.ndarray) -> Normal:
        return self.gp.predict(self.features(values))

    def mean(self, values: np.ndarray) -> np.ndarray:
        return self.gp.mean(self.features(values))

    def sample(self, values: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        joint = self.gp.joint(self.features(values))
        return rng.multivariate_normal(*joint, count, check_valid="ignore", method="eigh")

    def fantasize(self, values: np.ndarray) -> "GPModel":
        return GPModel(self.features, self.gp.fantasize(self.features(values)), self.scale.sign, self.seen)

    def held_out(self, values: np.ndarray, groups: np.ndarray) -> Normal:
        gp, seen = self.gp, self.seen
        recipe = distinct(np.vstack([seen.points, self.features(values)]))[1][len(seen.points) :]
        known = recipe < len(seen.points)  # The model of a very long table has not seen every row.
        means, noises = seen.pooled(gp.warp(seen.results), measurement_variances(gp.noise, gp.warp, seen))
        mean, sd = np.empty((2, len(values)))
        mean[~known], sd[~known] = self.predict(values[~known])
        for group in np.unique(groups[known]):
            rows = known & (groups == group)
            out, place = np.unique(recipe[rows], return_inverse=True)
            error, variance = gp.leave_out(out)
            mean[rows], sd[rows] = (means[out] - error)[place], (variance - noises[out]).clip(0)[place] ** 0.5
        return mean, sd

    def sketch(self) -> "GPModel":
        if len(self.seen.points) <= LARGE_RECIPES:
            return self
        seen, gp = self.seen.subset(SKETCHED_RECIPES), self.gp
        gp = GaussianProcess.conditioned(gp.kernel, gp.noise, gp.warp, seen)
        return GPModel(self.features, gp, self.scale.sign, seen)
