"""Telling: reads a table against the campaign, and commits all that it brings, or none of it."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from nextbatch.campaign.imports.blank_rows import BLANKS, Blank
from nextbatch.campaign.imports.changed_rows import Changed
from nextbatch.campaign.imports.intake import Intake
from nextbatch.campaign.imports.other_campaign import as_table, is_campaign_file
from nextbatch.campaign.receipt import Receipt
from nextbatch.campaign.store.experiment import Experiment
from nextbatch.campaign.store.ledger import Ledger, Request
from nextbatch.campaign.store.state import State
from nextbatch.errors import InputError
from nextbatch.limits import MAX_ROWS
from nextbatch.sheets import Reading, Record, Source, Upload, read_records
from nextbatch.sheets.records import Proposed
from nextbatch.spec.schema import Design


@dataclass(frozen=True)
class Options:
    """How a table is to be read. `Campaign.tell` says what each means."""

    sheet: str | None = None
    where: Mapping[str, Any] | None = None
    changed: Changed = None
    blank: Blank | None = None
    encoding: str | None = None
    given: Mapping[str, Any] | None = None
    lenient: bool = False

    def __post_init__(self) -> None:
        if self.changed not in (None, "correct", "replicate"):
            raise InputError(f"changed is 'correct' or 'replicate', not '{self.changed}'.")
        if self.blank not in (None, *BLANKS):
            raise InputError(f"blank is 'pending', 'unmeasured' or 'candidates', not '{self.blank}'.")

    def request(self, key: str, table: Source) -> Request:
        # Options that are not in use leave no trace, so a key that the campaign already holds still fits.
        further = (self.blank, self.encoding, self.given, self.lenient)
        return Request.of(
            key, "tell", digest(table), self.sheet, self.where, self.changed, *(further * any(further))
        )


def tell(ledger: Ledger, table: Source, options: Options, *, dry_run: bool, key: str | None) -> Receipt:
    table = rereadable(table)
    request = options.request(key, table) if key and not dry_run else None
    if answer := ledger.answer(request):
        return Receipt(**answer)
    while True:
        state = ledger.state()
        reading = read(
            state,
            as_table(table, state, options.given or ()) if is_campaign_file(table) else table,
            sheet=options.sheet,
            where=options.where,
            encoding=options.encoding,
            given=options.given,
            lenient=options.lenient,
        )
        if dry_run:
            return Intake(state, reading, options.changed, options.blank).receipt
        predicted = _with_new_predictions(state, reading, options)
        with ledger.writing() as writer:
            if answer := writer.answer(request):
                return Receipt(**answer)
            if writer.state.spec != state.spec or _units_changed(reading, writer.state):
                continue
            intake = Intake(writer.state, reading, options.changed, options.blank)
            for id, new in predicted.items():
                if id in intake.versions and intake.versions[id].design == new.design:
                    intake.versions[id] = replace(intake.versions[id], proposal=new.proposal)
            receipt = intake.commit(writer)
            if request:
                writer.keep_answer(request, receipt.as_dict())
            return receipt


def _with_new_predictions(state: State, reading: Reading, options: Options) -> dict[str, Experiment]:
    """The pending designs whose recipes the table alters. It may fit a model, so no transaction is open."""
    from nextbatch.campaign.own_designs import renewed

    def alters(record: Record) -> bool:
        old = state.find(record.id or "")
        return bool(
            old and old.proposal and old.status == "pending" and {**old.design, **record.design} != old.design
        )

    if not any(map(alters, reading.records)):
        return {}
    versions = Intake(state, reading, options.changed, options.blank).versions
    renewals = {
        id: renewed(state, state.experiments[id], new)
        for id, new in versions.items()
        if id in state.experiments
    }
    return {id: new for id, new in renewals.items() if new is not versions[id]}


def _units_changed(reading: Reading, state: State) -> bool:
    """Whether another table has meanwhile been the first to give a name its unit."""
    return any(state.units[name] not in (None, unit) for name, unit in reading.units.items())


def read(state: State, table: Source | Reading, **options: Any) -> Reading:
    """A table's records, read with what the campaign knows. It takes the options of `read_records`."""
    if isinstance(table, Reading):
        return table
    predicted = [f"{name}{end}" for name in state.spec.targets for end in ("_pred", "_sd")]

    def recipe_of(id: str) -> Design | None:
        if experiment := state.find(id):
            return dict(experiment.design)
        # An unknown id of ours is named as such further on, but one from a copy is a new experiment.
        return {} if state.is_ours(id) and not state.is_from_a_copy(id) else None

    def proposal_of(id: str) -> Proposed | None:
        found = state.find(id)
        if not (found and found.proposal):
            return None
        proposals = [version.proposal for version in found.versions() if version.proposal]
        said = {key: [each.get(key) for each in proposals] for key in predicted}
        return {**said, **(found.planned or found.design)}

    return read_records(
        table,
        state.spec,
        recipe_of=recipe_of,
        proposal_of=proposal_of,
        labels=state.labelled,
        units_of=lambda: state.units,
        old_labels=state.old_labels,
        **options,
    )


def rereadable(table: Any) -> Any:
    return list(islice(table, MAX_ROWS + 1)) if isinstance(table, Iterator) else table


def digest(table: Any) -> Any:
    """What tells one table from another, whatever its name."""
    if isinstance(table, Reading):  # The campaign's own list of candidates, which the caller did not give.
        return None
    if isinstance(table, Upload):
        return hashlib.sha256(table.content).hexdigest()
    if isinstance(table, str | PathLike) and Path(table).is_file():
        with Path(table).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return table.to_csv() if hasattr(table, "to_csv") else table
