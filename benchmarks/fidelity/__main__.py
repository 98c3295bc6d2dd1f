"""The choice of test, measured. See docs/benchmarks-cheap-tests.md.

`run METHOD` replays the tables and keeps each run, so it can be resumed; `report` prints their table.
`tune`, `designs` and `compare` use the quick simulator alone. `botorch` needs the peers' environment.
"""

import argparse
import json

import numpy as np
from scipy.stats import ttest_1samp
from threadpoolctl import threadpool_limits

from benchmarks.fidelity import simulated
from benchmarks.fidelity.tables import GENERATED, TABLES, table_named
from benchmarks.runs import CURVES

FOLDER = CURVES / "fidelity"
SEEDS, BUDGET = range(20), 40
METHODS = ["network", "costly-only", "gain-rule", "textbook", "botorch"]
USELESS = [f"{name}+useless" for name in TABLES if name not in ("boxcrete-1", "boxcrete-3")]
BEST_COF, BEST_BUDGET = "cofs+best", 150


def effort(method, name, seed):
    table = table_named(name.removesuffix("+best"), seed)
    level, budget = (table.costly.max(), BEST_BUDGET) if name == BEST_COF else (table.top, BUDGET)
    if method == "botorch":
        from benchmarks.fidelity import peer

        return peer.effort_to(level, table, seed, budget)
    from benchmarks.fidelity import ours

    policy = simulated.RULES.get(method.replace("-", " "))
    return ours.effort_to(level, table, seed, budget, policy, costly_only=method == "costly-only")


def kept(method):
    path = FOLDER / f"{method}.json"
    return json.loads(path.read_text()) if path.exists() else {}


def run(method):
    names = [*TABLES, "generated"]
    if method in ("network", "costly-only"):
        names += ["generated-good", "generated-useless", BEST_COF, *USELESS * (method == "network")]
    FOLDER.mkdir(exist_ok=True)
    for name in (name for name in names if name not in kept(method)):
        efforts = kept(method) | {name: [round(float(effort(method, name, seed)), 3) for seed in SEEDS]}
        lines = (f"{json.dumps(key)}: {json.dumps(each)}" for key, each in efforts.items())
        (FOLDER / f"{method}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def report():
    found = {method: {name: np.array(each) for name, each in kept(method).items()} for method in METHODS}
    ours, alone = found["network"], found["costly-only"]
    print(f"| Table | Recipes | R² | Cost | {' | '.join(METHODS)} | network, useless |")
    for name in [*TABLES, *GENERATED, BEST_COF]:
        table = table_named(name.removesuffix("+best"), 0)
        about = [name, len(table.costly), f"{table.explained:.2f}", f"{table.cost:.3f}"]
        efforts = [*(each.get(name) for each in found.values()), ours.get(f"{name}+useless")]
        cells = ["" if each is None else f"{each.mean():.1f} ± {each.std(ddof=1):.1f}" for each in efforts]
        print(f"| {' | '.join(map(str, about + cells))} |")
    good = [name for name in TABLES if table_named(name, 0).explained >= 0.75]
    print("\nGeometric means of the ratios of mean efforts, with 95 % bootstrap intervals over seeds:")
    print("costly-only / network, R² from 0.75:", ratio([(alone[name], ours[name]) for name in good]))
    pairs = [(ours[name], alone[name.removesuffix("+useless")]) for name in USELESS]
    print("network with a useless test / costly-only:", ratio(pairs))
    for method in METHODS[1:]:
        pairs = [(found[method][name], ours[name]) for name in TABLES if name in found[method]]
        print(f"{method} / network, {len(pairs)} tables:", ratio(pairs))


def ratio(pairs):
    """p is of a t-test on each seed's mean log ratio."""
    above, below = np.swapaxes(pairs, 0, 1)
    draws = np.random.default_rng(0).integers(len(SEEDS), size=(2000, len(SEEDS)))
    means = np.exp(np.log(above[:, [SEEDS, *draws]].mean(2) / below[:, [SEEDS, *draws]].mean(2)).mean(axis=0))
    low, high = np.quantile(means[1:], [0.025, 0.975])
    p = ttest_1samp(np.log(above / below).mean(axis=0), 0).pvalue
    return f"{means[0]:.2f} ({low:.2f} to {high:.2f}), p = {p:.2g}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["run", "report", "tune", "designs", "compare"])
    parser.add_argument("methods", nargs="*", metavar="|".join(METHODS))
    options = parser.parse_args()
    with threadpool_limits(1):
        if options.part == "run":
            for method in options.methods or METHODS[:-1]:
                run(method)
        else:
            (report if options.part == "report" else getattr(simulated, options.part))()
