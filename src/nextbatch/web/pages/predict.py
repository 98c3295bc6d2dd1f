"""Trying a recipe of one's own: its prediction, and adding it to the pending designs."""

from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import Response

from nextbatch.campaign.maps import usual_experiment
from nextbatch.campaign.store.state import State
from nextbatch.campaign.tables import computed_cells
from nextbatch.digits import exact
from nextbatch.errors import InputError
from nextbatch.space.objections import objections
from nextbatch.space.quantities import lacking_from, left_out_of, values_of
from nextbatch.space.space import space_of
from nextbatch.spec.schema import Spec
from nextbatch.web.bench import TheBench
from nextbatch.web.pages.forms import (
    FieldError,
    Fields,
    Posted,
    Queried,
    blaming,
    check_known,
    field_of,
    variable_in,
)
from nextbatch.web.pages.views import done, render

router = APIRouter()


@router.get("/try")
def blank(request: Request, bench: TheBench, query: Queried) -> Response:
    """It starts from the recipe of a given experiment, else of the best, else of the latest."""
    state = bench.campaign.state()
    start = state.find(query["from"]) or usual_experiment(state)
    fixed = {
        name: setting.fixed for name, setting in state.spec.settings.items() if setting.fixed is not None
    }
    design = {**(start.design if start else {}), **fixed}
    form = Fields({field_of("cell", name): exact(design.get(name)) for name in state.spec.variables})
    return _view(request, state, form, start=start)


@router.post("/try")
def predict(request: Request, bench: TheBench, form: Posted) -> Response:
    campaign, state = bench.campaign, bench.campaign.state()
    try:
        recipe = _recipe(state.spec, form)
        if form["action"] == "add":
            return done(bench, campaign.add([recipe]), "/batch")
        table = campaign.predictions([recipe])
    except InputError as error:
        return _view(request, state, form, error=error)
    row = table.rows[0]
    design = {name: row[name] for name in state.spec.variables if row[name] is not None}
    found = {
        "row": computed_cells(state.spec, [design])[0] | row,
        "notes": table.notes + _warnings(state, design),
    }
    return _view(request, state, form, found=found)


def _view(request: Request, state: State, form: Fields, **shown: Any) -> Response:
    context = {"spec": state.spec, "measured": state.history.measured.any(), "start": None, "found": None}
    return render(request, "try.html", form=form, **context | shown)


def _recipe(spec: Spec, form: Fields) -> dict[str, Any]:
    """A blank part is left for the reader of tables, which takes it for absent or for the balance."""
    typed = {name: text for name, text in form.under("cell").items() if text}
    check_known(typed, spec.variables)
    if not typed:
        raise InputError("Type a recipe first.")
    design: dict[str, Any] = {}
    for name, text in typed.items():
        with blaming(field_of("cell", name), name):
            design[name] = variable_in(text, spec, name)
    for name in left_out_of(spec, [design])[0]:
        design.pop(name, None)
    for name in lacking_from(spec, [design])[0]:
        if name in spec.settings and spec.settings[name].skip is None:
            raise FieldError(f"{name} needs a value.", field_of("cell", name))
    return dict.fromkeys(spec.variables) | design


def _warnings(state: State, design: dict[str, Any]) -> list[str]:
    """Where the recipe goes beyond what can be made, or beyond all that has been measured."""
    space, values = space_of(state.spec), values_of(state.spec, [design])
    warnings = [f"This recipe is {cause}." for cause, rows in objections(space, values).items() if rows[0]]
    measured = [row.design for row in state.experiments.values() if row.status == "done"]
    for name, value in design.items():
        seen = {other[name] for other in measured if name in other}
        if value not in seen and (isinstance(value, str) or not seen or not min(seen) < value < max(seen)):
            warnings.append(
                f"{name} = {exact(value)} lies beyond what has been measured, so this is a guess."
            )
    return warnings
