"""The link between a spec's mixture of elements and the chemistry of alloys."""

from collections.abc import Sequence

import numpy as np

from nextbatch.chemistry.derived import derive
from nextbatch.chemistry.elements import atomic_fractions, is_element
from nextbatch.spec.schema import Spec
from nextbatch.spec.sections import Mixture


def alloy_of(spec: Spec) -> Mixture | None:
    """The mixture of elements, by atom or by mass, if the spec has exactly one."""
    alloys = [
        mixture
        for mixture in spec.mixtures.values()
        if mixture.unit != "vol%" and all(is_element(part) for part in mixture.parts)
    ]
    return alloys[0] if len(alloys) == 1 else None


def derived_values(spec: Spec, alloy: Mixture, names: Sequence[str], values: np.ndarray) -> np.ndarray:
    """(designs, names): the derived quantities of each design's alloy."""
    symbols = list(alloy.parts)
    first = spec.variables.index(symbols[0])
    fractions = atomic_fractions(symbols, values[:, first : first + len(symbols)], alloy.unit)
    return np.column_stack([derive(name, symbols, fractions, spec.prices) for name in names])
