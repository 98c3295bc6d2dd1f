"""Reads what was really weighed, from the columns of grams and wt% that a batch sheet has."""

from collections.abc import Mapping, Sequence

import numpy as np

from nextbatch.chemistry.units import spelled
from nextbatch.errors import InputError
from nextbatch.sheets.layout.matching import Matches
from nextbatch.sheets.layout.table import Column, UserTable
from nextbatch.sheets.records import Proposed, Record
from nextbatch.sheets.values.quantities import Numbers, Read
from nextbatch.space.weighing import Blend, Weighing
from nextbatch.spec.schema import Spec

_LARGEST_SLIP = 10.0  # In wt%. A part further from its plan was more likely mistyped than misweighed.


def fill_weighed(
    table: UserTable,
    matches: Matches,
    spec: Spec,
    records: Sequence[Record],
    proposed: Sequence[Proposed | None],
) -> None:
    """Grams or wt% that were typed over are the recipe, unless the amounts in the spec's unit were too."""
    of_batch = any(proposed) or any(column.header == "proposed_by" for column in matches.free)
    if not of_batch or not any(spelled(column.unit or "") in ("g", "wt%") for column in matches.free):
        return
    try:
        blends = Weighing(spec, 1).blends
    except InputError:  # So no batch of this spec has such columns.
        return
    for name, blend in blends.items():
        pure = {part: {part: 1.0} for part in blend.mixture.parts}
        done: set[int] = set()
        for unit, view in (("g", blend), ("wt%", Blend(blend.mixture, blend.weights, pure))):
            columns = {
                material: column
                for column in matches.free
                for material in view.shelf.keys() & column.names[1:]
                if spelled(column.unit or "") == unit
            }
            taken, passed = _fill(view, unit, table, columns, records, proposed, done)
            done.update(taken)
            if taken:
                table.notes.append(
                    f"{table.places(taken)}: the ({unit}) columns differ from the plan, and were taken as "
                    f"the amounts of {name} that were really weighed."
                )
            if passed:
                table.notes.append(
                    f"{table.places(passed)}: the ({unit}) columns are incomplete, or do not agree with "
                    f"those in {blend.mixture.unit}, which were taken. To record other amounts, edit those."
                )


def _fill(
    blend: Blend,
    unit: str,
    table: UserTable,
    columns: Mapping[str, Column],
    records: Sequence[Record],
    proposed: Sequence[Proposed | None],
    done: set[int],
) -> tuple[list[int], list[int]]:
    """Returns the rows whose recipe these columns gave, and those in which they were overruled."""
    numbers, parts = Numbers(table, list(columns.values())), list(blend.mixture.parts)
    cells = {material: numbers.read(column, unit) for material, column in columns.items()}
    taken, passed = [], []
    for index, (record, plan) in enumerate(zip(records, proposed, strict=True)):
        row = {material: column[index] for material, column in cells.items()}
        own = {**(plan or {}), **record.design}
        if index in done or not own.keys() >= set(parts) or not any(row.values()):
            continue
        masses = np.array([_mass(row, material, table, index, columns) for material in blend.shelf])
        told = blend.percent(own)
        # A blank stands for the plan, so its material must have had no part in it.
        blank = [material for material in blend.shelf if row.get(material) is None]
        lacking = [
            part for part, mass in zip(parts, blend.contents @ masses, strict=True) if own[part] and not mass
        ]
        if needed := [material for material in blank if blend.shelf[material].keys() & lacking]:
            if needed[0] in columns:
                raise InputError(
                    f"{table.place(index, columns[needed[0]])}: the cell is blank, though the recipe has "
                    "this part. Fill in what was weighed, or 0, or clear the other amounts too."
                )
            passed += [index] if plan else []
        elif any(design and blend.is_charge_for(masses, design) for design in (own, plan)):
            continue
        elif not plan or not np.allclose(told, blend.percent(plan), rtol=1e-9, atol=1e-9):
            passed.append(index)
        else:
            weighed = blend.percent_of(masses)
            if abs(weighed - told)[worst := int(abs(weighed - told).argmax())] > _LARGEST_SLIP:
                raise InputError(
                    f"{table.place(index)}: the ({unit}) columns give {weighed[worst]:.3g} wt% of "
                    f"{parts[worst]}, where {told[worst]:.3g} were planned. Correct them or, if that is "
                    f"what was made, give its amounts in the ({blend.mixture.unit}) columns."
                )
            record.design.update(blend.amounts(weighed))
            taken.append(index)
    return taken, passed


def _mass(
    row: Mapping[str, Read], material: str, table: UserTable, index: int, columns: Mapping[str, Column]
) -> float:
    cell = row.get(material)
    if cell is None or (isinstance(cell, float) and cell >= 0):
        return cell or 0.0
    column = columns[material]
    raise InputError(f"{table.place(index, column)}: '{table.rows[index][column.index]}' is not an amount.")
