"""The initial design, for when there is nothing to model: labels in balance, and ranges covered.

Each setting's levels fall into bins, and the next design is the one whose bins have been used least. That
builds a Latin hypercube one row at a time, so it carries on over several asks. The labels of a batch follow a
nearly orthogonal array, as far as rules and candidates allow. Among equals, and in the parts of mixtures, the
next design is the one farthest from every experiment.
"""

import numpy as np

from nextbatch.acquisition.constraints import SAFE_CHANCE
from nextbatch.strategies.base import Round
from nextbatch.strategies.orthogonal import completed
from nextbatch.strategies.uniform import any_untried

DRAWS, MOST_CANDIDATES, MOST_NEIGHBOURS = 128, 2000, 2000
DIVISIONS = np.array([2, 4, 8, 16])  # A range is balanced in halves, in quarters, and so on.
FEW_LEVELS = 8  # A setting with no more is balanced as labels are.
MOST_PLANNED = 200  # Experiments in an array, earlier ones included.
PAIRED_WORK = 2e5  # Designs × experiments × settings, beyond which only the latest count in pairs.


class InitialDesign:
    """Chooses the designs of one batch. Its arrays have a column for each setting that can vary."""

    def __init__(self, round: Round) -> None:
        self.round, space = round, round.space
        self.columns = [
            column
            for column, axis in enumerate(space.grid.axes)
            if axis.name in space.spec.settings and axis.allowed.sum() > 1
        ]
        self.axes = [space.grid.axes[column] for column in self.columns]
        self.sizes = space.sizes[self.columns]
        self.discrete = np.array([bool(axis.labels) for axis in self.axes], bool) | (self.sizes <= FEW_LEVELS)
        settings = [space.spec.settings[axis.name] for axis in self.axes]
        # These are balanced first. A setting that depends on another cannot be, without upsetting that one.
        self.leading = self.discrete & np.array(
            [not (each.when or each.skip_with) for each in settings], bool
        )
        self.skippable = np.array([axis.skippable for axis in self.axes], bool)
        self.history = round.history[round.history.ours & (round.history.status != "cancelled")]
        self.history = self.history[-MOST_NEIGHBOURS:]
        self.used = self._levels(self.history.values)
        self.plan: list[np.ndarray] = []
        self._catch_up()
        self.plan = self._planned()

    def design(self) -> np.ndarray | None:
        """Gives the levels of the next design, or None if the space is used up."""
        round = self.round
        if not len(drawn := any_untried(round, DRAWS)):
            return None
        self._catch_up()
        mixed = self._recombined(drawn)
        levels = np.vstack([mixed[round.space.valid(mixed) & round.untried(mixed)], drawn])
        return levels[self._best(round.space.values(levels), levels[:, self.columns])]

    def candidate(self, pool: np.ndarray) -> int:
        """Gives the row to take next from these values."""
        self._catch_up()
        rows = self.round.rng.permutation(len(pool))[:MOST_CANDIDATES]
        return int(rows[self._best(pool[rows], self._levels(pool[rows]))])

    def _catch_up(self) -> None:
        """Counts the designs chosen since the last call. One that left the plan ends it."""
        for levels in self._levels(self.round.chosen[len(self.used) - len(self.history) :]):
            self.used = np.vstack([self.used, levels])
            if self.plan and (self.plan.pop(0) != levels[self.leading]).any():
                self.plan = []

    def _planned(self) -> list[np.ndarray]:
        """Plans the leading settings of the batch. With fewer than three, one at a time does as well."""
        count = self.round.size - len(self.round.chosen)
        if self.leading.sum() < 3 or count < 2 or len(self.used) + count > MOST_PLANNED:
            return []
        choices = [np.flatnonzero(self.axes[place].allowed) for place in np.flatnonzero(self.leading)]
        return list(completed(self.used[:, self.leading], choices, count, self.round.rng))

    def _recombined(self, designs: np.ndarray) -> np.ndarray:
        """Moves settings to the plan, or to their least used bins: all in half of the rows, some in the rest.

        The rest is for where rules tie settings together, so that moving them all may break one.
        """
        rng, levels = self.round.rng, designs[:, self.columns]
        uses = self._uses(levels)
        least = uses == uses.min(axis=0)
        picks = (rng.random(levels.shape) * least.sum(axis=0)).astype(int)
        wishes = np.take_along_axis(np.take_along_axis(levels, np.argsort(~least, axis=0), 0), picks, 0)
        if self.plan:
            wishes[:, self.leading] = self.plan[0]
        mixed, shares = designs.copy(), rng.uniform(0, 2, (len(designs), 1))
        mixed[:, self.columns] = np.where(rng.random(levels.shape) < shares, wishes, levels)
        return mixed

    def _best(self, values: np.ndarray, levels: np.ndarray) -> int:
        """Finds the row that is likely to work, then evens the counts most, and then has the most room."""
        round, rows, failing = self.round, np.arange(len(values)), self.history.failed.any()
        if failing and self.history.measured.any():
            chance = round.surrogate.success(values)
            rows = rows[chance >= SAFE_CHANCE * chance.max()]
        if self.plan and (planned := (levels[rows][:, self.leading] == self.plan[0]).all(axis=1)).any():
            rows = rows[planned]
        # Once recipes fail, an even cover of the ranges would keep returning to them.
        for settings in [self.leading] if failing else [self.leading, ~self.leading]:
            rows = rows[_least(self._uses(levels[rows])[:, settings].sum(axis=1))]
            rows = rows[_least(self._pair_uses(levels[rows], settings | self.leading))]
        if len(rows) == 1 or not len(self.used):
            return int(rows[0])
        made = np.vstack([self.history.values, round.chosen])[-MOST_NEIGHBOURS:]
        failed = np.append(self.history.failed, np.zeros(len(round.chosen)))[-MOST_NEIGHBOURS:]
        return int(rows[(round.features.distances(values[rows], made) / (1 + failed)).min(axis=1).argmax()])

    def _levels(self, values: np.ndarray) -> np.ndarray:
        """Gives each value's nearest level, or -1 for one that is unknown or is not among the labels."""
        levels = np.empty((len(values), len(self.axes)), int)
        for place, (column, axis) in enumerate(zip(values.T[self.columns], self.axes, strict=True)):
            level = axis.closest(column)
            known = axis.values[level] == column if axis.labels else ~np.isnan(column)
            levels[:, place] = np.where(known | (np.isnan(column) & axis.may_be_blank), level, -1)
        return levels

    def _bins(self, levels: np.ndarray, divisions: int) -> np.ndarray:
        """Numbers each level's bin from 1. A skipped step has bin 0, which unknown values share."""
        bins = np.where(self.discrete, levels, (2 * levels + 1) * divisions // (2 * self.sizes)) + 1
        return bins * (levels >= self.skippable)

    def _uses(self, levels: np.ndarray) -> np.ndarray:
        """(designs, settings): how many experiments share the design's bin, summed over the divisions."""
        size = self.sizes[self.discrete].max(initial=DIVISIONS[-1]) + 1
        offsets, uses = size * np.arange(len(self.axes)), np.zeros(levels.shape, int)
        for divisions in DIVISIONS:
            used = self._bins(self.used[-MOST_NEIGHBOURS:], divisions) + offsets
            uses += np.bincount(used.ravel(), minlength=size * len(offsets))[
                self._bins(levels, divisions) + offsets
            ]
        return uses

    def _pair_uses(self, levels: np.ndarray, settings: np.ndarray) -> np.ndarray:
        """Weighs, for each design, the pairs of its labels or halves of ranges that experiments have had.

        A pair weighs as much as it has combinations, since a rare one is the worse to spend twice.
        """
        weights = np.where(self.discrete, self.sizes, 2.0)[settings]
        latest = self.used[-int(PAIRED_WORK / max(len(levels) * len(weights), 1)) - 1 :]
        shared = self._bins(levels, 2)[:, None, settings] == self._bins(latest, 2)[:, settings]
        return ((shared @ weights) ** 2 - shared @ weights**2).sum(axis=1)


def _least(counts: np.ndarray) -> np.ndarray:
    return counts == counts.min()
