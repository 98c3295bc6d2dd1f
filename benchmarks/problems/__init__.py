"""The problems by name, and which of them are held out from tuning."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

from benchmarks.problems import emulators, simulator, tables
from benchmarks.problems.functions import (
    ackley_rotated,
    batched,
    bbob,
    branin_currin,
    catalysts,
    dtlz2,
    hartmann,
    levy,
    noisy,
    styblinski_tang,
)
from benchmarks.problems.grid import Grid

SEPARABLE = {
    "buche_rastrigin": lambda: bbob(4, 6),
    "ellipsoid": lambda: bbob(2, 8),
    "levy": lambda: levy(10),
    "rastrigin": lambda: bbob(3, 10),
    "sphere": lambda: noisy(bbob(1, 20)),
    "styblinski_tang": lambda: noisy(styblinski_tang(12)),
}
COUPLED = {
    "ackley_rotated": lambda: noisy(ackley_rotated(10)),
    "alloy": simulator.composition,
    "alloy_process": simulator.with_process,
    "different_powers": lambda: bbob(14, 12),
    "gallagher": lambda: bbob(21, 4),
    "rastrigin_rotated": lambda: bbob(15, 10),
    "rosenbrock": lambda: bbob(8, 10),
    "schaffers": lambda: bbob(17, 6),
    "sharp_ridge": lambda: noisy(bbob(13, 8)),
}
FUNCTIONS = SEPARABLE | COUPLED
TABLES = {
    "buchwald": tables.buchwald,
    "concrete": tables.concrete,
    "crossed_barrel": tables.crossed_barrel,
    "hea": tables.hea,
    "mpea": tables.mpea,
    "oer_3496": lambda: tables.oer(3496, ["Ni", "Fe", "Co", "Mn", "Ce", "La"]),
    "oer_3851": lambda: tables.oer(3851, ["Ni", "Fe", "Co", "Ta", "Mn", "Cu"]),
    "pce10": tables.pce10,
    "steel_fatigue": tables.steel_fatigue,
}
# Not replayed beside the peers. Their predictions are checked, as are those of the tables above.
FURTHER_TABLES = {
    "agnp": lambda: tables.plain("pvlab/agnp.csv", "min"),
    "arylation": lambda: tables.plain("direct_arylation/experiment_index.csv", "max", slice(1, None)),
    "boxcrete": lambda: tables.plain("mf_boxcrete/table.csv", "max", [*range(2, 10), 14]),
    "electrolytes": lambda: tables.of_formulas(
        "solid_electrolytes/all.csv", "True Composition", "Ionic conductivity (S cm-1)"
    ),
    "lpbf": tables.lpbf,
    "p3ht": lambda: tables.plain("pvlab/p3ht.csv", "max", parts=5),
    "photo_wf3": lambda: tables.plain(
        "photo_wf3/data.csv", "min", parts=4, unit="fraction", names=[*"abcdy"]
    ),
    "rafm_steel": lambda: tables.plain("rafm_steel/RAFM-dataset.csv", "max", slice(-1)),
    "steels_yield": lambda: tables.of_formulas("steels_yield/steels_yield.csv", "formula", "target"),
}
BATCHES = {
    f"{name}_by_8": lambda name=name: batched(load(name)) for name in ("alloy", "rastrigin", "rosenbrock")
}
PARETO = {"alloy_pareto": simulator.trade_off, "branin_currin": branin_currin, "dtlz2": dtlz2}
# Other instances of the held-out functions, drawn when those had been seen too often.
FRESH = {
    "buche_rastrigin_2": lambda: bbob(4, 6, instance=2),
    "gallagher_2": lambda: bbob(21, 4, instance=2),
    "sharp_ridge_2": lambda: noisy(bbob(13, 8, instance=2)),
    "sphere_2": lambda: noisy(bbob(1, 20, instance=2)),
}


class Short(NamedTuple):
    """A problem with a lab's small budget."""

    make: object
    first_count: int
    batch: int
    budget: int

    def __call__(self):
        return replace(self.make(), first_count=self.first_count, batch=self.batch, budget=self.budget)


def _emulated(table):
    return lambda: noisy(emulators.settings(load(table)), 0.15)


MIXTURES = {
    "concrete_7": Short(emulators.concrete, 10, 1, 70),
    "hardness_20": Short(emulators.hardness, 10, 1, 70),
    "oer_6": Short(emulators.oer, 10, 1, 70),
    "superconductors_30": Short(emulators.superconductors, 10, 1, 70),
}
LAB = {
    "agnp_by_6": Short(_emulated("agnp"), 6, 6, 30),
    "arylation_by_12": Short(_emulated("arylation"), 12, 12, 60),
    "barrel_by_4": Short(_emulated("crossed_barrel"), 8, 4, 40),
    "catalysts_by_8": Short(lambda: noisy(catalysts(1), 0.15), 16, 8, 64),
    "cigar_by_6": Short(lambda: bbob(12, 5), 12, 6, 60),
    "hartmann_by_24": Short(lambda: noisy(hartmann(), 0.15), 24, 24, 96),
    "valley_by_4": Short(lambda: bbob(9, 4), 8, 4, 48),
}
LABELLED = {"arylation_by_12", "catalysts_by_8"}
GROUPS = {
    "functions": FUNCTIONS,
    "fresh": FRESH,
    "batches": BATCHES,
    "mixtures": MIXTURES,
    "lab": LAB,
    "tables": TABLES,
    "pareto": PARETO,
}
PROBLEMS = {name: make for group in [*GROUPS.values(), FURTHER_TABLES] for name, make in group.items()}
NEEDS_DATA = {*TABLES, *FURTHER_TABLES, *MIXTURES, "agnp_by_6", "arylation_by_12", "barrel_by_4"}

# The engine's first recipe was worked out on these, so they cannot count as unseen.
SEEN = {"ackley_rotated", "alloy", "levy", "rastrigin", "rastrigin_rotated", "rosenbrock"}
# A third of each kind, by alphabetical order alone, and half of the mixtures.
HELD_OUT = {
    *sorted(SEPARABLE.keys() - SEEN)[::2],
    *sorted(COUPLED.keys() - SEEN)[::2],
    *sorted(TABLES)[2::3],
    *sorted(FURTHER_TABLES)[2::3],
    *sorted(LAB)[2::3],
    "concrete_7",
    "superconductors_30",
    *FRESH,
}


def counts(name):
    """The first designs and the budget of a problem on a grid, without loading it."""
    sized = PROBLEMS[name] if isinstance(PROBLEMS[name], Short) else Grid
    return sized.first_count, sized.budget


@cache
def load(name):
    return PROBLEMS[name]()
