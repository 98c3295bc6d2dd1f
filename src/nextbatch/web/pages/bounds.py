"""Changing bounds and goals in the middle of a campaign."""

from hashlib import sha256

from fastapi import APIRouter, Request
from starlette.responses import Response

from nextbatch.errors import InputError
from nextbatch.spec.file import parse_spec, spec_dict, spec_text
from nextbatch.spec.schema import Spec
from nextbatch.web.bench import TheBench
from nextbatch.web.pages.forms import Fields, Posted, overtaken
from nextbatch.web.pages.spec_form import edited, fields_of
from nextbatch.web.pages.views import done, render

router = APIRouter()


@router.get("/bounds")
def bounds(request: Request, bench: TheBench) -> Response:
    return _view(request, bench.campaign.spec, Fields())


@router.post("/bounds")
def change(request: Request, bench: TheBench, form: Posted) -> Response:
    campaign = bench.campaign
    spec = campaign.spec
    if form["before"] != _fingerprint(spec):
        # Fields go by position, so under other names they would land in the wrong places.
        if "text" not in form and form["names"] != repr(list(spec.units)):
            return _view(request, spec, Fields(), "The variables have just changed. Make your change again.")
        form["before"] = _fingerprint(spec)
        return _view(request, spec, form, str(overtaken("someone has changed the bounds or goals")))
    try:
        new = parse_spec(form["text"]) if "text" in form else edited(spec_dict(spec), form)
        earlier = {
            name.strip(): value.strip()
            for name, _, value in (x.partition("=") for x in form.lines("earlier"))
        }
        return done(bench, campaign.change_spec(new, earlier=earlier), "/bounds")
    except InputError as error:
        return _view(request, spec, form, str(error))


def _view(request: Request, spec: Spec, typed: Fields, error: str | None = None) -> Response:
    plain = spec_dict(spec)
    hidden = {"before": _fingerprint(spec), "names": repr(list(spec.units))}
    form = Fields({**fields_of(plain), "text": spec_text(spec), **hidden, **typed})
    return render(request, "bounds.html", plain=plain, as_text="text" in typed, form=form, error=error)


def _fingerprint(spec: Spec) -> str:
    return sha256(spec.model_dump_json().encode()).hexdigest()
