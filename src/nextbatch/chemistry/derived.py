"""Quantities that follow from an alloy's composition. `fractions` is (alloys, elements), by atom."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from nextbatch.chemistry.elements import atomic_masses, element_data, mass_fractions
from nextbatch.errors import InputError

GAS_CONSTANT = 8.314462618  # J/(mol K)

Symbols = Sequence[str]


def valence_electrons(symbols: Symbols, fractions: np.ndarray) -> np.ndarray:
    """Electrons per atom. Filled d shells count up to group 12, as is usual for alloys."""
    groups = element_data(symbols, "group")
    return fractions @ np.where(groups > 12, groups - 10, groups)


def size_mismatch(symbols: Symbols, fractions: np.ndarray) -> np.ndarray:
    """Delta, in percent. Elements with no metallic radius, such as carbon, take their atomic one."""
    radii = element_data(symbols, "metallic_radius", "atomic_radius")
    return 100 * np.sqrt(np.maximum(fractions @ radii**2 / (fractions @ radii) ** 2 - 1, 0))


def mixing_entropy(symbols: Symbols, fractions: np.ndarray) -> np.ndarray:
    """Of the ideal solution, in J/(mol K)."""
    return -GAS_CONSTANT * (fractions * np.log(np.where(fractions > 0, fractions, 1))).sum(axis=-1)


def density(symbols: Symbols, fractions: np.ndarray) -> np.ndarray:
    """In g/cm³, where the elements' volumes add up."""
    return fractions @ atomic_masses(symbols) / (fractions @ element_data(symbols, "molar_volume"))


def melting_point(symbols: Symbols, fractions: np.ndarray) -> np.ndarray:
    """In K, by the rule of mixtures."""
    return fractions @ element_data(symbols, "melting_point")


DESCRIPTORS: dict[str, Callable[[Symbols, np.ndarray], np.ndarray]] = {
    "VEC": valence_electrons,
    "size_mismatch": size_mismatch,
    "mixing_entropy": mixing_entropy,
    "density": density,
    "melting_point": melting_point,
}
DERIVED = (*DESCRIPTORS, "cost")


def derive(name: str, symbols: Symbols, fractions: np.ndarray, prices: Mapping[str, float]) -> np.ndarray:
    """One of `DERIVED`. Cost is per kg, like the prices."""
    if name != "cost":
        return DESCRIPTORS[name](symbols, fractions)
    if unpriced := [symbol for symbol in symbols if symbol not in prices]:
        raise InputError(f"`cost` needs a price per kg for {', '.join(unpriced)} under [prices].")
    return mass_fractions(symbols, fractions, "at%") @ np.array([prices[symbol] for symbol in symbols])
