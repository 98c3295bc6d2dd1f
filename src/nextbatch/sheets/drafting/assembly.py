"""Puts a draft together from the roles of a table's columns."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, groupby
from pathlib import PurePath
from typing import Any

import numpy as np

from nextbatch.digits import exact
from nextbatch.sheets.drafting import ranges
from nextbatch.sheets.drafting.profile import Profile, Role, groups_of
from nextbatch.sheets.drafting.roles import Structure, assign_roles
from nextbatch.sheets.drafting.steps import LeftOut, find_left_out
from nextbatch.sheets.drafting.survey import Survey, survey, unique_name
from nextbatch.sheets.drafting.text import spec_text
from nextbatch.sheets.layout.matching import find_column, own_columns
from nextbatch.sheets.records import Source
from nextbatch.sheets.values.foreign import share_unit
from nextbatch.spec.checks import YIELDING_NAMES


@dataclass(frozen=True)
class DraftedColumn:
    header: str  # As written.
    name: str  # In the spec. Replicates share that of their result.
    role: Role
    sure: bool
    why: str
    samples: list[str]


@dataclass
class Draft:
    """`data` holds what `text` says:

    spec      the spec; of its targets, only those that were given a goal
    targets   for each column of numbers that is a result, its entry but for the goal
    optional  for each column that is left out but could be made a setting, its entry
    comments  by name, what the user should know
    ignored   the headers of the columns that the spec has no use for
    """

    text: str
    data: dict[str, Any]
    notes: list[str]
    columns: list[DraftedColumn]
    sheets: list[str]
    sheet: str | None  # The one that was read, if there was a choice.


def draft(
    source: Source,
    *,
    sheet: str | None = None,
    where: Mapping[str, Any] | None = None,
    encoding: str | None = None,
    goals: Mapping[str, str] | None = None,
    roles: Mapping[str, Role] | None = None,
) -> Draft:
    """A first spec from a table. `goals` ("max" or "min") and `roles` are the user's word, by header.

    Only the table's owner knows what is wanted, so without `goals` the targets are left to choose.
    """
    found = survey(source, sheet, where or {}, encoding, [*(goals or ()), *(roles or ())])
    data = _data(found, assign_roles(found, goals or {}, roles or {}))
    columns = [
        DraftedColumn(
            each.column.header,
            (each.replicate_of or each).name,
            each.role or "ignored",
            each.sure,
            each.why,
            _samples(each),
        )
        for each in found.profiles
    ]
    doubts = [f"'{each.header}' is taken for {each.role}: {each.why}." for each in columns if not each.sure]
    text = spec_text(data, PurePath(found.table.name).name, len(found.table.rows), doubts)
    return Draft(text, data, found.table.notes, columns, found.sheets, found.sheet)


def _samples(profile: Profile) -> list[str]:
    return [text[:80] for text in dict.fromkeys(profile.texts[:200]) if text][:4]


def _data(found: Survey, structure: Structure) -> dict[str, Any]:
    profiles, comments = found.profiles, {}
    parts = {part for mixture in structure.mixtures for part in mixture.entry["parts"]}
    taken = {*parts, *(each.name for each in profiles)}
    inputs = {each for relation in structure.computed.values() for each in relation.inputs}
    for each in profiles:
        ours = each.role == "computed" and each.name.casefold() in YIELDING_NAMES
        if (ours or (each.name in parts and each.role != "part")) and each not in inputs:
            each.name = unique_name(each.name, taken)

    spec: dict[str, Any] = (
        {"header": [each.header for each in found.table.columns]} if found.headerless else {}
    )
    spec["mixtures"] = {}
    for mixture in structure.mixtures:
        name = unique_name("site" if "sites" in mixture.entry else "mixture", taken)
        spec["mixtures"][name], comments[name] = mixture.entry, mixture.comment
    spec["settings"] = _settings(found, comments)
    further = {
        "rules": _rules(profiles, structure),
        "properties": _properties(structure.owners),
        "computed": {each.name: relation.expression for each, relation in structure.computed.items()},
        "targets": {
            each.name: {"goal": each.goal} | (_naming(each, found) if each.role == "result" else {})
            for each in profiles
            if each.goal
        },
    }
    results = [
        each
        for each in profiles
        if each.role == "result" and not each.replicate_of and (each.numbers is not None or not each.labels)
    ]
    for each in results:
        known = each.known
        comments[each.name] = (
            f"{len(known):,} values, {known.min():.4g} to {known.max():.4g}" if len(known) else "empty"
        )
    optional = [
        each
        for each in profiles
        if each.role == "ignored" and not each.sure and each.header and each.distinct
    ]
    used = {*results, *optional}
    return {
        "spec": spec | {key: section for key, section in further.items() if section},
        "targets": {each.name: _naming(each, found) for each in results},
        "optional": {each.name: _entry(each, None, 6) | _naming(each, found) for each in optional},
        "comments": comments,
        "ignored": [
            each.header
            for each in profiles
            if each.role in ("label", "ignored", "result")
            and each.header
            and not (
                each in used or each.replicate_of or each.column in own_columns(found.table.columns).values()
            )
        ],
    }


def _naming(profile: Profile, found: Survey) -> dict[str, Any]:
    """The unit, and the header if the name alone would not find it."""
    column, shared = profile.column, profile.header != profile.column.header and profile.measured_marks
    finds = (
        profile.name == profile.header if shared else find_column(found.table.columns, profile.name) == column
    )
    odd_bracket = column.unit and not profile.unit and not shared
    return ({"unit": profile.unit} if profile.unit else {}) | (
        {"column": profile.header} if odd_bracket or not finds else {}
    )


def _settings(found: Survey, comments: dict[str, str]) -> dict[str, Any]:
    settings = [each for each in found.profiles if each.role == "setting"]
    left_out, most_listed = find_left_out(settings), _most_listed(settings, found.profiles)
    entries = {}
    for each in found.profiles:
        if each.role == "context":
            entry, comments[each.name] = _context(each)
        elif each.role == "setting":
            entry = _entry(each, left_out.get(each), most_listed)
            if (outlier := ranges.lone_outlier(each.known)) is not None and each not in left_out:
                place = found.table.place(int(np.flatnonzero(each.values == outlier)[0]), each.column)
                found.table.notes.append(
                    f"{place}: {outlier:g} is far from all other values, and the bounds leave it out."
                )
                entry = ranges.setting_entry(each.known[each.known != outlier], most_listed)
        else:
            continue
        entries[each.name] = entry | _naming(each, found)
    return entries


def _most_listed(settings: Sequence[Profile], profiles: Sequence[Profile]) -> float:
    """Up to how many values a setting keeps to those of the table, rather than to a range between them."""
    if not settings:
        return 0
    tested = np.any(
        [~each.blank for each in profiles if each.role == "result"] or [~settings[0].blank], axis=0
    )
    recipes, combinations = groups_of(list(settings)), math.prod(each.distinct for each in settings)
    if any(each.role == "part" for each in profiles) or 2 * (recipes.max() + 1) <= combinations:
        return min(6, len(recipes) / 5)
    # It has most combinations of its own values. Either it lists candidates, or it has used them up.
    return math.inf if 0 < 2 * len(np.unique(recipes[tested])) <= combinations else 0


def _entry(profile: Profile, left_out: LeftOut | None, most_listed: float) -> dict[str, Any]:
    keys, used = (left_out.keys, ~left_out.rows) if left_out else ({}, np.ones(len(profile.cells), bool))
    if profile.numbers is None:
        return {
            "choices": sorted({text for text, use in zip(profile.texts, used, strict=True) if text and use})
        } | keys
    return ranges.setting_entry(profile.values[used & ~profile.blank], most_listed) | keys


def _context(profile: Profile) -> tuple[dict[str, Any], str]:
    """A condition that is held at its commonest value, and what to tell the user of it."""
    if profile.numbers is None:
        usual, spread = profile.labels[0], ", ".join(profile.labels[:8])
    else:
        usual = Counter(profile.known.tolist()).most_common(1)[0][0]
        spread = f"{profile.known.min():g} to {profile.known.max():g} {profile.unit or ''}".strip()
    comment = (
        f"The table mixes conditions ({spread}). As fixed context, all rows inform the model and designs are "
        f'proposed for this value. To use only such rows, filter: --where "{profile.header}={exact(usual)}".'
    )
    return {"fixed": usual}, comment if profile.distinct > 1 else ""


def _properties(owners: Mapping[Profile, Profile]) -> dict[str, dict[str, float | str]]:
    properties: dict[str, dict[str, float | str]] = {}
    for column, key in owners.items():
        cells = column.texts if column.numbers is None else column.values.tolist()
        pairs = Counter(compress(zip(key.texts, cells, strict=True), ~column.blank))
        for (label, cell), _ in pairs.most_common():
            if label and cell is not None:
                properties.setdefault(label, {}).setdefault(column.name, cell)
    return dict(sorted(properties.items()))


def _rules(profiles: Sequence[Profile], structure: Structure) -> list[str]:
    """They keep what several settings make up together within what the table has."""
    rules = []
    for each, relation in structure.computed.items():
        if len(relation.inputs) > 1:
            rounding = each.resolution if {*relation.expression} & {"*", "/"} else 0
            low, high = ranges.outward(each.known.min() - rounding, each.known.max() + rounding)
            rules.append(f"{exact(low)} <= {each.name} <= {exact(high)}")
    numbers = [each for each in profiles if each.role == "setting" and len(each.known)]
    shares = [
        each
        for each in numbers
        if share_unit(each.column) and share_unit(each.column) == share_unit(numbers[0].column)
    ]
    totals = np.nansum([each.values for each in shares], axis=0)
    if len(shares) > 2 and totals.max() <= 100 < sum(each.known.max() for each in shares):
        rules.append(
            f"{' + '.join(each.name for each in shares)} <= {exact(ranges.outward(0, totals.max())[1])}"
        )
    # Of a shelf of ingredients, each recipe takes only a few.
    for sparse, run in groupby(
        profiles,
        key=lambda each: each in numbers and (each.values > 0).mean() < 0.6 and each.known.min() == 0,
    ):
        shelf = list(run)
        counts = np.sum([each.values > 0 for each in shelf], axis=0)
        if sparse and len(shelf) > 3 and counts.max() <= len(shelf) / 2:
            rules.append(
                f"{counts.min()} <= count({', '.join(each.name for each in shelf)}) <= {counts.max()}"
            )
    return rules
