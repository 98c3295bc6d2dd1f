"""A campaign whose targets have efforts: what it has bought, and how a batch of tests is recorded."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nextbatch.campaign.store.experiment import Experiment
from nextbatch.campaign.store.state import State
from nextbatch.data.purchases import Order, Purchases, fits
from nextbatch.digits import exact, number, rounded
from nextbatch.errors import InputError
from nextbatch.spec.efforts import Tests
from nextbatch.spec.schema import Spec

SURE_BELOW = 0.4  # The standard deviation of a correlation that is worth quoting.


def awaited_test(tests: Tests, experiment: Experiment) -> str:
    """A design that names no test, such as the user's own, is there for the costly one."""
    return experiment.measure if experiment.measure in tests.by_name else tests.costly.name


def purchases(state: State, tests: Tests) -> Purchases:
    """A test that failed was bought too. Related work is not ours to pay for."""
    names = list(tests.by_name)
    had, awaited, declined = np.zeros((3, len(state.experiments), len(names)), bool)
    for row, experiment in enumerate(state.experiments.values()):
        asked = names.index(awaited_test(tests, experiment))
        had[row] = [experiment.has(name) for name in names]
        had[row, asked] |= experiment.failed and not had[row].any()
        awaited[row, asked] = experiment.is_awaited
        declined[row] = [name in experiment.cancelled_tests for name in names]
    ours = state.history.ours[:, None]
    return Purchases(had & ours, awaited & ours, declined)


def effort_status(state: State) -> dict[str, Any] | None:
    """The effort that is spent, pending and left of the budget, and the counts of each test."""
    if not (tests := state.spec.tests):
        return None
    bought, budget = purchases(state, tests), state.spec.budget
    spent, committed = bought.spent(tests), bought.committed(tests)
    counts = zip(tests.by_name.values(), bought.had.sum(axis=0), bought.awaited.sum(axis=0), strict=True)
    return {
        "spent": rounded(spent, 10),
        "pending": rounded(committed - spent, 10),
        "left": None if budget is None else rounded(max(budget - committed, 0), 10),
        "tests": {
            test.name: {"effort": test.effort, "done": int(done), "pending": int(pending)}
            for test, done, pending in counts
        },
    }


def effort_sentence(effort: Mapping[str, Any]) -> str:
    tests = ", ".join(f"{test['done']:,} of {name}" for name, test in effort["tests"].items())
    left = "" if effort["left"] is None else f", {exact(effort['left'])} left"
    return (
        f"Effort: {exact(effort['spent'])} spent, {exact(effort['pending'])} pending{left}. Tests: {tests}."
    )


def recipes_left(state: State) -> int | None:
    """How many more recipes the budget can give all the tests that they need to count."""
    if not (tests := state.spec.tests) or state.spec.budget is None:
        return None
    left = state.spec.budget - purchases(state, tests).spent(tests)
    return max(math.floor(left / sum(test.effort for test in tests.needed) + 1e-9), 0)


def effort_after_repeats(spec: Spec, effort: float | None, repeats: int) -> float:
    """What a batch has for its own choice of tests. A repeat takes the costly one."""
    if effort is None:
        return math.inf
    if not spec.tests:
        raise InputError("No target has an `effort`, so a batch cannot be sized by it. Give n instead.")
    cheapest = min(spec.tests.by_name.values(), key=lambda test: test.effort)
    if not fits(taken := repeats * spec.tests.costly.effort, effort):
        raise InputError(f"An effort of {exact(effort)} cannot hold the repeats, which take {exact(taken)}.")
    if not fits(cheapest.effort, effort):
        raise InputError(
            f"An effort of {exact(effort)} buys no test: {cheapest.name} takes {exact(cheapest.effort)}."
        )
    return effort - taken


def as_tests(
    state: State, tests: Tests, proposed: Sequence[Experiment], orders: Sequence[Order], explained: bool
) -> list[Experiment]:
    """Names each row's test, and makes a follow-up a new version of its experiment. The rest are repeats."""
    earlier, rows = list(state.experiments.values()), []
    for new, order in zip(proposed, orders, strict=False):
        proposal = {**(new.proposal or {}), "measure": order.test.name}
        old = None if order.row is None else earlier[order.row]
        if explained:
            proposal["reason"] = _reason(state, tests, order, old, proposal.get("reason"))
        rows.append(_followed_up(old, proposal) if old else replace(new, proposal=proposal))
    repeats = proposed[len(orders) :]
    return rows + [
        replace(new, proposal={**(new.proposal or {}), "measure": tests.costly.name}) for new in repeats
    ]


def _followed_up(old: Experiment, proposal: dict[str, Any]) -> Experiment:
    """What was predicted of a result before it was known stays on record."""
    before = old.proposal or {}
    said = {f"{name}_{kind}" for name in old.results for kind in ("pred", "sd")}
    kept = {key: before[key] for key in (*said, "candidate_row", "cancelled") if key in before}
    promises = {name: each for name, each in proposal.get("promises", {}).items() if name not in old.results}
    promises |= {name: each for name, each in before.get("promises", {}).items() if name in old.results}
    fresh = {key: cell for key, cell in proposal.items() if key not in (*said, "p_success")}
    return replace(old, proposal=fresh | kept | {"promises": promises}, crash=None)


def _reason(state: State, tests: Tests, order: Order, old: Experiment | None, usual: str | None) -> str:
    costly, test = tests.costly.name, order.test.name
    if old:
        known = [name for name in tests.by_name if name in old.results]
        had = ", ".join(f"{name} of {number(old.results[name], 4)}" for name in known)
        sentences = [f"A follow-up, after its {had}." if had else "A follow-up."]
        if poor := [name for name in known if _is_poor(state, order, name, old.results[name])]:
            sentences.append(f"That is unpromising: this checks whether {poor[0]} can be trusted.")
    elif test == costly:
        return usual or ""
    else:
        known, sentences = [test], [f"A cheap look, before any test of {costly}.", *filter(None, [usual])]
    for name, (correlation, doubt) in order.correlations.items():
        if name in known and doubt < SURE_BELOW:
            sentences.append(
                f"The correlation of {name} with {costly} seems {correlation:.2f} ± {doubt:.2f}."
            )
    return " ".join(sentences)


def _is_poor(state: State, order: Order, cheap: str, result: float) -> bool:
    """Whether a cheap result lies in the half that foretells a worse costly one."""
    spec, name = state.spec, order.test.name
    if cheap not in order.correlations or spec.targets[name].goal not in ("max", "min"):
        return False
    usual = np.nanmedian(state.history.results[:, list(spec.targets).index(cheap)])
    rising = order.correlations[cheap][0] * (result - usual) > 0
    return bool(rising != (spec.targets[name].goal == "max"))
