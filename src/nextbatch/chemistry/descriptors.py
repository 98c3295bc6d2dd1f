"""Condenses what is known of some elements, compounds or labels into a few numbers for each."""

from collections.abc import Mapping, Sequence

import numpy as np

from nextbatch.chemistry.elements import elements


def standardised(table: np.ndarray) -> np.ndarray:
    """Gives each column that varies mean 0 and deviation 1. What is not known becomes 0."""
    table = table[:, np.fmax.reduce(table) > np.fmin.reduce(table)]
    return np.nan_to_num((table - np.nanmean(table, axis=0)) / np.nanstd(table, axis=0))


def tabulated(known: Sequence[Mapping[str, float | str]]) -> np.ndarray:
    """(members, properties), with NaN for text and for what a member lacks."""
    names = list(dict.fromkeys(name for each in known for name in each))
    cells = [[each.get(name, "") for name in names] for each in known]
    return np.array([[np.nan if isinstance(cell, str) else cell for cell in row] for row in cells], float)


def principal_components(tables: Sequence[np.ndarray], most: int) -> np.ndarray:
    """(members, components) of several tables with a row for each member. Each table has an equal say."""
    centred = [table - table.mean(axis=0) for table in tables]
    joined = np.hstack([table / (np.linalg.norm(table) or 1) for table in centred])
    if not joined.size:
        return joined
    vectors, sizes, _ = np.linalg.svd(joined, full_matrices=False)
    components = (vectors * sizes)[:, : min(most, np.count_nonzero(sizes > 1e-8))]
    # The decomposition leaves each sign open.
    return components * np.sign(np.arange(1, len(joined) + 1) @ components**3 + 1e-300)


def atoms_and_properties(formulas: Sequence[Mapping[str, float]]) -> tuple[np.ndarray, np.ndarray]:
    """(formulas, elements): the atoms in each. And (elements, properties), standardised."""
    symbols = sorted({symbol for formula in formulas for symbol in formula})
    atoms = np.array([[formula.get(symbol, 0.0) for symbol in symbols] for formula in formulas])
    return atoms, standardised(tabulated([elements()[symbol] for symbol in symbols]))


def element_statistics(atoms: np.ndarray, properties: np.ndarray) -> np.ndarray:
    """The mean of each property over the atoms of each row, and then its standard deviation."""
    fractions = atoms / atoms.sum(axis=1, keepdims=True)
    means = fractions @ properties
    return np.hstack([means, np.sqrt(np.maximum(fractions @ properties**2 - means**2, 0))])
