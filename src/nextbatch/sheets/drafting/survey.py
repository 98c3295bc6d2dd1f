"""Reads a table with no spec to go by."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nextbatch.chemistry.units import conversion, is_unit, plain, spelled
from nextbatch.errors import InputError
from nextbatch.limits import MAX_COLUMNS
from nextbatch.sheets.drafting.profile import Profile
from nextbatch.sheets.files.grids import CellGrid
from nextbatch.sheets.layout.headers import header_candidates
from nextbatch.sheets.layout.locate import grids_of
from nextbatch.sheets.layout.matching import find_column
from nextbatch.sheets.layout.rows import drop_summaries, is_total, keep_where
from nextbatch.sheets.layout.table import Column, UserTable, column_of, table_from, table_of_dicts
from nextbatch.sheets.records import Source, Unread
from nextbatch.sheets.values.cells import Cell, as_text, is_balance, is_number, is_words
from nextbatch.sheets.values.quantities import Noisy, Numbers
from nextbatch.sheets.values.settings import ROOM_CELSIUS, is_room_temperature
from nextbatch.spec.checks import RESERVED_NAMES

_ROWS_SAMPLED = 300
_TEMPERATURE = re.compile(r"^T(?![a-z])|(?i:temp)")


@dataclass
class Survey:
    table: UserTable
    profiles: list[Profile]
    headerless: bool
    sheets: list[str]
    sheet: str | None  # The one that was taken, of several.


def survey(
    source: Source, sheet: str | None, where: Mapping[str, Any], encoding: str | None, named: Collection[str]
) -> Survey:
    """Of several sheets, one that has the columns `named` is taken."""
    grids, headerless = grids_of(source, sheet, encoding), False
    if grids is None:
        table = table_of_dicts(source)
    else:
        grid = max(grids, key=lambda grid: _promise(grid, named))
        turned = _turned(grid)
        grid = turned or grid
        start, columns = _header(grid)
        if headerless := not columns:
            width = max(map(len, grid.rows), default=0)
            columns = [column_of(index, f"column_{index + 1}") for index in range(width)]
        table = table_from(grid, start, columns, range(len(columns)))
        if turned:
            _drop_total(table, named)
        if len(grids) > 1:
            sheet = grid.sheet
            table.notes.append(f"{grid.name}: taken, of {len(grids)} sheets. Choose another with --sheet.")
    drop_summaries(table)
    keep_where(table, where, {})
    remarks = [row.count(None) == len(row) - 1 > 1 and any(map(is_words, row)) for row in table.rows]
    table.drop(index for index, remark in enumerate(remarks) if remark)
    sheets = [grid.sheet for grid in grids or () if grid.sheet]
    return Survey(table, _profiles(table), headerless, sheets, sheet)


def _promise(grid: CellGrid, named: Collection[str]) -> tuple[int, int]:
    columns = _header(grid)[1] if named else []
    found = sum(find_column(columns, name) is not None for name in named)
    sample = grid.rows[:_ROWS_SAMPLED]
    return found, sum(is_number(cell) for row in sample for cell in row) * len(grid.rows) // max(
        1, len(sample)
    )


def _header(grid: CellGrid) -> tuple[int, list[Column]]:
    """The row that has the most names over columns of numbers. Of two such rows together, the lower."""
    sample = grid.rows[:_ROWS_SAMPLED]
    numeric = {index for row in sample for index, cell in enumerate(row) if is_number(cell)}
    best: tuple[int, list[Column]] = (0, [])
    most = len(numeric) / 2
    for start, columns in header_candidates(grid):
        names = [each.header for each in columns if each.index in numeric and is_words(each.header or None)]
        named = len(names) if len(set(names)) > 1 else min(len(names), 1)
        if named > most or (named == most > 0 and (not best[1] or start == best[0] + 1)):
            best, most = (start, columns), named
    return best


def _turned(grid: CellGrid) -> CellGrid | None:
    """The grid with an experiment in each row, if it has one in each column, named on either side."""
    if len(grid.rows) > MAX_COLUMNS:
        return None
    return next((side.transposed() for side in grid.sides() if _is_transposed(side)), None)


def _drop_total(table: UserTable, named: Collection[str]) -> None:
    """Passes over a transposed table's last row if it only adds up all above it."""
    *others, last = table.columns
    if not is_total(last.header) or any(find_column([last], name) for name in named):
        return
    numeric = [column for column in others if _is_numeric(table.cells(column))]
    numbers = Numbers(replace(table, lenient=True, notes=[]), [*numeric, last])
    *amounts, total = (
        np.array([cell if isinstance(cell, float) else 0.0 for cell in numbers.read(column, None)])
        for column in (*numeric, last)
    )
    # The first row may number the experiments.
    if any(np.allclose(sum(amounts[start:]), total, rtol=1e-3) for start in (0, 1)):
        table.columns = others
        table.rows = [row[:-1] for row in table.rows]
        table.notes.append(f"{table.name}: {last.shown} was passed over, as a total of all rows above it.")


def _is_transposed(grid: CellGrid) -> bool:
    """Whether names run down the first column: with units, or with numbers that are alike along each row."""
    rows = [row for row in grid.rows[: MAX_COLUMNS + 1] if len(row) - row.count(None) > 2]
    names = [row[0] for row in rows[1:] if row[0] is not None]
    if not 3 <= len(rows) <= MAX_COLUMNS or not all(map(is_words, names)) or len(set(names)) < len(names):
        return False
    heads = [as_text(cell) for cell in rows[0][1:] if cell is not None]
    if _is_series(list(map(str, names))) or _with_units(heads) > _with_units(list(map(str, names))):
        return False
    if _with_units(list(map(str, names))) >= max(2, len(names) / 2) and not _with_units(heads):
        return True
    width = min(map(len, rows))
    sizes = np.array([[_size(cell) for cell in row[1:width]] for row in rows[1:]])
    along, down = (_spread(each) for each in (sizes, sizes.T))
    return down > (1 if _is_series(heads[1:]) else 5) * along


def _is_series(names: list[str]) -> bool:
    """Whether names only count, as S1, S2 or A, B, C do. Among many, one such as `Remarks` may differ."""
    patterns = Counter(re.sub(r"\d+|\b[A-Z]$", "#", name) for name in names)
    return bool(names) and max(patterns.values()) >= len(names) - (len(names) >= 8)


def _with_units(headers: list[str]) -> int:
    return sum(is_unit(column_of(0, header).unit or "") for header in headers)


def _size(cell: Cell) -> float:
    """About the decimal logarithm of a number."""
    digits = re.match(r"[+-]?(\d+(?:\.\d+)?)", as_text(cell or 0.0).replace(",", "."))
    return float(np.log10(float(digits[1]))) if digits and 0 < float(digits[1]) < np.inf else np.nan


def _spread(rows: np.ndarray) -> float:
    known = [row[np.isfinite(row)] for row in rows]
    return float(np.mean([row.std() for row in known if len(row) > 1] or [0]))


def _profiles(table: UserTable) -> list[Profile]:
    numeric = [column for column in table.columns if _is_numeric(table.cells(column))]
    if not numeric:
        raise InputError(
            f"{table.name}: there is no column of numbers under a header, so nothing to draft a spec from."
        )
    numbers, profiles = Numbers(table, numeric), []
    taken: set[str] = set()
    headers = Counter(column.header for column in table.columns)
    stems = Counter(name for column in table.columns for name in set(column.names))
    for column in table.columns:
        cells, header, text = table.cells(column), column.header, column.names[-1]
        if headers[header] > 1 and column.others:  # Equal headers are told apart by the group above them.
            header, text = column.others[0], column.others[len(column.names) - 1]
        elif stems[text] > 1:  # The shortest of its names that no other column has.
            text = next((name for name in reversed(column.names) if stems[name] == 1), header)
        if header or any(cell is not None for cell in cells):
            profiles.append(
                Profile(unique_name(text or f"column_{column.index + 1}", taken), header, column, cells, None)
            )
            if column in numeric:
                _read_numbers(profiles[-1], numbers)
    return profiles


def _is_numeric(cells: list[Cell]) -> bool:
    """A few words among numbers are slips."""
    counts = Counter(cells)
    numbers = sum(count for cell, count in counts.items() if is_number(cell))
    words = sum(count for cell, count in counts.items() if _is_slip(cell))
    return numbers > words and words <= max(1, numbers / 4)


def _is_slip(cell: Cell) -> bool:
    return is_words(cell) and not is_balance(cell) and not is_room_temperature(str(cell))


def _read_numbers(profile: Profile, numbers: Numbers) -> None:
    table, column = numbers.table, profile.column
    stated = numbers.stated_unit(column, profile.name)
    cells = numbers.read(column, stated)
    # A lone C or F may as well be a charging rate or a capacitance.
    as_written = stated == "rpm" or (stated in ("C", "F") and not _TEMPERATURE.search(profile.name))
    profile.unit = stated if as_written or not stated else spelled(stated)

    def number(cell: object) -> float:
        if isinstance(cell, Unread) and is_room_temperature(cell.text):
            warm = conversion("°C", stated or "")
            return warm(ROOM_CELSIUS) if warm else np.nan
        return cell.value if isinstance(cell, Noisy) else cell if isinstance(cell, float) else np.nan

    profile.numbers = np.array([number(cell) for cell in cells])
    profile.measured_marks = any(
        isinstance(cell, Noisy) or (isinstance(cell, Unread) and cell.kind == "failed") for cell in cells
    )
    unknown = np.flatnonzero(profile.blank).tolist()
    if slips := [index for index in unknown if _is_slip(profile.cells[index])]:
        table.notes.append(
            f"{table.places(slips)}, column {column.shown}: '{str(profile.cells[slips[0]])[:80]}' is not a "
            "number. The draft passes over it: correct the cell."
        )


def unique_name(text: str, taken: set[str]) -> str:
    """A name that an expression can use, and that is not yet taken. It is then."""
    text = re.sub(r"^[A-Z]+:\s+", "", plain(text))  # As in "PROPERTY: HV".
    stem = re.sub(r"\W+", "_", text).strip("_")[:40] or "column"
    stem = re.sub(r"_(pred|sd)$", r"\1", stem, flags=re.IGNORECASE)
    name, count = stem, 1
    while name in taken or name.casefold() in RESERVED_NAMES:
        count += 1
        name = f"{stem}_{count}"
    taken.add(name)
    return name
