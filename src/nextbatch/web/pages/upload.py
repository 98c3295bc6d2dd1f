"""Uploading results: see what a table would change, accept it, and take any change back."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from hashlib import sha256
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request
from starlette.responses import RedirectResponse, Response

from nextbatch.campaign import Campaign, Receipt
from nextbatch.campaign.imports.other_campaign import as_table, is_campaign_file
from nextbatch.campaign.imports.telling import read
from nextbatch.campaign.store.state import State, some
from nextbatch.errors import InputError
from nextbatch.sheets import Record, Upload
from nextbatch.spec.file import load_spec, spec_dict
from nextbatch.spec.schema import Spec
from nextbatch.web.bench import Bench, TheBench
from nextbatch.web.pages.conflicts import decided
from nextbatch.web.pages.forms import Fields, Posted, Queried, field_of
from nextbatch.web.pages.reading import how_to_read, uploaded
from nextbatch.web.pages.views import done, render

router = APIRouter()
IMPORTS_SHOWN = 10
CHANGES_SHOWN = 500
NEW_ROWS_SHOWN = 100
STUDY, OURS = "Source", "ours"  # The setting that tells related work from ours, if the page has to add one.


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


@router.post("/upload/preview")
def read_again(form: Posted) -> Response:
    return _to_preview(form)


@router.post("/upload/accept")
def accept(request: Request, bench: TheBench, form: Posted) -> Response:
    effect, _, changed = form["accept"].partition(" ")
    options: dict[str, Any] = _options(form) | {"changed": changed or None}
    tell = partial(bench.campaign.tell, uploaded(bench, form), **options)

    def tell_as_previewed(_: State) -> Receipt:
        if _effect(form, tell(dry_run=True)) != effect:
            raise InputError(
                "The campaign, or how the table is read, has changed since you saw this. "
                "Check again what would change, and then accept it."
            )
        return tell()

    try:
        return done(bench, decided(bench.campaign, tell_as_previewed), "/")
    except InputError as error:
        return _preview(request, bench, form, error)


@router.post("/upload/related")
def allow_related_work(bench: TheBench, form: Posted) -> Response:
    """Adds the setting that says whose study a row is. All rows so far are ours."""

    def add_setting(state: State) -> None:
        if not _studies(state.spec):
            data, name = spec_dict(state.spec), STUDY if STUDY not in state.spec.units else "Study"
            data["settings"] = data.get("settings", {}) | {name: {"fixed": OURS}}
            bench.campaign.change_spec(load_spec(data), earlier={name: OURS})

    decided(bench.campaign, add_setting)
    return _to_preview(form | {field_of("set", _studies(bench.campaign.spec)[0]): "earlier work"})


@router.post("/undo")
def undo(bench: TheBench, form: Posted) -> Response:
    back = form["back"] if form["back"].startswith(("/batch", "/upload", "/experiments")) else "/"
    receipt = bench.campaign.undo(form.whole("event", "Event") or 0)
    return done(bench, receipt, "/experiments" if back.rpartition("/")[2] in receipt.removed else back)


def _to_preview(fields: Mapping[str, str]) -> Response:
    query = urlencode({name: text for name, text in fields.items() if text})
    return RedirectResponse(f"/upload/preview?{query}", 303)


def _options(form: Fields) -> dict[str, Any]:
    given = {name: text for name, text in form.under("set").items() if text}
    return how_to_read(form) | {
        "blank": form["blank"] or None,
        "set": given,
        "lenient": bool(form["lenient"]),
    }


def _studies(spec: Spec) -> list[str]:
    return [name for name, setting in spec.settings.items() if isinstance(setting.fixed, str)]


def _choose(request: Request, bench: Bench, error: object = None) -> Response:
    imports = [event for event in bench.campaign.log() if event["kind"] == "tell"][-IMPORTS_SHOWN:]
    return render(request, "upload.html", imports=imports[::-1], error=error)


def _preview(request: Request, bench: Bench, form: Fields, error: object = None) -> Response:
    table, campaign = uploaded(bench, form), bench.campaign
    try:
        readings, records = (
            _readings(campaign, table, _options(form)),
            _records(campaign.state(), table, form),
        )
    except InputError as refusal:
        readings, records, error = {}, {}, refusal
    context = {
        "spec": campaign.spec,
        "studies": _studies(campaign.spec),
        "records": records,
        "file": table.name,
        "readings": readings,
        "rows_shown": CHANGES_SHOWN,
        "new_rows_shown": NEW_ROWS_SHOWN,
        "some": some,
        "effect": partial(_effect, form),
    }
    return render(request, "preview.html", form=form, error=error, **context)


def _records(state: State, table: Upload, form: Fields) -> dict[int, Record]:
    """Each row as it was read, by its number, so that a wrong column or unit shows."""
    options = _options(form)
    source = as_table(table, state, options["set"]) if is_campaign_file(table) else table
    reading = read(state, source, given=options["set"], lenient=options["lenient"], **how_to_read(form))
    return {record.row: record for record in reading.records}


def _effect(form: Fields, receipt: Receipt) -> str:
    """It stays the same for as long as accepting would do just what the preview showed."""
    added = [(entry["row"], entry["status"]) for entry in receipt.added]
    return sha256(repr((_options(form), added, receipt.changed)).encode()).hexdigest()


def _readings(campaign: Campaign, table: Upload, options: dict[str, Any]) -> dict[str, Receipt]:
    """What the table would do. If only the user can say whether it corrects or replicates, both."""
    try:
        return {"": campaign.tell(table, dry_run=True, **options)}
    except InputError:
        # A table with any other fault is refused here too.
        readings = {"replicate": campaign.tell(table, dry_run=True, changed="replicate", **options)}
    with suppress(InputError):
        readings = {"correct": campaign.tell(table, dry_run=True, changed="correct", **options), **readings}
    return readings
