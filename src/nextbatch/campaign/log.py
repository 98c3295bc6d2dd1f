"""What happened to a campaign, event by event, with every old value."""

from collections import defaultdict
from typing import Any

from nextbatch.campaign.editing import confirmed_cells
from nextbatch.campaign.store.experiment import differences
from nextbatch.campaign.store.ledger import Ledger


def log(ledger: Ledger, id: str | None) -> list[dict[str, Any]]:
    """Every event, or those that touched one experiment. Rows that an undo took out are not listed."""
    state, events = ledger.state(), ledger.events()
    added, changed = defaultdict(list), defaultdict(list)
    for experiment in [state.named(id)] if id else state.experiments.values():
        for version in experiment.versions():
            if version.previous:
                cells = confirmed_cells(version) if version.event.kind == "confirm" else []
                cells += differences(version.previous, version)
                changed[version.event].append({"id": version.id, "cells": cells})
            else:
                added[version.event].append(version.id)
    undone = {int(event.source) for event in events if event.kind == "undo"}
    return [
        {
            **event._asdict(),
            "undone": event.number in undone,
            "added": added[event],
            "changed": changed[event],
        }
        for event in events
        if not id or event in added or event in changed
    ]
