"""Finds the outliers that look like typing errors: right but for the point or sign, or far beyond all."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nextbatch.data.history import History
from nextbatch.data.outliers import Outlier
from nextbatch.digits import number, rounded
from nextbatch.insight.held_out import model_of
from nextbatch.insight.words import amount
from nextbatch.models.encoders import Features
from nextbatch.spec.schema import Spec

SLIPS = np.array([0.1, 10, 0.01, 100, 0.001, 1000, -1])  # What a result would be multiplied by to mend it.
SLIP_RATE = 0.002  # Of each kind, as believed before the result is seen.
TAIL = 4  # Degrees of freedom: honest surprises have far longer tails than a normal distribution.
CLIFF_RATE = 0.01  # How often a true result is unlike its neighbours, and like any other in the table.
FITS, FAR = 3, 6  # In standard deviations from the prediction.
MOST_WITNESSES = 200
TAIL_SHARE, LEAST_TAIL = 0.2, 3


class Suspect(NamedTuple):
    row: int
    column: int
    value: float
    expected: float
    perhaps: float | None  # What may have been meant.
    impossible: bool = False  # Then `expected` is the end of the target's range that it has passed.

    def as_dict(self, spec: Spec, ids: Sequence[str]) -> dict[str, Any]:
        id, about = ids[self.row], {"value": self.value, "expected": self.expected, "perhaps": self.perhaps}
        return {
            "id": id,
            "target": list(spec.targets)[self.column],
            **about,
            "sentence": self.describe(spec, id),
        }

    def describe(self, spec: Spec, id: str) -> str:
        name = list(spec.targets)[self.column]
        guess = "" if self.perhaps is None else f" Should it be {number(self.perhaps, 12)}?"
        against = "where the other results suggest about"
        if self.impossible:
            against = f"but can only be {'up' if self.value > self.expected else 'down'} to"
        value, expected = amount(spec, name, self.value, 12), amount(spec, name, self.expected)
        return f"{id}: {name} is {value}, {against} {expected}.{guess}"


def remedy(suspects: Sequence[Suspect]) -> str:
    """What settles these suspects. No repeat vouches for a result beyond what is possible."""
    check = "Check the lab book, then confirm or correct the result"
    if any(suspect.impossible for suspect in suspects):
        return f"{check}."
    return f"{check}, or repeat the experiment: a repeat that agrees confirms it."


def impossible_suspect(spec: Spec, row: int, column: int, value: float, end: float) -> Suspect:
    """For a result beyond its target's `possible`. A slipped point is suggested only far beyond it."""
    low, high = list(spec.targets.values())[column].possible or (-np.inf, np.inf)
    meant = [slip * value for slip in SLIPS.tolist() if slip < 1 and abs(value) > 2 * abs(end)]
    perhaps = next((rounded(each, 12) for each in meant if low <= each <= high), None)
    return Suspect(row, column, value, end, perhaps, impossible=True)


def judge(spec: Spec, history: History, outliers: Sequence[Outlier]) -> list[Suspect]:
    """Gives the outliers that a model of the other results cannot believe, the largest error first."""
    suspects = []
    for column in sorted({outlier.column for outlier in outliers}):
        suspects += _judge_target(spec, history, column, [each for each in outliers if each.column == column])
    return sorted(suspects, key=lambda suspect: -abs(suspect.value - suspect.expected))


def _judge_target(spec: Spec, history: History, column: int, outliers: list[Outlier]) -> list[Suspect]:
    rows, results = [outlier.row for outlier in outliers], history.results[:, column]
    known = np.flatnonzero(np.isfinite(results) & history.ours)
    witnesses = _nearest(spec, history, rows, np.setdiff1d(known, rows))
    model = model_of(spec, history, column, witnesses)
    scale = model.scale
    mean, sd = model.predict(history.values[rows])
    sd = np.sqrt(sd**2 + model.noise)
    found = []
    for outlier, centre, width in zip(outliers, mean, sd, strict=True):
        value = float(results[outlier.row])
        readings = np.append(value, value * SLIPS)
        with np.errstate(all="ignore"):  # On a log scale, a reading of the other sign has no place.
            z = np.nan_to_num((scale.to_latent(readings) - centre) / width, nan=np.inf, posinf=np.inf)
            densities = np.nan_to_num(_student(z) / width * np.exp(scale.log_slope(readings)))
        table = results[np.setdiff1d(known, outlier.row)]
        honest = densities[0] + CLIFF_RATE * _density_among(table, value)
        # The further a recipe lies from all others, the less its neighbours say of it.
        honest += min(1, CLIFF_RATE * max(outlier.isolation, 1) ** 3) * _density_in_tail(table, value)
        slips = SLIP_RATE * np.abs(SLIPS) * densities[1:] * (np.abs(z[1:]) < FITS)
        if abs(z[0]) > FITS and (slips.max() > honest or (outlier.stray and abs(z[0]) > FAR)):
            perhaps = rounded(value * SLIPS[slips.argmax()], 12) if slips.any() else None
            found.append(
                Suspect(outlier.row, column, value, float(scale.to_results(np.array(centre))), perhaps)
            )
    return found


def _nearest(spec: Spec, history: History, rows: list[int], others: np.ndarray) -> np.ndarray:
    """Picks those of `others` that are nearest to any of `rows`, so that a long table costs no more."""
    if len(others) <= MOST_WITNESSES:
        return others
    distances = Features(spec, history).distances(history.values[rows], history.values[others])
    places = distances.argsort(axis=1).argsort(axis=1).min(axis=0)
    return np.sort(others[np.argsort(places, kind="stable")[:MOST_WITNESSES]])


def _student(z: np.ndarray) -> np.ndarray:
    return 0.375 * (1 + z**2 / TAIL) ** (-(TAIL + 1) / 2)  # The constant is that of 4 degrees of freedom.


def _density_among(results: np.ndarray, value: float) -> float:
    """Estimates how common such a value is in the table, by a kernel on the logarithm of its size."""
    alike = results[results * value > 0]
    if len(alike) < 2:
        return 0.0
    logs = np.log(alike / value)
    width = max(logs.std() * len(logs) ** -0.2, 1e-9)
    return float(_student(logs / width).sum() / (len(results) * width * abs(value)))


def _density_in_tail(results: np.ndarray, value: float) -> float:
    """Estimates how common such a value is in the table's tail, as a power law by Hill's estimator.

    The exponent is integrated out, so that a tail of a few results is taken to be a long one.
    """
    side = np.sign(value - np.median(results))
    distances = np.sort(side * results) - (start := (side * results).min())
    count, distance = max(LEAST_TAIL, int(TAIL_SHARE * len(results))), side * value - start
    threshold = distances[-count - 1]
    if not 0 < threshold < min(distance, distances[-1]):
        return 0.0
    total = np.log(distances[-count:] / threshold).sum()
    beyond = (1 + np.log(distance / threshold) / total) ** (-count - 1)
    return float(count / len(results) * count / total * beyond / distance)
