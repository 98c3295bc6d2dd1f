"""One experiment: its history, and the ways to put it right."""

from contextlib import suppress
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from starlette.responses import Response

from nextbatch.campaign import Campaign, Receipt
from nextbatch.campaign.own_designs import GRAMS
from nextbatch.campaign.store.experiment import Experiment, cells_of
from nextbatch.campaign.store.state import State
from nextbatch.campaign.tables import computed_cells
from nextbatch.digits import exact
from nextbatch.errors import InputError
from nextbatch.space.weighing import Weighing
from nextbatch.spec.schema import Spec
from nextbatch.web.bench import Bench, TheBench
from nextbatch.web.pages.conflicts import Conflict, as_seen, decided, news_of
from nextbatch.web.pages.forms import (
    Fields,
    Posted,
    blaming,
    check_known,
    field_of,
    number_in,
    result_in,
    variable_in,
)
from nextbatch.web.pages.views import done, render

router = APIRouter()
MARKS = ("fail", "cancel", "exclude", "include", "confirm")  # Methods of the Campaign.


@router.get("/experiments/{id}")
def experiment(request: Request, bench: TheBench, id: str) -> Response:
    return _view(request, bench, id, Fields())


@router.post("/experiments/{id}")
def change(request: Request, bench: TheBench, id: str, form: Posted) -> Response:
    campaign, act = bench.campaign, _mark if form["action"] in MARKS else _correct
    id = _found(campaign.state(), id).id
    loaded = Fields(form)
    try:
        receipt = decided(campaign, lambda state: act(campaign, state, _found(state, id), form))
    except InputError as error:
        # What was not altered is shown as it is now.
        altered = _altered(campaign.spec, _found(campaign.state(), id), loaded)
        typed = {field: text for field, text in form.items() if not field.startswith("cell:")}
        typed |= {field_of("cell", name): text for name, text in altered.items()}
        return _view(request, bench, id, Fields(typed), error)
    return done(bench, receipt, "/" if form["then"] == "overview" else f"/experiments/{id}")


def _mark(campaign: Campaign, state: State, row: Experiment, form: Fields) -> Receipt:
    if news := news_of(row, form, {*state.spec.units, "status"}):
        raise Conflict(news, state, form)
    return getattr(campaign, form["action"])(row.id, note=form["why"] or None)


def _correct(campaign: Campaign, state: State, row: Experiment, form: Fields) -> Receipt:
    spec, altered = state.spec, _altered(state.spec, row, form)
    check_known(altered, _texts_of(spec, row))
    grams = {name: text for name, text in form.under("grams").items() if text}
    if news := news_of(row, form, {*altered, *(spec.variables if grams else ())}):
        raise Conflict(news, state, form)
    values: dict[str, Any] = {}
    for name, text in altered.items():
        with blaming(field_of("cell", name), name):
            values[name] = _value(text, spec, name)
    for name, text in grams.items():
        with blaming(field_of("grams", name), name):
            values[name] = number_in(text)
    return campaign.correct(row.id, values) if values else Receipt("correct")


def _altered(spec: Spec, row: Experiment, form: Fields) -> dict[str, str]:
    """Only what the user changed is saved, which undoes nothing that was told while the form lay open."""
    shown, now = _texts_of(spec, as_seen(row, form)), _texts_of(spec, row)
    return {
        name: text
        for name, text in form.under("cell").items()
        if text not in (shown.get(name), now.get(name))
    }


def _texts_of(spec: Spec, row: Experiment) -> dict[str, str]:
    texts = {name: exact(cell) for name, cell in cells_of(row).items()}
    texts |= {name: f"{texts[name]} ± {exact(noise)}" for name, noise in row.noise.items()}
    note = (row.note or "").replace("\r\n", "\n").strip()
    return {name: texts.get(name, "") for name in (*spec.variables, *spec.measured)} | {"note": note}


def _value(text: str, spec: Spec, name: str) -> float | str | None:
    if name in spec.measured:
        return result_in(text) if text else None
    return variable_in(text, spec, name) if name in spec.variables and text else text


def _view(request: Request, bench: Bench, id: str, typed: Fields, error: object = None) -> Response:
    campaign, state = bench.campaign, bench.campaign.state()
    spec, row = state.spec, _found(state, id)
    stored = {field_of("cell", name): text for name, text in _texts_of(spec, row).items()}
    status = campaign.status(refresh=False)
    suspects = [] if status["review_is_stale"] else status["review"]["suspects"]
    return render(
        request,
        "experiment.html",
        spec=spec,
        revision=state.event.number,
        row=row,
        computed=computed_cells(spec, [row.design], [row.results])[0],
        materials=_materials(spec),
        suspicions=[each for each in suspects if each["id"] == row.id],
        events=campaign.log(row.id)[::-1],
        form=Fields(stored | typed),
        error=error,
    )


def _materials(spec: Spec) -> list[str]:
    """The columns of grams, if the spec's mixtures can be weighed out."""
    with suppress(InputError):
        return [name for name in Weighing(spec, 1).columns if name.endswith(GRAMS)]
    return []


def _found(state: State, id: str) -> Experiment:
    if not (row := state.find(id)):
        raise HTTPException(404, f"This campaign has no experiment '{id}'.")
    return row
