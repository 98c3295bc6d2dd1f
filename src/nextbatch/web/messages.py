"""The bodies of the API's requests and answers."""

from typing import Annotated, Any, Literal

from fastapi import Header
from pydantic import BaseModel, ConfigDict, Field

from nextbatch.campaign.asking import MAX_BATCH
from nextbatch.campaign.imports.blank_rows import Blank
from nextbatch.data.history import StatusName
from nextbatch.limits import MAX_ROWS
from nextbatch.spec.sections import Boldness

Text = Annotated[str, Field(max_length=32_767)]  # What a cell of a workbook holds.
Row = dict[Text, float | Text | None]
# Always rows: the Campaign would take a string for the path of a file.
Rows = Annotated[list[Row], Field(max_length=MAX_ROWS)]

Key = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=200,
        description="Any text of your own, new for each request and the same for its retries.",
    ),
]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Ask(Body):
    n: int | None = Field(
        None, ge=1, le=MAX_BATCH, description="How many rows, repeats included. Default: 8."
    )
    effort: float | None = Field(None, gt=0, description="In place of n: the effort of all tests together.")
    fix: dict[Text, float | Text | list[float | Text | None]] = Field(
        {},
        description="A variable's value in this batch, or a list of them; a mixture's parts in stock.",
    )
    same: list[Text] = Field([], description="Variables that the whole batch shares.")
    repeat: list[Text] = Field([], description="Ids of recipes to make again, as controls.")
    candidates: Rows | None = Field(None, description="Choose only among these recipes.")
    mass: float | None = Field(None, gt=0, description="Grams per sample. Adds the grams of each part.")
    plate: int | Text | None = Field(
        None, description='Wells, or rows by columns: 24 or "4x6". Adds a `well`.'
    )
    boldness: Boldness | None = Field(None, description="How far beyond the measured recipes to go.")
    explained: bool = Field(True, description="Whether to give predictions and reasons.")
    dry_run: bool = False


class Change(Body):
    revision: int | None = Field(None, description="If given, refuse the change unless this is the revision.")


class Tell(Change):
    rows: Rows = Field(
        description="Each has an `id` or a whole recipe, and any results, `note` or `status`. "
        'A result is a number, "345 ± 14" or "failed".',
        examples=[[{"id": "BCDF-001", "YS": 345}]],
    )
    changed: Literal["correct", "replicate"] | None = Field(
        None, description="What a row with no id is, if it has a stored recipe and another result."
    )
    blank: Blank | None = Field(None, description="What new rows with no result are. By default, pending.")
    set: dict[Text, float | Text] = Field({}, description="Values for variables that the rows lack.")
    dry_run: bool = False


class Predict(Body):
    rows: Rows = Field(description="Whole recipes, or ids.")


class Add(Change):
    rows: Rows = Field(description="Whole recipes, or ids of recipes to make again.")


class Correct(Change):
    id: Text
    values: Row = Field(description='Variables, results, `note`, or grams as "Fe (g)". Null erases a result.')
    note: Text | None = None


class Mark(Change):
    ids: list[Text] = Field(min_length=1, max_length=MAX_ROWS)
    note: Text | None = None


class Undo(Change):
    event: int | None = Field(
        None, description="As a receipt or the log gives it. By default, the latest import."
    )


class NewSpec(Change):
    spec: dict[str, Any] = Field(description="With its properties inline. A path is refused.")
    earlier: dict[Text, float | Text] = Field(
        {}, description='What each new setting was so far, or "unknown".'
    )
    renamed: dict[Text, Text] = Field({}, description="From old names to new ones, so that values follow.")


class TableAnswer(BaseModel):
    columns: list[str]
    rows: list[dict[str, Any]]
    notes: list[str]


class Receipt(BaseModel):
    source: str
    added: list[dict[str, Any]] = Field(description="Each with id, row and status.")
    changed: list[dict[str, Any]] = Field(description="Each with id, row and cells: name, old and new.")
    skipped: list[dict[str, Any]] = Field(description="Each with id, row and why.")
    notes: list[str]
    event: int | None = Field(description="What `undo` takes. Null if nothing was written.")


class Status(BaseModel):
    """What `nextbatch status --json` prints."""

    model_config = ConfigDict(extra="allow")

    revision: int = Field(description="It grows with every change.")
    budget: int | float | None
    effort: dict[str, Any] | None = Field(description="Spent, pending and left, where targets have efforts.")
    experiments: int
    counts: dict[StatusName, int]
    pending: list[str]
    best_measured: list[dict[str, Any]] = Field(description="The best experiment, or the Pareto front.")
    set_apart: list[dict[str, Any]] = Field(description="Better results that do not count, each with `why`.")
    review: dict[str, Any] | None = Field(description="The model's quality, effects and advice on stopping.")
    review_is_stale: bool


class Refusal(BaseModel):
    detail: str
