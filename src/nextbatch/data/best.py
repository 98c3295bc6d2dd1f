"""The one best. Status, pictures, the review and the search all take theirs from here.

A result counts if it is of our own context and the spec allows its recipe. Suspected typing errors are
taken out of the history before it gets here.
"""

import numpy as np

from nextbatch.data.history import History
from nextbatch.data.objectives import Goals
from nextbatch.data.pareto import standing
from nextbatch.digits import exact
from nextbatch.space.objections import objections
from nextbatch.space.quantities import values_of
from nextbatch.space.region import Region, region_of
from nextbatch.spec.schema import Spec

WEIGHING_SLACK = 0.01  # Of a variable's range.


def reasons_apart(spec: Spec, history: History) -> dict[str, np.ndarray]:
    """Gives each reason why a row does not count, worded to follow "it is", and the rows that it fits."""
    region, reasons = region_of(spec), {}
    values = _as_judged(region, history)
    for name, setting in spec.settings.items():
        if setting.fixed is not None:
            column = spec.variables.index(name)
            ours = values_of(spec, [{name: setting.fixed}])[0, column]
            unit = f" {setting.unit}" if setting.unit else ""
            other = np.abs(values[:, column] - ours) > (0 if setting.labels else 1e-9 * abs(ours))
            reasons[f"of another {name} than {exact(setting.fixed)}{unit}"], values[:, column] = other, ours
    beyond, *others = objections(region, values).items()
    if beyond[1].any():  # A label that is not known is not held against a recipe.
        reasons[beyond[0]] = (region.outside(values) & ~np.isnan(values)).any(axis=1)
    reasons.update(others)
    return {reason: rows for reason, rows in reasons.items() if rows.any()}


def counting(spec: Spec, history: History) -> np.ndarray:
    """Marks the rows that have a result, and may be the best."""
    return history.measured & ~np.any([*reasons_apart(spec, history).values()], axis=0)


def best_rows(goals: Goals, history: History, among: np.ndarray) -> np.ndarray:
    """Finds the best of the rows marked in `among`, or their Pareto front.

    With limits and no goal, it is the first row of every recipe that meets them.
    """
    rows = np.flatnonzero(among & goals.meets(history))
    if not goals.columns:
        recipes = np.nan_to_num(history.values[rows], nan=np.inf)
        return rows[np.sort(np.unique(recipes, axis=0, return_index=True)[1])]
    return rows[goals.front(_ranked(history[rows]))]


def unbeaten(goals: Goals, history: History, among: np.ndarray, best: np.ndarray) -> np.ndarray:
    """Finds the rows in `among` that meet the limits and that no row of `best` matches, the best first."""
    rows = np.flatnonzero(among & goals.meets(history))
    if not goals.columns:
        return rows
    utilities = goals.utilities(_ranked(history))
    rows = rows[np.isfinite(utilities[rows]).all(axis=1)]
    for point in utilities[best]:
        rows = rows[(utilities[rows] > point).any(axis=1)]
    return rows[np.argsort(standing(utilities[rows]), kind="stable")]


def _ranked(history: History) -> np.ndarray:
    """Moves each bound a hair towards its open end, which puts `>1000` above 1000."""
    results, open_end = history.results, np.isinf(history.bounds) @ [-1.0, 1.0]
    return np.nextafter(results, np.where(open_end, np.copysign(np.inf, open_end), results))


def _as_judged(region: Region, history: History) -> np.ndarray:
    """Takes the plan in place of a recipe that missed it by no more than a balance or a furnace does."""
    slack = WEIGHING_SLACK * np.ptp(region.bounds, axis=0)
    labels = np.array([bool(axis.labels) for axis in region.grid.axes])
    both_blank = np.isnan(history.values) & np.isnan(history.planned)
    as_planned = (both_blank | (np.abs(history.values - history.planned) <= slack * ~labels)).all(axis=1)
    return np.where(as_planned[:, None], history.planned, history.values)
