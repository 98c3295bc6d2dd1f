"""Ackley and Rastrigin, to be minimised on 51 levels from -5 to 5. Both are 0 at the optimum."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from nextbatch.errors import InputError
from nextbatch.problems.problem import Problem

Formula = Callable[[np.ndarray], np.ndarray]


def ackley(dimensions: int = 10, shift: int | None = None, rotate: bool = False) -> Problem:
    """A funnel with shallow ripples. `shift` is a seed that moves the optimum off the centre."""
    return grid_problem(_ackley, dimensions, shift, rotate)


def rastrigin(dimensions: int = 10, shift: int | None = None, rotate: bool = False) -> Problem:
    """A bowl with deep ripples. `shift` is a seed that moves the optimum off the centre."""
    return grid_problem(_rastrigin, dimensions, shift, rotate)


def grid_problem(formula: Formula, dimensions: int, shift: int | None, rotate: bool) -> Problem:
    """Move a formula's origin to a grid point within ±4, and turn the axes about that point."""
    if not isinstance(dimensions, int) or not 1 <= dimensions <= 1000:
        raise InputError(f"dimensions must be a whole number from 1 to 1000, not {dimensions!r}.")
    if shift is not None and not (isinstance(shift, int | np.integer) and shift >= 0):
        raise InputError(f"shift is a seed, a whole number from 0 up, not {shift!r}.")
    rng = np.random.default_rng([shift or 0, dimensions])
    centre = np.zeros(dimensions) if shift is None else rng.integers(-20, 21, dimensions) / 5
    rotation = None
    if rotate:
        basis, triangle = np.linalg.qr(rng.normal(size=(dimensions, dimensions)))
        rotation = basis * np.sign(np.diag(triangle))  # Without the signs it would not be uniform.
    names = [f"x{axis + 1}" for axis in range(dimensions)]
    spec = {
        "settings": {name: {"range": [-5, 5], "step": 0.2} for name in names},
        "targets": {"y": {"goal": "min"}},
    }
    evaluate = partial(_moved, formula, centre, rotation)
    return Problem(spec, evaluate, 0.0, dict(zip(names, centre.tolist(), strict=True)))


def _moved(formula: Formula, centre: np.ndarray, rotation: np.ndarray | None, x: np.ndarray) -> np.ndarray:
    return formula(x - centre if rotation is None else (x - centre) @ rotation)[:, None]


def _ackley(x: np.ndarray) -> np.ndarray:
    funnel = -20 * np.expm1(-0.2 * np.sqrt((x**2).mean(axis=1)))
    return funnel - math.e * np.expm1(np.cos(2 * np.pi * x).mean(axis=1) - 1)


def _rastrigin(x: np.ndarray) -> np.ndarray:
    return (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum(axis=1)
