"""Reads a table into records: find it, keep its experiments, then read it column by column."""

from collections import defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any

from nextbatch.data.history import STATUSES
from nextbatch.sheets.layout import gaps
from nextbatch.sheets.layout.locate import locate
from nextbatch.sheets.layout.matching import Matches
from nextbatch.sheets.layout.rows import drop_remarks, drop_summaries, keep_where
from nextbatch.sheets.layout.table import Table
from nextbatch.sheets.records import Proposed, Reading, Record, Source, Unread
from nextbatch.sheets.values.cells import as_text, folded
from nextbatch.sheets.values.deviations import fill_deviations
from nextbatch.sheets.values.mixtures import MixtureColumns
from nextbatch.sheets.values.quantities import Noisy, Numbers
from nextbatch.sheets.values.settings import fill_labels, fill_numbers
from nextbatch.sheets.values.shares import fill_from_formulas
from nextbatch.sheets.values.weighed import fill_weighed
from nextbatch.spec.schema import Design, Spec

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
    recipe_of: Callable[[str], Design | None] | None = None,
    proposal_of: Callable[[str], Proposed | None] = lambda id: None,
    labels: Container[str] = (),
    results_expected: bool = True,
) -> Reading:
    """Every experiment in a file, an upload, a DataFrame or a list of dicts.

    `recipe_of` gives the stored design for an id, or None. A row that has one may leave out any variable.
    `proposal_of` gives what its batch said, which tells the cells that were typed over from our own.
    A row whose id is one of the user's own `labels` may leave out all of them.
    Without `results_expected`, as for candidates, nothing is said of targets that have no column.
    """
    table, matches = locate(source, spec, sheet)
    headers = {name: column.header for name, column in (matches.columns | matches.formulas).items()}
    drop_summaries(table, {label for setting in spec.settings.values() for label in setting.labels or ()})
    keep_where(table, where or {}, headers)
    drop_remarks(table, matches, spec)

    records = _identified(table, matches)
    stored = [recipe_of(record.id) if recipe_of and record.id else None for record in records]
    recipe = matches.recipe_indexes(spec)
    for index, (record, row) in enumerate(zip(records, table.rows, strict=True)):
        if record.id and stored[index] is None and record.id in labels:
            stored[index] = {} if all(row[position] is None for position in recipe) else None
    if None in stored:
        gaps.check_variable_columns(table, matches, spec, stored.index(None))
    gaps.check_twin_columns(table, matches, spec)
    if results_expected and records:
        gaps.check_target_columns(table, matches, spec)

    labelled = {name for name, setting in spec.settings.items() if setting.labels}
    numbers = Numbers(table, [column for name, column in matches.columns.items() if name not in labelled])
    left_out = _fill_variables(numbers, matches, spec, records, stored)
    omissions = _omissions(table, left_out)
    table.notes += omissions
    proposed = [proposal_of(record.id) if record.id else None for record in records]
    fill_weighed(table, matches, spec, records, proposed)
    _fill_results(numbers, matches, spec, records, proposed)
    kept = {index: record for index, record in enumerate(records) if index not in left_out}
    new = {index: record for index, record in kept.items() if stored[index] is None}
    gaps.complete_recipes(table, matches, spec, new)
    gaps.report_unread(table, matches, spec, kept)
    unused = gaps.unused_columns(table, matches, spec)
    return Reading(table.name, list(kept.values()), table.notes, headers, unused, omissions)


def _omissions(table: Table, left_out: Mapping[int, str]) -> list[str]:
    by_reason = defaultdict(list)
    for index, reason in sorted(left_out.items()):
        by_reason[reason].append(index)
    return [f"{table.places(indexes)}: left out, as {reason}." for reason, indexes in by_reason.items()]


def _identified(table: Table, matches: Matches) -> list[Record]:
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
    for record in records:
        record.id = record.id or record.label
    return records


def _fill_variables(
    numbers: Numbers, matches: Matches, spec: Spec, records: Sequence[Record], stored: Sequence[Design | None]
) -> dict[int, str]:
    """Returns the rows that a mixture cannot describe, each with the reason."""
    table = numbers.table
    left_out: dict[int, str] = {}
    for name, mixture in spec.mixtures.items():
        if name in matches.formulas:
            left_out |= fill_from_formulas(name, mixture, table, matches.formulas[name], records)
        else:
            left_out |= MixtureColumns(name, mixture, numbers, matches).fill(records, stored)
    for name, setting in spec.settings.items():
        if (column := matches.columns.get(name)) and setting.labels:
            fill_labels(name, setting.labels, table, column, records)
        elif column:
            fill_numbers(name, setting, numbers, column, records, stored)
    return left_out


def _fill_results(
    numbers: Numbers,
    matches: Matches,
    spec: Spec,
    records: Sequence[Record],
    proposed: Sequence[Proposed | None],
) -> None:
    for name, target in spec.targets.items():
        if column := matches.columns.get(name):
            convert = numbers.header_conversion(column, name, target.unit, target.column)
            for record, cell in zip(records, numbers.read(column, target.unit, convert), strict=True):
                if isinstance(cell, Unread):
                    record.unread[name] = cell
                    record.failed |= cell.kind == "failed"
                elif isinstance(cell, Noisy):
                    record.results[name], record.noise[name] = cell
                elif cell is not None:
                    record.results[name] = cell
            fill_deviations(name, target, numbers, matches, convert, records, proposed)
