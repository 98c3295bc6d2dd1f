"""Lays the designs of a batch out on their plate."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from nextbatch.campaign.store.experiment import Experiment
from nextbatch.campaign.store.state import State


class Plate(NamedTuple):
    rows: list[str]  # Their letters.
    columns: range
    wells: dict[str, Experiment]


def plates_of(state: State, pending: Iterable[Experiment]) -> list[Plate]:
    """The plate of each ask that gave any of these designs a well, with its finished designs too."""
    asks = {_first_event(row) for row in pending if _well(row)}
    wells: dict[int, dict[str, Experiment]] = defaultdict(dict)
    for row in state.experiments.values() if asks else ():
        if _well(row) and _first_event(row) in asks:
            wells[_first_event(row)][_well(row)] = row
    return [_plate(each) for each in wells.values()]


def _plate(wells: dict[str, Experiment]) -> Plate:
    rows = list(dict.fromkeys(well.rstrip("0123456789") for well in wells))
    last = max(int(well.lstrip("".join(rows))) for well in wells)
    return Plate(rows, range(1, last + 1), wells)


def _well(row: Experiment) -> str:
    return (row.proposal or {}).get("well", "")


def _first_event(row: Experiment) -> int:
    return min(version.event.number for version in row.versions())
