"""What follows from a recipe: computed quantities, properties, and which settings are left out.

`values` is (designs, variables), in the user's units. A setting that is left out has its `skip` there, or
NaN. Nothing here loads Numba or SciPy.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

import numpy as np

from nextbatch.errors import InputError
from nextbatch.spec.language.built_in import built_in
from nextbatch.spec.language.evaluation import Results, evaluate, judge
from nextbatch.spec.language.tree import Node, label_code
from nextbatch.spec.materials import alloy_of, members, stated_properties
from nextbatch.spec.schema import Spec, Value

ALLOY_DESCRIPTORS = ("VEC", "size_mismatch", "mixing_entropy", "density", "melting_point")


def compute(
    spec: Spec, names: Iterable[str], values: np.ndarray, results: Results | None = None
) -> dict[str, np.ndarray]:
    """Computed quantities and targets, by name. NaN where one is undefined, or lacks a value or a result.

    Each of `results` is of a measured target, and may have leading axes, as in (draws, designs). What is
    computed from it has them too. A measured target is given back as it is.
    """
    nodes, results = spec.expressions.quantities, results or {}
    unknown = np.full(len(values), np.nan)
    return {
        name: evaluate(nodes[name], values, results) if name in nodes else results.get(name, unknown)
        for name in names
    }


def with_computed(spec: Spec, values: np.ndarray, results: np.ndarray) -> np.ndarray:
    """`results`, of shape (..., designs, targets), with each target that nobody measures filled in."""
    if len(spec.measured) == len(spec.targets):
        return results
    by_name = dict(zip(spec.targets, np.moveaxis(results, -1, 0), strict=True))
    return np.stack(np.broadcast_arrays(*compute(spec, spec.targets, values, by_name).values()), axis=-1)


class Descriptor(NamedTuple):
    """A number that follows from the recipe, and may help a model. Call it with `values`."""

    name: str  # As an expression would write it, such as `ratio`, `Solvent.bp` or `paint.price`.
    kind: Literal["computed", "label", "mixture", "alloy"]
    node: Node  # Its `reads` are the columns that it depends on.

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return evaluate(self.node, values)


def descriptors(spec: Spec) -> list[Descriptor]:
    """The exact computed quantities, each numeric property that a whole category or mixture has, and the
    quantities of an alloy if all are tabulated."""
    nodes = spec.expressions.quantities
    found = [Descriptor(name, "computed", nodes[name]) for name in spec.computed if name in spec.exact]
    for owner, section in (spec.mixtures | spec.settings).items():
        known = [stated_properties(spec, member, section) for member in members(section)]
        for name in known[0] if known else ():
            column = {each.get(name) for each in known}
            if len(column) > 1 and all(isinstance(value, float) for value in column):
                node = spec.expressions.names.property(owner, name)
                assert isinstance(node, Node)
                found.append(
                    Descriptor(f"{owner}.{name}", "label" if owner in spec.settings else "mixture", node)
                )
    if alloy_of(spec):
        with suppress(InputError):
            found += [Descriptor(name, "alloy", built_in(spec, name)) for name in ALLOY_DESCRIPTORS]
    return found


def leave_out(spec: Spec, values: np.ndarray) -> np.ndarray:
    """(designs, variables): which settings their `when` leaves out. In `values`, those are blanked in place.

    So two designs that differ only in what is left out become equal. Where it is not known whether a
    condition holds, the setting stays as it is.
    """
    left_out = np.zeros(values.shape, dtype=bool)
    for column, condition in spec.expressions.conditions.items():
        reads = sorted(condition.reads)
        verdict = judge(condition, values)
        unknown = (np.isnan(values[:, reads]) & ~left_out[:, reads]).any(axis=1)
        left_out[:, column] = (verdict.from_true > 0) | (~verdict.is_true & ~unknown)
        skip = spec.settings[spec.variables[column]].skip
        values[left_out[:, column], column] = np.nan if skip is None else skip
    return left_out


def values_of(spec: Spec, designs: Sequence[Mapping[str, Value]]) -> np.ndarray:
    """Designs as `values`, with what is left out blanked. What is not known is NaN."""
    values = np.empty((len(designs), len(spec.variables)))
    for column, name in enumerate(spec.variables):
        if name in spec.settings and spec.settings[name].labels:
            values[:, column] = [label_code(design[name]) if name in design else np.nan for design in designs]
        else:
            values[:, column] = [design.get(name, np.nan) for design in designs]
    leave_out(spec, values)
    return values


def left_out_of(spec: Spec, designs: Sequence[Mapping[str, Value]]) -> list[list[str]]:
    """For each design, the settings that their `when` leaves out."""
    if not spec.expressions.conditions:
        return [[] for _ in designs]
    rows = leave_out(spec, values_of(spec, designs))
    return [[spec.variables[column] for column in np.flatnonzero(row)] for row in rows]


def lacking_from(spec: Spec, designs: Sequence[Mapping[str, Value]]) -> list[list[str]]:
    """For each design, the variables that it needs and does not give."""
    return [
        [name for name in spec.variables if name not in design and name not in left_out]
        for design, left_out in zip(designs, left_out_of(spec, designs), strict=True)
    ]
