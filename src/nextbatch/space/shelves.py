"""What each mixture is made from: the spec's stock, by the share of each part in its mass."""

import numpy as np

from nextbatch.chemistry.elements import atomic_masses, is_element, shares
from nextbatch.chemistry.formula import count_atoms
from nextbatch.chemistry.stock import content
from nextbatch.digits import listed
from nextbatch.errors import InputError, did_you_mean
from nextbatch.spec.materials import molar_mass_of
from nextbatch.spec.schema import Spec
from nextbatch.spec.sections import Mixture

Shelf = dict[str, dict[str, float]]  # Each material's shares by mass.


def weighed_together(spec: Spec) -> dict[str, list[Mixture]]:
    """Each mixture by itself, but for those with `sites`, which are one compound."""
    sites = [name for name, mixture in spec.mixtures.items() if mixture.sites]
    groups: dict[str, list[Mixture]] = {}
    for name, mixture in spec.mixtures.items():
        groups.setdefault(listed(sites) if mixture.sites else name, []).append(mixture)
    return groups


def shelves(spec: Spec) -> dict[str, Shelf]:
    """For each of `weighed_together`: its stock, and in pure form each part that no stock holds."""
    parts = {
        name: [p for each in group for p in each.parts] for name, group in weighed_together(spec).items()
    }
    found: dict[str, Shelf] = {name: {} for name in parts}
    for material in spec.stock:
        held = _content(spec, material)
        users = [name for name in parts if held.keys() & parts[name]]
        if not users:
            raise InputError(
                f"stock.{material}: it holds no part of a mixture. Give its wt% of the parts of one mixture, "
                "such as { Fe = 30, Cr = 70 }."
            )
        if len(users) > 1:
            raise InputError(
                f"stock.{material}: it holds parts of {listed(users)}. If these are the sites of one "
                "compound, give each its `sites`, such as sites = 3 for the X of ABX3."
            )
        found[users[0]][material] = held
    for name, shelf in found.items():
        stocked = {part for held in shelf.values() for part in held}
        shelf |= {part: {part: 1.0} for part in parts[name] if part not in stocked}
    return found


def _content(spec: Spec, material: str) -> dict[str, float]:
    given = spec.stock[material]
    parts = [name for name in spec.variables if name not in spec.settings]
    try:
        held = (isinstance(given, str) and _precursor(spec, given)) or content(given)
    except InputError as error:
        raise InputError(f"stock.{material}: {error}") from None
    except ValueError as error:
        raise InputError(f"stock.{material}: '{given}' is not a chemical formula: {error}.") from None
    for name in held:
        if name not in parts and not is_element(name):
            raise InputError(f"stock.{material}: '{name}' is no part or element.{did_you_mean(name, parts)}")
    if not 1.01 < (total := 100 * sum(held.values())) <= 100.5:
        raise InputError(
            f"stock.{material}: its amounts total {total:g}. Give them in wt%, up to 100 in all."
        )
    # Its column of grams must not be taken for another thing's.
    taken = {
        name.casefold() for name in (*spec.units, *spec.computed) if name not in held or name not in parts
    }
    if material.casefold() in taken:
        raise InputError(f"stock.{material}: the spec uses this name for something else. Choose another.")
    return held


def _precursor(spec: Spec, formula: str) -> dict[str, float]:
    """Shares by mass of a formula that is written with the parts of sites, as FAI is. Of any other, none."""
    site_of = {part: each for each in spec.mixtures.values() if each.sites for part in each.parts}
    try:
        counts = count_atoms(formula, [part for part in site_of if not is_element(part)])
    except ValueError:
        return {}
    if counts.keys().isdisjoint(site_of):
        return {}
    masses = [
        count * (molar_mass_of(spec, name, site_of[name]) if name in site_of else atomic_masses([name])[0])
        for name, count in counts.items()
    ]
    return dict(zip(counts, shares(np.array(masses)).tolist(), strict=True))
