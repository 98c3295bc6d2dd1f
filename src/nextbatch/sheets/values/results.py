"""Reads the columns of results, with their deviations and any replicates beside them."""

import math
from collections.abc import Mapping, Sequence

from nextbatch.sheets.layout.matching import Matches
from nextbatch.sheets.records import Proposed, Record, Unread
from nextbatch.sheets.values.deviations import fill_deviations
from nextbatch.sheets.values.quantities import Noisy, Numbers, Read
from nextbatch.space.quantities import compute, values_of
from nextbatch.spec.schema import Design, Spec
from nextbatch.spec.sections import Target


def fill_results(
    targets: Mapping[str, Target],
    numbers: Numbers,
    matches: Matches,
    records: Sequence[Record],
    proposed: Sequence[Proposed | None],
) -> dict[int, list[Record]]:
    """Gives each record its first results. Returns, by row, a record for each further replicate."""
    further: dict[int, list[Record]] = {}
    for name, target in targets.items():
        if name not in matches.columns:
            continue
        columns = [matches.columns[name], *matches.replicates.get(name, ())]
        converters = [numbers.header_conversion(each, name, target.unit, target.column) for each in columns]
        cells = [
            numbers.read(each, target.unit, convert)
            for each, convert in zip(columns, converters, strict=True)
        ]
        for index, (record, *row) in enumerate(zip(records, *cells, strict=True)):
            first, *others = row if len(row) == 1 else [cell for cell in row if _is_outcome(cell)] or row[:1]
            _put(record, name, first)
            for count, cell in enumerate(others):
                if count == len(further.setdefault(index, [])):
                    further[index].append(Record(record.source, record.row, status=record.status))
                _put(further[index][count], name, cell)
        fill_deviations(name, target, numbers, matches, converters[0], records, proposed)
        if len(columns) > 1:
            numbers.table.notes.append(
                f"{numbers.table.name}, columns {columns[0].shown} to {columns[-1].shown}: read as "
                f"replicates of {name}, each an experiment of its own."
            )
    return further


def drop_computed_costs(
    spec: Spec,
    matches: Matches,
    records: Sequence[Record],
    stored: Sequence[Design | None],
    proposed: Sequence[Proposed | None],
) -> None:
    """A cost that only repeats what the prices give, as in our own sheets, is no measurement."""
    if "cost" not in matches.columns or "cost" in (*spec.measured, *spec.variables):
        return
    ours = any(column.header == "proposed_by" for column in matches.free)
    made = [{**(old or {}), **record.design} for old, record in zip(stored, records, strict=True)]
    for designs in (made, [plan or {} for plan in proposed]):
        for record, cost in zip(
            records, compute(spec, ["cost"], values_of(spec, designs))["cost"], strict=True
        ):
            if ours or math.isclose(record.results.get("cost", math.nan), cost, rel_tol=0.005):
                record.results.pop("cost", None)


def _is_outcome(cell: Read) -> bool:
    return cell is not None and not (isinstance(cell, Unread) and cell.kind == "missing")


def _put(record: Record, name: str, cell: Read) -> None:
    if isinstance(cell, Unread):
        record.unread[name] = cell
        record.failed |= cell.kind == "failed"
    elif isinstance(cell, Noisy):
        record.results[name], record.noise[name] = cell
    elif cell is not None:
        record.results[name] = cell
