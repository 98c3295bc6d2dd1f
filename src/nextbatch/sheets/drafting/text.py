"""Puts a draft together, as data and as commented TOML."""

import json
import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from nextbatch.sheets.drafting.mixtures import find_mixtures
from nextbatch.sheets.drafting.roles import context_entry, is_factorial, roles_of, setting_entry
from nextbatch.sheets.drafting.survey import Profile, Survey, survey
from nextbatch.sheets.layout.matching import find_column, is_deviation, own_columns
from nextbatch.sheets.records import Source
from nextbatch.sheets.values.cells import as_text

_WIDTH = 108


@dataclass
class Draft:
    """`data` holds what `text` says:

    spec      the spec, but for its targets
    targets   for each column that may be a result, its entry but for the goal
    optional  for each column that could be made a setting, its entry
    comments  by name, what the user should know
    ignored   the headers of all other columns
    """

    text: str
    data: dict[str, Any]
    notes: list[str]


def draft(source: Source, *, sheet: str | None = None, where: Mapping[str, Any] | None = None) -> Draft:
    """A first spec from a table. Only its owner knows what is wanted, so the targets are left to choose."""
    found = survey(source, sheet, where or {})
    data = _data(found)
    return Draft(_text(data, PurePath(found.table.name).name, len(found.table.rows)), data, found.table.notes)


def _data(found: Survey) -> dict[str, Any]:
    spec: dict[str, Any] = (
        {"header": [column.header for column in found.table.columns]} if found.headerless else {}
    )
    spec |= {"mixtures": {}, "settings": {}}
    data: dict[str, Any] = {"spec": spec, "targets": {}, "optional": {}, "comments": {}, "ignored": []}
    mixtures = find_mixtures(found.profiles)
    for number, mixture in enumerate(mixtures, 1):
        name = "mixture" if number == 1 else f"mixture-{number}"
        spec["mixtures"][name], data["comments"][name] = mixture.entry, mixture.comment
    parts = {part for mixture in mixtures for part in mixture.entry["parts"]}
    others = [each for each in found.profiles if not any(each in mixture.profiles for mixture in mixtures)]
    others = [each for each in others if not _is_deviation(each, found)]
    read_anyway = own_columns(found.table.columns).values()
    settings: dict[Profile, dict[str, Any]] = {}
    roles = roles_of(others, mixtures[0].amounts if mixtures else None)
    between = not mixtures and is_factorial([profile for profile in others if roles[profile] == "setting"])
    for profile, role in roles.items():
        name = f"{profile.name}_2" if profile.name in parts else profile.name
        naming: dict[str, Any] = {"unit": profile.unit} if profile.unit else {}
        if find_column(found.table.columns, name) != profile.column or (
            profile.column.unit and not profile.unit
        ):
            naming["column"] = profile.header
        if role == "ignored":
            data["ignored"] += [] if profile.column in read_anyway else [profile.header]
        elif role == "target":
            data["targets"][name] = naming
            known = profile.known
            data["comments"][name] = (
                f"{len(known):,} values, {known.min():.4g} to {known.max():.4g}" if len(known) else "empty"
            )
        elif role == "context":
            entry, data["comments"][name] = context_entry(profile)
            spec["settings"][name] = entry | naming
        elif role == "optional":
            data["optional"][name] = setting_entry(profile, {}) | naming
        else:
            settings[profile] = spec["settings"][name] = setting_entry(profile, settings, between) | naming
    return data


def _is_deviation(profile: Profile, found: Survey) -> bool:
    """It is read with its result, and needs no line in a spec."""
    return any(
        other.numbers is not None and is_deviation(profile.column, other.column, other.name)
        for other in found.profiles
        if other is not profile
    )


def _text(data: dict[str, Any], table: str, rows: int) -> str:
    spec, comments = data["spec"], data["comments"]
    lines = _comment(
        f"A first spec from {table} ({rows:,} rows). TO DO: choose the targets, at the end. Bounds and steps "
        "are those of the table; set them to what you can really make."
    )
    if "header" in spec:
        lines += ["", *_comment("The table has no header. To rename a column, do so here and below.")]
        lines.append(_line("header", spec["header"]))
    lines += ["", '# rules = ["A + B <= 50"]']
    for name, entry in spec["mixtures"].items():
        lines += ["", f"[mixtures.{name}]", *_comment(comments[name])]
        lines += [_line(key, value) for key, value in entry.items() if key != "parts"]
        lines += ["", f"[mixtures.{name}.parts]", *(_line(*part) for part in entry["parts"].items())]
    lines += ["", "[settings]"]
    for name, entry in spec["settings"].items():
        lines += [*_comment(comments.get(name, "")), _line(name, entry)]
    if data["optional"]:
        lines += [
            "",
            *_comment("Often blank, or rather a description than a choice. Take away the # to use one."),
        ]
        lines += [f"# {_line(*setting)}" for setting in data["optional"].items()]
    if data["ignored"]:
        lines += ["", *_comment(f"Columns not used: {'; '.join(data['ignored'])}")]
    lines += ["", "[targets]"]
    lines += _comment(
        'Which columns are results? Take away the # before each that you want, and set its goal: "max", '
        '"min" or a number to aim at. Add at_least or at_most for a limit. Several goals give a Pareto '
        "search, unless each has a weight."
    )
    lines += [
        f"# {_line(name, {'goal': 'max'} | entry)}  # {comments[name]}"
        for name, entry in data["targets"].items()
    ]
    return "\n".join(lines) + "\n"


def _comment(text: str) -> list[str]:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return [f"# {line}" for line in textwrap.wrap(printable, _WIDTH, break_on_hyphens=False)]


def _line(key: str, value: Any) -> str:
    return f"{key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else _value(key)} = {_value(value)}"


def _value(value: Any) -> str:
    """TOML on one line, which tomli-w does not write for a table or a list."""
    if isinstance(value, dict):
        return f"{{ {', '.join(_line(*item) for item in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    return (
        as_text(value)
        if isinstance(value, float)
        else json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
    )
