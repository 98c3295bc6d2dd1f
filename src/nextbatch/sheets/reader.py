"""Reads a table into records: find it, keep its experiments, then read it column by column."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from nextbatch.errors import InputError, did_you_mean
from nextbatch.sheets.cells import as_text, folded, is_number, is_words
from nextbatch.sheets.locate import locate
from nextbatch.sheets.matching import Matches
from nextbatch.sheets.mixtures import MixtureColumns
from nextbatch.sheets.quantities import Noisy, Numbers
from nextbatch.sheets.records import Kind, Reading, Record, Source, Unread
from nextbatch.sheets.rows import drop_other_rows, keep_where
from nextbatch.sheets.settings import fill_labels, fill_numbers
from nextbatch.sheets.shares import fill_from_formulas
from nextbatch.sheets.table import Table
from nextbatch.space.spec import Design, Spec

_STATUSES = {status: status for status in ("pending", "done", "failed", "cancelled", "excluded")} | {
    "fail": "failed",
    "failure": "failed",
    "canceled": "cancelled",
    "exclude": "excluded",
}
_KIND_WORDS: dict[Kind, str] = {
    "missing": "says that there is no value",
    "error": "is a spreadsheet's error or no finite number",
    "bound": "is a bound, not a value",
    "range": "is a range, not a value",
    "approximate": "is only approximate",
    "text": "is not a number in this column's unit",
}
_OUR_COLUMNS = re.compile(r".*_(pred|sd)|p_success|round|batch")


def read_records(
    source: Source,
    spec: Spec,
    *,
    sheet: str | None = None,
    where: Mapping[str, Any] | None = None,
    recipe_of: Callable[[str], Design | None] | None = None,
    results_expected: bool = True,
) -> Reading:
    """Every experiment in a file, an upload, a DataFrame or a list of dicts.

    `recipe_of` gives the stored design for an id, or None. A row that has one may leave out any variable.
    Without `results_expected`, as for candidates, nothing is said of targets that have no column.
    """
    table, matches = locate(source, spec, sheet)
    for name, columns in matches.ambiguous.items():
        shown = " and ".join(f"{column.shown} (column {column.index + 1})" for column in columns[:3])
        raise InputError(f"{table.name}: {shown} each fit '{name}'. Rename one, or give the spec its column.")
    headers = {name: column.header for name, column in (matches.columns | matches.formulas).items()}
    drop_other_rows(table, {label for setting in spec.settings.values() for label in setting.labels or ()})
    keep_where(table, where or {}, headers)
    _drop_remarks(table, matches, spec)

    records = _identified(table, matches)
    stored = [recipe_of(record.id) if recipe_of and record.id else None for record in records]
    if any(recipe is None for recipe in stored):
        _check_variable_columns(table, matches, spec, records, stored)
    if results_expected and records:
        _check_target_columns(table, matches, spec)
    labelled = {name for name, setting in spec.settings.items() if setting.labels}
    numbers = Numbers(table, [column for name, column in matches.columns.items() if name not in labelled])
    foreign = _fill_variables(numbers, matches, spec, records, stored)
    _fill_results(numbers, matches, spec, records)
    _complete(table, matches, spec, records, stored)

    by_reason = defaultdict(list)
    for index, reason in sorted(foreign.items()):
        by_reason[reason].append(index)
    table.notes += [
        f"{table.places(indexes)}: left out, as {reason}." for reason, indexes in by_reason.items()
    ]
    kept = [index for index in range(len(records)) if index not in foreign]
    _report_gaps(table, matches, spec, {index: records[index] for index in kept}, stored)
    return Reading(table.name, [records[index] for index in kept], table.notes, headers)


def _drop_remarks(table: Table, matches: Matches, spec: Spec) -> None:
    """Pass over footnotes and sub-headings: rows with nothing under the spec's columns, or one lone text."""
    used = [
        column.index
        for column in (*matches.columns.values(), *matches.formulas.values(), *matches.own.values())
    ]
    identity = matches.own["id"].index if "id" in matches.own else None
    results = {matches.columns[name].index for name in spec.targets if name in matches.columns}
    remarks = []
    for index, row in enumerate(table.rows):
        filled = [position for position in used if row[position] is not None]
        if len(filled) > 1:
            continue
        only_note = "note" in matches.own and filled == [matches.own["note"].index]
        lone = bool(filled) and len(used) > 1 and row.count(None) == len(row) - 1 and is_words(row[filled[0]])
        sentence = lone and (" " in str(row[filled[0]]) or str(row[filled[0]]).startswith("`"))
        if (
            not filled
            or only_note
            or sentence
            or (lone and filled[0] != identity and filled[0] not in results and len(spec.variables) > 1)
        ):
            remarks.append(index)
    if remarks and used:
        table.notes.append(
            f"{table.places(remarks)}: passed over, as there is neither a recipe nor a result."
        )
        table.drop(remarks)


def _identified(table: Table, matches: Matches) -> list[Record]:
    records = [Record(table.name, number) for number in table.row_numbers]
    for role, column in matches.own.items():
        for record, cell in zip(records, table.cells(column), strict=True):
            if cell is not None:
                text = as_text(cell)
                setattr(record, role, _STATUSES.get(folded(text)) if role == "status" else text)
    return records


def _missing(table: Table, matches: Matches, name: str, spec: Spec) -> str:
    wanted = spec.headers.get(name, name)
    headers = [column.names[-1] for column in matches.free if column.header]
    return f"there is no column for '{wanted}'.{did_you_mean(wanted, headers)}"


def _check_variable_columns(
    table: Table, matches: Matches, spec: Spec, records: Sequence[Record], stored: Sequence[Design | None]
) -> None:
    absent = [
        name
        for name, setting in spec.settings.items()
        if name not in matches.columns and setting.fixed is None
    ]
    for name, mixture in spec.mixtures.items():
        if name not in matches.formulas and matches.columns.keys().isdisjoint(mixture.parts):
            absent.insert(0, mixture.formula or next(iter(mixture.parts)))
    if absent:
        index = stored.index(None)
        message = _missing(table, matches, absent[0], spec)
        if "id" not in matches.own:
            raise InputError(f"{table.name}: {message}")
        why = f"the id '{records[index].id}' is not known" if records[index].id else "the id is blank"
        raise InputError(
            f"{table.place(index, matches.own['id'])}: {why}, so the row needs a whole recipe, but {message}"
        )


def _check_target_columns(table: Table, matches: Matches, spec: Spec) -> None:
    """Results under a misspelt header would be lost without a word."""
    absent = [name for name in spec.targets if name not in matches.columns]
    if not absent:
        return
    suspects = [
        column
        for column in matches.free
        if column.names[-1] not in spec.units
        and not _OUR_COLUMNS.fullmatch(column.names[-1])
        and any(map(is_number, table.cells(column)))
    ]
    if (
        suspects
        and len(absent) == len(spec.targets)
        and not any(column.header == "proposed_by" for column in matches.free)
    ):
        raise InputError(
            f"{table.name}: {_missing(table, Matches(free=suspects), absent[0], spec)} "
            "If there are no results yet, add an empty column for them."
        )
    if suspects:
        table.notes += [
            f"{table.name}: {_missing(table, Matches(free=suspects), name, spec)}" for name in absent
        ]


def _fill_variables(
    numbers: Numbers, matches: Matches, spec: Spec, records: Sequence[Record], stored: Sequence[Design | None]
) -> dict[int, str]:
    table, foreign = numbers.table, {}
    for name, mixture in spec.mixtures.items():
        if name in matches.formulas:
            foreign |= fill_from_formulas(name, mixture, table, matches.formulas[name], records)
        else:
            foreign |= MixtureColumns(name, mixture, numbers, matches).fill(records, stored)
    for name, setting in spec.settings.items():
        if (column := matches.columns.get(name)) and setting.labels:
            fill_labels(name, setting.labels, table, column, records)
        elif column:
            fill_numbers(name, setting, numbers, column, records, stored)
    return foreign


def _fill_results(numbers: Numbers, matches: Matches, spec: Spec, records: Sequence[Record]) -> None:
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


def _complete(
    table: Table, matches: Matches, spec: Spec, records: Sequence[Record], stored: Sequence[Design | None]
) -> None:
    """In a new recipe, a blank step was left out, and context with no column is as the spec fixes it."""
    defaults: Design = {
        name: setting.skip for name, setting in spec.settings.items() if setting.skip is not None
    }
    defaults |= {
        name: setting.fixed
        for name, setting in spec.settings.items()
        if setting.fixed is not None and name not in matches.columns
    }
    needs_recipe = (
        any(setting.skip is None and setting.fixed is None for setting in spec.settings.values())
        or spec.mixtures
    )
    for index, (record, recipe) in enumerate(zip(records, stored, strict=True)):
        record.failed |= record.status == "failed"
        if recipe is not None:
            continue
        if needs_recipe and not record.design and record.unread.keys().isdisjoint(spec.variables):
            if record.results and sum(cell is not None for cell in table.rows[index]) == len(record.results):
                raise InputError(
                    f"{table.place(index)}: there is a result, but no recipe and no id. Fill in the row, or remove it if it is a total."
                )
            continue
        for name, value in defaults.items():
            leader = spec.settings[name].skip_with
            step_was_made = leader and record.design.get(leader, defaults[leader]) != defaults[leader]
            if name not in record.unread and not step_was_made:
                record.design.setdefault(name, value)


def _report_gaps(
    table: Table, matches: Matches, spec: Spec, records: Mapping[int, Record], stored: Sequence[Design | None]
) -> None:
    unread, blank = defaultdict(list), defaultdict(list)
    for index, record in records.items():
        for name, cell in record.unread.items():
            if cell.kind != "failed":
                unread[name, cell.kind].append(index)
        if stored[index] is None and len(record.design) < len(spec.variables):
            blank[
                ", ".join(
                    name for name in spec.variables if name not in record.design and name not in record.unread
                )
            ].append(index)
    for (name, kind), indexes in unread.items():
        text = records[indexes[0]].unread[name].text[:80]
        table.notes.append(
            f"{table.places(indexes)}, column {matches.columns[name].shown}: '{text}' {_KIND_WORDS[kind]}. "
            "It is kept as text, and left out of the model."
        )
    by_name = defaultdict(list)
    for names, indexes in blank.items():
        for name in filter(None, names.split(", ")):
            by_name[name] += indexes
    by_rows = defaultdict(list)
    for name, indexes in by_name.items():
        by_rows[tuple(sorted(indexes))].append(name)
    table.notes += [
        f"{table.places(rows)}: no value for {', '.join(names)}, which stays unknown."
        for rows, names in by_rows.items()
    ]
