"""Commands that give designs or predictions."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from nextbatch.cli import options as o
from nextbatch.cli.outputs import Destination
from nextbatch.cli.review import review_quietly
from nextbatch.cli.terminal import note, progress_bar
from nextbatch.cli.views import show_designs
from nextbatch.errors import InputError

if TYPE_CHECKING:
    from nextbatch.campaign import Table


def ask(
    path: o.CampaignPath,
    n: Annotated[
        int | None, Option("-n", metavar="N", help="How many designs, or tests. Default: 8.")
    ] = None,
    effort: Annotated[
        float | None, Option(help="In place of -n: the effort of all the tests together.")
    ] = None,
    output: o.Output = None,
    fix: o.Fix = None,
    same: o.Same = None,
    repeat: Annotated[
        list[str] | None,
        Option(metavar="ID", help="Make this recipe again, as a control. It is one of the N."),
    ] = None,
    candidates: o.Candidates = None,
    mass: o.Mass = None,
    plate: o.Plate = None,
    boldness: o.Boldness = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the batch, and record nothing.")] = False,
    review: Annotated[bool, Option(help="Afterwards, make the review that `status` shows.")] = False,
    force: o.Force = False,
    json: o.Json = False,
) -> None:
    """Propose the next batch, and record it as pending."""
    campaign = o.opened(path)
    destination = Destination(output, json, force)
    destination.check(campaign, candidates)
    with progress_bar("Choosing designs") as progress:
        batch = campaign.propose(
            n,
            effort=effort,
            fix=o.pairs(fix),
            same=same,
            repeat=repeat,
            candidates=candidates,
            mass=mass,
            plate=plate,
            boldness=boldness,
            dry_run=dry_run,
            progress=progress,
        )
    try:
        deliver(batch, destination)
    except InputError as error:
        if dry_run:
            raise
        raise InputError(
            f"{error} The batch is recorded: `nextbatch pending {path} -o FILE` writes it."
        ) from None
    if dry_run:
        note("This was a dry run: the designs have no ids, and are not pending.")
    elif review:
        review_quietly(campaign)


def pending(
    path: o.CampaignPath,
    output: o.Output = None,
    mass: o.Mass = None,
    force: o.Force = False,
    json: o.Json = False,
) -> None:
    """The designs that await results, again as a sheet to fill in."""
    campaign = o.opened(path)
    destination = Destination(output, json, force)
    destination.check(campaign)
    batch = campaign.pending()
    if not batch.rows:
        note("No proposed design is pending.")
    deliver(batch if mass is None else batch.weighed(mass), destination)


def predict(
    path: o.CampaignPath,
    table: o.TablePath,
    output: o.Output = None,
    force: o.Force = False,
    json: o.Json = False,
) -> None:
    """Predict the results of recipes of your own."""
    campaign = o.opened(path)
    destination = Destination(output, json, force)
    destination.check(campaign, table)
    with progress_bar("Fitting the model"):
        predictions = campaign.predictions(table)
    deliver(predictions, destination)


def deliver(batch: "Table", destination: Destination) -> None:
    if destination.deliver(batch):
        show_designs(batch.spec, batch.rows)
