"""Commands that put an experiment right."""

from typing import Annotated

from typer import Argument

from nextbatch.cli import options as o
from nextbatch.cli.views import show_receipt


def correct(
    path: o.CampaignPath,
    id: Annotated[str, Argument(metavar="ID", help="An id, or your own label.")],
    values: Annotated[
        list[str], Argument(metavar="NAME=VALUE...", help="NAME= with no value erases a result.")
    ],
    note: o.Note = None,
    json: o.Json = False,
) -> None:
    """Set a result, or an amount as really weighed. The old value stays in the log."""
    show_receipt(o.opened(path).correct(id, o.pairs(values), note=note), json)


def fail(path: o.CampaignPath, ids: o.Ids, note: o.Note = None, json: o.Json = False) -> None:
    """Record that a recipe failed, so that proposals avoid its like."""
    show_receipt(o.opened(path).fail(ids, note=note), json)


def cancel(path: o.CampaignPath, ids: o.Ids, note: o.Note = None, json: o.Json = False) -> None:
    """Record that a pending design will not be made."""
    show_receipt(o.opened(path).cancel(ids, note=note), json)


def exclude(path: o.CampaignPath, ids: o.Ids, note: o.Note = None, json: o.Json = False) -> None:
    """Keep an experiment on record, but out of the model."""
    show_receipt(o.opened(path).exclude(ids, note=note), json)


def include(path: o.CampaignPath, ids: o.Ids, note: o.Note = None, json: o.Json = False) -> None:
    """Bring back an experiment that was excluded or cancelled."""
    show_receipt(o.opened(path).include(ids, note=note), json)


def undo(
    path: o.CampaignPath,
    event: Annotated[int | None, Argument(metavar="EVENT", help="Its number in `nextbatch log`.")] = None,
    json: o.Json = False,
) -> None:
    """Take back the latest import, or an earlier import or edit."""
    show_receipt(o.opened(path).undo(event), json)
