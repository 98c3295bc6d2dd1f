"""Commands that put an experiment right."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from nextbatch.cli import options as o
from nextbatch.cli.review import name_suspects
from nextbatch.cli.views import show_receipt

if TYPE_CHECKING:
    from nextbatch.campaign import Campaign, Receipt


def correct(
    path: o.CampaignPath,
    id: Annotated[str, Argument(metavar="ID", help="An id, or your own label.")],
    values: Annotated[
        list[str], Argument(metavar="NAME=VALUE...", help="NAME= with no value erases a result.")
    ],
    note: o.Note = None,
    review: o.Review = True,
    json: o.Json = False,
) -> None:
    """Set a result, or an amount as really weighed. The old value stays in the log."""
    campaign = o.opened(path)
    _finish(campaign, campaign.correct(id, o.pairs(values), note=note), review, json)


def _marking(name: str, help: str) -> Callable[..., None]:
    """Makes the command that calls the Campaign's method of this name on some ids."""

    def command(
        path: o.CampaignPath, ids: o.Ids, note: o.Note = None, review: o.Review = True, json: o.Json = False
    ) -> None:
        campaign = o.opened(path)
        _finish(campaign, getattr(campaign, name)(ids, note=note), review, json)

    command.__name__, command.__doc__ = name, help
    return command


confirm = _marking("confirm", "Say that a result which looks like a typing error is right.")
fail = _marking("fail", "Record that a recipe failed, so that proposals avoid its like.")
cancel = _marking("cancel", "Record that a pending design will not be made.")
exclude = _marking("exclude", "Keep an experiment on record, but out of the model.")
include = _marking("include", "Bring back an experiment that was excluded or cancelled.")


def undo(
    path: o.CampaignPath,
    event: Annotated[int | None, Argument(metavar="EVENT", help="Its number in `nextbatch log`.")] = None,
    review: o.Review = True,
    json: o.Json = False,
) -> None:
    """Take back the latest import, or an earlier import or edit."""
    campaign = o.opened(path)
    _finish(campaign, campaign.undo(event), review, json)


def _finish(campaign: "Campaign", receipt: "Receipt", review: bool, json: bool) -> None:
    show_receipt(receipt, json)
    if review and receipt.event:
        name_suspects(campaign)
