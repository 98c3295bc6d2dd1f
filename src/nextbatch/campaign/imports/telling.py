"""Telling: works out what a table adds and changes, and commits all of it or none."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path, PurePath
from typing import Any

from nextbatch.campaign.imports.changed_rows import Changed, ChangedRows
from nextbatch.campaign.imports.matching import Matching
from nextbatch.campaign.imports.merging import merged, outdated_cells
from nextbatch.campaign.receipt import Receipt
from nextbatch.campaign.store.experiment import Experiment, cells_of, differences, same_value
from nextbatch.campaign.store.ledger import Ledger, Request, Writer
from nextbatch.campaign.store.state import State, some
from nextbatch.digits import exact
from nextbatch.errors import InputError
from nextbatch.limits import MAX_ROWS
from nextbatch.sheets import Reading, Record, Source, Upload, read_records
from nextbatch.sheets.records import Proposed
from nextbatch.spec.schema import Design


def tell(
    ledger: Ledger,
    table: Source,
    *,
    sheet: str | None,
    where: Mapping[str, str] | None,
    changed: Changed,
    dry_run: bool,
    key: str | None,
) -> Receipt:
    if changed not in (None, "correct", "replicate"):
        raise InputError(f"changed is 'correct' or 'replicate', not '{changed}'.")
    table = rereadable(table)
    request = (
        Request.of(key, "tell", digest(table), sheet, where or None, changed) if key and not dry_run else None
    )
    if answer := ledger.answer(request):
        return Receipt(**answer)
    while True:
        state = ledger.state()
        reading = read(state, table, sheet=sheet, where=where)
        if dry_run:
            return Intake(state, reading, changed).receipt
        with ledger.writing() as writer:
            if answer := writer.answer(request):
                return Receipt(**answer)
            if writer.state.spec != state.spec:
                continue
            receipt = Intake(writer.state, reading, changed).commit(writer)
            if request:
                writer.keep_answer(request, receipt.as_dict())
            return receipt


def read(state: State, table: Source, **options: Any) -> Reading:
    def recipe_of(id: str) -> Design | None:
        if experiment := state.find(id):
            return dict(experiment.design)
        return {} if state.is_ours(id) else None  # An unknown id of ours is named as such further on.

    def proposal_of(id: str) -> Proposed | None:
        found = state.find(id)
        return {**found.proposal, **(found.planned or found.design)} if found and found.proposal else None

    return read_records(
        table, state.spec, recipe_of=recipe_of, proposal_of=proposal_of, labels=state.labelled, **options
    )


def rereadable(table: Any) -> Any:
    return list(islice(table, MAX_ROWS + 1)) if isinstance(table, Iterator) else table


def digest(table: Any) -> Any:
    """What tells one table from another, whatever its name."""
    if isinstance(table, Upload):
        return hashlib.sha256(table.content).hexdigest()
    if isinstance(table, str | PathLike) and Path(table).is_file():
        with Path(table).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return table.to_csv() if hasattr(table, "to_csv") else table


class Intake:
    """What a reading would do to a state: the new versions, and a receipt for them."""

    def __init__(self, state: State, reading: Reading, changed: Changed) -> None:
        self.state = state
        self.source = PurePath(reading.source).name
        self.versions: dict[str, Experiment] = {}
        self.receipt = Receipt(reading.source, notes=list(reading.notes))
        self._outdated: list[str] = []

        identified: dict[str, Record] = {}
        history = []
        for record in reading.records:
            if not (cells_of(record) or record.failed or state.knows(record.id or "")):
                self.receipt.skipped.append({"id": None, "row": record.row, "why": "no recipe or result"})
            elif experiment := state.identified(record):
                _check_agreement(identified.setdefault(experiment.id, record), record)
                outdated = {} if changed == "correct" else outdated_cells(experiment, record, self.source)
                self._update(experiment, record, outdated, record.label)
            else:
                history.append(record)
        if history:
            others = (other for id, other in state.experiments.items() if id not in identified)
            self._take_history(history, Matching(state.spec, others, history), changed)
        if self._outdated:
            self.receipt.notes.append(
                f"Passed over values that have since been corrected: {some(self._outdated)}. "
                "To bring one back, use `correct`."
            )

    def commit(self, writer: Writer, kind: str = "tell") -> Receipt:
        if self.versions:
            self.receipt.event = writer.append(kind, self.source, self.versions.values()).number
        return self.receipt

    def _take_history(self, records: Sequence[Record], matching: Matching, changed: Changed) -> None:
        changed_rows = ChangedRows(matching, self.source, changed)
        for position, record in enumerate(records):
            if not (experiment := matching.pairs.get(position)):
                self._add(record)
                continue
            # Without an id, a row takes back its own sheet's correction only if the user says so.
            outdated = outdated_cells(experiment, record, self.source if changed == "correct" else None)
            self._update(
                experiment, record, {} if position in changed_rows.corrections else outdated, record.id
            )
        if rows := sorted(
            records[position].row for position in changed_rows.replicates if position in matching.rows
        ):
            self.receipt.notes.append(
                f"{self.source}, row {some(rows)}: added as new samples of stored recipes."
            )
        if self.receipt.added and (missing := changed_rows.missing()):
            self.receipt.notes.append(
                f"The sheet no longer has {some(missing)}, which it gave before. They are kept; "
                "`exclude` any that was a mistake."
            )

    def _add(self, record: Record) -> None:
        id = self.state.new_id(len(self.receipt.added))
        blank = Experiment({}, "pending", id=id, label=record.id, row=record.row)
        new = self.versions[id] = merged(self.state.spec, blank, record, set())
        self.receipt.added.append({"id": id, "row": record.row, "status": new.status})

    def _update(self, stored: Experiment, record: Record, outdated: Design, label: str | None = None) -> None:
        self._outdated += [f"{name} = {exact(value)} in row {record.row}" for name, value in outdated.items()]
        old = self.versions.get(stored.id, stored)
        new = merged(self.state.spec, old, record, set(outdated))
        if label and label != new.label:
            new = replace(new, label=label)
        entry = {"id": stored.id, "row": record.row}
        if cells := differences(old, new):
            self.versions[stored.id] = new
            self.receipt.changed.append({**entry, "cells": cells})
        else:
            why = "no result yet" if new.status == "pending" else "already told"
            self.receipt.skipped.append({**entry, "why": "corrected since" if outdated else why})


def _check_agreement(first: Record, second: Record) -> None:
    earlier = cells_of(first)
    for name, value in cells_of(second).items():
        if name in earlier and not same_value(earlier[name], value):
            raise InputError(
                f"{second.place}, column {name}: {second.id} has {exact(value)} here and "
                f"{exact(earlier[name])} in row {first.row}. If these are two samples, clear the id of one, "
                "and it is added as a replicate."
            )
