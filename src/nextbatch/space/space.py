"""The designs that can be made. Everything above this asks here, so there is one answer.

`levels` are (designs, variables) grid indexes; `values` are the same in the user's units.
"""

from collections.abc import Mapping
from functools import cached_property, lru_cache

import numpy as np

from nextbatch.errors import InputError
from nextbatch.space.building import NO_NUMBERS, NO_OPTIONS, build
from nextbatch.space.counting import count_completions
from nextbatch.space.grid import Grid
from nextbatch.space.listing import list_designs
from nextbatch.space.rules import Rules
from nextbatch.spec.schema import Design, Spec, Value

WALK_STEPS = 30
DESCENT_STEPS = 400


class Space:
    def __init__(self, spec: Spec, pins: Mapping[str, Value] | None = None) -> None:
        self.spec = spec
        self.pins = dict(pins or {})
        self.grid = Grid.of(spec, self.pins)
        self.rules = Rules(spec, np.array([np.abs(axis.values).max() for axis in self.grid.axes]))
        linear = self.rules.linear
        weights = self.rules.weights[linear, : len(self.grid.axes)]
        self.tables = count_completions(self.grid, weights, self.rules.limits[linear])
        self.sizes: np.ndarray = self.tables.sizes
        self._anchors = self._find_anchors()

    def values(self, levels: np.ndarray) -> np.ndarray:
        return self.tables.values[np.arange(len(self.sizes)), levels]

    def designs(self, values: np.ndarray) -> list[Design]:
        """Rows of values by name, with labels in place of their codes."""
        designs: list[Design] = [dict(zip(self.spec.variables, row, strict=True)) for row in values.tolist()]
        for column, axis in enumerate(self.grid.axes):
            if axis.labels:
                for design, level in zip(designs, axis.closest(values[:, column]), strict=True):
                    design[axis.name] = axis.labels[level]
        return designs

    def valid(self, levels: np.ndarray) -> np.ndarray:
        """The one check of every design that leaves. It relies on none of the counting."""
        valid = np.all((levels >= 0) & (levels < self.sizes), axis=1)
        levels = np.where(valid[:, None], levels, 0)
        for column, axis in enumerate(self.grid.axes):
            valid &= axis.allowed[levels[:, column]]
        for blend in self.grid.blends:
            present = np.count_nonzero(levels[:, blend.columns], axis=1)
            valid &= levels[:, blend.columns].sum(axis=1) == blend.total
            valid &= (blend.min_present <= present) & (present <= blend.max_present)
        for group in self.grid.skip_groups:
            valid &= np.ptp(np.sign(levels[:, group]), axis=1) == 0
        return valid & self.obeys_rules(levels)

    def obeys_rules(self, levels: np.ndarray) -> np.ndarray:
        """All that is left to check of designs that were built here."""
        return self._excess(levels) == 0 if self.rules else np.ones(len(levels), bool)

    def closest_levels(self, values: np.ndarray) -> np.ndarray:
        """Each variable's nearest level by itself, whatever the others are."""
        return np.column_stack([axis.closest(values[:, v]) for v, axis in enumerate(self.grid.axes)])

    def on_grid(self, values: np.ndarray) -> np.ndarray:
        """Whether every value is a level, to within the rounding of a spreadsheet."""
        return np.isclose(self.values(self.closest_levels(values)), values, rtol=1e-9, atol=0).all(axis=1)

    def within_bounds(self, values: np.ndarray) -> np.ndarray:
        return ~np.any(self.outside(values), axis=1)

    def outside(self, values: np.ndarray) -> np.ndarray:
        """(designs, variables): which values lie beyond their bounds, or are not among the labels."""
        (low, high), sizes = self.bounds, np.abs(self.bounds)
        # Each end has its own slack, since a logarithmic range spans many powers of ten.
        below, above = 1e-9 * np.where(sizes > 0, sizes, sizes.max(axis=0))
        outside = (values < low - below) | (values > high + above)
        for column, axis in enumerate(self.grid.axes):
            if axis.labels:
                outside[:, column] = ~np.isin(values[:, column], axis.values[axis.allowed])
            elif axis.skippable and axis.allowed[0]:
                outside[:, column] &= values[:, column] != axis.values[0]
        return outside

    @cached_property
    def bounds(self) -> np.ndarray:
        """(2, variables): the least and greatest value as the spec writes them, skipping apart."""
        written = {
            part: ends for mixture in self.spec.mixtures.values() for part, ends in mixture.parts.items()
        }
        written |= {name: setting.range for name, setting in self.spec.settings.items() if setting.range}
        bounds = []
        for axis in self.grid.axes:
            values = axis.values[axis.allowed]
            values = values[1:] if axis.skippable and len(values) > 1 else values
            free = axis.name in written and axis.name not in self.pins
            bounds.append(written[axis.name] if free else (values.min(), values.max()))
        return np.array(bounds, dtype=float).T

    def settle(self, wishes: np.ndarray) -> np.ndarray:
        """Designs near these wished-for levels, whole or not. They may still break a rule."""
        wishes = np.maximum(wishes, 0.0, dtype=float, order="C")
        for blend in self.grid.blends:
            parts = wishes[:, blend.columns]
            if surplus := parts.shape[1] - blend.max_present:
                np.put_along_axis(parts, np.argsort(parts, axis=1, kind="stable")[:, :surplus], 0, axis=1)
        return self._build(wishes.shape, wishes=wishes)

    def nearest(self, values: np.ndarray) -> np.ndarray:
        """Designs near these values. They may still break a rule."""
        return self.settle(self.closest_levels(np.nan_to_num(values)))

    def mask(self, levels: np.ndarray, position: int) -> np.ndarray:
        """(designs, levels): what the variable at `position` can be, given those before it.

        Exact for bounds, sums, presence and skipping. Each linear rule prunes by itself, so several
        together can lead into a dead end: the mask then ignores them, and `repair` mends the design.
        """
        options = np.zeros((len(levels), self.sizes[position]), dtype=bool)
        chosen = np.array(levels[:, :position], dtype=float, order="C")
        self._build(chosen.shape, wishes=chosen, options=options)
        return options

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Uniform over the feasible designs; where rules leave under 2 % of them, roughly so."""
        found = self._draw(count, rng)
        while self.rules and self._share_obeying > 0.02:
            found = found[self.obeys_rules(found)]
            if len(found) >= count:
                return found[:count]
            found = np.vstack([found, self._draw(int((count - len(found) + 2) / self._share_obeying), rng)])
        if not self.rules:
            return found
        designs = self._anchors[rng.integers(len(self._anchors), size=count)]
        for _ in range(WALK_STEPS):
            moved = self.nudge(designs, rng)
            designs = np.where(self.obeys_rules(moved)[:, None], moved, designs)
        return designs

    def nudge(self, levels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A random step, short or long, in a few variables. It may break a rule."""
        rows, count = levels.shape
        reach = self.sizes ** rng.random((rows, 1))
        moving = rng.random((rows, count)) < rng.uniform(1, 4, (rows, 1)) / count
        return self.settle(levels + moving * reach * rng.normal(size=levels.shape))

    def repair(self, levels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Feasible designs, as near to these as a short search finds."""
        levels = self._descend(self.settle(levels), rng, DESCENT_STEPS // 10)
        broken = ~self.obeys_rules(levels)
        if broken.any():
            levels[broken] = self.sample(int(broken.sum()), rng)
        return levels

    def each_design(self) -> list[np.ndarray]:
        """Feasible designs, in chunks. They are listed once, however many designs a batch needs."""
        return self._listed

    @cached_property
    def _listed(self) -> list[np.ndarray]:
        return list_designs(self.grid, self.rules)

    def _build(
        self,
        shape: tuple[int, ...],
        wishes: np.ndarray = NO_NUMBERS,
        draws: np.ndarray = NO_NUMBERS,
        options: np.ndarray = NO_OPTIONS,
        pruned: bool = True,
    ) -> np.ndarray:
        levels = np.empty(shape, dtype=np.int64)
        build(self.tables, len(self.tables.rule_room) * pruned, False, wishes, draws, levels, options)
        return levels

    def _draw(self, count: int, rng: np.random.Generator, pruned: bool = False) -> np.ndarray:
        """Uniform as if there were no rules; pruning by them raises the yield but skews the draw."""
        draws = rng.random((count, len(self.sizes)))
        return self._build(draws.shape, draws=draws, pruned=pruned)

    def _excess(self, levels: np.ndarray) -> np.ndarray:
        return self.rules.excess(self.values(levels)).sum(axis=1)

    def _descend(self, levels: np.ndarray, rng: np.random.Generator, steps: int) -> np.ndarray:
        """Move each design that breaks a rule towards obeying."""
        excess = self._excess(levels)
        for _ in range(steps):
            broken = np.flatnonzero(excess)
            if not len(broken):
                break
            moved = self.nudge(np.repeat(levels[broken], 8, axis=0), rng)
            moved_excess = self._excess(moved)
            best = 8 * np.arange(len(broken)) + moved_excess.reshape(-1, 8).argmin(axis=1)
            better = moved_excess[best] <= excess[broken]
            levels[broken[better]], excess[broken[better]] = moved[best[better]], moved_excess[best[better]]
        return levels

    @cached_property
    def _share_obeying(self) -> float:
        return float(self.obeys_rules(self._draw(512, np.random.default_rng(0))).mean())

    def _find_anchors(self) -> np.ndarray:
        """Some feasible designs to walk from. Raises, naming the conflict, if there is none."""
        rng = np.random.default_rng(0)
        drawn = self._draw(256 if self.rules else 1, rng, pruned=True)
        if drawn.min() >= 0 and (valid := self.valid(drawn)).any():
            return drawn[valid]

        from nextbatch.space.conflicts import find_design  # The solver takes long to load.

        drawn[0] = find_design(self.spec, self.grid, self.rules, self.pins)
        reached = self._descend(drawn[:64], rng, DESCENT_STEPS)
        if not (valid := self.valid(reached)).any():
            broken = np.any(self.rules.excess(self.values(reached)), axis=0) | ~self.rules.linear
            texts = dict.fromkeys(text for text, bad in zip(self.rules.texts, broken, strict=True) if bad)
            raise InputError(f"No design within the bounds was found that obeys: {'; '.join(texts)}.")
        return reached[valid]


def space_of(spec: Spec) -> Space:
    """The spec's space, built once however many rounds use it."""
    return _cached_space(spec.model_dump_json(exclude_unset=True))


@lru_cache(maxsize=4)
def _cached_space(spec_json: str) -> Space:
    return Space(Spec.model_validate_json(spec_json))
