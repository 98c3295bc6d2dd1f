"""Keeps suspected typing errors away from the models, until they are confirmed or corrected."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeVar
from zlib import crc32

import numpy as np

from nextbatch.campaign.impossible import Impossible, impossible
from nextbatch.data.history import History, Memory
from nextbatch.data.outliers import Outlier, outliers
from nextbatch.space.quantities import with_computed
from nextbatch.spec.schema import Spec

if TYPE_CHECKING:
    from nextbatch.campaign.store.experiment import Experiment
    from nextbatch.campaign.store.state import State
    from nextbatch.insight.suspects import Suspect

CLEARED = "screening/cleared"
VOUCHING = ("confirm", "run")  # The events whose results nobody can have mistyped.
MOST_NOTED = 3
Found = TypeVar("Found", Impossible, Outlier)


@dataclass(frozen=True)
class Screened:
    history: History  # Without the suspects' results.
    suspects: list["Suspect"] = field(default_factory=list)
    memory: Memory = field(default_factory=dict)  # For an ask to store: the outliers that were believed.
    notes: list[str] = field(default_factory=list)  # For an ask to show.


def screen(state: "State") -> Screened:
    """Finds the suspects. A model is loaded and fitted only if some outlier has yet to be believed."""
    beyond = _impossible(state)
    doubts = _doubts(state, beyond)
    if not (beyond or _uncleared(state, doubts)):
        return Screened(state.history)
    from nextbatch.insight.suspects import impossible_suspect, judge

    suspects = [impossible_suspect(state.spec, *each) for each in beyond]
    suspects += judge(state.spec, without(state.spec, state.history, _cells(beyond)), doubts)
    cells = _cells(suspects)
    cleared = [_mark(state.history, doubt) for doubt in doubts if (doubt.row, doubt.column) not in cells]
    memory = {CLEARED: np.array(cleared, np.int64)}
    return Screened(without(state.spec, state.history, cells), suspects, memory, _notes(state, suspects))


def unchecked(state: "State") -> list[tuple[int, int]]:
    """Gives the row and column of each result that may prove a suspect, and loads no model."""
    beyond = _impossible(state)
    return _cells([*beyond, *_uncleared(state, _doubts(state, beyond))])


def without(spec: Spec, history: History, cells: Sequence[tuple[int, int]]) -> History:
    """Blanks the results at these rows and columns, and what is computed from them. They stay tried."""
    if not cells:
        return history
    results, (rows, columns) = history.results.copy(), np.transpose(cells)
    results[rows, columns] = np.nan
    has_result = np.isfinite(results[rows][:, np.isin([*spec.targets], [*spec.measured])]).any(axis=1)
    results[rows] = np.where(
        has_result[:, None], with_computed(spec, history.values[rows], results[rows]), np.nan
    )
    return replace(history, results=results)


def is_vouched_for(experiment: "Experiment", name: str) -> bool:
    """Whether this result, as it now stands, was confirmed by the user or given by a closed loop."""
    versions = list(experiment.versions())
    undone = {int(version.event.source) for version in versions if version.event.kind == "undo"}
    events = (v.event for v in versions if v.results.get(name) == experiment.results.get(name))
    return any(event.kind in VOUCHING and event.number not in undone for event in events)


def _cells(found: Sequence["Impossible | Outlier | Suspect"]) -> list[tuple[int, int]]:
    return [(each.row, each.column) for each in found]


def _impossible(state: "State") -> list[Impossible]:
    return _not_vouched_for(state, impossible(state.spec, state.history))


def _doubts(state: "State", beyond: list[Impossible]) -> list[Outlier]:
    others = without(state.spec, state.history, _cells(beyond))
    return _not_vouched_for(state, outliers(state.spec, others))


def _not_vouched_for(state: "State", found: list[Found]) -> list[Found]:
    if not found:
        return []
    experiments, names = list(state.experiments.values()), list(state.spec.targets)
    return [each for each in found if not is_vouched_for(experiments[each.row], names[each.column])]


def _uncleared(state: "State", doubts: list[Outlier]) -> list[Outlier]:
    """Gives none if all were believed before, and else all: they are judged together."""
    cleared = state.memory.get(CLEARED, ())
    return [] if all(_mark(state.history, doubt) in cleared for doubt in doubts) else doubts


def _mark(history: History, doubt: Outlier) -> int:
    """Identifies a result until the results have doubled, when there is cause to judge it again."""
    results = history.results[:, doubt.column]
    age = int(np.isfinite(results).sum()).bit_length()
    return crc32(np.append(history.values[doubt.row], [doubt.column, results[doubt.row], age]).tobytes())


def _notes(state: "State", suspects: list["Suspect"]) -> list[str]:
    from nextbatch.insight.suspects import remedy

    if not suspects:
        return []
    ids = list(state.experiments)
    notes = [
        f"Possible typing error. {state.with_labels(suspect.describe(state.spec, ids[suspect.row]))}"
        for suspect in suspects[:MOST_NOTED]
    ]
    if len(suspects) > MOST_NOTED:
        notes.append(f"{len(suspects) - MOST_NOTED} more results look like typing errors.")
    return [*notes, f"This batch does not rest on a possible typing error. {remedy(suspects)}"]
