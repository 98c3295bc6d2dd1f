"""Loads a spec from TOML or a dict, and words what is wrong with it."""

import re
import tomllib
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from nextbatch.errors import InputError
from nextbatch.files import decode, read_bytes
from nextbatch.limits import MAX_SPEC_BYTES, check_bytes
from nextbatch.spec.schema import Spec
from nextbatch.spec.text import toml_text

SpecSource = Spec | Mapping[str, Any] | str | PathLike[str]
# Gives the table of properties at a path, with at least the rows that it has for these parts or labels.
TableReader = Callable[[Path, Collection[str]], Mapping[str, Any]]

_FAULTS_SHOWN = 5
# What a line that is not TOML most likely suffers from.
_SLIPS = {
    r"[“”„‘’«»]": 'It has curly quotation marks, as word processors make them. Retype them as plain ".',
    r"[−–—]": "It has a typographic dash. Retype it as a plain -.",
    r"[\uff01-\uff5e]": "It has full-width characters. Retype them as plain ones.",
    r"^\s*[\w-]+( +[^\s=]|[(%/])[^=]*=": 'A name with spaces or signs needs quotation marks: "A b" = ...',
    r"=\s*\d+,\d": "A number takes a decimal point, not a comma.",
    r"[=\[,]\s*-?\.\d": "A number needs a digit before its point: 0.5.",
    r"\b(True|False)\b": "Write true and false in lower case.",
    r"=\s*(?!true|false)[^\s\d\"'\[{+-]": 'Text needs quotation marks: "max".',
    r"\{[^}]*$": "What stands in { } must be on one line.",
    r"^\s*\w+\s*:": "A key is followed by =, not by a colon.",
}
_EXPECTED = {
    "goal": 'give "max", "min" or the number to aim at',
    "fixed": "give a number, or a label in quotation marks",
    "min_if_present": "give a number, or a number for each part: { Al = 1 }",
    "range": "give two numbers: [lowest, highest]",
    "parts": "give at least two parts, each with two amounts from 0 up: { A = [0, 60], B = [40, 100] }",
    "choices": "give a list of labels in quotation marks; numbers go under values",
    "values": "give a list of numbers; labels go under choices",
    "boldness": 'give "cautious", "balanced" or "bold"',
    "possible": "give two numbers: [lowest, highest]",
    "when": "give a condition in quotation marks: \"Route == 'cast'\"",
    "computed": 'give each an expression in quotation marks: ratio = "Water / Cement"',
    "properties": "give each part or label its numbers or texts in braces: THF = { bp = 66 }",
    "stock": 'give a formula, such as "Al2O3", or the wt% of each element: { Fe = 30, Cr = 70 }',
}


class SpecError(InputError):
    """`faults` has each cause by the keys that lead to it. Those of a rule are "rules" and its text."""

    def __init__(self, message: str, faults: Mapping[tuple[str, ...], str] | None = None) -> None:
        super().__init__(message)
        self.faults = dict(faults or {})


def load_spec(source: SpecSource, read_table: TableReader | None = None) -> Spec:
    """A spec from a dict or a TOML file. Without `read_table`, one that names a table is refused."""
    if isinstance(source, Spec):
        return source
    if isinstance(source, str | PathLike):
        return parse_spec(read_bytes(source, MAX_SPEC_BYTES), fspath(source), read_table, Path(source).parent)
    if not isinstance(source, Mapping):
        raise InputError(f"A spec is a dict or the path of a TOML file, not {type(source).__name__}.")
    return _validated(_with_tables(source, read_table, Path()), "spec", [])


def parse_spec(
    content: str | bytes, name: str = "spec", read_table: TableReader | None = None, folder: Path = Path()
) -> Spec:
    """A spec from the text of a TOML file. Messages call it `name`, and its tables are in `folder`."""
    check_bytes(name, len(content), MAX_SPEC_BYTES)
    text = content if isinstance(content, str) else decode(content, name)
    # Copying from a page or a chat brings no-break spaces and a code fence.
    text = unicodedata.normalize("NFC", text).removeprefix("\ufeff").replace("\xa0", " ")
    lines = ["" if line.startswith("```") else line for line in re.split(r"\r\n?|\n", text)]
    try:
        data = tomllib.loads("\n".join(lines))
    except tomllib.TOMLDecodeError as error:
        raise InputError(_syntax_message(str(error), name, lines)) from None
    except (RecursionError, ValueError):
        raise InputError(f"{name}: a value is too deeply nested, or too long, for a spec.") from None
    return _validated(_with_tables(data, read_table, folder), name, lines)


def spec_dict(spec: Spec) -> dict[str, Any]:
    """The spec as plain data, fit for JSON and TOML, which `load_spec` turns back into an equal spec."""
    return spec.model_dump(mode="json", exclude_defaults=True)


def spec_text(spec: Spec) -> str:
    return toml_text(spec_dict(spec))


def _with_tables(data: Mapping[str, Any], read_table: TableReader | None, folder: Path) -> Mapping[str, Any]:
    """The spec with each table of properties in place of its path. It is not yet known to be sound."""
    if read_table is None:
        return data
    data, everyone = dict(data), list[str]()

    def filled(section: Mapping[str, Any], owners: list[str]) -> Mapping[str, Any]:
        if not isinstance(path := section.get("properties"), str | PathLike):
            return section
        return {**section, "properties": read_table(folder / path, owners)}

    for kind, key in (("mixtures", "parts"), ("settings", "choices")):
        if isinstance(data.get(kind), Mapping):
            data[kind] = dict(data[kind])
            for name, section in data[kind].items():
                if isinstance(section, Mapping):
                    listed = section.get(key)
                    owners = list(map(str, listed)) if isinstance(listed, Collection) else []
                    data[kind][name] = filled(section, owners)
                    everyone += [name, *owners]
    return filled(data, everyone)


def _syntax_message(error: str, name: str, lines: Sequence[str]) -> str:
    cause, _, place = error.rpartition(" (at ")
    if not (position := re.match(r"line (\d+), column (\d+)", place)):
        return f"{name}: this is not valid TOML: the file ends inside a quotation or a bracket."
    line = lines[int(position[1]) - 1]
    bare = re.sub(r'"[^"]*"', '""', line).partition("#")[0][:500]
    hint = next((hint for slip, hint in _SLIPS.items() if re.search(slip, bare)), "")
    if re.search("twice|overwrite|Duplicate", cause):
        hint = "This name or section is given twice."
    place = f"{name}, line {position[1]}, column {position[2]}"
    return f"{place}: this is not valid TOML ({cause}). {hint}\n  {line[:200]}"


def _validated(data: Mapping[str, Any], name: str, lines: Sequence[str]) -> Spec:
    try:
        return Spec.model_validate(dict(data))
    except ValidationError as error:
        faults: dict[tuple[str, ...], str] = {}
        for detail in error.errors():
            keys, cause = _fault(detail, data)
            # In TOML, whatever follows a [section] belongs to it.
            if len(keys) > 1 and keys[-1] in Spec.model_fields and detail["type"] == "model_type":
                cause = f"'{keys[-1]}' belongs at the top of the spec, before the first [section]."
            faults.setdefault(keys, cause)
    messages = []
    for keys, cause in list(faults.items())[:_FAULTS_SHOWN]:
        line = _line_of(keys, lines)
        if keys[:1] == ("rules",) and len(keys) == 2:  # The second is the rule itself.
            line = next((n for n, text in enumerate(lines, 1) if n >= (line or 0) and keys[1] in text), line)
            keys = keys[:1]
        place = [name, f"line {line}" if line else "", ".".join(keys)]
        messages.append(f"{', '.join(filter(None, place))}: {cause}")
    raise SpecError("\n".join(messages), faults)


def _fault(detail: ErrorDetails, data: Any) -> tuple[tuple[str, ...], str]:
    """The keys that lead to a fault, and its cause in the spec's own terms."""
    keys: list[str] = []
    for key in detail["loc"]:  # Beyond the user's keys come positions in lists and the names of types.
        if not isinstance(data, Mapping) or key not in data:
            break
        keys.append(str(key))
        data = data[key]
    if detail["type"] == "value_error":
        error = detail["ctx"]["error"]
        return (*keys, *getattr(error, "keys", ())), str(error)
    if detail["type"] == "missing" and isinstance(data, Mapping):
        return tuple(keys), f"'{detail['loc'][-1]}' is missing."
    field = keys[2] if len(keys) > 2 and keys[0] != "properties" else keys[0] if keys else ""
    if detail["type"] in ("model_type", "dict_type") and field not in _EXPECTED:
        expected = "give its keys in braces, such as { range = [0, 1] }, or as a [section] with a name"
    else:
        expected = _EXPECTED.get(field) or detail["msg"].replace("Input", "it", 1)
    return tuple(keys), f"{repr(data)[:80]} will not do: {expected}."


def _line_of(keys: Sequence[str], lines: Sequence[str]) -> int | None:
    """The line of the last key that can be found, each being sought from the one before it."""
    found, start = None, 0
    for key in keys:
        pattern = re.compile(rf"""[^#]*?(?:^|[\s\[{{,.])["']?{re.escape(key)}["']?\s*[=.\]]""")
        index = next((index for index in range(start, len(lines)) if pattern.match(lines[index])), None)
        if index is None:
            break
        found, start = index + 1, index
    return found
