"""Maps of the model's prediction, and of its uncertainty, over two variables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from nextbatch.campaign.screening import unchecked
from nextbatch.campaign.standing import Standing
from nextbatch.campaign.store.experiment import Experiment
from nextbatch.campaign.store.state import State
from nextbatch.errors import InputError
from nextbatch.space.quantities import leave_out
from nextbatch.spec.schema import Spec, label_code

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from nextbatch.figures.maps import Side

CELLS = 41  # Along a variable that is a number.
MOST_LABELS = 40


def usual_experiment(state: State) -> Experiment | None:
    """The best one, or else the latest with a result, or else the latest."""
    rows, standing = list(state.experiments.values()), Standing(state, unchecked(state))
    chosen = [*standing.best[:1], *np.flatnonzero(standing.counting)[-1:], len(rows) - 1]
    return rows[chosen[0]] if rows else None


def mappable(spec: Spec) -> list[str]:
    """The variables that can take more than one value."""
    return [name for name in spec.variables if len(_levels(spec, name)) > 1]


def predictable(spec: Spec) -> list[str]:
    return [*spec.measured, *spec.from_results]


def is_minimised(spec: Spec, name: str) -> bool:
    return name in spec.targets and spec.targets[name].goal == "min"


def check_map(state: State, pair: Sequence[str], target: str) -> None:
    spec = state.spec
    if len(set(pair) & set(mappable(spec))) != 2 or target not in predictable(spec):
        raise InputError("Choose two different variables, and a result.")
    if any(mixture.parts.keys() == set(pair) for mixture in spec.mixtures.values()):
        raise InputError(f"{pair[1]} is whatever {pair[0]} leaves. Choose another variable.")
    needed = [list(spec.targets).index(name) for name in spec.from_results.get(target, [target])]
    if not np.isfinite(state.history.results[:, needed]).any(axis=0).all():
        raise InputError(f"There is no result for {target} yet.")


def map_figure(state: State, pair: Sequence[str], target: str, base: Experiment, uncertain: bool) -> "Figure":
    """The other variables are as in `base`. The other parts of a mixture keep their proportions."""
    from nextbatch.figures.maps import surface
    from nextbatch.figures.style import axis_label
    from nextbatch.space.objections import objections
    from nextbatch.space.space import space_of

    spec, history = state.spec, state.history
    values, exists = _recipes(spec, pair, base)
    heights, barred = np.full(len(values), np.nan), np.zeros(len(values), bool)
    if state.surrogate and exists.any() and (predicted := state.surrogate.predict(values[exists])[0]):
        heights[exists] = predicted[target][uncertain] if target in predicted else np.nan
        barred[exists] = np.any([*objections(space_of(spec), values[exists]).values()], axis=0)
    shown = history.pending | (history.measured & history.ours)
    across, up = (_side(state, name, shown) for name in pair)
    shape, ids = (len(up.places), len(across.places)), np.array(list(state.experiments))
    label = axis_label(f"± {target}" if uncertain else target, spec.units.get(target))
    colours = "Purples" if uncertain else "viridis_r" if is_minimised(spec, target) else "viridis"
    heights, barred = heights.reshape(shape), barred.reshape(shape)
    return surface((across, up), heights, barred, ids, history.pending, label, colours)


def _levels(spec: Spec, name: str) -> list[str] | np.ndarray:
    if not (setting := spec.settings.get(name)):
        (low, high), *_ = (each.parts[name] for each in spec.mixtures.values() if name in each.parts)
        return np.unique(np.linspace(low, high, CELLS))
    if setting.choices or setting.fixed is not None:
        return (setting.choices or [])[:MOST_LABELS]
    if setting.values:
        return np.array(sorted({*setting.values} - {setting.skip}))
    low, high = setting.range or (0, 0)
    return np.unique(np.geomspace(low, high, CELLS) if setting.log else np.linspace(low, high, CELLS))


def _recipes(spec: Spec, pair: Sequence[str], base: Experiment) -> tuple[np.ndarray, np.ndarray]:
    """The values of each cell, row by row, and whether there is such a recipe."""
    columns, levels = [spec.variables.index(name) for name in pair], [_levels(spec, name) for name in pair]
    codes = [list(map(label_code, each)) if isinstance(each, list) else each for each in levels]
    cells = np.column_stack([each.ravel() for each in np.meshgrid(*codes)])
    # A setting that the base leaves out, or does not know, may be due in some cells.
    middles = {name: each[len(each) // 2] for name in spec.variables if len(each := _levels(spec, name))}
    fixed = {name: setting.fixed for name, setting in spec.settings.items() if setting.fixed is not None}
    design = {**middles, **base.design, **fixed}
    start = [
        label_code(design[name]) if isinstance(design.get(name), str) else design.get(name, 0.0)
        for name in spec.variables
    ]
    values, exists = np.tile(np.array(start, float), (len(cells), 1)), np.ones(len(cells), bool)
    values[:, columns] = cells
    for mixture in spec.mixtures.values():
        parts = [spec.variables.index(part) for part in mixture.parts]
        own, others = [c for c in parts if c in columns], [c for c in parts if c not in columns]
        if own:
            left, shares = mixture.total - values[:, own].sum(axis=1), values[0, others]
            shares = shares if shares.sum() else np.ones(len(others))
            values[:, others] = np.maximum(left, 0)[:, None] * shares / shares.sum()
            exists &= left >= -1e-9
    return values, exists & ~leave_out(spec, values)[:, columns].any(axis=1)


def _side(state: State, name: str, shown: np.ndarray) -> "Side":
    from nextbatch.figures.maps import Side
    from nextbatch.figures.style import axis_label

    spec, levels = state.spec, _levels(state.spec, name)
    told = np.where(shown, state.history.values[:, spec.variables.index(name)], np.nan)
    label = axis_label(name, spec.units[name])
    if isinstance(levels, list):
        places = {label_code(level): place for place, level in enumerate(levels)}
        of_rows = np.array([places.get(code, np.nan) for code in told])
        return Side(label, np.arange(len(levels), dtype=float), levels, False, of_rows)
    inside = np.where((levels[0] <= told) & (told <= levels[-1]), told, np.nan)
    return Side(label, levels, None, name in spec.settings and bool(spec.settings[name].log), inside)
