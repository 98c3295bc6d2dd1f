"""The values that a whole batch shares, such as the temperature of one furnace run."""

from collections.abc import Mapping, Sequence

from nextbatch.space.grid import Pin, values_in
from nextbatch.space.quantities import left_out_of
from nextbatch.spec.schema import Spec, Value


def to_share(
    spec: Spec, names: Sequence[str], design: Mapping[str, Value], fix: Mapping[str, Pin]
) -> dict[str, Pin]:
    """Pins those of the named variables that this design has, at its values.

    Other designs may still leave out a setting with a `when`, unless `fix` forbids that.
    """
    left_out = left_out_of(spec, [design])[0] if names else []
    conditional = [spec.variables[column] for column in spec.expressions.conditions]
    optional = [name for name in conditional if None in values_in(fix.get(name, [None]))]
    return {
        name: [design[name], None] if name in optional else design[name]
        for name in names
        if name in design and name not in left_out
    }
