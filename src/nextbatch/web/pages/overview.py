"""Where the campaign stands, what its model has learnt, and the report of both."""

from functools import partial
from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import RedirectResponse, Response

from nextbatch.campaign.pictures import usual_ternary
from nextbatch.errors import InputError
from nextbatch.report.document import report_html
from nextbatch.report.rendering import standing
from nextbatch.web.bench import Bench, TheBench
from nextbatch.web.pages.assets import draw_once, picture_address
from nextbatch.web.pages.forms import Posted, field_of
from nextbatch.web.pages.views import download, render

router = APIRouter()


@router.get("/")
def overview(request: Request, bench: TheBench) -> Response:
    return render(request, "overview.html", **_standing(bench))


@router.post("/worth")
def worth(request: Request, bench: TheBench, form: Posted) -> Response:
    """The gain that the advice on stopping is about."""
    try:
        typed = [name for name, text in form.under("worth").items() if text]
        gains = {name: form.number(field_of("worth", name), f"Gain in {name}") for name in typed}
        bench.campaign.review(worth=gains)
    except InputError as error:
        return render(request, "overview.html", form=form, error=error, **_standing(bench))
    return RedirectResponse("/#stopping", 303)


@router.get("/model")
def model(request: Request, bench: TheBench) -> Response:
    return render(request, "model.html", **_standing(bench))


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
        "has_triangle": bool(usual_ternary(state)),
        "source": partial(picture_address, state, status),
    }
