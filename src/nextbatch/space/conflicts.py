"""Finds one design that obeys the linear rules, or the lines of the spec that cannot hold together."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import dok_array

from nextbatch.errors import InputError
from nextbatch.space.grid import Axis, Blend, Grid
from nextbatch.space.rules import Rules
from nextbatch.spec.schema import Spec, Value

SOLVER_SECONDS = 20
Terms = dict[int, float]


class _Program:
    """An integer program in which each constraint knows the line of the spec that it came from."""

    def __init__(self) -> None:
        self.tops: list[float] = []
        self.rows: list[tuple[str | None, Terms, float, float]] = []

    def unknown(self, top: float) -> int:
        self.tops.append(top)
        return len(self.tops) - 1

    def require(self, line: str | None, terms: Terms, low: float = -np.inf, high: float = np.inf) -> None:
        self.rows.append((line, terms, low, high))

    def solve(self, lines: list[str]) -> np.ndarray | None:
        rows = [row for row in self.rows if row[0] is None or row[0] in lines]
        matrix = dok_array((len(rows) + 1, len(self.tops)))
        for index, (_, terms, _, _) in enumerate(rows):
            matrix[[index] * len(terms), list(terms)] = list(terms.values())
        constraint = LinearConstraint(matrix, [row[2] for row in rows] + [0], [row[3] for row in rows] + [0])
        result = milp(
            np.zeros(len(self.tops)),
            constraints=constraint,
            integrality=1,
            bounds=Bounds(0, self.tops),
            options={"time_limit": SOLVER_SECONDS},
        )
        if result.x is None and result.status != 2:
            raise InputError(f"No design that obeys the rules was found in {SOLVER_SECONDS} s. Loosen them.")
        return None if result.x is None else np.rint(result.x)


def _add_mixture(
    program: _Program, spec: Spec, grid: Grid, blend: Blend, pins: Mapping[str, Value]
) -> list[int]:
    mixture = spec.mixtures[blend.name]
    amounts, flags = [], []
    for axis in grid.axes[blend.columns]:
        amount, present = program.unknown(blend.total), program.unknown(1)
        amounts.append(amount)
        flags.append(present)
        low, high = (bound / mixture.grid_step for bound in mixture.parts[axis.name])
        least = mixture.least_if_present(axis.name)
        program.require(None, {amount: 1, present: -1}, low=0)
        program.require(None, {amount: 1, present: -blend.total}, high=0)
        bounds = ", ".join(f"{bound:g}" for bound in mixture.parts[axis.name])
        program.require(f"{axis.name} = [{bounds}]", {amount: 1}, low - 1e-9, high + 1e-9)
        if least:
            terms = {amount: 1, present: -np.ceil(least / mixture.grid_step - 1e-9)}
            program.require(f"min_if_present: {axis.name} = {least:g}", terms, low=0)
        if axis.name in pins:
            level = float(axis.allowed.argmax())
            program.require(f"{axis.name} fixed at {pins[axis.name]}", {amount: 1}, level, level)
    total = f"the parts of {blend.name} total {mixture.total:g} in steps of {mixture.grid_step:g}"
    program.require(total, dict.fromkeys(amounts, 1), blend.total, blend.total)
    program.require(f"min_present = {blend.min_present}", dict.fromkeys(flags, 1), low=blend.min_present)
    program.require(f"max_present = {blend.max_present}", dict.fromkeys(flags, 1), high=blend.max_present)
    return amounts


def _add_setting(program: _Program, axis: Axis, pins: Mapping[str, Value]) -> tuple[Terms, Terms, int]:
    """The setting's level and value as sums of unknowns, and the unknown that chooses level 0.

    Each run of evenly spaced levels is one choice and one count, so a stepped range stays small.
    """
    level: Terms = {}
    value: Terms = {}
    choices = []
    gaps = np.diff(axis.values)
    starts = {0, 1, *(np.flatnonzero(~np.isclose(gaps[1:], gaps[:-1], rtol=1e-9, atol=0)) + 2).tolist()}
    edges = sorted({*starts, len(axis.values)})
    for start, stop in pairwise(edges):
        chosen, count = program.unknown(1), program.unknown(stop - start - 1)
        choices.append(chosen)
        program.require(None, {count: 1, chosen: start + 1 - stop}, high=0)
        level |= {chosen: start, count: 1}
        value |= {chosen: axis.values[start], count: gaps[start] if stop - start > 1 else 0}
    program.require(None, dict.fromkeys(choices, 1), 1, 1)
    if axis.name in pins:
        pinned = float(axis.allowed.argmax())
        program.require(f"{axis.name} fixed at {pins[axis.name]}", level, pinned, pinned)
    return level, value, choices[0]


def find_design(spec: Spec, grid: Grid, rules: Rules, pins: Mapping[str, Value]) -> np.ndarray:
    """The levels of one design, heeding all but rules on derived quantities. Raises if there is none."""
    program = _Program()
    levels: list[Terms] = []
    values: list[Terms] = []
    for blend in grid.blends:
        for amount in _add_mixture(program, spec, grid, blend, pins):
            levels.append({amount: 1})
            values.append({amount: spec.mixtures[blend.name].grid_step})
    skipped = {}
    for column in range(len(levels), len(grid.axes)):
        level, value, skipped[column] = _add_setting(program, grid.axes[column], pins)
        levels.append(level)
        values.append(value)
    for first, *followers in grid.skip_groups:
        for column in followers:
            line = f"{grid.axes[column].name} is skipped with {grid.axes[first].name}"
            program.require(line, {skipped[first]: 1, skipped[column]: -1}, 0, 0)
    magnify = 1e4  # The solver forgives 1e-6, which is too much on rows of size 1.
    for row in np.flatnonzero(rules.linear):
        weights = magnify * rules.weights[row]
        terms = {u: weights[v] * share for v, sums in enumerate(values) for u, share in sums.items()}
        program.require(f"rule '{rules.texts[row]}'", terms, high=magnify * rules.limits[row])

    lines = list(dict.fromkeys(row[0] for row in program.rows if row[0]))
    if (solution := program.solve(lines)) is not None:
        return np.array([sum(solution[u] * share for u, share in sums.items()) for sums in levels], dtype=int)
    for line in list(lines):  # Keep only the lines without which there would be a design.
        if program.solve([other for other in lines if other != line]) is None:
            lines.remove(line)
    for row in np.flatnonzero(rules.linear):
        if f"rule '{rules.texts[row]}'" in lines:
            named = [name for name in spec.settings if rules.weights[row, spec.variables.index(name)]]
            lines += [line for name in named if (line := f"the values of {name}") not in lines]
    raise conflict(lines)


def conflict(lines: list[str]) -> InputError:
    return InputError(
        "No design satisfies the spec. These conflict:" + "".join(f"\n  {line}" for line in lines)
    )
