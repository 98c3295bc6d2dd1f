"""One run of a method on a problem, and the files in which finished runs are kept."""

import json
import time
import warnings
from pathlib import Path

import numpy as np

from benchmarks import problems

CURVES = Path(__file__).parent / "curves"


def run(make_method, name, seed):
    """The first designs and the noise depend on the seed alone, so every method meets the same."""
    problem = problems.load(name)
    points = problem.sample(problem.first_count, np.random.default_rng([seed, 0]))
    noise = problem.noise * np.random.default_rng([seed, 1]).normal(size=(problem.budget, 1))
    method = make_method(problem, seed)
    seconds, batch = 0.0, points
    while len(points) < problem.budget:
        values = problem.truth(batch) + noise[len(points) - len(batch) : len(points)]
        start = time.process_time()
        with warnings.catch_warnings(action="ignore"):
            method.tell(batch, values)
            batch = method.ask(min(problem.batch, problem.budget - len(points)))
        seconds += time.process_time() - start
        points = np.vstack([points, batch])
    return {"problem": name, "seed": seed, "seconds": round(seconds, 2), "curve": problem.curve(points)}


def warm_up(make_method, name):
    """One ask that is not timed, so that imports and compilation do not count."""
    problem = problems.load(name)
    points = problem.sample(problem.first_count, np.random.default_rng(0))
    method = make_method(problem, 0)
    method.tell(points, problem.truth(points))
    method.ask(1)


def keep(folder, method, record):
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / f"{method}.jsonl").open("a") as file:
        file.write(json.dumps(record, separators=(",", ":")) + "\n")


def kept(folder, method):
    """A method's finished runs, by problem and then by seed."""
    path = folder / f"{method}.jsonl"
    runs = {}
    for record in map(json.loads, path.read_text().splitlines() if path.exists() else []):
        runs.setdefault(record["problem"], {})[record["seed"]] = record
    return runs
