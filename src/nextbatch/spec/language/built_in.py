"""The quantities that need no definition: cost, and those of an alloy. Each is a tree like any other."""

from collections.abc import Callable, Iterable

import numpy as np

from nextbatch.chemistry.elements import atomic_masses, element_data, pair_enthalpies
from nextbatch.digits import listed
from nextbatch.errors import InputError
from nextbatch.spec.language.tree import Constant, Node, Weighted, apply
from nextbatch.spec.materials import alloy_of, stated_properties, unit_masses
from nextbatch.spec.sections import Mixture, Sections

GAS_CONSTANT = 8.314462618  # J/(mol K)


def mean(spec: Sections, mixture: Mixture, of: Iterable[float], by: np.ndarray | None = None) -> Node:
    """The mean of a property of the parts, weighted by their amounts times `by`."""
    columns = tuple(map(spec.variables.index, mixture.parts))
    by = np.ones(len(columns)) if by is None else by
    total = Weighted(tuple((by * list(of)).tolist()), columns=columns)
    return apply("/", total, Weighted(tuple(by.tolist()), columns=columns))


class _Alloy:
    def __init__(self, spec: Sections, mixture: Mixture) -> None:
        self.spec, self.mixture, self.symbols = spec, mixture, list(mixture.parts)
        self.atoms = 1 / atomic_masses(self.symbols) if mixture.unit == "wt%" else np.ones(len(self.symbols))

    def by_atom(self, *properties: str, power: int = 1) -> Node:
        return mean(self.spec, self.mixture, element_data(self.symbols, *properties) ** power, self.atoms)

    def fractions(self) -> list[Node]:
        return [mean(self.spec, self.mixture, only, self.atoms) for only in np.eye(len(self.symbols))]


def _size_mismatch(alloy: _Alloy) -> Node:
    """Delta, in percent. Elements with no metallic radius, such as carbon, take their atomic one."""
    radius, square = (alloy.by_atom("metallic_radius", "atomic_radius", power=power) for power in (1, 2))
    variance = apply("+", apply("/", square, apply("*", radius, radius)), Constant(-1))
    return apply("*", Constant(100), apply("sqrt", apply("max", variance, Constant(0))))


def _mixing_entropy(alloy: _Alloy) -> Node:
    """Of the ideal solution, in J/(mol K)."""
    return apply("*", Constant(-GAS_CONSTANT), apply("+", *(apply("xlogx", x) for x in alloy.fractions())))


def _mixing_enthalpy(alloy: _Alloy) -> Node:
    """Of the regular solution, in kJ/mol: the sum of 4 H x x over the pairs."""
    with_each = [
        mean(alloy.spec, alloy.mixture, 2 * row, alloy.atoms) for row in pair_enthalpies(alloy.symbols)
    ]
    return apply("+", *(apply("*", *both) for both in zip(alloy.fractions(), with_each, strict=True)))


ALLOY_QUANTITIES: dict[str, Callable[[_Alloy], Node]] = {
    "VEC": lambda alloy: alloy.by_atom("valence_electrons"),
    "size_mismatch": _size_mismatch,
    "mixing_entropy": _mixing_entropy,
    "mixing_enthalpy": _mixing_enthalpy,
    "density": lambda alloy: apply("/", alloy.by_atom("atomic_mass"), alloy.by_atom("molar_volume")),
    "melting_point": lambda alloy: alloy.by_atom("melting_point"),
}
BUILT_IN = (*ALLOY_QUANTITIES, "cost")


def built_in(spec: Sections, name: str) -> Node:
    """One of `BUILT_IN`. Raises where the spec lacks what it takes."""
    if name == "cost":
        return _cost(spec)
    if not (mixture := alloy_of(spec)):
        raise InputError(
            f"{name} needs exactly one mixture whose parts are all elements, by atom or by mass."
        )
    return ALLOY_QUANTITIES[name](_Alloy(spec, mixture))


def unpriced(spec: Sections, mixture: Mixture) -> list[str]:
    return [part for part in mixture.parts if "price" not in stated_properties(spec, part, mixture)]


def mixture_cost(spec: Sections, name: str) -> Node:
    """Per kg, like the prices. A mixture by volume that states no density has both per litre."""
    mixture = spec.mixtures[name]
    if lacking := unpriced(spec, mixture):
        raise InputError(f"`cost` needs a price per kg for {listed(lacking[:8])} under [prices].")
    stated = [stated_properties(spec, part, mixture) for part in mixture.parts]
    per_litre = mixture.unit == "vol%" and not any("density" in known for known in stated)
    try:
        masses = None if per_litre else unit_masses(spec, mixture)
    except InputError as error:
        raise InputError(f"`cost` is per kg, and {name} cannot be weighed: {error}") from None
    return mean(spec, mixture, [float(known["price"]) for known in stated], masses)


def _cost(spec: Sections) -> Node:
    """Of a kg of each mixture that has prices."""
    if not spec.mixtures:
        raise InputError("`cost` is that of a mixture, and there is none. Define it under [computed].")
    names = [name for name, each in spec.mixtures.items() if len(unpriced(spec, each)) < len(each.parts)]
    if (alloy := alloy_of(spec)) and not unpriced(spec, alloy):  # Beside it, a stray price is no oversight.
        names = [name for name in names if not unpriced(spec, spec.mixtures[name])]
    return apply("+", *(mixture_cost(spec, name) for name in names or spec.mixtures))
