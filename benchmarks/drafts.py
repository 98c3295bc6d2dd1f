"""How well `draft` finds the roles of the columns of published tables, given only the goal.

    python -m benchmarks.drafts FOLDER [--batches]

FOLDER holds the tables and `roles.toml`, which gives each its goal and one word for each column:

    "suzuki.csv" = { max = "Yield", roles = "label setting*4 result/computed result" }

`a/b` accepts either role, `*4` repeats a word, and `label` and `ignored` count as one.
With `--batches`, a batch of 4 is proposed from each draft and printed, to be read.
"""

import sys
import tomllib
from collections import Counter
from pathlib import Path

import nextbatch as nb
from nextbatch.sheets import draft

VARIED = {"part", "setting"}


def accepted_roles(words):
    for word in words.split():
        roles, _, count = word.partition("*")
        either = set(roles.split("/"))
        yield from [either | ({"label", "ignored"} if either & {"label", "ignored"} else set())] * int(
            count or 1
        )


def score(path, labels, with_batch):
    """Prints what is wrong or unsure, and returns the counts."""
    goals = {labels[goal]: goal for goal in ("max", "min") if goal in labels}
    drafted = draft(path, goals=goals, sheet=labels.get("sheet"))
    counts, varies_wrongly = Counter(), False
    for column, roles in zip(drafted.columns, accepted_roles(labels["roles"]), strict=True):
        wrong = column.role not in roles
        counts.update({"columns": 1, "unsure": not column.sure, "wrong while sure": wrong and column.sure})
        counts["wrong, and unsure"] += wrong and not column.sure
        # A batch cannot be made if it sets what nobody can set, or says nothing of what must be set.
        varies_wrongly |= wrong and (column.role in VARIED or roles <= VARIED)
        if wrong or not column.sure:
            verdict = f"{'WRONG' if wrong else 'right'}, {'SURE' if column.sure else 'unsure'}"
            print(f"  {verdict}: {column.header!r} is {column.role}: {column.why}")
    counts["tables that vary the right columns"] += not varies_wrongly
    if with_batch:
        campaign = nb.Campaign.create(drafted.data["spec"] | {"seed": 0})
        campaign.tell(path, sheet=drafted.sheet, lenient=True)
        print(campaign.ask(4)[campaign.spec.variables].T.to_string(header=False, max_colwidth=20))
    return counts


def main(folder, with_batches):
    totals = Counter()
    for name, labels in tomllib.loads((folder / "roles.toml").read_text("utf-8")).items():
        print(name)
        totals["tables"] += 1
        try:
            totals.update(score(folder / name, labels, with_batches))
        except nb.InputError as error:
            print(f"  REFUSED: {error}")
            totals["refused"] += 1
    print(dict(totals))


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--batches" in sys.argv)
