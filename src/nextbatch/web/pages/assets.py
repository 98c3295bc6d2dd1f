"""What a view fetches after it has loaded: style, script, pictures, and news of the campaign."""

import hashlib
import re
from typing import Any

from fastapi import APIRouter, HTTPException
from starlette.responses import JSONResponse, Response

from nextbatch.campaign.maps import predictable
from nextbatch.campaign.pictures import (
    Drawing,
    Picture,
    map_pictures,
    model_pictures,
    result_pictures,
    ternary_picture,
)
from nextbatch.campaign.status import Status
from nextbatch.campaign.store.state import State
from nextbatch.report import words
from nextbatch.report.rendering import cells_with_computed
from nextbatch.web.bench import Bench, TheBench
from nextbatch.web.pages.views import templates

router = APIRouter()
_LASTING = {"Cache-Control": "private, max-age=86400, immutable"}


@router.get("/page.css")
async def style() -> Response:
    return Response(templates.get_template("page.css").render(), media_type="text/css")


@router.get("/page.js")
async def script() -> Response:
    return Response(templates.get_template("scripts/page.js").render(), media_type="text/javascript")


@router.get("/pulse")
def pulse(bench: TheBench) -> dict[str, Any]:
    """An open view asks this every few seconds."""
    # Read before the revision, so that work which has finished is in that revision.
    reviewing, asking = bench.reviewing, bench.asking
    progress = [asking.done, asking.total] if asking and not asking.finished else None
    return {"reviewing": reviewing, "asking": progress, "revision": bench.campaign.state().event.number}


@router.get("/pictures/{name}.svg")
def picture(bench: TheBench, name: str, v: str = "") -> Response:
    drawing, lasts = _drawing(bench, name, v)
    return Response(drawing.svg, media_type="image/svg+xml", headers=_LASTING if lasts else None)


@router.get("/pictures/{name}.json")
def spots(bench: TheBench, name: str, v: str = "") -> Response:
    """Where each experiment lies in this very drawing. In an older one that is gone, none is named."""
    drawing, lasts = _drawing(bench, name, v)
    return JSONResponse(drawing.spots if lasts else [], headers=_LASTING if lasts else None)


@router.get("/hints/{id}")
def hint(bench: TheBench, id: str) -> list[str]:
    """The lines that name a point."""
    state = bench.campaign.state()
    spec, row = state.spec, state.named(id)
    cells = cells_with_computed(spec, row)
    lines = words.recipe_of(spec, cells)
    recipe = [" · ".join(filter(None, (" ".join(amount).strip() for amount in line))) for line in lines]
    results = [
        f"{name} {words.brief(cells[name])} {spec.units[name] or ''}"
        for name in spec.targets
        if name in cells
    ]
    return [row.called, *recipe, " · ".join(map(str.strip, results)) or row.status]


def picture_address(state: State, status: Status, picture: Picture) -> str:
    return f"/pictures/{picture.name}.svg?v={_version(state, status, picture.name)}"


def draw_once(bench: Bench, state: State, status: Status, picture: Picture) -> Drawing:
    key = picture.name, _version(state, status, picture.name)
    with bench.drawing:
        return bench.pictures.get(key) or bench.pictures.put(key, picture.draw())


def _drawing(bench: Bench, name: str, version: str) -> tuple[Drawing, bool]:
    """And whether it is of the version that was asked for."""
    if drawing := bench.pictures.get((name, version)):
        return drawing, True
    state, status = bench.campaign.state(), bench.campaign.status(refresh=False)
    drawing = draw_once(bench, state, status, _named(state, status, name))
    return drawing, version == _version(state, status, name)


def _version(state: State, status: Status, name: str) -> str:
    """It changes when what the picture shows may have."""
    of_model = name.startswith(("held-out", "effects"))
    shown = (status["review"] or {}).get("targets") if of_model else state.event
    return hashlib.sha256(repr((state.prefix, shown)).encode()).hexdigest()[:16]


def _named(state: State, status: Status, name: str) -> Picture:
    spec, places = state.spec, [int(place) for place in re.findall(r"-(\d{1,9})\b", name)]
    try:
        if name.startswith("ternary") and len(places) == 4:
            return ternary_picture(state, places[:3], places[3])
        if name.startswith("map") and len(places) == 5:
            *pair, target, row, kind = places
            names, base = [spec.variables[place] for place in pair], list(state.experiments.values())[row]
            return map_pictures(state, names, predictable(spec)[target], base)[kind]
    except IndexError:
        pass
    for pictures in (result_pictures(state), *model_pictures(spec, status["review"]).values()):
        for picture in pictures:
            if picture.name == name:
                return picture
    raise HTTPException(404, "There is no such picture.")
