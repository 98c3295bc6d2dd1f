"""The editor of the spec: it starts a campaign, or changes one."""

import json
from collections.abc import Sequence
from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import RedirectResponse, Response

from nextbatch.campaign import Campaign, Receipt
from nextbatch.campaign.renaming import names_and_labels, renamings, with_old_headers
from nextbatch.campaign.store.state import State
from nextbatch.errors import InputError
from nextbatch.spec.file import spec_dict
from nextbatch.web.bench import Bench, TheBench
from nextbatch.web.editor import properties, questions
from nextbatch.web.editor.boxes import BOXES
from nextbatch.web.editor.checking import Faulty
from nextbatch.web.editor.entries import Faults
from nextbatch.web.editor.references import follow_labels
from nextbatch.web.editor.session import Editing
from nextbatch.web.pages.conflicts import decided, seen_in
from nextbatch.web.pages.forms import Fields, Posted, field_of
from nextbatch.web.pages.reading import READING, how_to_read, uploaded
from nextbatch.web.pages.views import done, render
from nextbatch.web.wording import reworded

router = APIRouter()


@router.get("/setup")
def setup(request: Request, bench: TheBench) -> Response:
    if not bench.started:
        return view(request, bench, Editing.blank(), Fields())
    state = bench.campaign.state()
    return view(
        request, bench, Editing.of(_stated(state), _stated(state)), Fields(seen=str(state.event.number))
    )


@router.post("/setup")
def edit(request: Request, bench: TheBench, form: Posted) -> Response:
    editing = Editing.posted(form)
    action, what, where = [*form["action"].split(" "), "", ""][:3]
    try:
        if editing.rows:
            editing.add_listed_parts(form)
        if form.file:
            editing.add_properties(form.file)
        if action == "save" and not editing.base:
            return _start(bench, editing, form)
        if action == "save":
            campaign = bench.campaign
            return done(
                bench, decided(campaign, lambda state: _change(campaign, state, editing, form)), "/setup"
            )
        match action:
            case "add":
                editing.add(what, where)
            case "remove":
                editing.remove(what)
            case "text":
                editing.show_text()
            case "rows":
                editing.show_rows()
    except InputError as error:
        return view(request, bench, editing, form, error)
    return view(request, bench, editing, form)


@router.post("/setup/check")
def check(form: Posted) -> Faults:
    """What is wrong so far, while the user types. A box that is still empty is not held against them."""
    try:
        editing = Editing.posted(form)
        if editing.rows:
            editing.add_listed_parts(form)
        editing.spec()
    except Faulty as error:
        return {field: reworded(cause) for field, cause in error.faults.items() if form[field]}
    except InputError as error:
        return {"text": str(error)}
    return {}


@router.post("/setup/discard")
def discard(bench: TheBench) -> Response:
    note = f"The campaign has been set aside as {bench.set_aside().name}, in its folder. Nothing was deleted."
    return done(bench, Receipt("discard", notes=[note]), "/start")


def view(request: Request, bench: Bench, editing: Editing, form: Fields, error: object = None) -> Response:
    outline = editing.rows
    values = properties.values_of(outline) if outline else {}
    owners = list(dict.fromkeys([*properties.owners_of(outline), *values])) if outline else []
    return render(
        request,
        "setup.html",
        editing=editing,
        outline=outline,
        boxes=BOXES,
        faults=error.faults if isinstance(error, Faulty) else {},
        values=values,
        owners=owners,
        too_many=outline and len(owners) * len(outline.of_kind("property")) > properties.MOST_CELLS,
        cell=properties.field_of,
        assumed=questions.assumed(bench.campaign.state()) if editing.base else [],
        dumps=json.dumps,
        reading=READING,
        form=form,
        error=error,
    )


def _stated(state: State) -> dict[str, Any]:
    return spec_dict(state.stated or state.spec)


def _start(bench: Bench, editing: Editing, form: Fields) -> Response:
    if bench.started:
        raise InputError("Someone has started this campaign meanwhile. Open Setup in another tab to see it.")
    spec = editing.spec()
    if not form["upload"]:
        bench.start(spec)
        return RedirectResponse("/", 303)
    table, reading = uploaded(bench, form), how_to_read(form)
    spec = with_old_headers(spec, editing.renamed(spec))
    # A table that does not fit leaves no file behind, so that the spec can still be put right.
    Campaign.create(spec).tell(table, dry_run=True, lenient=True, **reading)
    receipt = bench.start(spec).tell(table, lenient=True, **reading)
    if receipt.blank_in_doubt:
        return done(
            bench, receipt, "/upload/preview", lenient="yes", **{name: form[name] for name in READING}
        )
    return done(bench, receipt, "/")


def _change(campaign: Campaign, state: State, editing: Editing, form: Fields) -> Receipt:
    if (current := _stated(state)) != editing.base:
        since = renamings(event for event in campaign.ledger.events() if event.number > seen_in(form))
        editing.catch_up(current, [names_and_labels(change)[0] for change in since.values()])
        form["seen"] = str(state.event.number)
        raise InputError(
            "Someone else has changed the setup meanwhile. Their changes and yours are now both in the form. "
            "Check them, and save again."
        )
    # Labels come first, since rules and properties that have the old one make no valid spec.
    editing.vanished = questions.vanished_labels(state, editing.outline)
    _require_answers("became", editing.vanished, form)
    if editing.rows:
        follow_labels(editing.rows, _became(editing.vanished, form))
    spec = editing.spec()
    renamed = editing.renamed(spec)
    editing.vanished += questions.vanished(state, spec, renamed)
    renamed |= _became(editing.vanished, form)
    editing.new_settings = questions.new_settings(state, spec, renamed)
    _require_answers("became", editing.vanished, form)
    _require_answers("earlier", editing.new_settings, form)
    earlier = questions.earlier_values(
        spec, [*questions.assumed(state), *editing.new_settings], renamed, form
    )
    return campaign.change_spec(spec, earlier=earlier, renamed=renamed)


def _require_answers(
    group: str, asked: Sequence[questions.Vanished | questions.Earlier], form: Fields
) -> None:
    if any(field_of(group, question.name) not in form for question in asked):
        raise InputError("Answer the question above, and save again.")


def _became(vanished: Sequence[questions.Vanished], form: Fields) -> dict[str, str]:
    return {each.name: new for each in vanished if (new := form[field_of("became", each.name)])}
