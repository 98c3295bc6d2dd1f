"""What a simulation and another result do for a batch and for predictions.

python -m benchmarks.knowledge.predictions [simulations] [large] [other_results]
"""

import sys
import time

import numpy as np
import pandas as pd

import nextbatch as nb
from benchmarks.problems.tables import hea, hea_table
from nextbatch.models.scale import INTERVAL_Z

SEEDS = 10
PARTS = ["Al", "Cr", "Fe", "Co", "Ni"]
NOISE = 20


class Simulated:
    """A generated strength, and a simulation of it that is noise-free, too high, and wrong in its details."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.peaks, self.errors = rng.dirichlet(np.full(5, 2.0), 3), rng.normal(0, 3, (5, 4))
        mixture = {"unit": "at%", "step": 1, "parts": {part: [0, 100] for part in PARTS}}
        self.spec = {"seed": seed, "mixtures": {"alloy": mixture}, "targets": {"YS": {"goal": "max"}}}
        self.spec["settings"] = {"Source": {"fixed": "lab"}}

    def truth(self, recipes):
        squares = ((recipes[PARTS].to_numpy()[:, None] / 100 - self.peaks) ** 2).sum(axis=2)
        return 400 + np.exp(-squares / 0.1) @ [900, 500, 300]

    def rows(self, count, source):
        shares = self.rng.dirichlet(np.ones(5), count)
        recipes = pd.DataFrame(self.rng.multinomial(100, shares), columns=PARTS)
        strength = self.truth(recipes)
        if source == "lab":
            return recipes.assign(YS=strength + self.rng.normal(0, NOISE, count), Source=source)
        errors = 60 * np.sin(recipes.to_numpy() / 100 @ self.errors).sum(axis=1)
        return recipes.assign(YS=1.2 * strength + 300 + errors, Source=source)

    def campaign(self, *tables):
        campaign = nb.Campaign.create(self.spec)
        campaign.tell(pd.concat(tables))
        return campaign


def _covered(predicted, results, name="YS"):
    return np.mean(
        np.abs(predicted[f"{name}_pred"].to_numpy() - results) <= INTERVAL_Z * predicted[f"{name}_sd"]
    )


def simulations():
    """15 measured rows and 2,000 simulated ones: the true strengths of a batch of 8, and the intervals."""
    found = []
    for problem in map(Simulated, range(SEEDS)):
        measured, simulated, unseen = (
            problem.rows(15, "lab"),
            problem.rows(2000, "model"),
            problem.rows(300, "lab"),
        )
        both = problem.campaign(simulated, measured)
        row = {"intervals, anywhere": _covered(both.predict(unseen.drop(columns="YS")), unseen.YS.to_numpy())}
        batches = {"both": both.ask(8), "measured": problem.campaign(measured).ask(8)}
        results = problem.truth(batches["both"]) + problem.rng.normal(0, NOISE, 8)
        row["intervals, batch"] = _covered(batches["both"], results)
        for name, batch in (batches | {"top simulated": simulated.nlargest(8, "YS")}).items():
            row |= {f"best, {name}": problem.truth(batch).max(), f"mean, {name}": problem.truth(batch).mean()}
        found.append(row)
    return pd.DataFrame(found).sort_index(axis=1).agg(["mean", "sem"]).T


def large():
    """Processor seconds for each of three asks of 8."""
    problem, seconds = Simulated(0), {}
    measured = problem.rows(15, "lab")
    for count in (0, 50_000):
        campaign = problem.campaign(problem.rows(count, "model"), measured)
        for ask in (1, 2, 3):
            start = time.process_time()
            batch = campaign.ask(8)
            seconds.setdefault(f"{count} simulated rows", {})[ask] = time.process_time() - start
            campaign.tell(batch[["id"]].assign(YS=problem.truth(batch)))
    return pd.DataFrame(seconds)


def other_results():
    """The root mean square error of YS, where 15 alloys have it, without and with UTS for all."""
    table, spec, found = hea_table().drop(columns="El"), hea().spec, []
    spec["targets"]["UTS"] = {}
    for seed in range(SEEDS):
        known = table.index.isin(np.random.default_rng(seed).choice(table.index, 15, replace=False))
        found.append(row := {})
        for name, told in {
            "alone": table[known].drop(columns="UTS"),
            "with UTS": table.assign(YS=table.YS[known]),
        }.items():
            campaign = nb.Campaign.create(spec | {"seed": seed})
            campaign.tell(told)
            predicted = campaign.predict(table[~known].drop(columns=["YS", "UTS"]))
            row[f"error, {name}"] = np.sqrt(np.mean((predicted.YS_pred - table.YS[~known]) ** 2))
            row[f"intervals, {name}"] = _covered(predicted, table.YS[~known].to_numpy())
    return pd.DataFrame(found).agg(["mean", "sem"]).T


if __name__ == "__main__":
    for measure in (simulations, large, other_results):
        if measure.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print(f"{measure.__doc__}\n{measure().round(2)}\n", flush=True)
