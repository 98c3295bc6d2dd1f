"""What goes into the reading of a table, and what comes out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Union

from nextbatch.spec.schema import Design

if TYPE_CHECKING:
    import pandas as pd


class Upload(NamedTuple):
    """A file that is already in memory."""

    name: str
    content: bytes


Source = Union[str, PathLike[str], Upload, "pd.DataFrame", Iterable[Mapping[str, Any]]]

# A design as its batch gave it: the planned variables and, under `YS_pred` and `YS_sd`, a list of all that
# was ever predicted. An altered recipe is predicted anew, while its sheet keeps the first figures.
Proposed = Mapping[str, Any]

Kind = Literal["failed", "missing", "error", "bound", "range", "approximate", "text"]


class Unread(NamedTuple):
    """A cell that holds something other than a plain number. A model sees only bounds and ranges."""

    text: str
    kind: Kind


@dataclass(slots=True)
class Record:
    """One row, in the spec's names and units. Whatever was blank is absent."""

    source: str
    row: int  # As a spreadsheet numbers it; rows in memory count from 1.
    id: str | None = None
    design: Design = field(default_factory=dict)
    results: dict[str, float] = field(default_factory=dict)
    noise: dict[str, float] = field(default_factory=dict)  # Standard deviations, from "345 ± 14".
    unread: dict[str, Unread] = field(default_factory=dict)  # By target or variable.
    failed: bool = False
    status: str | None = None
    note: str | None = None
    label: str | None = None  # From a column such as `Sample`, where the row has an id as well.
    serial: int | None = None  # From a column that numbers the rows.

    @property
    def place(self) -> str:
        return f"{self.source}, row {self.row}"


@dataclass
class Reading:
    source: str
    records: list[Record]
    notes: list[str]  # What the user should know: conversions, cells kept as text, rows passed over.
    columns: dict[str, str]  # The header found for each of the spec's names that has one.
    unused: list[str] = field(default_factory=list)  # The user's other columns that hold anything.
    left_out: list[str] = field(default_factory=list)  # Those of the notes that name rows with no record.
    units: dict[str, str] = field(default_factory=dict)  # Of its numbers that have none in the spec.
