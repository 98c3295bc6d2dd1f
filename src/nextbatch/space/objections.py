"""What the spec has against recipes that a user brings. They may lie between the steps of the grid."""

import numpy as np

from nextbatch.space.region import Region
from nextbatch.spec.language.evaluation import judge


def objections(region: Region, values: np.ndarray) -> dict[str, np.ndarray]:
    """Each cause, worded to follow "this recipe is", and the rows of `values` that it applies to."""
    outside = region.outside(values)
    beyond = ", ".join(np.array(region.spec.variables)[outside.any(axis=0)])
    return {
        f"outside the spec's bounds on {beyond}": outside.any(axis=1),
        "against the spec's limits on parts present": _wrong_presence(region, values),
        "against the spec's `skip_with`": _half_skipped(region, values),
        "without a setting that its `when` asks for": _skipped_where_due(region, values),
        "against the spec's rules": np.any(region.rules.excess(values, conditions=False), axis=1),
    }


def _skipped_where_due(region: Region, values: np.ndarray) -> np.ndarray:
    wrong = np.zeros(len(values), dtype=bool)
    for column, condition in region.spec.expressions.conditions.items():
        wrong |= judge(condition, values).is_true & (values[:, column] == region.grid.axes[column].values[0])
    return wrong


def _wrong_presence(region: Region, values: np.ndarray) -> np.ndarray:
    wrong = np.zeros(len(values), dtype=bool)
    for blend in region.grid.blends:
        mixture, amounts = region.spec.mixtures[blend.name], values[:, blend.columns]
        present = np.count_nonzero(amounts > 0, axis=1)
        least = np.array([mixture.least_if_present(part) for part in mixture.parts])
        wrong |= (present < blend.min_present) | (present > blend.max_present)
        wrong |= ((amounts > 0) & (amounts < least - 1e-9)).any(axis=1)
    return wrong


def _half_skipped(region: Region, values: np.ndarray) -> np.ndarray:
    wrong = np.zeros(len(values), dtype=bool)
    for group in region.grid.skip_groups:
        skipped = values[:, group] == [region.grid.axes[column].values[0] for column in group]
        wrong |= skipped.any(axis=1) & ~skipped.all(axis=1)
    return wrong
