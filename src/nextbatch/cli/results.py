"""The command that takes results in."""

from functools import partial
from typing import Annotated, Literal

from typer import Option

from nextbatch.cli import options as o
from nextbatch.cli.questions import ask_about_blank_rows
from nextbatch.cli.review import name_suspects
from nextbatch.cli.terminal import note, progress_bar
from nextbatch.cli.views import show_receipt

Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The code page of a text file that is not UTF-8, such as cp1251.")
]
BlankRows = Annotated[
    Literal["pending", "unmeasured", "candidates"] | None, Option(help="What the rows with no result are.")
]


def tell(
    path: o.CampaignPath,
    table: o.TablePath,
    sheet: o.Sheet = None,
    where: o.Where = None,
    changed: Annotated[
        Literal["correct", "replicate"] | None,
        Option(help="What a row is that has a stored recipe, no id and another result."),
    ] = None,
    blank: BlankRows = None,
    encoding: Encoding = None,
    given: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="A value for a column that the table lacks."),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would change, and record nothing.")] = False,
    review: o.Review = True,
    json: o.Json = False,
) -> None:
    """Take in results: a filled-in batch, a table of your own, or another campaign's file."""
    campaign = o.opened(path)
    take_in = partial(
        campaign.tell,
        table,
        sheet=sheet,
        where=o.pairs(where),
        changed=changed,
        encoding=encoding,
        set=o.pairs(given),
    )
    blank = blank or (None if json else ask_about_blank_rows(take_in))
    with progress_bar("Reading"):
        receipt = take_in(blank=blank, dry_run=dry_run)
    show_receipt(receipt, json)
    if dry_run:
        note("This was a dry run: nothing was recorded.")
    elif review and receipt.event:
        name_suspects(campaign)
