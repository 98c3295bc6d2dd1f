"""Divides by a Cholesky factor, in the quickest way that its size and its conditioning allow."""

from copy import copy
from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

MOST_INVERTED = 700  # Rows. With more, solving with U costs less than inverting it.
LEAST_SINGLE = 256  # Rows. With fewer, single precision saves next to nothing.
LEAST_SHARE = 1e-3  # Of the prior variance. Single precision errs by about a thousandth of this.


class Triangle:
    """U, upper triangular and in Fortran order, with K = U'U."""

    def __init__(self, factor: np.ndarray, prior_variance: float) -> None:
        self.factor, self._least_sure = factor, LEAST_SHARE * prior_variance
        # (rows, fantasies): the columns that fantasies add to U⁻¹. Kept apart, they cost no copy of the rest.
        self._border = np.empty((len(factor), 0))

    @cached_property
    def inverse(self) -> np.ndarray:
        """Of the factor, without the fantasies."""
        return lapack.dtrtri(self.factor)[0]

    def extended(self, whitened: np.ndarray, posterior: np.ndarray) -> "Triangle":
        """With fantasies that have these whitened covariances with the rows, and this one among them."""
        corner = lapack.dtrtri(np.linalg.cholesky(posterior).T)[0]
        above = [self._border, -self.unwhiten(whitened) @ corner]
        wider = copy(self)
        wider._border = np.block([above, [np.zeros((len(corner), self._border.shape[1])), corner]])
        vars(wider).pop("_single_border", None)
        return wider

    def whiten(self, between: np.ndarray) -> np.ndarray:
        """Turns (points, rows) covariances into U'⁻¹ k, as (rows, points). It may overwrite them."""
        fantasies = (between @ self._border).T
        measured = _divided(self._operand, between[:, : len(self.factor)].T, transposed=True)
        return np.vstack([measured, fantasies]) if len(fantasies) else measured

    def unwhiten(self, whitened: np.ndarray) -> np.ndarray:
        """Multiplies by U⁻¹, which after `whiten` gives K⁻¹ k."""
        measured = len(self.factor)
        solved = _divided(self._operand, np.array(whitened[:measured], order="F"), transposed=False)
        if not self._border.size:
            return solved
        added = self._border @ whitened[measured:]
        added[:measured] += solved
        return added

    def variance_left(self, prior: np.ndarray, between: np.ndarray) -> np.ndarray:
        """Each point's prior variance less k'K⁻¹k. It may overwrite the (points, rows) covariances.

        Single precision takes half the time. Where so little is left that its rounding would show, the
        point is done again in double.
        """
        if self._single is None or self._single_border is None:
            return prior - _explained(self._operand, self._border, between)
        left = prior - _explained(self._single, self._single_border, between.astype(np.float32))
        if (unsure := left < self._least_sure).any():
            left[unsure] = prior[unsure] - _explained(self._operand, self._border, between[unsure])
        return left

    @property
    def _operand(self) -> np.ndarray:
        return self.factor if len(self.factor) > MOST_INVERTED else self.inverse

    @cached_property
    def _single(self) -> np.ndarray | None:
        """None if some row is all but known from the others, which magnifies rounding."""
        suits = len(self.factor) >= LEAST_SINGLE and self.factor.diagonal().min() ** 2 > self._least_sure
        return self._operand.astype(np.float32) if suits else None

    @cached_property
    def _single_border(self) -> np.ndarray | None:
        suits = (self._border[len(self.factor) :].diagonal() ** -2 > self._least_sure).all()
        return self._border.astype(np.float32) if suits else None


def _explained(operand: np.ndarray, border: np.ndarray, between: np.ndarray) -> np.ndarray:
    fantasies = between @ border
    measured = _divided(operand, between[:, : len(operand)].T, transposed=True)
    return np.einsum("ij,ij->i", fantasies, fantasies) + np.einsum("ij,ij->j", measured, measured)


def _divided(operand: np.ndarray, columns: np.ndarray, transposed: bool) -> np.ndarray:
    if columns.shape[1] == 1:  # The routines for matrices would first repack the whole triangle.
        routine = blas.get_blas_funcs("trsv" if len(operand) > MOST_INVERTED else "trmv", (operand,))
        return routine(operand, columns[:, 0], trans=transposed)[:, None]
    routine = blas.get_blas_funcs("trsm" if len(operand) > MOST_INVERTED else "trmm", (operand,))
    return routine(1.0, operand, columns, trans_a=transposed, overwrite_b=True)
