"""One experiment as the ledger holds it, and the event that wrote it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from nextbatch.data.history import Trial
from nextbatch.sheets.records import Record, Unread
from nextbatch.sheets.values.bounds import bounds_of
from nextbatch.spec.schema import Spec, Value

UNDONE = "undone"  # The last version of a row whose import was undone. No user sees such a row.
# Text that says a measurement was made, though it gives no number to model.
INEXACT = ("bound", "range", "approximate")


class Event(NamedTuple):
    """One transaction. Its number is the campaign's revision once it has committed."""

    number: int
    kind: str
    time: str
    source: str


@dataclass(frozen=True, kw_only=True, eq=False)
class Experiment(Trial):
    """One version of an experiment. A change makes a new version, so old values are never lost."""

    id: str
    unread: Mapping[str, Unread] = field(default_factory=dict)
    failed: bool = False  # Apart from the status, so that it outlasts an exclusion.
    label: str | None = None  # The user's own id.
    note: str | None = None
    crash: str | None = None  # Why the closed loop got no result.
    row: int | None = None  # In the sheet that added it.
    serial: int | None = None  # Its number in that sheet's column of row numbers.
    units: Mapping[str, str] = field(default_factory=dict)  # Of its numbers that have none in the spec.
    event: Event = field(default=Event(0, "", "", ""), repr=False)
    previous: "Experiment | None" = field(default=None, repr=False)

    @property
    def number(self) -> int:
        return int(self.id.split("-")[1])

    @property
    def called(self) -> str:
        return f"{self.id} ({self.label})" if self.label else self.id

    @property
    def own_status(self) -> str:
        """The status that its cells give it, unless it is cancelled or excluded."""
        if self.failed:
            return "failed"
        inexact = any(cell.kind in INEXACT and name not in self.design for name, cell in self.unread.items())
        return "done" if self.results or inexact else "pending"

    @property
    def measure(self) -> str | None:
        """The test that was last asked of it, where the spec gives efforts."""
        return (self.proposal or {}).get("measure")

    @property
    def cancelled_tests(self) -> list[str]:
        return (self.proposal or {}).get("cancelled", [])

    @property
    def is_follow_up(self) -> bool:
        """Whether it has results, and awaits a further test."""
        test = self.measure
        return (
            self.status == "done"
            and test is not None
            and not (self.has(test) or test in self.cancelled_tests)
        )

    @property
    def is_awaited(self) -> bool:
        return self.status == "pending" or self.is_follow_up

    def has(self, name: str) -> bool:
        """Whether this target was measured, even if that gave no number."""
        return name in self.results or (
            name in self.unread and self.unread[name].kind in (*INEXACT, "failed")
        )

    def with_follow_up(self, *, cancelled: bool) -> "Experiment":
        others = [test for test in self.cancelled_tests if test != self.measure]
        return replace(
            self, proposal={**(self.proposal or {}), "cancelled": others + cancelled * [self.measure]}
        )

    def bounds(self, spec: Spec) -> dict[str, tuple[float, float]]:
        cells = ((name, cell) for name, cell in self.unread.items() if cell.kind in ("bound", "range"))
        found = (
            (name, bounds_of(cell.text, spec.units[name] or self.units.get(name)))
            for name, cell in cells
            if name in spec.measured
        )
        return {name: ends for name, ends in found if ends and name not in self.results}

    def versions(self) -> Iterator["Experiment"]:
        """This version, then each earlier one."""
        version: Experiment | None = self
        while version:
            yield version
            version = version.previous


def cells_of(row: Experiment | Record) -> dict[str, Value]:
    """What a row says of each variable and target: a number, a label, or text that is not a number."""
    return {**{name: cell.text for name, cell in row.unread.items()}, **row.design, **row.results}


def noise_of(row: Experiment | Record) -> dict[str, Value]:
    """The standard deviations, as cells named `YS ±`."""
    return {f"{name} ±": deviation for name, deviation in row.noise.items()}


def same_value(one: Value | None, other: Value | None) -> bool:
    """Equal, but for the last digits that a spreadsheet or a change of unit may alter."""
    if isinstance(one, int | float) and isinstance(other, int | float):
        return math.isclose(one, other, rel_tol=1e-11)
    return one == other


def differences(old: Experiment, new: Experiment) -> list[dict[str, Any]]:
    """Each cell in which two versions differ, as {"name", "old", "new"}."""

    def shown(version: Experiment) -> dict[str, Any]:
        about = {name: getattr(version, name) for name in ("status", "label", "note", "crash")}
        about["cancelled test"] = ", ".join(version.cancelled_tests) or None
        cells = cells_of(version)
        return {
            **cells,
            **noise_of(version),
            **{name: text for name, text in about.items() if name not in cells},
        }

    before, after = shown(old), shown(new)
    return [
        {"name": name, "old": before.get(name), "new": after.get(name)}
        for name in {**before, **after}
        if before.get(name) != after.get(name)
    ]
