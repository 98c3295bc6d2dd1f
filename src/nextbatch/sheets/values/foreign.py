"""Ingredients that a table gives and the spec's mixture lacks. A row that holds one is another material."""

from collections.abc import Collection, Sequence

from nextbatch.chemistry.elements import is_element
from nextbatch.chemistry.units import SHARES, is_mass, spelled
from nextbatch.digits import listed
from nextbatch.sheets.layout.table import Column, UserTable
from nextbatch.sheets.values.quantities import Numbers
from nextbatch.spec.sections import Mixture

_IMPURITY = 0.001  # Of the total: so little is what an analysis finds in any melt.
# Away from the other elements these rather mean a number, a roughness, a power or a voltage.
_ALSO_SYMBOLS = {"No", "Ra", "Re", "Tc", "Tm", "Th", "As", "Pr", "Es", "Ar", *"BFHIKNOPSUVWY"}


def share_unit(column: Column) -> str | None:
    units = (spelled(column.unit or ""), spelled(column.likely_unit or ""))
    return next((unit for unit in units if unit in SHARES), None)


def element_columns(columns: Sequence[Column], among: Collection[int]) -> list[Column]:
    """The columns that give an element's amount, given that those at the positions `among` do."""
    named = [
        column
        for column in columns
        if (not column.unit or share_unit(column) or is_mass(column.unit)) and is_element(column.names[-1])
    ]
    reached = set(among)
    for column in (*named, *reversed(named)):
        beside = column.index - 1 in reached or column.index + 1 in reached
        if beside or column.unit or column.names[-1] not in _ALSO_SYMBOLS:
            reached.add(column.index)
    return [column for column in named if column.index in reached]


def foreign_rows(
    name: str,
    mixture: Mixture,
    table: UserTable,
    parts: Sequence[Column],
    free: Sequence[Column],
    totals: Sequence[float],
) -> dict[int, str]:
    """The rows to leave out, each with the reason. `totals` gives each row's whole, in the columns' unit."""
    positions, unit = [column.index for column in parts], parts[0].unit
    others = element_columns(free, positions) if free and all(map(is_element, mixture.parts)) else []
    between = range(min(positions), max(positions))
    others += [
        each for each in free if unit and each.unit == unit and each.index in between and each not in others
    ]
    others = [column for column in others if is_mass(column.unit) == is_mass(unit)]
    numbers = Numbers(table, [*parts, *others])
    found: dict[int, list[Column]] = {}
    for column in others:
        scale = min(1, SHARES[share_unit(column) or "%"][1])  # For ppm beside percent.
        amounts = [cell * scale if isinstance(cell, float) else 0 for cell in numbers.read(column, None)]
        if is_mass(unit) or all(0 <= amount <= total for amount, total in zip(amounts, totals, strict=True)):
            for index, amount in enumerate(amounts):
                if amount > _IMPURITY * totals[index] > 0:
                    found.setdefault(index, []).append(column)
    shown = (
        listed(column.shown for column in others if any(column in row for row in found.values()))
        if found
        else ""
    )
    if found and mixture.off_total in ("keep", "rescale"):
        table.notes.append(f"{table.places(sorted(found))}: the amounts of {shown} do not count in {name}.")
        return {}
    return dict.fromkeys(
        found,
        f"there is an ingredient that is not a part of {name}: see {shown}. To take such rows in, add it "
        f'to the parts, with [0, 0] if it is not to be proposed, or set off_total = "keep"',
    )
