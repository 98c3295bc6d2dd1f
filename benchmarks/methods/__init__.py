"""The methods by name. Each is imported only when it runs, as they live in different environments."""

from pkgutil import resolve_name

# Name: (environment, class)
PEERS = {
    "random": ("peers", "base:Random"),
    "cma-es": ("peers", "cma_es:CmaEs"),
    "optuna-tpe": ("peers", "optuna_samplers:Tpe"),
    "optuna-gp": ("peers", "optuna_samplers:Gp"),
    "botorch": ("peers", "botorch_gp:LogImprovement"),
    "botorch-ucb": ("peers", "botorch_gp:MeanPlusDeviation"),
    "ax": ("peers", "ax_client:Ax"),
    "baybe": ("baybe", "baybe_campaign:Baybe"),
    "hebo": ("hebo", "hebo_optimizer:Hebo"),
}


def peer(name):
    return resolve_name(f"{__name__}.{PEERS[name][1]}")
