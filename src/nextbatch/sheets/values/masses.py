"""Reads a mixture that a table gives only by weight: in grams, or in parts per hundred of resin."""

from collections.abc import Collection, Sequence

from nextbatch.chemistry.units import SHARES, conversion, tidy
from nextbatch.errors import InputError
from nextbatch.sheets.layout.gaps import no_column
from nextbatch.sheets.layout.matching import Matches
from nextbatch.sheets.layout.table import UserTable
from nextbatch.sheets.records import Record
from nextbatch.sheets.values.cells import is_nothing
from nextbatch.sheets.values.foreign import foreign_rows
from nextbatch.sheets.values.quantities import Noisy, Numbers
from nextbatch.sheets.values.settings import check_not_words
from nextbatch.sheets.values.shares import rebased
from nextbatch.spec.schema import Spec


def fill_masses(
    name: str,
    spec: Spec,
    table: UserTable,
    matches: Matches,
    records: Sequence[Record],
    planned: Collection[int],
) -> dict[int, str]:
    """Adds each row's shares to its record, but for the `planned` rows. Returns the rows to leave out."""
    mixture, columns = spec.mixtures[name], matches.masses[name]
    if len(planned) == len(records):
        return {}
    if absent := [part for part, (_, most) in mixture.parts.items() if most and part not in columns]:
        raise InputError(f"{table.name}: {no_column(absent[0], matches.free)} Without it there is no total.")
    numbers, first = Numbers(table, list(columns.values())), next(iter(columns.values()))
    cells = {}
    for part, column in columns.items():
        if not (convert := conversion(column.unit or "", first.unit or "")):
            raise InputError(
                f"{table.name}: columns {first.shown} and {column.shown} give one mixture in two units."
            )
        cells[part] = numbers.read(column, first.unit, convert)

    counted = SHARES[mixture.unit][0] or "wt%"
    totals = [0.0] * len(records)
    for index, record in enumerate(records):
        masses = dict.fromkeys(mixture.parts, 0.0)
        for part, column in columns.items() if index not in planned else ():
            if isinstance(cell := cells[part][index], float | Noisy):
                masses[part] = cell if isinstance(cell, float) else cell.value
                if masses[part] < 0:
                    raise InputError(f"{table.place(index, column)}: an amount cannot be negative.")
            elif cell and not is_nothing(cell.text):
                check_not_words(cell, table, index, column)
                record.unread[part] = cell
        totals[index] = sum(masses.values())
        if totals[index] and record.unread.keys().isdisjoint(masses):  # One unknown mass hides every share.
            percent = {part: 100 * mass / totals[index] for part, mass in masses.items()}
            if counted != "wt%":
                percent = rebased(percent, "wt%", counted, f"{table.name}, mixture '{name}'")
            record.design |= {part: tidy(share * mixture.total / 100) for part, share in percent.items()}
    table.notes.append(
        f"{table.name}: {name} was converted from {first.unit} to {counted}, by each row's total."
    )
    return foreign_rows(name, mixture, table, list(columns.values()), matches.strangers(spec), totals)
