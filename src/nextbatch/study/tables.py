"""A study's outcomes as tidy tables, with tests of significance."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from nextbatch.study.plan import Case
from nextbatch.study.run import Outcome

END = "end"
Finished = list[tuple[Case, Outcome]]


def curves_table(finished: Finished) -> pd.DataFrame:
    """A row for each step of each run: the best result so far, or the episode's return."""
    return pd.concat(
        pd.DataFrame(
            {
                "problem": case.problem,
                "strategy": case.strategy,
                "seed": case.run.seed,
                "step": np.arange(1, case.run.length + 1),
                "value": outcome["curve"],
            }
        )
        for case, outcome in finished
    )


def scores_table(finished: Finished, checkpoints: list[int]) -> pd.DataFrame:
    """The numbers of each run that strategies are compared on, each named by its `measure`."""
    rows = []
    for case, outcome in finished:
        curve = outcome["curve"]
        if "success" in outcome:
            scores = {"success": outcome["success"], "mean return": curve.mean()}
            scores["late return"] = curve[-max(1, len(curve) // 10) :].mean()
        else:
            scores = {f"best at {step}": curve[step - 1] for step in checkpoints if step <= len(curve)}
            scores[f"best at {END}"] = curve[-1]
        rows += [(case.problem, name, case.strategy, case.run.seed, float(x)) for name, x in scores.items()]
    return scores_frame(rows)


def scores_frame(rows: list[tuple[str, str, str, int, float]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=["problem", "measure", "strategy", "seed", "value"])


def summary_table(scores: pd.DataFrame) -> pd.DataFrame:
    groups = scores.groupby(["problem", "measure", "strategy"], sort=False)["value"]
    summary = groups.agg(runs="count", mean="mean", sd="std", median="median", least="min", most="max")
    return _by_problem(summary.reset_index())


def significance_table(scores: pd.DataFrame) -> pd.DataFrame:
    """Each pair of strategies by Welch's unpaired t-test. `p_holm` allows for the other pairs beside it."""
    rows = []
    for (problem, measure), group in scores.dropna().groupby(["problem", "measure"], sort=False):
        values = {name: each["value"].to_numpy() for name, each in group.groupby("strategy", sort=False)}
        pairs = list(combinations(values, 2))
        chances = np.array([welch(values[first], values[second]) for first, second in pairs])
        for (first, second), p, p_holm in zip(pairs, chances, holm(chances), strict=True):
            difference = values[first].mean() - values[second].mean()
            rows.append((problem, measure, first, second, difference, p, p_holm))
    columns = ["problem", "measure", "first", "second", "difference", "p", "p_holm"]
    return _by_problem(pd.DataFrame(rows, columns=columns))


def welch(first: np.ndarray, second: np.ndarray) -> float:
    """NaN where there is no scatter to judge a difference by."""
    if min(len(first), len(second)) < 2 or not (np.ptp(first) or np.ptp(second)):
        return np.nan
    moments = [number for x in (first, second) for number in (x.mean(), x.std(ddof=1), len(x))]
    return float(stats.ttest_ind_from_stats(*moments, equal_var=False).pvalue)


def holm(chances: np.ndarray) -> np.ndarray:
    order = np.argsort(chances)  # NaN comes last, and stays NaN.
    adjusted = np.empty(len(chances))
    adjusted[order] = np.maximum.accumulate(
        chances[order] * (np.isfinite(chances).sum() - np.arange(len(order)))
    )
    return np.minimum(adjusted, 1)


def _by_problem(table: pd.DataFrame) -> pd.DataFrame:
    """Rows of one problem and measure together, in the order in which they first came."""
    return table.sort_values(["problem", "measure"], key=lambda column: column.factorize()[0], kind="stable")
