"""The values that each variable can take, in the order of its levels."""

import math
from decimal import Decimal

import numpy as np

from nextbatch.errors import InputError
from nextbatch.spec.schema import label_code
from nextbatch.spec.sections import Mixture, Setting

MOST_STEPS = 100_000
LEAST_FREE_LEVELS = 200  # For a range with no step.
NEARLY = Decimal("1e-8")  # Of a step.


def exact(number: float) -> Decimal:
    """The number as the user typed it, so that 0.3 is three steps of 0.1."""
    return Decimal(f"{number:.14g}")


def _stepped(name: str, low: Decimal, high: Decimal, step: Decimal) -> np.ndarray:
    steps = int((high - low) / step + NEARLY)
    if steps > MOST_STEPS:
        raise InputError(f"{name}: a step of {step} makes {steps:,} steps, and the limit is {MOST_STEPS:,}.")
    if steps and abs((high - low) / step - steps) < NEARLY:
        step = (high - low) / steps  # A third or a sixth cannot be typed exactly.
    return np.array([float(low + level * step) for level in range(steps + 1)])


def _round_linear(name: str, low: Decimal, high: Decimal) -> np.ndarray:
    widest = (high - low) / LEAST_FREE_LEVELS
    step = next(step for digit in (5, 2, 1) if (step := Decimal(digit).scaleb(widest.adjusted())) <= widest)
    return np.union1d(_stepped(name, math.ceil(low / step) * step, high, step), [float(low), float(high)])


def _round_logarithmic(low: float, high: float) -> np.ndarray:
    spread = np.geomspace(low, high, 2 * LEAST_FREE_LEVELS)
    for digits in range(1, 15):
        levels = np.union1d(
            np.clip([float(f"{value:.{digits}e}") for value in spread], low, high), [low, high]
        )
        if len(levels) >= LEAST_FREE_LEVELS:
            break
    return levels


def setting_levels(name: str, setting: Setting) -> np.ndarray:
    """Ascending numbers, or label codes. Where the setting can be left out, that is level 0."""
    if setting.labels:
        levels = np.array([label_code(label) for label in setting.labels])
    elif setting.fixed is not None:
        levels = np.array([float(setting.fixed)])
    elif setting.range is None or setting.range[0] == setting.range[1]:
        levels = np.unique(setting.values or setting.range or [])
    elif setting.step:
        levels = _stepped(name, exact(setting.range[0]), exact(setting.range[1]), exact(setting.step))
    elif setting.log:
        levels = _round_logarithmic(*setting.range)
    else:
        levels = _round_linear(name, exact(setting.range[0]), exact(setting.range[1]))
    if setting.skip is not None:
        return np.append(setting.skip, levels[levels != setting.skip])
    return levels if setting.when is None else np.append(np.nan, levels)


def mixture_amounts(name: str, mixture: Mixture) -> np.ndarray:
    """Every amount from nothing to the total. A part's level is its amount in steps."""
    amounts = _stepped(name, Decimal(0), exact(mixture.total), exact(mixture.grid_step))
    if amounts[-1] != mixture.total:
        raise InputError(f"{name}: steps of {mixture.grid_step:g} cannot add up to {mixture.total:g}.")
    return amounts
