"""One batch from a spec and a table, through a campaign that lives no longer than that."""

import re
from typing import Any

from nextbatch.campaign.campaign import Campaign
from nextbatch.campaign.receipt import Receipt
from nextbatch.campaign.status import outside_sentence, outside_the_space
from nextbatch.campaign.store.experiment import Experiment
from nextbatch.campaign.tables import Table


def reading_notes(campaign: Campaign, receipt: Receipt) -> list[str]:
    """What the user should know of how the table was read."""
    counts = f"Read {campaign.status(refresh=False).summary}"
    return [
        *receipt.notes,
        f"{counts} {outside_sentence(outside_the_space(campaign.state()))}".strip(),
    ]


def suggestion(campaign: Campaign, n: int, **options: Any) -> Table:
    """With no file to hold ids, rows get plain labels that go on from the table's last row.

    A reason names an experiment as the table does: by its label, or else by its row.
    """
    before = campaign.state()
    suspects = [list(before.experiments.values())[suspect.row] for suspect in before.screened.suspects]
    batch = campaign.propose(n, **options)
    state = campaign.state()

    def as_in_the_table(text: str, experiment: Experiment) -> str:
        label = experiment.label
        return text.replace(
            experiment.called, label if label and state.knows(label) else f"row {experiment.row}"
        )

    for suspect in suspects:
        batch.notes[:] = [as_in_the_table(note, suspect) for note in batch.notes]
    taken = [int(label[4:]) for label in before.labelled if re.fullmatch(r"new-\d{1,9}", label)]
    for number, row in enumerate(batch.rows, max([len(before.experiments), *taken]) + 1):
        if nearest := state.experiments.get((state.experiments[row["id"]].proposal or {}).get("nearest", "")):
            row["reason"] = as_in_the_table(row["reason"], nearest)
        row["id"] = f"new-{number}"
    return batch
