"""A table: a grid whose header has been found, with a name and a unit for each column."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice, zip_longest
from typing import Any

from nextbatch.chemistry.units import is_unit, plain
from nextbatch.errors import InputError
from nextbatch.limits import MAX_ROWS, check_table_size
from nextbatch.sheets.files.grids import IN_MEMORY, CellGrid
from nextbatch.sheets.values.cells import Cell, clean, is_number

_BRACKET = re.compile(r"(.*?)\s*(?:\(((?:[^()]|\([^()]*\))*)\)|\[([^\[\]]*)\])", re.DOTALL)
_AFTER_MARK = re.compile(r"(.+?)(?:\s*,\s*|\s+/\s*|\s+in\s+|/(?=[Khs]$|\S\S))(.+)")
# Headers that are made of units' symbols, but name something: C, Mn, T2, "C (wt%)", "N at%".
_NAME_LIKE = re.compile(r"^[A-Za-z]{1,2}$|^[A-Z][a-z]?[ -]?\d|[^/]\(|^[A-Z][a-z]? .*%")
NO_UNIT = re.compile(r"[-–/]*|(mean|avg|average|median|measured|exp|actual|nominal|value)\.?", re.IGNORECASE)
_SHARE = re.compile(r"\b(?:wt|at|mol|vol|mass|weight|atomic)[. ,-]*%|%$|^%", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    index: int
    header: str  # As written: the column's own text, without its group's.
    names: tuple[str, ...]  # The header, then the header without its unit, then without any further bracket.
    unit: str | None = None
    others: tuple[str, ...] = ()  # The names that a second header row gives.
    likely_unit: str | None = None  # From the group, or from a last word that may be no unit: "Time_min".

    def unit_beside(self, name: str) -> str | None:
        """The unit, unless it is a bracket that belongs to the name itself."""
        return None if name == self.header and len(self.names) > 1 else self.unit

    @property
    def shown(self) -> str:
        return f"'{' '.join(self.header.split())}'" if self.header else str(self.index + 1)


@dataclass
class UserTable:
    name: str
    columns: list[Column]
    rows: list[list[Cell]]  # Each as wide as the header.
    row_numbers: list[int]
    separator: str | None = None
    notes: list[str] = field(default_factory=list)
    lenient: bool = False  # Words in a recipe's number leave it unknown, and do not stop the reading.

    def cells(self, column: Column) -> list[Cell]:
        return [row[column.index] for row in self.rows]

    def place(self, index: int, column: Column | None = None) -> str:
        return f"{self.name}, row {self.row_numbers[index]}" + (f", column {column.shown}" if column else "")

    def places(self, indexes: Sequence[int], most: int = 5) -> str:
        numbers = ", ".join(str(self.row_numbers[index]) for index in indexes[:most])
        more = f" and {len(indexes) - most:,} more" if len(indexes) > most else ""
        return f"{self.name}, row{'s' * (len(indexes) > 1)} {numbers}{more}"

    def drop(self, indexes: Iterable[int]) -> None:
        if dropped := set(indexes):
            self.rows = [row for index, row in enumerate(self.rows) if index not in dropped]
            self.row_numbers = [
                number for index, number in enumerate(self.row_numbers) if index not in dropped
            ]


@lru_cache(maxsize=4096)
def column_of(index: int, header: str, above: str = "", group: str = "", unit: str = "") -> Column:
    """`above` and `unit` are the cells over and under the header; `group` is the last text above so far."""
    if above and (not header or bare_unit(header)):
        header, above, group, unit = above, "", "", header or unit
    names, own_unit, likely = _split(header)
    _, above_unit, _ = _split(above)
    group_names, group_unit, _ = _split(group)
    together = [f"{group_names[-1]} {name}" for name in names] if group else []
    unit = own_unit or bare_unit(unit) or unit or (above_unit if is_unit(above_unit) else "")
    likely = likely or share_in(group) or group_unit
    others = (*together, *(group_names if group else ()))
    return Column(index, header, names, None if NO_UNIT.fullmatch(unit) else unit, others, likely or None)


def share_in(text: str) -> str:
    """The wt% of "Composition in wt%", but not of "Effect of 2 wt% Cr"."""
    share = _SHARE.search(re.sub(r"\d\s*[a-z. ]*%", "", plain(text)))
    return share[0] if share else ""


def bare_unit(text: str) -> str:
    """The unit that a cell holds, if it holds nothing else."""
    if (bracket := _BRACKET.fullmatch(plain(text))) and not bracket[1]:
        return bracket[2] or bracket[3] or "-"
    return text if is_unit(text) and not _NAME_LIKE.search(text) else ""


def _split(header: str) -> tuple[tuple[str, ...], str, str]:
    """The names in a header, its unit, and a unit that it may have."""
    names, units = [header], []
    name = plain(header)[:200]
    while (bracket := _BRACKET.fullmatch(name)) and bracket[1]:
        name = bracket[1]
        names.append(name)
        units.append((bracket[2] or bracket[3] or "").strip())
    if units:
        return tuple(names), next(filter(is_unit, units), units[0]), ""
    if (marked := _AFTER_MARK.fullmatch(name)) and is_unit(marked[2]):
        return (header, marked[1]), marked[2], ""
    if (share := _SHARE.search(name)) and (rest := name.replace(share[0], "").strip(" _")):
        return (header, rest), share[0], ""
    if (last := re.fullmatch(r"(.+?)[ _]+([^ _]+)", name)) and is_unit(last[2]):
        return (header,), "", last[2]
    return (header,), "", ""


def table_from(
    grid: CellGrid, start: int, columns: list[Column], fill_merged: Iterable[int] = ()
) -> UserTable:
    """The rows from `start` on that hold anything. Merged cells repeat their value in the columns named."""
    width, filled = len(columns), set(fill_merged)
    for (top, left), (bottom, _) in grid.merged:
        if top >= start and left in filled:
            for row in grid.rows[top + 1 : bottom + 1]:
                row[left] = grid.rows[top][left]
    kept = [
        index for index in range(start, len(grid.rows)) if any(cell is not None for cell in grid.rows[index])
    ]
    rows = [grid.rows[index] for index in kept]
    table = UserTable(
        grid.name, columns, rows, [grid.first_row + index for index in kept], grid.separator, [*grid.notes]
    )
    # A separator too many shifts every later cell of its row into the wrong column.
    even = len({len(row) for row in rows if len(row) > 1}) == 1
    for index, row in enumerate(rows):
        if (
            len(row) > width
            and sum(map(is_number, row))
            and (not even or row[width:] != [None] * (len(row) - width))
        ):
            raise InputError(
                f"{table.place(index)}: the row has {len(row)} cells, but the table has {width} columns. "
                f"Put quotation marks round any cell that holds {grid.separator!r}, or name the extra column."
            )
    if short := [index for index, row in enumerate(rows) if 1 < len(row) < width and not even]:
        table.notes.append(
            f"{table.places(short)}: fewer cells than the header has. The last are taken as blank."
        )
    table.rows = [row if len(row) == width else (row + [None] * width)[:width] for row in rows]
    return table


def table_of_dicts(source: Any) -> UserTable:
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise InputError(
            f"A table is a file's path, a DataFrame or a list of dicts, not {type(source).__name__}."
        )
    if hasattr(source, "keys"):  # One row, as a dict or a Series, or a list for each column.
        source = dict(source)
        by_column = all(
            isinstance(cells, list | tuple) or getattr(cells, "ndim", 0) for cells in source.values()
        )
        source = (
            [dict(zip(source, row, strict=True)) for row in zip_longest(*source.values())]
            if by_column
            else [source]
        )
    dicts = list(islice(source, MAX_ROWS + 1))
    keys: dict[Any, None] = {}
    for number, row in enumerate(dicts, 1):
        if not isinstance(row, Mapping):
            raise InputError(
                f"{IN_MEMORY}, row {number}: a row is a dict of names and values, not {type(row).__name__}."
            )
        keys.update(dict.fromkeys(row))
    check_table_size(IN_MEMORY, len(dicts), len(keys))
    columns = [column_of(index, str(key).strip()) for index, key in enumerate(keys)]
    rows = [[clean(row.get(key)) for key in keys] for row in dicts]
    return UserTable(IN_MEMORY, columns, rows, list(range(1, len(rows) + 1)))
