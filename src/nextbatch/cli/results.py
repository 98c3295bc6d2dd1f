"""The command that takes results in."""

from typing import Annotated, Literal

from typer import Option

from nextbatch.cli import options as o
from nextbatch.cli.review import review_quietly
from nextbatch.cli.terminal import note, progress_bar
from nextbatch.cli.views import show_receipt


def tell(
    path: o.CampaignPath,
    table: o.TablePath,
    sheet: o.Sheet = None,
    where: o.Where = None,
    changed: Annotated[
        Literal["correct", "replicate"] | None,
        Option(help="What a row is that has a stored recipe, no id and another result."),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would change, and record nothing.")] = False,
    review: o.Review = True,
    json: o.Json = False,
) -> None:
    """Take in results: a filled-in batch, or a table of your own."""
    campaign = o.opened(path)
    with progress_bar("Reading"):
        receipt = campaign.tell(table, sheet=sheet, where=o.pairs(where), changed=changed, dry_run=dry_run)
    show_receipt(receipt, json)
    if dry_run:
        note("This was a dry run: nothing was recorded.")
    elif review and receipt.event:
        review_quietly(campaign)
