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
from nextbatch.sheets.values.cells import as_text, folded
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
    """The first column names the parts or labels. Of a large table, only the rows of `owners` are kept."""
    grids = file_grids(source, None, None)
    keys = Counter(map(label_key, set(owners)))
    spellings = {label_key(owner): owner for owner in owners if keys[label_key(owner)] == 1}
    for table in filter(None, map(_table_in, grids)):
        first, *columns = [
            column for column in table.columns if any(c is not None for c in table.cells(column))
        ]
        names = ["" if cell is None else as_text(cell) for cell in table.cells(first)]
        names = [name if name in owners else spellings.get(label_key(name), name) for name in names]
        if not set(owners).isdisjoint(names):
            return _properties(table, names, [column for column in columns if column.header], owners)
    examples = ", ".join(list(owners)[:3])
    raise InputError(
        f"{grids[0].name}: under a row of headers, its first column must hold names such as {examples}."
    )


def _table_in(grid: CellGrid) -> UserTable | None:
    """Below the first row that heads more than the column of names, as a title does not."""
    first = min((place for row in grid.rows for place, cell in enumerate(row) if cell is not None), default=0)
    for start, columns in header_candidates(grid):
        if any(column.header for column in columns[first + 1 :]):
            table = table_from(grid, start, columns)
            return table if table.rows else None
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
    return found


def _bare_name(column: Column) -> str:
    """Without its unit."""
    name = " ".join(column.names[:2][-1].split())
    return _OURS.get(folded(name), name)


def _value(cell: float | Noisy | Unread | None) -> float | str | None:
    if isinstance(cell, Unread):
        is_gap = cell.kind in ("missing", "error") and cell.text.casefold() not in ("no", "none")
        return None if is_gap else _TRUTHS.get(cell.text.casefold(), cell.text)
    return cell.value if isinstance(cell, Noisy) else cell
