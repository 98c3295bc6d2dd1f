"""Turns designs into the inputs of a model: numbers from about 0 to 1, whatever the user's units."""

import numpy as np

from nextbatch.chemistry.derived import DESCRIPTORS
from nextbatch.data.history import History
from nextbatch.errors import InputError
from nextbatch.space.composition import alloy_of, derived_values
from nextbatch.space.space import space_of
from nextbatch.spec.schema import Spec


class Features:
    """A column for each variable, then a flag for each step that can be skipped, then any descriptors.

    A category keeps its code, since the kernel asks only whether two are equal.
    """

    def __init__(self, spec: Spec, history: History, described: bool = False) -> None:
        self.spec = spec
        settings = {spec.variables.index(name): setting for name, setting in spec.settings.items()}
        skippable = {column: setting for column, setting in settings.items() if setting.skip is not None}
        self._skippable = list(skippable)
        self._skips = np.array([setting.skip for setting in skippable.values()])
        self._flagged = [not setting.skip_with for setting in skippable.values()]
        self._logged = [column for column, setting in settings.items() if setting.log]
        bounds = space_of(spec).bounds
        self._log_floor = bounds[0, self._logged] / 1000  # Where a measured 0 is placed.
        self._alloy = alloy_of(spec) if described else None

        flagged = [column for column, flag in zip(skippable, self._flagged, strict=True) if flag]
        self.names = [*spec.variables, *(spec.variables[column] for column in flagged)]
        self.names += list(DESCRIPTORS) if self._alloy else []
        self.categorical = np.zeros(len(self.names), dtype=bool)
        self.categorical[[column for column, setting in settings.items() if setting.labels]] = True

        # The span is the spec's, widened to where the history lies, but not to a stray value.
        seen = self._unscaled(history.values[history.measured | history.failed])
        ends = self._unscaled(bounds)
        ends[:, len(spec.variables) :] = np.nan
        ends[:, len(spec.variables) : len(spec.variables) + len(flagged)] = [[0], [1]]
        if len(seen):
            ordered, last = np.sort(seen, axis=0), np.maximum(np.isfinite(seen).sum(axis=0) - 1, 0)
            columns = np.arange(len(self.names))
            ends = np.vstack([ends, ordered[last // 20, columns], ordered[last - last // 20, columns]])
            flat = np.fmax.reduce(ends) == np.fmin.reduce(ends)  # As where few rows differ in their context.
            ends = np.vstack([ends, np.where(flat, [ordered[0], ordered[last, columns]], np.nan)])
        low, span = np.nan_to_num(np.fmin.reduce(ends)), np.fmax.reduce(ends) - np.fmin.reduce(ends)
        self._low = np.where(self.categorical, 0, low)
        self._span = np.where(self.categorical | ~(span > 0), 1, span)
        self._most = np.where(self.categorical, np.inf, 3)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        features = (self._unscaled(values) - self._low) / self._span
        np.clip(features, -2, self._most, out=features)
        features[np.isnan(features)] = 0.5  # Skipped or unknown.
        return features

    def distances(self, values: np.ndarray, others: np.ndarray) -> np.ndarray:
        """(values, others): how far apart designs are, where a variable's whole span counts 1."""
        from scipy.spatial.distance import cdist

        a, b, labels = self(values), self(others), self.categorical
        squares = cdist(a[:, ~labels], b[:, ~labels], "sqeuclidean") if not labels.all() else 0
        if labels.any():
            squares = squares + labels.sum() * cdist(a[:, labels], b[:, labels], "hamming")
        return np.sqrt(squares)

    def _unscaled(self, values: np.ndarray) -> np.ndarray:
        if len(self.names) == values.shape[1] and not self._logged:
            return values.copy()
        skipped = values[:, self._skippable] == self._skips
        columns = [values, skipped[:, self._flagged]]
        with np.errstate(divide="ignore", invalid="ignore"):
            if self._alloy:
                columns.append(derived_values(self.spec, self._alloy, list(DESCRIPTORS), values))
            unscaled = np.hstack(columns)
            unscaled[:, self._skippable] = np.where(skipped, np.nan, values[:, self._skippable])
            unscaled[:, self._logged] = np.log(np.maximum(unscaled[:, self._logged], self._log_floor))
        return unscaled


def described_features(spec: Spec, history: History) -> Features | None:
    """Features with chemistry's descriptors, if there is an alloy and its elements are all tabulated."""
    try:
        return Features(spec, history, described=True) if alloy_of(spec) else None
    except InputError:
        return None
