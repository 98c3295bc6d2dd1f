"""Results that lie beyond what the spec says is `possible`."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from nextbatch.campaign.store.experiment import Experiment
from nextbatch.campaign.store.state import some
from nextbatch.data.history import History
from nextbatch.digits import exact
from nextbatch.spec.schema import Spec

SCATTER = 0.05  # Of the range. A true yield near 100 % may well be measured as 102 %.


class Impossible(NamedTuple):
    """A result too far beyond its range for scatter to explain. `end` is the end that it has passed."""

    row: int
    column: int
    value: float
    end: float


def impossible(spec: Spec, history: History) -> list[Impossible]:
    """Finds them among our own results. Where one end is open, the results' own size stands for the range."""
    found = []
    for column, (name, target) in enumerate(spec.targets.items()):
        if not target.possible or name not in spec.measured:
            continue
        results = history.results[:, column]
        rows = np.flatnonzero(history.ours & np.isfinite(results) & np.isnan(history.bounds[:, column, 0]))
        ends, (low, high) = np.clip(results, *target.possible), target.possible
        width = high - low if math.isfinite(high - low) else np.abs(ends[rows]).max(initial=0)
        beyond = rows[np.abs(results - ends)[rows] > SCATTER * width]
        found += [Impossible(row, column, float(results[row]), float(ends[row])) for row in beyond.tolist()]
    return found


def notes_on(spec: Spec, versions: Iterable[tuple[Experiment | None, Experiment]]) -> list[str]:
    """Names the results beyond their range, however slightly, that these (old, new) versions bring."""
    beyond: dict[str, list[Any]] = {}
    ranges = {name: target.possible for name, target in spec.measured.items() if target.possible}
    for old, new in versions if ranges else ():
        for name, (low, high) in ranges.items():
            value = new.results.get(name)
            if (
                value is not None
                and not low <= value <= high
                and not (old and old.results.get(name) == value)
            ):
                beyond.setdefault(name, []).append(f"{exact(value)} in {new.called}")
    return [
        f"{name} can only be from {ranges[name][0]:g} to {ranges[name][1]:g}, but is {some(cases)}. "
        "It is recorded as it was given: check it."
        for name, cases in beyond.items()
    ]
