"""Starting from a table: upload it, say what each column is, and go on to the editor."""

from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import RedirectResponse, Response

from nextbatch.errors import InputError
from nextbatch.sheets import Draft, Upload, draft
from nextbatch.web.bench import Bench, TheBench
from nextbatch.web.editor.session import Editing
from nextbatch.web.pages import setup
from nextbatch.web.pages.forms import Fields, Posted, Queried
from nextbatch.web.pages.reading import how_to_read, uploaded
from nextbatch.web.pages.views import render

router = APIRouter()
MOST_RECORDED = 8  # Of more results, those with no goal start as not used, since each costs a fit.
GOALS = {"max": "A result to maximise", "min": "A result to minimise"}
ROLES = GOALS | {
    "result": "Another result",
    "part": "A part of a mixture",
    "setting": "A setting that I choose",
    "context": "A condition that stays fixed",
    "computed": "Computed from other columns",
    "property": "A property of a choice",
    "label": "The sample's name",
    "ignored": "Not used",
}


@router.get("/start")
def welcome(request: Request, bench: TheBench) -> Response:
    return RedirectResponse("/", 303) if bench.started else render(request, "start.html")


@router.post("/start/upload")
def receive(request: Request, bench: TheBench, form: Posted) -> Response:
    if not form.file:
        return render(request, "start.html", error="Choose a file first.")
    return RedirectResponse(f"/start/columns?upload={bench.uploads.keep(form.file)}", 303)


@router.get("/start/columns")
def columns(request: Request, bench: TheBench, form: Queried) -> Response:
    return RedirectResponse("/", 303) if bench.started else _columns(request, bench, form)


@router.get("/start/setup")
def drafted_setup(request: Request, bench: TheBench, form: Queried) -> Response:
    if bench.started:
        return RedirectResponse("/", 303)
    if form["shown"] != repr(how_to_read(form)):  # The roles were chosen for the table as read before.
        return _columns(request, bench, form)
    try:
        drafted = _as_chosen(uploaded(bench, form), form)
    except InputError as error:
        return _columns(request, bench, form, error)
    spec, results = drafted.data["spec"], drafted.data["targets"]
    editing = Editing.of(spec | {"targets": results | spec.get("targets", {})})
    for row in editing.outline.of_kind("target") if len(results) > MOST_RECORDED else ():
        if row["name"] not in spec.get("targets", {}):
            row.texts["goal"] = "unused"
    editing.remarks = {name: text for name, text in drafted.data["comments"].items() if name not in results}
    form["sheet"] = drafted.sheet or form["sheet"]
    return setup.view(request, bench, editing, form)


def _as_chosen(table: Upload, form: Fields) -> Draft:
    """The draft in which each column has the role that the form shows."""
    chosen: dict[str, Any] = {name: role for name, role in form.under("role").items() if role in ROLES}
    goals = {name: role for name, role in chosen.items() if role in GOALS}
    wanted, roles = chosen | dict.fromkeys(goals, "result"), dict[str, Any]()
    # Only what differs from the guess is imposed, though one new role may change the guess about another.
    while True:
        drafted = draft(table, roles=roles, goals=goals, **how_to_read(form))
        differing = {each.name for each in drafted.columns if wanted.get(each.name, each.role) != each.role}
        if differing <= roles.keys():
            return drafted
        roles |= {name: wanted[name] for name in differing}


def _columns(request: Request, bench: Bench, form: Fields, error: object = None) -> Response:
    table, drafted = uploaded(bench, form), None
    try:
        drafted = draft(table, **how_to_read(form))
    except InputError as refusal:
        error = refusal
    return render(
        request,
        "columns.html",
        file=table.name,
        drafted=drafted,
        roles=ROLES,
        how_it_was_read=repr(how_to_read(form)),
        form=form,
        error=error,
    )
