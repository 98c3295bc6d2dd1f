"""A campaign on a table, by the replay that `nextbatch backtest` runs, one test at a time."""

import numpy as np

from nextbatch.data.history import Trial
from nextbatch.spec.file import load_spec
from nextbatch.study.replay import replay


def effort_to(level, table, seed, budget, policy=None, costly_only=False):
    """The effort until a recipe at this level has had the costly test, or else the budget."""
    names = [f"x{column}" for column in range(table.settings.shape[1])]
    targets = {"costly": {"goal": "max", "effort": 1}, "cheap": {"effort": float(table.cost)}}
    spec = load_spec(
        {
            "settings": {name: {"range": [0, 1], "step": 0.001} for name in names},
            "targets": {"costly": {"goal": "max"}} if costly_only else targets,
        }
    )
    pool = [
        Trial(dict(zip(names, settings, strict=True)), results={"costly": costly, "cheap": cheap})
        for settings, cheap, costly in zip(table.settings.tolist(), table.cheap, table.costly, strict=True)
    ]
    for spent, rows in replay(spec, pool, 1, budget, np.random.default_rng(seed), {}, policy):
        if (table.costly[rows] >= level).any():
            return spent
    return budget
