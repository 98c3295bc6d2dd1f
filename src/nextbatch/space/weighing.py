"""Turns recipes into what goes on the balance: wt%, and grams of each part or of the user's stock."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from nextbatch.chemistry.elements import is_element, shares
from nextbatch.chemistry.stock import charge
from nextbatch.digits import listed, number, rounded
from nextbatch.errors import InputError
from nextbatch.space.shelves import Shelf, shelves, weighed_together
from nextbatch.spec.materials import is_by_mass, is_of_elements, stated_properties, unit_masses
from nextbatch.spec.schema import Spec
from nextbatch.spec.sections import Mixture

REMARK = "weighing"  # The column for what grams cannot say.
CANNOT_MAKE = "The stock cannot make this recipe"
NEGLIGIBLE = 1e-4  # Of a part's mass.


@dataclass(frozen=True)
class Substance:
    """What is weighed out as a whole: a mixture, or the mixtures on the sites of a compound."""

    mixtures: list[Mixture]

    @property
    def parts(self) -> list[str]:
        return [part for mixture in self.mixtures for part in mixture.parts]

    @property
    def unit(self) -> str:
        return self.mixtures[0].unit


@dataclass(frozen=True)
class Blend:
    """A substance, as it is made from a shelf."""

    mixture: Substance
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
        units = dict(zip(self.mixture.parts, percent / self.weights, strict=True))
        amounts: dict[str, float] = {}
        for mixture in self.mixture.mixtures:
            own = mixture.total * shares(np.array([units[part] for part in mixture.parts]))
            amounts |= {part: rounded(amount, 6) for part, amount in zip(mixture.parts, own, strict=True)}
        return amounts

    def is_charge_for(self, masses: np.ndarray, design: Mapping[str, Any]) -> bool:
        """Whether these masses make the recipe, but for the digits that a sheet leaves off."""
        wanted, brought = self.percent(design) / 100, self.contents @ masses
        doubt = self.contents @ np.minimum(5e-5, 5e-4 * masses) + NEGLIGIBLE * brought
        return bool((abs(brought - wanted * brought.sum()) <= doubt + wanted * doubt.sum() + 1e-9).all())

    def weigh(self, design: Mapping[str, Any], mass: float) -> tuple[dict[str, float], str]:
        parts, contents = self.mixture.parts, self.contents
        if unknown := [part for part in parts if not isinstance(design.get(part), Real)]:
            return {}, f"The amount of {listed(unknown)} is not known."
        percent = self.percent(design)
        cells = {f"{part} (wt%)": _readable(share) for part, share in zip(parts, percent, strict=True)}
        pure = np.array_equal(contents, np.eye(len(parts)))
        used, lacking = (percent, np.zeros(len(parts))) if pure else charge(contents, percent)
        if len(short := np.flatnonzero(lacking > NEGLIGIBLE * percent + 1e-9)):
            needs = listed(f"{number(lacking[part] * mass / 100)} g of pure {parts[part]}" for part in short)
            return cells, f"{CANNOT_MAKE}: it would also take {needs}."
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
        for (name, shelf), mixtures in zip(
            shelves(spec).items(), weighed_together(spec).values(), strict=True
        ):
            try:
                weights = np.concatenate([self._weights(spec, name, mixture) for mixture in mixtures])
            except InputError as error:
                refusals.append(f"{name} cannot be weighed out: {error}")
            else:
                self.blends[name] = Blend(Substance(mixtures), weights, shelf)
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

    def _weights(self, spec: Spec, name: str, mixture: Mixture) -> np.ndarray:
        if mixture.unit == "%" and is_of_elements(mixture) and not mixture.sites:
            raise InputError('"%" may be by atom or by mass. Set its unit to "at%" or "wt%".')
        masses, by_mass = unit_masses(spec, mixture), is_by_mass(mixture)
        if mixture.unit in ("%", "fraction") and not mixture.sites:
            self.notes.append(f"The amounts of {name} are taken to be by {'mass' if by_mass else 'atom'}.")
        from_names = [
            f"{part} {molar:.2f}"
            for part, molar in zip(mixture.parts, masses, strict=True)
            if not is_element(part)
            and {"molar_mass", "formula"}.isdisjoint(stated_properties(spec, part, mixture))
        ]
        if from_names and not by_mass and mixture.unit != "vol%":
            self.notes.append(f"Molar masses in g/mol, from the names of the parts: {listed(from_names)}.")
        return masses * mixture.sites / mixture.total if mixture.sites else masses


def _readable(amount: float) -> float:
    """To four decimals, as a balance shows, but with at least four digits."""
    return round(float(amount), max(4, 3 - math.floor(math.log10(amount)))) if amount else 0.0
