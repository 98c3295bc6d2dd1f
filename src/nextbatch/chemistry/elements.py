"""Element data, from pymatgen, and the conversion between shares by atom and by mass."""

import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from nextbatch.errors import InputError


@cache
def _elements() -> dict[str, Any]:
    from pymatgen.core.periodic_table import Element

    return {element.symbol: element for element in Element}


def is_element(symbol: str) -> bool:
    # The shape of the name settles most cases without loading pymatgen.
    return len(symbol) <= 2 and symbol.istitle() and symbol.isalpha() and symbol in _elements()


@cache
def _tabulated(symbol: str, attributes: tuple[str, ...]) -> float:
    """The first of these attributes that pymatgen has for the element."""
    with warnings.catch_warnings(action="ignore"):  # It warns of each gap.
        for attribute in attributes:
            value = getattr(_elements()[symbol], attribute)
            if value is not None and np.isfinite(value):
                return float(value)
    raise InputError(f"There is no tabulated {attributes[0].replace('_', ' ')} for {symbol}.")


def element_data(symbols: Sequence[str], *attributes: str) -> np.ndarray:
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
