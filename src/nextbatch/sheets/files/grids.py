"""Turns any source into grids of cells, before anything is known of headers."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, islice, zip_longest
from os import PathLike, fspath
from typing import Any

from nextbatch.errors import InputError, did_you_mean
from nextbatch.files import WESTERN, decode, encoding_of, read_bytes
from nextbatch.limits import MAX_FILE_BYTES, MAX_ROWS, check_bytes, check_table_size
from nextbatch.sheets.files import workbook
from nextbatch.sheets.records import Upload
from nextbatch.sheets.values.cells import Cell, clean, folded, is_number
from nextbatch.sheets.writer import FORMULA_START

IN_MEMORY = "table"
_SEPARATORS = "\t;|,"  # In order of trust: a comma also stands in numbers.
_LINES_SAMPLED = 200


@dataclass
class CellGrid:
    name: str  # The file, and the sheet where it has several.
    rows: list[list[Cell]]
    first_row: int = 1
    separator: str | None = None  # Of a text file.
    sheet: str | None = None
    merged: list[workbook.Span] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_mirrored: bool = False

    def sides(self) -> Iterator["CellGrid"]:
        """As it is, and then with its last column first: names may run down either side."""
        yield self
        width = max(map(len, self.rows), default=0)
        rows = [[*[None] * (width - len(row)), *row[::-1]] for row in self.rows]
        yield replace(self, rows=rows, is_mirrored=True)

    def transposed(self) -> "CellGrid":
        """With its columns as rows, and without the titles and footnotes that hold a single cell."""
        rows = [row for row in self.rows if len(row) - row.count(None) > 1]
        second = "the last column but one" if self.is_mirrored else "column B"
        note = f"{self.name}: read with an experiment in each column, so row 2 in a message means {second}."
        turned = [list(column) for column in zip_longest(*rows)]
        return CellGrid(self.name, turned, 1, self.separator, self.sheet, notes=[*self.notes, note])


def file_grids(
    source: str | PathLike[str] | Upload, sheet: str | None, encoding: str | None
) -> list[CellGrid]:
    """One grid for a text file, and one for each sheet of a workbook that holds anything."""
    name, content = (
        source if isinstance(source, Upload) else (fspath(source), read_bytes(source, MAX_FILE_BYTES))
    )
    check_bytes(name, len(content), MAX_FILE_BYTES)
    if not content.strip():
        raise InputError(f"{name}: the file is empty.")
    if not content.startswith(workbook.SIGNATURES):
        if sheet is not None:
            raise InputError(f"{name}: this is a text file, so it has no sheet '{sheet}'.")
        grid = _text_grid(name, decode(content, name, encoding))
        if not encoding and encoding_of(content) == WESTERN:
            grid.notes.append(
                f"{name}: read as {WESTERN}, since it is not UTF-8. If letters come out wrong, name its "
                "code page, such as --encoding cp1251, cp932 or gbk."
            )
        return [grid]

    def choose(visible: list[str], names: list[str]) -> list[str]:
        if sheet is None:
            return visible
        if chosen := [each for each in names if each == sheet] or [
            each for each in names if folded(each) == folded(sheet)
        ]:
            return chosen
        raise InputError(f"{name}: there is no sheet '{sheet}'.{did_you_mean(sheet, names)}")

    sheets = workbook.read_sheets(name, content, choose)
    if not sheets:
        raise InputError(f"{name}: the {'workbook' if sheet is None else 'sheet'} is empty.")
    return [
        CellGrid(
            f"{name}, sheet '{title}'" if sheet or len(sheets) > 1 else name, rows, sheet=title, merged=merged
        )
        for title, rows, merged in sheets
    ]


def frame_grid(frame: Any) -> CellGrid:
    """A DataFrame as a grid, since pandas may have taken a title for the header."""
    check_table_size(IN_MEMORY, *frame.shape)
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    levels = [frame.columns.get_level_values(level) for level in range(frame.columns.nlevels)]
    header = [
        [None if re.match(r"Unnamed: \d", str(name)) else clean(name) for name in level]
        for level in levels
        if list(level) != list(range(len(level)))
    ]
    rows = [[clean(cell) for cell in row] for row in frame.itertuples(index=False, name=None)]
    return CellGrid(IN_MEMORY, header + rows, first_row=1 - len(header))


def _text_grid(name: str, text: str) -> CellGrid:
    if text.lstrip().startswith(("<!DOCTYPE", "<html", "<?xml", "<table", '{"', "[{", "{\n", "[\n")):
        raise InputError(f"{name}: this is a web page or JSON, not a table. Save it as .csv or .xlsx.")
    first_row = 1
    if declared := re.match(r'"?sep=(.)"?[\r\n]+', text):
        text, first_row = text[declared.end() :], 2
    separator = declared[1] if declared else _separator(text)
    rows: list[list[Cell]] = []
    try:
        for row in islice(_split(text, separator, strict=True), MAX_ROWS + 1):
            rows.append([_unguarded(cell) for cell in row])
            check_table_size(name, len(rows), len(row))
    except csv.Error as error:
        cause = "a quotation mark is not closed, or text follows it, or a cell is far too long"
        raise InputError(f"{name}, row {first_row + len(rows)}: {cause} ({error}).") from None
    check_table_size(name, len(rows), max(map(len, rows), default=0))
    grid = CellGrid(name, rows, first_row, separator)
    if '"' in text:
        _check_quotes(grid, separator)
    return grid


def _check_quotes(grid: CellGrid, separator: str) -> None:
    """Two stray quotation marks, as for inches, make one cell of all the rows between them."""
    for number, row in enumerate(grid.rows, grid.first_row):
        for cell in row:
            if not isinstance(cell, str) or cell.isprintable() or separator == " ":
                continue
            lines = [line.split(separator) for line in cell.splitlines()]
            within = sum(map(len, lines)) - 1
            as_wide_as_rows = within >= max(2, (len(lines) - 1) * len(row))
            if as_wide_as_rows and any(is_number(text.strip()) for line in lines[1:] for text in line):
                raise InputError(
                    f"{grid.name}, row {number}: the quotation mark before '{lines[0][0][:40]}' makes "
                    f"one cell of this row and the next {len(lines) - 1}. Take it out, or close it."
                )


def _split(text: str, separator: str, strict: bool = False) -> Any:
    return csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict
    )


def _separator(text: str) -> str:
    """The one that gives the longest run of rows of equal width. A title misleads `csv.Sniffer`."""
    sample = text[:100_000]

    def widths(separator: str) -> list[int]:
        return [len(row) for row in islice(_split(sample, separator), _LINES_SAMPLED) if "".join(row).strip()]

    def longest_run(separator: str) -> int:
        return max((len(list(run)) for width, run in groupby(widths(separator)) if width > 1), default=0)

    best = max(_SEPARATORS, key=longest_run)
    # Instruments line their numbers up with spaces.
    last = sample.rstrip().rpartition("\n")[2]
    spaced = best not in last and any(map(is_number, last.split())) and longest_run(" ") > longest_run(best)
    return " " if spaced else best if longest_run(best) else ","


def _unguarded(text: str) -> Cell:
    """Undo the apostrophe with which the writer keeps text from being run as a formula."""
    return clean(text[1:] if text.startswith("'") and FORMULA_START.match(text) else text)
