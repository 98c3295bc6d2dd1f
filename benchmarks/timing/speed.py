"""Processor time of an ask and a tell from 100 results on, with 10 variables, beside BoTorch."""

import argparse
import time
import warnings
from collections import Counter
from functools import partial

import numpy as np

from benchmarks import problems, runs
from benchmarks.methods.botorch_gp import LogImprovement
from benchmarks.methods.ours import Ours
from benchmarks.timing.measure import show

METHODS = {
    "nextbatch": Ours,
    "BoTorch, default fit": partial(LogImprovement, warm_start=False),
    "BoTorch, warm fit": LogImprovement,
}


def compare(name, rounds):
    """All are told the results of our proposals, so that they see the same data in every round."""
    problem = problems.load(name)
    for make in METHODS.values():
        runs.warm_up(make, name)
    methods = {label: make(problem, 0) for label, make in METHODS.items()}
    seconds, asked = Counter(), {}
    points = problem.sample(100, np.random.default_rng(0))
    for _ in range(rounds):
        values = problem.truth(points)
        for label, method in methods.items():
            start = time.process_time()
            method.tell(points, values)
            asked[label] = method.ask(1)
            seconds[label] += time.process_time() - start
        points = asked["nextbatch"]
    row = {"Function": name, "Rounds": rounds}
    row |= {f"{label} (ms)": round(1000 * total / rounds, 1) for label, total in seconds.items()}
    row["Ratio, default / warm"] = " / ".join(
        f"{seconds[peer] / seconds['nextbatch']:.1f}" for peer in [*METHODS][1:]
    )
    return row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", default=["levy", "rastrigin", "rosenbrock"])
    parser.add_argument("--rounds", type=int, default=40)
    parser.add_argument("--keep", action="store_true", help="keep the figures for the report")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    show("speed", [compare(name, arguments.rounds) for name in arguments.problems], arguments.keep)
