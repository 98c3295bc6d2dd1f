"""Changes that the user makes by hand. Each appends new versions, and so can be undone."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from nextbatch.campaign.imports.merging import merged
from nextbatch.campaign.imports.telling import read
from nextbatch.campaign.impossible import notes_on
from nextbatch.campaign.own_designs import as_typed, renewed
from nextbatch.campaign.receipt import Receipt
from nextbatch.campaign.screening import is_vouched_for
from nextbatch.campaign.store.experiment import UNDONE, Event, Experiment, cells_of, differences
from nextbatch.campaign.store.ledger import Ledger
from nextbatch.campaign.store.state import State, some
from nextbatch.data.history import Memory
from nextbatch.errors import InputError, did_you_mean

Edit = Callable[[State, Experiment], Experiment]
UNDOABLE = ("tell", "run", "add", "correct", "fail", "cancel", "exclude", "include", "confirm")


def edit(ledger: Ledger, kind: str, ids: Iterable[str], change: Edit, note: str | None = None) -> Receipt:
    """Change these experiments in one transaction."""
    receipt = Receipt(kind)
    with ledger.writing() as writer:
        named = map(writer.state.named, ids)
        versions = []
        for old in {experiment.id: experiment for experiment in named}.values():
            new = _noted(change(writer.state, old), note)
            if cells := differences(old, new):
                versions.append(new)
                receipt.changed.append({"id": old.id, "row": None, "cells": cells})
            else:
                receipt.skipped.append({"id": old.id, "row": None, "why": "nothing to change"})
        receipt.notes += notes_on(
            writer.state.spec, ((writer.state.experiments[new.id], new) for new in versions)
        )
        if versions:
            receipt.event = writer.append(kind, "", versions).number
    return receipt


def confirm(ledger: Ledger, ids: Iterable[str], note: str | None = None) -> Receipt:
    """Vouches for the results of these experiments. The event is the record of that, so no cell changes."""
    receipt = Receipt("confirm")
    with ledger.writing() as writer:
        versions = []
        for old in {experiment.id: experiment for experiment in map(writer.state.named, ids)}.values():
            if not old.results:
                raise InputError(f"{old.id} has no measured number to confirm. Nothing was changed.")
            if all(is_vouched_for(old, name) for name in old.results):
                receipt.skipped.append({"id": old.id, "row": None, "why": "confirmed already"})
                continue
            versions.append(_noted(old, note))
            cells = [*confirmed_cells(old), *differences(old, versions[-1])]
            receipt.changed.append({"id": old.id, "row": None, "cells": cells})
        if versions:
            receipt.event = writer.append("confirm", "", versions).number
    return receipt


def confirmed_cells(experiment: Experiment) -> list[dict[str, Any]]:
    """Lists a confirmation as receipts and the log list a change."""
    return [{"name": f"confirmed {name}", "old": None, "new": y} for name, y in experiment.results.items()]


def fail(_: State, experiment: Experiment) -> Experiment:
    return replace(experiment, failed=True, status="failed")


def cancel(_: State, experiment: Experiment) -> Experiment:
    if experiment.is_follow_up or experiment.measure in experiment.cancelled_tests:
        return experiment.with_follow_up(cancelled=True)
    if experiment.status not in ("pending", "cancelled"):
        raise InputError(
            f"{experiment.id} is {experiment.status}, and only a pending experiment can be cancelled. "
            "To keep a result out of the model, `exclude` it."
        )
    return replace(experiment, status="cancelled")


def exclude(_: State, experiment: Experiment) -> Experiment:
    return replace(experiment, status="excluded")


def include(_: State, experiment: Experiment) -> Experiment:
    if experiment.status == "done" and experiment.cancelled_tests:
        experiment = experiment.with_follow_up(cancelled=False)
    if experiment.status == "failed":
        unread = {name: cell for name, cell in experiment.unread.items() if cell.kind != "failed"}
        experiment = replace(experiment, failed=False, unread=unread)
    return replace(experiment, status=experiment.own_status, crash=None)


def correct(given: Mapping[str, Any]) -> Edit:
    """Sets cells as a row of a sheet would, but each to just what is given: None or "" erases a result."""

    def change(state: State, experiment: Experiment) -> Experiment:
        spec, values = state.spec, as_typed(state, experiment, given)
        for name in values:
            if name not in (known := [*spec.units, "note"]):
                raise InputError(f"'{name}' is not a variable or a target.{did_you_mean(name, known)}")
        erased = {name for name, value in values.items() if value is None or str(value) == ""}
        if variables := erased.intersection(spec.variables):
            raise InputError(f"{min(variables)} is a variable, so it needs a value.")
        (record,) = read(state, [{"id": experiment.id, **values}], results_expected=False).records
        for name, cell in record.unread.items():
            if name not in spec.targets or cell.kind in ("missing", "error", "text"):
                raise InputError(f"{name}: '{cell.text}' is not a number. Nothing was changed.")
        new = merged(spec, experiment, record, set())
        results, noise, unread = (
            {name: cell for name, cell in cells.items() if name not in erased}
            for cells in (new.results, new.noise, new.unread)
        )
        bare = record.results.keys() - record.noise.keys()
        noise = {name: deviation for name, deviation in noise.items() if name not in bare}
        note = record.note if "note" in values else experiment.note
        new = replace(new, results=results, noise=noise, unread=unread, note=note)  # type: ignore[arg-type]
        return renewed(state, experiment, _settled(new))

    return change


def undo(ledger: Ledger, number: int | None) -> Receipt:
    """Take back one event: by default the latest import that has not been taken back."""
    with ledger.writing() as writer:
        events = writer.events()
        event = _event_to_undo(events, number)
        undone_since = {int(each.source) for each in events if each.kind == "undo" and each > event}
        receipt = Receipt(event.source, notes=[f"Undid event {event.number}: {event.kind} {event.source}"])
        versions = []
        for latest in writer.state.experiments.values():
            written = next((version for version in latest.versions() if version.event == event), None)
            if not written:
                continue
            versions.append(_reverted(latest, written, undone_since))
            if versions[-1].status == UNDONE:
                receipt.removed.append(latest.id)
            elif cells := differences(latest, versions[-1]):
                receipt.changed.append({"id": latest.id, "row": None, "cells": cells})
        after = {**writer.state.experiments, **{version.id: version for version in versions}}
        # Scales that came from nothing but a mistaken import go with it.
        any_result = any(version.status == "done" for version in after.values())
        memory = scales_only(writer.state.memory) if any_result else {}
        receipt.event = writer.append("undo", str(event.number), versions, memory=memory).number
    return receipt


def scales_only(memory: Memory) -> Memory:
    return {name: array for name, array in memory.items() if name.startswith("scale/")}


def _event_to_undo(events: list[Event], number: int | None) -> Event:
    undone = {int(event.source) for event in events if event.kind == "undo"}
    possible = {event.number: event for event in events if event.kind in UNDOABLE}
    if number is None:
        imports = [
            event for event in possible.values() if event.kind == "tell" and event.number not in undone
        ]
        if not imports:
            raise InputError("There is no import to undo.")
        return imports[-1]
    if number in undone:
        raise InputError(f"Event {number} has been undone already.")
    if number not in possible:
        raise InputError(f"Event {number} is not an import or an edit. `nextbatch log` lists the events.")
    return possible[number]


def _reverted(latest: Experiment, written: Experiment, undone_since: set[int]) -> Experiment:
    """The experiment without what one version brought. Cells that changed later keep their later value."""
    before = written.previous
    if not before:
        told = cells_of(written)
        later = [
            name
            for name, cell in cells_of(latest).items()
            if name not in latest.design and told.get(name) != cell
        ]
        if later or latest.failed > written.failed:
            what = f"a result for {some(later)}" if later else "a failure"
            since = [v.event.number for v in latest.versions() if v.event.number > written.event.number]
            raise InputError(
                f"{latest.id} came with this import and has had {what} since, which "
                f"would be lost. First undo event {some(since)}, or `exclude` the rows that are wrong."
            )
        return replace(latest, status=UNDONE)
    # What this version wrote over may have been undone meanwhile, and must not come back.
    for older in before.versions():
        if older.event.number in undone_since and older.previous:
            before = _taken_back(before, older, older.previous)
    return _taken_back(latest, written, before)


def _taken_back(latest: Experiment, written: Experiment, before: Experiment) -> Experiment:
    def back(old: Any, told: Any, now: Any) -> Any:
        if not isinstance(now, dict) or not isinstance(old, dict) or not isinstance(told, dict):
            return old if now == told else now
        cells = {name: back(old.get(name), told.get(name), now.get(name)) for name in {**old, **now}}
        return {name: cell for name, cell in cells.items() if cell is not None}

    names = (
        "design",
        "planned",
        "results",
        "noise",
        "unread",
        "failed",
        "status",
        "label",
        "note",
        "proposal",
    )
    fields = {
        name: back(*(getattr(version, name) for version in (before, written, latest))) for name in names
    }
    return _settled(replace(latest, **fields))


def _noted(experiment: Experiment, note: str | None) -> Experiment:
    if not note or note in (experiment.note or ""):
        return experiment
    return replace(experiment, note=f"{experiment.note}; {note}" if experiment.note else note)


def _settled(experiment: Experiment) -> Experiment:
    set_aside = experiment.status in ("cancelled", "excluded")
    return experiment if set_aside else replace(experiment, status=experiment.own_status)
