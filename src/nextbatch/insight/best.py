"""The measured recipes that the model ranks highest. With noise, the best measured may have been lucky."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from nextbatch.data.history import History
from nextbatch.data.objectives import Goals
from nextbatch.data.pareto import standing, thinned
from nextbatch.digits import digits_to_show, evenly, listed
from nextbatch.insight.words import amount
from nextbatch.models.surrogate import Surrogate
from nextbatch.spec.schema import Spec, label_code

MOST_RANKED, MOST_SHOWN, MOST_NAMED = 2000, 12, 3


def best_predicted(
    surrogate: Surrogate, goals: Goals, history: History, ids: Sequence[str]
) -> list[dict[str, Any]]:
    spec = surrogate.space.spec
    rows = np.flatnonzero(history.measured & goals.within_limits(history.results))
    if not len(rows):
        return []
    if len(rows) > MOST_RANKED:
        rows = np.sort(rows[np.argsort(standing(goals.utilities(history.results[rows])))[:MOST_RANKED]])
    predicted = np.full((len(rows), len(spec.targets)), np.nan)
    for column, name in enumerate(spec.targets):
        if model := surrogate.models.get(name):
            predicted[:, column] = model.scale.to_results(model.mean(history.values[rows]))
    front = thinned(goals.front(predicted), MOST_SHOWN)
    return [
        {
            "id": ids[rows[entry]],
            "design": _design(spec, history.values[rows[entry]]),
            "measured": _by_name(spec.targets, history.results[rows[entry]]),
            "predicted": _by_name(surrogate.models, predicted[entry][np.isfinite(predicted[entry])]),
        }
        for entry in front.tolist()
    ]


def describe(
    spec: Spec, goals: Goals, history: History, ids: Sequence[str], found: list[dict[str, Any]]
) -> list[str]:
    if not found:
        return ["No recipe is both measured and predicted to meet the limits."]

    def outcome(entry: dict[str, Any], name: str) -> str:
        predicted, measured = entry["predicted"][name], entry["measured"][name]
        digits = digits_to_show(
            predicted, float(np.nanstd(history.results[:, list(spec.targets).index(name)]))
        )
        beside = "not measured" if measured is None else f"measured {amount(spec, name, measured, 6)}"
        return f"{name} {amount(spec, name, predicted, digits)} ({beside})"

    wanted = [name for column, name in enumerate(spec.targets) if goals.matters(column)]
    named = evenly(found, MOST_NAMED)
    lines = [f"{entry['id']}: {listed(outcome(entry, name) for name in wanted)}." for entry in named]
    if goals.pareto:
        return ["With the noise taken out, the front runs through:", *lines]
    measured = goals.front(history.results)
    chosen = history.values[list(ids).index(found[0]["id"])]
    if not len(measured):
        return lines
    if np.array_equal(history.values[measured[0]], chosen, equal_nan=True):
        return [f"{lines[0]} This recipe also gave the best measured result."]
    return [
        f"{lines[0]} The best measured, {ids[measured[0]]}, may owe its place to noise. Repeat both to tell."
    ]


def _by_name(names: Iterable[str], numbers: np.ndarray) -> dict[str, Any]:
    return {
        name: None if np.isnan(value) else value for name, value in zip(names, numbers.tolist(), strict=True)
    }


def _design(spec: Spec, values: np.ndarray) -> dict[str, Any]:
    design = _by_name(spec.variables, values)
    for name, setting in spec.settings.items():
        if setting.labels:
            design[name] = {label_code(label): label for label in setting.labels}.get(design[name])
    return design
