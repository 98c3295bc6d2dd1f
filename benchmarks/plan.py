"""Every run of a peer, in order of worth, so that a plan stopped halfway is still of use."""

from benchmarks import runs
from benchmarks.problems import BATCHES, FUNCTIONS, PARETO, TABLES

CHEAP = ["random", "cma-es", "optuna-tpe"]
GP_PEERS = ["botorch", "optuna-gp"]
TABLE_PEERS = ["botorch", "botorch-ucb"]


def seeds(name):
    return range(8 if name in TABLES else 5 if name in PARETO else 3)


def stages():
    """By name: the peers, the problems and the seeds."""
    return {
        "pareto": (["botorch", "random"], [*PARETO], range(5)),
        "cheap": (CHEAP, [*FUNCTIONS, *TABLES, *BATCHES], range(8)),
        "tables": (TABLE_PEERS, [*TABLES], range(8)),
        "functions": (GP_PEERS, [*FUNCTIONS], range(3)),
        "batches": (["botorch"], [*BATCHES], range(3)),
        "baybe": (["baybe"], ["gallagher", "rastrigin", "rosenbrock"], range(3)),
        "hebo": (["hebo"], ["rosenbrock"], range(3)),
    }


def left(folder, stage):
    """The (peer, problems, seed) of a stage that have no kept curve, seed by seed."""
    peers, names, stage_seeds = stages()[stage]
    for seed in stage_seeds:
        for peer in peers:
            done = runs.kept(folder, peer)
            if todo := [name for name in names if seed in seeds(name) and seed not in done.get(name, {})]:
                yield peer, todo, seed
