"""Where a campaign stands. Nothing here loads a model, but for `refresh_review`."""

from collections import Counter
from collections.abc import Mapping
from html import escape
from typing import Any

import numpy as np

from nextbatch.campaign.efforts import effort_status, recipes_left
from nextbatch.campaign.review_options import USUAL_BATCH, checked_batch, checked_worth, goal_names
from nextbatch.campaign.screening import unchecked
from nextbatch.campaign.standing import Standing
from nextbatch.campaign.store.ledger import Ledger
from nextbatch.campaign.store.state import State
from nextbatch.data.history import STATUSES
from nextbatch.digits import counted, listed
from nextbatch.space.quantities import leave_out

REVIEW_FORMAT = 3  # A stored review of another is stale.
REVISING = ("spec", "undo", "correct", "exclude", "include")  # After these, advice is given afresh.


class Status(dict[str, Any]):
    """Plain data, fit for JSON, which a notebook shows as a summary."""

    @property
    def summary(self) -> str:
        counts = ", ".join(f"{count:,} {status}" for status, count in self["counts"].items() if count)
        return f"{counted(self['experiments'], 'experiment')}{': ' if counts else ''}{counts}."

    def _repr_html_(self) -> str:
        import pandas as pd

        best = pd.DataFrame(self["best_measured"]).to_html(index=False, max_rows=20, na_rep="")
        title = "Pareto front" if self["pareto"] else "Best measured"
        return f"<p>{escape(self.summary)}</p>" + (f"<p>{title}</p>{best}" if self["best_measured"] else "")


def status_of(ledger: Ledger) -> Status:
    stored, state = ledger.review(), ledger.state()
    spec, experiments = state.spec, list(state.experiments.values())
    counts = Counter(experiment.status for experiment in experiments)
    review = _fresh(stored, state)
    standing = Standing(state, _suspects_in(review, state) if review else unchecked(state))
    return Status(
        revision=state.event.number,
        strategy=spec.strategy,
        seed=spec.seed,
        rounds=state.round,
        budget=spec.budget,
        effort=effort_status(state),
        experiments=len(experiments),
        counts={name: counts[name] for name in STATUSES},
        pending=[experiment.id for experiment in experiments if experiment.is_awaited],
        crashed=[experiment.id for experiment in experiments if experiment.crash],
        scales=standing.goals.scales,
        pareto=standing.goals.pareto,
        best_measured=standing.described(standing.best),
        set_apart=standing.set_apart(reviewed=bool(review)),
        growth=standing.growth(),
        review=stored[1] if stored else None,
        review_is_stale=bool(experiments) and not review,
    )


def _fresh(stored: tuple[int, dict[str, Any]] | None, state: State) -> dict[str, Any] | None:
    """Gives the stored review if it is of the results as they stand."""
    if not stored or stored[1].get("priors", {}) != _priors_mark(state):
        return None
    return stored[1] if (stored[0], stored[1].get("format")) == (state.evidence, REVIEW_FORMAT) else None


def _priors_mark(state: State) -> dict[str, int]:
    """A file cannot hold the user's functions, so a review that used some is good only while they live."""
    return {name: id(function) for name, function in state.history.priors.items()}


def _suspects_in(review: Mapping[str, Any], state: State) -> list[tuple[int, int]]:
    ids, names = list(state.experiments), list(state.spec.targets)
    return [(ids.index(suspect["id"]), names.index(suspect["target"])) for suspect in review["suspects"]]


def refresh_review(
    ledger: Ledger, worth: Mapping[str, Any] | None, batch: int | None, force: bool
) -> dict[str, Any]:
    """The review of the results as they stand, from the file if it is there. Options last until changed."""
    stored, state = ledger.review(), ledger.state()
    spec, before = state.spec, stored[1]["options"] if stored else {}
    if worth is None:  # The spec may have lost a goal since.
        worth = {name: gain for name, gain in before.get("worth", {}).items() if name in goal_names(spec)}
    options: dict[str, Any] = {
        "worth": checked_worth(spec, worth),
        "batch": checked_batch(before.get("batch", USUAL_BATCH) if batch is None else batch),
    }
    if (fresh := _fresh(stored, state)) and options == before and not force:
        return fresh
    from nextbatch.insight.review import review

    earlier = None
    if stored and stored[1].get("format") == REVIEW_FORMAT and options == before:
        kinds = {event.kind for event in ledger.events() if event.number > stored[0]}
        earlier = stored[1]["stopping"] if kinds.isdisjoint(REVISING) else None
    screened, ids = state.screened, list(state.experiments)
    found = review(
        spec,
        screened.history,
        ids,
        state.scratch_memory(),
        suspects=screened.suspects,
        earlier=earlier,
        remaining=recipes_left(state),
        **options,
    )
    found |= {
        "format": REVIEW_FORMAT,
        "options": options,
        "priors": _priors_mark(state),
        **outside_the_space(state),
    }
    ledger.store_review(state.evidence, found)
    return found


def outside_the_space(state: State) -> dict[str, int]:
    """How many measured rows are out of bounds, and how many others are off the grid."""
    from nextbatch.space.space import space_of

    space = space_of(state.spec)
    values = state.history.values[state.history.measured & state.history.ours]
    values = values[(np.isfinite(values) | leave_out(state.spec, values)).all(axis=1)]
    inside = space.within_bounds(values)
    return {"out_of_bounds": int((~inside).sum()), "off_grid": int((~space.on_grid(values[inside])).sum())}


def outside_sentence(counts: Mapping[str, Any]) -> str:
    words = {"off_grid": "off the grid", "out_of_bounds": "out of bounds"}
    found = [f"{counted(counts[key], 'row')} {word}" for key, word in words.items() if counts[key]]
    return f"The model also learns from {listed(found)}." if found else ""
