"""What a raw material holds, and how much of each makes up a charge."""

from collections.abc import Mapping

import numpy as np

from nextbatch.chemistry.elements import atomic_masses, mass_fractions
from nextbatch.chemistry.formula import count_atoms, parse_formula, water_in_brackets

# What a gram costs the solver: of a pure part, of something that no recipe asks for, and of what is lacking.
PURE, FOREIGN, LACKING = 1.0, 10.0, 1e7


def content(material: str | Mapping[str, float]) -> dict[str, float]:
    """Shares by mass, from a formula or from wt%. Raises ValueError, with the cause, for any other text."""
    if not isinstance(material, str):
        return {name: percent / 100 for name, percent in material.items() if percent}
    formula = parse_formula(water_in_brackets(material))
    unit = formula.unit or ("wt%" if formula.designation else "at%")  # Suppliers name alloys by weight.
    shares = mass_fractions(list(formula.percent), np.array(list(formula.percent.values())), unit)
    return dict(zip(formula.percent, shares.tolist(), strict=True))


def molar_mass(formula: str) -> float:
    """In g/mol. Raises ValueError for text that is not a formula."""
    atoms = count_atoms(formula)
    return float(atomic_masses(list(atoms)) @ list(atoms.values()))


def charge(contents: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mass of each material, and what is then still lacking of each part.

    `contents` is (parts, materials). Master alloys come before pure parts, and no part is ever in excess.
    """
    from scipy.optimize import linprog

    costs = PURE * (np.count_nonzero(contents, axis=0) == 1) + FOREIGN * (1 - contents.sum(axis=0))
    solution = linprog(
        np.r_[costs, np.full(len(wanted), LACKING)], A_eq=np.c_[contents, np.eye(len(wanted))], b_eq=wanted
    ).x
    return solution[: len(costs)], solution[len(costs) :]
