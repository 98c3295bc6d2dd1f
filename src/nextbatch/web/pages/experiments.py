"""The record: all experiments, and one of them with its history and the ways to put it right."""

from collections import Counter
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from starlette.responses import Response

from nextbatch.campaign import Campaign, Receipt
from nextbatch.campaign.store.experiment import Experiment, cells_of
from nextbatch.campaign.store.state import State, some
from nextbatch.digits import exact
from nextbatch.errors import InputError
from nextbatch.spec.schema import Spec
from nextbatch.web.bench import Bench, TheBench
from nextbatch.web.pages.forms import Fields, Posted, Queried, overtaken, typed_result, variable_in
from nextbatch.web.pages.views import XLSX, Page, done, download, render

router = APIRouter()
PAGE_SIZE = 50
_ACTIONS = {
    action.__name__: action for action in (Campaign.fail, Campaign.cancel, Campaign.exclude, Campaign.include)
}


@router.get("/experiments")
def experiments(request: Request, bench: TheBench, form: Queried) -> Response:
    state = bench.campaign.state()
    spec, sought = state.spec, form["find"].casefold()
    rows = [
        row
        for row in reversed(list(state.experiments.values()))
        if form["status"] in ("", row.status)
        and (not sought or sought in f"{row.id} {row.label or ''} {row.note or ''}".casefold())
    ]
    if (by := form["sort"][1:]) in spec.units:
        rows = _sorted(rows, by, falling=form["sort"].startswith("-"))
    page = Page.of(rows, form["page"], PAGE_SIZE)
    used = [n for n in spec.variables if n in spec.settings or any(row.design.get(n) for row in page.rows)]
    return render(
        request,
        "experiments.html",
        spec=spec,
        revision=state.event.number,
        counts=Counter(row.status for row in state.experiments.values()),
        page=page,
        columns=[*spec.targets, *used],
        form=form,
    )


@router.get("/experiments.xlsx")
def export(bench: TheBench) -> Response:
    return download(bench.campaign.table(as_told=True).to_bytes(".xlsx"), f"{bench.path.stem}.xlsx", XLSX)


@router.get("/experiments/{id}")
def experiment(request: Request, bench: TheBench, id: str) -> Response:
    return _view(request, bench, id, Fields())


@router.post("/experiments/{id}")
def change(request: Request, bench: TheBench, id: str, form: Posted) -> Response:
    campaign = bench.campaign
    row = _found(campaign.state(), id)
    id = row.id
    try:
        if action := _ACTIONS.get(form["action"]):
            if form["was-status"] not in ("", row.status):
                raise InputError(
                    f"{id} has become {row.status} since this page was loaded. Look again first."
                )
            receipt = action(campaign, id, note=form["why"] or None)
        elif event := form.whole("undo", "Event"):
            receipt = campaign.undo(event)
        elif values := _corrections(campaign.spec, row, form):
            receipt = campaign.correct(id, values)
        else:
            receipt = Receipt("correct")
    except InputError as error:
        return _view(request, bench, id, form, str(error))
    return done(bench, receipt, f"/experiments/{id}")


def _view(request: Request, bench: Bench, id: str, form: Fields, error: str | None = None) -> Response:
    state = bench.campaign.state()
    row = _found(state, id)
    stored = _fields_of(state.spec, row)
    was = {f"was-{field}": text for field, text in stored.items()}
    typed = {**dict.fromkeys(was, ""), **form} if form["names"] == repr(list(state.spec.units)) else {}
    return render(
        request,
        "experiment.html",
        spec=state.spec,
        revision=state.event.number,
        row=row,
        was=was,
        edits={"correct", *_ACTIONS},
        events=bench.campaign.log(row.id)[::-1],
        form=Fields(stored | was | typed | {"why": form["why"]}),
        error=error,
    )


def _found(state: State, id: str) -> Experiment:
    if not (row := state.find(id)):
        raise HTTPException(404, f"This campaign has no experiment '{id}'.")
    return row


def _fields_of(spec: Spec, row: Experiment) -> dict[str, str]:
    texts = {name: exact(cell) for name, cell in cells_of(row).items()}
    texts |= {name: f"{texts[name]} ± {exact(noise)}" for name, noise in row.noise.items()}
    fields = {f"cell-{place}": texts.get(name, "") for place, name in enumerate(spec.units)}
    return fields | {"note": " ".join((row.note or "").split())}


def _corrections(spec: Spec, row: Experiment, form: Fields) -> dict[str, Any]:
    """Only what was altered in the form, so that it undoes nothing which was told while it lay open."""
    if form["names"] != repr(list(spec.units)):
        raise InputError("The spec has changed since this page was loaded. Make the correction again.")
    stored = _fields_of(spec, row)
    names = dict(zip(stored, [*spec.units, "note"], strict=True))
    altered = [field for field in stored if form[field] != form[f"was-{field}"]]
    if newer := [field for field in altered if stored[field] not in (form[f"was-{field}"], form[field])]:
        form.update({f"was-{field}": stored[field] for field in newer})
        raise overtaken(some([f"{names[field]} has become {stored[field] or 'blank'}" for field in newer]))
    return {names[field]: _value(form[field], spec, names[field]) for field in altered}


def _value(text: str, spec: Spec, name: str) -> float | str | None:
    if name in spec.targets:
        return typed_result(text, name) if text else None
    return variable_in(text, spec, name) if name in spec.variables else text


def _sorted(rows: list[Experiment], name: str, falling: bool) -> list[Experiment]:
    """Rows with no value come last either way."""
    values = [row.results.get(name, row.design.get(name)) for row in rows]
    known = [(value, row) for value, row in zip(values, rows, strict=True) if value is not None]
    known.sort(key=lambda pair: pair[0], reverse=falling)
    return [row for _, row in known] + [row for value, row in zip(values, rows, strict=True) if value is None]
