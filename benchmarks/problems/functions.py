"""Test functions: BBOB's first instances, three classics moved off centre, and two with several goals."""

from dataclasses import replace

import numpy as np

from benchmarks.problems.grid import box

PARETO_BUDGET = {"first_count": 20, "budget": 60, "batch": 8}


def bbob(number, dimensions):
    import ioh

    function = ioh.get_problem(number, instance=1, dimension=dimensions)
    return box(lambda values: function(values.tolist()), dimensions, optimum=function.optimum.y)


def noisy(problem):
    """Adds Gaussian noise: 5 % of the function's standard deviation over the grid."""
    spread = problem.truth(np.random.default_rng(0).random((2000, problem.width))).std()
    return replace(problem, noise=0.05 * spread)


def batched(problem):
    return replace(problem, batch=8)


def shift(dimensions, reach):
    return np.random.default_rng(dimensions).uniform(-reach, reach, dimensions)


def levy(dimensions):
    def function(values):
        w = 1 + (values - shift(dimensions, 6)) / 4
        inner = (w[:, :-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:, :-1] + 1) ** 2)
        last = (w[:, -1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[:, -1]) ** 2)
        return np.sin(np.pi * w[:, 0]) ** 2 + inner.sum(axis=1) + last

    return box(function, dimensions, -10.0, 10.0)


def styblinski_tang(dimensions):
    def function(values):
        x = values - shift(dimensions, 1)
        return (x**4 - 16 * x**2 + 5 * x).sum(axis=1) / 2

    return box(function, dimensions, optimum=-39.1661657 * dimensions)


def ackley_rotated(dimensions):
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(dimensions, dimensions))).Q

    def function(values):
        x = (values - shift(dimensions, 3)) @ rotation
        funnel = 20 * np.exp(-0.2 * np.sqrt((x**2).mean(axis=1)))
        return 20 + np.e - funnel - np.exp(np.cos(2 * np.pi * x).mean(axis=1))

    return box(function, dimensions)


def branin_currin():
    def function(values):
        u, v = values.T
        x, y = 15 * u - 5, 15 * v
        valley = y - 5.1 * x**2 / (4 * np.pi**2) + 5 * x / np.pi - 6
        branin = valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x) + 10
        ratio = np.polyval([2300, 1900, 2092, 60], u) / np.polyval([100, 500, 4, 20], u)
        return np.column_stack([branin, (1 - np.exp(-0.5 / np.maximum(v, 1e-9))) * ratio])

    return box(function, 2, 0.0, 1.0, goals=2, reference=(18.0, 6.0), **PARETO_BUDGET)


def dtlz2():
    def function(values):
        radius = 1 + ((values[:, 2:] - 0.5) ** 2).sum(axis=1, keepdims=True)
        up, around = values[:, :2].T * np.pi / 2
        return radius * np.column_stack(
            [np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)]
        )

    return box(function, 6, 0.0, 1.0, goals=3, reference=(1.1, 1.1, 1.1), **PARETO_BUDGET)
