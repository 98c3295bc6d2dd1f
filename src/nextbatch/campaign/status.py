"""Where a campaign stands. Nothing here loads a model, but for `refresh_review`."""

from collections import Counter
from collections.abc import Mapping
from html import escape
from typing import Any

import numpy as np

from nextbatch.campaign.review_options import USUAL_BATCH, checked_batch, checked_worth, goal_names
from nextbatch.campaign.store.ledger import Ledger
from nextbatch.campaign.store.state import State
from nextbatch.data.history import STATUSES
from nextbatch.data.objectives import Goals
from nextbatch.data.pareto import hypervolume
from nextbatch.digits import counted, listed

GROWTH_POINTS = 8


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
    spec, history = state.spec, state.history
    goals = Goals.of(spec, history, state.memory)
    experiments = list(state.experiments.values())
    counts = Counter(experiment.status for experiment in experiments)

    def best(row: int) -> dict[str, Any]:
        experiment = experiments[row]
        cells = {**experiment.design, **experiment.results}
        return {"id": experiment.id, **{name: cells.get(name) for name in spec.units}}

    return Status(
        revision=state.event.number,
        strategy=spec.strategy,
        seed=spec.seed,
        rounds=state.round,
        budget=spec.budget,
        experiments=len(experiments),
        counts={name: counts[name] for name in STATUSES},
        pending=[experiment.id for experiment in experiments if experiment.status == "pending"],
        crashed=[experiment.id for experiment in experiments if experiment.crash],
        scales=goals.scales,
        pareto=goals.pareto,
        best_measured=[best(row) for row in goals.front(history.results)],
        growth=_growth(goals, history.results[history.measured]),
        review=stored[1] if stored else None,
        review_is_stale=bool(experiments) and (not stored or stored[0] != state.evidence),
    )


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
    if stored and stored[0] == state.evidence and options == before and not force:
        return stored[1]
    from nextbatch.insight.review import review

    found = review(spec, state.history, list(state.experiments), state.scratch_memory(), **options)
    found |= {"options": options, **outside_the_space(state)}
    ledger.store_review(state.evidence, found)
    return found


def outside_the_space(state: State) -> dict[str, int]:
    """How many measured rows are out of bounds, and how many others are off the grid."""
    from nextbatch.space.space import space_of

    space = space_of(state.spec)
    values = state.history.values[state.history.measured]
    values = values[np.isfinite(values).all(axis=1)]
    inside = space.within_bounds(values)
    return {"out_of_bounds": int((~inside).sum()), "off_grid": int((~space.on_grid(values[inside])).sum())}


def outside_sentence(counts: Mapping[str, Any]) -> str:
    words = {"off_grid": "off the grid", "out_of_bounds": "out of bounds"}
    found = [f"{counted(counts[key], 'row')} {word}" for key, word in words.items() if counts[key]]
    return f"The model also learns from {listed(found)}." if found else ""


def reference_below(utilities: np.ndarray) -> np.ndarray:
    """The corner from which a hypervolume counts: just beyond the worst value of each goal."""
    worst, best = np.nanmin(utilities, axis=0), np.nanmax(utilities, axis=0)
    return worst - 0.01 * np.where(best > worst, best - worst, 1.0)


def _growth(goals: Goals, results: np.ndarray) -> list[dict[str, Any]]:
    """At a few points of the campaign: the best so far, or the front's size and share of today's volume."""
    utilities = goals.utilities(results)
    if not len(front := goals.front(results)) or not goals.columns:
        return []
    reference = reference_below(utilities)
    whole = hypervolume(utilities[front], reference) if goals.pareto else 1.0
    growth = []
    for count in np.unique(np.ceil(np.linspace(0, len(results), GROWTH_POINTS + 1)[1:]).astype(int)):
        rows = goals.front(results[:count])
        point: dict[str, Any] = {"results": int(count)}
        if goals.pareto:
            point |= {"front": len(rows), "volume": hypervolume(utilities[rows], reference) / whole}
        elif not len(rows):
            continue
        else:
            point["best"] = float(
                utilities[rows[0], 0] if goals.weighted else results[rows[0], goals.columns[0]]
            )
        growth.append(point)
    return growth
