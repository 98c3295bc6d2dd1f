"""Renames variables and targets, so that their values follow.

Nothing stored is rewritten. An event records the new names, and every earlier version is read under them.
So the log, an undo and an old sheet all meet one history.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from nextbatch.campaign.store.experiment import Event, Experiment
from nextbatch.data.history import Memory
from nextbatch.errors import InputError, did_you_mean
from nextbatch.spec.file import load_spec, spec_dict
from nextbatch.spec.schema import Spec

RENAME = "rename"  # The kind of event. Its source is JSON: {old name: new name}.
Names = Mapping[str, str]

_BY_NAME = ("design", "planned", "results", "noise", "unread", "units")


def renamings(events: Iterable[Event]) -> dict[int, Names]:
    """By the number of the event that made them."""
    return {event.number: json.loads(event.source) for event in events if event.kind == RENAME}


def under_new_names(stored: dict[str, Any], event: int, later: Mapping[int, Names]) -> dict[str, Any]:
    """A version that this event stored, as it reads after the renamings that came later."""
    for names in (names for number, names in later.items() if number > event):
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


def renamed_experiment(experiment: Experiment, names: Names) -> Experiment:
    if not names:
        return experiment
    fields = {field: getattr(experiment, field) for field in (*_BY_NAME, "proposal")}
    return replace(experiment, **under_new_names(fields, 0, {1: names}))


def rekeyed(values: Mapping[str, Any], names: Names) -> dict[str, Any]:
    return {names.get(name, name): value for name, value in values.items()}


def renamed_memory(memory: Memory, names: Names) -> Memory:
    return rekeyed(memory, {f"scale/{old}": f"scale/{new}" for old, new in names.items()})


def check_renaming(names: Names, before: Spec, after: Spec, stored: set[str]) -> None:
    """`stored` holds every name under which some experiment has a value."""
    for old, new in names.items():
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
