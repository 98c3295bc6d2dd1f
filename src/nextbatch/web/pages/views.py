"""What all views share: rendering, paging, and the way back from a change."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from nextbatch.campaign import Receipt
from nextbatch.campaign.editing import UNDOABLE
from nextbatch.campaign.status import outside_sentence
from nextbatch.limits import MAX_FILE_BYTES
from nextbatch.report.rendering import environment
from nextbatch.sheets.files.grids import IN_MEMORY
from nextbatch.web.bench import Bench
from nextbatch.web.editor.boxes import shown
from nextbatch.web.pages.forms import Fields, field_of
from nextbatch.web.pages.reading import ENCODINGS
from nextbatch.web.wording import reworded

templates = environment("nextbatch.web")
templates.globals |= {"new_key": secrets.token_urlsafe, "max_file_bytes": MAX_FILE_BYTES, "linked": True}
templates.globals |= {"field_of": field_of, "undoable": UNDOABLE, "encodings": ENCODINGS, "shown": shown}
templates.globals["pairs"] = lambda names: [(name, name) for name in names]  # As a menu takes them.
templates.filters["grouped"] = lambda things, key: [  # Unlike `groupby`, in the order given.
    (value, [thing for thing in things if getattr(thing, key) == value])
    for value in dict.fromkeys(getattr(thing, key) for thing in things)
]
templates.filters["reworded"] = reworded
templates.filters["outside"] = outside_sentence
templates.filters["origin"] = lambda source: (
    "typed in, or sent by a program" if source == IN_MEMORY else source
)
templates.filters["when"] = lambda time: f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M}"


def render(request: Request, template: str, /, error: object = None, **context: Any) -> Response:
    """With an `error`, it is a refusal, and `form` brings back what was typed."""
    bench, query = request.app.state.bench, request.query_params

    def link(**changes: Any) -> str:
        return "?" + urlencode(
            {k: v for k, v in {**query, "done": None, "undo": None, **changes}.items() if v}
        )

    shared = {
        "name": bench.path.stem,
        "started": bench.started,
        "prefix": bench.prefix,
        "receipt": bench.receipts.get(query.get("done")),
        "offers_undo": "undo" in query,
        "link": link,
        "form": Fields(),
        "error": error and reworded(error),
        "marked": getattr(error, "field", None),
    }
    page = templates.get_template(template).render(shared | context)
    return HTMLResponse(page, 422 if error else 200)


def done(bench: Bench, receipt: Receipt, address: str, **query: str) -> Response:
    """Go on to a view that shows the receipt, and that can be reloaded without doing it again."""
    return RedirectResponse(f"{address}?{urlencode({'done': bench.receipts.keep(receipt), **query})}", 303)


def download(content: bytes, filename: str, media_type: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(filename, errors='replace')}"
    return Response(content, media_type=media_type, headers={"Content-Disposition": disposition})


XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@dataclass
class Page:
    """One page of a long list."""

    rows: Sequence[Any]
    number: int
    last: int
    first_row: int
    total: int

    @classmethod
    def of(cls, rows: Sequence[Any], number: str, size: int) -> "Page":
        last = max(1, -(-len(rows) // size))
        chosen = min(max(int(number[:9]), 1), last) if number.isdecimal() else 1
        start = (chosen - 1) * size
        return cls(rows[start : start + size], chosen, last, start + 1, len(rows))
