"""The best results so far, the better ones that do not count, and how the best has grown."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nextbatch.campaign.screening import without
from nextbatch.campaign.store.state import State
from nextbatch.campaign.tables import computed_cells
from nextbatch.data.best import best_rows, reasons_apart, unbeaten
from nextbatch.data.objectives import Goals
from nextbatch.data.pareto import hypervolume

GROWTH_POINTS = 8
MOST_APART = 20  # For each reason.
SUSPECT, UNCHECKED = "a possible typing error", "out of line with the others, and not yet reviewed"


class Standing:
    """Which rows count and which are the best, given the rows and columns of the suspects."""

    def __init__(self, state: State, suspects: Sequence[tuple[int, int]]) -> None:
        self.state, self.suspects = state, suspects
        self.history = without(state.spec, state.history, suspects)
        self.goals = Goals.of(state.spec, self.history, state.memory)
        self.reasons = reasons_apart(state.spec, self.history)
        self.counting = self.history.measured & ~np.any([*self.reasons.values()], axis=0)
        self.best = best_rows(self.goals, self.history, self.counting)

    @classmethod
    def of(cls, state: State) -> "Standing":
        """Judges the suspects anew, which loads a model if any result is in doubt."""
        return cls(state, [(suspect.row, suspect.column) for suspect in state.screened.suspects])

    def described(self, rows: Sequence[int] | np.ndarray) -> list[dict[str, Any]]:
        """Gives each row's id, recipe and results. A bound is its number, with `<name>_text`."""
        spec, everything, described = self.state.spec, list(self.state.experiments.values()), []
        experiments = [everything[row] for row in rows]
        computed = computed_cells(
            spec, [row.design for row in experiments], [row.results for row in experiments]
        )
        for row, experiment, quantities in zip(rows, experiments, computed, strict=True):
            results = self.state.history.results[row].tolist()
            cells = {name: experiment.design.get(name) for name in spec.variables}
            cells |= {name: None if np.isnan(y) else y for name, y in zip(spec.targets, results, strict=True)}
            texts = {f"{name}_text": experiment.unread[name].text for name in experiment.bounds(spec)}
            described.append({"id": experiment.id, **cells, **quantities, **texts})
        return described

    def set_apart(self, reviewed: bool) -> list[dict[str, Any]]:
        """Lists the rows that would be among the best if they counted, each with `why` it does not."""
        told, suspected = self.state.history, np.zeros(len(self.history), bool)
        suspected[[row for row, _ in self.suspects]] = True
        left, found = told.measured.copy(), []
        left[self.best] = False
        for why, rows in {SUSPECT if reviewed else UNCHECKED: suspected, **self.reasons}.items():
            better = unbeaten(self.goals, told, rows & left, self.best)[:MOST_APART]
            found += [entry | {"why": why} for entry in self.described(better)]
            left &= ~rows
        return found

    def growth(self) -> list[dict[str, Any]]:
        """Gives, at a few points, the best so far, or the front's size and its share of today's volume."""
        goals, history = self.goals, self.history[self.counting]
        if not len(self.best) or not goals.columns:
            return []
        utilities = goals.utilities(history.results)
        reference = reference_below(utilities)
        whole = (
            hypervolume(goals.utilities(self.history.results[self.best]), reference) if goals.pareto else 1.0
        )
        growth = []
        for count in np.unique(np.ceil(np.linspace(0, len(history), GROWTH_POINTS + 1)[1:]).astype(int)):
            rows = best_rows(goals, history, np.arange(len(history)) < count)
            point: dict[str, Any] = {"results": int(count)}
            if goals.pareto:
                point |= {"front": len(rows), "volume": hypervolume(utilities[rows], reference) / whole}
            elif not len(rows):
                continue
            elif goals.weighted:
                point["best"] = float(utilities[rows[0], 0])
            else:
                point["best"] = float(history.results[rows[0], goals.columns[0]])
            growth.append(point)
        return growth


def reference_below(utilities: np.ndarray) -> np.ndarray:
    """Gives the corner from which a hypervolume counts: just beyond the worst value of each goal."""
    worst, best = np.nanmin(utilities, axis=0), np.nanmax(utilities, axis=0)
    return worst - 0.01 * np.where(best > worst, best - worst, 1.0)
