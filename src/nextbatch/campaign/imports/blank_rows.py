"""What a new row with no result is: work under way, a sample that was not measured, or a candidate."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal, get_args

from nextbatch.campaign.store.experiment import INEXACT
from nextbatch.campaign.store.state import State, some
from nextbatch.digits import counted
from nextbatch.sheets.files.grids import IN_MEMORY
from nextbatch.sheets.records import Reading, Record
from nextbatch.space.quantities import lacking_from
from nextbatch.spec.schema import Spec

Blank = Literal["pending", "unmeasured", "candidates"]
BLANKS = get_args(Blank)

_SMALL_BATCH, _PLATE = 24, 96


class BlankRows:
    """Judges the blank rows of one table: by what the user has `said`, or else by what the table shows."""

    def __init__(self, spec: Spec, reading: Reading, said: Blank | None) -> None:
        self._spec, self._records = spec, reading.records
        self._said = said or ("pending" if reading.source == IN_MEMORY else None)
        self._whole_space = False
        self.candidates: list[Record] = []  # Only those that the user has called so.
        self.in_doubt: list[int] = []

    def why_no_experiment(self, record: Record) -> str | None:
        """Why a new row is not to be stored. None if it has a result, or is under way."""
        spec, said = self._spec, self._said
        if not _is_blank(spec, record) or record.status in ("cancelled", "excluded"):
            return None
        if _is_related(spec, record):
            return "not measured"
        # The rows that `suggest` gives are labelled new-1, new-2 and so on.
        if (
            record.status == "pending"
            or said == "pending"
            or (not said and (record.id or "").startswith("new-"))
        ):
            return None
        if said == "candidates":
            if not lacking_from(spec, [record.design])[0]:
                self.candidates.append(record)
                return "candidate"
        elif not said and not record.status:
            if self._lists_every_design:
                self._whole_space = True
                return "candidate"
            if record.row in self._under_way:
                return None
            self.in_doubt.append(record.row)
        return "not measured"

    def notes(self, source: str) -> list[str]:
        if self.in_doubt:
            return [
                f"{source}, row {some(self.in_doubt)}: passed over, as there is no result. If such rows are "
                "under way, say --blank pending. If they are a list to choose from, say --blank candidates."
            ]
        if self._whole_space:
            return [
                f"{source}: it lists every design, so rows with no result are taken as candidates, still to "
                "be proposed. If they are under way, say --blank pending."
            ]
        count = counted(len(self.candidates), "candidate")
        return [f"{source}: batches are now chosen among its {count}."] if self.candidates else []

    @cached_property
    def _lists_every_design(self) -> bool:
        return _lists_every_design(self._spec, self._records)

    @cached_property
    def _under_way(self) -> set[int]:
        return _rows_under_way(self._spec, self._records)


def _is_blank(spec: Spec, record: Record) -> bool:
    inexact = any(name in spec.measured and cell.kind in INEXACT for name, cell in record.unread.items())
    return not (record.results or inexact or record.failed)


def _is_related(spec: Spec, record: Record) -> bool:
    """Whether a row is of another study: it has another label under a setting that is fixed at one."""
    return any(
        isinstance(setting.fixed, str) and record.design.get(name, setting.fixed) != setting.fixed
        for name, setting in spec.settings.items()
    )


def _lists_every_design(spec: Spec, records: Sequence[Record]) -> bool:
    """Whether the table lists about all that the spec allows. Its blank rows are then what is left to try."""
    if spec.mixtures or any(setting.range and not setting.step for setting in spec.settings.values()):
        return False
    designs = math.prod(
        round((setting.range[1] - setting.range[0]) / setting.step) + 1
        if setting.range and setting.step
        else len(setting.values or setting.choices or [setting.fixed])
        for setting in spec.settings.values()
    )
    listed = len({tuple(map(record.design.get, spec.settings)) for record in records})
    # A last few designs are rather under way.
    return listed >= 0.9 * designs and 2 * sum(_is_blank(spec, record) for record in records) > len(records)


def _rows_under_way(spec: Spec, records: Sequence[Record]) -> set[int]:
    """The numbers of the blank rows that end a sheet, if they are no more than a batch."""
    blank = [_is_blank(spec, record) for record in records]
    end = max((position + 1 for position, empty in enumerate(blank) if not empty), default=0)
    last = records[end:]
    fits = len(last) <= (min(_PLATE, max(_SMALL_BATCH, end)) if end else _PLATE)
    # In a table full of gaps, a few at its end are just more gaps.
    gaps = sum(blank[:end])
    by_chance = gaps > _SMALL_BATCH / 2 and (gaps / end) ** len(last) > 0.01
    return {record.row for record in last} if fits and not by_chance else set()


def open_candidates(state: State) -> Reading | None:
    """Those of the campaign's listed candidates that are still to try, as a table that has been read."""
    if not state.candidates:
        return None
    names = state.spec.variables
    tests = state.spec.tests.needed if state.spec.tests else []  # A candidate is open to each that it lacks.
    tried = {
        tuple(map(row.design.get, names))
        for row in state.experiments.values()
        if row.failed or (row.status != "cancelled" and all(row.has(test.name) for test in tests))
    }
    left = [replace(row) for row in state.candidates if tuple(map(row.design.get, names)) not in tried]
    note = f"Chosen among the candidates of {state.candidates[0].source}, of which {len(left):,} were left."
    return Reading(state.candidates[0].source, left, [note], {}) if left else None
