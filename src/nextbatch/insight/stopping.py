"""When to stop. The advice rests on the chance of a gain, and once given it stands until a gain comes."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from nextbatch.data.history import History
from nextbatch.data.objectives import Goals
from nextbatch.digits import counted, listed
from nextbatch.insight.outlook import Outlook, meeting, steps
from nextbatch.insight.prospects import Bar
from nextbatch.insight.words import amount, chance
from nextbatch.spec.schema import Spec

LEAST_RESULTS = 4
STOP_BELOW = 0.1
FORESIGHT = 3  # Batches to look ahead for the advice, where there is no budget.
STOP = "consider stopping"


def still_stands(
    spec: Spec,
    goals: Goals,
    history: History,
    ids: Sequence[str],
    earlier: Mapping[str, Any] | None,
    names: Collection[str],
) -> bool:
    """Whether the `earlier` advice was to stop, was about these goals, and no gain has come since."""
    if not earlier or earlier["advice"] != STOP or not {*names} <= {*earlier["worth"]}:
        return False
    results = meeting(goals, history)
    bar = Bar.of(goals, results[np.isin(ids, earlier["since"]["best"])], steps(spec, goals, earlier["worth"]))
    return bool(bar.margin(results).max() <= 1)


def advise(
    outlook: Outlook,
    ids: Sequence[str],
    batch: int,
    remaining: int | None,
    known: Sequence[bool],
    standing: Mapping[str, Any] | None,
) -> dict[str, Any]:
    """Gives the chances and the advice.

    `known` says of each goal whether the model can predict it. `standing` is earlier advice to stop that
    still stands.
    """
    batch = min(batch, remaining or batch)
    horizon = remaining or FORESIGHT * batch
    if standing or outlook.hopeless:
        advice = STOP
    elif outlook.chance(horizon) >= STOP_BELOW:
        advice = "go on" if any(known) else "cannot tell"
    else:
        advice = STOP if all(known) else "cannot tell"
    since = {"results": outlook.results, "best": [ids[row] for row in outlook.best]}
    return {
        "batch": batch,
        "chance_batch": outlook.chance(batch),
        "remaining": remaining,
        "chance_remaining": None if remaining is None else outlook.chance(remaining),
        "horizon": horizon,
        "chance_horizon": outlook.chance(horizon),
        "advice": advice,
        "since": standing["since"] if standing else since if advice == STOP else None,
    }


def describe(
    spec: Spec, outlook: Outlook, found: Mapping[str, Any], basis: str, unknown: Sequence[str]
) -> list[str]:
    """Words the chances, and then the advice. `unknown` names the goals that the model cannot predict."""
    if not len(outlook.simulated):
        return ["No untried design was found: there is nothing left to do within this spec."]
    basis = basis if len(outlook.bar.front) else ""
    lines = [f"{_chances(spec, outlook, found)} {basis}".strip(), _advice(outlook, found, unknown)]
    if found["remaining"] == 0:
        lines[-1] += f" The budget of {spec.budget:,}, which counts told experiments too, is used up."
    return lines


def _chances(spec: Spec, outlook: Outlook, found: Mapping[str, Any]) -> str:
    goals = outlook.bar.goals
    gains = [f"{amount(spec, name, gain)} in {name}" for name, gain in found["worth"].items()] or [""]
    aims = [goals.aim(column) is not None for column in goals.columns]
    if outlook.hopeless:
        ideal = "the aim" if all(aims) else "what is possible"
        return (
            f"No gain of {listed(gains)} is left to make: the best result is already that close to {ideal}."
        )
    if not len(outlook.bar.front):
        event = "meets the limits, as nothing has so far,"
    elif goals.pareto:
        event = f"moves the front by {listed(gains, 'or')}"
    elif len(goals.columns) > 1:
        event = f"beats the best figure of merit by as much as {listed(gains, 'or')} is worth"
    else:
        event = f"{'comes closer than' if aims[0] else 'beats'} the best by {gains[0]}"
    odds = f"{chance(found['chance_batch'])} in the next {counted(found['batch'], 'experiment')}"
    if found["horizon"] > found["batch"]:
        further = "{:,} left in the budget" if found["remaining"] else "next {:,}"
        odds += f", and {chance(found['chance_horizon'])} in the {further.format(found['horizon'])}"
    return f"The chance that a new result {event} is {odds}."


def _advice(outlook: Outlook, found: Mapping[str, Any], unknown: Sequence[str]) -> str:
    if found["advice"] == "go on":
        return f"A further gain is {'likely' if found['chance_horizon'] > 0.5 else 'possible'}."
    if found["advice"] != STOP:
        return f"The model knows too little{f' of {listed(unknown)}' if unknown else ''} to advise stopping."
    if outlook.hopeless:
        return "Consider stopping."
    if (further := outlook.results - found["since"]["results"]) > 0:
        return (
            f"Consider stopping, or widening the bounds: that chance fell under {100 * STOP_BELOW:.0f} % "
            f"{counted(further, 'result')} ago, and no gain has come since."
        )
    return f"Consider stopping, or widening the bounds: that is under {100 * STOP_BELOW:.0f} %."
