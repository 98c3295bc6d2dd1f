"""Finds one design that obeys the linear and countable rules, or the lines that cannot hold together."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import coo_array

from nextbatch.digits import exact
from nextbatch.errors import InputError
from nextbatch.space.counting.automata import Automaton, automaton_of, runs
from nextbatch.space.grid import Axis, Grid, MixtureGrid, Pin, values_in
from nextbatch.space.levels import mixture_amounts
from nextbatch.space.rules import Rules
from nextbatch.spec.schema import Spec

MOST_ARCS = 1500  # Of all automata. The solver takes long over more.
OVERHEAD = 20  # What an automaton costs the solver beside its arcs, in arcs.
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
        cells = [(share, index, u) for index, row in enumerate(rows) for u, share in row[1].items() if share]
        shares, *places = zip(*cells, strict=True)
        matrix = coo_array((shares, places), shape=(len(rows) + 1, len(self.tops)))
        constraint = LinearConstraint(matrix, [row[2] for row in rows] + [0], [row[3] for row in rows] + [0])
        result = milp(
            np.zeros(len(self.tops)),
            constraints=constraint,
            integrality=1,
            bounds=Bounds(0, self.tops),
            options={"time_limit": SOLVER_SECONDS},
        )
        if result.x is None and result.status != 2:
            raise TimeoutError
        return None if result.x is None else np.rint(result.x)


def _add_mixture(program: _Program, spec: Spec, grid: Grid, blend: MixtureGrid) -> list[int]:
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
    total = f"the parts of {blend.name} total {mixture.total:g} in steps of {mixture.grid_step:g}"
    program.require(total, dict.fromkeys(amounts, 1), blend.total, blend.total)
    program.require(f"min_present = {blend.min_present}", dict.fromkeys(flags, 1), low=blend.min_present)
    program.require(f"max_present = {blend.max_present}", dict.fromkeys(flags, 1), high=blend.max_present)
    return amounts


def _add_setting(program: _Program, axis: Axis) -> tuple[Terms, Terms]:
    """The setting's level and value as sums of unknowns.

    Each run of evenly spaced levels is one choice and one count, so a stepped range stays small.
    """
    level: Terms = {}
    value: Terms = {}
    choices = []
    values = np.nan_to_num(axis.values)
    gaps = np.diff(values)
    starts = {0, 1, *(np.flatnonzero(~np.isclose(gaps[1:], gaps[:-1], rtol=1e-9, atol=0)) + 2).tolist()}
    edges = sorted({*starts, len(axis.values)})
    for start, stop in pairwise(edges):
        chosen, count = program.unknown(1), program.unknown(stop - start - 1)
        choices.append(chosen)
        program.require(None, {count: 1, chosen: start + 1 - stop}, high=0)
        level |= {chosen: start, count: 1}
        value |= {chosen: values[start], count: gaps[start] if stop - start > 1 else 0}
    program.require(None, dict.fromkeys(choices, 1), 1, 1)
    return level, value


def _add_classes(program: _Program, level: Terms, classes: np.ndarray) -> dict[int, list[int]]:
    """For each class of a variable's levels, unknowns that add up to 1 if its level is in it, else to 0."""
    flags = {program.unknown(1): levels for levels in runs(classes)}
    program.require(None, dict.fromkeys(flags, 1), 1, 1)
    program.require(None, level | {flag: -levels[0] for flag, levels in flags.items()}, low=0)
    program.require(None, level | {flag: -levels[-1] for flag, levels in flags.items()}, high=0)
    by_class = defaultdict(list)
    for flag, levels in flags.items():
        by_class[int(classes[levels[0]])].append(flag)
    return by_class


def _add_automaton(program: _Program, line: str, automaton: Automaton, levels: list[Terms]) -> None:
    """A flow of 1 from its start to its end, along the arcs that the variables' levels open."""
    start = program.unknown(1)
    program.require(line, {start: 1}, low=1)
    arriving = {0: [start]}
    for column, (classes, follow) in automaton.steps.items():
        arcs = {(state, kind): program.unknown(1) for state, kind in np.argwhere(follow >= 0).tolist()}
        for kind, flags in _add_classes(program, levels[column], classes).items():
            opened = {arc: 1.0 for (_, of), arc in arcs.items() if of == kind}
            program.require(None, opened | dict.fromkeys(flags, -1), high=0)
        for state, inflow in arriving.items():
            outflow = {arc: -1.0 for (of, _), arc in arcs.items() if of == state}
            program.require(None, dict.fromkeys(inflow, 1) | outflow, 0, 0)
        arriving = defaultdict(list)
        for place, arc in arcs.items():
            arriving[int(follow[place])].append(arc)


def find_design(spec: Spec, grid: Grid, rules: Rules, pins: Mapping[str, Pin]) -> np.ndarray | None:
    """The levels of one design, which may break other rules. None if the solver ran out of time.

    Raises if there is no design.
    """
    program = _Program()
    levels: list[Terms] = []
    values: list[Terms] = []
    axes = list(grid.axes)  # With every amount of each part, since its bounds may be what conflicts.
    for blend in grid.blends:
        amounts = mixture_amounts(blend.name, spec.mixtures[blend.name])
        axes[blend.columns] = [replace(axis, values=amounts) for axis in axes[blend.columns]]
        for amount in _add_mixture(program, spec, grid, blend):
            levels.append({amount: 1})
            values.append({amount: spec.mixtures[blend.name].grid_step})
    for axis in grid.axes[len(levels) :]:
        level, value = _add_setting(program, axis)
        levels.append(level)
        values.append(value)
    for name in pins:
        allowed = grid.axes[column := spec.variables.index(name)].allowed
        flags = _add_classes(program, levels[column], allowed)[True]
        program.require(_pin_line(name, pins[name]), dict.fromkeys(flags, 1), low=1)
    magnify = 1e4  # The solver forgives 1e-6, which is too much on rows of size 1.
    for line, weights, limit in zip(rules.row_lines, rules.weights * magnify, rules.limits, strict=True):
        terms = {u: weights[v] * share for v, sums in enumerate(values) for u, share in sums.items()}
        program.require(line, terms, high=magnify * limit)
    room = MOST_ARCS
    for clause in dict.fromkeys([*rules.ties, *rules.clauses]):
        if (automaton := automaton_of(clause.node, axes)) and automaton.arcs <= room:
            room -= automaton.arcs + OVERHEAD
            _add_automaton(program, clause.line, automaton, levels)

    lines = list(dict.fromkeys(row[0] for row in program.rows if row[0]))
    try:
        if (solution := program.solve(lines)) is not None:
            return np.array([sum(solution[u] * share for u, share in sums.items()) for sums in levels], int)
    except TimeoutError:
        return None
    with suppress(TimeoutError):
        for line in list(lines):  # Keep only the lines without which there would be a design.
            if program.solve([other for other in lines if other != line]) is None:
                lines.remove(line)
    named = [spec.variables[column] for column in rules.read_by(lines)]
    raise conflict(lines + [f"the values of {name}" for name in named if name in spec.settings])


def _pin_line(name: str, pin: Pin) -> str:
    return f"{name} fixed at {', '.join(exact(value) or 'nothing' for value in values_in(pin))}"


def conflict(lines: list[str], proven: bool = True) -> InputError:
    opening = "No design satisfies the spec. These conflict:"
    if not proven:
        opening = "A search found no design that satisfies the spec. These seem to conflict:"
    return InputError(opening + "".join(f"\n  {line}" for line in lines))


def limits_on(spec: Spec, columns: Iterable[int], pins: Mapping[str, Pin]) -> list[str]:
    """The lines that say what these variables can be."""
    lines = []
    for name in (spec.variables[column] for column in columns):
        mixture = next((key for key, each in spec.mixtures.items() if name in each.parts), None)
        free = f"the bounds of the parts of {mixture}" if mixture else f"the values of {name}"
        lines.append(_pin_line(name, pins[name]) if name in pins else free)
    return list(dict.fromkeys(lines))
