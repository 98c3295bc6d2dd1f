"""Reads a column of numbers into one unit."""

import re
from typing import NamedTuple

from nextbatch.chemistry.units import SAME, SHARES, Conversion, conversion, is_unit, spelled, tidy
from nextbatch.errors import InputError
from nextbatch.limits import MAX_NUMBER
from nextbatch.sheets.layout.table import Column, UserTable
from nextbatch.sheets.records import Unread
from nextbatch.sheets.values.bounds import between, bounds_of, ends
from nextbatch.sheets.values.cells import Cell, Quantity, parse
from nextbatch.sheets.values.marks import PLAIN, DecimalMarks

_DIFFERENCE = re.compile(
    r"hysteres|delta|Δ|differ|\brise|span|width|(under|super)(cool|heat)|^dT", re.IGNORECASE
)


class Noisy(NamedTuple):
    value: float
    noise: float


Read = float | Noisy | Unread | None


def _too_large(cell: Read) -> bool:
    if isinstance(cell, Noisy):
        return max(map(abs, cell)) > MAX_NUMBER
    return isinstance(cell, float) and abs(cell) > MAX_NUMBER


class Numbers:
    """The reader of one table's numbers. It knows the table's decimal mark."""

    def __init__(self, table: UserTable, numeric: list[Column]) -> None:
        self.table = table
        self._marks = DecimalMarks(table, numeric)
        self._typed_units: dict[int, str] = {}
        self._differences: set[int] = set()  # Columns in which a temperature has no offset.

    def stated_unit(self, column: Column, name: str) -> str | None:
        """The unit that a column's header gives, or else the first that is typed in one of its cells."""
        if (unit := column.unit_beside(name)) and is_unit(unit):
            return unit
        texts = (
            cell for cell in self.table.cells(column) if isinstance(cell, str) and not cell[-1].isdigit()
        )
        return next(
            (read.unit for read in map(parse, texts) if isinstance(read, Quantity) and read.unit), None
        )

    def header_conversion(self, column: Column, name: str, unit: str | None, named: str | None) -> Conversion:
        """From the header's unit to the spec's. `named` is the header that the spec gives, if any."""
        stated = column.unit_beside(name)
        if _DIFFERENCE.search(name + column.header):
            self._differences.add(column.index)
        if not unit or not (stated or column.likely_unit):
            return SAME
        # In a header that is wanted whole, as "T_C" may be for a Curie point, the last word is no unit.
        whole = column.header in (name, named) and column.header.endswith(column.likely_unit or "")
        of_mixture = SHARES.get(spelled(column.likely_unit or ""), (None,))[0]
        source = stated or (None if whole or of_mixture else column.likely_unit)
        convert = conversion(source, unit) if source else SAME
        if convert is None:
            if not stated or (column.header == named and not is_unit(stated)):
                return SAME
            remark = (
                "" if is_unit(stated) else f' If it is no unit, add column = "{column.header}" to the spec.'
            )
            raise InputError(
                f"{self.table.name}, column {column.shown}: '{stated}' cannot be converted to {unit}, "
                f"the unit of {name} in the spec.{remark}"
            )
        if convert != SAME:
            how = ", as a difference" if convert.offset and column.index in self._differences else ""
            self.table.notes.append(
                f"{self.table.name}, column {column.shown}: converted from {source} to {unit}{how}."
            )
            return convert._replace(offset=0.0) if how else convert
        return SAME

    def read(
        self, column: Column, unit: str | None, convert: Conversion = SAME, keep: float | None = None
    ) -> list[Read]:
        """Every cell in `unit`. `keep` is the code for a step left out, which no conversion touches."""
        values: list[Read] = []
        seen: dict[Cell, Read] = {None: None}
        for index, cell in enumerate(self.table.cells(column)):
            if cell not in seen:
                assert cell is not None
                number = float(cell) if isinstance(cell, float) or PLAIN.fullmatch(cell) else None
                if number is None:
                    seen[cell] = self.read_text(str(cell), index, column, unit, convert)
                else:
                    seen[cell] = number if number == keep else convert(number)
                if (
                    keep is not None
                    and number is None
                    and seen[cell] == convert(keep)
                    and str(cell)[-1].isdigit()
                ):
                    seen[cell] = keep
                if _too_large(seen[cell]):
                    raise InputError(
                        f"{self.table.place(index, column)}: {cell} is beyond the limit of {MAX_NUMBER:g}. "
                        "If it stands for no result, leave the cell blank or write `failed`."
                    )
            values.append(seen[cell])
        return values

    def read_text(self, text: str, index: int, column: Column, unit: str | None, convert: Conversion) -> Read:
        quantity = parse(text)
        if isinstance(quantity, Unread):
            if quantity.kind in ("bound", "range"):
                return self._bounded(quantity, index, column, unit, convert)
            return self._in_own_unit(quantity, index, column, unit, convert)
        value = self._marks.number(quantity.value, text, index, column)
        noise = self._marks.number(quantity.noise, text, index, column) if quantity.noise else None
        if noise and quantity.relative and spelled(unit or column.unit or "")[-1:] != "%":
            noise = tidy(abs(value) * noise / 100)
        if quantity.unit:
            typed = self._typed_conversion(quantity.unit, index, column, unit or column.unit, convert)
            if typed is None:
                return Unread(text, "text")
            convert = typed._replace(offset=0.0) if column.index in self._differences else typed
        return convert(value) if noise is None else Noisy(convert(value), convert._replace(offset=0.0)(noise))

    def _bounded(
        self, unread: Unread, index: int, column: Column, unit: str | None, convert: Conversion
    ) -> Unread:
        """A bound is stored as text: reword it where only its table shows its unit or decimal mark."""
        read = {
            side: self.read_text(end, index, column, unit, convert) for side, end in ends(unread.text).items()
        }
        values = {side: value for side, value in read.items() if isinstance(value, float)}
        if not values or len(values) < len(read) or between(values) == bounds_of(unread.text, unit):
            return unread
        return unread._replace(text=str(between(values)))

    def _in_own_unit(
        self, unread: Unread, index: int, column: Column, unit: str | None, convert: Conversion
    ) -> Read:
        """A number followed by the header's own unit, however rare, is a number."""
        for own, to_spec in ((column.unit, convert), (unit, SAME)):
            bare = unread.text.removesuffix(own).strip() if own else unread.text
            if bare != unread.text and isinstance(parse(bare), Quantity):
                return self.read_text(bare, index, column, unit, to_spec)
        return unread

    def _typed_conversion(
        self, typed: str, index: int, column: Column, unit: str | None, by_header: Conversion
    ) -> Conversion | None:
        if column.unit and spelled(typed) == spelled(column.unit):
            return by_header
        if unit:
            return conversion(typed, unit)
        first = self._typed_units.setdefault(column.index, typed)
        if spelled(first) != spelled(typed):
            raise InputError(
                f"{self.table.place(index, column)}: the column mixes {first} and {typed}. "
                "Give it a unit in the spec, and both are converted."
            )
        return SAME
