"""Renames variables, targets and labels, so that their values follow.

Nothing stored is rewritten. An event records the new names, and every earlier version is read under them.
So the log, an undo and an old sheet all meet one history.
"""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from nextbatch.campaign.store.experiment import Event, Experiment
from nextbatch.data.history import Memory
from nextbatch.errors import InputError, did_you_mean
from nextbatch.spec.file import load_spec, spec_dict
from nextbatch.spec.schema import Spec

RENAME = "rename"  # The kind of event. Its source is JSON: `Names` or `Labels`.
Names = Mapping[str, str]  # From old to new.
Labels = Mapping[str, Names]  # For each setting, from its old labels to the new ones.

_BY_NAME = ("design", "planned", "results", "noise", "unread", "units")


def renamings(events: Iterable[Event]) -> dict[int, Names | Labels]:
    """By the number of the event that made them."""
    return {event.number: json.loads(event.source) for event in events if event.kind == RENAME}


def names_and_labels(change: Names | Labels) -> tuple[Names, Labels]:
    names = {old: new for old, new in change.items() if isinstance(new, str)}
    return names, {name: labels for name, labels in change.items() if not isinstance(labels, str)}


def old_labels(known: Labels, events: Iterable[Event]) -> Labels:
    """What each label that was ever renamed is called after these further events."""
    for names, labels in map(names_and_labels, renamings(events).values()):
        known = rekeyed(known, names)
        for name, new in labels.items():
            earlier = {old: new.get(since, since) for old, since in known.get(name, {}).items()}
            known = {**known, name: {**earlier, **new}}
    return known


def under_new_names(
    stored: dict[str, Any], event: int, later: Mapping[int, Names | Labels]
) -> dict[str, Any]:
    """A version that this event stored, as it reads after the renamings that came later."""
    for names, labels in (names_and_labels(change) for number, change in later.items() if number > event):
        for field in ("design", "planned") if labels else ():
            if design := stored.get(field):
                stored[field] = {name: labels.get(name, {}).get(cell, cell) for name, cell in design.items()}
        stored |= {field: rekeyed(stored[field], names) for field in _BY_NAME if stored.get(field)}
        if stored.get("proposal"):
            predictions = {
                f"{old}{end}": f"{new}{end}" for old, new in names.items() for end in ("_pred", "_sd")
            }
            proposal = stored["proposal"] = rekeyed(stored["proposal"], predictions)
            if "promises" in proposal:
                proposal["promises"] = rekeyed(proposal["promises"], names)
            if test := proposal.get("measure"):
                cancelled = [names.get(name, name) for name in proposal.get("cancelled", [])]
                proposal |= {"measure": names.get(test, test), "cancelled": cancelled}
    return stored


def renamed_experiment(experiment: Experiment, names: Names | Labels) -> Experiment:
    if not names:
        return experiment
    fields = {field: getattr(experiment, field) for field in (*_BY_NAME, "proposal")}
    return replace(experiment, **under_new_names(fields, 0, {1: names}))


def rekeyed(values: Mapping[str, Any], names: Names) -> dict[str, Any]:
    return {names.get(name, name): value for name, value in values.items()}


def renamed_memory(memory: Memory, names: Names) -> Memory:
    return rekeyed(memory, {f"scale/{old}": f"scale/{new}" for old, new in names.items()})


def labels_apart(
    renamed: Names, before: Spec, after: Spec, rows: Collection[Experiment]
) -> tuple[Names, Labels]:
    """Parts names from labels. A label is renamed in each setting that lists the new one in its place."""
    names = {old: new for old, new in renamed.items() if old in before.units and new in after.units}
    labels: dict[str, dict[str, str]] = {}
    for name, setting in before.settings.items():
        successor = after.settings.get(names.get(name, name))
        was, now = setting.labels or [], (successor and successor.labels) or []
        changed = {old: new for old, new in renamed.items() if old in was and old not in now and new in now}
        taken = {*was, *(row.design.get(name) for row in rows)} if changed else set()
        for old, new in changed.items():
            if new in taken:
                raise InputError(f"{old} cannot become '{new}', which is another label of {name}.")
            taken.add(new)
            labels.setdefault(names.get(name, name), {})[old] = new
    relabelled = {old for changed in labels.values() for old in changed}
    return {old: new for old, new in renamed.items() if old in names or old not in relabelled}, labels


def check_renaming(names: Names, before: Spec, after: Spec, stored: set[str]) -> None:
    """`stored` holds every name under which some experiment has a value."""
    for old, new in names.items():
        if old not in before.units and any(old in (each.labels or ()) for each in before.settings.values()):
            raise InputError(f"{old} cannot become '{new}', as the new spec does not list that in its place.")
        if old not in before.units:
            raise InputError(f"'{old}' is not a variable or a target.{did_you_mean(str(old), before.units)}")
        if new not in after.units:
            raise InputError(f"{old} cannot become '{new}', which the new spec lacks.")
        if (new in stored and new not in names) or list(names.values()).count(new) > 1:
            raise InputError(f"{old} cannot become '{new}', as that name has other values. Choose another.")


def with_old_headers(spec: Spec, names: Names) -> Spec:
    """The spec, taking each old name for a header too, so that the tables which people keep still fit."""
    data = spec_dict(spec)
    for old, new in names.items():
        if new in spec.headers or old in spec.units or old in spec.headers.values():
            continue
        if mixture := next(
            (each for each in data.get("mixtures", {}).values() if new in each["parts"]), None
        ):
            mixture["columns"] = mixture.get("columns", {}) | {new: old}
        else:
            data["settings" if new in spec.settings else "targets"][new]["column"] = old
    return load_spec(data)
