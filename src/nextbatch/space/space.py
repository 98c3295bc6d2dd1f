"""The designs that can be made. Everything above this asks here, so there is one answer.

`levels` are (designs, variables) grid indexes; `values` are the same in the user's units.
"""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property, lru_cache

import numpy as np

from nextbatch.space.counting.automata import automata_for
from nextbatch.space.counting.building import NO_NUMBERS, NO_OPTIONS, build
from nextbatch.space.counting.completions import count_completions
from nextbatch.space.counting.listing import Listing, list_designs
from nextbatch.space.grid import Pin
from nextbatch.space.region import Region
from nextbatch.space.thin.finding import find_anchors, search
from nextbatch.space.thin.lattice import Lattice
from nextbatch.space.thin.moving import descend, project
from nextbatch.spec.language.evaluation import judge
from nextbatch.spec.language.tree import Node
from nextbatch.spec.schema import Design, Spec

WALK_STEPS = 30
REPAIR_STEPS = 40
LEAST_YIELD = 0.02  # Where fewer draws than this obey the rules, samples come from a walk.
NEVER_DRAWN = 1e-30  # A weight.


class Space(Region):
    def __init__(
        self, spec: Spec, pins: Mapping[str, Pin] | None = None, only: Collection[str] | None = None
    ) -> None:
        """Raises if no design satisfies the spec, unless it is a trial of `only` some of its rules."""
        super().__init__(spec, pins, only)
        self.automata = automata_for(self.grid, [*self.rules.ties, *self.rules.clauses])
        self.uncounted = self.automata.uncounted
        # Settings that the building cannot leave out by itself.
        self._blanked = [clause for clause in self.uncounted if clause.column is not None]
        self.rules.clauses += [tie for tie in self.rules.ties if tie in self.uncounted]
        # A branch with further settings has far more designs, and is drawn no more often for that.
        weights = {v: max(1.0, self.grid.axes[v].allowed[1:].sum()) for v in spec.expressions.conditions}
        weights |= {clause.column: NEVER_DRAWN for clause in self._blanked if clause.column is not None}
        self.tables = count_completions(
            self.grid, self.automata, weights, self.rules.weights, self.rules.limits
        )
        self.sizes: np.ndarray = self.tables.sizes
        self.lattice = Lattice.of(self.grid, self.rules)
        if only is None:
            self._anchors = find_anchors(self)

    def values(self, levels: np.ndarray) -> np.ndarray:
        return self.grid.values(levels)

    def designs(self, values: np.ndarray) -> list[Design]:
        """Rows of values by name, with labels in place of their codes, and without what is blank."""
        designs: list[Design] = [dict(zip(self.spec.variables, row, strict=True)) for row in values.tolist()]
        for column, axis in enumerate(self.grid.axes):
            if axis.labels:
                for design, level in zip(designs, axis.closest(values[:, column]), strict=True):
                    design[axis.name] = axis.labels[level]
            for row in np.flatnonzero(np.isnan(values[:, column])) if axis.may_be_blank else ():
                del designs[row][axis.name]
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
        return self.excess(levels) == 0 if self.rules else np.ones(len(levels), bool)

    def closest_levels(self, values: np.ndarray) -> np.ndarray:
        """Each variable's nearest level by itself, whatever the others are."""
        return np.column_stack([axis.closest(values[:, v]) for v, axis in enumerate(self.grid.axes)])

    def on_grid(self, values: np.ndarray) -> np.ndarray:
        """Whether every value is a level, to within the rounding of a spreadsheet."""
        nearest = self.values(self.closest_levels(values))
        return np.isclose(nearest, values, rtol=1e-9, atol=0, equal_nan=True).all(axis=1)

    def settle(self, wishes: np.ndarray) -> np.ndarray:
        """Designs near these wished-for levels, whole or not. They may still break a rule."""
        wishes = np.maximum(wishes, 0.0, dtype=float, order="C")
        whole_mixtures = [(blend.columns, blend.max_present) for blend in self.grid.blends]
        for columns, most in (*self.rules.groups, *whole_mixtures):
            wishes[:, columns] = largest_only(wishes[:, columns], most)
        for column, condition in self.spec.expressions.conditions.items():
            self._switch(wishes, column, condition)
        levels = self.build_near(wishes)
        return project(self, levels) if self._is_thin else levels

    def build_near(self, wishes: np.ndarray) -> np.ndarray:
        """Each variable in turn takes the possible level nearest to its wish."""
        return self._leave_out(self._build(wishes.shape, wishes=wishes))

    def nearest(self, values: np.ndarray) -> np.ndarray:
        """Designs near these values. They may still break a rule."""
        may_be_blank = [axis.may_be_blank for axis in self.grid.axes]
        return self.settle(self.closest_levels(np.where(may_be_blank, values, np.nan_to_num(values))))

    def mask(self, levels: np.ndarray, position: int) -> np.ndarray:
        """(designs, levels): what the variable at `position` can be, given those before it.

        Exact for bounds, sums, presence, and what the automaton counts. Each other rule prunes by itself,
        so several can lead into a dead end: the mask then ignores them, and `repair` mends the design.
        """
        options = np.zeros((len(levels), self.sizes[position]), dtype=bool)
        chosen = np.array(levels[:, :position], dtype=float, order="C")
        self._build(chosen.shape, wishes=chosen, options=options)
        return options

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Uniform over the feasible designs; where rules leave under 2 % of them, roughly so."""
        found = self.draw(count, rng)
        while self.rules and self._share_obeying > LEAST_YIELD:
            found = found[self.obeys_rules(found)]
            if len(found) >= count:
                return found[:count]
            found = np.vstack([found, self.draw(int((count - len(found) + 2) / self._share_obeying), rng)])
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
        levels = descend(self, self.settle(levels), rng, REPAIR_STEPS)
        broken = ~self.obeys_rules(levels)
        if broken.any():
            levels[broken] = self.sample(int(broken.sum()), rng)
        return levels

    @cached_property
    def listing(self) -> Listing:
        """Feasible designs, in chunks. They are listed once, however many designs a batch needs."""
        return list_designs(self.grid, self.rules, self.automata)

    def rare_designs(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Chunks of feasible designs, for when `sample` gives only tried ones.

        Once they have run out, no other design exists if `listing.is_whole`.
        """
        if not self.listing.is_whole:  # A list that was cut short is all from one corner, so it comes last.
            yield from search(self, rng)
        if self.listing.chunks:
            yield np.vstack(self.listing.chunks)

    def draw(self, count: int, rng: np.random.Generator, pruned: bool = False) -> np.ndarray:
        """Uniform under what is counted; pruning by the other rules raises the yield but skews the draw."""
        draws = rng.random((count, len(self.sizes)))
        return self._leave_out(self._build(draws.shape, draws=draws, pruned=pruned))

    def excess(self, levels: np.ndarray) -> np.ndarray:
        """How far each design is from obeying the rules."""
        return self.rules.excess(self.values(levels)).sum(axis=1)

    def _build(
        self,
        shape: tuple[int, ...],
        wishes: np.ndarray = NO_NUMBERS,
        draws: np.ndarray = NO_NUMBERS,
        options: np.ndarray = NO_OPTIONS,
        pruned: bool = True,
    ) -> np.ndarray:
        levels = np.empty(shape, dtype=np.int64)
        build(self.tables, pruned, False, wishes, draws, levels, options)
        return levels

    def _leave_out(self, levels: np.ndarray) -> np.ndarray:
        """Makes settings follow their conditions, where some were too large to count."""
        for clause in self.rules.switches if self._blanked and (levels >= 0).all() else ():
            assert clause.column is not None
            self._switch(levels, clause.column, clause.node.args[0])
        return levels

    def _switch(self, levels: np.ndarray, column: int, condition: Node) -> None:
        """Leaves a setting out where the condition fails. One that comes into play starts in the middle."""
        allowed, own = self.grid.axes[column].allowed, levels[:, column]
        applies = judge(condition, self.values(np.minimum(levels + 0.5, self.sizes - 1).astype(int))).is_true
        if len(others := np.flatnonzero(allowed[1:]) + 1):
            own[applies & (own == 0)] = others[len(others) // 2]
        own[~applies & allowed[0]] = 0

    @cached_property
    def _share_obeying(self) -> float:
        return float(self.obeys_rules(self.draw(512, np.random.default_rng(0))).mean())

    @cached_property
    def _is_thin(self) -> bool:
        """Whether most designs break a rule that pruning cannot meet, and `project` may."""
        if not (self.uncounted or self.lattice):
            return False
        drawn = self.draw(512, np.random.default_rng(0), pruned=True)
        return bool(self.obeys_rules(drawn).mean() < 5 * LEAST_YIELD)


def largest_only(amounts: np.ndarray, most: int) -> np.ndarray:
    """Sets all but the `most` largest along the last axis to 0, in place."""
    if (surplus := amounts.shape[-1] - most) > 0:
        np.put_along_axis(amounts, np.argsort(amounts, axis=-1, kind="stable")[..., :surplus], 0, axis=-1)
    return amounts


def space_of(spec: Spec) -> Space:
    """The spec's space, built once however many rounds use it."""
    return _cached_space(spec.as_json)


@lru_cache(maxsize=4)
def _cached_space(spec_json: str) -> Space:
    return Space(Spec.model_validate_json(spec_json))
