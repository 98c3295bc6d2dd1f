"""Small simulated campaigns with every kind of goal, on which statements about the future can be checked."""

import numpy as np

import nextbatch as nb
from nextbatch.problems import alloy

# BBOB's functions. The stopping estimate was worked out on the first set, and is judged on the second.
FUNCTIONS = {"development": [2, 3, 6, 8, 10, 15, 17, 20]}
FUNCTIONS["unseen"] = [number for number in range(1, 25) if number not in FUNCTIONS["development"]]
KINDS = ["one goal", "noisy", "weighted", "aim", "limit", "Pareto", "alloy"]
BUDGET = 56


def problem(group, seed):
    """The kind of goal, a spec, and the function that gives a design's results."""
    import ioh

    rng = np.random.default_rng([seed, group == "unseen"])
    kinds = KINDS if group == "unseen" else KINDS[:-1]
    kind = kinds[seed % len(kinds)]
    if kind == "alloy":
        simulator = alloy(elements=int(rng.choice([4, 6])), properties=bool(rng.integers(2)))
        return kind, simulator.spec, simulator
    dimensions = int(rng.choice([2, 3, 5, 8]))
    f, g = (ioh.get_problem(int(n), seed + 1, dimensions) for n in rng.choice(FUNCTIONS[group], 2, False))
    typical_f, typical_g = (each(rng.uniform(-5, 5, (200, dimensions)).tolist()) for each in (f, g))
    noise = 0.1 * np.ptp(np.quantile(typical_f, [0.25, 0.75])) * (kind == "noisy")
    least = {"goal": "min"}
    targets = {
        "weighted": {"f": least | {"weight": 2}, "g": least | {"weight": 1}},
        "aim": {"f": {"goal": float(np.quantile(typical_f, 0.1))}},
        "limit": {"f": least, "g": {"at_most": float(np.quantile(typical_g, 0.3))}},
        "Pareto": {"f": least, "g": least},
    }.get(kind, {"f": least})
    settings = {f"x{i}": {"range": [-5, 5], "step": 0.2} for i in range(dimensions)}

    def results(design):
        x = [design[name] for name in settings]
        both = {"f": f(x) + noise * rng.normal(), "g": g(x)}
        return {name: both[name] for name in targets}

    return kind, {"settings": settings, "targets": targets}, results


def run(group, seed):
    """The kind of goal, the size of a batch, and the campaign's state after each batch."""
    kind, spec, function = problem(group, seed)
    campaign = nb.Campaign.create(spec | {"seed": seed, "budget": BUDGET})
    batch, states = (4, 8)[seed // len(KINDS) % 2], []
    for _ in range(BUDGET // batch):
        rows = campaign.propose(batch, explained=False).rows
        for row in rows:
            result = function({name: row[name] for name in campaign.spec.variables})
            cells = result if isinstance(result, dict) else dict.fromkeys(spec["targets"], result)
            campaign.tell([{"id": row["id"], **cells}])
        states.append(campaign.state())
    return kind, batch, states
