"""Pictures over variables that the user chooses: the model's map, and the triangle of three parts."""

from contextlib import suppress
from functools import partial
from itertools import combinations

from fastapi import APIRouter, Request
from starlette.responses import Response

from nextbatch.campaign.maps import check_map, mappable, predictable, usual_experiment
from nextbatch.campaign.pictures import map_pictures, ternary_picture, usual_ternary
from nextbatch.campaign.status import Status
from nextbatch.campaign.store.state import State
from nextbatch.errors import InputError
from nextbatch.web.bench import TheBench
from nextbatch.web.pages.assets import picture_address
from nextbatch.web.pages.forms import Fields, Queried
from nextbatch.web.pages.views import render

router = APIRouter()


@router.get("/map")
def prediction_map(request: Request, bench: TheBench, form: Queried) -> Response:
    state, status = bench.campaign.state(), bench.campaign.status(refresh=False)
    pictures, error, base, usual = [], None, None, _usual_map(state, status)
    if usual:
        form = Fields(usual | {field: text for field, text in form.items() if text})
        try:
            base = state.named(form["from"])
            pictures = map_pictures(state, [form["x"], form["y"]], form["target"], base)
        except InputError as refusal:
            error = refusal
    return render(
        request,
        "map.html",
        spec=state.spec,
        revision=state.event.number,
        possible=bool(usual),
        variables=mappable(state.spec),
        targets=predictable(state.spec),
        base=base,
        pictures=pictures,
        has_triangle=bool(usual_ternary(state)),
        source=partial(picture_address, state, status),
        form=form,
        error=error,
    )


@router.get("/triangle")
def triangle(request: Request, bench: TheBench, form: Queried) -> Response:
    state, status = bench.campaign.state(), bench.campaign.status(refresh=False)
    pictures, error = [], None
    if usual := usual_ternary(state):
        fields = dict(zip(("a", "b", "c", "target"), usual, strict=True))
        form |= {field: str(position) for field, position in fields.items() if not form[field]}
        try:
            *parts, column = (form.whole(field, "Position") or 0 for field in fields)
            pictures = [ternary_picture(state, parts, column)]
        except InputError as refusal:
            error = refusal
    source = partial(picture_address, state, status)
    context = {"spec": state.spec, "possible": bool(usual), "pictures": pictures, "source": source}
    names = state.spec.variables[: len(state.spec.variables) - len(state.spec.settings)]
    context |= {"parts": list(enumerate(names)), "targets": list(enumerate(state.spec.targets))}
    return render(request, "triangle.html", form=form, error=error, **context)


def _usual_map(state: State, status: Status) -> dict[str, str]:
    """The first result that can be mapped, over the variables that move it most, about the best recipe."""
    reviewed, names = (status["review"] or {}).get("targets", {}), mappable(state.spec)
    if not (base := usual_experiment(state)):
        return {}
    absent = {name for name in names if name not in state.spec.settings and not base.design.get(name)}
    for target in predictable(state.spec):
        moving = [curve["variable"] for curve in reviewed.get(target, {}).get("effects") or ()]
        for x, y in combinations(sorted(dict.fromkeys([*moving, *names]), key=absent.__contains__)[:4], 2):
            with suppress(InputError):
                check_map(state, [x, y], target)
                return {"x": x, "y": y, "target": target, "from": base.id}
    return {}
