"""Settles whether 1,250 and 1.250 are more than a thousand, from the other numbers of the table."""

import re
from functools import cached_property
from statistics import median

from nextbatch.errors import InputError
from nextbatch.sheets.layout.table import Column, UserTable
from nextbatch.sheets.values.cells import Quantity, Written, parse

# Numbers that mean the same everywhere, which are nearly all. 1.234 is not one of them.
PLAIN = re.compile(r"-?(?:\d{1,300}(?:\.(?:\d\d?|\d{4,}))?|0\.\d+)", re.ASCII)


class DecimalMarks:
    def __init__(self, table: UserTable, numeric: list[Column]) -> None:
        self._table, self._numeric = table, numeric
        self._marks: dict[int, set[str]] = {}
        self._sizes: dict[int, float] = {}

    def number(self, written: Written, text: str, index: int, column: Column) -> float:
        if not written.ambiguous:
            return next(iter(written.readings.values()))
        small, large = sorted(written.readings.values(), key=abs)
        marks = self._marks_in(column) or self._table_marks
        semicolons = self._table.separator == ";"
        if not semicolons and marks <= {"."} and "," not in text:
            marks = {"."}
        elif semicolons and not marks and "." not in text:
            marks = {","}
        number = written.readings[next(iter(marks))] if len(marks) == 1 else None
        if number != large and self._among_hundreds(text, column):
            # Only the table's other columns can speak against thousands, and then it is in doubt.
            other_mark = {mark for mark, reading in written.readings.items() if reading == small}
            number = None if self._table_marks == other_mark else large
        if number is None:
            raise InputError(
                f"{self._table.place(index, column)}: '{text}' may mean {small:g} or {large:g}, and the "
                f"other cells do not tell which. Write {small:.4f} or {large:.0f}."
            )
        return number

    def _among_hundreds(self, text: str, column: Column) -> bool:
        """Whether the column's other numbers are whole and large, so that 1.25 would not belong there."""
        # Programs write 1.234 between commas, but never 1.230.
        by_program = self._table.separator == "," and "," not in text and not text.endswith("0")
        if by_program or self._marks_in(column):
            return False
        if column.index not in self._sizes:
            cells = filter(None, self._table.cells(column))
            plain = [float(cell) for cell in cells if isinstance(cell, float) or PLAIN.fullmatch(cell)]
            below = [abs(number) for number in plain if number]
            # Whoever writes 1250 does not also write 1.250 for it.
            self._sizes[column.index] = median(below) if below and max(below) < 1000 else 0
        return self._sizes[column.index] >= 50

    def _marks_in(self, column: Column) -> set[str]:
        """The decimal marks of those numbers in a column that can be read in one way only."""
        if column.index not in self._marks:
            quantities = (
                parse(cell)
                for cell in set(self._table.cells(column))
                if isinstance(cell, str) and not PLAIN.fullmatch(cell)
            )
            marks = {
                mark
                for quantity in quantities
                if isinstance(quantity, Quantity)
                for written in (quantity.value, quantity.noise)
                if written and len(written.readings) == 1
                for mark in written.readings
            }
            if any(
                isinstance(cell, str) and "." in cell and PLAIN.fullmatch(cell)
                for cell in self._table.cells(column)
            ):
                marks.add(".")
            self._marks[column.index] = marks
        return self._marks[column.index]

    @cached_property
    def _table_marks(self) -> set[str]:
        marks = set().union(*map(self._marks_in, self._numeric))
        # In a file separated by commas, one cell typed with a decimal comma does not speak for other columns.
        return marks | {"."} if marks and self._table.separator == "," else marks
