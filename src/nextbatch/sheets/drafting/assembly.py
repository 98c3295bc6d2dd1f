"""Puts a draft together from the roles of a table's columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from nextbatch.sheets.drafting import sections
from nextbatch.sheets.drafting.profile import Profile, Role
from nextbatch.sheets.drafting.roles import Structure, assign_roles
from nextbatch.sheets.drafting.survey import Survey, survey, unique_name
from nextbatch.sheets.drafting.text import spec_text
from nextbatch.sheets.layout.matching import own_columns
from nextbatch.sheets.records import Source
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
    taken = _rename_clashes(profiles, structure)
    spec: dict[str, Any] = {}
    if found.headerless:
        spec["header"] = [each.header for each in found.table.columns]
    spec["mixtures"] = {}
    for mixture in structure.mixtures:
        name = unique_name("site" if "sites" in mixture.entry else "mixture", taken)
        spec["mixtures"][name], comments[name] = mixture.entry, mixture.comment
    spec["settings"] = sections.settings_section(found, comments)
    further = {
        "rules": sections.rules_section(profiles, structure),
        "properties": sections.properties_section(structure.owners),
        "computed": {each.name: relation.expression for each, relation in structure.computed.items()},
        "targets": {
            each.name: {"goal": each.goal} | (sections.naming(each, found) if each.role == "result" else {})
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
    read_anyway = own_columns(found.table.columns).values()
    unused = [each for each in profiles if each.role in ("label", "ignored", "result") and each.header]
    unused = [each for each in unused if each not in (*results, *optional) and not each.replicate_of]
    return {
        "spec": spec | {key: section for key, section in further.items() if section},
        "targets": {each.name: sections.naming(each, found) for each in results},
        "optional": {
            each.name: sections.values_entry(each, None, 6) | sections.naming(each, found)
            for each in optional
        },
        "comments": comments,
        "ignored": [each.header for each in unused if each.column not in read_anyway],
    }


def _rename_clashes(profiles: list[Profile], structure: Structure) -> set[str]:
    """Renames columns whose name a part or a batch's own column has. Returns every name in use."""
    parts = {part for mixture in structure.mixtures for part in mixture.entry["parts"]}
    taken = {*parts, *(each.name for each in profiles)}
    inputs = {each for relation in structure.computed.values() for each in relation.inputs}
    for each in profiles:
        ours = each.role == "computed" and each.name.casefold() in YIELDING_NAMES
        if (ours or (each.name in parts and each.role != "part")) and each not in inputs:
            each.name = unique_name(each.name, taken)
    return taken
