"""The measured recipes that the model ranks highest. With noise, the best measured may have been lucky."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from nextbatch.data.best import best_rows
from nextbatch.data.history import History
from nextbatch.data.objectives import Goals
from nextbatch.data.pareto import standing, thinned
from nextbatch.digits import digits_to_show, evenly, listed
from nextbatch.insight.words import amount
from nextbatch.models.encoders import distinct
from nextbatch.models.surrogate import Surrogate
from nextbatch.space.quantities import with_computed
from nextbatch.spec.schema import Spec, label_code

MOST_RANKED, MOST_SHOWN, MOST_NAMED = 2000, 12, 3


def best_predicted(
    surrogate: Surrogate, goals: Goals, history: History, ids: Sequence[str], known: Collection[str]
) -> list[dict[str, Any]]:
    """Ranks the recipes of `history`, the rows that count. It predicts only the targets that are `known`."""
    spec, rows = surrogate.space.spec, np.flatnonzero(goals.meets(history))
    if not len(rows):
        return []
    # Best first, so that a recipe goes by the same id as in the best measured.
    rows = rows[np.argsort(standing(goals.utilities(history.results[rows])), kind="stable")[:MOST_RANKED]]
    recipe = distinct(surrogate.features(history.values))[1]
    rows = rows[np.unique(recipe[rows], return_index=True)[1]]
    predicted = history.results[rows]
    for column, name in enumerate(spec.targets):
        if name in known and name in spec.measured:
            model = surrogate.models[name]
            predicted[:, column] = model.scale.to_results(model.mean(history.values[rows]))
    predicted = with_computed(spec, history.values[rows], predicted)

    def entry(place: int) -> dict[str, Any]:
        replicates = history.results[recipe == recipe[rows[place]]]
        counts = np.isfinite(replicates).sum(axis=0)
        means = np.where(counts > 0, np.nansum(replicates, axis=0) / np.maximum(counts, 1), np.nan)
        return {
            "id": ids[rows[place]],
            "design": _design(spec, history.values[rows[place]]),
            "measured": _by_name(spec.targets, means),
            "replicates": _by_name(spec.targets, counts),
            "predicted": {
                name: y for name, y in _by_name(spec.targets, predicted[place]).items() if name in known
            },
        }

    return [entry(place) for place in thinned(goals.front(predicted), MOST_SHOWN).tolist()]


def describe(
    spec: Spec, goals: Goals, history: History, ids: Sequence[str], found: list[dict[str, Any]], whole: bool
) -> list[str]:
    """Words the ranking, and compares it with the best measured if it rests on the `whole` of the goals."""
    if not found:
        return ["No recipe is both measured and predicted to meet the limits."]

    def outcome(entry: dict[str, Any], name: str) -> str:
        column, row = list(spec.targets).index(name), ids.index(entry["id"])
        predicted, measured, count = (entry[key][name] for key in ("predicted", "measured", "replicates"))
        digits = digits_to_show(predicted, float(np.nanstd(history.results[:, column])))
        if name in spec.exact:
            return f"{name} {amount(spec, name, predicted, 6)}"
        if count > 1:
            beside = f"measured {amount(spec, name, measured, digits)}, the mean of {count:,}"
        else:
            low, high = np.isinf(history.bounds[row, column]).tolist()
            beside = (
                f"measured {'<' * low}{'>' * high}{amount(spec, name, measured, 6)}"
                if count
                else "not measured"
            )
        return f"{name} {amount(spec, name, predicted, digits)} ({beside})"

    def line(entry: dict[str, Any]) -> str:
        wanted = (name for column, name in enumerate(spec.targets) if goals.matters(column))
        names = [name for name in wanted if entry["predicted"].get(name) is not None]
        return f"{entry['id']}: {listed(outcome(entry, name) for name in names)}."

    lines = [line(entry) for entry in evenly(found, MOST_NAMED)]
    if goals.pareto:
        some = ", among others" if len(found) > len(lines) else ""
        return [f"With the noise taken out, the front runs through these{some}:", *lines]
    if not whole or not len(measured := best_rows(goals, history, history.measured)):
        return lines
    best, chosen = measured[0], ids.index(found[0]["id"])
    if np.array_equal(history.values[best], history.values[chosen], equal_nan=True):
        return [f"{lines[0]} This recipe also gave the best measured result."]
    if np.array_equal(*goals.utilities(history.results[[best, chosen]])):
        return [f"{lines[0]} It equals the best measured, {ids[best]}."]
    return [f"{lines[0]} The best measured, {ids[best]}, may owe its place to noise. Repeat both to tell."]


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
