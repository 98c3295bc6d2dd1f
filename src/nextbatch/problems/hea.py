"""The high-entropy alloy problem of Xian et al. (2025), on our own simulator."""

from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from nextbatch.errors import InputError
from nextbatch.problems import hea_model
from nextbatch.problems.hea_model import ELEMENTS, PROPERTIES
from nextbatch.problems.problem import Problem

WEIGHTS_FILE = Path(__file__).with_name("hea_weights.npz")

# The paper's choice of elements for the smaller alloys is not public. This one is ours.
_ORDER_OF_JOINING = ["Cr", "Fe", "Co", "Ni", "Mn", "Al", "V", "Cu", "C", "Mo"]
SIZES = (4, 6, 8, 10)

_PROCESS: dict[str, dict[str, Any]] = {
    "Hom_Temp": {"range": [1173, 1573], "step": 25, "unit": "K"},
    "Rolling": {"range": [0, 95], "step": 5, "unit": "%"},
    "Anneal_Temp": {"range": [773, 1373], "step": 25, "unit": "K"},
    "Anneal_Time": {"values": [0.25, 1, 4], "unit": "h"},
}
_PUBLISHED_PROCESS = [1173, 50, 973, 1]


def alloy(
    elements: int = 10,
    process: bool = False,
    properties: bool = False,
    weights: Mapping[str, np.ndarray] | None = None,
) -> Problem:
    """Maximise the figure of merit `FOM`, or with `properties` each of `YS`, `UTS` and `El`.

    With `process`, the four process settings vary too. `weights` replaces the shipped networks.
    """
    if elements not in SIZES:
        raise InputError(f"the alloy has 4, 6, 8 or 10 elements, not {elements!r}.")
    weights = weights or _shipped_weights()
    parts = {name: [0, most] for name, most in ELEMENTS.items() if name in _ORDER_OF_JOINING[:elements]}
    settings = {name: dict(setting) for name, setting in _PROCESS.items() if process}
    targets = {name: {"goal": "max", "unit": unit} for name, unit in PROPERTIES.items()}
    spec = {
        "mixtures": {"alloy": {"unit": "at%", "step": 0.1, "parts": parts}},
        "settings": settings,
        "targets": targets if properties else {"FOM": {"goal": "max"}},
    }
    columns = [[*ELEMENTS, *_PROCESS].index(name) for name in [*parts, *settings]]
    if properties:
        return Problem(spec, partial(_properties, weights, columns))
    optimum = float(weights["best_found"][SIZES.index(elements), int(process)])
    return Problem(spec, partial(_figure_of_merit, weights, columns), optimum)


@cache
def _shipped_weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS_FILE) as stored:
        return {name: array.astype(float) for name, array in stored.items()}


def _properties(weights: Mapping[str, np.ndarray], columns: list[int], values: np.ndarray) -> np.ndarray:
    recipes = np.zeros((len(values), len(ELEMENTS) + len(_PROCESS)))
    recipes[:, len(ELEMENTS) :] = _PUBLISHED_PROCESS
    recipes[:, columns] = values
    return hea_model.predict(weights, recipes)


def _figure_of_merit(weights: Mapping[str, np.ndarray], columns: list[int], values: np.ndarray) -> np.ndarray:
    return (_properties(weights, columns, values) / weights["largest"]).mean(axis=1, keepdims=True)
