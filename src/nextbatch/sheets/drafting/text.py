"""Writes a draft as commented TOML."""

import json
import re
import textwrap
from collections.abc import Sequence
from typing import Any

from nextbatch.sheets.values.cells import as_text

_WIDTH = 108


def spec_text(data: dict[str, Any], table: str, rows: int, doubts: Sequence[str]) -> str:
    spec, comments = data["spec"], data["comments"]
    to_do = "" if "targets" in spec else " TO DO: choose the targets, at the end."
    lines = _comment(
        f"A first spec from {table} ({rows:,} rows).{to_do} Bounds and steps are those of the table; set "
        "them to what you can really make."
    )
    for doubt in doubts:
        lines += _comment(f"UNSURE: {doubt}")
    if "header" in spec:
        lines += ["", *_comment("The table has no header. To rename a column, do so here and below.")]
        lines.append(_line("header", spec["header"]))
    if "rules" in spec:
        lines += ["", "rules = [  # As in the table.", *(f"  {_value(rule)}," for rule in spec["rules"]), "]"]
    else:
        lines += ["", '# rules = ["A + B <= 50"]']
    for name, entry in spec["mixtures"].items():
        lines += ["", f"[mixtures.{name}]", *_comment(comments[name])]
        lines += [_line(key, value) for key, value in entry.items() if key != "parts"]
        lines += ["", f"[mixtures.{name}.parts]", *(_line(*part) for part in entry["parts"].items())]
    lines += ["", "[settings]"]
    for name, entry in spec["settings"].items():
        lines += [*_comment(comments.get(name, "")), _line(name, entry)]
    if data["optional"]:
        lines += ["", *_comment("These may be settings too. Take away the # to use one.")]
        lines += [f"# {_line(*setting)}" for setting in data["optional"].items()]
    if data["ignored"]:
        lines += ["", *_comment(f"Columns not used: {'; '.join(data['ignored'])}")]
    for section in ("properties", "computed"):
        if section in spec:
            lines += ["", f"[{section}]", *(_line(*entry) for entry in spec[section].items())]
    return "\n".join([*lines, "", *_targets(data)]) + "\n"


def _targets(data: dict[str, Any]) -> list[str]:
    wanted = data["spec"].get("targets", {})
    advice = _comment(
        'Take away the # before each result that you want, and set its goal: "max", "min" or a number to '
        "aim at. Add at_least or at_most for a limit. Several goals give a Pareto search, unless each has a "
        "weight."
    )
    others = [
        f"# {_line(name, {'goal': 'max'} | entry)}  # {data['comments'][name]}"
        for name, entry in data["targets"].items()
        if name not in wanted
    ]
    return ["[targets]", *(_line(*target) for target in wanted.items()), *(advice if others else ()), *others]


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
