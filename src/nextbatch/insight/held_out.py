"""Predictions of results from the other recipes alone. Replicates of a recipe always go out together."""

from dataclasses import dataclass, replace

import numpy as np

from nextbatch.data.history import History
from nextbatch.models.gp.model import TargetModel
from nextbatch.models.gp.observations import Observations
from nextbatch.models.gp.process import measurement_variances
from nextbatch.models.surrogate import Surrogate
from nextbatch.space.space import Space

MOST_ROWS = 2000
EXTREMES = 10
FOLDS = 5


@dataclass(frozen=True)
class HeldOut:
    """One entry for each result of one target."""

    rows: np.ndarray  # Of the history.
    recipe: np.ndarray  # Equal among replicates.
    measured: np.ndarray
    predicted: np.ndarray
    sd: np.ndarray  # Of a new measurement.

    def where(self, kept: np.ndarray) -> "HeldOut":
        return HeldOut(*(column[kept] for column in vars(self).values()))

    def by_recipe(self, numbers: np.ndarray) -> np.ndarray:
        """The mean of each recipe's entries."""
        _, recipe, counts = np.unique(self.recipe, return_inverse=True, return_counts=True)
        return np.bincount(recipe, numbers) / counts


def _rows_to_examine(results: np.ndarray) -> np.ndarray:
    """All that have a result; of very many, the latest, the extremes and a draw from the rest."""
    rows = np.flatnonzero(np.isfinite(results))
    if len(rows) <= MOST_ROWS:
        return rows
    ranked = rows[np.argsort(results[rows])]
    drawn = np.random.default_rng(0).choice(rows, MOST_ROWS // 2, replace=False)
    return np.unique(np.r_[ranked[:EXTREMES], ranked[-EXTREMES:], drawn, rows[-MOST_ROWS // 4 :]])


def recipes_of(model: TargetModel, values: np.ndarray) -> np.ndarray:
    """Each design's place among the model's recipes. One that it has not seen gets a number beyond them."""
    points = np.vstack([model.seen.points, model.features(values)])
    return Observations.of(points, np.zeros(len(points))).recipe[len(model.seen.points) :]


def hold_out(model: TargetModel, history: History, column: int) -> HeldOut:
    """Each recipe is left out in turn, while the hyperparameters stay as they are."""
    gp, seen = model.gp, model.seen
    rows = _rows_to_examine(history.results[:, column])
    recipe = recipes_of(model, history.values[rows])
    known = recipe < len(seen.points)  # The model of a very long table has not seen every row.
    means, noises = seen.pooled(gp.warp(seen.results), measurement_variances(gp.noise, gp.warp, seen))
    error, error_sd = gp.leave_one_out()
    mean, variance = np.empty((2, len(rows)))
    mean[known], variance[known] = (means - error)[recipe[known]], (error_sd**2 - noises)[recipe[known]]
    if not known.all():
        mean[~known], sd = model.latent(history.values[rows[~known]])
        variance[~known] = sd**2
    predicted, sd = model.in_units(mean, np.sqrt(np.maximum(variance, 0) + gp.noise))
    return HeldOut(rows, recipe, history.results[rows, column], predicted, sd)


def refitted(space: Space, history: History, column: int, held: HeldOut) -> HeldOut:
    """The same results, predicted by models that are fitted from scratch without them."""
    recipe = np.unique(held.recipe, return_inverse=True)[1]
    fold = np.random.default_rng(0).permutation(recipe.max() + 1)[recipe] % FOLDS
    predicted, sd = np.empty((2, len(recipe)))
    for out in fold == np.unique(fold)[:, None]:
        results = np.full_like(history.results, np.nan)
        results[held.rows[~out], column] = held.measured[~out]
        rest = replace(history, results=results, status=np.full(len(history), "done"))
        [model] = Surrogate.fit(space, rest, {}).models.values()
        predicted[out], sd[out] = model.predict(history.values[held.rows[out]])
    return replace(held, predicted=predicted, sd=sd)
