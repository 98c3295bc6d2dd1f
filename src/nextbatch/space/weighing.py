"""Turns recipes into what goes on the balance: wt%, and grams of each part or of the user's stock."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from nextbatch.chemistry.elements import is_element, shares
from nextbatch.chemistry.stock import charge, content, molar_mass
from nextbatch.digits import listed, number, rounded
from nextbatch.errors import InputError, did_you_mean
from nextbatch.spec.schema import Spec
from nextbatch.spec.sections import Mixture

REMARK = "weighing"  # The column for what grams cannot say.
NEGLIGIBLE = 1e-4  # Of a part's mass.

Shelf = dict[str, dict[str, float]]  # Each material's shares by mass.


def shelves(spec: Spec) -> dict[str, Shelf]:
    """What each mixture is made from: its stock, and in pure form each part that no stock holds."""
    found: dict[str, Shelf] = {name: {} for name in spec.mixtures}
    for material in spec.stock:
        held = _content(spec, material)
        users = [name for name, mixture in spec.mixtures.items() if held.keys() & mixture.parts.keys()]
        if len(users) != 1:
            cause = f"parts of {listed(users)}" if users else "no part of a mixture"
            raise InputError(
                f"stock.{material}: it holds {cause}. Give its wt% of the parts of one mixture, "
                "such as { Fe = 30, Cr = 70 }."
            )
        found[users[0]][material] = held
    for name, mixture in spec.mixtures.items():
        stocked = {part for held in found[name].values() for part in held}
        found[name] |= {part: {part: 1.0} for part in mixture.parts if part not in stocked}
    return found


def _content(spec: Spec, material: str) -> dict[str, float]:
    given = spec.stock[material]
    parts = [name for name in spec.variables if name not in spec.settings]
    try:
        held = content(given)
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
    taken = {name.casefold() for name in spec.units if name not in held or name not in parts}
    if material.casefold() in taken:
        raise InputError(f"stock.{material}: the spec uses this name for something else. Choose another.")
    return held


@dataclass(frozen=True)
class Blend:
    mixture: Mixture
    weights: np.ndarray  # The mass of one unit of each part.
    shelf: Shelf

    @property
    def columns(self) -> list[str]:
        by_mass = [] if self.mixture.unit == "wt%" else [f"{part} (wt%)" for part in self.mixture.parts]
        return [*by_mass, *(f"{material} (g)" for material in self.shelf)]

    @cached_property
    def contents(self) -> np.ndarray:
        """(parts, materials): the share of each material's mass that is each part."""
        return np.array(
            [[held.get(part, 0.0) for held in self.shelf.values()] for part in self.mixture.parts]
        )

    def percent(self, design: Mapping[str, Any]) -> np.ndarray:
        """The wt% of each part in a recipe."""
        return 100 * shares(self.weights * [design[part] for part in self.mixture.parts])

    def percent_of(self, masses: np.ndarray) -> np.ndarray:
        """The wt% of each part in these masses of the materials."""
        return 100 * shares(self.contents @ masses)

    def amounts(self, percent: np.ndarray) -> dict[str, float]:
        """From wt% back to the mixture's unit."""
        amounts = self.mixture.total * shares(percent / self.weights)
        return {part: rounded(amount, 6) for part, amount in zip(self.mixture.parts, amounts, strict=True)}

    def is_charge_for(self, masses: np.ndarray, design: Mapping[str, Any]) -> bool:
        """Whether these masses make the recipe, but for the digits that a sheet leaves off."""
        wanted, brought = self.percent(design) / 100, self.contents @ masses
        doubt = self.contents @ np.minimum(5e-5, 5e-4 * masses) + NEGLIGIBLE * brought
        return bool((abs(brought - wanted * brought.sum()) <= doubt + wanted * doubt.sum() + 1e-9).all())

    def weigh(self, design: Mapping[str, Any], mass: float) -> tuple[dict[str, float], str]:
        parts, percent, contents = list(self.mixture.parts), self.percent(design), self.contents
        cells = {f"{part} (wt%)": _readable(share) for part, share in zip(parts, percent, strict=True)}
        pure = np.array_equal(contents, np.eye(len(parts)))
        used, lacking = (percent, np.zeros(len(parts))) if pure else charge(contents, percent)
        if len(short := np.flatnonzero(lacking > NEGLIGIBLE * percent + 1e-9)):
            needs = listed(f"{number(lacking[part] * mass / 100)} g of pure {parts[part]}" for part in short)
            return cells, f"The stock cannot make this recipe: it would also take {needs}."
        grams = dict(zip(self.shelf, np.where(used > 1e-9, used, 0) * mass / 100, strict=True))
        cells |= {f"{material} (g)": _readable(amount) for material, amount in grams.items()}
        if (extra := sum(grams.values()) - mass) <= NEGLIGIBLE * mass:
            return cells, ""
        others = {name for material in grams if grams[material] for name in self.shelf[material]} - {*parts}
        return (
            cells,
            f"The stock also brings {number(extra)} g of {listed(sorted(others) or ['other matter'])}.",
        )


class Weighing:
    """For samples whose parts weigh `mass` grams together, in each mixture."""

    def __init__(self, spec: Spec, mass: Any) -> None:
        if isinstance(mass, bool) or not isinstance(mass, Real) or not 0 < float(mass) < 1e12:
            raise InputError(f"mass is the grams of one sample, a number above 0, not {mass!r}.")
        self.mass, self.notes = float(mass), list[str]()
        self.blends, refusals = dict[str, Blend](), []
        for name, shelf in shelves(spec).items():
            try:
                weights = self._weights(name, spec.mixtures[name])
            except InputError as error:
                refusals.append(f"{name} cannot be weighed out: {error}")
            else:
                self.blends[name] = Blend(spec.mixtures[name], weights, shelf)
        if not self.blends:
            raise InputError(" ".join(refusals) or "mass: the spec has no mixture to weigh out.")
        self.notes += refusals
        if len(self.blends) > 1:
            self.notes.append(f"The grams are for {self.mass:g} g of each mixture.")
        self.columns = [column for blend in self.blends.values() for column in blend.columns]

    def __call__(self, design: Mapping[str, Any]) -> dict[str, Any]:
        """The cells of `columns`, and a remark. A mixture that the stock cannot make has no grams."""
        cells, remarks = zip(*(blend.weigh(design, self.mass) for blend in self.blends.values()), strict=True)
        merged = {name: cell for each in cells for name, cell in each.items()}
        return {name: merged.get(name) for name in self.columns} | {REMARK: " ".join(remarks).strip() or None}

    def _weights(self, name: str, mixture: Mixture) -> np.ndarray:
        elements = all(map(is_element, mixture.parts))
        if mixture.unit == "vol%":
            raise InputError("it is by volume, and the densities of its parts are not known.")
        if mixture.unit == "%" and elements:
            raise InputError('"%" may be by atom or by mass. Set its unit to "at%" or "wt%".')
        by_mass = mixture.unit == "wt%" or (mixture.unit in ("%", "fraction") and not elements)
        if mixture.unit in ("%", "fraction"):
            self.notes.append(f"The amounts of {name} are taken to be by {'mass' if by_mass else 'atom'}.")
        if by_mass:
            return np.ones(len(mixture.parts))
        masses = {}
        for part in mixture.parts:
            try:
                masses[part] = molar_mass(part)
            except ValueError:
                raise InputError(f"'{part}' is not a formula, so its molar mass is not known.") from None
        if not elements:  # An abbreviation such as PVC also reads as a formula.
            shown = listed(f"{part} {molar:.2f}" for part, molar in masses.items())
            self.notes.append(f"Molar masses in g/mol, from the names of the parts: {shown}.")
        return np.array(list(masses.values()))


def _readable(amount: float) -> float:
    """To four decimals, as a balance shows, but with at least four digits."""
    return round(float(amount), max(4, 3 - math.floor(math.log10(amount)))) if amount else 0.0
