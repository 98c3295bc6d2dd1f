"""What is wanted of the results. `results` are (rows, targets) in the user's units, NaN where unknown."""

from collections.abc import Mapping

import numpy as np

from nextbatch.data.history import History, Memory
from nextbatch.data.pareto import non_dominated
from nextbatch.spec.schema import Spec

MISS_CHARGE = 3  # What missing a limit by one spread costs, in spreads of the objective.


def violation(results: np.ndarray, low: np.ndarray | float, high: np.ndarray | float) -> np.ndarray:
    """How far each result lies outside its limits."""
    return np.abs(results - np.clip(results, low, high))


class Goals:
    def __init__(self, spec: Spec, scales: Mapping[str, float]) -> None:
        self.targets = list(spec.targets.values())
        self.columns = [column for column, target in enumerate(self.targets) if target.goal is not None]
        self.scales = dict(scales)
        self.weighted = any(self.targets[column].weight for column in self.columns)
        self.pareto = len(self.columns) > 1 and not self.weighted
        self.lows = np.array([-np.inf if t.at_least is None else t.at_least for t in self.targets])
        self.highs = np.array([np.inf if t.at_most is None else t.at_most for t in self.targets])
        self.limited = np.isfinite(self.lows) | np.isfinite(self.highs)
        # A setting that its `when` leaves out breaks no limit.
        self._may_be_blank = np.array(
            [bool(name in spec.settings and spec.settings[name].when) for name in spec.targets]
        )
        # Each goal's factor in the figure of merit.
        weights = np.array([self.targets[column].weight or 1.0 for column in self.columns])
        divisors = [self.scales.get(list(spec.targets)[column], 1.0) for column in self.columns]
        self.factors = weights / weights.sum() / divisors

    @classmethod
    def of(cls, spec: Spec, history: History, memory: Memory) -> "Goals":
        """With each scale from the spec, else as remembered, else the target's spread so far."""
        scales = {}
        for (name, target), results in zip(spec.targets.items(), history.results.T, strict=True):
            if target.weight is None:
                continue
            ours = results[np.isfinite(results) & history.ours]  # Related work may be on another scale.
            known = ours if len(ours) > 1 else results[np.isfinite(results)]
            if target.scale:
                scales[name] = target.scale
            elif f"scale/{name}" in memory:
                scales[name] = float(memory[f"scale/{name}"].item())
            elif len(known) and np.ptp(known) > 0:
                scales[name] = float(known.std(ddof=1))
        return cls(spec, scales)

    def remember_scales(self, memory: Memory) -> None:
        """Store the scales, so that the figure of merit never drifts."""
        for name, scale in self.scales.items():
            memory.setdefault(f"scale/{name}", np.array([scale]))

    def matters(self, column: int) -> bool:
        """Whether the target has a goal or a limit, and is not merely recorded."""
        return column in self.columns or bool(self.limited[column])

    def aim(self, column: int) -> float | None:
        goal = self.targets[column].goal
        return goal if isinstance(goal, float) else None

    def utility(self, column: int, results: np.ndarray) -> np.ndarray:
        """One target's results, turned so that higher is better."""
        if (aim := self.aim(column)) is not None:
            return -np.abs(results - aim)
        target = self.targets[column]
        only_a_ceiling = target.goal is None and target.at_least is None and target.at_most is not None
        return -results if target.goal == "min" or only_a_ceiling else results

    def utilities(self, results: np.ndarray) -> np.ndarray:
        """(rows, goals) in a Pareto search, else (rows, 1): the goal or the figure of merit."""
        if not self.columns:
            return np.where(
                np.isnan(results[:, self.limited & ~self._may_be_blank]).any(axis=1, keepdims=True),
                np.nan,
                0.0,
            )
        each = np.column_stack([self.utility(column, results[:, column]) for column in self.columns])
        return each @ self.factors[:, None] if self.weighted else each

    def within_limits(self, results: np.ndarray) -> np.ndarray:
        """Whether every limit is known to be met."""
        within = (self.lows <= results) & (results <= self.highs) | (self._may_be_blank & np.isnan(results))
        return within[:, self.limited].all(axis=1)

    def meets(self, history: History) -> np.ndarray:
        """Whether each row is known to meet every limit. Of a result such as `>50`, all values must."""
        ends = np.where(np.isnan(history.bounds), history.results[..., None], history.bounds)
        low, high = ends[..., 0], ends[..., 1]
        low[np.isneginf(low) & (high > 0)] = 0  # Below a detection limit, but not below nothing.
        return self.within_limits(low) & self.within_limits(high)

    def front(self, results: np.ndarray) -> np.ndarray:
        """Indexes of the best row within the limits, or of the Pareto front."""
        utilities = self.utilities(results)
        rows = np.flatnonzero(self.within_limits(results) & np.isfinite(utilities).all(axis=1))
        return rows[non_dominated(utilities[rows])]
