"""How the cost of an ask grows with the job, in processor seconds. All results are simulated.

It uses only released calls, so the same file can time an older version: put that one first on PYTHONPATH.
"""

import argparse
import contextlib
import logging
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import nextbatch as nb
from benchmarks import problems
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
        yield "`ask -n 8`, small", np.median([timed("ask", "small.nb", "--dry-run") for _ in range(3)])
        header, *rows = Path("recipes.csv").read_text().splitlines()
        tells = []
        for row in rows[:3]:
            Path("one.csv").write_text(f"{header},strength,pores,melt\n{row},300,20,800\n")
            tells.append(timed("tell", "small.nb", "one.csv"))
        yield "`tell` of one result, small", np.median(tells)


CASES = {case.__name__: case for case in (batches, rounds, large, commands)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    logging.disable()
    started(20)[1].ask(2)  # Loads what is imported or compiled on first use.
    found = [row for case in parser.parse_args().cases for row in CASES[case]()]
    show("growth", [{"Case": name, "Seconds": f"{value:.3g}"} for name, value in found], keep=False)
