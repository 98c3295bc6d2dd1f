"""The initial design, for when there is nothing to model: labels in balance, and ranges covered.

Each setting's levels fall into bins, and the next design is the one whose bins have been used least. That
builds a Latin hypercube and a nearly orthogonal array one row at a time, so it carries on over several asks.
Among equals, and in the parts of mixtures, it takes the design farthest from every experiment.
"""

import numpy as np

from nextbatch.acquisition.constraints import SAFE_CHANCE
from nextbatch.strategies.base import Round
from nextbatch.strategies.uniform import any_untried

DRAWS, MOST_CANDIDATES, MOST_NEIGHBOURS = 128, 2000, 2000
BINS = np.array([2, 4, 8, 16])  # A range is balanced in halves, in quarters, and so on.
FEW_LEVELS = 8  # A setting with no more has a bin for each level.
PAIRED_WORK = (
    2e6  # Designs × experiments × settings, beyond which only the latest experiments count in pairs.
)


def initial_design(round: Round) -> np.ndarray | None:
    """Gives the levels of the next design, or None if the space is used up."""
    if not len(drawn := any_untried(round, DRAWS)):
        return None
    balance = _Balance(round)
    mixed = balance.recombined(drawn)
    levels = np.vstack([mixed[round.space.valid(mixed) & round.untried(mixed)], drawn])
    return levels[balance.best(round.space.values(levels))]


def initial_candidate(round: Round, pool: np.ndarray) -> int:
    """Gives the row to take next from these values."""
    rows = round.rng.permutation(len(pool))[:MOST_CANDIDATES]
    return int(rows[_Balance(round).best(pool[rows])])


class _Balance:
    """How often each bin has been used, by our experiments and by the batch so far."""

    def __init__(self, round: Round) -> None:
        self.round, space = round, round.space
        history = round.history[round.history.ours & (round.history.status != "cancelled")]
        self.made = np.vstack([history.values, round.chosen])[-MOST_NEIGHBOURS:]
        self.failed = np.append(history.failed, np.zeros(len(round.chosen), bool))[-MOST_NEIGHBOURS:]
        axes = enumerate(space.grid.axes)
        self.axes = {c: axis for c, axis in axes if axis.name in space.spec.settings and len(axis.values) > 1}
        self.is_label = np.array([bool(axis.labels) for axis in self.axes.values()], bool)
        sizes = np.array([len(axis.values) for axis in self.axes.values()], float)
        self.sizes = np.where(self.is_label | (sizes <= FEW_LEVELS), sizes, BINS[0])
        self.used = self._bins(self.made)

    def best(self, values: np.ndarray) -> int:
        """Finds the row that is likely to work, then evens the counts most, and then has the most room."""
        round, rows = self.round, np.arange(len(values))
        if not len(self.made):
            return 0
        if self.failed.any() and round.history.measured.any():
            chance = round.surrogate.success(values)
            rows = rows[chance >= SAFE_CHANCE * chance.max()]
        bins = self._bins(values)
        # Once recipes fail, an even cover of the ranges would keep returning to them.
        for settings in [self.is_label] if self.failed.any() else [self.is_label, ~self.is_label]:
            rows = rows[_least(self._uses(bins[rows])[:, settings].sum(axis=1))]
            rows = rows[_least(self._pair_uses(bins[rows], settings | self.is_label))]
        room = round.features.distances(values[rows], self.made) / (1 + self.failed)
        return int(rows[room.min(axis=1).argmax()])

    def recombined(self, levels: np.ndarray) -> np.ndarray:
        """Moves settings to their least used bins: all in half of the rows, and some in the rest.

        The rest is for where rules tie settings together, so that moving them all may break one.
        """
        rng, mixed = self.round.rng, levels.copy()
        shares = np.minimum(rng.uniform(0, 2, len(levels)), 1)
        uses = self._uses(self._bins(self.round.space.values(levels)))
        for column, counts in zip(self.axes, uses.T, strict=True):
            moving = rng.random(len(levels)) < shares
            mixed[moving, column] = rng.choice(levels[_least(counts), column], moving.sum())
        return mixed

    def _bins(self, values: np.ndarray) -> np.ndarray:
        """(designs, settings, divisions): each value's bin. A skipped or unknown value has one to itself."""
        bins = np.empty((len(values), len(self.axes), len(BINS)), int)
        for place, (column, axis) in enumerate(self.axes.items()):
            level, size = axis.closest(values[:, column])[:, None], len(axis.values)
            own = level + 1 if axis.labels or size <= FEW_LEVELS else (level + 0.5) * BINS // size + 1
            known = np.isin(values[:, column], axis.values) if axis.labels else ~np.isnan(values[:, column])
            bins[:, place] = np.where(known[:, None] & (level >= axis.skippable), own, 0)
        return bins

    def _uses(self, bins: np.ndarray) -> np.ndarray:
        """(designs, settings): how many experiments share the design's bin, summed over the divisions."""
        size = max(bins.max(initial=0), self.used.max(initial=0)) + 1
        offsets = size * np.arange(bins[0].size).reshape(bins[0].shape)
        counts = np.bincount((self.used + offsets).ravel(), minlength=size * offsets.size)
        return counts[bins + offsets].sum(axis=2)

    def _pair_uses(self, bins: np.ndarray, settings: np.ndarray) -> np.ndarray:
        """Weighs, for each design, the pairs of its labels or halves of ranges that experiments have had.

        A pair weighs as much as it has combinations, since a rare one is the worse to spend twice.
        """
        latest = self.used[-int(PAIRED_WORK / max(bins[:, settings, 0].size, 1)) - 1 :]
        shared, weights = bins[:, None, settings, 0] == latest[:, settings, 0], self.sizes[settings]
        return ((shared @ weights) ** 2 - shared @ weights**2).sum(axis=1)


def _least(counts: np.ndarray) -> np.ndarray:
    return counts == counts.min()
