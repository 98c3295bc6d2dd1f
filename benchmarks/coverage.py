"""How often the 90 % intervals of proposed designs hold their results, and whether they promise too much.

    NEXTBATCH_DATA=FOLDER python -m benchmarks.coverage [--held-out] [--simulated]

A table's history is 30 or 100 recipes from the third that lies nearest to a random one. A batch of 8 is then
chosen among the other two thirds. A simulated problem gets 20 random designs and 10 batches of 8.
"""

import numpy as np
import pandas as pd
import typer

import nextbatch as nb
from benchmarks import problems

Z = 1.645


def misses(problem, batch, results):
    """How much better than predicted each design came out, in standard deviations."""
    (target,) = problem.spec["targets"]
    errors = (batch[f"{target}_pred"] - results) * problem.signs[0]
    return (errors / batch[f"{target}_sd"]).tolist()


def from_one_region(problem, seed):
    rng, (target,) = np.random.default_rng([seed, 7]), problem.spec["targets"]
    distances = np.linalg.norm(problem.all - rng.choice(problem.all), axis=1)
    region, rest = np.split(np.lexsort([rng.random(len(distances)), distances]), [len(distances) // 3])
    told, results = rng.permutation(region)[: (100, 30)[seed % 2]], problem.values * problem.signs
    campaign = nb.Campaign.create(problem.spec | {"seed": seed})
    campaign.tell(problem.recipes.iloc[told].assign(**{target: results[told]}))
    batch = campaign.ask(8, candidates=problem.recipes.iloc[rest])
    return misses(problem, batch, results[rest[batch["candidate_row"] - 1]])


def in_a_campaign(problem, seed):
    rng, (target,), found = np.random.default_rng([seed, 7]), problem.spec["targets"], []

    def measure(points):
        return (problem.truth(points)[:, 0] + problem.noise * rng.normal(size=len(points))) * problem.signs

    campaign, points = nb.Campaign.create(problem.spec | {"seed": seed}), problem.sample(20, rng)
    campaign.tell(pd.DataFrame(problem.designs(points)).assign(**{target: measure(points)}))
    for _ in range(10):
        batch = campaign.ask(8)
        results = measure(problem.points(batch))
        campaign.tell(batch[["id"]].assign(**{target: results}))
        found += misses(problem, batch, results)
    return found


def row(name, found):
    found = np.array(found)
    return f"| {name} | {len(found)} | {100 * np.mean(np.abs(found) <= Z):.0f} | {np.median(found):+.2f} |"


def main(held_out: bool = False, simulated: bool = False, seeds: int = 0):
    names = problems.FUNCTIONS if simulated else problems.TABLES | problems.FURTHER_TABLES
    check, seeds, pooled = (
        (in_a_campaign if simulated else from_one_region),
        seeds or (2 if simulated else 20),
        [],
    )
    print("| Problem | Proposals | In the interval (%) | Median miss (sd) |\n|---|---|---|---|")
    for name in sorted(name for name in names if (name in problems.HELD_OUT) == held_out):
        found = [miss for seed in range(seeds) for miss in check(problems.load(name), seed)]
        print(row(name, found), flush=True)
        pooled += found
    print(row("**All**", pooled))


if __name__ == "__main__":
    typer.run(main)
