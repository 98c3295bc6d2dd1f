"""Which variables matter: each is moved over its measured range while the rest of a measured recipe stays."""

from typing import Any

import numpy as np

from nextbatch.digits import listed
from nextbatch.insight.words import amount
from nextbatch.models.base import Model
from nextbatch.spec.schema import Spec, label_code

POINTS, MOST_LABELS, MOST_EFFECTS = 9, 12, 12
MOST_RECIPES, LEAST_RECIPES = 32, 3
WORK = 3e7  # Designs × known recipes × variables, which bounds the time.
NOTABLE_SHARE, MOST_NAMED = 0.05, 4


def effects(spec: Spec, model: Model, values: np.ndarray) -> list[dict[str, Any]]:
    """`values` are the measured designs. A share is of the prediction's variation, with interactions."""
    width = len(spec.variables)
    count = int(np.clip(WORK / (POINTS * width**2 * min(len(values), 2000)), LEAST_RECIPES, MOST_RECIPES))
    recipes = values[np.random.default_rng(0).permutation(len(values))[:count]]
    found = []
    for column, name in enumerate(spec.variables):
        setting = spec.settings.get(name)
        skip = setting.skip if setting else None
        shown, stops = _stops(values[:, column], setting.labels if setting else None, skip)
        # Leaving a step out counts once, for the setting that the others follow.
        leads = setting and not setting.skip_with
        skipped = [skip] if leads and skip is not None and (values[:, column] == skip).any() else []
        if len(stops) + len(skipped) < 2:
            continue
        moved = np.vstack([_moved(spec, recipes, column, stop, values) for stop in [*stops, *skipped]])
        predicted = model.scale.to_results(model.mean(moved)).reshape(-1, len(recipes))
        curve = predicted.mean(axis=1).tolist()
        found.append(
            {
                "variable": name,
                "unit": spec.units[name],
                "share": float(predicted.var(axis=0).mean()),
                "x": shown,
                "y": curve[: len(stops)],
                "skipped": curve[-1] if skipped else None,
            }
        )
    total = sum(effect["share"] for effect in found) or 1.0
    found.sort(key=lambda effect: -effect["share"])
    return [effect | {"share": effect["share"] / total} for effect in found[:MOST_EFFECTS]]


def describe(spec: Spec, target: str, found: list[dict[str, Any]]) -> str:
    named = [effect for effect in found[:MOST_NAMED] if effect["share"] >= NOTABLE_SHARE] or found[:1]
    phrases = (f"{each['variable']} ({100 * each['share']:.0f} %; {_shape(spec, each)})" for each in named)
    return f"{target} depends most on {listed(phrases)}."


def _stops(
    measured: np.ndarray, labels: list[str] | None, skip: float | None
) -> tuple[list[Any], list[float]]:
    """Measured values spread over the range, as they are shown and as the model takes them."""
    if labels:
        counts = {label: np.count_nonzero(measured == label_code(label)) for label in labels}
        shown = sorted(filter(counts.__getitem__, labels), key=lambda label: -counts[label])[:MOST_LABELS]
        return shown, [label_code(label) for label in shown]
    distinct = np.unique(measured[np.isfinite(measured) & (measured != skip)])
    if len(distinct) > POINTS:
        distinct = np.quantile(distinct, np.linspace(0.02, 0.98, POINTS), method="nearest")
    return distinct.tolist(), distinct.tolist()


def _moved(spec: Spec, recipes: np.ndarray, column: int, stop: float, measured: np.ndarray) -> np.ndarray:
    """With one variable at `stop`. The rest of its mixture makes room; what is skipped with it follows."""
    moved, name = recipes.copy(), spec.variables[column]
    for mixture in spec.mixtures.values():
        if name in mixture.parts:
            others = [spec.variables.index(part) for part in mixture.parts if part != name]
            amounts = moved[:, others] + 1e-12  # So that a pure part has something to give way to.
            moved[:, others] = (
                amounts * (mixture.total - stop) / np.nansum(amounts, axis=1, keepdims=True).clip(1e-12)
            )
    if (setting := spec.settings.get(name)) and setting.skip is not None:
        for other, partner in spec.settings.items():
            if (partner.skip_with or other) == (setting.skip_with or name):
                place = spec.variables.index(other)
                used = measured[np.isfinite(measured[:, place]) & (measured[:, place] != partner.skip), place]
                if stop == setting.skip:
                    moved[:, place] = partner.skip
                elif len(used):
                    moved[moved[:, place] == partner.skip, place] = np.median(used)
    moved[:, column] = stop
    return moved


def _shape(spec: Spec, effect: dict[str, Any]) -> str:
    x, y, skipped = effect["x"], np.array(effect["y"]), effect["skipped"]
    if skipped is not None and abs(skipped - y.mean()) > np.ptp(y):
        return f"{'higher' if skipped > y.mean() else 'lower'} with the step left out"
    if isinstance(x[0], str):
        return f"highest with {x[y.argmax()]}"
    if y.max() - max(y[0], y[-1]) > np.ptp(y) / 4:
        return f"highest near {amount(spec, effect['variable'], x[y.argmax()])}"
    if min(y[0], y[-1]) - y.min() > np.ptp(y) / 4:
        return f"lowest near {amount(spec, effect['variable'], x[y.argmin()])}"
    return "rises with it" if y[-1] > y[0] else "falls with it"
