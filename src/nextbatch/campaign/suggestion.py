"""One batch from a spec and a table, through a campaign that lives no longer than that."""

from collections.abc import Mapping
from typing import Any

from nextbatch.campaign.campaign import Campaign
from nextbatch.campaign.status import outside_the_space
from nextbatch.campaign.tables import Table
from nextbatch.sheets import Source
from nextbatch.space.spec_file import SpecSource


def campaign_of(
    spec: SpecSource, table: Source | None, sheet: str | None, where: Mapping[str, str]
) -> tuple[Campaign, list[str]]:
    """A campaign in memory, and what the user should know of how the table was read."""
    campaign = Campaign.create(spec)
    if table is None:
        return campaign, []
    receipt = campaign.tell(table, sheet=sheet, where=where)
    state = campaign.state()
    outside = outside_the_space(state)
    counts = (
        f"Read {campaign.status(refresh=False).summary} The model trains on "
        f"{state.history.measured.sum()}, of which {outside['off_grid']} are off the grid and "
        f"{outside['out_of_bounds']} out of bounds."
    )
    return campaign, [*receipt.notes, counts]


def suggestion(campaign: Campaign, n: int, **options: Any) -> Table:
    """With no file to hold ids, rows get plain labels that go on from the table's last row.

    A reason names an experiment as the table does: by its label, or else by its row.
    """
    first = len(campaign.state().experiments) + 1
    batch = campaign.propose(n, **options)
    experiments = campaign.state().experiments
    for number, row in enumerate(batch.rows, first):
        if nearest := experiments.get((experiments[row["id"]].proposal or {}).get("nearest", "")):
            row["reason"] = row["reason"].replace(nearest.id, nearest.label or f"row {nearest.row}")
        row["id"] = f"new-{number}"
    return batch
