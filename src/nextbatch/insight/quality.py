"""How well a target's model predicts recipes that it has not seen, beside guessing their mean."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nextbatch.data.history import History
from nextbatch.digits import counted, number
from nextbatch.insight.held_out import HeldOut, refitted
from nextbatch.insight.words import amount
from nextbatch.models.scale import INTERVAL_Z
from nextbatch.spec.schema import Spec

LEAST_RECIPES = 8
# Hyperparameters that have seen a result can fit mere noise. With few recipes they are always learned again
# without those held out; with more, only where the verdict hangs on it; with many, an allowance has to do.
ALWAYS_REFITTED, MOST_REFITTED = 80, 300
SHARED_HYPERPARAMETERS = 10  # Besides one for each variable.
ALLOWANCE, SAFE_ALLOWANCE = 1.5, 5  # What each hyperparameter may add to the square of Student's t.
GOOD, FAIR = 0.5, 0.8  # The model's error as a share of the baseline's.
# Student's t beyond which predictions rank the results better than luck would. More is asked of a model whose
# error is hardly less than the baseline's.
CLEAR_T, HARDLY_LESS, CLEARER_T = 2.5, 0.95, 3.3
USELESS = ("too few", "nothing")
MOST_POINTS = 300


def untested(recipes: int) -> dict[str, Any]:
    figures = dict.fromkeys(("error", "baseline_error", "error_factor", "baseline_factor", "coverage"))
    held_out: dict[str, list] = {"id": [], "measured": [], "predicted": [], "sd": []}
    return {"recipes": recipes, "families": recipes, "verdict": "too few", **figures, "held_out": held_out}


def assess(
    spec: Spec, history: History, column: int, held: HeldOut, ids: Sequence[str], logarithmic: bool
) -> dict[str, Any]:
    """Gives the verdict and its figures. Results on a log scale are judged by the factor of their errors."""
    if (recipes := len(held.first)) < LEAST_RECIPES:
        return untested(recipes)
    held, t = _without_hindsight(spec, history, column, held)
    low, high = np.where(
        np.isnan(bounds := history.bounds[held.rows, column]), held.measured[:, None], bounds
    ).T
    inside = np.abs(np.clip(held.predicted, low, high) - held.predicted) <= INTERVAL_Z * held.sd
    held = _as_measurable(held, low, high)
    measured, predicted = held.by_recipe(held.measured), held.by_recipe(held.predicted)
    errors, factors = _errors(measured, predicted), (None, None)
    judged = errors
    if logarithmic and (measured > 0).any():
        judged = _errors(*np.log(np.maximum([measured, predicted], measured[measured > 0].min())))
        factors = np.exp(judged).tolist()
    verdict = "good" if judged[0] < GOOD * judged[1] else "fair" if judged[0] < FAIR * judged[1] else "weak"
    beats_luck = t > (CLEAR_T if judged[0] < HARDLY_LESS * judged[1] else CLEARER_T)
    if not np.ptp(held.measured) or not (verdict == "good" or beats_luck):
        verdict = "nothing"
    shown = np.linspace(0, recipes - 1, min(recipes, MOST_POINTS)).astype(int)
    return {
        "recipes": recipes,
        "families": int(held.family.max() + 1),
        "verdict": verdict,
        "error": errors[0],
        "baseline_error": errors[1],
        "error_factor": factors[0],
        "baseline_factor": factors[1],
        "coverage": float(held.by_recipe(inside).mean()),
        "held_out": {
            "id": [ids[row] for row in held.rows[held.first[shown]]],
            "measured": measured[shown].tolist(),
            "predicted": predicted[shown].tolist(),
            "sd": held.by_recipe(held.sd)[shown].tolist(),
        },
    }


def _without_hindsight(spec: Spec, history: History, column: int, held: HeldOut) -> tuple[HeldOut, float]:
    """Gives the fairest predictions that are worth their time, and Student's t of how well they rank."""
    t, hyperparameters = max(_rank_t(held), 0), len(spec.variables) + SHARED_HYPERPARAMETERS
    in_doubt = CLEAR_T < t < np.sqrt(SAFE_ALLOWANCE * hyperparameters)
    if len(held.first) <= ALWAYS_REFITTED or (in_doubt and held.family.max() < MOST_REFITTED):
        held = refitted(spec, history, column, held)
        return held, _rank_t(held)
    return held, np.sqrt(max(t**2 - ALLOWANCE * hyperparameters, 0))


def _rank_t(held: HeldOut) -> float:
    """Gives Student's t of Spearman's correlation between the recipes' results and their predictions.

    Relatives that err together count for less, by Kish's design effect. (`scipy.stats` is slow to import.)
    """

    def standard_ranks(numbers: np.ndarray) -> np.ndarray:
        means = held.by_recipe(numbers)
        ranks = np.searchsorted(ordered := np.sort(means), means, "left") + np.searchsorted(
            ordered, means, "right"
        )
        return (ranks - ranks.mean()) / (ranks.std() or 1)

    products = standard_ranks(held.measured) * standard_ranks(held.predicted)
    correlation = min(products.mean(), 0.9999)
    offsets = products - correlation
    together = np.bincount(held.family[held.first], offsets)
    design_effect = max(1.0, float(together @ together / (offsets @ offsets or 1)))
    return float(correlation * np.sqrt(max(len(products) / design_effect - 2, 0) / (1.0001 - correlation**2)))


def _as_measurable(held: HeldOut, low: np.ndarray, high: np.ndarray) -> HeldOut:
    """Stops predictions at a detection limit: one of 0.2 is no error where the result is `<1`."""
    floor = held.measured[np.isneginf(low)].min() if np.isneginf(low).any() else -np.inf
    ceiling = held.measured[np.isposinf(high)].max() if np.isposinf(high).any() else np.inf
    ends = min(floor, held.measured.min()), max(ceiling, held.measured.max())
    return replace(held, predicted=np.clip(held.predicted, *ends))


def _errors(measured: np.ndarray, predicted: np.ndarray) -> tuple[float, float]:
    """Gives the root mean square error, and that of guessing each result as the mean of the others."""
    count = len(measured)
    return float(np.sqrt(np.mean((measured - predicted) ** 2))), float(measured.std() * count / (count - 1))


def describe(spec: Spec, name: str, found: dict[str, Any]) -> str:
    recipes = counted(found["recipes"], "recipe")
    if found["verdict"] == "too few":
        return (
            f"{name}: with results for {recipes} of this study, the model cannot be tested yet. "
            f"That takes {LEAST_RECIPES}."
        )
    if not found["baseline_error"] > 1e-12 * abs(found["held_out"]["measured"][0]):
        return f"{name}: all {recipes} gave the same result, so the model knows nothing about it."
    if found["error_factor"]:
        error, baseline = (
            f"a factor of {_factor(found[key])}" for key in ("error_factor", "baseline_factor")
        )
    else:
        error, baseline = (amount(spec, name, found[key], 2) for key in ("error", "baseline_error"))
    how = "in turn"
    if found["families"] < found["recipes"]:
        how = f"with their near relatives, in {found['families']:,} families,"
    errors = f"On {recipes} held out {how} it is typically off by {error}, "
    errors += f"against {baseline} for guessing the mean"
    if found["verdict"] == "nothing" and found["error"] < FAIR * found["baseline_error"]:
        return f"{name}: the model is not proven yet. {errors}, but luck could do that. Do not rely on it."
    if found["verdict"] == "nothing":
        return f"{name}: the model knows nothing yet. {errors}. Do not rely on its predictions."
    covered = f"{100 * found['coverage']:.0f} % of results fall in its 90 % intervals"
    return f"{name}: the model is {found['verdict']}. {errors}, and {covered}."


def _factor(factor: float) -> str:
    return number(factor, 2 if factor > 1.5 else 3)
