"""Element data, and the conversion between shares by atom and by mass."""

import csv
from collections.abc import Sequence
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np

from nextbatch.errors import InputError

# The first lines of each give its source, units and licence.
TABLE = Path(__file__).with_name("elements.csv")
ENTHALPIES = Path(__file__).with_name("mixing_enthalpies.csv")


def _lines(table: Path) -> list[str]:
    return [line for line in table.read_text(encoding="utf-8").splitlines() if not line.startswith("#")]


@cache
def elements() -> dict[str, dict[str, float]]:
    """The properties of each element, by symbol. What is not tabulated is absent."""
    table = {}
    for row in csv.DictReader(_lines(TABLE)):
        symbol = row.pop("symbol")
        known = table[symbol] = {name: float(cell) for name, cell in row.items() if cell}
        # Filled d shells count up to group 12, as is usual for alloys.
        known["valence_electrons"] = known["group"] - 10 * (known["group"] > 12)
    return table


def is_element(symbol: str) -> bool:
    return symbol in elements()


def _tabulated(symbol: str, attributes: tuple[str, ...]) -> float:
    for attribute in attributes:
        if attribute in elements()[symbol]:
            return elements()[symbol][attribute]
    raise InputError(f"There is no tabulated {attributes[0].replace('_', ' ')} for {symbol}.")


def element_data(symbols: Sequence[str], *attributes: str) -> np.ndarray:
    """For each element, the first of these properties that is tabulated."""
    return np.array([_tabulated(symbol, attributes) for symbol in symbols])


def pair_enthalpies(symbols: Sequence[str]) -> np.ndarray:
    """(elements, elements): the mixing enthalpy of each equiatomic liquid, in kJ/mol."""
    rows = {symbol: cells for symbol, *cells in csv.reader(_lines(ENTHALPIES))}
    pairs = {(a, b): cell for a, cells in rows.items() for b, cell in zip(rows, cells, strict=False)}
    enthalpies = np.zeros((len(symbols), len(symbols)))
    for (i, a), (j, b) in combinations(enumerate(symbols), 2):
        if not (cell := pairs.get((a, b)) or pairs.get((b, a))):
            raise InputError(f"There is no tabulated mixing enthalpy for {a} with {b}.")
        enthalpies[i, j] = enthalpies[j, i] = float(cell)
    return enthalpies


def atomic_masses(symbols: Sequence[str]) -> np.ndarray:
    return element_data(symbols, "atomic_mass")


def shares(amounts: np.ndarray) -> np.ndarray:
    return amounts / np.maximum(amounts.sum(axis=-1, keepdims=True), np.finfo(float).tiny)


def atomic_fractions(symbols: Sequence[str], amounts: np.ndarray, unit: str) -> np.ndarray:
    """Shares by atom along the last axis. Any unit but wt% counts atoms."""
    amounts = np.asarray(amounts, dtype=float)
    return shares(amounts / atomic_masses(symbols) if unit == "wt%" else amounts)


def mass_fractions(symbols: Sequence[str], amounts: np.ndarray, unit: str) -> np.ndarray:
    """Shares by mass along the last axis. Any unit but wt% counts atoms."""
    amounts = np.asarray(amounts, dtype=float)
    return shares(amounts if unit == "wt%" else amounts * atomic_masses(symbols))
