"""Reads a table into records: find it, keep its experiments, then read it column by column."""

from collections import defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, TypeVar

from nextbatch.data.history import STATUSES
from nextbatch.sheets.layout import gaps
from nextbatch.sheets.layout.locate import add_columns, locate
from nextbatch.sheets.layout.matching import Matches, told_targets
from nextbatch.sheets.layout.rows import (
    drop_remarks,
    drop_summaries,
    keep_where,
    related_rows,
    serial_numbers,
)
from nextbatch.sheets.layout.table import UserTable
from nextbatch.sheets.records import Proposed, Reading, Record, Source
from nextbatch.sheets.values.cells import as_text, folded
from nextbatch.sheets.values.masses import fill_masses
from nextbatch.sheets.values.mixtures import MixtureColumns
from nextbatch.sheets.values.quantities import Numbers
from nextbatch.sheets.values.results import drop_computed_costs, fill_results
from nextbatch.sheets.values.settings import fill_settings, renew_labels
from nextbatch.sheets.values.shares import fill_from_formulas
from nextbatch.sheets.values.weighed import fill_weighed
from nextbatch.spec.schema import Design, Spec
from nextbatch.spec.sections import Setting, Target

Entry = TypeVar("Entry", Setting, Target)

_STATUSES = {
    **{status: status for status in STATUSES},
    **dict.fromkeys(["ok", "complete", "completed", "finished", "measured"], "done"),
    **{"fail": "failed", "failure": "failed", "canceled": "cancelled", "exclude": "excluded"},
}


def read_records(
    source: Source,
    spec: Spec,
    *,
    sheet: str | None = None,
    where: Mapping[str, Any] | None = None,
    encoding: str | None = None,
    given: Mapping[str, Any] | None = None,
    recipe_of: Callable[[str], Design | None] | None = None,
    proposal_of: Callable[[str], Proposed | None] = lambda id: None,
    labels: Container[str] = (),
    units_of: Callable[[], Mapping[str, str | None]] = dict,
    old_labels: Mapping[str, Mapping[str, str]] | None = None,
    results_expected: bool = True,
    lenient: bool = False,
) -> Reading:
    """Every experiment in a file, an upload, a DataFrame or a list of dicts.

    `given` has the values of variables for which the table has no column.
    `recipe_of` gives the stored design for an id, or None. A row that has one may leave out any variable.
    `proposal_of` gives what its batch said, which tells the cells that were typed over from our own.
    A row whose id is one of the user's own `labels` may leave out all of them.
    `units_of` gives the units in which earlier tables gave the names that have none in the spec.
    `old_labels` gives, by setting, what each label that has been renamed is called now.
    Without `results_expected`, as for candidates, nothing is said of targets that have no column.
    If `lenient`, a recipe's cell that is no number is noted and left unknown, where it would be refused.
    """
    table, matches = locate(source, spec, sheet, encoding)
    table.lenient = lenient
    headers = {name: column.header for name, column in (matches.columns | matches.formulas).items()}
    drop_summaries(table, {label for setting in spec.settings.values() for label in setting.labels or ()})
    keep_where(table, where or {}, headers)
    drop_remarks(table, matches, spec)
    add_columns(table, matches, spec, given or {})
    renew_labels(spec.settings, table, matches.columns, old_labels or {})

    records = _identified(table, matches)
    stored = [recipe_of(record.id) if recipe_of and record.id else None for record in records]
    recipe = matches.recipe_indexes(spec)
    for index, (record, row) in enumerate(zip(records, table.rows, strict=True)):
        if (
            record.id
            and record.id in labels
            and stored[index] is None
            and all(row[at] is None for at in recipe)
        ):
            stored[index] = {}
    related = related_rows(table, matches, spec)
    if whole := [index for index, design in enumerate(stored) if design is None and index not in related]:
        gaps.check_variable_columns(table, matches, spec, whole[0])
    gaps.check_twin_columns(table, matches, spec)
    if results_expected and records:
        gaps.check_target_columns(table, matches, spec)

    labelled = {name for name, setting in spec.settings.items() if setting.labels}
    numeric = [column for name, column in matches.columns.items() if name not in labelled]
    numbers = Numbers(table, [*numeric, *chain(*matches.replicates.values())])
    told_in = {
        name: units_of().get(name) or unit for name, unit in _stated_units(spec, numbers, matches).items()
    }
    proposed = [proposal_of(record.id) if record.id else None for record in records]
    left_out = _fill_mixtures(numbers, matches, spec, records, stored, proposed)
    fill_settings(_in_units(spec.settings, told_in), numbers, matches.columns, records, stored)
    omissions = _omissions(table, left_out)
    table.notes += omissions
    fill_weighed(table, matches, spec, records, proposed)
    further = fill_results(_in_units(told_targets(spec), told_in), numbers, matches, records, proposed)

    kept = {index: record for index, record in enumerate(records) if index not in left_out}
    new = {index: record for index, record in kept.items() if stored[index] is None}
    gaps.complete_recipes(table, matches, spec, new)
    drop_computed_costs(spec, matches, records, stored, proposed)
    gaps.report_unread(table, matches, spec, kept, of_bounds=results_expected)
    experiments = []
    for index, record in kept.items():
        design = {**(stored[index] or {}), **record.design} if index in further else {}
        experiments += [record, *(replace(replicate, design=design) for replicate in further.get(index, ()))]
    unused = gaps.unused_columns(table, matches, spec)
    return Reading(table.name, experiments, table.notes, headers, unused, omissions, told_in)


def _omissions(table: UserTable, left_out: Mapping[int, str]) -> list[str]:
    by_reason = defaultdict(list)
    for index, reason in sorted(left_out.items()):
        by_reason[reason].append(index)
    return [f"{table.places(indexes)}: left out, as {reason}." for reason, indexes in by_reason.items()]


def _identified(table: UserTable, matches: Matches) -> list[Record]:
    records = [Record(table.name, number) for number in table.row_numbers]
    unknown: dict[int, str] = {}
    for role, column in matches.own.items():
        for index, (record, cell) in enumerate(zip(records, table.cells(column), strict=True)):
            if cell is not None and role == "status":
                record.status = _STATUSES.get(folded(as_text(cell)))
                record.failed = record.status == "failed"
                if record.status is None:
                    unknown[index] = as_text(cell)
            elif cell is not None:
                setattr(record, role, as_text(cell))
    if unknown:
        words = ", ".join(f"'{word}'" for word in list(dict.fromkeys(unknown.values()))[:5])
        table.notes.append(
            f"{table.places(list(unknown))}: the status ({words}) was passed over, so results there count. "
            f"A status is one of: {', '.join(STATUSES)}."
        )
    for record, serial in zip(records, serial_numbers(table, matches), strict=True):
        record.id, record.serial = record.id or record.label, serial
    return records


def _fill_mixtures(
    numbers: Numbers,
    matches: Matches,
    spec: Spec,
    records: Sequence[Record],
    stored: Sequence[Design | None],
    proposed: Sequence[Proposed | None],
) -> dict[int, str]:
    """Returns the rows that a mixture cannot describe, each with the reason."""
    table = numbers.table
    left_out: dict[int, str] = {}
    for name in spec.mixtures:
        if name in matches.formulas:
            left_out |= fill_from_formulas(name, spec, table, matches.formulas, records)
        elif name in matches.masses:
            planned = {index for index, plan in enumerate(proposed) if plan}
            left_out |= fill_masses(name, spec, table, matches, records, planned)
        else:
            left_out |= MixtureColumns(name, spec, numbers, matches).fill(records, stored)
    return left_out


def _stated_units(spec: Spec, numbers: Numbers, matches: Matches) -> dict[str, str]:
    """The units that the table gives to numbers which have none in the spec."""
    return {
        name: unit
        for name, column in matches.columns.items()
        if not spec.units[name]
        and not (name in spec.settings and spec.settings[name].labels)
        and (unit := numbers.stated_unit(column, name))
    }


def _in_units(entries: Mapping[str, Entry], units: Mapping[str, str]) -> dict[str, Entry]:
    return {
        name: entry.model_copy(update={"unit": units[name]}) if name in units else entry
        for name, entry in entries.items()
    }
