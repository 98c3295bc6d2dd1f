"""How well a target's model predicts recipes that it has not seen, beside guessing their mean."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nextbatch.data.history import History
from nextbatch.digits import counted
from nextbatch.insight.held_out import HeldOut, refitted
from nextbatch.insight.words import amount
from nextbatch.models.scale import INTERVAL_Z
from nextbatch.space.space import Space
from nextbatch.spec.schema import Spec

LEAST_RECIPES = 8
# With few recipes the hyperparameters can fit mere noise, so they too are learned without those held out.
MOST_REFITTED_RECIPES = 80
MOST_POINTS = 300
CLEAR_T = 2.5  # Student's t beyond which predictions rank the results better than luck would.
GOOD, FAIR = 0.5, 0.8  # The model's error as a share of the baseline's.
USELESS = ("too few", "nothing")


def untested(recipes: int) -> dict[str, Any]:
    figures = dict.fromkeys(("error", "baseline_error", "coverage"))
    held_out: dict[str, list] = {"id": [], "measured": [], "predicted": [], "sd": []}
    return {"recipes": recipes, "verdict": "too few", **figures, "held_out": held_out}


def assess(space: Space, history: History, column: int, held: HeldOut, ids: Sequence[str]) -> dict[str, Any]:
    recipes = len(np.unique(held.recipe))
    if recipes < LEAST_RECIPES:
        return untested(recipes)
    if recipes <= MOST_REFITTED_RECIPES:
        held = refitted(space, history, column, held)
    measured, predicted = held.by_recipe(held.measured), held.by_recipe(held.predicted)
    error = float(np.sqrt(np.mean((measured - predicted) ** 2)))
    baseline = float(measured.std() * recipes / (recipes - 1))  # Each guessed as the mean of the others.
    inside = np.abs(held.measured - held.predicted) <= INTERVAL_Z * held.sd
    verdict = "good" if error < GOOD * baseline else "fair" if error < FAIR * baseline else "weak"
    if not np.ptp(held.measured) or (verdict == "weak" and not _ranks_better_than_luck(measured, predicted)):
        verdict = "nothing"
    shown = np.linspace(0, recipes - 1, min(recipes, MOST_POINTS)).astype(int)
    first = held.rows[np.unique(held.recipe, return_index=True)[1]]
    return {
        "recipes": recipes,
        "verdict": verdict,
        "error": error,
        "baseline_error": baseline,
        "coverage": float(held.by_recipe(inside).mean()),
        "held_out": {
            "id": [ids[row] for row in first[shown]],
            "measured": measured[shown].tolist(),
            "predicted": predicted[shown].tolist(),
            "sd": held.by_recipe(held.sd)[shown].tolist(),
        },
    }


def _ranks_better_than_luck(measured: np.ndarray, predicted: np.ndarray) -> bool:
    """By Spearman's correlation. Importing `scipy.stats` for it would slow each command's start."""

    def ranks(numbers: np.ndarray) -> np.ndarray:
        ordered = np.sort(numbers)
        return np.searchsorted(ordered, numbers, "left") + np.searchsorted(ordered, numbers, "right")

    if not (np.ptp(measured) and np.ptp(predicted)):
        return False
    correlation = np.corrcoef(ranks(measured), ranks(predicted))[0, 1]
    return bool(correlation > CLEAR_T / np.sqrt(len(measured) - 2 + CLEAR_T**2))


def describe(spec: Spec, name: str, found: dict[str, Any]) -> str:
    recipes = counted(found["recipes"], "recipe")
    if found["verdict"] == "too few":
        return (
            f"{name}: with results for {recipes}, the model cannot be tested yet. That takes {LEAST_RECIPES}."
        )
    if not found["baseline_error"] > 1e-12 * abs(found["held_out"]["measured"][0]):
        return f"{name}: all {recipes} gave the same result, so the model knows nothing about it."
    errors = (
        f"On {recipes} held out in turn it is typically off by {amount(spec, name, found['error'], 2)}, "
        f"against {amount(spec, name, found['baseline_error'], 2)} for guessing the mean"
    )
    if found["verdict"] == "nothing":
        return f"{name}: the model knows nothing yet. {errors}. Do not rely on its predictions."
    covered = f"{100 * found['coverage']:.0f} % of results fall in its 90 % intervals"
    return f"{name}: the model is {found['verdict']}. {errors}, and {covered}."
