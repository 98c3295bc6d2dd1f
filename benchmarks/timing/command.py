"""A batch of 8 as a whole command, beside a BoTorch script, in processor seconds. Results are simulated.

`ask` starts from a campaign that has been told the CSV file and has fitted nothing. `suggest` and the script
read that file. Each seed has its own table; the figures are medians over the seeds.
"""

import argparse
import contextlib
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import tomli_w

import nextbatch as nb
from benchmarks import problems
from benchmarks.timing.measure import child, show

NEXTBATCH, OUTPUT = [sys.executable, "-m", "nextbatch"], ["-n", "8", "-o", "batch.csv", "--force"]
SCRIPT = Path(__file__).with_name("botorch_script.py")
COMMANDS = {
    "`ask`": [*NEXTBATCH, "ask", "told.nb", *OUTPUT],
    "`suggest`": [*NEXTBATCH, "suggest", "spec.toml", "results.csv", *OUTPUT],
    "BoTorch": [sys.executable, "-P", SCRIPT, "spec.toml", "results.csv", "batch.csv"],
}
LIMIT = 600


def timed(problem, results, seed):
    """For each command: its seconds, and the best result of its batch."""
    [target], points = problem.spec["targets"], problem.sample(results, np.random.default_rng(seed))
    table = pd.DataFrame(problem.designs(points)).assign(
        **{target: (problem.truth(points) * problem.signs)[:, 0]}
    )
    found = []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        table.to_csv("results.csv", index=False)
        Path("spec.toml").write_text(tomli_w.dumps(problem.spec | {"seed": seed}))
        with nb.Campaign.create("spec.toml", "told.nb") as campaign:
            campaign.tell("results.csv")
        for command in COMMANDS.values():
            seconds = child(command, LIMIT)["seconds"]
            batch = problem.points(pd.read_csv("batch.csv"))
            assert len(batch) == 8
            found.append((seconds, problem.truth(batch).min() - problem.optimum))
    return found


def compare(name, results, seeds):
    problem = problems.load(name)
    seconds, best = np.median([timed(problem, results, seed) for seed in range(seeds)], axis=0).T
    return {
        "Function": name,
        "Results": results,
        **{f"{label} (s)": round(each, 2) for label, each in zip(COMMANDS, seconds.tolist(), strict=True)},
        "Ratio, `ask` / `suggest`": " / ".join(f"{seconds[-1] / each:.1f}" for each in seconds[:-1]),
        "Best proposed, `ask` / BoTorch": f"{best[0]:.3g} / {best[-1]:.3g}",
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", default=["levy", "rastrigin"])
    parser.add_argument("--seeds", type=int, default=3, help="how many")
    parser.add_argument("--keep", action="store_true", help="keep the figures for the report")
    arguments = parser.parse_args()
    timed(problems.load("levy"), 20, 0)  # Compiles, if nothing is cached yet.
    rows = [compare(name, results, arguments.seeds) for name in arguments.problems for results in (50, 500)]
    show("command", rows, arguments.keep)
