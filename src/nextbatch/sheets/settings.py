"""Reads the column of one setting: numbers in the spec's unit, or labels."""

import re
from collections import defaultdict
from collections.abc import Sequence

from nextbatch.chemistry.units import Conversion, conversion, spelled
from nextbatch.errors import InputError, did_you_mean
from nextbatch.sheets.cells import Cell, as_text, folded
from nextbatch.sheets.quantities import Noisy, Numbers
from nextbatch.sheets.records import Record, Unread
from nextbatch.sheets.table import Column, Table
from nextbatch.space.spec import Design, Setting

_ROOM_TEMPERATURE = ("rt", "r.t.", "roomtemperature", "roomtemp", "ambient")
_ROOM_CELSIUS = 25.0
_LEFT_OUT = re.compile(r"[-–—/]+|no(ne)?|n/?a|skip(ped)?", re.IGNORECASE)
# For each unit, the others in which people commonly give the same thing.
_MISTAKEN_FOR = {
    "K": {"°C": Conversion(1, 273.15)},
    "°C": {"K": Conversion(1, -273.15)},
    "%": {"fraction": Conversion(100)},
    "wt%": {"fraction": Conversion(100)},
    "at%": {"fraction": Conversion(100)},
    "fraction": {"%": Conversion(0.01)},
    "h": {"min": Conversion(1 / 60)},
}


def check_not_words(cell: Unread, table: Table, index: int, column: Column) -> None:
    """A recipe may be known only roughly, as in `<40 ppm`; anything else that is no number is a mistake."""
    if cell.kind in ("text", "failed"):
        dated = re.match(r"\d{4}-\d\d-\d\d", cell.text)
        hint = " A spreadsheet may have turned what was typed into a date." if dated else ""
        raise InputError(
            f"{table.place(index, column)}: '{cell.text[:80]}' is not a number in this column's unit.{hint}"
        )


def fill_numbers(
    name: str,
    setting: Setting,
    numbers: Numbers,
    column: Column,
    records: Sequence[Record],
    stored: Sequence[Design | None],
) -> None:
    table = numbers.table
    convert = numbers.header_conversion(column, name, setting.unit, setting.column)
    fresh, at_room = [], []
    for index, cell in enumerate(numbers.read(column, setting.unit, convert, keep=setting.skip)):
        if isinstance(cell, Unread):
            unit = setting.unit or column.unit or ""
            if setting.skip is not None and _LEFT_OUT.fullmatch(cell.text):
                cell = setting.skip
            elif folded(cell.text) in _ROOM_TEMPERATURE and (from_celsius := conversion("°C", unit)):
                cell = from_celsius(_ROOM_CELSIUS)
                at_room.append(index)
            else:
                check_not_words(cell, table, index, column)
                records[index].unread[name] = cell
                continue
        if cell is not None:
            value = records[index].design[name] = cell.value if isinstance(cell, Noisy) else cell
            if (
                value not in (setting.skip, (stored[index] or {}).get(name))
                and as_text(table.rows[index][column.index] or 0.0)[-1].isdigit()
            ):
                fresh.append(value)
    if at_room:
        table.notes.append(
            f"{table.places(at_room)}, column {column.shown}: room temperature was taken as {_ROOM_CELSIUS:g} °C."
        )
    if (
        fresh
        and not column.unit
        and (
            column.header in (name, setting.column)
            or not conversion(column.likely_unit or "-", setting.unit or "")
        )
    ):
        _query_unit(name, setting, fresh, table, column)


def _query_unit(name: str, setting: Setting, values: list[float], table: Table, column: Column) -> None:
    """Ask for the unit of a column that has none, if its values fit the spec only in another."""
    allowed = setting.range or setting.values or [float(setting.fixed or 0)]
    low, high = min(allowed), max(allowed)
    margin = 0.02 * (high - low or abs(high))

    def share_inside(convert: Conversion) -> float:
        distinct = set(values)
        return sum(low - margin <= convert(value) <= high + margin for value in distinct) / len(distinct)

    for other, convert in _MISTAKEN_FOR.get(spelled(setting.unit or ""), {}).items():
        if share_inside(Conversion()) <= 0.5 and share_inside(convert) >= 0.9:
            raise InputError(
                f"{table.name}, column {column.shown}: the values ({min(values):g} to {max(values):g}) fit {name} "
                f"({low:g} to {high:g} {setting.unit}) only as {other}. "
                f"Say which in the header: '{column.header} ({other})' or '{column.header} ({setting.unit})'."
            )


def fill_labels(
    name: str, choices: Sequence[str], table: Table, column: Column, records: Sequence[Record]
) -> None:
    """A label that the spec does not list is history all the same: it is kept, and pointed out."""
    by_key = defaultdict(list)
    for choice in choices:
        by_key[label_key(choice)].append(choice)
    labels: dict[Cell, str] = {choice: choice for choice in choices}
    unlisted = defaultdict(list)
    for index, cell in enumerate(table.cells(column)):
        if cell is None:
            continue
        if cell not in labels:
            text = as_text(cell)
            alike = by_key.setdefault(label_key(text), [text])
            labels[cell] = alike[0] if len(alike) == 1 else text
        label = records[index].design[name] = labels[cell]
        if label not in choices and len(choices) > 1:  # Fixed context is expected to have varied.
            unlisted[label].append(index)
    for label, indexes in list(unlisted.items())[:5]:
        table.notes.append(
            f"{table.places(indexes)}, column {column.shown}: '{label[:80]}' is not among the choices of {name}, "
            f"and is kept as a label of its own.{did_you_mean(label, choices)}"
        )
    if len(unlisted) > 5:
        table.notes.append(
            f"{table.name}, column {column.shown}: {len(unlisted) - 5} more labels are not among the choices."
        )


def label_key(label: str) -> str | float:
    """What stays of a label when it is retyped, or when a spreadsheet turns 01 into the number 1."""
    key = folded(label).removesuffix(".")
    return float(key) if re.fullmatch(r"-?\d+(\.\d+)?", key) else key
