"""Reads the sheets of a workbook as their owner sees them."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable
from typing import Any

from nextbatch.chemistry.units import tidy
from nextbatch.errors import InputError
from nextbatch.limits import MAX_UNPACKED_BYTES, check_bytes, check_table_size
from nextbatch.sheets.values.cells import Cell, as_text, clean

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # A zip archive (xlsx, ods), and the container of xls.
NOT_CALCULATED = "#NOT-CALCULATED"

Span = tuple[tuple[int, int], tuple[int, int]]  # The first and the last (row, column) of merged cells.
Sheet = tuple[str, list[list[Cell]], list[Span]]

_PERCENT_STYLE = re.compile(rb'<(?:\w+:)?xf [^>]*numFmtId="(?:9|10)"|formatCode="[^"]*%')
_FORMULA_WITHOUT_VALUE = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_ODS_PERCENT = re.compile(rb'office:value-type="percentage" office:value="([^"]+)"')


def read_sheets(
    name: str, content: bytes, choose: Callable[[list[str], list[str]], list[str]]
) -> list[Sheet]:
    """The sheets that are not empty, of those that `choose` picks from the visible and from all names."""
    import python_calamine as calamine

    try:
        parts = _unpacked(name, content) if content.startswith(b"PK") else {}
        ods = "content.xml" in parts
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(_ods_as_shown(parts) if ods else content))
        visible = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == calamine.SheetVisibleEnum.Visible
            and sheet.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        sheets = []
        for title in choose(visible, book.sheet_names):
            sheet = book.get_sheet_by_name(title, load_merged_cells=not ods)
            if sheet.end is not None:
                check_table_size(name, sheet.end[0] + 1, sheet.end[1] + 1)
                rows = [
                    [cell.value if isinstance(cell, calamine.CellError) else clean(cell) for cell in row]
                    for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
                ]
                sheets.append((title, rows, [] if ods else sheet.merged_cell_ranges))
        if parts:
            _xlsx_as_shown(content, parts, sheets)
        else:
            _xls_as_shown(content, sheets)
    except InputError:
        raise
    except Exception as error:  # A damaged archive raises the errors of zip, zlib and XML alike.
        # Given bytes and not a path, the reader takes an encrypted workbook for an unknown format.
        raise InputError(
            f"{name}: this is not a readable workbook ({error}). Save it again, without any password."
        ) from None
    return sheets


def _unpacked(name: str, content: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        check_bytes(name, size, MAX_UNPACKED_BYTES, "the unpacked workbook")
        parts = {member: archive.read(member) for member in archive.namelist()}
    for xml in _worksheets(parts):
        # The reader lays out every cell up to the last, so one stray cell far below could fill the memory.
        last = xml.rfind(b'<c r="', 0, max(xml.rfind(b"</c>"), 0))
        if place := re.match(rb'<c r="[A-Z]+(\d+)', xml[last : last + 20]):
            check_table_size(name, int(place[1]), 1)
    return parts


def _worksheets(parts: dict[str, bytes]) -> list[bytes]:
    return [xml for member, xml in parts.items() if member.startswith("xl/worksheets/")]


def _percent(share: float) -> str:
    # A fourth decimal keeps 12.345% from being taken for twelve thousand.
    return re.sub(r"(\.\d{3})$", r"\g<1>0", as_text(tidy(share * 100))) + "%"


def _ods_as_shown(parts: dict[str, bytes]) -> bytes:
    """A cell that shows 12% holds 0.12, and the reader gives no formats. Make it the text that is shown."""

    def shown(cell: re.Match[bytes]) -> bytes:
        return f'office:value-type="string" office:string-value="{_percent(float(cell[1]))}"'.encode()

    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for member, xml in parts.items():
            archive.writestr(member, _ODS_PERCENT.sub(shown, xml) if member == "content.xml" else xml)
    return content.getvalue()


def _xlsx_as_shown(content: bytes, parts: dict[str, bytes], sheets: list[Sheet]) -> None:
    """Mark percentages, and formulas that no program has calculated. This slow pass is rarely needed."""
    uncalculated = any(b"</f>" in xml and _FORMULA_WITHOUT_VALUE.search(xml) for xml in _worksheets(parts))
    if not uncalculated and not _PERCENT_STYLE.search(parts.get("xl/styles.xml", b"")):
        return
    import openpyxl

    with warnings.catch_warnings(action="ignore"):
        book: Any = openpyxl.load_workbook(io.BytesIO(content), read_only=True)
        for title, rows, _ in sheets:
            book[title].reset_dimensions()
            for row, styled_row in zip(rows, book[title].iter_rows(), strict=False):
                for column, styled in enumerate(styled_row[: len(row)]):
                    cell = row[column]
                    if cell is None and uncalculated and styled.data_type == "f":
                        row[column] = NOT_CALCULATED
                    elif isinstance(cell, float) and _shows_percent(styled.number_format or ""):
                        row[column] = _percent(cell)


def _xls_as_shown(content: bytes, sheets: list[Sheet]) -> None:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=content, formatting_info=True, on_demand=True, logfile=io.StringIO()
    )
    formats = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
    in_percent = {index for index, shown in enumerate(formats) if _shows_percent(shown)}
    for title, rows, _ in sheets if in_percent else ():
        styled = book.sheet_by_name(title)
        for number, row in enumerate(rows):
            for column, cell in enumerate(row):
                if isinstance(cell, float) and styled.cell_xf_index(number, column) in in_percent:
                    row[column] = _percent(cell)


def _shows_percent(number_format: str) -> bool:
    return "%" in re.sub(r'"[^"]*"|\\.', "", number_format)  # In quotation marks it is only a letter.
