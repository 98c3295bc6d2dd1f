"""What the spec has against recipes that a user brings. They may lie between the steps of the grid."""

import numpy as np

from nextbatch.space.space import Space


def objections(space: Space, values: np.ndarray) -> dict[str, np.ndarray]:
    """Each cause, worded to follow "this recipe is", and the rows of `values` that it applies to."""
    outside = space.outside(values)
    beyond = ", ".join(np.array(space.spec.variables)[outside.any(axis=0)])
    return {
        f"outside the spec's bounds on {beyond}": outside.any(axis=1),
        "against the spec's limits on parts present": _wrong_presence(space, values),
        "against the spec's `skip_with`": _half_skipped(space, values),
        "against the spec's rules": np.any(space.rules.excess(values), axis=1),
    }


def _wrong_presence(space: Space, values: np.ndarray) -> np.ndarray:
    wrong = np.zeros(len(values), dtype=bool)
    for blend in space.grid.blends:
        mixture, amounts = space.spec.mixtures[blend.name], values[:, blend.columns]
        present = np.count_nonzero(amounts > 0, axis=1)
        least = np.array([mixture.least_if_present(part) for part in mixture.parts])
        wrong |= (present < blend.min_present) | (present > blend.max_present)
        wrong |= ((amounts > 0) & (amounts < least - 1e-9)).any(axis=1)
    return wrong


def _half_skipped(space: Space, values: np.ndarray) -> np.ndarray:
    wrong = np.zeros(len(values), dtype=bool)
    for group in space.grid.skip_groups:
        skipped = values[:, group] == [space.grid.axes[column].values[0] for column in group]
        wrong |= skipped.any(axis=1) & ~skipped.all(axis=1)
    return wrong
