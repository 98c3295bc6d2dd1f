"""Time, peak memory and quality of a campaign's first ask as results and variables grow, beside BoTorch."""

import argparse
import json
import sys
import time
import warnings

import numpy as np

from benchmarks.problems.functions import bbob
from benchmarks.timing.measure import child, show

SIZES = [f"{results}x{variables}" for results in (50, 500, 5000) for variables in (5, 20, 100)]
# Beyond this, each of an exact GP's matrices takes gigabytes. Such a case asks us alone, for a batch of 8.
EXACT_LIMIT = 10_000
EXACT = "nextbatch, exact"  # With its approximations switched off, to show what they cost.


def ask_once(label, results, variables):
    if label == EXACT:
        from nextbatch.models.gp import learning, model

        learning.MOST_RECIPES = model.LARGE_RECIPES = results
    if label != "BoTorch":
        from benchmarks.methods.ours import Ours as make
    else:
        from benchmarks.methods.botorch_gp import LogImprovement as make

    problem = bbob(14, variables)
    rng = np.random.default_rng(0)
    for size in (20, results):  # The first loads what is imported or compiled on first use.
        points = problem.nearest(rng.random((size, variables)))
        method = make(problem, 0)
        method.tell(points, problem.truth(points))
        start = time.process_time()
        batch = method.ask(8 if size > EXACT_LIMIT else 1)
        seconds = time.process_time() - start
    unseen = problem.nearest(rng.random((200, variables)))
    truth = problem.truth(unseen)[:, 0]
    return {
        "Ask (s)": round(seconds, 3),
        "Error": round(np.sqrt(np.mean((method.predict(unseen) - truth) ** 2)) / truth.std(), 3),
        "Best told": round(method.values.min() - problem.optimum, 2),
        "Best proposed": round(problem.truth(batch).min() - problem.optimum, 2),
    }


def compare(size, limit):
    from nextbatch.models.gp.model import LARGE_RECIPES  # Here, so that BoTorch's process stays free of it.

    results, variables = map(int, size.split("x"))
    others = [EXACT, "BoTorch"] if results > LARGE_RECIPES else ["BoTorch"]
    for label in ["nextbatch", *others] if results <= EXACT_LIMIT else ["nextbatch"]:
        row = {"Results": results, "Variables": variables, "Method": label}
        if done := child([sys.executable, "-m", __spec__.name, "--only", label, size], limit):
            yield row | json.loads(done["output"]) | {"Peak memory (MB)": done["megabytes"]}
        else:
            yield row | {"Ask (s)": f"stopped at {limit}"}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", default=[*SIZES, "20000x20"], metavar="RESULTSxVARIABLES")
    parser.add_argument("--limit", type=int, default=60, help="processor seconds for each process")
    parser.add_argument("--keep", action="store_true", help="keep the figures for the report")
    parser.add_argument("--only", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if arguments.only:
        print(json.dumps(ask_once(arguments.only, *map(int, arguments.sizes[0].split("x")))))
    else:
        rows = [row for size in arguments.sizes for row in compare(size, arguments.limit)]
        show("scale", rows, arguments.keep)
