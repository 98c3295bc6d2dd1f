"""Sorts recipes into families. A recipe that is predicted from a near relative says little of a new one."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from nextbatch.models.encoders import Features

LEAST_FAMILIES = 8
NEAR = 0.02  # Of each variable's range.
SERIES_SHARE = 0.6  # A setting makes series if, with it ignored, no more than this share of recipes differ.


def families(features: Features, values: np.ndarray) -> np.ndarray:
    """Numbers each distinct recipe's family, by the widest kinship that leaves enough to test."""
    points = features(values)[:, : values.shape[1]]
    for columns in _kinships(features, points):
        if (family := _clusters(points[:, columns])).max() + 1 >= LEAST_FAMILIES:
            return family
    return np.arange(len(values))


def _kinships(features: Features, points: np.ndarray) -> Iterator[list[int]]:
    """Yields what relatives share: the composition; all but one setting of a series; all but the context."""
    spec = features.spec
    if parts := [column for column, name in enumerate(spec.variables) if name not in spec.settings]:
        yield parts
    fixed = [name for name, setting in spec.settings.items() if setting.fixed is not None]
    free = [column for column, name in enumerate(spec.variables) if name not in fixed]
    numbers = [column for column in free if not features.categorical[column]]
    if len(free) > 2 and numbers:
        # Random weights turn a row into one number, from which each variable's term is easily taken out.
        codes = np.column_stack([np.unique(column, return_inverse=True)[1] for column in points.T])
        terms = codes * np.random.default_rng(0).integers(2**40, size=codes.shape[1])
        whole = terms[:, free].sum(axis=1)
        left, series = min((len(np.unique(whole - terms[:, column])), column) for column in numbers)
        if left <= SERIES_SHARE * len(np.unique(whole)):
            yield [column for column in free if column != series]
    if free:
        yield free


def _clusters(points: np.ndarray) -> np.ndarray:
    """Gives each point that has no family yet a new one, with all such points near it in every variable."""
    tree, family, count = KDTree(points), np.full(len(points), -1), 0
    for row in range(len(points)):
        if family[row] < 0:
            near = np.array(tree.query_ball_point(points[row], NEAR, p=np.inf))
            family[near[family[near] < 0]], count = count, count + 1
    return family
