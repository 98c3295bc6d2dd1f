"""An exact Gaussian process, conditioned on results. It works on warped results: mean 0, deviation 1."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from nextbatch.models.gp.kernel import Kernel, covariance, covariance_gradient
from nextbatch.models.gp.observations import Observations
from nextbatch.models.gp.triangle import Triangle
from nextbatch.models.warp import Warp

JITTER = 1e-9  # Of the prior variance: keeps near-equal rows from breaking the factorisation.
CHUNK_CELLS = 1_000_000


@dataclass(frozen=True)
class GaussianProcess:
    kernel: Kernel
    noise: float  # The variance of one measurement.
    warp: Warp
    known: np.ndarray  # (features, recipes)
    factor: np.ndarray  # U, upper triangular and in Fortran order, with K = U'U
    weights: np.ndarray  # K⁻¹ y
    extended: Triangle | None = None  # The factor with the rows of fantasies, if there are any.

    @classmethod
    def conditioned(cls, kernel: Kernel, noise: float, warp: Warp, seen: Observations) -> "GaussianProcess":
        means, variances = seen.pooled(warp(seen.results), measurement_variances(noise, warp, seen))
        known = np.ascontiguousarray(seen.points.T)
        basis = kernel.basis(seen.points)
        gram = _with_trend(covariance(kernel, seen.points, known, True), basis, basis)
        gram.flat[:: len(gram) + 1] += variances + JITTER * kernel.variance
        factor, failure = lapack.dpotrf(gram.T, overwrite_a=True)
        if failure:
            raise np.linalg.LinAlgError("The covariance matrix is not positive definite.")
        return cls(
            kernel, noise, warp, known, factor, lapack.dpotrs(factor, means - kernel.offset(seen.points))[0]
        )

    @cached_property
    def basis(self) -> np.ndarray:
        return self.kernel.basis(self.known.T)

    @cached_property
    def triangle(self) -> Triangle:
        return self.extended or Triangle(self.factor, self.kernel.variance + sum(self.kernel.trend))

    @property
    def inverse_factor(self) -> np.ndarray:
        return self.triangle.inverse

    def mean(self, points: np.ndarray) -> np.ndarray:
        betweens = (self._covariance(chunk, self.kernel.basis(chunk)) for chunk in self._chunks(points))
        return np.concatenate([between @ self.weights for between in betweens]) + self.kernel.offset(points)

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and deviation of the true value, without the noise of measuring it."""
        means, variances = [], []
        for chunk in self._chunks(points):
            basis = self.kernel.basis(chunk)
            between = self._covariance(chunk, basis)
            means.append(between @ self.weights)
            prior = self.kernel.variance + np.einsum("ij,ij->i", basis, basis)
            variances.append(self.triangle.variance_left(prior, between))
        sd = np.sqrt(np.maximum(np.concatenate(variances), 1e-12))
        return np.concatenate(means) + self.kernel.offset(points), sd

    def joint(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the covariance matrix of the true values."""
        return self.mean(points), self._joint(points)[1]

    def leave_one_out(self) -> tuple[np.ndarray, np.ndarray]:
        """Each recipe's error and its deviation, as predicted from all the other recipes."""
        precision = np.einsum("ij,ij->i", self.inverse_factor, self.inverse_factor)
        return self.weights / precision, precision**-0.5

    def leave_out(self, recipes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The errors and their standard deviations, when these recipes are predicted from all the others."""
        rows = self.inverse_factor[recipes]
        spread = np.linalg.inv(rows @ rows.T)
        return spread @ self.weights[recipes], spread.diagonal() ** 0.5

    def kernel_gradient(self) -> tuple[np.ndarray, np.ndarray]:
        """The negative log likelihood's gradient in the kernel's log parameters, and K⁻¹'s diagonal."""
        precision = lapack.dpotri(self.factor)[0]
        diagonal = precision.diagonal().copy()
        weights = blas.dsyr(-1.0, self.weights, a=precision, overwrite_a=True).T
        gradient = covariance_gradient(self.kernel, self.known, weights)
        by_term = np.zeros(1)
        if any(self.kernel.trend):
            trend = self.basis[:, : self.basis.shape[1] - self.kernel.weights.shape[1]]
            by_term = np.einsum("ij,ij->j", trend, blas.dsymm(0.5, weights.T, trend))
        return np.append(gradient, [by_term[:-1].sum(), by_term[-1]]), diagonal

    def source_weights(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and deviation of each source's weight, given the results."""
        mean, sd = self.kernel.weights
        between = self.known[len(self.kernel.scales) :] * sd[:, None] ** 2
        explained = ((between @ self.inverse_factor) ** 2).sum(axis=1)
        return mean + between @ self.weights, np.sqrt(np.maximum(sd**2 - explained, 0))

    def fantasize(self, points: np.ndarray) -> "GaussianProcess":
        whitened, posterior = self._joint(points)
        posterior.flat[:: len(points) + 1] += 1e-7 * self.kernel.variance
        return replace(
            self,
            known=np.ascontiguousarray(np.hstack([self.known, points.T])),
            weights=np.append(self.weights, np.zeros(len(points))),
            extended=self.triangle.extended(whitened, posterior),
        )

    def whiten(self, between: np.ndarray) -> np.ndarray:
        return self.triangle.whiten(between)

    def unwhiten(self, whitened: np.ndarray) -> np.ndarray:
        return self.triangle.unwhiten(whitened)

    def _joint(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        basis = self.kernel.basis(points)
        whitened = self.whiten(self._covariance(points, basis))
        prior = covariance(self.kernel, np.ascontiguousarray(points), np.ascontiguousarray(points.T), False)
        return whitened, prior + basis @ basis.T - whitened.T @ whitened

    def _covariance(self, points: np.ndarray, basis: np.ndarray) -> np.ndarray:
        between = covariance(self.kernel, np.ascontiguousarray(points), self.known, False)
        return _with_trend(between, basis, self.basis)

    def _chunks(self, points: np.ndarray) -> list[np.ndarray]:
        size = max(1, CHUNK_CELLS // len(self.weights))
        return [points[start : start + size] for start in range(0, max(1, len(points)), size)]


def _with_trend(between: np.ndarray, row_basis: np.ndarray, column_basis: np.ndarray) -> np.ndarray:
    if not row_basis.size:
        return between
    return blas.dgemm(1.0, column_basis.T, row_basis.T, 1.0, between.T, trans_a=True, overwrite_c=True).T


def measurement_variances(noise: float, warp: Warp, seen: Observations) -> np.ndarray:
    """Of each warped result: the learned noise, and any that came with it."""
    if not seen.known_sd.any():
        return np.full(len(seen.results), noise)
    return noise + ((warp(seen.results + seen.known_sd) - warp(seen.results - seen.known_sd)) / 2) ** 2
