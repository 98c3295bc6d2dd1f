"""Mixtures given by weight where the spec counts atoms, or the reverse, and mixtures given as formulas."""

from collections.abc import Mapping, Sequence

import numpy as np

from nextbatch.chemistry import elements
from nextbatch.chemistry.formula import count_atoms, is_formula, parse_formula
from nextbatch.chemistry.units import SHARES, spelled, tidy
from nextbatch.errors import InputError
from nextbatch.sheets.layout.table import Column, UserTable
from nextbatch.sheets.records import Record, Unread
from nextbatch.sheets.values.cells import as_text, parse
from nextbatch.spec.schema import Spec
from nextbatch.spec.sections import Mixture


def rebased(amounts: Mapping[str, float], source: str, target: str, place: str) -> dict[str, float]:
    """Amounts of elements in one percent unit, as another."""
    symbols = list(amounts)
    if "vol%" in (source, target) or not all(map(elements.is_element, symbols)):
        raise InputError(
            f"{place}: {source} cannot be converted to {target}, the unit in the spec. "
            "Only at% and wt% of elements can."
        )
    if "wt%" not in (source, target) or not any(amounts.values()):
        return dict(amounts)
    convert = elements.mass_fractions if target == "wt%" else elements.atomic_fractions
    fractions = convert(symbols, np.array([list(amounts.values())]), source)[0]
    return {
        symbol: tidy(100 * fraction) for symbol, fraction in zip(symbols, fractions.tolist(), strict=True)
    }


def fill_from_formulas(
    name: str, spec: Spec, table: UserTable, formulas: Mapping[str, Column], records: Sequence[Record]
) -> dict[int, str]:
    """Add each row's amounts to its record. Returns the rows to leave out, each with the reason."""
    mixture, column = spec.mixtures[name], formulas[name]
    sites = [spec.mixtures[other] for other in formulas if formulas[other] == column]
    if len(sites) > 1:
        return _fill_site(mixture, [part for site in sites for part in site.parts], table, column, records)
    left_out = {}
    by_text: dict[str, dict[str, float]] = {}
    for index, cell in enumerate(table.cells(column)):
        text = "-" if cell is None else as_text(cell)
        if mixture.off_total == "skip" and cell is not None and not is_formula(text):
            left_out[index] = f"column {column.shown} holds no formula"
            continue
        if text not in by_text:
            by_text[text] = formula_amounts(text, mixture.unit, column, table.place(index, column))
        amounts = by_text[text]
        if not amounts.keys() <= mixture.parts.keys():
            left_out[index] = f"an element in it is not a part of {name}"
        elif amounts:
            records[index].design.update({part: amounts.get(part, 0.0) for part in mixture.parts})
    return left_out


def _fill_site(
    site: Mixture, species: list[str], table: UserTable, column: Column, records: Sequence[Record]
) -> dict[int, str]:
    """For one of the mixtures that share a formula, as the sites of a perovskite do."""
    left_out = {}
    for index, cell in enumerate(table.cells(column)):
        try:
            counts = {} if cell is None else count_atoms(as_text(cell), species)
        except ValueError as error:
            if site.off_total != "skip":
                raise InputError(
                    f"{table.place(index, column)}: '{cell}' is not a formula: {error}."
                ) from None
            left_out[index] = f"column {column.shown} holds no formula"
            continue
        total = sum(counts.get(part, 0) for part in site.parts)
        if counts and (not total or not counts.keys() <= set(species)):
            left_out[index] = f"column {column.shown} holds a formula of other ingredients"
        elif counts:
            records[index].design |= {
                part: tidy(site.total * counts.get(part, 0) / total) for part in site.parts
            }
    return left_out


def formula_amounts(text: str, unit: str, column: Column, place: str) -> dict[str, float]:
    """The elements of a formula in a mixture's unit. A cell that says there is none gives none."""
    try:
        composition = parse_formula(text)
    except ValueError as error:
        if isinstance(read := parse(text), Unread) and read.kind == "missing":
            return {}
        raise InputError(f"{place}: '{text[:80]}' is not a chemical formula: {error}.") from None
    basis = composition.unit or SHARES.get(spelled(column.unit or ""), (None,))[0]
    wanted, size = SHARES[unit]
    if composition.designation and not basis and wanted in ("at%", "mol%"):
        raise InputError(
            f"{place}: '{text}' may be by weight or by atoms. "
            f"Say which in the header: '{column.header} (wt%)' or '{column.header} (at%)'."
        )
    basis = basis or (wanted if composition.designation else "at%")
    percent = (
        rebased(composition.percent, basis, wanted, place)
        if basis and wanted and basis != wanted
        else composition.percent
    )
    return {symbol: tidy(amount / size) for symbol, amount in percent.items()}
