"""What a program returns for an experiment, read as a row of a sheet, but with less left to guess."""

import re
from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from itertools import islice
from typing import Any

from nextbatch.campaign.efforts import awaited_test
from nextbatch.campaign.imports.merging import merged
from nextbatch.campaign.imports.telling import read
from nextbatch.campaign.store.experiment import Experiment
from nextbatch.campaign.store.state import State
from nextbatch.errors import InputError
from nextbatch.limits import MAX_COLUMNS, MAX_NUMBER
from nextbatch.sheets import Reading, Record
from nextbatch.sheets.layout.matching import match_columns
from nextbatch.sheets.layout.table import column_of
from nextbatch.spec.schema import Spec


class Crash(RuntimeError):
    """An evaluation ended without a result."""


def asked_of(state: State, id: str) -> list[str]:
    """The targets that answer for this experiment: all, or with efforts the one that names its test."""
    tests = state.spec.tests
    return [awaited_test(tests, state.experiments[id])] if tests else list(state.spec.measured)


def reading_of(state: State, id: str, outcome: Any) -> Reading:
    targets, asked = state.spec.measured, asked_of(state, id)
    if hasattr(outcome, "keys"):
        cells = dict(outcome)
    elif len(asked) == 1 or (isinstance(outcome, str) and outcome.strip().lower() == "failed"):
        cells = dict.fromkeys(asked, outcome.item() if getattr(outcome, "size", 0) == 1 else outcome)
    else:
        raise Crash(f"It gave {outcome!r:.200}, and not a value for each of {', '.join(targets)} by name.")
    if cells.keys() >= {*asked} and all(name in targets and _is_number(cell) for name, cell in cells.items()):
        results = {name: float(cell) for name, cell in cells.items()}
        return Reading("", [Record("", 1, id, results=results)], [], {})
    cells = {key: cell for key, cell in cells.items() if not _resembles_variable(state.spec, str(key))}
    reading = replace(read(state, [{**cells, "id": id}], results_expected=False), source="")
    blank = Experiment({}, "pending", id=id)
    told = (merged(state.spec, blank, record, set()) for record in reading.records)
    if not any(each.failed or any(map(each.has, asked)) for each in told):
        raise Crash(f"It gave {outcome!r:.200}, which holds no number for {' or '.join(asked)}.")
    return reading


def _is_number(cell: Any) -> bool:
    return isinstance(cell, float) and abs(cell) <= MAX_NUMBER


def _resembles_variable(spec: Spec, key: str) -> bool:
    """A sheet's `time` would be the setting `Time`. A program's may as well be how long it ran."""
    column = column_of(0, key)
    return any(
        name in spec.variables and {name, spec.headers.get(name)}.isdisjoint(column.names)
        for name in match_columns([column], spec).columns
    )


def check_spelling(spec: Spec, rows: Iterable[Iterable[str]]) -> None:
    """A sheet's misspelt result earns a note. From a program it would be lost."""
    keys = dict.fromkeys(str(key) for row in rows for key in row)
    # `YS (MPa)` and `YS_sd` are no slips, for YS or for a target with a name like it.
    names = "|".join(map(re.escape, [*spec.units, *spec.headers.values()]))
    known = re.compile(rf"({names})(_pred|_sd|\s*[(\[].*)?", re.IGNORECASE)
    unknown = {key.casefold(): key for key in islice(keys, MAX_COLUMNS) if not known.fullmatch(key)}
    given = {key.casefold() for key in keys}
    for name in spec.measured:
        sought = name.casefold()
        for close in get_close_matches(sought, () if sought in given else unknown, cutoff=0.8):
            if not re.match(rf"{re.escape(sought)}[\W_]", close):  # Nor is `YS_raw`.
                raise InputError(f"'{unknown[close]}' is not a target. Did you mean '{name}'?")
