"""Element data, and the conversion between shares by atom and by mass."""

import csv
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from nextbatch.errors import InputError

TABLE = Path(__file__).with_name("elements.csv")  # Its first lines give its source, units and licence.


@cache
def elements() -> dict[str, dict[str, float]]:
    """The properties of each element, by symbol. What is not tabulated is absent."""
    lines = [line for line in TABLE.read_text(encoding="utf-8").splitlines() if not line.startswith("#")]
    table = {}
    for row in csv.DictReader(lines):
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
