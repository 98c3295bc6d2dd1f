"""What a table lacks: columns that it must have, blanks that have a meaning, and cells kept as text."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from nextbatch.chemistry.units import conversion
from nextbatch.errors import InputError, did_you_mean
from nextbatch.sheets.layout.matching import Matches
from nextbatch.sheets.layout.table import Column, UserTable
from nextbatch.sheets.records import Kind, Record, Unread
from nextbatch.sheets.values.bounds import bounds_of
from nextbatch.sheets.values.cells import as_text, folded, is_number
from nextbatch.space.quantities import lacking_from, left_out_of
from nextbatch.spec.schema import Design, Spec

_KIND_WORDS: dict[Kind, str] = {
    "missing": "says that there is no value",
    "error": "is a spreadsheet's error, or no finite number",
    "bound": "is a bound, not a value",
    "range": "is a range, not a value",
    "approximate": "is only approximate",
    "text": "is not a number in this column's unit",
}
OUR_COLUMNS = re.compile(
    r".*_(pred|sd|planned)|p_success|p_meets|extrapolates|proposed_by|reason|candidate_row|weighing|crash"
    r"|measure|well"
)


def no_column(wanted: str, free: Sequence[Column]) -> str:
    if weighed := next((column for column in free if wanted in column.names[1:]), None):
        return f"there is no column for '{wanted}': {weighed.shown} is a mass, not a share of the mixture."
    headers = [column.names[-1] for column in free if column.header]
    return f"there is no column for '{wanted}'.{did_you_mean(wanted, headers)}"


def check_variable_columns(table: UserTable, matches: Matches, spec: Spec, index: int) -> None:
    """The row at `index` is a new experiment, so the table must be able to give a whole recipe."""
    absent = [
        mixture.formula or next(part for part in mixture.parts if part != mixture.balance)
        for name, mixture in spec.mixtures.items()
        if name not in (*matches.formulas, *matches.masses)
        and matches.columns.keys().isdisjoint(mixture.parts)
    ]
    absent += [
        name
        for name, setting in spec.settings.items()
        if name not in matches.columns and setting.fixed is None and setting.when is None
    ]
    if not absent:
        return
    message = no_column(spec.headers.get(absent[0], absent[0]), matches.free)
    if not (column := matches.own.get("id")):
        raise InputError(f"{table.name}: {message}")
    cell = table.rows[index][column.index]
    why = "the id is blank" if cell is None else f"the id '{as_text(cell)}' is not known"
    raise InputError(f"{table.place(index, column)}: {why}, so the row needs a whole recipe, but {message}")


def unused_columns(table: UserTable, matches: Matches, spec: Spec) -> list[str]:
    return [
        column.shown
        for column in _users_own(matches, spec)
        if any(row[column.index] is not None for row in table.rows)
    ]


def _users_own(matches: Matches, spec: Spec) -> list[Column]:
    """The columns that were not read, but for those that nextbatch writes or works out itself."""
    weighed = {*spec.variables, *spec.stock}
    properties = [spec.properties, *(each.properties for each in (spec.mixtures | spec.settings).values())]
    follow = {
        *spec.computed,
        *spec.exact,
        *(name for table in properties for own in table.values() for name in own),
    }
    keys = set(map(_letters, follow))
    return [
        column
        for column in matches.free
        if weighed.isdisjoint(column.names[1:])
        and not OUR_COLUMNS.fullmatch(column.names[-1])
        and _letters(column.names[-1]) not in keys
    ]


def _letters(name: str) -> str:
    """So that the column `w/b` is that of the quantity `w_b`."""
    return re.sub(r"\W", "", folded(name))


def check_target_columns(table: UserTable, matches: Matches, spec: Spec) -> None:
    """Results under a misspelt header would be lost without a word."""
    absent = [spec.headers.get(name, name) for name in spec.measured if name not in matches.columns]
    suspects = [
        column
        for column in (_users_own(matches, spec) if absent else ())
        if column.names[-1] not in ("round", "batch") and any(map(is_number, table.cells(column)))
    ]
    our_batch = any(column.header == "proposed_by" for column in matches.free)
    if suspects and len(absent) == len(spec.measured) and not our_batch:
        raise InputError(
            f"{table.name}: {no_column(absent[0], suspects)} "
            "If there are no results yet, add an empty column for them."
        )
    if suspects:
        table.notes += [f"{table.name}: {no_column(name, suspects)}" for name in absent]


def check_twin_columns(table: UserTable, matches: Matches, spec: Spec) -> None:
    """Tables that were pasted together may hold one quantity under `YS` and under `YS (MPa)`."""
    for name, column in matches.columns.items():
        if name in spec.headers or (name not in spec.settings and name not in spec.targets):
            continue  # The spec says which column it means, and a mixture's total shows a gap.
        unit = spec.units[name] or column.unit
        for twin in matches.free:
            if folded(name) not in map(folded, twin.names):
                continue
            if twin.unit and unit and not conversion(twin.unit, unit):
                continue
            for index, row in enumerate(table.rows):
                if row[column.index] is None and row[twin.index] is not None:
                    raise InputError(
                        f"{table.place(index, twin)}: this looks like {name}, which is read from column "
                        f"{column.shown} and is blank there. Put both in one column, or rename this one."
                    )


def complete_recipes(table: UserTable, matches: Matches, spec: Spec, new: Mapping[int, Record]) -> None:
    """In a new recipe, a blank step was left out, and context with no column is as the spec fixes it."""
    defaults: Design = {}
    for name, setting in spec.settings.items():
        ours = name not in matches.columns or isinstance(setting.fixed, str)  # A row with no label is ours.
        default = setting.fixed if setting.skip is None and ours else setting.skip
        if default is not None and setting.when is None:
            defaults[name] = default
    unknown, incomplete = defaultdict(list), []
    for index, record in new.items():
        if len(record.design) == len(spec.variables) or (
            len(defaults) < len(spec.variables) and not (record.design or record.results or record.unread)
        ):
            continue
        incomplete.append(index)
        if record.design or len(defaults) == len(spec.variables):
            _fill_defaults(record, defaults, spec)
        elif 0 < len(record.results) == len(table.columns) - table.rows[index].count(None):
            raise InputError(
                f"{table.place(index)}: there is a result, but no recipe and no id. "
                "Fill in the row, or remove it if it is a total."
            )
    _leave_out(table, spec, {index: new[index] for index in new if new[index].design})
    for index, lacking in zip(
        incomplete, lacking_from(spec, [new[at].design for at in incomplete]), strict=True
    ):
        for name in lacking:
            if name not in new[index].unread:
                unknown[name].append(index)
    by_rows = defaultdict(list)
    for name, indexes in unknown.items():
        by_rows[tuple(indexes)].append(name)
    for rows, names in by_rows.items():
        table.notes.append(f"{table.places(rows)}: no value for {', '.join(names)}, which stays unknown.")


def _leave_out(table: UserTable, spec: Spec, records: Mapping[int, Record]) -> None:
    """A setting whose `when` does not hold has its skip, or no value, whatever its cell says."""
    passed_over = defaultdict(list)
    left_out = left_out_of(spec, [record.design for record in records.values()])
    for (index, record), names in zip(records.items(), left_out, strict=True):
        for name in names:
            skip = spec.settings[name].skip
            record.unread.pop(name, None)
            if record.design.pop(name, skip) not in (skip, 0):
                passed_over[name].append(index)
            record.design |= {} if skip is None else {name: skip}
    for name, indexes in passed_over.items():
        when = spec.settings[name].when
        table.notes.append(f"{table.places(indexes)}: {name} was passed over, as it counts only when {when}.")


def _fill_defaults(record: Record, defaults: Design, spec: Spec) -> None:
    # A blank time beside a temperature is not known, rather than skipped.
    made = {
        spec.settings[name].skip_with or name
        for name, value in defaults.items()
        if name in record.unread or record.design.get(name, value) != value
    }
    for name, value in defaults.items():
        if (spec.settings[name].skip_with or name) not in made:
            record.design.setdefault(name, value)


def _is_learnt_from(spec: Spec, name: str, cell: Unread) -> bool:
    return (
        name in spec.measured
        and cell.kind in ("bound", "range")
        and bool(bounds_of(cell.text, spec.units[name]))
    )


def report_unread(
    table: UserTable, matches: Matches, spec: Spec, records: Mapping[int, Record], of_bounds: bool
) -> None:
    rows = defaultdict(list)
    for index, record in records.items():
        for name, cell in record.unread.items():
            if cell.kind != "failed" and (of_bounds or not _is_learnt_from(spec, name, cell)):
                rows[name, cell.kind].append(index)
    for (name, kind), indexes in rows.items():
        text = records[indexes[0]].unread[name].text[:80]
        bounded = _is_learnt_from(spec, name, records[indexes[0]].unread[name])
        table.notes.append(
            f"{table.places(indexes)}, column {matches.columns[name].shown}: '{text}' {_KIND_WORDS[kind]}. "
            + (
                "The model learns from it as such."
                if bounded
                else "It is kept as text, and left out of the model."
            )
            + " If the recipe failed, write 'failed'." * (kind == "text" and name in spec.measured)
        )
