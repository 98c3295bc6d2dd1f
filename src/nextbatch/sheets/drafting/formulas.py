"""The mixtures in a column of chemical formulas: one of all elements, or one for each site of a crystal."""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from nextbatch.chemistry.formula import count_atoms, is_formula, parse_formula
from nextbatch.chemistry.units import SHARES
from nextbatch.sheets.drafting.mixtures import Found
from nextbatch.sheets.drafting.profile import Profile
from nextbatch.sheets.drafting.ranges import mixture_entry
from nextbatch.sheets.values.foreign import share_unit
from nextbatch.sheets.values.shares import formula_amounts

# Organic cations are ammonium ions, such as FA, MA and PEA, and A is no element.
_CATION = re.compile(r"[A-Z]{1,3}?A(?![a-z])")
_LARGEST_CELL = 30  # Atoms in a formula unit. Subscripts that total 100 are percent.


def formula_mixtures(profiles: Sequence[Profile]) -> list[Found]:
    for profile in profiles:
        is_text = profile.numbers is None and profile.may_be("part") and profile.distinct > 1
        if is_text and (found := _of_sites(profile) or _of_elements(profile)):
            profile.judge("part", "it holds chemical formulas")
            return found
    return []


def _is_mostly(formulas: Sequence[str], profile: Profile) -> bool:
    """BCC and P1 are formulas only to a parser, and NaOH beside K2CO3 is a reagent to choose."""
    texts = [text for text in profile.texts if text]
    known = set(formulas)
    spelled_out = sum(text in known and bool(re.search("[a-z]", text)) for text in texts)
    return (
        len(known) > 1
        and sum(text in known for text in texts) >= 0.8 * len(texts)
        and spelled_out > len(texts) / 2
    )


def _naming(profile: Profile, formulas: Sequence[str]) -> dict[str, Any]:
    return {"formula": profile.header} | ({"off_total": "skip"} if len(formulas) < profile.distinct else {})


def _of_elements(profile: Profile) -> list[Found]:
    formulas = list(filter(is_formula, profile.labels))
    if not _is_mostly(formulas, profile):
        return []
    designated = any(parse_formula(text).designation for text in formulas)
    unit = SHARES[share_unit(profile.column) or "%"][0] or ("wt%" if designated else "at%")
    rows = [formula_amounts(text, unit, profile.column, profile.header) for text in formulas]
    names = sorted({symbol for row in rows for symbol in row})
    # Whole subscripts on oxygen, hydrogen or a halogen make compounds, between which nothing can be made.
    compounds = not any(re.search(r"\d[.,]\d|\d\d", text) for text in formulas) and {*names} & {
        "O",
        "H",
        "F",
        "Cl",
        "Br",
        "I",
    }
    if max(map(len, rows)) < 2 or (compounds and not profile.said):
        return []
    amounts = np.array([[row.get(name, 0.0) for name in names] for row in rows])
    entry = {"unit": unit} | _naming(profile, formulas) | mixture_entry(names, amounts, 100)
    return [Found(entry, f"The elements of the formulas in '{profile.header}'.")]


def _of_sites(profile: Profile) -> list[Found]:
    """A site ends where the subscripts of every formula reach a whole number, as in Cs0.1FA0.9PbI3."""
    counts = {}
    for text in profile.labels:
        try:
            counts[text] = count_atoms(text, _CATION.findall(text))
        except ValueError:
            continue
    reached = [[round(total, 2) for total in accumulate(row.values())] for row in counts.values()]
    if (
        not _is_mostly(list(counts), profile)
        or len({row[-1] for row in reached}) > 1
        or reached[0][-1] > _LARGEST_CELL
    ):
        return []
    ends = sorted(end for end in set(reached[0]).intersection(*reached) if end % 1 == 0)
    if len(ends) < 2 or ends[-1] != reached[0][-1]:
        return []
    sites: list[dict[str, None]] = [{} for _ in ends]
    for row, totals in zip(counts.values(), reached, strict=True):
        for species, total in zip(row, totals, strict=True):
            sites[int(np.searchsorted(ends, total))][species] = None
    mixed = any(len(site.keys() & row) > 1 for site in sites for row in counts.values())
    if not mixed or sum(map(len, sites)) > len({species for site in sites for species in site}):
        return []
    found = []
    for site, size in zip(sites, np.diff([0, *ends]).tolist(), strict=True):
        amounts = np.array([[row.get(species, 0) / size for species in site] for row in counts.values()])
        entry = (
            {"unit": "fraction", "sites": size}
            | _naming(profile, list(counts))
            | mixture_entry(list(site), amounts, 1)
        )
        found.append(Found(entry, f"A site of the formulas in '{profile.header}'."))
    return found
