"""One batch from a spec and a table, through a campaign that lives no longer than that."""

from collections.abc import Mapping
from typing import Any

from nextbatch.campaign.campaign import Campaign
from nextbatch.campaign.status import outside_sentence, outside_the_space
from nextbatch.campaign.tables import Table
from nextbatch.sheets import Source
from nextbatch.spec.file import SpecSource


def campaign_of(
    spec: SpecSource, table: Source | None, sheet: str | None, where: Mapping[str, str]
) -> tuple[Campaign, list[str]]:
    """A campaign in memory, and what the user should know of how the table was read."""
    campaign = Campaign.create(spec)
    if table is None:
        return campaign, []
    receipt = campaign.tell(table, sheet=sheet, where=where)
    counts = f"Read {campaign.status(refresh=False).summary}"
    return campaign, [
        *receipt.notes,
        f"{counts} {outside_sentence(outside_the_space(campaign.state()))}".strip(),
    ]


def suggestion(campaign: Campaign, n: int, **options: Any) -> Table:
    """With no file to hold ids, rows get plain labels that go on from the table's last row.

    A reason names an experiment as the table does: by its label, or else by its row.
    """
    first = len(campaign.state().experiments) + 1
    batch = campaign.propose(n, **options)
    state = campaign.state()
    experiments = state.experiments
    for number, row in enumerate(batch.rows, first):
        if nearest := experiments.get((experiments[row["id"]].proposal or {}).get("nearest", "")):
            name = nearest.label if nearest.label and state.knows(nearest.label) else f"row {nearest.row}"
            row["reason"] = row["reason"].replace(nearest.called, name)
        row["id"] = f"new-{number}"
    return batch
