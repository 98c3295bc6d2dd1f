"""The command that goes from a table to a batch in one step."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from nextbatch.cli import options as o
from nextbatch.cli.batches import deliver
from nextbatch.cli.outputs import Destination
from nextbatch.cli.terminal import note, progress_bar


def suggest(
    spec: o.SpecPath,
    table: Annotated[Path | None, Argument(metavar="TABLE", help="Your results so far, if any.")] = None,
    n: o.Count = 8,
    output: o.Output = None,
    sheet: o.Sheet = None,
    where: o.Where = None,
    fix: o.Fix = None,
    same: o.Same = None,
    candidates: o.Candidates = None,
    mass: o.Mass = None,
    force: o.Force = False,
    json: o.Json = False,
) -> None:
    """The next batch from a table, with no campaign file."""
    from nextbatch.campaign.suggestion import campaign_of, suggestion

    campaign, notes = campaign_of(spec, table, sheet, o.pairs(where))
    note(*notes)
    destination = Destination(output, json, force)
    destination.check(campaign, table, candidates)
    with progress_bar("Choosing designs") as progress:
        batch = suggestion(
            campaign, n, fix=o.pairs(fix), same=same, candidates=candidates, mass=mass, progress=progress
        )
    deliver(batch, destination)
