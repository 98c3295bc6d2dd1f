"""Emulators: functions fitted to public tables, so that any design has a value. Their results are simulated.

The fit is kernel ridge regression in plain NumPy, which is the same in every peer's environment. Its
exponential kernel leaves kinks at the recipes, so it is rougher than the model of any method compared.
"""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from benchmarks.problems import tables
from benchmarks.problems.grid import Grid, evenly

RIDGE = 0.05
REACH = 0.5  # The kernel's length, as a share of the usual distance between two recipes.


def oer():
    return _mixture(tables.oer(3851, ["Ni", "Fe", "Co", "Ta", "Mn", "Cu"]), step=2)


def hardness():
    return _mixture(tables.mpea(), step=1, most_parts=20)


def superconductors():
    return _mixture(tables.superconductors(), step=1, most_parts=30)


def concrete():
    pool = tables.concrete()
    return _mixture(pool, step=0.1, parts=pool.variables[:7], rows=pool.recipes["age"] == 28)


def settings(pool):
    """Every column as a setting: its labels, or 21 levels over its range."""
    spec, levels, columns, labelled = {}, {}, [], []
    for name, column in pool.recipes.items():
        if choices := pool.spec["settings"][name].get("choices"):
            labelled.append(name)
            spec[name] = {"choices": [f"{name}_{code}" for code in range(len(choices))]}
            levels[name], column = np.arange(len(choices)), column.map(choices.index)
        else:
            levels[name] = np.linspace(column.min(), column.max(), 21).round(6)
            spec[name] = {"values": levels[name].tolist()}
        columns.append(column)

    def encode(values):
        own = zip(levels.items(), values.T, strict=True)
        return np.column_stack(
            [
                (column[:, None] == each) * 0.5**0.5 if name in labelled else column / np.ptp(each)
                for (name, each), column in own
            ]
        )

    function = _fitted(encode, np.column_stack(columns), pool.values)
    return Grid({"settings": spec, "targets": {"y": {"goal": "min"}}}, levels, function)


def _mixture(pool, step, parts=None, most_parts=None, rows=slice(None)):
    """The commonest parts, in percent, each within the amounts that the table has."""
    amounts = pool.recipes[parts or list(pool.spec["mixtures"]["mixture"]["parts"])]
    amounts = (100 * amounts.div(amounts.sum(axis=1), axis=0)).assign(y=pool.values)[rows]
    counts = (amounts.drop(columns="y") > 0).sum()
    parts = sorted(counts.sort_values(ascending=False, kind="stable").index[:most_parts])
    amounts = amounts[amounts[parts].sum(axis=1) > 99.9]
    steps = amounts[parts] / step
    bounds = (step * pd.DataFrame([np.floor(steps.min() + 1e-6), np.ceil(steps.max() - 1e-6)])).round(6)
    spec = {
        "mixtures": {"mixture": {"unit": "%", "step": step, "parts": bounds.to_dict("list")}},
        "targets": {"y": {"goal": "min"}},
    }
    levels = {name: evenly(*bounds[name], step) for name in parts}
    spans = np.ptp(bounds.to_numpy(), axis=0)
    function = _fitted(lambda values: values / spans, amounts[parts].to_numpy(), amounts["y"].to_numpy())
    return Grid(spec, levels, function, len(parts), round((100 - bounds.iloc[0].sum()) / step))


def _fitted(encode, recipes, results):
    """The function's values are in standard deviations of the table's results, from their mean."""
    known = encode(recipes)
    distances = cdist(known, known)
    length = REACH * np.median(distances)
    standard = (results - results.mean()) / results.std()
    weights = np.linalg.solve(np.exp(-distances / length) + RIDGE * np.eye(len(known)), standard)
    return lambda values: np.exp(-cdist(encode(values), known) / length) @ weights
