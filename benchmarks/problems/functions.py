"""Test functions: BBOB's, four classics, one with labels, and two with several goals."""

from dataclasses import replace

import numpy as np

from benchmarks.problems.grid import box

PARETO_BUDGET = {"first_count": 20, "budget": 60, "batch": 8}


def bbob(number, dimensions, instance=1):
    import ioh

    function = ioh.get_problem(number, instance=instance, dimension=dimensions)
    return box(lambda values: function(values.tolist()), dimensions, optimum=function.optimum.y)


def noisy(problem, share=0.05):
    """Adds Gaussian noise: a share of the function's standard deviation over the grid."""
    spread = problem.truth(np.random.default_rng(0).random((2000, problem.width))).std()
    return replace(problem, noise=share * spread)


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


def hartmann():
    """Hartmann's function of 6 variables: four hollows, of which two are almost equally deep."""
    widths = np.array(
        [
            [10, 3, 17, 3.5, 1.7, 8],
            [0.05, 10, 17, 0.1, 8, 14],
            [3, 3.5, 1.7, 10, 17, 8],
            [17, 8, 0.05, 10, 0.1, 14],
        ]
    )
    centres = 1e-4 * np.array(
        [
            [1312, 1696, 5569, 124, 8283, 5886],
            [2329, 4135, 8307, 3736, 1004, 9991],
            [2348, 1451, 3522, 2883, 3047, 6650],
            [4047, 8828, 8732, 5743, 1091, 381],
        ]
    )

    def function(values):
        return -np.exp(-(widths * (values[:, None] - centres) ** 2).sum(axis=2)) @ [1, 1.2, 3, 3.2]

    return box(function, 6, 0.0, 1.0, optimum=-3.32237)


def catalysts(instance):
    """A yield with a peak in 4 settings. Two labels, of 8 and 5 choices, scale the peak and move it."""
    rng, counts = np.random.default_rng(instance), {"catalyst": 8, "solvent": 5}
    heights = [rng.uniform(0.3, 1, count) for count in counts.values()]
    moves = [rng.normal(0, 0.12, (count, 4)) for count in counts.values()]
    centre, axes = rng.uniform(0.25, 0.75, 4), np.linalg.qr(rng.normal(size=(4, 4)))[0] / [0.2, 0.3, 0.5, 0.8]

    def function(values):
        first, second = values[:, 4:].astype(int).T
        gaps = (values[:, :4] - centre - moves[0][first] - moves[1][second]) @ axes
        return -heights[0][first] * heights[1][second] * np.exp(-(gaps**2).sum(axis=1) / 2)

    numbers = box(function, 4, 0.0, 1.0, optimum=-heights[0].max() * heights[1].max())
    labels = {
        name: {"choices": [f"{name}_{code}" for code in range(count)]} for name, count in counts.items()
    }
    return replace(
        numbers,
        spec=numbers.spec | {"settings": numbers.spec["settings"] | labels},
        levels=numbers.levels | {name: np.arange(count) for name, count in counts.items()},
    )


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
