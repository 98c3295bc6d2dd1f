"""A campaign's experiments as arrays: all that models and strategies know of the past."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from nextbatch.limits import MAX_NUMBER
from nextbatch.space.quantities import values_of, with_computed
from nextbatch.spec.schema import Spec, Value, label_code

StatusName = Literal["pending", "done", "failed", "cancelled", "excluded"]
STATUSES = get_args(StatusName)

MOST_CORNERS = 256

# What models and strategies carry between rounds. Plain arrays, so that a campaign file can hold them.
Memory = dict[str, np.ndarray]
Prior = Callable[[Any], Any]  # The user's function, from a DataFrame of designs to a rough result for each.


@dataclass(frozen=True)
class Trial:
    """One experiment, as far as a model cares."""

    design: Mapping[str, Value]  # As it was really made.
    status: str = "done"
    results: Mapping[str, float] = field(default_factory=dict)
    noise: Mapping[str, float] = field(default_factory=dict)  # Known standard deviations.
    planned: Mapping[str, Value] | None = None  # As it was proposed, where that differs.
    proposal: Mapping[str, Any] | None = None  # Who proposed it, with what predictions and reasons.

    def bounds(self, spec: Spec) -> Mapping[str, tuple[float, float]]:
        """The interval of each result that was given as one, such as `<1`. An open end is infinite."""
        return {}


class Measurements(NamedTuple):
    """The results of one target, and the designs that gave them."""

    values: np.ndarray  # (results, variables)
    results: np.ndarray
    sd: np.ndarray  # NaN where not known.
    bounds: np.ndarray | None = None  # (results, 2), as in the history.


@dataclass(frozen=True)
class History:
    """One row for each experiment, oldest first, whatever its status. `history[rows]` slices every array."""

    values: np.ndarray  # (rows, variables)
    results: np.ndarray  # (rows, targets); NaN where not measured, and in every row that is not done
    noise: np.ndarray  # (rows, targets); NaN where not known
    # (rows, targets, 2): the interval of a result such as `<1`, else NaN. `results` has its end or middle.
    bounds: np.ndarray
    status: np.ndarray  # (rows,) text
    ours: np.ndarray  # (rows,) False for related work, which has another label under a fixed setting
    study: np.ndarray  # (rows,) objects: those labels as text, which is empty for our rows
    proposals: np.ndarray  # (rows,) objects: what was said of each when it was proposed, or None
    planned: np.ndarray  # (rows, variables): as proposed; NaN unless it was then made differently
    priors: Mapping[str, Prior] = field(default_factory=dict)  # By target. They are never stored.

    @classmethod
    def of(cls, spec: Spec, trials: Sequence[Trial]) -> "History":
        names = [name if name in spec.measured else "" for name in spec.targets]

        def by_target(rows: Iterable[Mapping[str, float]]) -> np.ndarray:
            table = [[row.get(name, np.nan) for name in names] for row in rows]
            return np.array(table, dtype=float).reshape(len(trials), len(spec.targets))

        values = values_of(spec, [trial.design for trial in trials])
        study = _label_studies(spec, trials, values)
        results = by_target(trial.results if trial.status == "done" else {} for trial in trials)
        bounds = np.full((*results.shape, 2), np.nan)
        for row, trial in enumerate(trials):
            for name, ends in trial.bounds(spec).items() if trial.status == "done" else ():
                bounds[row, names.index(name)] = ends
                results[row, names.index(name)] = np.mean([end for end in ends if np.isfinite(end)])
        planned = np.full_like(values, np.nan)
        replanned = [row for row, trial in enumerate(trials) if trial.planned]
        planned[replanned] = values_of(spec, [trials[row].planned or {} for row in replanned])
        measured = np.isfinite(results).any(axis=1)
        results[measured] = with_computed(spec, values[measured], results[measured])
        if spec.from_results:
            _bound_computed(spec, values, results, bounds)
        return cls(
            values=values,
            results=results,
            bounds=bounds,
            ours=study == "",
            study=study,
            proposals=np.array([trial.proposal for trial in trials], object),
            noise=by_target(trial.noise for trial in trials),
            status=np.array([trial.status for trial in trials], dtype=str),
            planned=planned,
        )

    @classmethod
    def of_results(cls, values: np.ndarray, results: np.ndarray) -> "History":
        """Of experiments that are all proposed by us and done, with exact results."""
        count, unknown = len(values), np.full((*results.shape, 3), np.nan)
        return cls(
            values=values,
            results=results,
            noise=unknown[..., 0],
            bounds=unknown[..., 1:],
            status=np.full(count, "done"),
            ours=np.ones(count, bool),
            study=np.full(count, "", object),
            proposals=np.full(count, {"proposed_by": "study"}, object),
            planned=np.full_like(values, np.nan),
        )

    def __len__(self) -> int:
        return len(self.status)

    def __getitem__(self, rows: np.ndarray | slice) -> "History":
        return History(**{name: array[rows] for name, array in self.arrays.items()}, priors=self.priors)

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {name: array for name, array in vars(self).items() if name != "priors"}

    def measurements(self, column: int, related: bool = False) -> Measurements:
        """Those of our own rows and, if asked for, of related work."""
        rows = np.isfinite(self.results[:, column]) & (self.ours | related)
        of_target = (array[rows, column] for array in (self.results, self.noise, self.bounds))
        return Measurements(self.values[rows], *of_target)

    @property
    def measured(self) -> np.ndarray:
        """Which rows have at least one result."""
        return np.isfinite(self.results).any(axis=1)

    @property
    def proposed(self) -> np.ndarray:
        """Which rows nextbatch proposed. The user brought the others."""
        return np.array([bool(each) and each["proposed_by"] != "user" for each in self.proposals], bool)

    @property
    def pending(self) -> np.ndarray:
        return self.status == "pending"

    @property
    def failed(self) -> np.ndarray:
        return self.status == "failed"


def _label_studies(spec: Spec, trials: Sequence[Trial], values: np.ndarray) -> np.ndarray:
    """Names each row's study. A row with no label is ours, and gets our label in `values`."""
    study = np.full(len(trials), "", object)
    for name, setting in spec.settings.items():
        if isinstance(setting.fixed, str):
            codes, ours = values[:, spec.variables.index(name)], label_code(setting.fixed)
            if not setting.when:
                codes[np.isnan(codes)] = ours
            for row in np.flatnonzero((codes != ours) & ~np.isnan(codes)).tolist():
                study[row] += f"{', ' if study[row] else ''}{name} = {trials[row].design[name]}"
    return study


def _bound_computed(spec: Spec, values: np.ndarray, results: np.ndarray, bounds: np.ndarray) -> None:
    """Fills in the interval of what is computed from results such as `<1`, from the ends of theirs."""
    for row in np.flatnonzero(~np.isnan(bounds).all(axis=(1, 2))):
        ends = np.where(
            np.isnan(bounds[row]), results[row, :, None], bounds[row].clip(-MAX_NUMBER, MAX_NUMBER)
        )
        ends[:, 0] = np.where((ends[:, 0] == -MAX_NUMBER) & (ends[:, 1] > 0), 0, ends[:, 0])
        corners = np.array([*islice(product(*map(np.unique, ends)), MOST_CORNERS)])
        computed = with_computed(spec, values[[row] * len(corners)], corners)
        for column, name in enumerate(spec.targets):
            low, high = np.fmin.reduce(computed[:, column]), np.fmax.reduce(computed[:, column])
            if name in spec.from_results and low < high:
                bounds[row, column] = low, high
