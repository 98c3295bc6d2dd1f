"""The batch: ask for one, download it, and type its results."""

import re
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request
from starlette.responses import RedirectResponse, Response

from nextbatch.campaign.store.experiment import Experiment, cells_of
from nextbatch.campaign.store.state import State, some
from nextbatch.campaign.tables import Table, batch_table
from nextbatch.digits import exact
from nextbatch.errors import InputError
from nextbatch.report.rendering import pending_of
from nextbatch.sheets.values.cells import Quantity, parse
from nextbatch.spec.schema import Spec
from nextbatch.web.bench import Bench, TheBench
from nextbatch.web.pages.forms import Fields, Posted, Queried, overtaken, typed_result, variable_in
from nextbatch.web.pages.views import XLSX, Page, done, download, render

router = APIRouter()
PAGE_SIZE = 48
PARTLY_MEASURED_SHOWN = 24


@router.get("/batch")
def batch(request: Request, bench: TheBench, query: Queried) -> Response:
    asked = bench.asks.get(query["ask"])
    if asked and asked.error:
        return _view(request, bench, Fields(asked.form), asked.error)
    return _view(request, bench, query)


@router.post("/batch/ask")
def ask(request: Request, bench: TheBench, form: Posted) -> Response:
    spec, key = bench.campaign.spec, form["key"]
    try:
        n = form.whole("n", "Number of designs") or 0
        options = {
            "fix": _pins(spec, form),
            "same": [name for place, name in enumerate(spec.variables) if form[f"same-{place}"]],
            "repeat": [id for id in re.split(r"[\s,;]+", form["repeat"]) if id],
        }
        if not re.fullmatch(r"[\w-]{1,100}", key, re.ASCII):
            raise InputError("This form is incomplete. Ask again.")
        _weighed(batch_table(spec, []), form)  # A bad mass is refused before the wait.
        bench.begin_ask(key, n, options, form)
    except InputError as error:
        return _view(request, bench, form, str(error))
    return RedirectResponse(f"/batch?{urlencode({'ask': key, 'mass': form['mass']})}", 303)


@router.post("/batch/results")
def results(request: Request, bench: TheBench, form: Posted) -> Response:
    campaign = bench.campaign
    try:
        if not (rows := _typed_rows(campaign.state(), form)):
            raise InputError("Nothing has been typed yet.")
        changes = campaign.tell(rows, changed="correct", dry_run=True).changed
        _check_units(campaign.spec, changes)
        _check_not_overtaken(campaign.state(), changes, form)
        return done(bench, campaign.tell(rows, changed="correct"), "/batch", mass=form["mass"])
    except InputError as error:
        return _view(request, bench, form, f"Nothing was saved. {error}")


@router.get("/batch.xlsx")
def sheet(bench: TheBench, query: Queried) -> Response:
    state = bench.campaign.state()
    table = _weighed(batch_table(state.spec, pending_of(state)), query)
    return download(table.to_bytes(".xlsx"), f"{bench.path.stem}-batch-{state.round}.xlsx", XLSX)


def _view(request: Request, bench: Bench, form: Fields, error: str | None = None) -> Response:
    running = bench.asking if bench.asking and not bench.asking.finished else None
    state = bench.campaign.state()
    page = Page.of(pending_of(state), form["page"], PAGE_SIZE)
    grams: dict[str, dict[str, Any]] = {}
    try:
        weighed = _weighed(batch_table(state.spec, page.rows), form)
        columns = [name for name in weighed.columns if name.endswith(" (g)") or name == "weighing"]
        columns = [name for name in columns if name not in state.spec.units]
        grams = {row["id"]: {name: row[name] for name in columns if row[name]} for row in weighed.rows}
    except InputError as refusal:
        error = error or str(refusal)
    # A refused form keeps each row in which something was typed, though it may be pending no more.
    kept = [state.experiments[id] for id in form["ids"].split() if _has_typed(state, form, id)]
    others = {row.id: row for row in [*kept, *_partly_measured(state)] if row not in page.rows}
    return render(
        request,
        "batch.html",
        spec=state.spec,
        revision=state.event.number,
        page=page,
        partly=list(others.values()),
        grams=grams,
        running=running,
        asked=bench.asks.get(form["ask"]),
        usual_size=bench.asking.total if bench.asking and bench.asking.ids else 8,
        form=form,
        error=error,
    )


def _weighed(table: Table, form: Fields) -> Table:
    mass = form.number("mass", "Mass of a sample")
    return table if mass is None else table.weighed(mass)


def _pins(spec: Spec, form: Fields) -> dict[str, Any]:
    fields = ((f"fix-{place}", name) for place, name in enumerate(spec.variables))
    return {name: variable_in(form[field], spec, name) for field, name in fields if form[field]}


def _partly_measured(state: State) -> list[Experiment]:
    """The latest proposals that have some of their results, since the rest often come days later."""
    found = [
        experiment
        for experiment in state.experiments.values()
        if experiment.proposal
        and experiment.status == "done"
        and not cells_of(experiment).keys() >= state.spec.targets.keys()
    ]
    return found[-PARTLY_MEASURED_SHOWN:]


def _has_typed(state: State, form: Fields, id: str) -> bool:
    fields = [*range(len(state.spec.targets)), "status", "note"]
    return id in state.experiments and any(form[f"{id}-{field}"] for field in fields)


def _check_units(spec: Spec, changes: list[dict[str, Any]]) -> None:
    """A number in a unit that does not fit would be kept as mere text."""
    for entry in changes:
        for cell in entry["cells"]:
            name, new = cell["name"], cell["new"]
            if name in spec.targets and isinstance(new, str) and isinstance(parse(new), Quantity):
                raise InputError(f"{entry['id']}, {name}: '{new}' is not a number in this result's unit.")


def _check_not_overtaken(state: State, changes: list[dict[str, Any]], form: Fields) -> None:
    """What was told while the page lay open is replaced only once the user has seen it."""
    newer = [
        f"{entry['id']} has {cell['name']} {exact(cell['old'])}"
        for entry in changes
        if state.experiments[entry["id"]].event.number > (form.whole("seen", "Revision") or 0)
        for cell in entry["cells"]
        if cell["old"] not in (None, "pending")
    ]
    if newer:
        form["seen"] = str(state.event.number)
        raise overtaken(some(newer))


def _typed_rows(state: State, form: Fields) -> list[dict[str, Any]]:
    if form["targets"] != repr(list(state.spec.targets)):
        raise InputError("The targets have changed since this page was loaded. Check each column.")
    rows = []
    for id in form["ids"].split():
        fields = ((f"{id}-{place}", name) for place, name in enumerate(state.spec.targets))
        row = {name: typed_result(form[field], f"{id}, {name}") for field, name in fields if form[field]}
        if form[f"{id}-status"] == "cancelled" and row:
            raise InputError(f"{id} has a result, and yet is marked as cancelled.")
        row |= {name: form[f"{id}-{name}"] for name in ("status", "note") if form[f"{id}-{name}"]}
        if row:
            rows.append({"id": id, **row})
    return rows
