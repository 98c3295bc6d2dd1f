"""The boxes of each kind of row in the editor: what each is called, and how its text is read."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from nextbatch.digits import exact
from nextbatch.errors import InputError
from nextbatch.web.pages.forms import number_in as number


def whole(text: str) -> int:
    if not (read := number(text)).is_integer():
        raise InputError(f"{text} is not a whole number.")
    return int(read)


def count_or_effort(text: str) -> int | float:
    return int(read) if (read := number(text)).is_integer() else read


def numbers(text: str) -> list[float]:
    return [number(each) for each in re.split(r";|,?\s+", text) if each]


def labels(text: str) -> list[str]:
    """One a line or, on a single line, parted by semicolons or by a comma and a space."""
    between = r"[\r\n]" if "\n" in text else ";" if ";" in text else r",\s"
    return [label.strip() for label in re.split(between, text) if label.strip()]


def number_or_label(text: str) -> float | str:
    try:
        return number(text)
    except InputError:
        if re.fullmatch(r"[-+\d.,]+", text) and "," in text:  # Such as 1,250.
            raise
        return text


def contents(text: str) -> str | dict[str, float]:
    """A formula, or the wt% of each element: `Fe 30; Cr 70`."""
    shares = [re.fullmatch(r"(.+?)[\s=:]+([\d.,]+)\s*%?", each) for each in labels(text)]
    return {share[1]: number(share[2]) for share in shares if share} if all(shares) else text


def shown(value: Any) -> str:
    """A value of the spec, as the text of its box."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Mapping):
        return "; ".join(f"{name} {exact(share)}" for name, share in value.items())
    if isinstance(value, list):
        return ("\n" if all(isinstance(each, str) for each in value) else "; ").join(map(exact, value))
    if isinstance(value, str) and "\n" in value:  # A long formula. Its comments would swallow the next lines.
        return " ".join(line.partition("#")[0].strip() for line in value.splitlines()).strip()
    return "" if value in ("inf", "-inf", math.inf, -math.inf) else exact(value)


@dataclass(frozen=True)
class Box:
    label: str
    read: Callable[[str], Any] = str
    blank: str = ""  # What an empty box stands for.
    menu: Mapping[str, str] = field(default_factory=dict)


def _menu(label: str, menu: Mapping[str, str]) -> Box:
    return Box(label, menu=menu)


def _yes_or_no(label: str, menu: Mapping[str, str]) -> Box:
    return Box(label, "yes".__eq__, menu=menu)


BOLDNESS = {"cautious": "Cautious", "balanced": "Balanced", "bold": "Bold"}
_UNITS = {"": "%", **{unit: unit for unit in ("wt%", "at%", "mol%", "vol%", "fraction")}}
_OFF_TOTAL = {"": "Refuse the table", "skip": "Skip it", "rescale": "Rescale it", "keep": "Keep it as given"}
_KINDS = {"range": "A range", "values": "Listed numbers", "choices": "Choices", "fixed": "Always the same"}
_GOALS = {"max": "Maximise", "min": "Minimise", "aim": "Aim at", "": "No goal", "unused": "Not used"}
_NAME, _UNIT, _COLUMN = Box("Name"), Box("Unit"), Box("Heading in your tables", blank="its name")

# By kind of row, then by key. A key is the spec's own, but for those that `entries.py` takes apart.
BOXES: dict[str, dict[str, Box]] = {
    "whole": {
        "budget": Box("Budget", count_or_effort, "no limit"),
        "boldness": _menu("Boldness", {"cautious": "Cautious", "": "Balanced", "bold": "Bold"}),
        "strategy": Box("Strategy", blank="auto"),
    },
    "mixture": {
        "name": _NAME,
        "unit": _menu("Unit", _UNITS),
        "step": Box("Step", number, "finest"),
        "max_present": Box("Most parts at once", whole, "all"),
        "min_present": Box("Fewest parts at once", whole),
        "min_if_present": Box("Least of any part that is present", number),
        "balance": Box("The part that makes up the rest"),
        "sites": Box("Sites in one formula unit", number),
        "formula": Box("Heading of a column of formulas"),
        "off_total": _menu("If a row misses the total", _OFF_TOTAL),
    },
    "part": {
        "name": Box("Name", blank="Part"),
        "low": Box("Lowest", number, "0"),
        "high": Box("Highest", number, "all"),
        "least": Box("Least if present", number, "least"),
    },
    "setting": {
        "name": _NAME,
        "kind": _menu("Kind", _KINDS),
        "low": Box("Lowest", number),
        "high": Box("Highest", number),
        "step": Box("Step", number, "any"),
        "values": Box("Numbers", numbers, "1; 2; 5"),
        "choices": Box("Choices", labels, "One a line"),
        "fixed": Box("Value", number_or_label),
        "unit": _UNIT,
        "when": Box("Applies only when", blank="always"),
        "skip": Box("Number that means “left out”", number),
        "skip_with": Box("Left out together with"),
        "log": _yes_or_no("Scale", {"": "Linear", "yes": "Logarithmic"}),
        "column": _COLUMN,
    },
    "target": {
        "name": _NAME,
        "unit": _UNIT,
        "goal": _menu("Goal", _GOALS),
        "aim": Box("Aim", number),
        "at_least": Box("At least", number),
        "at_most": Box("At most", number),
        "weight": Box("Weight", number),
        "scale": Box("Divisor, if weighted", number, "its spread"),
        "low": Box("Lowest possible", number),
        "high": Box("Highest possible", number),
        "log": _yes_or_no("Scale", {"": "Automatic", "no": "Linear", "yes": "Logarithmic"}),
        "effort": Box("Effort of one test", number, "days, or money"),
        "test": Box("Comes with the test of"),
        "measured": _yes_or_no("Source", {"": "From prices, if there are any", "yes": "Measured"}),
        "column": _COLUMN,
    },
    "rule": {"text": Box("Rule", blank="Co + Ni <= 50")},
    "computed": {"name": _NAME, "text": Box("Formula", blank="Water / (Cement + Slag)")},
    "stock": {"name": _NAME, "text": Box("What it holds", contents, "PbI2, or Fe 30; Cr 70")},
    "property": {"name": Box("Name", blank="Name")},
}
