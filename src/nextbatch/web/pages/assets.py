"""What a view fetches after it has loaded: style, script, pictures, and news of the campaign."""

import hashlib
import re
from typing import Any

from fastapi import APIRouter, HTTPException
from starlette.responses import Response

from nextbatch.campaign.pictures import Picture, model_pictures, result_pictures, ternary_picture
from nextbatch.campaign.status import Status
from nextbatch.campaign.store.state import State
from nextbatch.web.bench import Bench, TheBench
from nextbatch.web.pages.views import templates

router = APIRouter()


@router.get("/page.css")
async def style() -> Response:
    return Response(templates.get_template("page.css").render(), media_type="text/css")


@router.get("/page.js")
async def script() -> Response:
    return Response(templates.get_template("page.js").render(), media_type="text/javascript")


@router.get("/pulse")
def pulse(bench: TheBench) -> dict[str, Any]:
    """An open view asks this every few seconds."""
    # Read before the revision, so that work which has finished is in that revision.
    reviewing, asking = bench.reviewing, bench.asking
    progress = [asking.done, asking.total] if asking and not asking.finished else None
    return {"reviewing": reviewing, "asking": progress, "revision": bench.campaign.state().event.number}


def picture_address(state: State, status: Status, picture: Picture) -> str:
    return f"/pictures/{picture.name}.svg?v={_version(state, status, picture.name)}"


@router.get("/pictures/{name}.svg")
def picture(bench: TheBench, name: str, v: str = "") -> Response:
    if not (drawn := bench.pictures.get((name, v))):
        state, status = bench.campaign.state(), bench.campaign.status(refresh=False)
        drawn = draw_once(bench, state, status, _named(state, status, name))
        if v != _version(state, status, name):
            return Response(drawn, media_type="image/svg+xml")
    lasting = {"Cache-Control": "private, max-age=86400, immutable"}
    return Response(drawn, media_type="image/svg+xml", headers=lasting)


def draw_once(bench: Bench, state: State, status: Status, picture: Picture) -> bytes:
    key = picture.name, _version(state, status, picture.name)
    with bench.drawing:
        return bench.pictures.get(key) or bench.pictures.put(key, picture.svg())


def _version(state: State, status: Status, name: str) -> str:
    """It changes when what the picture shows may have."""
    of_model = name.startswith(("held-out", "effects"))
    shown = (status["review"] or {}).get("targets") if of_model else state.event
    return hashlib.sha256(repr((state.prefix, shown)).encode()).hexdigest()[:16]


def _named(state: State, status: Status, name: str) -> Picture:
    if match := re.fullmatch(r"ternary" + r"-(\d{1,3})" * 4, name):
        *parts, column = map(int, match.groups())
        return ternary_picture(state, parts, column)
    for pictures in (result_pictures(state), *model_pictures(state.spec, status["review"]).values()):
        for picture in pictures:
            if picture.name == name:
                return picture
    raise HTTPException(404, "There is no such picture.")
