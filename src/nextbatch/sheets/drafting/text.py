"""Writes a draft as commented TOML."""

import textwrap
from collections.abc import Sequence
from typing import Any

from nextbatch.spec.text import toml_line, toml_value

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
        lines.append(toml_line("header", spec["header"]))
    if "rules" in spec:
        lines += [
            "",
            "rules = [  # As in the table.",
            *(f"  {toml_value(rule)}," for rule in spec["rules"]),
            "]",
        ]
    else:
        lines += ["", '# rules = ["A + B <= 50"]']
    for name, entry in spec["mixtures"].items():
        lines += ["", f"[mixtures.{name}]", *_comment(comments[name])]
        lines += [toml_line(key, value) for key, value in entry.items() if key != "parts"]
        lines += ["", f"[mixtures.{name}.parts]", *(toml_line(*part) for part in entry["parts"].items())]
    lines += ["", "[settings]"]
    for name, entry in spec["settings"].items():
        lines += [*_comment(comments.get(name, "")), toml_line(name, entry)]
    if data["optional"]:
        lines += ["", *_comment("These may be settings too. Take away the # to use one.")]
        lines += [f"# {toml_line(*setting)}" for setting in data["optional"].items()]
    if data["ignored"]:
        lines += ["", *_comment(f"Columns not used: {'; '.join(data['ignored'])}")]
    for section in ("properties", "computed"):
        if section in spec:
            lines += ["", f"[{section}]", *(toml_line(*entry) for entry in spec[section].items())]
    return "\n".join([*lines, "", *_targets(data)]) + "\n"


def _targets(data: dict[str, Any]) -> list[str]:
    wanted = data["spec"].get("targets", {})
    advice = _comment(
        'Take away the # before each result that you want, and set its goal: "max", "min" or a number to '
        "aim at. Add at_least or at_most for a limit. Several goals give a Pareto search, unless each has a "
        "weight."
    )
    others = [
        f"# {toml_line(name, {'goal': 'max'} | entry)}  # {data['comments'][name]}"
        for name, entry in data["targets"].items()
        if name not in wanted
    ]
    return [
        "[targets]",
        *(toml_line(*target) for target in wanted.items()),
        *(advice if others else ()),
        *others,
    ]


def _comment(text: str) -> list[str]:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return [f"# {line}" for line in textwrap.wrap(printable, _WIDTH, break_on_hyphens=False)]
