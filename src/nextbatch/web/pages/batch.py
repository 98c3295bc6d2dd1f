"""The batch: the designs that await results, their grams, and typing the results."""

from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import Response

from nextbatch.campaign import Campaign, Receipt
from nextbatch.campaign.batch_options import PLATES
from nextbatch.campaign.own_designs import GRAMS
from nextbatch.campaign.store.experiment import Experiment, cells_of
from nextbatch.campaign.store.state import State
from nextbatch.campaign.tables import Table, batch_table
from nextbatch.digits import exact
from nextbatch.errors import InputError
from nextbatch.report.rendering import due_targets, pending_of
from nextbatch.sheets.values.cells import Quantity, parse
from nextbatch.space.weighing import REMARK
from nextbatch.spec.schema import Spec
from nextbatch.web.bench import Bench, TheBench
from nextbatch.web.editor.boxes import BOLDNESS
from nextbatch.web.pages.conflicts import Conflict, decided, news_of
from nextbatch.web.pages.forms import (
    FieldError,
    Fields,
    Posted,
    Queried,
    blaming,
    check_known,
    field_of,
    result_in,
)
from nextbatch.web.pages.plates import plates_of
from nextbatch.web.pages.views import XLSX, Page, done, download, render

router = APIRouter()
PAGE_SIZE = 96
PARTLY_MEASURED_SHOWN = 96


@router.get("/batch")
def batch(request: Request, bench: TheBench, query: Queried) -> Response:
    asked = bench.asks.get(query["ask"])
    if asked and asked.error:
        return view(request, bench, Fields(asked.form), asked.error)
    return view(request, bench, query)


@router.post("/batch/results")
def results(request: Request, bench: TheBench, form: Posted) -> Response:
    try:
        receipt = decided(bench.campaign, lambda state: _save(bench.campaign, state, form))
    except InputError as error:
        refusal = FieldError(f"Nothing was saved. {error}", getattr(error, "field", ""))
        return view(request, bench, form, refusal)
    return done(bench, receipt, "/batch", undo="yes")


@router.get("/batch.xlsx")
def sheet(request: Request, bench: TheBench, query: Queried) -> Response:
    state = bench.campaign.state()
    table, name = batch_table(state.spec, pending_of(state)), f"{bench.path.stem}-batch-{state.round}"
    try:
        if (mass := _mass(request, state, query)) is not None:
            table, name = _stating(table.weighed(mass), mass), f"{name}-{exact(mass)}g"
    except InputError as error:
        return view(request, bench, query, error)
    return _remembering(download(table.to_bytes(".xlsx"), f"{name}.xlsx", XLSX), state, mass)


def view(request: Request, bench: Bench, form: Fields, error: object = None) -> Response:
    running = bench.asking if bench.asking and not bench.asking.finished else None
    state = bench.campaign.state()
    spec, page = state.spec, Page.of(pending_of(state), form["page"], PAGE_SIZE)
    table, mass = batch_table(spec, page.rows), None
    try:
        if (wanted := _mass(request, state, form)) is not None:
            table, mass = table.weighed(wanted), wanted
    except InputError as refusal:
        error = error or FieldError(str(refusal), "mass")
    # A refused form keeps each row in which something was typed, though it may be pending no more.
    typed = (state.experiments.get(id) for id in form["ids"].split() if _has_typed(form, id))
    others = {row.id: row for row in [*filter(None, typed), *_partly_measured(state)] if row not in page.rows}
    weighed = [name for name in table.columns if name.endswith(GRAMS) and name not in spec.units]
    response = render(
        request,
        "batch.html",
        spec=spec,
        revision=state.event.number,
        page=page,
        partly=list(others.values()),
        lines={row["id"]: row for row in table.rows},
        weighed=weighed,
        mass=mass,
        weighing_notes=table.notes,
        plates=plates_of(state, page.rows),
        plate_sizes=PLATES,
        boldness=BOLDNESS,
        candidates=state.candidates,
        running=running,
        asked=bench.asks.get(form["ask"]),
        usual=Fields(bench.asking.form if bench.asking and bench.asking.ids else {}),
        form=Fields({"mass": exact(mass), **form}),
        error=error,
    )
    return _remembering(response, state, mass)


def _mass(request: Request, state: State, form: Fields) -> float | None:
    """The grams of a sample: as on the screen, or else as this browser last had them."""
    typed = Fields({"mass": request.cookies.get(f"mass-{state.prefix}", ""), **form})
    return typed.number("mass", "Grams per sample")


def _remembering(response: Response, state: State, mass: float | None) -> Response:
    response.set_cookie(f"mass-{state.prefix}", exact(mass), max_age=365 * 86400, samesite="lax")
    return response


def _stating(table: Table, mass: float) -> Table:
    """With the mass in each row's remark, so that a printed sheet says what its grams are for."""
    rows = [row | {REMARK: f"For {exact(mass)} g. {row.get(REMARK) or ''}".strip()} for row in table.rows]
    columns = [name for name in table.columns if name != REMARK]
    end = max(place for place, name in enumerate(columns) if name.endswith(GRAMS)) + 1
    return Table.of(table.spec, [*columns[:end], REMARK, *columns[end:]], rows)


def _partly_measured(state: State) -> list[Experiment]:
    """The latest designs that have some of their results, since the rest often come days later."""
    found = [
        experiment
        for experiment in state.experiments.values()
        if experiment.status == "done"
        and not experiment.is_awaited
        and not cells_of(experiment).keys() >= set(due_targets(state.spec, experiment))
        and any(version.status == "pending" for version in experiment.versions())
    ]
    return found[-PARTLY_MEASURED_SHOWN:]


def _has_typed(form: Fields, id: str) -> bool:
    return any((*form.under(id).values(), form[f"{id}-status"], form[f"{id}-note"]))


def _save(campaign: Campaign, state: State, form: Fields) -> Receipt:
    rows, news = [], []
    for id in (id for id in form["ids"].split() if _has_typed(form, id)):
        experiment, row = state.named(id), _typed_row(state.spec, form, id)
        rows.append({"id": id, **row})
        # A failure or a cancellation bears on the whole experiment. Another's result leaves room for ours.
        bears_on = {*state.spec.units} if "status" in row else row.keys() - {"note"}
        set_aside = (
            experiment.status in ("failed", "cancelled", "excluded")
            and row.get("status") != experiment.status
        )
        news += news_of(experiment, form, {*bears_on, *(["status"] if set_aside and bears_on else [])})
    if not rows:
        raise InputError("Nothing has been typed yet.")
    if news:
        raise Conflict(news, state, form)
    for row in rows:
        now = state.named(row["id"])
        if row.get("status") == "cancelled" and not now.is_awaited and now.status != "cancelled":
            cause = f"{now.id} is {now.status}, so it can no longer be cancelled. Open it to exclude it."
            raise FieldError(cause, f"{row['id']}-status")
    _check_units(state.spec, campaign.tell(rows, changed="correct", dry_run=True).changed)
    return campaign.tell(rows, changed="correct")


def _typed_row(spec: Spec, form: Fields, id: str) -> dict[str, Any]:
    row = {name: text for name, text in form.under(id).items() if text}
    check_known({f"{name} of {id}": text for name, text in row.items() if name not in spec.measured}, ())
    for name, text in row.items():
        with blaming(field_of(id, name), f"{id}, {name}"):
            row[name] = result_in(text)
    if form[f"{id}-status"] == "cancelled" and row:
        raise FieldError(f"{id} has a result, and yet is marked as cancelled.", f"{id}-status")
    return row | {name: form[f"{id}-{name}"] for name in ("status", "note") if form[f"{id}-{name}"]}


def _check_units(spec: Spec, changes: list[dict[str, Any]]) -> None:
    """A number in a unit that does not fit would be kept as mere text."""
    for entry in changes:
        for cell in entry["cells"]:
            name, new = cell["name"], cell["new"]
            if name in spec.targets and isinstance(new, str) and isinstance(parse(new), Quantity):
                cause = f"{entry['id']}, {name}: '{new}' is not a number in this result's unit."
                raise FieldError(cause, field_of(entry["id"], name))
