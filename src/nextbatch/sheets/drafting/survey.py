"""Reads a table with no spec to go by."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nextbatch.chemistry.units import is_unit, plain, spelled
from nextbatch.errors import InputError
from nextbatch.sheets.files.grids import CellGrid
from nextbatch.sheets.layout.headers import header_candidates
from nextbatch.sheets.layout.locate import grids_of
from nextbatch.sheets.layout.rows import drop_summaries, keep_where
from nextbatch.sheets.layout.table import (
    Column,
    UserTable,
    column_of,
    table_from,
    table_of_dicts,
)
from nextbatch.sheets.records import Source
from nextbatch.sheets.values.cells import Cell, as_text, is_balance, is_number, is_words
from nextbatch.sheets.values.quantities import Noisy, Numbers
from nextbatch.sheets.values.settings import label_key
from nextbatch.spec.checks import RESERVED_NAMES

_ROWS_SAMPLED = 300


@dataclass(eq=False)
class Profile:
    """What one column holds."""

    name: str
    header: str  # With its group, where that is needed to tell it from another.
    column: Column
    cells: list[Cell]
    numbers: np.ndarray | None  # NaN where a cell is no number; None for a column of text.

    @property
    def unit(self) -> str | None:
        return spelled(self.column.unit) if self.column.unit and is_unit(self.column.unit) else None

    @property
    def filled(self) -> float:
        return 1 - self.cells.count(None) / len(self.cells)

    @cached_property
    def known(self) -> np.ndarray:
        return np.empty(0) if self.numbers is None else self.numbers[np.isfinite(self.numbers)]

    @cached_property
    def labels(self) -> list[str]:
        """Each text once, in its first spelling, the commonest first."""
        texts = [as_text(cell) for cell in self.cells if cell is not None]
        spellings = {label_key(text): text for text in reversed(texts)}
        return [spellings[key] for key, _ in Counter(map(label_key, texts)).most_common()]


@dataclass
class Survey:
    table: UserTable
    profiles: list[Profile]
    headerless: bool


def survey(source: Source, sheet: str | None, where: Mapping[str, Any]) -> Survey:
    grids, headerless = grids_of(source, sheet, None), False
    if grids is None:
        table = table_of_dicts(source)
    else:
        grid = max(
            grids, key=lambda grid: sum(is_number(cell) for row in grid.rows[:_ROWS_SAMPLED] for cell in row)
        )
        start, columns = _header(grid)
        if headerless := not columns:
            columns = [
                column_of(index, f"column_{index + 1}")
                for index in range(max(map(len, grid.rows), default=0))
            ]
        table = table_from(grid, start, columns, range(len(columns)))
        if len(grids) > 1:
            table.notes.append(
                f"{grid.name}: taken, as it holds the most numbers. Choose another with --sheet."
            )
    drop_summaries(table)
    keep_where(table, where, {})
    numeric = [column for column in table.columns if _is_numeric(table.cells(column))]
    if not numeric:
        raise InputError(
            f"{table.name}: there is no column of numbers under a header, so nothing to draft a spec from."
        )
    numbers, profiles = Numbers(table, numeric), []
    taken = {*RESERVED_NAMES, "mixture"}
    headers = Counter(column.header for column in table.columns)
    for column in table.columns:
        # Equal headers are told apart by the group above them, or not at all.
        twin = headers[column.header] > 1
        if twin and column.header and not column.others:
            table.notes.append(
                f"{table.name}, column {column.index + 1}: not used, as {column.shown} is there twice."
            )
        elif column.header:
            header = column.others[0] if twin else column.header
            text = column.others[len(column.names) - 1] if twin else column.names[-1]
            values = _values(numbers, column) if column in numeric else None
            profiles.append(Profile(_name(text, column, taken), header, column, table.cells(column), values))
    return Survey(table, profiles, headerless)


def _header(grid: CellGrid) -> tuple[int, list[Column]]:
    """The row that has words over the most columns of numbers. Of two such rows together, the lower."""
    sample = grid.rows[:_ROWS_SAMPLED]
    numeric = {index for row in sample for index, cell in enumerate(row) if is_number(cell)}
    best: tuple[int, list[Column]] = (0, [])
    most = len(numeric) / 2
    for start, columns in header_candidates(grid):
        named = sum(column.index in numeric and is_words(column.header or None) for column in columns)
        if named > most or (named == most > 0 and (not best[1] or start == best[0] + 1)):
            best, most = (start, columns), named
    return best


def _is_numeric(cells: list[Cell]) -> bool:
    numbers = sum(map(is_number, cells))
    return numbers > 0 and numbers >= 4 * sum(is_words(cell) and not is_balance(cell) for cell in cells)


def _values(numbers: Numbers, column: Column) -> np.ndarray:
    cells = (cell.value if isinstance(cell, Noisy) else cell for cell in numbers.read(column, None))
    return np.array([cell if isinstance(cell, float) else np.nan for cell in cells])


def _name(text: str, column: Column, taken: set[str]) -> str:
    """A name that a rule can use, and no other column has."""
    text = re.sub(r"^[A-Z]+:\s+", "", plain(text))  # As in "PROPERTY: HV".
    stem = re.sub(r"\W+", "_", text).strip("_")[:40] or f"column_{column.index + 1}"
    stem = re.sub(r"_(pred|sd)$", r"\1", stem, flags=re.IGNORECASE)
    name, count = stem, 1
    while name in taken or name.casefold() in RESERVED_NAMES:
        count += 1
        name = f"{stem}_{count}"
    taken.add(name)
    return name
