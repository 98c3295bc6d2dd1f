"""Asking for a batch, which is chosen in the background."""

import re
from hashlib import sha256
from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import RedirectResponse, Response

from nextbatch.errors import InputError
from nextbatch.spec.schema import Spec
from nextbatch.web.bench import TheBench
from nextbatch.web.editor.boxes import numbers
from nextbatch.web.pages import batch
from nextbatch.web.pages.forms import Fields, Posted, blaming, check_known, field_of

router = APIRouter()


@router.post("/batch/ask")
def ask(request: Request, bench: TheBench, form: Posted) -> Response:
    spec = bench.campaign.spec
    # A form that is sent twice gets one batch. One that was changed in between is another request.
    key = sha256(repr((sorted(form.items()), form.file)).encode()).hexdigest()[:32]
    try:
        options: dict[str, Any] = {
            "fix": _pins(spec, form),
            "same": list(form.under("same")),
            "repeat": [id for id in re.split(r"[\s,;]+", form["repeat"]) if id],
            "plate": form["plate"] or None,
            "candidates": form.file,
        }
        if form["boldness"] not in ("", spec.boldness):
            options["boldness"] = form["boldness"]
        options["effort"] = effort = form.number("effort", "Effort in all")
        options["n"] = (form.whole("n", "Number of designs") or 0) if effort is None else None
        bench.begin_ask(key, options, form)
    except InputError as error:
        return batch.view(request, bench, form, error)
    return RedirectResponse(f"/batch?ask={key}", 303)


def _pins(spec: Spec, form: Fields) -> dict[str, Any]:
    """The numbers typed for each variable, and the ticked labels and parts where some are not ticked."""
    typed = {name: text for name, text in form.under("fix").items() if text}
    check_known(typed, spec.variables)
    pins: dict[str, Any] = {}
    for name, text in typed.items():
        with blaming(field_of("fix", name), name):
            pins[name] = numbers(text)
    for name, section in (spec.mixtures | spec.settings).items():
        listed = getattr(section, "parts", None) or getattr(section, "choices", None) or ()
        out = form.under(field_of("offered", name)).keys() - form.under(field_of("have", name)).keys()
        if out.intersection(listed):
            if not (left := [each for each in listed if each not in out]):
                raise InputError(f"{name}: tick at least one.")
            pins[name] = left
    return pins
