"""Uploading results: see what a table would change, accept it, and take it back."""

from contextlib import suppress
from functools import partial
from hashlib import sha256
from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import RedirectResponse, Response

from nextbatch.campaign import Campaign, Receipt
from nextbatch.campaign.imports.changed_rows import Changed
from nextbatch.campaign.imports.telling import read
from nextbatch.campaign.store.state import some
from nextbatch.errors import InputError
from nextbatch.sheets import Record, Upload
from nextbatch.web.bench import Bench, TheBench
from nextbatch.web.pages.forms import Fields, Posted, Queried
from nextbatch.web.pages.views import done, render

router = APIRouter()
IMPORTS_SHOWN = 10
CHANGES_SHOWN = 500
NEW_ROWS_SHOWN = 5
_CHOICES: dict[str, Changed] = {"correct": "correct", "replicate": "replicate"}


@router.get("/upload")
def choose(request: Request, bench: TheBench) -> Response:
    return _choose(request, bench)


@router.post("/upload")
def receive(request: Request, bench: TheBench, form: Posted) -> Response:
    if not form.file:
        return _choose(request, bench, "Choose a file first.")
    return RedirectResponse(f"/upload/preview?upload={bench.uploads.keep(form.file)}", 303)


@router.get("/upload/preview")
def preview(request: Request, bench: TheBench, form: Queried) -> Response:
    return _preview(request, bench, form)


@router.post("/upload/accept")
def accept(request: Request, bench: TheBench, form: Posted) -> Response:
    table, changed = uploaded(bench, form), _CHOICES.get(form["changed"])
    try:
        tell = partial(bench.campaign.tell, table, changed=changed, **part_to_read(form))
        if _effect(tell(dry_run=True)) != form["effect"]:
            raise InputError("The campaign has changed since you saw this. Check again what would change.")
        receipt = tell()
    except InputError as error:
        return _preview(request, bench, form, str(error))
    return done(bench, receipt, "/")


@router.post("/upload/undo")
def undo(request: Request, bench: TheBench, form: Posted) -> Response:
    try:
        return done(bench, bench.campaign.undo(form.whole("event", "Event") or 0), "/upload")
    except InputError as error:
        return _choose(request, bench, str(error))


def uploaded(bench: Bench, form: Fields) -> Upload:
    if not (table := bench.uploads.get(form["upload"])):
        raise InputError("The server no longer holds that file. Upload it again.")
    return table


def part_to_read(form: Fields) -> dict[str, Any]:
    return {
        "sheet": form["sheet"] or None,
        "where": {form["column"]: form["value"]} if form["column"] else {},
    }


def _choose(request: Request, bench: Bench, error: str | None = None) -> Response:
    imports = [event for event in bench.campaign.log() if event["kind"] == "tell"][-IMPORTS_SHOWN:]
    return render(request, "upload.html", imports=imports[::-1], error=error)


def _preview(request: Request, bench: Bench, form: Fields, error: str | None = None) -> Response:
    table, campaign = uploaded(bench, form), bench.campaign
    try:
        readings = _readings(campaign, table, part_to_read(form))
        new_rows = _new_rows(campaign, table, part_to_read(form), readings.get(""))
    except InputError as refusal:
        readings, new_rows, error = {}, [], str(refusal)
    context = {
        "spec": campaign.spec,
        "new_rows": new_rows,
        "file": table.name,
        "readings": readings,
        "rows_shown": CHANGES_SHOWN,
        "some": some,
        "effect": _effect,
    }
    return render(request, "preview.html", form=form, error=error, **context)


def _new_rows(campaign: Campaign, table: Upload, part: dict[str, Any], found: Receipt | None) -> list[Record]:
    """The first rows to be added, as they were read, so that a wrong column or unit shows."""
    if not found or not found.added:
        return []
    rows = {entry["row"] for entry in found.added[:NEW_ROWS_SHOWN]}
    return [record for record in read(campaign.state(), table, **part).records if record.row in rows]


def _effect(receipt: Receipt) -> str:
    """It stays the same for as long as accepting would do just what the preview showed."""
    return sha256(repr(([entry["row"] for entry in receipt.added], receipt.changed)).encode()).hexdigest()


def _readings(campaign: Campaign, table: Upload, part: dict[str, Any]) -> dict[str, Receipt]:
    """What the table would do. If only the user can say whether it corrects or replicates, both."""
    try:
        return {"": campaign.tell(table, dry_run=True, **part)}
    except InputError:
        # A table with any other fault is refused here too.
        readings = {"replicate": campaign.tell(table, dry_run=True, changed="replicate", **part)}
    with suppress(InputError):
        readings = {"correct": campaign.tell(table, dry_run=True, changed="correct", **part), **readings}
    return readings
