"""Prints the tables of the kept runs. Two methods are compared on the cases and seeds that both have run.

python -m benchmarks.knowledge.report
"""

import numpy as np
import pandas as pd

from benchmarks import runs
from benchmarks.knowledge.cases import FORMULAS, HELD_OUT, LABELS, PAIRS, RELATED
from benchmarks.knowledge.replay import BUDGET, FOLDER, METHODS

STUDIES = RELATED | PAIRS
AFTER = np.array([10, 20, 40])
# A method, what it is compared with, and on which cases.
COMPARISONS = [
    *(
        comparison
        for count in (1, 4)
        for comparison in (
            (f"nextbatch-{count}", "alone", STUDIES),
            (f"nextbatch-{count}", f"botorch-{count}", STUDIES),
            (f"nextbatch-{count}", f"botorch-afresh-{count}", STUDIES),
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


def paired(method, other, names):
    both = kept(method).merge(kept(other), on=["problem", "seed"], suffixes=("", "_other"))
    return both[both.problem.isin(list(names))]


def compared(method, other, names):
    if (both := paired(method, other, names)).empty:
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


def best_found(method, other, names):
    """After some experiments, for each method: the percentage of runs that have a recipe of the top 2 %, and
    the mean percentage of a table that is better than the best so far.

    The second takes only seeds whose runs are all whole: elsewhere, a run is whole because it found nothing.
    """
    if (both := paired(method, other, names)).empty:
        return {}
    is_whole = (both.curve.map(len) == BUDGET) & (both.curve_other.map(len) == BUDGET)
    whole = both[is_whole.groupby(both.seed).transform("all")]
    found = {"method": method, "beside": other, "whole runs": len(whole)}
    for end in ("", "_other"):
        found[f"at the top{end}"] = [round(100 * (both[f"needed{end}"] <= n).mean()) for n in AFTER]
        if len(whole):
            better = np.minimum.accumulate(whole[f"curve{end}"].tolist(), axis=1).mean(axis=0) / 100
            found[f"better{end}"] = better[AFTER - 1].round(1)
    return found


if __name__ == "__main__":
    for measure in (compared, best_found):
        rows = filter(None, (measure(*each) for each in COMPARISONS))
        print(pd.DataFrame(rows).round(2).to_string(index=False), end="\n\n")
    print(
        pd.DataFrame({name: kept(name).groupby("problem").needed.mean() for name in METHODS})
        .round(1)
        .to_string()
    )
