"""Finds the mixtures among a table's columns."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from nextbatch.chemistry.elements import is_element
from nextbatch.chemistry.formula import is_formula, parse_formula
from nextbatch.chemistry.units import SHARES, spelled, tidy
from nextbatch.sheets.drafting.survey import Profile
from nextbatch.sheets.values.cells import as_text, is_balance
from nextbatch.sheets.values.shares import formula_amounts
from nextbatch.sheets.values.totals import TOTAL_TOLERANCE

_STEPS = (10, 5, 2.5, 2, 1, 0.5)  # Percent.
_MOST_PARTS = 60


@dataclass
class Found:
    entry: dict[str, Any]  # As the spec has it.
    profiles: list[Profile]  # The columns that it takes.
    amounts: np.ndarray  # (rows, parts)
    comment: str


def find_mixtures(profiles: Sequence[Profile]) -> list[Found]:
    found = [mixture] if (mixture := _of_elements(profiles) or _of_formulas(profiles)) else []
    taken = [profile for each in found for profile in each.profiles]
    for usable, run in groupby(
        profiles, key=lambda profile: profile not in taken and _could_be_part(profile)
    ):
        found += _by_total(list(run)) if usable else []
    return found


def _share_unit(profile: Profile) -> str | None:
    return next(
        (unit for unit in (profile.unit, spelled(profile.column.likely_unit or "")) if unit in SHARES), None
    )


def _could_be_part(profile: Profile) -> bool:
    if profile.numbers is None:
        return all(cell is None or cell == "-" or is_balance(cell) for cell in profile.cells) and is_element(
            profile.name
        )
    within = profile.known.min(initial=0) >= 0 and _amounts([profile]).max() <= 101
    return bool(within) and (profile.unit is None or profile.unit in SHARES)


def _amounts(profiles: Sequence[Profile]) -> np.ndarray:
    """As written, but for ppm, which stand beside percent."""
    columns = [
        np.zeros(len(profile.cells))
        if profile.numbers is None
        else np.nan_to_num(profile.numbers) * min(1, SHARES[_share_unit(profile) or "%"][1])
        for profile in profiles
    ]
    return np.column_stack(columns)


def _totals(amounts: np.ndarray, total: float) -> np.ndarray:
    return np.abs(amounts.sum(axis=1) / total - 1) <= TOTAL_TOLERANCE


def _of_elements(profiles: Sequence[Profile]) -> Found | None:
    """The longest run of columns named for elements. A lone P or V is a power or a voltage."""
    runs = groupby(profiles, key=lambda profile: is_element(profile.name) and _could_be_part(profile))
    run = max((list(run) for named, run in runs if named), key=len, default=[])
    units = [unit for profile in run if (unit := _share_unit(profile))]
    if len(run) < 2 or (len(run) == 2 and not units) or not _amounts(run).any():
        return None
    amounts, names = _amounts(run), [profile.name for profile in run]
    total = 1.0 if _totals(amounts, 1).mean() > 0.9 or any("fraction" in unit for unit in units) else 100.0
    if total == 100 and not units and (amounts[amounts > 0] == 1).mean() > 0.4:
        shares = 100 * amounts / np.maximum(amounts.sum(axis=1, keepdims=True), 1e-9)
        entry = {"unit": "at%", "off_total": "rescale"} | _bounds(names, shares[shares.any(axis=1)], 100)
        return Found(
            entry, run, shares, "Columns of elements, taken to be molar ratios, as in Al0.3CoCrFeNi."
        )
    marked = np.array([[is_balance(cell) for cell in profile.cells] for profile in run]).T
    amounts = np.where(marked, total - amounts.sum(axis=1, keepdims=True), amounts)
    short = ~_totals(amounts, total) & amounts.any(axis=1) & (amounts.sum(axis=1) < total)
    balance, comment = None, f"{len(run)} columns of elements."
    if short.mean() > 0.5 and not (empty := [profile.name for profile in run if not profile.filled]):
        balance = "Fe" if "Fe" not in names and {"C", "Mn"} <= set(names) else "Balance"
        comment += f" They leave a rest, taken to be {balance}: rename it if need be."
        amounts, names = np.column_stack([amounts, total - amounts.sum(axis=1)]), [*names, balance]
    elif short.any():
        main = names.index(empty[0]) if short.mean() > 0.5 else int(amounts.mean(axis=0).argmax())
        blank = short & np.array([cell is None for cell in run[main].cells])
        if blank.any():
            balance = names[main]
            amounts[blank, main] = total - amounts[blank].sum(axis=1)
    return _found(run, names, amounts, total, comment, balance)


def _by_total(run: list[Profile]) -> list[Found]:
    """Neighbouring columns that add up to 100 or to 1, while each of them varies far more than their sum."""
    if len(run) < 2:
        return []
    amounts = _amounts(run)
    sample = amounts[amounts.any(axis=1)][:200]
    fits = []
    for first in range(len(run) - 1 if len(sample) else 0):
        sums = np.cumsum(sample[:, first : first + _MOST_PARTS], axis=1)[:, 1:]
        for total in (100.0, 1.0):
            misses = np.quantile(np.abs(sums / total - 1), 0.8, axis=0).round(6)
            last = first + 2 + int(misses.argmin())
            if misses.min() <= min(0.01, 0.2 * sample[:, first:last].std(axis=0).max() / total):
                fits.append((misses.min(), first, last, total))
    if not fits:
        return []
    _, first, last, total = min(fits)
    parts = run[first:last]
    found = _found(
        parts,
        [part.name for part in parts],
        amounts[:, first:last],
        total,
        f"{len(parts)} columns that total {total:g}.",
    )
    return [*_by_total(run[:first]), found, *_by_total(run[last:])]


def _of_formulas(profiles: Sequence[Profile]) -> Found | None:
    for profile in profiles:
        texts = [as_text(cell) for cell in profile.cells if cell is not None and profile.numbers is None]
        formulas = list(filter(is_formula, texts))
        # BCC and P1 are formulas only to a parser.
        spelled_out = sum(bool(re.search("[a-z]", text)) for text in formulas)
        if len(set(formulas)) < 2 or len(formulas) < 0.8 * len(texts) or spelled_out <= len(texts) / 2:
            continue
        designated = any(parse_formula(text).designation for text in formulas)
        unit = SHARES[_share_unit(profile) or "%"][0] or ("wt%" if designated else "at%")
        by_text = {
            text: formula_amounts(text, unit, profile.column, profile.header) for text in set(formulas)
        }
        if max(map(len, by_text.values())) < 2:
            continue
        names = sorted({symbol for row in by_text.values() for symbol in row})
        rows = (by_text.get(str(cell), {}) for cell in profile.cells)
        amounts = np.array([[row.get(name, 0.0) for name in names] for row in rows])
        entry: dict[str, Any] = {"unit": unit, "formula": profile.header}
        comment = f"The elements of the formulas in '{profile.header}'."
        if len(formulas) < len(texts):
            entry["off_total"] = "skip"
            comment += f" Rows that hold no formula ({len(texts) - len(formulas)}) are skipped."
        return Found(entry | _bounds(names, amounts[amounts.any(axis=1)], 100), [profile], amounts, comment)
    return None


def _found(
    run: list[Profile],
    names: list[str],
    amounts: np.ndarray,
    total: float,
    comment: str,
    balance: str | None = None,
) -> Found:
    counted = [basis for profile in run if (basis := SHARES[_share_unit(profile) or "%"][0])]
    entry: dict[str, Any] = {"unit": counted[0] if counted else "%" if total == 100 else "fraction"}
    whole = _totals(amounts, total)
    if counted and total == 1:
        amounts, total = amounts * 100, 100.0
    if entry["unit"] == "%" and all(map(is_element, names)):
        comment += ' The table does not say whether they are "at%" or "wt%": set the unit.'
    if balance:
        entry["balance"] = balance
    if off := int((~whole & amounts.any(axis=1)).sum()):
        entry["off_total"] = "skip"
        comment += (
            f' Rows that do not total {total:g} ({off}) are skipped; "rescale" or "keep" takes them in.'
        )
    if columns := {
        profile.name: profile.header for profile in run if profile.name not in profile.column.names
    }:
        entry["columns"] = columns
    return Found(
        entry | _bounds(names, amounts[whole] if whole.any() else amounts, total), run, amounts, comment
    )


def _designs(parts: int, most_present: int, steps: int) -> int:
    return sum(
        math.comb(parts, count) * math.comb(steps - 1, count - 1) for count in range(1, most_present + 1)
    )


def _bounds(names: list[str], amounts: np.ndarray, total: float) -> dict[str, Any]:
    """The step that the table itself follows, or a fine one, and the least round bounds that hold it."""
    percent = np.clip(amounts * 100 / total, 0, 100)
    highest = percent.max(axis=0)
    fine = 0.01 if (highest[highest > 0] < 1).mean() > 0.25 else 0.1
    step = next(
        (
            step
            for step in _STEPS
            if len(percent) >= 10 and np.allclose(percent / step, np.rint(percent / step))
        ),
        fine,
    )
    most = int(np.count_nonzero(percent, axis=1).max())
    if (
        len(np.unique(percent, axis=0))
        > _designs(int(np.count_nonzero(highest)), most, round(100 / step)) / 2
    ):
        step /= 2  # The table has used up its own grid.
    parts = {}
    for name, low, high in zip(names, percent.min(axis=0), highest, strict=True):
        coarse = max(step, 10.0 ** min(0, math.floor(math.log10(high or 1)) - 1))
        ends = math.floor(low / coarse + 1e-9) * coarse, min(100, math.ceil(high / coarse - 1e-9) * coarse)
        parts[name] = [tidy(end * total / 100) for end in ends]
    limit = {"max_present": most} if most < np.count_nonzero(highest) else {}
    return {"step": tidy(step * total / 100), **limit, "parts": parts}
