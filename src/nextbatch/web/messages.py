"""The bodies of the API's requests and answers."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from nextbatch.campaign.asking import MAX_BATCH
from nextbatch.data.history import StatusName
from nextbatch.limits import MAX_ROWS

Text = Annotated[str, Field(max_length=32_767)]  # What a cell of a workbook holds.
Row = dict[Text, float | Text | None]
# Always rows: the Campaign would take a string for the path of a file.
Rows = Annotated[list[Row], Field(max_length=MAX_ROWS)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Ask(Body):
    n: int = Field(8, ge=1, le=MAX_BATCH, description="How many designs, repeats included.")
    fix: dict[Text, float | Text] = Field({}, description="Variables to pin for this batch.")
    same: list[Text] = Field([], description="Variables that the whole batch shares.")
    repeat: list[Text] = Field([], description="Ids of recipes to make again, as controls.")
    candidates: Rows | None = Field(None, description="Choose only among these recipes.")
    mass: float | None = Field(None, gt=0, description="Grams per sample. Adds the grams of each part.")
    explained: bool = Field(True, description="Whether to give predictions and reasons.")
    dry_run: bool = False


class Tell(Body):
    rows: Rows = Field(
        description="Each has an `id` or a whole recipe, and any results, `note` or `status`. "
        'A result is a number, "345 ± 14" or "failed".',
        examples=[[{"id": "BCDF-001", "YS": 345}]],
    )
    changed: Literal["correct", "replicate"] | None = Field(
        None, description="What a row with no id is, if it has a stored recipe and another result."
    )
    dry_run: bool = False


class Predict(Body):
    rows: Rows = Field(description="Whole recipes, or ids.")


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
    event: int | None = Field(description="What `nextbatch undo` takes. Null if nothing was written.")


class Status(BaseModel):
    """What `nextbatch status --json` prints."""

    model_config = ConfigDict(extra="allow")

    revision: int = Field(description="It grows with every change.")
    budget: int | None
    experiments: int
    counts: dict[StatusName, int]
    pending: list[str]
    best_measured: list[dict[str, Any]] = Field(description="The best experiment, or the Pareto front.")
    review: dict[str, Any] | None = Field(description="The model's quality, effects and advice on stopping.")
    review_is_stale: bool


class Refusal(BaseModel):
    detail: str
