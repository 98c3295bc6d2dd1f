"""Reads a spec together with the tables of properties that it names. They become part of it."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path, PureWindowsPath

from nextbatch.errors import InputError
from nextbatch.limits import MAX_PROPERTY_VALUES
from nextbatch.sheets.files.grids import CellGrid, file_grids
from nextbatch.sheets.layout.headers import header_candidates
from nextbatch.sheets.layout.table import Column, UserTable, table_from
from nextbatch.sheets.records import Unread, Upload
from nextbatch.sheets.values.cells import Cell, as_text, folded
from nextbatch.sheets.values.quantities import Noisy, Numbers
from nextbatch.sheets.values.settings import label_key
from nextbatch.spec.file import SpecSource, load_spec, parse_spec
from nextbatch.spec.materials import Known
from nextbatch.spec.schema import Spec

# The properties that nextbatch itself reads, however a header spells them.
_OURS = {folded(name): name for name in ("molar_mass", "density", "price", "formula")}
_TRUTHS = {"true": 1.0, "false": 0.0}


def read_spec(source: SpecSource) -> Spec:
    """The paths of its tables start from its file's folder or, for a dict, from the working one."""
    return load_spec(source, read_properties)


def uploaded_spec(text: str, tables: Sequence[Upload] = ()) -> Spec:
    """From the page or the API. Its tables are among the uploads, and no path is ever opened."""
    by_name = {PureWindowsPath(table.name).name.casefold(): table for table in tables}

    def read(path: Path, owners: Collection[str]) -> dict[str, Known]:
        if not (table := by_name.get(PureWindowsPath(path).name.casefold())):
            raise InputError(f"The spec names the table '{str(path)[:80]}'. Upload that file with it.")
        return read_properties(table, owners)

    return parse_spec(text, read_table=read)


def read_properties(source: Path | Upload, owners: Collection[str]) -> dict[str, Known]:
    """One column names the parts or labels. Of a large table, only the rows of `owners` are kept."""
    grids, wanted = file_grids(source, None, None), set(owners)
    keys = Counter(map(label_key, wanted))
    spellings = {label_key(owner): owner for owner in wanted if keys[label_key(owner)] == 1}

    def name_in(cell: Cell) -> str:
        text = "" if cell is None else as_text(cell)
        return text if text in wanted else spellings.get(label_key(text), text)

    for table in filter(None, map(_table_in, grids)):
        naming = max(
            table.columns, key=lambda each: len(wanted.intersection(map(name_in, table.cells(each))))
        )
        if not wanted.isdisjoint(names := list(map(name_in, table.cells(naming)))):
            columns = [column for column in table.columns if column.header and column != naming]
            return _properties(table, names, columns, wanted)
    names_wanted = f"a column of names such as {', '.join(list(owners)[:3])}"
    raise InputError(f"{grids[0].name}: it needs a row of headers, and {names_wanted}.")


def _table_in(grid: CellGrid) -> UserTable | None:
    """Below the first row that heads most columns, as a title or a row of groups does not."""
    filled = {place for row in grid.rows for place, cell in enumerate(row) if cell is not None}
    for start, columns in header_candidates(grid):
        headed = [column.index for column in columns if column.header and column.index > min(filled)]
        if 2 * len(headed) >= len(filled):
            return table_from(grid, start, columns)
    return None


def _properties(
    table: UserTable, names: list[str], columns: list[Column], owners: Collection[str]
) -> dict[str, Known]:
    rows = [index for index, name in enumerate(names) if name]
    if len(rows) * len(columns) > MAX_PROPERTY_VALUES:
        rows = [index for index in rows if names[index] in owners]
    if len(rows) * len(columns) > MAX_PROPERTY_VALUES:
        raise InputError(f"{table.name}: it has more than the limit of {MAX_PROPERTY_VALUES:,} properties.")
    numbers, found = Numbers(table, columns), {names[index]: Known() for index in rows}
    bare = Counter(_bare_name(column) for column in columns)
    for column in columns:
        name = _bare_name(column) if bare[_bare_name(column)] == 1 else column.header
        cells = numbers.read(column, None)
        for index in rows:
            if (value := _value(cells[index])) is None:
                continue
            if found[names[index]].setdefault(name, value) != value:
                raise InputError(f"{table.place(index, column)}: {names[index]} already has another {name}.")
    return {name: known for name, known in found.items() if known}


def _bare_name(column: Column) -> str:
    """Without its unit."""
    name = " ".join(column.names[:2][-1].split())
    return _OURS.get(folded(name), name)


def _value(cell: float | Noisy | Unread | None) -> float | str | None:
    if isinstance(cell, Unread):
        is_gap = cell.kind in ("missing", "error") and cell.text.casefold() not in ("no", "none")
        return None if is_gap else _TRUTHS.get(cell.text.casefold(), cell.text)
    return cell.value if isinstance(cell, Noisy) else cell
