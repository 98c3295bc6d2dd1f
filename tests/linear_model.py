"""A second surrogate, Bayesian linear regression, to show that nothing depends on the Gaussian process."""

from dataclasses import replace

import numpy as np

from nextbatch.models.base import Model
from nextbatch.models.warp import Warp


class LinearModel(Model):
    noise = 0.05

    def __init__(self, features, scale, values, latent):
        self.features, self.scale, self.values, self.latent = features, scale, values, latent
        basis = self.basis(values)
        self.covariance = np.linalg.inv(np.eye(basis.shape[1]) / 10 + basis.T @ basis / self.noise)
        self.weights = self.covariance @ basis.T @ latent / self.noise

    def basis(self, values):
        return np.column_stack([np.ones(len(values)), self.features(values)[:, ~self.features.categorical]])

    def predict(self, values):
        basis = self.basis(values)
        return basis @ self.weights, np.sqrt(((basis @ self.covariance) * basis).sum(axis=1))

    def sample(self, values, count, rng):
        return rng.multivariate_normal(self.weights, self.covariance, count) @ self.basis(values).T

    def fantasize(self, values):
        latent = np.append(self.latent, self.mean(values))
        return LinearModel(self.features, self.scale, np.vstack([self.values, values]), latent)

    def held_out(self, values, groups):
        mean, sd = np.empty((2, len(values)))
        for rows in groups == np.unique(groups)[:, None]:
            kept = ~(self.values[:, None] == values[rows]).all(axis=2).any(axis=1)
            rest = LinearModel(self.features, self.scale, self.values[kept], self.latent[kept])
            mean[rows], sd[rows] = rest.predict(values[rows])
        return mean, sd


def linear_factory(features, memory):
    def fit(name, measured, scale, sources=()):
        results = scale.unwarped(measured.results)
        scale = replace(scale, warp=Warp.around(results).fitted(results, np.ones(2)))
        return LinearModel(features, scale, measured.values, scale.to_latent(measured.results))

    return fit
