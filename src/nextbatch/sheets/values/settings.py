"""Reads the column of one setting: numbers in the spec's unit, or labels."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from nextbatch.chemistry.units import SAME, Conversion, conversion, spelled
from nextbatch.errors import InputError, did_you_mean
from nextbatch.sheets.layout.table import Column, UserTable
from nextbatch.sheets.records import Record, Unread
from nextbatch.sheets.values.cells import Cell, as_text, folded
from nextbatch.sheets.values.quantities import Noisy, Numbers
from nextbatch.spec.schema import Design
from nextbatch.spec.sections import Setting

_ROOM = ("rt", "r.t.", "roomtemperature", "roomtemp", "ambient")
ROOM_CELSIUS = 25.0
_FURNACE_DRIFT = 30.0  # Kelvins. So little outside a range is no sign of another unit.
_LEFT_OUT = re.compile(r"[-–—/]+|no(ne)?|n/?a|skip(ped)?", re.IGNORECASE)
# For each unit, the others in which people commonly give the same thing.
_MISTAKEN_FOR = {
    "K": {"°C": Conversion(1, 273.15)},
    "°C": {"K": Conversion(1, -273.15)},
    "%": {"fraction": Conversion(100)},
    "wt%": {"fraction": Conversion(100)},
    "at%": {"fraction": Conversion(100)},
    "fraction": {"%": Conversion(0.01)},
}


def is_room_temperature(text: str) -> bool:
    return folded(text) in _ROOM


def check_not_words(cell: Unread, table: UserTable, index: int, column: Column) -> None:
    """A recipe may be known only roughly, as in `<40 ppm`; anything else that is no number is a mistake."""
    if cell.kind in ("text", "failed") and not table.lenient:
        dated = re.match(r"\d{4}-\d\d-\d\d", cell.text)
        hint = " A spreadsheet may have turned what was typed into a date." if dated else ""
        raise InputError(
            f"{table.place(index, column)}: '{cell.text[:80]}' is not a number in this column's unit.{hint}"
        )


def fill_settings(
    settings: Mapping[str, Setting],
    numbers: Numbers,
    columns: Mapping[str, Column],
    records: Sequence[Record],
    stored: Sequence[Design | None],
) -> None:
    for name, setting in settings.items():
        if name in columns and setting.labels:
            _fill_labels(name, setting, numbers.table, columns[name], records)
        elif name in columns:
            _fill_numbers(name, setting, numbers, columns[name], records, stored)


def renew_labels(
    settings: Mapping[str, Setting],
    table: UserTable,
    columns: Mapping[str, Column],
    old_labels: Mapping[str, Mapping[str, str]],
) -> None:
    """Puts today's label in each cell that has a former one, unless the spec lists that one again."""
    for name in old_labels.keys() & settings.keys() & columns.keys():
        listed, at = settings[name].labels or [], columns[name].index
        keys = {label_key(label) for label in listed}
        former = {label_key(old): new for old, new in old_labels[name].items()}
        for row in table.rows:
            if (cell := row[at]) is not None and (key := label_key(as_text(cell))) not in keys:
                row[at] = former.get(key, cell)


def _fill_numbers(
    name: str,
    setting: Setting,
    numbers: Numbers,
    column: Column,
    records: Sequence[Record],
    stored: Sequence[Design | None],
) -> None:
    table = numbers.table
    convert = numbers.header_conversion(column, name, setting.unit, setting.column)
    unit_stated = column.unit or (column.likely_unit and conversion(column.likely_unit, setting.unit or ""))
    doubtful, at_room = set(), []
    for index, cell in enumerate(numbers.read(column, setting.unit, convert, keep=setting.skip)):
        record = records[index]
        if isinstance(cell, float | Noisy):
            value = record.design[name] = cell if isinstance(cell, float) else cell.value
            if (
                not unit_stated
                and value != setting.skip
                and _is_news(table, index, column, value, stored, name)
            ):
                doubtful.add(value)
        elif cell is None:
            continue
        elif setting.skip is not None and _LEFT_OUT.fullmatch(cell.text):
            record.design[name] = setting.skip
        elif setting.when and _LEFT_OUT.fullmatch(cell.text):
            continue
        elif is_room_temperature(cell.text) and (warm := conversion("°C", setting.unit or column.unit or "")):
            record.design[name] = warm(ROOM_CELSIUS)
            at_room.append(index)
        else:
            check_not_words(cell, table, index, column)
            record.unread[name] = cell
    if at_room:
        taken = f"room temperature was taken as {ROOM_CELSIUS:g} °C"
        table.notes.append(f"{table.places(at_room)}, column {column.shown}: {taken}.")
    if doubtful and setting.unit:
        _query_unit(name, setting, doubtful, table, column)


def _is_news(
    table: UserTable, index: int, column: Column, value: float, stored: Sequence[Design | None], name: str
) -> bool:
    """Whether a number says nothing of its unit: none is typed after it, and it is not near the plan."""
    cell, planned = table.rows[index][column.index], (stored[index] or {}).get(name)
    near_plan = isinstance(planned, float | int) and abs(value - planned) <= 0.1 * abs(planned)
    return not near_plan and (isinstance(cell, float) or str(cell)[-1].isdigit())


def _query_unit(name: str, setting: Setting, values: set[float], table: UserTable, column: Column) -> None:
    """Ask for the unit of a column that has none, if its values fit the spec only in another."""
    allowed = setting.range or setting.values or [float(setting.fixed or 0)]
    low, high = min(allowed), max(allowed)

    def share_inside(convert: Conversion, margin: float) -> float:
        return sum(low - margin <= convert(value) <= high + margin for value in values) / len(values)

    margin = 0.02 * (high - low or abs(high))
    for other, convert in _MISTAKEN_FOR.get(spelled(setting.unit or ""), {}).items():
        outside = share_inside(SAME, _FURNACE_DRIFT if convert.offset else 0) <= 0.5
        # 0.2 and 0.7 lie within 0 to 95 %, but all short of its first step.
        within_first_step = len(values - {0}) > 1 and max(values) <= 1 < (setting.step or 0)
        if (outside or within_first_step) and share_inside(convert, margin) >= 0.9:
            raise InputError(
                f"{table.name}, column {column.shown}: the values ({min(values):g} to {max(values):g}) fit "
                f"{name} ({low:g} to {high:g} {setting.unit}) only as {other}. "
                f"Say which in the header: '{column.header} ({other})' or '{column.header} ({setting.unit})'."
            )


def _fill_labels(
    name: str, setting: Setting, table: UserTable, column: Column, records: Sequence[Record]
) -> None:
    """A label that the spec does not list is history all the same: it is kept, and pointed out."""
    choices, by_key = setting.labels or [], defaultdict(list)
    for choice in choices:
        by_key[label_key(choice)].append(choice)
    labels: dict[Cell, str] = {choice: choice for choice in choices}
    unlisted = defaultdict(list)
    for index, cell in enumerate(table.cells(column)):
        if cell is None or (setting.when and cell not in choices and _LEFT_OUT.fullmatch(as_text(cell))):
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
            f"{table.places(indexes)}, column {column.shown}: '{label[:80]}' is not among the choices of "
            f"{name}, and is kept as a label of its own.{did_you_mean(label, choices)}"
        )
    if len(unlisted) > 5:
        table.notes.append(
            f"{table.name}, column {column.shown}: {len(unlisted) - 5} more labels are not among the choices."
        )


def label_key(label: str) -> str | float:
    """What stays of a label when it is retyped, or when a spreadsheet turns 01 into the number 1."""
    key = folded(label).removesuffix(".").removeprefix("'")
    return float(key) if re.fullmatch(r"-?\d+(\.\d+)?", key) else key
