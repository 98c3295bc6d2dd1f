"""Reads the standard deviations that stand in a column of their own, such as `YS sd` beside `YS`."""

from collections.abc import Sequence
from decimal import Decimal

from nextbatch.chemistry.units import Conversion, is_unit, spelled, tidy
from nextbatch.errors import InputError
from nextbatch.sheets.layout.matching import Matches
from nextbatch.sheets.layout.table import Column
from nextbatch.sheets.records import Proposed, Record
from nextbatch.sheets.values.quantities import Numbers, Read
from nextbatch.spec.sections import Target


def fill_deviations(
    name: str,
    target: Target,
    numbers: Numbers,
    matches: Matches,
    convert: Conversion,
    records: Sequence[Record],
    proposed: Sequence[Proposed | None],
) -> None:
    """`convert` is that of the target's own column. A `± 14` in the result's cell comes first."""
    table, measured = numbers.table, matches.columns[name]
    for column in matches.deviations.get(name, ()):
        stated = column.unit if column.unit and is_unit(column.unit) else ""
        relative = spelled(stated) == "%" and "%" not in spelled(target.unit or measured.unit or "")
        if relative:
            cells = numbers.read(column, "%")
        else:
            own = numbers.header_conversion(column, name, target.unit, None) if stated else convert
            cells = numbers.read(column, target.unit, own._replace(offset=0.0))
        ours = _of_predictions(name, column, cells, numbers, matches, proposed)
        taken = False
        for index, (record, cell) in enumerate(zip(records, cells, strict=True)):
            if not isinstance(cell, float) or index in ours or name in record.noise:
                continue
            if cell < 0:
                raise InputError(f"{table.place(index, column)}: a standard deviation cannot be negative.")
            if not relative or name in record.results:
                record.noise[name] = tidy(abs(record.results[name]) * cell / 100) if relative else cell
                taken = True
        if taken:
            table.notes.append(
                f"{table.name}, column {column.shown}: read as the standard deviation of {name}."
            )


def _of_predictions(
    name: str,
    column: Column,
    cells: Sequence[Read],
    numbers: Numbers,
    matches: Matches,
    proposed: Sequence[Proposed | None],
) -> set[int]:
    """The rows in which `YS_sd` is a prediction's, as in a batch, and has not been typed over."""
    # A batch from before the target was renamed has its old name.
    stems = (name, *matches.columns[name].names)
    if not (stem := next((stem for stem in stems if f"{stem}_sd" in column.names), None)):
        return set()
    beside = next((each for each in matches.free if f"{stem}_pred" in each.names), None)
    means = Numbers(numbers.table, [beside]).read(beside, None) if beside else [None] * len(cells)
    return {
        index
        for index, (sd, mean, said) in enumerate(zip(cells, means, proposed, strict=True))
        if _was_said(sd, said, f"{name}_sd")
        or (mean is not None and not _was_said(mean, said, f"{name}_pred"))
    }


def _was_said(cell: Read, said: Proposed | None, key: str) -> bool:
    return any(_shows(cell, value) for value in (said or {}).get(key, ()))


def _shows(cell: Read, value: object) -> bool:
    """Whether a cell is this value, to as many decimals as it has."""
    if not isinstance(cell, float) or not isinstance(value, float):
        return False
    last_digit = 10.0 ** min(0, int(Decimal(repr(cell)).normalize().as_tuple().exponent))
    return abs(cell - value) <= last_digit / 2 + 1e-12 * abs(value)
