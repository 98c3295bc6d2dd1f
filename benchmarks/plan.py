"""Every run of a peer, in order of worth, so that a plan stopped halfway is still of use."""

from benchmarks import runs
from benchmarks.problems import BATCHES, FRESH, FUNCTIONS, LAB, LABELLED, MIXTURES, PARETO, TABLES

CHEAP = ["random", "cma-es", "optuna-tpe"]
GP_PEERS = ["botorch", "optuna-gp"]
TABLE_PEERS = ["botorch", "botorch-ucb"]
# Where each costly peer ended best on the first three seeds. Only there does it run more.
BEST_ON = {
    "optuna-gp": ["alloy", "different_powers", "ellipsoid", "gallagher", "sharp_ridge"],
    "botorch": ["ackley_rotated", "alloy_process", "levy", "rastrigin_rotated", "sphere"],
    "baybe": ["rastrigin"],
    "hebo": ["rosenbrock"],
}


def seeds(name):
    return range(8 if name in TABLES else 3 if name in BATCHES else 5)


def stages():
    """By name: the peers, the problems and the seeds."""
    return {
        "pareto": (["botorch", "random"], [*PARETO], range(5)),
        "cheap": (CHEAP, [*FUNCTIONS, *TABLES, *BATCHES, *FRESH], range(8)),
        "tables": (TABLE_PEERS, [*TABLES], range(8)),
        "functions": (GP_PEERS, [*FUNCTIONS], range(3)),
        "batches": (["botorch"], [*BATCHES], range(3)),
        "baybe": (["baybe"], ["gallagher", "rastrigin", "rosenbrock"], range(3)),
        "hebo": (["hebo"], ["rosenbrock"], range(3)),
        "mixtures": ([*CHEAP, *GP_PEERS], [*MIXTURES], range(5)),
        "lab": (["random", "optuna-tpe", "optuna-gp", "hebo", "ax"], [*LAB], range(5)),
        "lab-numbers": (["cma-es", "botorch"], sorted(LAB.keys() - LABELLED), range(5)),
        "fresh": (["optuna-gp"], ["buche_rastrigin_2"], range(5)),
        **{
            f"best-{peer}": ([peer], [*names, *(n for n in FRESH if n.removesuffix("_2") in names)], range(5))
            for peer, names in BEST_ON.items()
        },
    }


def left(folder, stage):
    """The (peer, problems, seed) of a stage that have no kept curve, seed by seed."""
    peers, names, stage_seeds = stages()[stage]
    for seed in stage_seeds:
        for peer in peers:
            done = runs.kept(folder, peer)
            if todo := [name for name in names if seed in seeds(name) and seed not in done.get(name, {})]:
                yield peer, todo, seed
