"""Why a design was proposed, told from the measured experiment that is most like it.

The wording is ASCII, so that a reason alone never gives a CSV file a byte order mark.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nextbatch.data.history import History, Memory
from nextbatch.data.objectives import Goals
from nextbatch.digits import listed, number
from nextbatch.insight.words import amount
from nextbatch.models.surrogate import Surrogate
from nextbatch.models.threads import one_thread
from nextbatch.space.quantities import compute, values_of
from nextbatch.spec.schema import Design, Spec, label_code

MOST_CHANGES = 4
SLIGHT = 0.002  # Of the results' interquartile range.
CHUNK_CELLS = 2_000_000
SMALL_STEP = 0.2  # A design refines a recipe if it is no further away, with each variable's span counting 1.


def explain(
    surrogate: Surrogate, history: History, ids: Sequence[str], designs: Sequence[Design], memory: Memory
) -> list[dict[str, Any]]:
    """For each design: `nearest` (an id), `move`, `gain` over it by target, and all of that as `reason`."""
    spec = surrogate.space.spec
    goals = Goals.of(spec, history, memory)
    wanted = {c: name for c, name in enumerate(spec.targets) if goals.matters(c) and name in surrogate.models}
    if not len(designs) or not history.measured.any():
        return [{} for _ in designs]
    values = values_of(spec, designs)
    with one_thread():
        rows, distances = _nearest(surrogate, history, list(wanted), values)
        predicted = {name: median for name, (median, _) in surrogate.predict(values).predicted.items()}
        predicted |= compute(spec, [name for name in wanted.values() if name in spec.exact], values)
    known = {column: each[np.isfinite(each)] for column, each in enumerate(history.results[history.ours].T)}
    spreads = {c: np.ptp(np.quantile(known[c], [0.25, 0.75])) for c in wanted if len(known[c])}
    reasons = []
    for index, row in enumerate(rows):
        changes = _changes(surrogate, history.values[row], values[index])
        move = "repeats" if not changes else "explores" if distances[index] > SMALL_STEP else "refines"
        nearest = ids[row] + (f" ({history.study[row]})" if history.study[row] else "")
        opening = {
            "repeats": f"Repeats {nearest}.",
            "refines": f"Refines {nearest}: {changes}.",
            "explores": f"Explores. Nearest is {nearest}: {changes}.",
        }[move]
        gains = {name: predicted[name][index] - history.results[row, c] for c, name in wanted.items()}
        gain = {name: float(each) for name, each in gains.items() if np.isfinite(each)}
        outlooks = [
            _outlook(spec, name, history.results[row, column], predicted[name][index], spreads[column])
            for column, name in wanted.items()
            if name in gain and history.ours[row]  # Another study's results are on a scale of their own.
        ]
        reason = opening + (f" Predicted: {listed(outlooks)}." if outlooks else "")
        reasons.append({"reason": reason, "nearest": ids[row], "move": move, "gain": gain})
    return reasons


def _outlook(spec: Spec, name: str, measured: float, predicted: float, spread: float) -> str:
    if abs(predicted - measured) <= SLIGHT * spread:
        return f"{name} about the same"
    size = max(abs(measured), abs(predicted)) / abs(predicted - measured)
    digits = int(np.clip(np.log10(size) + 2, 3, 8))  # Enough to show the difference.
    return f"{name} from {number(measured, digits)} to {amount(spec, name, predicted, digits)}"


def _nearest(
    surrogate: Surrogate, history: History, columns: list[int], values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The closest row and its distance, among ours with the most results to compare."""
    known = np.isfinite(history.results[:, columns]).sum(axis=1)
    rank = (known + len(columns) * history.ours) * history.measured + history.measured
    rows = np.flatnonzero(rank == rank.max())
    chunks = np.array_split(values, min(len(values), len(values) * len(rows) // CHUNK_CELLS + 1))
    measured, closest, distances = history.values[rows], [], []
    for chunk in chunks:
        between = surrogate.features.distances(chunk, measured)
        closest.append(rows[between.argmin(axis=1)])
        distances.append(between.min(axis=1))
    return np.concatenate(closest), np.concatenate(distances)


def _changes(surrogate: Surrogate, before: np.ndarray, after: np.ndarray) -> str:
    """The variables that differ, by the largest share of their range first."""
    spec = surrogate.space.spec
    differs = ~np.isclose(before, after, rtol=1e-9, atol=0, equal_nan=True)
    studies = [name for name, setting in spec.settings.items() if isinstance(setting.fixed, str)]
    differing = np.flatnonzero(differs & ~np.isin(spec.variables, studies))  # The id names its study.
    if not len(differing):
        return ""
    one_each = np.where(np.arange(len(before)) == differing[:, None], after, before)
    sizes = surrogate.features.distances(one_each, before[None])[:, 0]
    phrases = [
        f"{spec.variables[c]} from {_shown(spec, c, before[c], False)} to {_shown(spec, c, after[c], True)}"
        for c in differing[np.argsort(-sizes, kind="stable")]
    ]
    if len(phrases) > MOST_CHANGES + 1:
        phrases[MOST_CHANGES:] = [f"{len(phrases) - MOST_CHANGES} smaller changes"]
    return listed(phrases)


def _shown(spec: Spec, column: int, value: float, with_unit: bool) -> str:
    name = spec.variables[column]
    setting = spec.settings.get(name)
    if np.isnan(value):
        return "left out" if setting and setting.when else "unknown"
    if setting and setting.labels:
        return next((label for label in setting.labels if label_code(label) == value), "another")
    if setting and value == setting.skip:
        return "left out"
    return amount(spec, name, value, 5) if with_unit else number(value, 5)
