"""A simulated brazing study at two sizes, for `width`. Nothing in the product was tuned on it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import tomli_w

import nextbatch as nb

ELEMENTS = ["Cu", "Ag", "Zn", "Sn", "Ni", "In", "Mn", "Ti", "Si", "Ga", "Co", "Al", "Cr", "Pd", "Au", "Ge"]
# Parts, further settings, results, and recipes to predict or choose from.
SIZES = {"small": (4, 0, 30, 50), "large": (16, 21, 3000, 10_000)}


@dataclass(frozen=True)
class Inputs:
    folder: Path
    spec: dict
    results: list[dict]
    recipes: list[dict]

    @classmethod
    def made(cls, size, folder):
        """Writes spec.toml, wider.toml, results.xlsx and recipes.csv."""
        parts, settings, measured, offered = SIZES[size]
        spec = _spec(parts, settings)
        drawing = nb.Campaign.create(spec | {"strategy": "random"})
        designs = pd.concat([drawing.ask(count, explained=False) for count in (measured, offered)])
        designs = designs[list(drawing.spec.variables)].reset_index(drop=True)
        results, recipes = _simulated(designs[:measured]), designs[measured:]
        folder.mkdir()
        results.to_excel(folder / "results.xlsx", index=False, engine="xlsxwriter")
        recipes.to_csv(folder / "recipes.csv", index=False)
        (folder / "spec.toml").write_text(tomli_w.dumps(spec))
        (folder / "wider.toml").write_text(tomli_w.dumps(spec | {"rules": ["Ag + Sn <= 70"]}))
        return cls(folder, spec, results.to_dict("records"), recipes.to_dict("records"))


def _spec(parts, settings):
    bounds = {name: [0, 80 if name == "Cu" else 50] for name in ELEMENTS[:parts]}
    return {
        "seed": 1,
        "rules": ["Ag + Sn <= 60"],
        "mixtures": {"filler": {"unit": "wt%", "step": 0.5, "max_present": min(parts, 6), "parts": bounds}},
        "settings": {
            "heat": {"range": [600, 1000], "step": 10},
            "hold": {"range": [1, 120], "step": 1},
            "flux": {"choices": ["borax", "fluoride", "none"]},
            **{f"knob{index}": {"range": [0, 10], "step": 0.5} for index in range(settings)},
        },
        "targets": {"strength": {"goal": "max"}, "pores": {"goal": "min"}, "melt": {"at_most": 900}},
    }


def _simulated(designs):
    """Smooth random responses with noise. The hottest and longest runs fail."""
    rng = np.random.default_rng(0)
    numbers = pd.get_dummies(designs).to_numpy(float)
    numbers = (numbers - numbers.mean(axis=0)) / numbers.std(axis=0)
    hidden = np.tanh(numbers @ rng.normal(size=(numbers.shape[1], 8)) / np.sqrt(numbers.shape[1]))
    responses = hidden @ rng.normal(size=(8, 3)) + 0.1 * rng.normal(size=(len(designs), 3))
    table = pd.DataFrame(([300, 20, 800] + responses * [30, 2, 50]).round(2), dtype=object)
    table[(designs["heat"] + 2 * designs["hold"] > 1100).to_numpy()] = "failed"
    return designs.join(table.set_axis(["strength", "pores", "melt"], axis=1))
