"""The geometry of trade-offs. Points are (rows, goals), and higher is better in every goal."""

import numpy as np


def non_dominated(points: np.ndarray) -> np.ndarray:
    """Indexes of the rows that no other beats or equals in every goal; of equal rows, the first."""
    left = np.lexsort(-points.T[::-1])
    front = []
    while len(left):
        front.append(left[0])
        left = left[(points[left] > points[left[0]]).any(axis=1)]
    return np.array(front, dtype=int)


def standing(points: np.ndarray) -> np.ndarray:
    """Each row's best place in any goal, from 0."""
    return np.argsort(np.argsort(-points, axis=0), axis=0).min(axis=1)


def thinned(front: np.ndarray, most: int) -> np.ndarray:
    """At most this many rows, evenly spaced from the first to the last."""
    return front[np.linspace(0, len(front) - 1, min(len(front), most)).round().astype(int)]


def open_boxes(points: np.ndarray, reference: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lower and upper corners of disjoint boxes: all that lies above the reference and no point dominates."""
    low, high = reference[None].astype(float), np.full((1, len(reference)), np.inf)
    for point in points[non_dominated(points)]:
        hit = (low < point).all(axis=1)
        lows, highs = [low[~hit]], [high[~hit]]
        low, high = low[hit], high[hit]
        for goal, level in enumerate(point):  # Slice off what reaches beyond the point, one goal at a time.
            beyond = high[:, goal] > level
            lows.append(low[beyond])
            highs.append(high[beyond])
            lows[-1][:, goal] = level
            high[beyond, goal] = level
        low, high = np.vstack(lows), np.vstack(highs)
    return low, high


def hypervolume(points: np.ndarray, reference: np.ndarray) -> float:
    """The volume between the reference and the front."""
    points = points[(points > reference).all(axis=1)]
    if not len(points):
        return 0.0
    ideal = points.max(axis=0)
    low, high = open_boxes(points, reference)
    return float(np.prod(ideal - reference) - np.prod(np.minimum(high, ideal) - low, axis=1).sum())
