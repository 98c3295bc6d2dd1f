"""Searching beside a region that fails: `python -m benchmarks.failures`.

In each simulated problem the results go on rising into the region, so the best recipe lies on its edge.
"""

import numpy as np

import nextbatch as nb
from benchmarks.summary import markdown

BUDGET, SEEDS = 60, 5
UNIT = {"range": [0, 1], "step": 0.02}


def slab(x):
    return "failed" if x["a"] > 0.6 else x["a"] - (x["b"] - 0.3) ** 2 - (x["c"] - 0.5) ** 2


def slope(x):
    """A mixture that fails beyond a slanted edge. The best that works is A = 40, B = 20, C = 25."""
    distance = (x["A"] - 55) ** 2 + (x["B"] - 35) ** 2 + (x["C"] - 25) ** 2
    return "failed" if x["A"] + x["B"] > 60 else -distance / 2500 - (x["t"] - 0.7) ** 2


# By name: the function, its space and its best result.
PROBLEMS = {
    "3 settings": (slab, {"settings": dict.fromkeys("abc", UNIT)}, 0.6),
    "4 parts and a setting": (
        slope,
        {
            "mixtures": {"blend": {"step": 1, "parts": {part: [0, 100] for part in "ABCD"}}},
            "settings": {"t": UNIT},
        },
        -0.18,
    ),
}


def outcome(function, space, best, strategy, seed):
    """The share of the second half that failed, and the gap to the best in deviations of the results."""
    spec = space | {"targets": {"y": {"goal": "max"}}, "seed": seed}
    found = nb.optimize(function, spec | {"strategy": strategy}, BUDGET).experiments()
    spread = nb.optimize(function, spec | {"strategy": "random"}, 200, batch=200).experiments()["y"].std()
    return (found["status"][BUDGET // 2 :] == "failed").mean(), (best - found["y"].max()) / spread


if __name__ == "__main__":
    rows = []
    for name, problem in PROBLEMS.items():
        for strategy in ("auto", "bo", "dqn"):
            failed, gaps = np.array([outcome(*problem, strategy, seed) for seed in range(SEEDS)]).T
            rows.append(
                {
                    "Problem": name,
                    "Strategy": strategy,
                    "Failed, mean / worst": f"{failed.mean():.0%} / {failed.max():.0%}",
                    "Gap, mean / worst": f"{gaps.mean():.3f} / {gaps.max():.3f}",
                }
            )
    print(markdown(rows))
