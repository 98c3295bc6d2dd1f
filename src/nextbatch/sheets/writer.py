"""Writes tables that people fill in, and that read back unchanged."""

import csv
import io
import math
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

from nextbatch.errors import InputError
from nextbatch.saving import check_writable, save
from nextbatch.sheets.values.cells import as_text
from nextbatch.spec.schema import Spec

Units = Mapping[str, str | None]

FORMATS = (".csv", ".xlsx")
# A spreadsheet program runs such text in a CSV as a formula, unless an apostrophe leads it.
FORMULA_START = re.compile(r"'*[=+\-@\t\r]")
_ESTIMATE = re.compile(r".*_(pred|sd)|p_meets|p_success")


def headers_of(spec: Spec, columns: Iterable[str], units: Units | None = None) -> list[str]:
    """`Name (unit)` for the spec's names and for predictions of its targets; other columns as they are."""
    units = dict(units or spec.units)
    for name, target in spec.targets.items():
        units[f"{name}_pred"] = units[f"{name}_sd"] = target.unit
    return [f"{column} ({units[column]})" if units.get(column) else column for column in columns]


def write_table(
    path: str | Path, spec: Spec, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]
) -> None:
    """Write a .csv or .xlsx file whole or not at all. The path `-` is UTF-8 CSV on standard output."""
    if str(path) == "-":
        text = _csv_text(headers_of(spec, columns), _cells(columns, rows), line_end="\n")
        sys.stdout.buffer.write(text.encode())  # The locale's encoding may lack a ° or a ±.
        return
    path = Path(path)
    check_output(path)
    save(path, table_bytes(path.suffix, spec, columns, rows))


def check_output(path: str | Path) -> None:
    """Refuse a path that `write_table` would refuse, before any slow work is done for it."""
    path = Path(path)
    if str(path) == "-":
        return
    if path.suffix.lower() not in FORMATS:
        raise InputError(
            f"{path}: a table is written as .csv or .xlsx; give a name that ends in one of them."
        )
    if path.is_dir() or not path.parent.is_dir():
        cause = "it is a folder" if path.is_dir() else f"there is no folder {path.parent}"
        raise InputError(f"{path}: cannot be written: {cause}.")
    check_writable(path)


def table_bytes(
    suffix: str,
    spec: Spec,
    columns: Sequence[str],
    rows: Iterable[Mapping[str, Any]],
    units: Units | None = None,
) -> bytes:
    """The content of a `.csv` or `.xlsx` file."""
    headers, cells = headers_of(spec, columns, units), _cells(columns, rows)
    if suffix.lower() == ".xlsx":
        estimates = [name not in spec.units and bool(_ESTIMATE.fullmatch(name)) for name in columns]
        return _workbook(headers, cells, estimates)
    text = _csv_text(headers, cells, line_end="\r\n")
    # Excel takes a file for UTF-8 only if it starts with a byte order mark, which plain ASCII can do without.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _cells(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> Iterable[list[float | str | None]]:
    def plain(cell: Any) -> float | str | None:
        if isinstance(cell, Real) and not isinstance(cell, bool):
            return float(cell) if math.isfinite(cell) else None
        return None if cell is None else str(cell)

    return ([plain(row.get(column)) for column in columns] for row in rows)


def _csv_text(headers: Sequence[str], rows: Iterable[Sequence[float | str | None]], line_end: str) -> str:
    def shown(cell: float | str | None) -> str | None:
        if isinstance(cell, float):
            return as_text(cell)
        return f"'{cell}" if cell and FORMULA_START.match(cell) else cell

    text = io.StringIO()
    writer = csv.writer(text, lineterminator=line_end)
    writer.writerow(map(shown, headers))
    writer.writerows(map(shown, row) for row in rows)
    return text.getvalue()


class _AllDigits(float):
    """XlsxWriter formats a number to 16 digits, one fewer than it may take to read back the same."""

    def __format__(self, format_spec: str) -> str:
        return repr(float(self))


def _workbook(
    headers: Sequence[str], rows: Iterable[Sequence[float | str | None]], estimates: Sequence[bool]
) -> bytes:
    """The columns marked in `estimates` are shown to three digits, and keep all of them."""
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Experiments")
        bold = book.add_format({"bold": True, "bottom": 1})
        patterns = ("0", "0.0", "0.00", "0.000", "0.0000", "0.00E+00")
        shown = [book.add_format({"num_format": pattern}) for pattern in patterns]
        for column, header in enumerate(headers):
            sheet.write_string(0, column, header, bold)
            sheet.set_column(column, column, max(len(header) + 2, 12 if column == 0 else 8))
        sheet.freeze_panes(1, 1)
        for row, cells in enumerate(rows, 1):
            for column, cell in enumerate(cells):
                if isinstance(cell, float):
                    decimals = min(max(2 - math.floor(math.log10(abs(cell) or 100)), 0), len(shown) - 1)
                    sheet.write_number(
                        row, column, _AllDigits(cell), shown[decimals] if estimates[column] else None
                    )
                elif cell:
                    sheet.write_string(row, column, cell)  # Plain write() would turn "=1+1" into a formula.
    return content.getvalue()
