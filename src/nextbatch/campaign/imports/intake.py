"""Works out what a table that has been read adds to a campaign, and what it changes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from nextbatch.campaign.imports.blank_rows import (
    Blank,
    BlankRows,
)
from nextbatch.campaign.imports.changed_rows import Changed, ChangedRows
from nextbatch.campaign.imports.matching import Matching
from nextbatch.campaign.imports.merging import merged, outdated_cells
from nextbatch.campaign.impossible import notes_on
from nextbatch.campaign.receipt import Receipt
from nextbatch.campaign.store.experiment import Experiment, cells_of, differences, same_value
from nextbatch.campaign.store.ledger import Writer
from nextbatch.campaign.store.state import State, some
from nextbatch.digits import exact
from nextbatch.errors import InputError
from nextbatch.sheets import Reading, Record
from nextbatch.spec.schema import Design


class Intake:
    """What a reading would do to a state: the new versions, and a receipt for them."""

    def __init__(self, state: State, reading: Reading, changed: Changed, blank: Blank | None = None) -> None:
        self.state, self._reading = state, reading
        self._blank_rows = BlankRows(state.spec, reading, blank)
        self.source = PurePath(reading.source).name
        self.versions: dict[str, Experiment] = {}
        self.receipt = Receipt(reading.source, notes=list(reading.notes))
        self._outdated: list[str] = []

        identified: dict[str, Record] = {}
        history: list[Record] = []
        from_copy: list[Record] = []
        for record in reading.records:
            if not (cells_of(record) or record.failed or state.knows(record.id or "")):
                self.receipt.skipped.append({"id": None, "row": record.row, "why": "no recipe or result"})
            elif experiment := state.identified(record):
                _check_agreement(identified.setdefault(experiment.id, record), record)
                outdated = {} if changed == "correct" else outdated_cells(experiment, record, self.source)
                self._update(experiment, record, outdated, record.label)
            else:
                (from_copy if state.is_from_a_copy(record.id or "") else history).append(record)
        if from_copy:
            self._take_from_copy(from_copy, identified)
        if history:
            others = (other for id, other in state.experiments.items() if id not in identified)
            self._take_history(history, Matching(state.spec, others, history), changed)
        self.receipt.blank_in_doubt = self._blank_rows.in_doubt
        self.receipt.notes += self._blank_rows.notes(self.source)
        changes = ((state.experiments.get(id), new) for id, new in self.versions.items())
        self.impossible = notes_on(state.spec, changes)
        self.receipt.notes += self.impossible
        if self._outdated:
            self.receipt.notes.append(
                f"Passed over values that have since been corrected: {some(self._outdated)}. "
                "To bring one back, use `correct`."
            )

    def commit(self, writer: Writer, kind: str = "tell") -> Receipt:
        candidates = self._blank_rows.candidates
        new_list = candidates and [row.design for row in candidates] != [
            row.design for row in self.state.candidates
        ]
        if self.versions or new_list:
            event = writer.append(kind, self.source, self.versions.values())
            self.receipt.event = event.number
            if new_list:
                writer.keep_candidates(event, candidates)
        return self.receipt

    def _take_from_copy(self, records: Sequence[Record], identified: dict[str, Record]) -> None:
        """Rows whose ids another copy of the file gave out keep them, so that copies can trade sheets."""
        # One table that was told to both copies has other ids in each. Only an export can show that.
        told = [
            row for id, row in self.state.experiments.items() if not row.proposal and id not in identified
        ]
        exported = [
            replace(record, id=record.label) for record in records if record.status and record.results
        ]
        twins = Matching(self.state.spec, told, exported).pairs
        twin_of = {
            exported[at].row: twin for at, twin in twins.items() if twin.results and twin.id.count("-") == 2
        }
        before = len(self.receipt.added)
        for record in records:
            id = self.state.spelled_id(record.id or "") or ""
            _check_agreement(identified.setdefault(id, record), record)
            if stored := self.versions.get(id) or twin_of.get(record.row):
                identified.setdefault(stored.id, record)
                self._update(stored, record, outdated_cells(stored, record, None), record.label)
            else:
                self._add(record, id, record.label)
        if ids := [entry["id"] for entry in self.receipt.added[before:]]:
            self.receipt.notes.append(
                f"{self.source}: added {some(ids)}, from another copy of this campaign."
            )

    def _take_history(self, records: Sequence[Record], matching: Matching, changed: Changed) -> None:
        changed_rows = ChangedRows(matching, self.source, changed)
        for position, record in enumerate(records):
            if not (experiment := matching.pairs.get(position)):
                if why := self._blank_rows.why_no_experiment(record):
                    self.receipt.skipped.append({"id": None, "row": record.row, "why": why})
                else:
                    self._add(record, self.state.new_id(len(self.receipt.added)), record.id)
                continue
            # Without an id, a row takes back its own sheet's correction only if the user says so.
            outdated = outdated_cells(experiment, record, self.source if changed == "correct" else None)
            self._update(
                experiment, record, {} if position in changed_rows.corrections else outdated, record.id
            )
        if rows := sorted(
            {records[position].row for position in changed_rows.replicates if position in matching.rows}
        ):
            self.receipt.notes.append(
                f"{self.source}, row {some(rows)}: added as new samples of stored recipes."
            )
        if self.receipt.added and (missing := changed_rows.missing()):
            self.receipt.notes.append(
                f"The sheet no longer has {some(missing)}, which it gave before. They are kept; "
                "`exclude` any that was a mistake."
            )

    def _merged(self, old: Experiment, record: Record, ignore: set[str]) -> Experiment:
        new = merged(self.state.spec, old, record, ignore)
        units = {name: unit for name, unit in self._reading.units.items() if name in cells_of(record)}
        return replace(new, units={**new.units, **units}) if units else new

    def _add(self, record: Record, id: str, label: str | None) -> None:
        blank = Experiment({}, "pending", id=id, label=label, row=record.row, serial=record.serial)
        new = self.versions[id] = self._merged(blank, record, set())
        self.receipt.added.append({"id": id, "row": record.row, "status": new.status})

    def _update(self, stored: Experiment, record: Record, outdated: Design, label: str | None = None) -> None:
        self._outdated += [f"{name} = {exact(value)} in row {record.row}" for name, value in outdated.items()]
        old = self.versions.get(stored.id, stored)
        new = self._merged(old, record, set(outdated))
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
