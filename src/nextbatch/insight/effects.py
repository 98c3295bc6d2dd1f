"""Which variables matter: each is moved over its measured range while the rest of a measured recipe stays."""

from typing import Any

import numpy as np

from nextbatch.digits import listed
from nextbatch.insight.words import amount
from nextbatch.models.base import Model
from nextbatch.models.scale import INTERVAL_Z
from nextbatch.space.quantities import leave_out, values_of
from nextbatch.spec.schema import Spec, label_code

POINTS, MOST_LABELS, MOST_EFFECTS = 9, 12, 12
MOST_RECIPES, LEAST_RECIPES = 32, 3
WORK = 3e7  # Designs × known recipes × variables, which bounds the time.
NOTABLE_SHARE, MOST_NAMED = 0.05, 4
DRAWS, BAND_RECIPES = 200, 6
CLEAR_RATIO = 16


def effects(spec: Spec, model: Model, values: np.ndarray, luck: float) -> list[dict[str, Any]]:
    """Gives a curve for each variable, from the measured designs in `values` as if made in our own context.

    A share is of the prediction's variation, with interactions. `low` and `high` bound the curve's shape, and
    not its level, with 90 % confidence. An effect is `clear` if its variance is many times `luck`, the
    variance of a mean of all the held-out errors: a model can fit noise, and be sure of it.
    """
    width, rng = len(spec.variables), np.random.default_rng(0)
    count = int(np.clip(WORK / (POINTS * width**2 * min(len(values), 2000)), LEAST_RECIPES, MOST_RECIPES))
    recipes = values[rng.permutation(len(values))[:count]]
    context = {name: setting.fixed for name, setting in spec.settings.items() if setting.fixed is not None}
    ours = values_of(spec, [context])[0]
    recipes = np.where(np.isin(spec.variables, [*context]), ours, recipes)
    found = []
    for column, name in enumerate(spec.variables):
        setting = spec.settings.get(name)
        skip = setting.skip if setting else None
        shown, stops = _stops(values[:, column], setting.labels if setting else None, skip)
        # Leaving a step out counts once, for the setting that the others follow.
        leads = setting and not setting.skip_with and not setting.when
        skipped = [skip] if leads and skip is not None and (values[:, column] == skip).any() else []
        if len(stops) + len(skipped) < 2 or name in context:
            continue
        moved = np.array([_moved(spec, recipes, column, stop, values) for stop in [*stops, *skipped]])
        predicted = _additive(model, model.mean(moved.reshape(-1, width))).reshape(-1, len(recipes))
        found.append((float(predicted.var(axis=0).mean()), name, shown, moved, predicted.mean(axis=1)))
    total = sum(share for share, *_ in found) or 1.0
    # A model that predicts has some effect, so its largest is always named.
    least = min(CLEAR_RATIO * luck, max((share for share, *_ in found), default=0))
    return [
        {
            "variable": name,
            "unit": spec.units[name],
            "share": share / total,
            "x": shown,
            "clear": share >= least,
        }
        | _curve(model, len(shown), moved[:, : min(count, BAND_RECIPES)], means, rng)
        for share, name, shown, moved, means in sorted(found, key=lambda each: -each[0])[:MOST_EFFECTS]
    ]


def describe(spec: Spec, target: str, found: list[dict[str, Any]]) -> list[str]:
    """Names the effects that are large and clear."""
    named = [effect for effect in found[:MOST_NAMED] if effect["clear"] and effect["share"] >= NOTABLE_SHARE]
    if not (named := named or found[:1]):
        return []
    phrases = (f"{each['variable']} ({100 * each['share']:.0f} %; {_shape(spec, each)})" for each in named)
    return [f"{target} depends most on {listed(phrases)}."]


def _additive(model: Model, latent: np.ndarray) -> np.ndarray:
    """Gives the results in the form in which they are averaged: as they are, or as logarithms."""
    return model.scale.in_logarithms().to_results(latent)


def _curve(
    model: Model, points: int, moved: np.ndarray, means: np.ndarray, rng: np.random.Generator
) -> dict[str, Any]:
    """Puts a band on the mean curve, from joint draws at `moved`, which is (stops, recipes, variables)."""
    draws = _additive(model, model.sample(moved.reshape(-1, moved.shape[2]), DRAWS, rng))
    draws = draws.reshape(DRAWS, *moved.shape[:2])
    wobble = draws - draws.mean(axis=1, keepdims=True)
    band = means + np.multiply.outer([-INTERVAL_Z, 0, INTERVAL_Z], wobble.mean(axis=2).std(axis=0))
    low, curve, high = np.clip(
        np.exp(band) if model.scale.logarithmic else band, *model.scale.possible
    ).tolist()
    skipped = curve[points] if len(curve) > points else None
    return {
        "y": curve[:points],
        "low": low[:points],
        "high": high[:points],
        "skipped": skipped,
    }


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
    for (
        place
    ) in spec.expressions.conditions:  # A setting that now applies needs a value, and the others none.
        setting = spec.settings[spec.variables[place]]
        if len(
            used := np.sort(
                measured[np.isfinite(measured[:, place]) & (measured[:, place] != setting.skip), place]
            )
        ):
            moved[np.isnan(moved[:, place]) | (moved[:, place] == setting.skip), place] = used[len(used) // 2]
    leave_out(spec, moved)
    return moved


def _shape(spec: Spec, effect: dict[str, Any]) -> str:
    x, y, skipped = effect["x"], np.array(effect["y"]), effect["skipped"]
    if skipped is not None and abs(skipped - y.mean()) > np.ptp(y):
        return f"{'higher' if skipped > y.mean() else 'lower'} with the step left out"
    if isinstance(x[0], str):
        return f"highest with {x[y.argmax()]}"
    if y.max() - max(y[0], y[-1]) > np.ptp(y) / 8:
        return f"highest near {amount(spec, effect['variable'], x[y.argmax()])}"
    if min(y[0], y[-1]) - y.min() > np.ptp(y) / 8:
        return f"lowest near {amount(spec, effect['variable'], x[y.argmin()])}"
    return "rises with it" if y[-1] > y[0] else "falls with it"
