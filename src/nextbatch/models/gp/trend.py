"""A plane and a bowl under the Gaussian process, as in a response surface.

They have few coefficients, so they are learned from few results. Without them a search spends many
experiments finding out, corner by corner, that the edges of the space are poor.
"""

import numpy as np


def trend_basis(points: np.ndarray, categorical: np.ndarray) -> np.ndarray:
    """(points, numeric features + 1): the plane's terms, then the bowl's. Each kind has variance about 1."""
    numeric = points[:, ~categorical] if categorical.any() else points
    count = numeric.shape[1]
    basis = np.empty((len(points), count + 1))
    plane = basis[:, :count] = (numeric - 0.5) * (12 / max(count, 1)) ** 0.5
    basis[:, count] = (np.einsum("ij,ij->i", plane, plane) - 1) * count**0.5
    return basis
