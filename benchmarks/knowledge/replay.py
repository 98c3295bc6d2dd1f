"""Replays cases, and keeps each finished run, so that a plan can be stopped and taken up again.

python -m benchmarks.knowledge.replay METHOD... [--cases NAME_OR_GROUP...] [--seeds 10] [--whole]

A run ends at the first recipe of the top 2 %, or with --whole, after 40 experiments in any case.
"""

import argparse
import time
import warnings
from itertools import product
from pathlib import Path
from pkgutil import resolve_name

from benchmarks import runs
from benchmarks.knowledge import cases

FOLDER = runs.CURVES / "knowledge"
BUDGET = 40
# Name: the class, the number of sources, and how they are spoiled.
METHODS = {
    "alone": ("ours:Ours", 0, None),
    "undescribed": ("ours:Undescribed", 0, None),
    "botorch-magpie": ("peers:Magpie", 0, None),
    "baybe-substances": ("peers:Baybe", 0, None),
    **{
        f"{name}-{count}": (method, count, spoiled)
        for count in (1, 4)
        for name, method, spoiled in (
            ("nextbatch", "ours:Ours", None),
            ("shuffled", "ours:Explained", "shuffled"),
            ("reversed", "ours:Explained", "reversed"),
            ("botorch", "peers:MultiTask", None),
            ("botorch-afresh", "peers:MultiTaskAfresh", None),
            ("baybe", "peers:Baybe", None),
        )
    },
}


def replay(method, name, seed, whole):
    """Keeps, for each experiment, the recipes per 10,000 that are better: none of the table's data."""
    kind, count, spoiled = METHODS[method]
    case, make, tried = cases.load(name), resolve_name(f"benchmarks.knowledge.{kind}"), []
    with warnings.catch_warnings(action="ignore"):
        chooser = make(case, case.sources(count, seed, spoiled), seed)
        start = time.process_time()
        while len(tried) < BUDGET and (whole or not (case.y[tried] >= case.top).any()):
            tried.append(chooser.pick(tried))
    hits = case.y[tried] >= case.top
    return {
        "problem": name,
        "seed": seed,
        "seconds": round(time.process_time() - start, 3),
        "needed": int(hits.argmax()) + 1 if hits.any() else None,
        "curve": [int((case.y > case.y[row]).sum() * 10_000 // len(case.y)) for row in tried],
        "covered": [sum(covered := getattr(chooser, "covered", [])), len(covered)],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="+", choices=METHODS)
    parser.add_argument("--cases", nargs="+", default=["related"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--whole", action="store_true")
    parser.add_argument("--folder", type=Path, default=FOLDER)
    given = parser.parse_args()
    names = [name for each in given.cases for name in cases.GROUPS.get(each, [each])]
    kept = {method: runs.kept(given.folder, method) for method in given.methods}
    for seed, name, method in product(range(given.seeds), names, given.methods):
        before = kept[method].get(name, {}).get(seed)
        if METHODS[method][1] > len(cases.load(name).related):
            continue
        if not before or (given.whole and len(before["curve"]) < BUDGET):
            runs.keep(given.folder, method, record := replay(method, name, seed, given.whole))
            print(
                f"{method} on {name}, seed {seed}: {record['needed']}, in {record['seconds']} s", flush=True
            )


if __name__ == "__main__":
    main()
