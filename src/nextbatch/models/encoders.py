"""Turns designs into the inputs of a model: numbers from about 0 to 1, whatever the user's units."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from nextbatch.data.history import History
from nextbatch.data.scales import is_geometric
from nextbatch.jit import jit
from nextbatch.models.described import Block, blocks_of
from nextbatch.space.space import space_of
from nextbatch.spec.schema import Spec


class Encoder(NamedTuple):
    """Gives the columns of one kind of variable. A variable's own column has its name."""

    names: list[str]
    encode: Callable[[np.ndarray], np.ndarray]  # From (designs, variables) to (designs, names).
    ends: np.ndarray  # (2, names): the span that the spec gives each column, or NaN.
    categorical: bool = False
    weights: np.ndarray | float = 1.0  # What each column's span counts, around the middle.


def _variables(
    spec: Spec, names: list[str], floor: np.ndarray | None = None, labels: bool = False
) -> Encoder:
    """Amounts or, given a floor, their logarithms. A label keeps its code, which is only compared."""
    columns = np.array([spec.variables.index(name) for name in names], int)
    skips = np.array([getattr(spec.settings.get(name), "skip", None) for name in names], float)
    bounds, skippable = space_of(spec).bounds, np.isfinite(skips).any()

    def encode(values: np.ndarray) -> np.ndarray:
        own = values.take(columns, axis=1)
        if skippable:
            own[own == skips] = np.nan
        return own if floor is None else np.log(np.maximum(own, floor))

    return Encoder(names, encode, encode(bounds), labels)


def _skip_flags(spec: Spec) -> Encoder:
    """A flag for each step that can be skipped, and each number that a `when` can leave out."""
    steps = {
        name: setting.skip
        for name, setting in spec.settings.items()
        if (setting.skip is not None and not setting.skip_with) or (setting.when and not setting.labels)
    }
    columns, skips = [spec.variables.index(name) for name in steps], np.array([*steps.values()], float)

    def encode(values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(skips), np.isnan(values[:, columns]), values[:, columns] == skips)

    return Encoder(
        [f"{name}\nskipped" for name in steps], encode, np.repeat([[0.0], [1.0]], len(steps), axis=1)
    )


def _descriptors(block: Block) -> Encoder:
    ends = np.full((2, len(block.names)), np.nan) if block.ends is None else block.ends

    @lru_cache(maxsize=1)  # The model of each target asks for the same designs in turn.
    def remembered(values: bytes, shape: tuple[int, ...]) -> np.ndarray:
        return block.encode(np.frombuffer(values).reshape(shape))

    def encode(values: np.ndarray) -> np.ndarray:
        return remembered(values.astype(float).tobytes(), values.shape)

    return Encoder(block.names, encode, ends, weights=block.weights)


def _logarithmic(spec: Spec, history: History) -> dict[str, float]:
    """The settings that are stated or seen to span decades, and where a 0 of each is placed."""
    floors, brought = {}, history.values[history.measured & ~history.proposed]
    for name, setting in spec.settings.items():
        if setting.log is not False:
            # A range says nothing of its scale, so there the levels that the user chose decide.
            levels = np.array(setting.values or brought[:, spec.variables.index(name)])
            levels, ends = levels[levels != setting.skip], setting.range or setting.values
            if setting.log or (ends and min(ends) >= 0 and is_geometric(levels)):
                levels = np.append(levels, ends or [])
                floors[name] = levels[levels > 0].min() / 10
    return floors


def encoders_of(spec: Spec, history: History, described: bool) -> list[Encoder]:
    labels = [name for name, setting in spec.settings.items() if setting.labels]
    logged = _logarithmic(spec, history)
    encoders = [
        _variables(spec, [name for name in spec.variables if name not in [*labels, *logged]]),
        _variables(spec, [*logged], floor=np.array([*logged.values()])),
        _variables(spec, labels, labels=True),
        _skip_flags(spec),
        *map(_descriptors, blocks_of(spec) if described else ()),
    ]
    return [encoder for encoder in encoders if encoder.names]


class Features:
    """The encoders' columns, scaled: one for each variable in the spec's order, and then the others."""

    def __init__(self, spec: Spec, history: History, described: bool = False) -> None:
        tried = history.values[history.measured | history.failed]
        self.spec, self._history, self._encoders = spec, history, encoders_of(spec, history, described)
        names = [name for encoder in self._encoders for name in encoder.names]
        own = [names.index(name) for name in spec.variables]
        self._order = np.array([*own, *range(len(own), len(names))])
        self.names = [names[column] for column in self._order]
        self.categorical = np.array([e.categorical for e in self._encoders for _ in e.names])[self._order]

        # The span is the spec's, widened to where the history lies, but not to a stray value.
        ends = np.hstack([encoder.ends for encoder in self._encoders])[:, self._order]
        if len(seen := self._unscaled(tried)):
            ordered, last = np.sort(seen, axis=0), np.maximum(np.isfinite(seen).sum(axis=0) - 1, 0)
            columns = np.arange(len(names))
            ends = np.vstack([ends, ordered[last // 20, columns], ordered[last - last // 20, columns]])
            flat = np.fmax.reduce(ends) == np.fmin.reduce(ends)  # As where few rows differ in their context.
            ends = np.vstack([ends, np.where(flat, [ordered[0], ordered[last, columns]], np.nan)])
        low, span = np.nan_to_num(np.fmin.reduce(ends)), np.fmax.reduce(ends) - np.fmin.reduce(ends)
        self._low = np.where(self.categorical, 0, low)
        self._span = np.where(self.categorical | ~(span > 0), 1, span)
        weights = np.hstack([np.broadcast_to(e.weights, len(e.names)) for e in self._encoders])[self._order]
        self._low, self._span = self._low - self._span * (1 / weights - 1) / 2, self._span / weights
        self._most = np.where(self.categorical, np.inf, 3)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        features = (self._unscaled(values) - self._low) / self._span
        np.clip(features, -2, self._most, out=features)
        features[np.isnan(features)] = 0.5  # Skipped or unknown.
        return features

    @cached_property
    def described(self) -> "Features | None":
        """The same with descriptors, if there are any."""
        return Features(self.spec, self._history, described=True) if blocks_of(self.spec) else None

    def distances(self, values: np.ndarray, others: np.ndarray) -> np.ndarray:
        """(values, others): how far apart designs are, where a variable's whole span counts 1."""
        return _distances(self(values), self(others).T.copy(), self.categorical)

    def _unscaled(self, values: np.ndarray) -> np.ndarray:
        if len(self._encoders) == 1:
            return self._encoders[0].encode(values)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.hstack([encoder.encode(values) for encoder in self._encoders]).take(self._order, axis=1)


@jit
def _distances(points: np.ndarray, columns: np.ndarray, categorical: np.ndarray) -> np.ndarray:
    squares = np.zeros((len(points), columns.shape[1]))
    for p in range(len(points)):
        for j in range(len(columns)):
            here, is_label = points[p, j], categorical[j]
            for i in range(columns.shape[1]):
                squares[p, i] += 1.0 * (here != columns[j, i]) if is_label else (here - columns[j, i]) ** 2
    return np.sqrt(squares)


def distinct(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each distinct point, in order, and each row's place among those."""
    rows = np.ascontiguousarray(points.round(7) + 0.0).view(f"V{8 * points.shape[1]}").ravel()
    _, first, place = np.unique(rows, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return first[order], np.argsort(order)[place]


def recipes_of(values: np.ndarray) -> np.ndarray:
    """Numbers the designs from 0, with replicates alike, whatever the size of the user's units."""
    sizes = np.fmax.reduce(np.abs(values), initial=0)
    return distinct(values / np.where(sizes > 0, sizes, 1))[1]
