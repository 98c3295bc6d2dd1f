"""Prints the tables of the kept runs. Two methods are compared on the cases and seeds that both have run.

python -m benchmarks.knowledge.report
"""

import numpy as np
import pandas as pd

from benchmarks import runs
from benchmarks.knowledge.cases import FORMULAS, HELD_OUT, LABELS, PAIRS, RELATED
from benchmarks.knowledge.replay import BUDGET, FOLDER, METHODS

STUDIES = RELATED | PAIRS
# A method, what it is compared with, and on which cases.
COMPARISONS = [
    *(
        comparison
        for count in (1, 4)
        for comparison in (
            (f"nextbatch-{count}", "alone", STUDIES),
            (f"nextbatch-{count}", f"botorch-{count}", STUDIES),
            (f"nextbatch-{count}", f"baybe-{count}", STUDIES),
            (f"shuffled-{count}", "alone", STUDIES),
            (f"reversed-{count}", "alone", STUDIES),
        )
    ),
    ("alone", "undescribed", FORMULAS),
    ("alone", "botorch-magpie", FORMULAS),
    ("alone", "undescribed", LABELS),
    ("alone", "baybe-substances", LABELS),
]


def kept(method):
    """A run that found nothing counts as one experiment more than the budget."""
    records = [record for seeds in runs.kept(FOLDER, method).values() for record in seeds.values()]
    table = pd.DataFrame(records, columns=["problem", "seed", "seconds", "needed", "curve", "covered"])
    return table.assign(needed=table.needed.fillna(BUDGET + 1).astype(float))


def _typical(table, column):
    """The geometric mean over the cases of each one's mean."""
    return np.exp(np.log(table.groupby("problem")[column].mean()).mean())


def compared(method, other, names):
    both = kept(method).merge(kept(other), on=["problem", "seed"], suffixes=("", "_other"))
    if (both := both[both.problem.isin(list(names))]).empty:
        return {}
    held, rng = both[both.problem.isin(HELD_OUT)], np.random.default_rng(0)

    def ratio(table):
        return _typical(table, "needed_other") / _typical(table, "needed")

    again = [
        ratio(both.groupby("problem").sample(frac=1, replace=True, random_state=rng)) for _ in range(100)
    ]
    each = [both[f"seconds{end}"].sum() / both[f"curve{end}"].map(len).sum() for end in ("", "_other")]
    inside, predicted = np.sum(both.covered.tolist(), axis=0)
    return {
        "method": method,
        "beside": other,
        "cases": both.problem.nunique(),
        "runs": len(both),
        "needed": _typical(both, "needed"),
        "the other": _typical(both, "needed_other"),
        "times fewer": ratio(both),
        "±": np.std(again),
        "held out": ratio(held) if len(held) else np.nan,
        "times quicker": each[1] / each[0],
        "intervals": inside / predicted if predicted else np.nan,
    }


def best_found(method):
    """The mean percentage of a table that is better than the best so far, in the runs that were whole."""
    table = kept(method)
    table = table[(table.curve.map(len) == BUDGET) & table.problem.isin(list(STUDIES))]
    seeds = table.groupby("seed").problem.transform("size")
    curves = np.array(table.curve[seeds >= len(RELATED)].tolist()).reshape(-1, BUDGET) / 100
    after = {f"after {n}": curves[:, :n].min(axis=1).mean() for n in (10, 20, 40)} if len(curves) else {}
    return after and {"method": method, "runs": len(curves), **after}


if __name__ == "__main__":
    for rows in ([compared(*each) for each in COMPARISONS], map(best_found, METHODS)):
        print(pd.DataFrame(filter(None, rows)).round(2).to_string(index=False), end="\n\n")
    print(
        pd.DataFrame({name: kept(name).groupby("problem").needed.mean() for name in METHODS})
        .round(1)
        .to_string()
    )
