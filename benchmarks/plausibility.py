"""Whether a batch from a real table resembles what was made, and promises no more than is likely.

    python -m benchmarks.plausibility SPEC TABLE [--seeds 3]

A design is within the table's spread if an isolation forest, which nextbatch does not use, finds it no more
unusual than 95 % of the table. The Mahalanobis distance is a second opinion; nextbatch uses a relative of it.
"""

from pathlib import Path

import numpy as np
import typer
from sklearn.covariance import EmpiricalCovariance
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import NearestNeighbors

import nextbatch as nb
from nextbatch.spec.file import load_spec, spec_dict

BATCH = 8
NEAR_COPY = 0.02  # No variable differs by more than this share of its range in the table.


def counts(spec, table):
    campaign = nb.Campaign.create(spec)
    campaign.tell(table)
    history, batch = campaign.state().history, campaign.ask(BATCH)
    history = history[history.measured]
    made = np.unique(history.values, axis=0)
    varied, span = np.ptp(made, axis=0) > 0, np.ptp(made, axis=0)
    made, proposed = (x[:, varied] / span[varied] for x in (made, batch[campaign.spec.variables].to_numpy()))
    forest, gaussian = IsolationForest(random_state=0).fit(made), EmpiricalCovariance().fit(made)
    modest = np.ones(BATCH, bool)
    for (name, target), results in zip(campaign.spec.targets.items(), history.results.T, strict=True):
        if sign := {"max": 1, "min": -1}.get(target.goal):
            record, worst = np.nanmax(sign * results), np.nanmin(sign * results)
            modest &= sign * batch[f"{name}_pred"] <= record + (record - worst) / 10
    nearest = NearestNeighbors(n_neighbors=1, metric="chebyshev").fit(made).kneighbors(proposed)[0]
    return [
        (forest.score_samples(proposed) >= np.quantile(forest.score_samples(made), 0.05)).sum(),
        (gaussian.mahalanobis(proposed) <= np.quantile(gaussian.mahalanobis(made), 0.95)).sum(),
        modest.sum(),
        (nearest <= NEAR_COPY).sum(),
    ]


def main(spec: Path, table: Path, seeds: int = 3):
    found = np.array(
        [counts(spec_dict(load_spec(spec)) | {"seed": seed}, table) for seed in range(1, seeds + 1)]
    )
    print("| Table | Within, by the forest | Within, by Mahalanobis | Modest promises | Near copies |")
    print(f"| {spec.stem} | {' | '.join(', '.join(map(str, column)) for column in found.T)} |")


if __name__ == "__main__":
    typer.run(main)
