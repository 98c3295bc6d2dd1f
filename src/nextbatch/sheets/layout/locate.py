"""Finds the table in a source: the sheet, the header row and the columns that fit a spec best."""

from collections.abc import Mapping
from itertools import product
from os import PathLike
from typing import Any, NamedTuple

from nextbatch.errors import InputError, did_you_mean
from nextbatch.limits import MAX_COLUMNS
from nextbatch.sheets.files.grids import CellGrid, file_grids, frame_grid
from nextbatch.sheets.layout.gaps import no_column
from nextbatch.sheets.layout.headers import header_candidates
from nextbatch.sheets.layout.matching import Matches, match_columns
from nextbatch.sheets.layout.table import (
    Column,
    UserTable,
    column_of,
    table_from,
    table_of_dicts,
)
from nextbatch.sheets.records import Source, Upload
from nextbatch.sheets.values.cells import as_text, clean, is_number, is_words
from nextbatch.spec.schema import Spec


class _Fit(NamedTuple):
    grid: CellGrid
    start: int
    columns: list[Column]
    matches: Matches

    @property
    def rank(self) -> tuple[bool, float]:
        has_rows = any(cell is not None for row in self.grid.rows[self.start :] for cell in row)
        return has_rows and self.matches.score > 0, self.matches.score


def grids_of(source: Source, sheet: str | None, encoding: str | None) -> list[CellGrid] | None:
    """None for a list of dicts, whose header needs no finding."""
    if isinstance(source, str | PathLike | Upload):
        return file_grids(source, sheet, encoding)
    return [frame_grid(source)] if hasattr(source, "itertuples") else None


def locate(source: Source, spec: Spec, sheet: str | None, encoding: str | None) -> tuple[UserTable, Matches]:
    if (grids := grids_of(source, sheet, encoding)) is not None:
        table, matches = _best_table(grids, spec)
    else:
        table = table_of_dicts(source)
        matches = match_columns(table.columns, spec)
        if table.columns and matches.score == 0:
            raise InputError(f"{table.name}: {no_column(spec.variables[0], table.columns)}")
    for name, columns in matches.ambiguous.items():
        shown = " and ".join(f"{column.shown} (column {column.index + 1})" for column in columns[:3])
        raise InputError(f"{table.name}: {shown} each fit '{name}'. Rename one, or give the spec its column.")
    return table, matches


def add_columns(table: UserTable, matches: Matches, spec: Spec, values: Mapping[str, Any]) -> None:
    """Gives every row these values, in columns that the table lacks."""
    for name, value in values.items():
        if name not in spec.variables:
            raise InputError(
                f"'{name}' is not a variable, so it cannot be set.{did_you_mean(name, spec.variables)}"
            )
        if name in matches.columns:
            raise InputError(
                f"{table.name}: {name} cannot be set, since column {matches.columns[name].shown} gives it."
            )
        matches.columns[name] = Column(len(table.columns), name, (name,), spec.units[name])
        table.columns = [*table.columns, matches.columns[name]]
        table.rows = [[*row, clean(value)] for row in table.rows]


def _best_table(grids: list[CellGrid], spec: Spec) -> tuple[UserTable, Matches]:
    fits = _fits(grids, spec)
    best = fits[0]
    if best.matches.score == 0 and best.grid.rows:
        raise InputError(_no_header_message(best.grid, spec))
    others = [fit for fit in fits[1:] if fit.rank[0] and fit.matches.score > 1]
    if rivals := [f"'{fit.grid.sheet}'" for fit in others if _as_good(fit.matches, best.matches, spec)]:
        raise InputError(
            f"{best.grid.name}: sheet{'s' * (len(rivals) > 1)} {', '.join(rivals)} could as well be meant. "
            "Choose one with --sheet NAME; each can be told in turn."
        )
    # A recipe merged over its replicates belongs to each of them. A merged result was measured once.
    results = {best.matches.columns[name].index for name in spec.measured if name in best.matches.columns}
    results |= {column.index for columns in best.matches.replicates.values() for column in columns}
    table = table_from(best.grid, best.start, best.columns, set(range(len(best.columns))) - results)
    table.notes += [
        f"{fit.grid.name}: not read, though it has some of the columns. See --sheet." for fit in others
    ]
    return table, best.matches


def _as_good(rival: Matches, best: Matches, spec: Spec) -> bool:
    """Whether a sheet holds results with all that tells whose they are."""
    whose = "id" in rival.own or rival.columns.keys() >= best.columns.keys() - spec.measured.keys()
    return rival.score == best.score or (whose and not rival.columns.keys().isdisjoint(spec.measured))


def _fits(grids: list[CellGrid], spec: Spec) -> list[_Fit]:
    """The best header of each grid, best first. If the names run down a column, the grid is turned."""
    fits = [_best_fit(grid, spec) for grid in grids]
    upright = max(fit.matches.score for fit in fits)
    if upright <= len(spec.units) / 2 and not spec.header:
        sides = (_side_with_names(grid, spec, upright) for grid in grids if len(grid.rows) <= MAX_COLUMNS)
        turned = [_best_fit(side.transposed(), spec) for side in sides if side]
        if any(fit.matches.score > upright for fit in turned):
            fits = turned
    return sorted(fits, key=lambda fit: fit.rank, reverse=True)


def _side_with_names(grid: CellGrid, spec: Spec, upright: float) -> CellGrid | None:
    """The side, if any, from which one of the first columns names clearly more than the best row does."""
    for side, position in product(grid.sides(), range(3)):
        cells = dict.fromkeys(row[position] for row in side.rows if position < len(row))
        columns = [column_of(index, str(cell)) for index, cell in enumerate(cells) if is_words(cell)]
        if match_columns(columns, spec).score >= max(2, upright + 1):
            return side
    return None


def _best_fit(grid: CellGrid, spec: Spec) -> _Fit:
    best = _Fit(grid, 0, [], Matches())
    for start, columns in header_candidates(grid):
        matches = match_columns(columns, spec)
        if matches.score > best.matches.score:
            best = _Fit(grid, start, columns, matches)
        if best.matches.score > len(spec.units) / 2 and start > best.start + 1:
            break
    if best.matches.score == 0 and spec.header:
        columns = [column_of(index, name) for index, name in enumerate(spec.header)]
        if (width := max(map(len, grid.rows), default=0)) < len(columns):
            raise InputError(
                f"{grid.name}: the spec's header names {len(columns)} columns, but the table has {width}."
            )
        return _Fit(grid, 0, columns, match_columns(columns, spec))
    return best


def _no_header_message(grid: CellGrid, spec: Spec) -> str:
    widest = max(grid.rows[:100], key=lambda row: sum(cell is not None for cell in row))
    cells = ", ".join(f"'{as_text(cell)[:30]}'" for cell in widest[:8] if cell is not None)
    hint = (
        "If the table has no header, list its columns at the top of the spec: header = [...]."
        if any(map(is_number, widest))
        else "Rename the columns, or give each name its column in the spec."
    )
    return (
        f"{grid.name}: no row names a column of the spec ({', '.join(list(spec.units)[:8])}). "
        f"Row {grid.first_row + grid.rows.index(widest)} holds {cells or 'nothing'}. {hint}"
    )
