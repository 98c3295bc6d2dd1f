"""The settings, properties and rules of a draft, from the columns that have those roles."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress, groupby
from typing import Any

import numpy as np

from nextbatch.digits import exact
from nextbatch.sheets.drafting import ranges
from nextbatch.sheets.drafting.profile import Profile, groups_of
from nextbatch.sheets.drafting.roles import Structure
from nextbatch.sheets.drafting.steps import LeftOut, find_left_out
from nextbatch.sheets.drafting.survey import Survey
from nextbatch.sheets.layout.matching import find_column
from nextbatch.sheets.values.foreign import share_unit


def naming(profile: Profile, found: Survey) -> dict[str, Any]:
    """The unit, and the header if the name alone would not find it."""
    column, keys = profile.column, {"unit": profile.unit} if profile.unit else {}
    if profile.measured_marks and profile.header != column.header:  # Replicates, under the name they share.
        finds = profile.name == profile.header
    else:
        odd_bracket = column.unit and not profile.unit
        finds = not odd_bracket and find_column(found.table.columns, profile.name) == column
    return keys if finds else keys | {"column": profile.header}


def settings_section(found: Survey, comments: dict[str, str]) -> dict[str, Any]:
    settings = [each for each in found.profiles if each.role == "setting"]
    left_out, most_listed = find_left_out(settings), _most_listed(settings, found.profiles)
    entries = {}
    for each in found.profiles:
        if each.role == "context":
            entry, comments[each.name] = _context(each)
        elif each.role == "setting":
            entry = values_entry(each, left_out.get(each), most_listed)
            if (outlier := ranges.lone_outlier(each.known)) is not None and each not in left_out:
                place = found.table.place(int(np.flatnonzero(each.values == outlier)[0]), each.column)
                found.table.notes.append(
                    f"{place}: {outlier:g} is far from all other values, and the bounds leave it out."
                )
                entry = ranges.setting_entry(each.known[each.known != outlier], most_listed)
        else:
            continue
        entries[each.name] = entry | naming(each, found)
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


def values_entry(profile: Profile, left_out: LeftOut | None, most_listed: float) -> dict[str, Any]:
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


def properties_section(owners: Mapping[Profile, Profile]) -> dict[str, dict[str, float | str]]:
    properties: dict[str, dict[str, float | str]] = {}
    for column, key in owners.items():
        cells = column.texts if column.numbers is None else column.values.tolist()
        pairs = Counter(compress(zip(key.texts, cells, strict=True), ~column.blank))
        for (label, cell), _ in pairs.most_common():
            if label and cell is not None:
                properties.setdefault(label, {}).setdefault(column.name, cell)
    return dict(sorted(properties.items()))


def rules_section(profiles: Sequence[Profile], structure: Structure) -> list[str]:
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
