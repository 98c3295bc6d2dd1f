"""Whether the review can be trusted.

python -m benchmarks.review noise      how often pure noise passes for a signal, and a weak signal is seen
python -m benchmarks.review searches   true results taken for typing errors, in simulated searches
python -m benchmarks.review tables     the same on the public tables, and planted slips that are missed
python -m benchmarks.review time       seconds for a review of 3,000 rows by 40 variables
"""

import argparse
import time
from dataclasses import replace

import numpy as np
import pandas as pd

import nextbatch as nb
from benchmarks import campaigns, whole_tables
from nextbatch.data.outliers import outliers
from nextbatch.insight.review import Review
from nextbatch.insight.suspects import judge
from nextbatch.models.threads import one_thread

SIZES = {8: 200, 12: 200, 20: 200, 40: 200, 85: 200, 150: 100, 400: 60, 1000: 20}  # Recipes: tables.
WIDTHS = [2, 5, 12]
SLIPS = {"× 10": 10, "÷ 10": 0.1, "× 1000": 1000}
SAMPLED_ROWS = 60


def simulated(rows, width, seed, signal=0.0):
    """A campaign of random recipes. `signal` is the share of the results' variance that they explain."""
    rng = np.random.default_rng([seed, rows, width])
    table = pd.DataFrame(rng.uniform(0, 1, (rows, width)).round(2)).add_prefix("x")
    settings = {name: {"range": [0, 1], "step": 0.01} for name in table}
    truth = np.sin(3 * table.x0) + table.x1
    table["y"] = 50 + 5 * (signal**0.5 * truth / truth.std() + (1 - signal) ** 0.5 * rng.normal(size=rows))
    campaign = nb.Campaign.create({"seed": seed, "settings": settings, "targets": {"y": {"goal": "max"}}})
    campaign.tell(table)
    return campaign


def sees_signal(campaign):
    state = campaign.state()
    review = Review(state.spec, state.screened.history, list(state.experiments), {})
    review.examine()
    return bool(review.known)


def noise(share):
    for rows, usual in SIZES.items():
        tables = max(3, int(usual * share))
        false, true = (
            sum(sees_signal(simulated(rows, WIDTHS[seed % 3], seed, signal)) for seed in range(count))
            for signal, count in ((0.0, tables), (0.5, tables // 3))
        )
        print(f"{rows} recipes: noise passed in {false} of {tables}; signal seen in {true} of {tables // 3}.")


def searches(share):
    """Every result is true, so every suspect is false."""
    results = asks = doubted = 0
    false = set()
    for seed in range(int(126 * share)):
        _, _, states = campaigns.run("unseen", seed)
        results, asks = results + len(states[-1].history), asks + len(states)
        doubted += sum(bool(state.screened.memory) for state in states)
        false |= {(seed, suspect.row) for state in states for suspect in state.screened.suspects}
    print(f"{len(false)} of {results:,} results were ever suspects.")
    print(f"{doubted} of {asks} asks fitted an extra model.")


def suspects_of(spec, history):
    return {(suspect.row, suspect.column) for suspect in judge(spec, history, outliers(spec, history))}


def tables(share):
    """Takes each table as true. Slips are planted, one at a time, in draws of as many rows as a lab has."""
    rng, lines = np.random.default_rng(0), []
    for name in whole_tables.TABLES:
        spec, history = whole_tables.read(name)
        line = {"table": name, "results": np.isfinite(history.results).sum()}
        line |= {"suspects": len(suspects_of(spec, history)), "drawn": 0, "drawn suspects": 0, "planted": 0}
        line |= dict.fromkeys([*SLIPS, "new best", "new best caught"], 0)
        for _ in range(int(20 * share)):
            drawn = history[rng.permutation(np.flatnonzero(history.results[:, 0] > 0))[:SAMPLED_ROWS]]
            line["drawn"] += np.isfinite(drawn.results).sum()
            line["drawn suspects"] += len(suspects_of(spec, drawn))
            line["planted"] += 1
            for slip, factor in SLIPS.items():
                results = drawn.results.copy()
                results[0, 0] *= factor
                line[slip] += (caught := (0, 0) in suspects_of(spec, replace(drawn, results=results)))
                pick = np.argmax if next(iter(spec.targets.values())).goal == "max" else np.argmin
                line["new best"] += (leads := pick(results[:, 0]) == 0 and factor < 1000)
                line["new best caught"] += leads and caught
        lines.append(line)
    table = pd.DataFrame(lines).set_index("table")
    print(pd.concat([table, table.sum().to_frame("all").T]).to_string())


def seconds(_):
    simulated(20, 3, 0, 0.9).review()  # Imports and compilation do not count.
    for signal in (0.9, 0.0):
        campaign, start = simulated(3000, 40, 0, signal), time.process_time()
        campaign.review()
        print(f"With {signal:.0%} signal: {time.process_time() - start:.1f} s.")


if __name__ == "__main__":
    parts = {"noise": noise, "searches": searches, "tables": tables, "time": seconds}
    parser = argparse.ArgumentParser()
    parser.add_argument("part", choices=parts)
    parser.add_argument("--share", type=float, default=1.0, help="of the usual number of runs")
    arguments = parser.parse_args()
    with one_thread():
        parts[arguments.part](arguments.share)
