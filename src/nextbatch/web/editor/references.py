"""Lets rules, formulas and properties follow a name that has been changed."""

import re
from collections.abc import Mapping
from typing import Any

from nextbatch.campaign.renaming import Names, rekeyed
from nextbatch.spec.language.names import any_name
from nextbatch.web.editor.boxes import labels, shown
from nextbatch.web.editor.entries import data_of
from nextbatch.web.editor.outline import Entry, Outline, Row

_LABEL = r"""'[^']*'|"[^"]*"|[‘’][^‘’]*[‘’]|[“”„][^“”]*[“”]"""
_EXPRESSIONS = {"rule": "text", "computed": "text", "setting": "when"}
_NAMING = ("balance", "skip_with", "test")  # Boxes that hold another row's name.
_NAMED = ("mixture", "part", "setting", "target", "computed", "stock")


def follow(outline: Outline, names: Names) -> None:
    """In every row that refers to an old name, put the new one."""
    if not names:
        return
    known = {*names, *(row["name"] for row in outline.of_kind(*_NAMED))}
    # The longest name is taken, as by the parser, so that `Water` is not found in `Water reducer`.
    rewrite(outline, rf"(?<![\w.])(?:{any_name(known)})(?!\w)", names)
    for row in outline.rows:
        row.texts |= {key: names[row[key]] for key in _NAMING if row[key] in names}
        if row.kind == "target":  # It may be a goal for a variable or a computed quantity.
            row.texts["name"] = row["name"] if _is_own(row, outline) else names.get(row["name"], row["name"])
        if row.kind == "stock" and isinstance(row.entry.get("text"), dict) and not row.changed("text"):
            row.entry["text"] = rekeyed(row.entry["text"], names)
            row.texts["text"] = shown(row.entry["text"])
        for key in ("columns", "prices", "properties") if row.kind != "setting" else ():
            if isinstance(row.entry.get(key), dict):
                row.entry[key] = rekeyed(row.entry[key], names)


def labels_of(setting: Row) -> list[str]:
    kind = setting["kind"]
    return labels(setting[kind]) if kind == "choices" else [setting[kind]] if kind == "fixed" else []


def follow_labels(outline: Outline, names: Names) -> None:
    """Gives renamed labels their properties and, where no setting still has the old one, their rules."""
    in_use = {label for row in outline.of_kind("setting") for label in labels_of(row)}
    gone = {old: new for old, new in names.items() if old not in in_use}
    for table in outline.tables():
        for old in names.keys() & table.keys():
            table[names[old]] = table[old] | table.get(names[old], {})
            if old in gone and old not in outline.defined:
                del table[old]

    def renamed(found: re.Match[str]) -> str:
        new = gone.get(found[0][1:-1])
        return found[0] if new is None else f'"{new}"' if "'" in new else f"'{new}'"

    for row in outline.of_kind(*_EXPRESSIONS):
        row.texts[_EXPRESSIONS[row.kind]] = re.sub(_LABEL, renamed, row[_EXPRESSIONS[row.kind]])
    if owners := {old: new for old, new in gone.items() if old not in outline.defined}:
        rewrite(outline, rf"(?<![\w.])(?:{any_name(owners)})(?=\.)", owners)


def rewrite(outline: Outline, pattern: str, names: Names) -> None:
    """Renames what the pattern finds in each expression, outside its quoted labels."""
    for row in outline.of_kind(*_EXPRESSIONS):
        key = _EXPRESSIONS[row.kind]
        row.texts[key] = re.sub(f"{pattern}|{_LABEL}", lambda found: names.get(found[0], found[0]), row[key])


def renamed_data(data: Mapping[str, Any], names: Names) -> Entry:
    """A whole spec under other names."""
    if not names:
        return dict(data)
    outline = Outline.of(data, {})
    for row in outline.of_kind(*_NAMED):
        row.texts["name"] = names.get(row["name"], row["name"])
    outline.retyped = dict(names)
    follow(outline, names)
    return data_of(outline)[0]


def _is_own(target: Row, outline: Outline) -> bool:
    """Whether its name is one that has just been given."""
    return target["name"] in outline.retyped.values()
