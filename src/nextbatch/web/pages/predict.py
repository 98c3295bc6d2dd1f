"""Trying a recipe of one's own: its prediction, and adding it to the pending designs."""

from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import Response

from nextbatch.campaign.store.state import State
from nextbatch.data.objectives import Goals
from nextbatch.digits import exact
from nextbatch.errors import InputError
from nextbatch.space.objections import objections
from nextbatch.space.quantities import values_of
from nextbatch.space.space import space_of
from nextbatch.spec.schema import Spec
from nextbatch.web.bench import TheBench
from nextbatch.web.pages.forms import Fields, Posted, Queried, variable_in
from nextbatch.web.pages.views import done, render

router = APIRouter()


@router.get("/try")
def blank(request: Request, bench: TheBench, query: Queried) -> Response:
    """It starts from the recipe of a given experiment, else of the best, else of the latest."""
    state = bench.campaign.state()
    rows = list(state.experiments.values())
    best = [
        rows[row] for row in Goals.of(state.spec, state.history, state.memory).front(state.history.results)
    ]
    start = state.find(query["from"]) or next(iter(best or rows[-1:]), None)
    fixed = {name: setting.fixed for name, setting in state.spec.settings.items()}
    design = {**fixed, **(start.design if start else {})}
    form = Fields(
        {f"cell-{place}": exact(design.get(name)) for place, name in enumerate(state.spec.variables)}
    )
    return _view(request, state, form, start=start)


@router.post("/try")
def predict(request: Request, bench: TheBench, form: Posted) -> Response:
    campaign, found, error = bench.campaign, None, None
    state = campaign.state()
    try:
        recipe = _recipe(state.spec, form)
        if form["action"] == "add":
            return done(bench, campaign.tell([recipe], changed="replicate"), "/batch")
        table = campaign.predictions([recipe])
        found = {"row": table.rows[0], "notes": [*table.notes, *_warnings(state, table.rows[0])]}
    except InputError as refusal:
        error = str(refusal)
    return _view(request, state, form, found=found, error=error)


def _view(request: Request, state: State, form: Fields, **shown: Any) -> Response:
    context = {"spec": state.spec, "measured": state.history.measured.any(), "start": None, "found": None}
    return render(request, "try.html", form=form, **context | shown)


def _recipe(spec: Spec, form: Fields) -> dict[str, Any]:
    """A blank is left for the reader of tables, which takes it for an absent part or for the balance."""
    if form["names"] != repr(spec.variables):
        raise InputError("The spec has changed since this page was loaded. Check each value.")
    texts = {name: form[f"cell-{place}"] for place, name in enumerate(spec.variables)}
    for name, setting in spec.settings.items():
        if not texts[name] and setting.skip is None:
            raise InputError(f"{name} needs a value.")
    if not any(texts.values()):
        raise InputError("Type a recipe first.")
    return {name: variable_in(text, spec, name) if text else None for name, text in texts.items()}


def _warnings(state: State, recipe: dict[str, Any]) -> list[str]:
    """Where the recipe goes beyond what can be made, or beyond all that has been measured."""
    space, values = space_of(state.spec), values_of(state.spec, [recipe])
    warnings = [f"This recipe is {cause}." for cause, rows in objections(space, values).items() if rows[0]]
    measured = [row.design for row in state.experiments.values() if row.status == "done"]
    for name in state.spec.variables:
        seen, value = {design[name] for design in measured if name in design}, recipe[name]
        if value not in seen and (isinstance(value, str) or not seen or not min(seen) < value < max(seen)):
            warnings.append(
                f"{name} = {exact(value)} lies beyond what has been measured, so this is a guess."
            )
    return warnings
