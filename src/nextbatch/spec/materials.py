"""What the spec knows of its parts and labels: their properties, molar masses and densities."""

import numpy as np

from nextbatch.chemistry.elements import elements, is_element
from nextbatch.chemistry.formula import may_be_abbreviation
from nextbatch.chemistry.stock import molar_mass
from nextbatch.digits import listed
from nextbatch.errors import InputError
from nextbatch.spec.sections import Mixture, Sections, Setting

Known = dict[str, float | str]


def stated_properties(spec: Sections, owner: str, section: Mixture | Setting | None = None) -> Known:
    """What the spec states of a part or label. The table of its own mixture or setting comes first."""
    price = {"price": spec.prices[owner]} if owner in spec.prices else {}
    return {
        **price,
        **spec.properties.get(owner, {}),
        **(section.properties.get(owner, {}) if section else {}),
    }


def properties_of(spec: Sections, owner: str, section: Mixture | Setting | None = None) -> Known:
    """What the spec states and, where the name is an element's symbol, what is tabulated besides."""
    return {**elements().get(owner, {}), **stated_properties(spec, owner, section)}


def members(section: Mixture | Setting) -> list[str]:
    """The parts of a mixture, or the labels of a setting."""
    return list(section.parts) if isinstance(section, Mixture) else section.labels or []


def is_of_elements(mixture: Mixture) -> bool:
    return all(map(is_element, mixture.parts))


def alloy_of(spec: Sections) -> Mixture | None:
    """The mixture of elements, by atom or by mass, if the spec has exactly one."""
    alloys = [each for each in spec.mixtures.values() if each.unit != "vol%" and is_of_elements(each)]
    return alloys[0] if len(alloys) == 1 else None


def is_by_mass(mixture: Mixture) -> bool:
    """A bare % or fraction is by mass, unless the mixture is of elements or is a site."""
    unstated = mixture.unit in ("%", "fraction")
    return mixture.unit == "wt%" or (unstated and not mixture.sites and not is_of_elements(mixture))


def unit_masses(spec: Sections, mixture: Mixture) -> np.ndarray:
    """The mass of one unit of each part: 1, its molar mass or its density. Raises where one is not known."""
    if is_by_mass(mixture):
        return np.ones(len(mixture.parts))
    if mixture.unit != "vol%":
        return np.array([molar_mass_of(spec, part, mixture) for part in mixture.parts])
    densities = {part: stated_properties(spec, part, mixture).get("density") for part in mixture.parts}
    if unknown := [part for part, density in densities.items() if density is None]:
        raise InputError(
            f"it is by volume, and the density of {listed(unknown[:8])} is not known. "
            f"Give it under [properties]: {_key(unknown[0])} = {{ density = ... }}."
        )
    return np.array(list(densities.values()), dtype=float)


def molar_mass_of(spec: Sections, part: str, mixture: Mixture) -> float:
    """In g/mol: as stated, or from the stated formula, or from a name that can only be a formula."""
    stated = stated_properties(spec, part, mixture)
    if "molar_mass" in stated:
        return float(stated["molar_mass"])
    remedy = f'Under [properties], give {_key(part)} = {{ molar_mass = ... }} or {{ formula = "..." }}.'
    if "formula" not in stated and may_be_abbreviation(part):
        raise InputError(f"'{part}' may be an abbreviation, so its molar mass is not known. {remedy}")
    formula = str(stated.get("formula", part))
    try:
        return molar_mass(formula)
    except ValueError:
        raise InputError(f"'{formula}' is not a formula, so its molar mass is not known. {remedy}") from None


def _key(name: str) -> str:
    return name if name.isascii() and name.isalnum() else f'"{name}"'
