"""Writes a spec as the manual does, with a line for each part, setting and target."""

import json
import re
from collections.abc import Mapping
from typing import Any


def toml_text(data: Mapping[str, Any]) -> str:
    """From a spec as plain data. It need not be valid, as while it is being edited."""
    lines = [
        toml_line(key, each) for key, each in data.items() if key != "rules" and not isinstance(each, dict)
    ]
    if "rules" in data:
        lines += ["rules = [", *(f"  {toml_value(rule)}," for rule in data["rules"]), "]"]
    for name, section in data.items():
        if name == "mixtures":
            for mixture, entry in section.items():
                lines += _section(["mixtures", mixture], entry, apart=("parts", "properties"))
        elif isinstance(section, dict):
            lines += _section([name], section, apart=tuple(section) if name == "options" else ())
    return "\n".join(lines).lstrip() + "\n"


def _section(path: list[str], entries: Mapping[str, Any], apart: tuple[str, ...] = ()) -> list[str]:
    """The tables named in `apart` get sections of their own."""
    apart = tuple(key for key in apart if isinstance(entries.get(key), dict))
    lines = ["", f"[{'.'.join(map(_key, path))}]"]
    lines += [toml_line(key, value) for key, value in entries.items() if key not in apart]
    return lines + [line for key in apart for line in _section([*path, key], entries[key])]


def toml_line(key: str, value: Any) -> str:
    return f"{_key(key)} = {toml_value(value)}"


def toml_value(value: Any) -> str:
    """TOML on one line, even for a table or a list."""
    if isinstance(value, dict):
        return f"{{ {', '.join(toml_line(*item) for item in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    if isinstance(value, float):
        return repr(float(value) + 0.0).removesuffix(".0")
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else toml_value(key)
