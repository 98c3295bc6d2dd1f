"""Where the campaign stands, what its model has learnt, and the report of both."""

from functools import partial
from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import RedirectResponse, Response

from nextbatch.campaign.pictures import ternary_picture, usual_ternary
from nextbatch.errors import InputError
from nextbatch.report.document import report_html
from nextbatch.report.rendering import standing
from nextbatch.web.bench import Bench, TheBench
from nextbatch.web.pages.assets import draw_once, picture_address
from nextbatch.web.pages.forms import Posted, Queried
from nextbatch.web.pages.views import download, render

router = APIRouter()


@router.get("/")
def overview(request: Request, bench: TheBench) -> Response:
    return render(request, "overview.html", **_standing(bench))


@router.post("/worth")
def worth(request: Request, bench: TheBench, form: Posted) -> Response:
    """The gain that the advice on stopping is about."""
    fields = {name: f"worth-{place}" for place, name in enumerate(bench.campaign.spec.targets)}
    try:
        gains = {
            name: form.required(field, f"Gain in {name}") for name, field in fields.items() if form[field]
        }
        bench.campaign.review(worth=gains)
    except InputError as error:
        return render(request, "overview.html", form=form, error=str(error), **_standing(bench))
    return RedirectResponse("/#stopping", 303)


@router.get("/model")
def model(request: Request, bench: TheBench) -> Response:
    return render(request, "model.html", **_standing(bench))


@router.get("/map")
def ternary(request: Request, bench: TheBench, form: Queried) -> Response:
    state, status = bench.campaign.state(), bench.campaign.status(refresh=False)
    pictures, error = [], None
    if usual := usual_ternary(state):
        fields = dict(zip(("a", "b", "c", "target"), usual, strict=True))
        form |= {field: str(position) for field, position in fields.items() if not form[field]}
        try:
            *parts, column = (form.whole(field, "Position") or 0 for field in fields)
            pictures = [ternary_picture(state, parts, column)]
        except InputError as refusal:
            error = str(refusal)
    source = partial(picture_address, state, status)
    context = {"spec": state.spec, "possible": bool(usual), "pictures": pictures, "source": source}
    names = state.spec.variables[: len(state.spec.variables) - len(state.spec.settings)]
    context |= {"parts": list(enumerate(names)), "targets": list(enumerate(state.spec.targets))}
    return render(request, "map.html", form=form, error=error, **context)


@router.get("/report.html")
def report(bench: TheBench) -> Response:
    html = report_html(bench.campaign, partial(draw_once, bench))
    return download(html.encode(), f"{bench.path.stem}-report.html", "text/html")


def _standing(bench: Bench) -> dict[str, Any]:
    status, state = bench.campaign.status(refresh=False), bench.campaign.state()
    failure = bench.review_failure
    failed = status["review_is_stale"] and failure and failure[0] == state.evidence and failure[1]
    if reviewing := status["review_is_stale"] and not failed:
        bench.begin_review()
    return standing(state, status) | {
        "revision": status["revision"],
        "reviewing": reviewing,
        "review_failure": failed,
        "has_map": bool(usual_ternary(state)),
        "source": partial(picture_address, state, status),
    }
