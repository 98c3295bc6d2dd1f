"""The problems by name, and which of them are held out from tuning."""

from functools import cache

from benchmarks.problems import simulator, tables
from benchmarks.problems.functions import (
    ackley_rotated,
    batched,
    bbob,
    branin_currin,
    dtlz2,
    levy,
    noisy,
    styblinski_tang,
)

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
PROBLEMS = FUNCTIONS | TABLES | FURTHER_TABLES | BATCHES | PARETO

# The engine's first recipe was worked out on these, so they cannot count as unseen.
SEEN = {"ackley_rotated", "alloy", "levy", "rastrigin", "rastrigin_rotated", "rosenbrock"}
# A third of each kind, by alphabetical order alone.
HELD_OUT = {
    *sorted(SEPARABLE.keys() - SEEN)[::2],
    *sorted(COUPLED.keys() - SEEN)[::2],
    *sorted(TABLES)[2::3],
    *sorted(FURTHER_TABLES)[2::3],
}


@cache
def load(name):
    return PROBLEMS[name]()
