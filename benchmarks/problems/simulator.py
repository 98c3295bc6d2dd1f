"""The alloy simulator as benchmark problems."""

import numpy as np

from benchmarks.problems.functions import PARETO_BUDGET
from benchmarks.problems.grid import Grid, evenly


def composition():
    return _grid(["FOM"], process=False)


def with_process():
    return _grid(["FOM"], process=True)


def trade_off():
    return _grid(["YS", "El"], process=True, reference=(0.0, 0.0), **PARETO_BUDGET)


def _grid(goals, process, **settings):
    from nextbatch.problems import alloy

    simulator = alloy(process=process, properties=len(goals) > 1)
    targets = simulator.spec["targets"]
    columns = [list(targets).index(goal) for goal in goals]
    mixture = simulator.spec["mixtures"]["alloy"]
    levels = {name: evenly(*bounds, mixture["step"]) for name, bounds in mixture["parts"].items()}
    for name, setting in simulator.spec["settings"].items():
        listed = setting.get("values")
        levels[name] = np.array(listed) if listed else evenly(*setting["range"], setting["step"])
    return Grid(
        simulator.spec | {"targets": {goal: targets[goal] for goal in goals}},
        levels,
        lambda values: -simulator.evaluate(values)[:, columns],
        parts=len(mixture["parts"]),
        total=round(100 / mixture["step"]),
        **settings,
    )
