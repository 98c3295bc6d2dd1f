"""Closed loops on simulated results as labs get them: `python -m benchmarks.lab_results`.

In the first, results under a detection limit come back as `<1`. In the second, they span eight decades.
"""

import numpy as np

import nextbatch as nb

SEEDS, BUDGET, BATCH = 10, 40, 4
NAMES = "abc"


def campaign(seed, goal, function):
    settings = {name: {"range": [0, 100], "step": 1} for name in NAMES}
    spec = {"seed": seed, "settings": settings, "targets": {"y": {"goal": goal}}}
    found = nb.optimize(
        lambda design: function(np.array([design[n] for n in NAMES])), spec, budget=BUDGET, batch=BATCH
    )
    return found.experiments()[list(NAMES)].to_numpy()


def dead_share(seed):
    """Of the later half. The result rises up to the edge of the dead region, 45 % of the space."""
    centre = np.random.default_rng(seed).uniform(20, 80, 2)

    def result(x):
        return "<1" if x[0] > 55 else 60 + x[0] / 2 - np.linalg.norm(x[1:] - centre) / 2

    return np.mean(campaign(seed, "max", result)[BUDGET // 2 :, 0] > 55)


def decades_left(seed, logged):
    """The decades from the best true result to the optimum, after half of the budget and after all."""
    rng = np.random.default_rng(seed)
    centre = rng.uniform(20, 80, 3)
    farthest = np.sum(np.maximum(centre, 100 - centre) ** 2)

    def decades(x):
        return (
            7.5 * np.sum((x - centre) ** 2, axis=-1) / farthest
            + 0.25
            - 0.25 * np.cos((x - centre)[..., 0] / 6)
        )

    def result(x):
        measured = decades(x) + rng.normal(0, 0.03)
        return measured if logged else 10**measured

    return np.minimum.accumulate(decades(campaign(seed, "min", result)))[[BUDGET // 2 - 1, -1]]


if __name__ == "__main__":
    shares = [dead_share(seed) for seed in range(SEEDS)]
    print(f"Later proposals in the dead region: {np.mean(shares):.0%}; in the worst run, {max(shares):.0%}.")
    for logged in (False, True):
        left = np.array([decades_left(seed, logged) for seed in range(SEEDS)])
        print(
            "Told the logarithm:" if logged else "Told as measured:",
            left.mean(axis=0).round(3),
            "±",
            (left.std(axis=0) / SEEDS**0.5).round(3),
        )
