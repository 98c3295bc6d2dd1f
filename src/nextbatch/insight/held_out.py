"""Predictions of our results as if their recipes were new: each goes out with its near relatives."""

from dataclasses import dataclass, replace

import numpy as np

from nextbatch.data.history import History
from nextbatch.data.outliers import rows_to_examine
from nextbatch.insight.relatives import families
from nextbatch.models.base import Model
from nextbatch.models.encoders import distinct
from nextbatch.models.fit import fit_surrogate, richer_targets
from nextbatch.models.surrogate import Surrogate
from nextbatch.spec.schema import Spec

FOLDS = 5


@dataclass(frozen=True)
class HeldOut:
    """One entry for each result of one target."""

    rows: np.ndarray  # Of the history.
    recipe: np.ndarray  # From 0, and equal among replicates.
    family: np.ndarray  # From 0, and equal among the recipes that go out together.
    measured: np.ndarray
    predicted: np.ndarray
    sd: np.ndarray  # Of a new measurement.

    def by_recipe(self, numbers: np.ndarray) -> np.ndarray:
        """Gives the mean of each recipe's entries."""
        return np.bincount(self.recipe, numbers) / np.bincount(self.recipe)

    @property
    def first(self) -> np.ndarray:
        """Each recipe's first entry."""
        return np.unique(self.recipe, return_index=True)[1]


def hold_out(surrogate: Surrogate, history: History, column: int) -> HeldOut | None:
    """Leaves out each family in turn, while the hyperparameters stay as they are."""
    spec = surrogate.space.spec
    if not len(rows := rows_to_examine(np.where(history.ours, history.results[:, column], np.nan))):
        return None
    model, values = surrogate.models[list(spec.targets)[column]], history.values[rows]
    first, recipe = distinct(surrogate.features(values))
    family = families(surrogate.features, values[first])[recipe]
    predicted, sd = model.in_units(*model.held_out(values, family))
    return HeldOut(rows, recipe, family, history.results[rows, column], predicted, sd)


def refitted(spec: Spec, history: History, column: int, held: HeldOut) -> HeldOut:
    """Predicts the same results by models that are fitted from scratch without them."""
    fold = np.random.default_rng(0).permutation(held.family.max() + 1)[held.family] % FOLDS
    predicted, sd = np.empty((2, len(fold)))
    for out in fold == np.unique(fold)[:, None]:
        model = model_of(spec, history, column, np.union1d(held.rows[~out], np.flatnonzero(~history.ours)))
        predicted[out], sd[out] = model.in_units(*model.predict(history.values[held.rows[out]]))
    return replace(held, predicted=predicted, sd=sd)


def model_of(spec: Spec, history: History, column: int, rows: np.ndarray) -> Model:
    """Fits one target from scratch, on these rows alone and on the other targets that inform it."""
    results = np.where(richer_targets(history, column), history.results, np.nan)
    results[rows, column] = history.results[rows, column]
    known = replace(history, results=results)
    return fit_surrogate(spec, known[known.measured], {}).models[list(spec.targets)[column]]
