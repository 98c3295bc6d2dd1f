"""When to stop: the chance that further experiments beat the best result by an amount worth having."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from nextbatch.data.history import History
from nextbatch.data.objectives import Goals
from nextbatch.digits import counted, listed, rounded
from nextbatch.insight.prospects import Bar, chances
from nextbatch.insight.words import amount, chance
from nextbatch.spec.schema import Spec, label_code

DEFAULT_WORTH = 0.1  # Of a goal's spread.
LEAST_RESULTS = 4
STOP_BELOW = 0.1
FORESIGHT = 3  # Batches to look ahead for the advice, where there is no budget.
# The model alone is too hopeful. These weights of `Outlook.signs` correct that: a logistic regression on
# simulated campaigns of up to LONGEST experiments, from `python -m benchmarks.stopping --fit`.
CORRECTION = np.array([-0.78, 0.46, 0.36, 0.16, -0.66])
LONGEST = 56


def worth_of(spec: Spec, goals: Goals, results: np.ndarray, stated: Mapping[str, float]) -> dict[str, float]:
    """The gain that counts in each goal. For a figure of merit, one goal's is enough."""
    if goals.weighted and stated:
        return dict(stated)
    worth = {}
    for column in goals.columns:
        known = results[np.isfinite(results[:, column]), column]
        spread = np.ptp(np.quantile(known, [0.25, 0.75])) / 1.349 or known.std() or abs(known[0]) or 1.0
        name = list(spec.targets)[column]
        worth[name] = stated.get(name, rounded(DEFAULT_WORTH * spread, 2))
    return worth


def comparable(spec: Spec, history: History) -> np.ndarray:
    """The results, oldest first, without those from another context if any are from the spec's own."""
    rows = history.measured
    for name, setting in spec.settings.items():
        if setting.fixed is not None:
            value = label_code(setting.fixed) if setting.labels else setting.fixed
            if (
                same := rows & np.isclose(history.values[:, spec.variables.index(name)], value, atol=0)
            ).any():
                rows = same
    return history.results[rows]


@dataclass(frozen=True)
class Outlook:
    bar: Bar
    simulated: np.ndarray  # By the number of experiments, as the model has it.
    results: int
    since_gain: int  # Results since the last that was a gain.

    @classmethod
    def of(
        cls, spec: Spec, goals: Goals, results: np.ndarray, possible: np.ndarray, worth: Mapping[str, float]
    ) -> "Outlook":
        steps = np.array([worth.get(list(spec.targets)[column], np.inf) for column in goals.columns] or [1.0])
        if goals.weighted:
            steps = (steps * goals.factors).min(keepdims=True)
        bar = Bar.of(goals, results, steps)
        return cls(bar, chances(possible, bar), len(results), _since_gain(goals, results, steps))

    @property
    def hopeless(self) -> bool:
        """Nothing is left to try, or every goal is an aim that has been hit as closely as matters."""
        goals, front = self.bar.goals, self.bar.front
        aims_only = all(goals.aim(column) is not None for column in goals.columns)
        return not len(self.simulated) or (aims_only and bool((front >= -self.bar.step).all(axis=1).any()))

    def signs(self, experiments: int) -> np.ndarray:
        simulated = np.clip(self.simulated[:experiments][-1], 0.003, 0.997)
        odds = np.log(simulated / (1 - simulated))
        return np.array(
            [1, odds, *np.log(np.minimum([experiments, self.results, 1 + self.since_gain], LONGEST))]
        )

    def chance(self, experiments: int) -> float:
        if self.hopeless or not experiments:
            return 0.0
        return float(1 / (1 + np.exp(-self.signs(experiments) @ CORRECTION)))


def _since_gain(goals: Goals, results: np.ndarray, steps: np.ndarray, most: int = 60) -> int:
    """How many of the latest results it takes, back from now, to hold a gain over all before them."""
    most = min(most, len(results) - 1)
    earlier = results[: len(results) - most]
    leading = results[goals.front(results)]
    recent = np.vstack([earlier[goals.front(earlier)], results[len(earlier) :]])
    gained = (
        Bar.of(goals, recent[:-back], steps).margin(leading).max(initial=0) > 1 for back in range(1, most + 1)
    )
    return next((back for back, gain in enumerate(gained) if gain), most)


def advise(outlook: Outlook, batch: int, remaining: int | None, informed: bool) -> dict[str, Any]:
    batch = min(batch, remaining or batch)
    longest = outlook.chance(remaining or FORESIGHT * batch)
    advice = "consider stopping" if longest < STOP_BELOW else "go on"
    return {
        "batch": batch,
        "chance_batch": outlook.chance(batch),
        "remaining": remaining,
        "chance_remaining": None if remaining is None else outlook.chance(remaining),
        "advice": advice if informed or outlook.hopeless else "cannot tell",
    }


def describe(spec: Spec, outlook: Outlook, found: Mapping[str, Any], defaulted: bool) -> list[str]:
    goals = outlook.bar.goals
    if not len(outlook.simulated):
        return ["No untried design was found: there is nothing left to do within this spec."]
    gains = listed(
        [f"{amount(spec, name, gain)} in {name}" for name, gain in found["worth"].items()] or [""], "or"
    )
    if not len(outlook.bar.front):
        event, defaulted = "meets the limits, as nothing has so far", False
    elif goals.pareto:
        event = f"moves the front by {gains}"
    elif goals.weighted:
        event = f"beats the best figure of merit by as much as {gains} is worth"
    else:
        event = (
            f"{'beats' if goals.aim(goals.columns[0]) is None else 'comes closer than'} the best by {gains}"
        )
    if outlook.hopeless:
        lines = [f"The best result is already within {gains} of the aim."]
    else:
        odds = f"{chance(found['chance_batch'])} in the next {counted(found['batch'], 'experiment')}"
        if (found["remaining"] or 0) > found["batch"]:
            odds += (
                f", and {chance(found['chance_remaining'])} in the {found['remaining']:,} left in the budget"
            )
        lines = [f"The chance that a new result {event} is {odds}."]
    if defaulted:
        lines[0] += " That gain is a tenth of the results' spread; you can set your own."
    advice = {
        "go on": "A further gain is within reach.",
        "consider stopping": "Consider stopping, or widening the bounds.",
        "cannot tell": "The model knows too little for this to be a reason to stop.",
    }
    lines.append(advice[found["advice"]])
    if found["remaining"] == 0:
        lines[-1] += f" The budget of {spec.budget:,}, which counts told experiments too, is used up."
    return lines
