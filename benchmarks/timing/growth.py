"""How the cost of an ask grows with the job, in processor seconds. All results are simulated.

It uses only released calls, so `--beside` can time an older checkout in the same run, case by case in turn.
"""

import argparse
import contextlib
import json
import logging
import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import nextbatch as nb
from benchmarks import problems
from benchmarks.environments import ROOT
from benchmarks.methods.ours import Ours
from benchmarks.timing.measure import child, show
from benchmarks.timing.width_inputs import Inputs


def seconds(call):
    start = time.process_time()
    call()
    return time.process_time() - start


def started(results):
    problem = problems.load("levy")
    method, points = Ours(problem, 0), problem.sample(results, np.random.default_rng(0))
    method.tell(points, problem.truth(points))
    return problem, method


def batches():
    for size in (96, 960):
        yield (
            f"A batch of {size}, from 100 results",
            seconds(partial(started(100)[1].ask, size)),
        )


def rounds(count=10):
    for results in (150, 1500):
        problem, method = started(results)

        def one_round(problem=problem, method=method):
            points = method.ask(1)
            method.tell(points, problem.truth(points))

        one_round()
        yield f"A round at {results:,} results", np.mean([seconds(one_round) for _ in range(count)])


def large():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        inputs = Inputs.made("large", Path("large"))
        calls = {
            "A batch of 8, large": lambda campaign: campaign.ask(8),
            "The same among 10,000 candidates": lambda campaign: campaign.ask(8, candidates=inputs.recipes),
            "Predicting them": lambda campaign: campaign.predict(inputs.recipes),
            "The review, large": lambda campaign: campaign.review(),
        }
        for name, call in calls.items():
            campaign = nb.Campaign.create(inputs.spec)
            campaign.tell(inputs.results)
            yield name, seconds(lambda call=call, campaign=campaign: call(campaign))


def commands():
    def timed(*words):
        return child([sys.executable, "-m", "nextbatch", *words], 600)["seconds"]

    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(Inputs.made("small", Path(folder) / "small").folder),
    ):
        timed("init", "small.nb", "spec.toml")
        timed("tell", "small.nb", "results.xlsx")
        timed("ask", "small.nb", "--dry-run")  # Compiles, if nothing is cached yet.
        yield "`ask -n 8`, small", np.median([timed("ask", "small.nb", "--dry-run") for _ in range(3)])
        header, *rows = Path("recipes.csv").read_text().splitlines()
        tells = []
        for row in rows[:3]:
            Path("one.csv").write_text(f"{header},strength,pores,melt\n{row},300,20,800\n")
            tells.append(timed("tell", "small.nb", "one.csv"))
        yield "`tell` of one result, small", np.median(tells)


CASES = {case.__name__: case for case in (batches, rounds, large, commands)}


def of_checkout(folder, case):
    """The case's seconds by name, from a new process that imports nextbatch from this checkout."""
    if not (source := folder.resolve() / "src" / "nextbatch").is_dir():
        sys.exit(f"{folder} is no checkout of nextbatch.")
    path = os.pathsep.join(map(str, [source.parent, ROOT.resolve()]))
    return json.loads(
        child([sys.executable, "-m", __spec__.name, "--only", case], 3600, PYTHONPATH=path)["output"]
    )


def compare(case, other, repeats):
    folders = [ROOT, other] if other else [ROOT]
    runs = [[of_checkout(folder, case) for folder in folders] for _ in range(repeats)]
    for name in runs[0][0]:
        ours, *theirs = np.median([[each[name] for each in run] for run in runs], axis=0)
        row = {"Case": name, "Today (s)": f"{ours:.3g}"}
        yield row | (
            {"Beside it (s)": f"{theirs[0]:.3g}", "Share": f"{ours / theirs[0]:.2f}"} if theirs else {}
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT", help="another version's folder")
    parser.add_argument("--repeats", type=int, default=1, help="of each case; the median is shown")
    parser.add_argument("--keep", action="store_true", help="keep the figures for the report")
    parser.add_argument("--only", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.only:
        logging.disable()
        started(20)[1].ask(2)  # Loads what is imported or compiled on first use.
        print(json.dumps(dict(CASES[arguments.only]())))
    else:
        rows = [row for case in arguments.cases for row in compare(case, arguments.beside, arguments.repeats)]
        show("growth", rows, arguments.keep)
