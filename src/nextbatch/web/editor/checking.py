"""Finds what is wrong with the editor's rows, and the box that each fault belongs to."""

import re
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from nextbatch.errors import InputError
from nextbatch.spec.file import SpecError, load_spec
from nextbatch.spec.language.expressions import Expressions
from nextbatch.spec.language.parser import parse_condition
from nextbatch.spec.schema import Spec
from nextbatch.spec.sections import Inconsistent, Sections
from nextbatch.web.editor.boxes import BOXES, shown
from nextbatch.web.editor.entries import Faults, data_of
from nextbatch.web.editor.outline import SECTIONS, Entry, Outline, Row

_KINDS = {section: kind for kind, section in SECTIONS.items()}
_OF_A_NAME = re.compile(r"a name cannot|Choose another name|is also in \[")  # As `_check_names` words them.
# What the spec says in its own terms, in those of the editor.
_WHOLE = {
    "there is nothing to vary": "There is nothing to vary yet. Add a mixture or a setting.",
    "no target is given": "Add a result, and give it a goal or a limit.",
    "nothing is wanted": "Choose a goal, or a limit, for at least one result.",
}


class Faulty(InputError):
    def __init__(self, faults: Faults) -> None:
        marked = len(faults.keys() - {""})
        pointer = (
            f"Put right the {'box' if marked == 1 else f'{marked} boxes'} marked in red." if marked else ""
        )
        super().__init__(f"{faults.get('', '')} {pointer}".strip())
        self.faults = faults


def spec_of(outline: Outline) -> Spec:
    """Raises Faulty. No table of properties is ever read from a path."""
    data, faults = data_of(outline)
    faults = _of_expressions(outline, data) | faults
    try:
        spec = load_spec(data)
    except SpecError as error:
        located = dict(_located(outline, keys, cause) for keys, cause in error.faults.items())
        # A box that could not be read has been left out, which the spec would only complain of again.
        rows = {".".join(field.split(".")[:2]) for field in faults}
        faults |= {
            field: cause
            for field, cause in located.items()
            if field and ".".join(field.split(".")[:2]) not in rows
        }
        raise Faulty(faults or located) from None
    if faults:
        raise Faulty(faults)
    return spec


def _of_expressions(outline: Outline, data: Entry) -> Faults:
    """Each rule, condition and formula is checked by itself, even while bounds and goals are missing."""
    faults: Faults = {}
    skeleton = _names_only(data)
    with suppress(ValidationError):
        while True:
            try:
                names = Expressions.of(Sections.model_validate(skeleton)).names
                break
            except Inconsistent as error:
                if error.keys[:1] != ("computed",):
                    return faults
                faults.update([_located(outline, error.keys, str(error))])
                skeleton["computed"][error.keys[1]] = "1"
        for row in outline.of_kind("rule", "setting"):
            try:
                if text := row[key := "text" if row.kind == "rule" else "when"]:
                    parse_condition(text, names)
            except InputError as error:
                faults[f"{row.place}.{key}"] = str(error)
    return faults


def _names_only(data: Entry) -> Entry:
    def picked(entry: Entry, *keys: str) -> Entry:
        return {key: entry[key] for key in keys if key in entry}

    def setting(entry: Entry) -> Entry:
        return (
            picked(entry, "choices", "fixed", "properties")
            if {"choices", "fixed"} & {*entry}
            else {"values": [0]}
        )

    mixtures = {
        name: picked(entry, "unit", "properties", "sites") | {"parts": dict.fromkeys(entry["parts"], (0, 1))}
        for name, entry in data.get("mixtures", {}).items()
    }
    return picked(data, "properties", "prices", "stock") | {
        "mixtures": mixtures,
        "settings": {name: setting(entry) for name, entry in data.get("settings", {}).items()},
        "computed": dict(data.get("computed", {})),
        "targets": {name: {} for name in data.get("targets", {})},
    }


def _located(outline: Outline, keys: tuple[str, ...], cause: str) -> tuple[str, str]:
    """The field that these keys of the spec lead to, and the cause."""
    section, name, key, part = (*keys, "", "", "", "")[:4]
    if own := next((words for start, words in _WHOLE.items() if cause.startswith(start)), None):
        return "", own
    if section in BOXES["whole"]:
        return f"{outline.whole.place}.{section}", cause
    if section == "rules" and (rule := _row(outline, "rule", "text", shown(name))):
        return f"{rule.place}.text", cause
    if key == "parts" and (row := _row(outline, "part", "name", part)):
        return f"{row.place}.{'name' if _OF_A_NAME.search(cause) else 'high'}", cause
    if "properties" not in keys and (row := _row(outline, _KINDS.get(section, ""), "name", name)):
        box = {"range": "high", "possible": "high"}.get(key, key)
        usual = "text" if "text" in BOXES[row.kind] and not _OF_A_NAME.search(cause) else "name"
        return f"{row.place}.{box if box in BOXES[row.kind] else usual}", cause
    named = [each for each in keys if each not in (*_KINDS, "properties", "prices")]
    return "", f"{', '.join(named)}: {cause}" if named else cause


def _row(outline: Outline, kind: str, key: str, text: Any) -> Row | None:
    return next((row for row in outline.of_kind(kind) if text and row[key] == text), None)
