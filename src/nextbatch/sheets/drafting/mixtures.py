"""Finds the mixtures whose parts have a column each: by their names, their total, or their unit."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from nextbatch.chemistry.elements import is_element
from nextbatch.chemistry.units import SHARES, conversion, is_mass
from nextbatch.limits import MAX_VARIABLES
from nextbatch.sheets.drafting.profile import Profile
from nextbatch.sheets.drafting.ranges import mixture_entry
from nextbatch.sheets.drafting.totals import best_total
from nextbatch.sheets.layout.table import UserTable
from nextbatch.sheets.values.cells import is_balance, is_nothing
from nextbatch.sheets.values.foreign import element_columns, share_unit
from nextbatch.sheets.values.totals import TOTAL_TOLERANCE


class Found(NamedTuple):
    entry: dict[str, Any]  # As the spec has it.
    comment: str


def element_mixture(profiles: Sequence[Profile], table: UserTable) -> list[Found]:
    """The longest run of columns named for elements. A lone P or V is a power or a voltage."""
    named = {
        each.column: each
        for each in profiles
        if is_element(each.name) and _could_be_part(each) and (not each.unit or share_unit(each.column))
    }
    runs = groupby(profiles, key=lambda each: each.column in named)
    run = max((list(run) for is_named, run in runs if is_named), key=len, default=[])
    units = [unit for each in run if (unit := share_unit(each.column))]
    if len(run) < 2 or (len(run) == 2 and not units) or not _amounts(run).any():
        return []
    apart = [named[column] for column in element_columns(list(named), [each.column.index for each in run])]
    if not any(_totals(_amounts(run), total).mean() > 0.5 for total in (1, 100)):
        run = apart
        others = (each for each in profiles if each not in run and each.may_be("part") and len(each.known))
        # The balance may stand under any header, such as `Others` or `Al (min.)`.
        run += [
            each
            for each in others
            if _misses(_amounts([*run, each]), 100) < 0.001 < _misses(_amounts(run), 100)
        ][:1]
    amounts, names = _amounts(run), [each.name for each in run]
    total = 1.0 if _totals(amounts, 1).mean() > 0.7 or any("fraction" in unit for unit in units) else 100.0
    for each in run:
        each.judge("part", "it is one of a row of elements")
    if total == 100 and not units and (amounts[amounts > 0] == 1).mean() > 0.4:
        entry = {"unit": "at%", "off_total": "rescale"} | mixture_entry(names, _percent(amounts), 100)
        return [Found(entry, "Columns of elements, taken to be molar ratios, as in Al0.3CoCrFeNi.")]
    return [_with_balance(run, total, f"{len(run)} columns of elements.", table)]


def _with_balance(run: list[Profile], total: float, comment: str, table: UserTable) -> Found:
    """What the columns leave is the part marked `bal.`, a main part left blank, or one that has no column."""
    amounts, names = _amounts(run), [each.name for each in run]
    marked = np.array([[is_balance(cell) for cell in each.cells] for each in run]).T
    amounts = np.where(marked, total - amounts.sum(axis=1, keepdims=True), amounts)
    short = ~_totals(amounts, total) & amounts.any(axis=1) & (amounts.sum(axis=1) < total)
    empty, balance = [each.name for each in run if not each.labels], None
    if short.mean() > 0.5 and not empty:
        balance = "Fe" if "Fe" not in names and {"C", "Mn"} <= set(names) else "Balance"
        comment += f" They leave a rest, taken to be {balance}: rename it if need be."
        amounts, names = (
            np.column_stack([amounts, np.maximum(0, total - amounts.sum(axis=1))]),
            [*names, balance],
        )
        amounts[~amounts[:, :-1].any(axis=1) & np.all([each.blank for each in run], axis=0)] = 0
    elif short.any():
        main = names.index(empty[0]) if short.mean() > 0.5 else int(np.median(amounts, axis=0).argmax())
        if (blank := short & np.array([cell is None for cell in run[main].cells])).any():
            balance = names[main]
            amounts[blank, main] = total - amounts[blank].sum(axis=1)
    return _found(run, names, amounts, total, comment, table, balance)


def total_mixtures(profiles: Sequence[Profile], last_start: int, table: UserTable) -> list[Found]:
    """Columns that add up to 100 or to 1, wherever they stand, if the first is not past `last_start`."""
    found: list[Found] = []
    taken = [each for each in profiles if each.role == "part" and each.numbers is not None]
    while True:
        free = [each for each in profiles if _could_be_part(each) and not _is_subtotal(each, taken)]
        if marked := [each for each in free if any(map(is_balance, each.cells))]:
            runs = (list(run) for _, run in groupby(profiles, key=free.__contains__))
            unit = share_unit(marked[0].column)
            parts = [
                each
                for each in next(run for run in runs if marked[0] in run)
                if share_unit(each.column) in (unit, share_unit(each.column) or "%")
            ]
            best = (parts, 100.0) if len(parts) > 1 else None
        else:
            fit = best_total(_amounts(free[:MAX_VARIABLES])) if len(free) > 1 else None
            best = ([free[position] for position in fit[0]], fit[1]) if fit else None
        if not best or min(each.place for each in best[0]) > last_start:
            return found
        parts, total = best
        for each in parts:
            each.judge("part", f"it is one of {len(parts)} columns that total {total:g}")
        found.append(_with_balance(parts, total, f"{len(parts)} columns that total {total:g}.", table))
        taken += parts


def _is_subtotal(profile: Profile, parts: list[Profile]) -> bool:
    if not parts or len(profile.cells) <= len(parts) + 1:
        return False
    amounts, own = _amounts(parts)[:200], _amounts([profile])[:200, 0]
    return bool(np.abs(amounts @ np.linalg.lstsq(amounts, own)[0] - own).max() <= 0.02 * own.std())


def weighed_mixture(profiles: Sequence[Profile]) -> list[Found]:
    """Columns in phr, or three or more in grams, whose proportions are the recipe."""
    masses = [
        each
        for each in profiles
        if is_mass(each.unit) and each.may_be("part") and each.known.min(initial=0) >= 0
    ]
    parts = [each for each in masses if each.unit == "phr"] or [
        each for each in masses if each.unit == "g" or each.said
    ]
    if len(parts) < 2 or not all(
        scales := [conversion(each.unit or "", parts[0].unit or "") for each in parts]
    ):
        return []
    amounts = np.column_stack(
        [np.nan_to_num(each.values) * scale.scale for each, scale in zip(parts, scales, strict=True) if scale]
    )
    totals = amounts.sum(axis=1)[amounts.any(axis=1)]
    if not len(totals):
        return []
    sure = (
        parts[0].unit == "phr"
        or any(each.said for each in parts)
        or np.ptp(totals) <= TOTAL_TOLERANCE * totals.mean()
    )
    if not sure and len(parts) < 3:
        return []
    for each in parts:
        each.judge(
            "part",
            f"it is one of {len(parts)} amounts by weight, of which only the proportions count",
            bool(sure),
        )
    entry = (
        {"unit": "wt%"}
        | _columns(parts)
        | mixture_entry([each.name for each in parts], _percent(amounts), 100)
    )
    return [
        Found(entry, f"The table gives {parts[0].unit}, which are read as wt%. --mass gives grams again.")
    ]


def stated_mixture(profiles: Sequence[Profile], table: UserTable) -> list[Found]:
    """Of the columns that the user calls parts, though they make up no total."""
    parts = [each for each in profiles if each.said == "part" and not each.role and each.numbers is not None]
    if len(parts) < 2:
        return []
    for each in parts:
        each.judge("part", "you said so")
    amounts = _amounts(parts)
    if amounts.sum(axis=1).max() <= 100 and all(share_unit(each.column) for each in parts):
        return [_with_balance(parts, 100, "The columns that you named.", table)]
    entry = (
        {"off_total": "rescale"}
        | _columns(parts)
        | mixture_entry([each.name for each in parts], _percent(amounts), 100)
    )
    return [Found(entry, "The columns that you named, each as a share of their total.")]


def judge_totals(profiles: Sequence[Profile]) -> None:
    """A column that only checks the sum of the parts is of no use."""
    parts = [each for each in profiles if each.role == "part" and each.numbers is not None]
    total = _amounts(parts).sum(axis=1) if parts else np.nan
    for each in profiles:
        if each.may_be() and np.isclose(each.values, total, rtol=0.002).mean() > 0.9:
            each.judge("ignored", "it is the total of the parts")


def _could_be_part(profile: Profile) -> bool:
    if not profile.may_be("part") or is_mass(profile.unit):
        return False
    if profile.numbers is None:
        marks = all(is_nothing(label) or is_balance(label) for label in profile.labels)
        return marks and (is_element(profile.name) or any(map(is_balance, profile.labels)))
    amounts = _amounts([profile])
    return int(((amounts < 0) | (amounts > 101)).sum()) <= max(len(amounts) > 3, len(amounts) // 50)


def _amounts(profiles: Sequence[Profile]) -> np.ndarray:
    """As written, but for ppm, which stand beside percent."""
    scales = (min(1, SHARES[share_unit(each.column) or "%"][1]) for each in profiles)
    return np.column_stack(
        [np.nan_to_num(each.values) * scale for each, scale in zip(profiles, scales, strict=True)]
    )


def _percent(amounts: np.ndarray) -> np.ndarray:
    amounts = amounts[amounts.any(axis=1)]
    return 100 * amounts / amounts.sum(axis=1, keepdims=True)


def _totals(amounts: np.ndarray, total: float) -> np.ndarray:
    return np.abs(amounts.sum(axis=1) / total - 1) <= TOTAL_TOLERANCE


def _misses(amounts: np.ndarray, total: float) -> float:
    return float(np.median(np.abs(amounts.sum(axis=1) / total - 1)))


def _columns(parts: Sequence[Profile]) -> dict[str, Any]:
    """The header of each part that its name would not find, or that has a bracket which is no unit."""
    odd = [
        each
        for each in parts
        if each.name not in each.column.names
        or (each.column.unit and not (share_unit(each.column) or is_mass(each.unit)))
    ]
    return {"columns": {each.name: each.header for each in odd}} if odd else {}


def _found(
    run: list[Profile],
    names: list[str],
    amounts: np.ndarray,
    total: float,
    comment: str,
    table: UserTable,
    balance: str | None,
) -> Found:
    counted = [basis for each in run if (basis := SHARES[share_unit(each.column) or "%"][0])]
    in_percent = total == 100 or counted or any(share_unit(each.column) == "%" for each in run)
    entry: dict[str, Any] = {"unit": counted[0] if counted else "%" if in_percent else "fraction"}
    whole = _totals(amounts, total) & (amounts >= 0).all(axis=1)
    if off := np.flatnonzero(~whole & amounts.any(axis=1)).tolist():
        entry["off_total"] = "skip"
        comment += (
            f' Rows that do not total {total:g} ({len(off)}) are skipped; "rescale" or "keep" takes them in.'
        )
        table.notes.append(_off_total_note(run, amounts, whole, off, total, table))
    if in_percent and total == 1:
        amounts, total = amounts * 100, 100.0
    if entry["unit"] == "%" and all(map(is_element, names)):
        comment += ' The table does not say whether they are "at%" or "wt%": set the unit.'
    entry |= ({"balance": balance} if balance else {}) | _columns(run)
    return Found(entry | mixture_entry(names, amounts[whole] if whole.any() else amounts, total), comment)


def _off_total_note(
    run: list[Profile], amounts: np.ndarray, whole: np.ndarray, off: list[int], total: float, table: UserTable
) -> str:
    """Names the cell of the first such row that lies furthest outside what its column otherwise holds."""
    row, usual = amounts[off[0], : len(run)], amounts[whole if whole.any() else off, : len(run)]
    outside = np.maximum(row - usual.max(axis=0), usual.min(axis=0) - row)
    suspect = run[int(outside.argmax())]
    cell = (
        f" See '{suspect.texts[off[0]] or ''}' in column {suspect.column.shown}." if outside.max() > 0 else ""
    )
    first = "the first totals" if len(off) > 1 else "they total"
    return (
        f"{table.places(off)}: the parts do not total {total:g}: {first} {amounts[off[0]].sum():.6g}.{cell} "
        "The draft skips such rows."
    )
