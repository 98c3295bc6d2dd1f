"""`auto` beside other schedules of its own two parts, by the benchmark's ratio. It can be resumed."""

import argparse
import os
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import runs, scores, summary
from benchmarks.methods.ours import Ours
from benchmarks.problems import FUNCTIONS, TABLES
from benchmarks.problems.grid import Grid
from benchmarks.problems.pool import Pool
from nextbatch.strategies.portfolio import PortfolioOptions

FOLDER = runs.CURVES / "schedules"
# Not the seeds of the comparison with peers, on which `auto` was chosen.
SEEDS = {**dict.fromkeys(FUNCTIONS, range(10, 14)), **dict.fromkeys(TABLES, range(10, 18))}
AS_IN_AUTO = {"dqn": PortfolioOptions().model_dump(exclude={"switch"})}
SCHEDULES = {
    "auto": ("auto", {}),
    "bo": ("bo", {}),
    "random-switch": ("auto", {"auto": {"switch": "random"}}),
    "bo-then-planner": ("bo:50, dqn", AS_IN_AUTO),
    "planner-then-bo": ("dqn:50, bo", AS_IN_AUTO),
}
ON_TABLES = ("auto", "bo")


def complete(schedule):
    strategy, options = SCHEDULES[schedule]
    kept = runs.kept(FOLDER, schedule)
    with_tables = schedule in ON_TABLES and "NEXTBATCH_DATA" in os.environ
    for name in SEEDS if with_tables else FUNCTIONS:
        for seed in sorted(set(SEEDS[name]) - kept.get(name, {}).keys()):
            runs.keep(
                FOLDER, schedule, runs.run(partial(Ours, strategy=strategy, options=options), name, seed)
            )


def experiments(theirs, ours):
    return np.divide(*scores.experiments_needed(theirs, ours, Grid.first_count))


def compared(schedule, names, measure, ratio):
    """The mean ratio over these problems, then over bootstrap samples of the paired seeds."""
    rng, both = np.random.default_rng(0), [runs.kept(FOLDER, each) for each in (schedule, "auto")]
    ratios = []
    for name in names:
        theirs, ours = (np.array([measure(kept[name][seed]) for seed in SEEDS[name]]) for kept in both)
        ratios.append(
            scores.resampled(lambda rows, a=theirs, b=ours: ratio(a[rows], b[rows]), len(ours), rng)
        )
    mean = scores.geometric_mean(ratios)
    ahead = sum(each[0] > 1 for each in ratios)
    return {
        "Ratio": scores.with_interval(mean),
        "p": f"{(mean[1:] <= 1).mean():.3f}",
        "`auto` ahead on": f"{ahead} of {len(ratios)}",
    }


def table(schedules):
    curve = partial(scores.best_so_far, budget=Grid.budget)
    rows = [
        {"Schedule": name, "Measure": "Experiments on functions"}
        | compared(name, FUNCTIONS, curve, experiments)
        for name in schedules
        if name != "auto"
    ]
    if "bo" in schedules and TABLES.keys() <= runs.kept(FOLDER, "bo").keys():
        for label, measure, ratio in [
            (
                "Top 5 % found in tables",
                lambda record: scores.top_found(record, Pool.first_count)[-1],
                lambda theirs, ours: ours.mean() / theirs.mean(),
            ),
            (
                "Experiments to the top 1 %",
                scores.first_top,
                lambda theirs, ours: theirs.mean() / ours.mean(),
            ),
        ]:
            rows.append({"Schedule": "bo", "Measure": label} | compared("bo", TABLES, measure, ratio))
    return summary.markdown(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("schedules", nargs="*", default=list(SCHEDULES), metavar="|".join(SCHEDULES))
    chosen = parser.parse_args().schedules
    with threadpool_limits(1):
        for schedule in dict.fromkeys(["auto", *chosen]):
            complete(schedule)
    print(table(chosen))
