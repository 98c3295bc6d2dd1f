"""Which rows of a grid could be its header, with the rows of groups, units or replicates around them."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest

from nextbatch.chemistry.units import is_unit
from nextbatch.sheets.files.grids import CellGrid
from nextbatch.sheets.layout.table import NO_UNIT, Column, bare_unit, column_of, share_in
from nextbatch.sheets.values.cells import Cell, Quantity, as_text, is_number, is_words, parse

_ROWS_SEARCHED = 100


def header_candidates(grid: CellGrid) -> Iterator[tuple[int, list[Column]]]:
    """For each row that could be the header: the index of the first row of data, and the columns."""
    for index, row in enumerate(grid.rows[:_ROWS_SEARCHED]):
        if not any(isinstance(cell, str) and not is_number(cell) for cell in row):
            continue
        above = grid.rows[index - 1] if index and not any(map(is_number, grid.rows[index - 1])) else []
        start, below = _rows_under(grid, index)
        titled = [position for position, cell in enumerate(above) if cell is not None]
        first = next(position for position, cell in enumerate(row) if cell is not None)
        is_title = len(titled) == 1 and titled[0] == first and len(row) - row.count(None) > 1
        columns, group = [], ""
        for position, cells in enumerate(zip_longest(row, above, below)):
            header, over, under = ("" if cell is None else as_text(cell) for cell in cells)
            group = over or group
            if is_title:  # It names no column, and its unit counts only if it is that of a composition.
                over, group = "", share_in(group)
            columns.append(column_of(position, header, over, group, under))
        near = range(start, min(start + 4, len(grid.rows)))  # A remark or an empty row may come between.
        counted = next((at for at in near if len(grid.rows[at]) - grid.rows[at].count(None) > 1), None)
        replicates = {} if counted is None else _numbered_replicates(row, grid.rows[counted])
        groups = list(columns)
        for position, (first, number) in replicates.items():
            name, unit = groups[first].names[-1], groups[first].unit or ""
            columns[position : position + 1] = [column_of(position, f"{name} {number}", unit=unit)]
        yield counted + 1 if replicates and counted else start, columns


def _rows_under(grid: CellGrid, header: int) -> tuple[int, list[Cell]]:
    """Where the data start, after any rows of units, symbols or types. Also gives the row of units."""
    start, units = header + 1, list[Cell]()
    while start < min(len(grid.rows), header + 5):
        if _numbered_replicates(grid.rows[header], grid.rows[start]):
            break
        if not units and _is_of_units(grid, header, start):
            units = grid.rows[start]
        elif not _describes_columns(grid.rows[start], grid.rows[start + 1 : start + 6]):
            break
        start += 1
    return start, units


def _is_of_units(grid: CellGrid, header: int, position: int) -> bool:
    """Whether a row is part of the header, rather than an experiment that has no number yet."""
    row = grid.rows[position]
    texts = {index: str(cell) for index, cell in enumerate(row) if cell not in (None, "-", "–", "/")}
    if not texts or not all(is_words(row[index]) for index in texts):
        return False
    later = grid.rows[position + 1 : position + 30]

    def is_unit_cell(index: int) -> bool:
        text, below = (
            texts[index],
            [each[index] for each in later if index < len(each) and each[index] is not None],
        )
        if any(map(is_number, below)):
            return is_unit(text) or text[0] in "([" or "/" in text or bool(NO_UNIT.fullmatch(text))
        return bool(bare_unit(text)) and (text[0] in "([" or not any(map(is_words, below)))

    units = list(filter(is_unit_cell, texts))
    numbered = any(re.search(r"\d$", text) for index, text in texts.items() if index not in units)  # An id.
    named = grid.rows[header]
    return 2 * len(units) >= len(texts) and not numbered and all(named[i : i + 1] != [None] for i in units)


def _describes_columns(row: list[Cell], later: list[list[Cell]]) -> bool:
    """Whether a row has words over columns of numbers: over three, or one word over two, as DATA, DATA."""
    if any(map(is_number, row)) or not later:
        return False
    over_numbers = [mark for mark, *cells in zip_longest(row, *later) if any(map(is_number, cells))]
    words = Counter(filter(is_words, over_numbers))
    is_id = any(isinstance(cell, str) and re.search(r"[-_ ]\d+", cell) for cell in row[:1])
    return not is_id and (words.total() > 2 or (words.total() > len(words) and all(map(is_words, row))))


def _numbered_replicates(row: list[Cell], below: list[Cell]) -> dict[int, tuple[int, int]]:
    """For a row of 1, 2, 3 under one header: by position, the position of that header and the number."""
    found: dict[int, tuple[int, int]] = {}
    for position, (header, cell) in enumerate(zip_longest(row, below)):
        if cell is None:
            continue
        first, number = (position, 0) if header is not None else found.get(position - 1, (position, -1))
        if _count_in(cell) != number + 1:
            return {}
        found[position] = first, number + 1
    return found if any(number > 1 for _, number in found.values()) else {}


def _count_in(cell: float | str) -> float | None:
    """The 2 of `2`, `2.0` or `Run 2`."""
    read = parse(re.sub(r"^[^\d+-]+", "", as_text(cell)))
    return min(read.value.readings.values()) if isinstance(read, Quantity) and not read.unit else None
