"""Columns that a label fixes, as a ligand does its cone angle or its SMILES."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from nextbatch.sheets.drafting.profile import Profile, follows, groups_of
from nextbatch.sheets.drafting.zones import Belief


def find_properties(believed: Mapping[Profile, Belief]) -> dict[Profile, Profile]:
    """Gives the role `property`. Returns each such column with the label that fixes it."""
    varying = [each for each in believed if each.distinct > 1]
    chosen = [
        each for each in varying if each.role == "part" or (not each.role and believed[each].chosen > 0.5)
    ]
    keys = [each for each in chosen if each.numbers is None and each.may_be("setting")]
    owners: dict[Profile, Profile] = {}
    keys.sort(key=_preference)
    for key in keys * 2:  # One that a finer label fixes has its turn again, if that is only a name.
        finer = (other for other in keys if other.distinct > 1.2 * key.distinct and not other.role)
        if key.role or any(follows(key, other.codes) and _chance(key, other) < 0.05 for other in finer):
            continue
        fixed = [
            each
            for each in varying
            if each is not key
            and (each.role == "part" or each.may_be("property"))
            and each not in owners.values()
            and follows(each, key.codes)
            and (each.said or _chance(each, key) < 0.05 or _describes_a_list(each, key, chosen))
        ]
        if not key.said and (why := _why_a_name(key, fixed, chosen)):
            key.judge("label", why, sure=len(fixed) > 3)
            continue
        for each in fixed:
            if not each.role:
                each.judge(
                    "property",
                    f"{key.name} fixes it",
                    sure=_chance(each, key) < 1e-3 and _is_its_own(each, key),
                )
                owners[each] = key
    return owners


def _preference(key: Profile) -> tuple[bool, bool, float]:
    """Of a substance's name, CAS number and SMILES, the name is the one to choose by."""
    coded = np.mean([len(label) + 20 * (not re.search("[A-Za-z]", label)) for label in key.labels])
    return key.said is None, bool(key.blank.any()), float(coded)


def _chance(column: Profile, key: Profile) -> float:
    """That a column with values as common as these would agree within each label by luck."""
    shares = np.bincount(column.codes) / len(column.codes)
    return float(np.prod([(shares**size).sum() for size in np.bincount(key.codes) if size > 1]))


def _describes_a_list(column: Profile, key: Profile, chosen: Sequence[Profile]) -> bool:
    """Where the user varies a label that never recurs, the numbers that differ with it may describe it."""
    return bool(key.said) and key.distinct == len(key.cells) < 2 * column.distinct and column in chosen


def _is_its_own(column: Profile, key: Profile) -> bool:
    """A few values that several labels share may be a setting that was never crossed with them."""
    return column.numbers is None or column.distinct > key.distinct / 2


def _why_a_name(key: Profile, fixed: Sequence[Profile], chosen: Sequence[Profile]) -> str | None:
    """The name of a recipe fixes other columns too, but those are what was chosen."""
    numbers = [each for each in fixed if each.numbers is not None]
    shared = [each for each in numbers if not _is_its_own(each, key)]
    free = [each for each in chosen if each is not key and each not in fixed and not each.role]
    if (
        any(each.role == "part" for each in fixed)
        or (len(numbers) > 1 and not free)
        or len(shared) > max(1, len(numbers) / 2)
    ):
        return "it names recipes: it fixes the columns that were chosen"
    parts = [each for each in chosen if each.role == "part"]
    recipes = groups_of(parts) if parts else np.arange(len(key.codes))
    if len(recipes) - recipes.max() > 10 and follows(key, recipes):
        return "the mixture fixes it"
    return None


def leave_out_twins(profiles: Sequence[Profile], needed: Collection[Profile]) -> None:
    """Of numbers that only ever change together, as a syringe's volume and bore do, the first is varied."""
    # Nil marks a step that is skipped, whose settings are tied in another way.
    numbers = [each for each in profiles if each.role == "setting" and len(each.known) and each.known.all()]
    first: dict[bytes, Profile] = {}  # By the way in which it groups the rows.
    for each in numbers:
        if each.distinct <= min(8, len(each.known) / 4):
            grouping = np.unique(each.codes, return_index=True)[1][each.codes]
            key = first.setdefault(grouping.tobytes(), each)
            if key is not each and not each.said and each not in needed and _chance(each, key) < 1e-4:
                each.judge("ignored", f"it changes only together with {key.name}", sure=False)
