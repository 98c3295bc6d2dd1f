"""The descriptors that a model may take beside the variables: the user's properties, and chemistry's."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from nextbatch.chemistry.descriptors import (
    atoms_and_properties,
    element_statistics,
    principal_components,
    standardised,
    tabulated,
)
from nextbatch.chemistry.elements import atomic_masses, shares
from nextbatch.chemistry.formula import count_atoms, may_be_abbreviation
from nextbatch.chemistry.molecules import has_rdkit, molecule_descriptors
from nextbatch.errors import InputError
from nextbatch.space.quantities import Descriptor, descriptors
from nextbatch.spec.materials import Known, is_by_mass, members, stated_properties
from nextbatch.spec.schema import Spec, label_code
from nextbatch.spec.sections import Mixture, Setting

MOST_PLAIN_PROPERTIES = 8  # More are condensed to principal components.
COMPONENTS_PER_DOUBLING = 1.5  # Of the number of labels or parts.
ELEMENT_COMPONENTS = 6
ELEMENTS_WEIGHT = 2  # Or the parts' own columns, which may be dozens, would drown them.
SMALL_ALLOY = 10  # With no more elements, an alloy's own quantities are statistics enough.
LEAST_CHEMICALS = 5  # Fewer labels are soon all tried, and chemistry only dilutes what that teaches.


class Block(NamedTuple):
    """Some descriptors."""

    names: list[str]
    encode: Callable[[np.ndarray], np.ndarray]  # From (designs, variables) to (designs, names).
    owner: str | None = None  # The mixture or setting whose parts or labels they describe.
    ends: np.ndarray | None = None  # (2, names): their span, unless the history is to tell it.
    weights: np.ndarray | float = 1.0  # What the span of each counts. A lesser component counts less.


def blocks_of(spec: Spec) -> list[Block]:
    return _cached_blocks(spec.as_json)


def has_untried_members(spec: Spec, measured: np.ndarray) -> bool:
    """Whether some label or part has descriptors and no result, so that only they can speak for it."""
    for owner in {block.owner for block in blocks_of(spec) if block.owner}:
        if owner in spec.mixtures:
            parts = [part for part, (_, most) in spec.mixtures[owner].parts.items() if most]
            tried = (measured[:, [spec.variables.index(part) for part in parts]] > 0).any(axis=0)
        else:
            codes = [label_code(label) for label in members(spec.settings[owner])]
            tried = np.isin(codes, measured[:, spec.variables.index(owner)])
        if not tried.all():
            return True
    return False


def unread_smiles(spec: Spec) -> list[str]:
    """A note, if the spec gives SMILES and nothing is installed to read them."""
    tables = [spec.properties, *(each.properties for each in (spec.mixtures | spec.settings).values())]
    if not any(_smiles(known) for table in tables for known in table.values()) or has_rdkit():
        return []
    return [
        "The model does not use the SMILES, as RDKit is not installed. It comes with nextbatch[molecules]."
    ]


@lru_cache(maxsize=16)
def _cached_blocks(spec_json: str) -> list[Block]:
    spec = Spec.model_validate_json(spec_json)
    found = descriptors(spec)

    def plain(owner: str | None, chosen: list[Descriptor]) -> Block:
        return Block(
            [each.name for each in chosen], lambda v: np.column_stack([each(v) for each in chosen]), owner
        )

    blocks = [plain(None, [each for each in found if each.kind == "computed"])]
    alloy = [each for each in found if each.kind == "alloy"]
    for owner, section in (spec.mixtures | spec.settings).items():
        if len(names := members(section)) < 2:
            continue
        known = {name: stated_properties(spec, name, section) for name in names}
        stated = [
            each for each in found if each.kind in ("label", "mixture") and each.name.startswith(f"{owner}.")
        ]
        tables, formulas = _molecule_tables(known), _formulas(known)
        if (table := standardised(tabulated([*known.values()]))).shape[1] > MOST_PLAIN_PROPERTIES:
            tables.append(table)
        else:
            blocks.append(plain(owner, stated))
        if formulas and isinstance(section, Mixture):
            if not (alloy and len(names) <= SMALL_ALLOY):
                blocks.append(_statistics(spec, owner, section, formulas))
        elif formulas and len(names) >= LEAST_CHEMICALS:
            tables.append(element_statistics(*atoms_and_properties(formulas)))
        if tables:
            components = principal_components(tables, int(COMPONENTS_PER_DOUBLING * np.log2(len(names))))
            blocks.append(_components(spec, owner, section, components))
    return [block for block in [*blocks, plain(None, alloy)] if block.names]


def _smiles(known: Known) -> str | None:
    return next((str(value) for name, value in known.items() if name.casefold() == "smiles"), None)


def _molecule_tables(known: dict[str, Known]) -> list[np.ndarray]:
    """The descriptors and the fingerprints. A member with no SMILES counts as an average one."""
    smiles = {name: text for name, each in known.items() if (text := _smiles(each))}
    if not smiles or not has_rdkit():
        return []
    found = {}
    for name, text in smiles.items():
        try:
            found[name] = molecule_descriptors(text)
        except InputError as error:
            raise InputError(f"The smiles of {name}: {error}") from None
    if len(found) < LEAST_CHEMICALS:
        return []
    numbers, counts = map(np.array, zip(*found.values(), strict=True))
    has_smiles, tables = np.isin(list(known), list(found)), []
    for table in (standardised(numbers), np.log1p(counts, dtype=float)):
        tables.append(whole := np.tile(table.mean(axis=0), (len(known), 1)))
        whole[has_smiles] = table
    return tables


def _formulas(known: dict[str, Known]) -> list[dict[str, float]]:
    """The atoms of each member, if all have a formula or a name that can only be one."""
    if any("formula" not in each and may_be_abbreviation(name) for name, each in known.items()):
        return []
    try:
        return [count_atoms(str(each.get("formula", name))) for name, each in known.items()]
    except ValueError:
        return []


def _statistics(spec: Spec, owner: str, mixture: Mixture, formulas: list[dict[str, float]]) -> Block:
    """Of the elements' properties, over a whole recipe."""
    atoms, properties = atoms_and_properties(formulas)
    atoms = shares(atoms)  # Each formula unit counts once, so that a rule of mixtures stays a straight line.
    if is_by_mass(mixture):
        atoms /= np.array([[atomic_masses(list(each)) @ list(each.values())] for each in formulas])
    properties = principal_components([properties], min(ELEMENT_COMPONENTS, len(formulas) // 2))
    columns, numbers = [spec.variables.index(part) for part in mixture.parts], range(properties.shape[1])
    names = [f"{owner}\nelements' {what} {number}" for what in ("mean", "deviation") for number in numbers]
    return Block(
        names,
        lambda values: element_statistics(values[:, columns] @ atoms, properties),
        owner,
        weights=ELEMENTS_WEIGHT * np.tile(_weights(properties), 2),
    )


def _components(spec: Spec, owner: str, section: Mixture | Setting, components: np.ndarray) -> Block:
    """Those of the chosen label, or their mean over a mixture's parts."""
    names = [f"{owner}\ncomponent {number}" for number in range(components.shape[1])]
    if isinstance(section, Mixture):
        columns = [spec.variables.index(part) for part in section.parts]
        return Block(
            names, lambda values: shares(values[:, columns]) @ components, owner, weights=_weights(components)
        )
    codes, column = np.array([label_code(label) for label in members(section)]), spec.variables.index(owner)
    order = np.argsort(codes)

    def encode(values: np.ndarray) -> np.ndarray:
        rows = order.take(np.searchsorted(codes, values[:, column], sorter=order), mode="clip")
        return np.where((codes[rows] == values[:, column])[:, None], components[rows], np.nan)

    return Block(
        names, encode, owner, np.array([components.min(axis=0), components.max(axis=0)]), _weights(components)
    )


def _weights(components: np.ndarray) -> np.ndarray:
    return components.std(axis=0) / components.std(axis=0).max(initial=0)
