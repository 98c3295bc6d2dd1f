"""Predictions of results from the other recipes alone. Replicates of a recipe always go out together."""

from dataclasses import dataclass, replace

import numpy as np

from nextbatch.data.history import History
from nextbatch.models.encoders import distinct
from nextbatch.models.fit import fit_surrogate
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


def hold_out(surrogate: Surrogate, history: History, column: int) -> HeldOut:
    """Leaves out each recipe in turn, while the hyperparameters stay as they are."""
    model = surrogate.models[list(surrogate.space.spec.targets)[column]]
    rows = _rows_to_examine(history.results[:, column])
    recipe = distinct(surrogate.features(history.values[rows]))[1]
    predicted, sd = model.in_units(*model.held_out(history.values[rows], recipe))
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
        [model] = fit_surrogate(space.spec, rest, {}).models.values()
        predicted[out], sd[out] = model.in_units(*model.predict(history.values[held.rows[out]]))
    return replace(held, predicted=predicted, sd=sd)
