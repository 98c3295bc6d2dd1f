"""Starting a campaign: upload a table, check the drafted spec, and go."""

from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import RedirectResponse, Response

from nextbatch.campaign import Campaign
from nextbatch.errors import InputError
from nextbatch.sheets import Draft, draft
from nextbatch.spec.file import load_spec, parse_spec
from nextbatch.web.bench import Bench, TheBench
from nextbatch.web.pages.forms import Fields, Posted, Queried
from nextbatch.web.pages.spec_form import edited, fields_of
from nextbatch.web.pages.upload import part_to_read, uploaded
from nextbatch.web.pages.views import done, render

router = APIRouter()


@router.get("/start")
def welcome(request: Request, bench: TheBench) -> Response:
    return RedirectResponse("/", 303) if bench.started else render(request, "start.html")


@router.post("/start/upload")
def receive(request: Request, bench: TheBench, form: Posted) -> Response:
    if not form.file:
        return render(request, "start.html", error="Choose a file first.")
    return RedirectResponse(f"/start/check?upload={bench.uploads.keep(form.file)}", 303)


@router.get("/start/check")
def check(request: Request, bench: TheBench, form: Queried) -> Response:
    return RedirectResponse("/", 303) if bench.started else _check(request, bench, form)


@router.post("/start")
def start(request: Request, bench: TheBench, form: Posted) -> Response:
    if bench.started:
        raise InputError("This campaign has been started already. Its spec is under Bounds and goals.")
    table = uploaded(bench, form) if form["upload"] else None
    try:
        if "text" in form or not table:
            spec = parse_spec(form["text"])
        else:
            spec = load_spec(edited(_on_offer(draft(table, **part_to_read(form))), form))
        if not table:
            bench.start(spec)
            return RedirectResponse("/", 303)
        # A table that does not fit leaves no file behind, so that the spec can still be put right.
        Campaign.create(spec).tell(table, dry_run=True, **part_to_read(form))
        return done(bench, bench.start(spec).tell(table, **part_to_read(form)), "/")
    except InputError as error:
        if table:
            return _check(request, bench, form, str(error))
        return render(request, "start.html", form=form, error=str(error))


def _check(request: Request, bench: Bench, typed: Fields, error: str | None = None) -> Response:
    table = uploaded(bench, typed)
    try:
        drafted = draft(table, **part_to_read(typed))
    except InputError as refusal:
        return render(request, "check.html", file=table.name, drafted=None, form=typed, error=str(refusal))
    plain = _on_offer(drafted)
    unused = {*drafted.data["optional"], *drafted.data["targets"]}
    form = Fields({**fields_of(plain, unused), "text": drafted.text, **typed})
    context = {"file": table.name, "drafted": drafted, "plain": plain, "as_text": "text" in typed}
    return render(request, "check.html", form=form, error=error, **context)


def _on_offer(drafted: Draft) -> dict[str, Any]:
    """The drafted spec with every column that could be a setting or a target."""
    spec = drafted.data["spec"]
    return spec | {
        "settings": spec["settings"] | drafted.data["optional"],
        "targets": drafted.data["targets"],
    }
