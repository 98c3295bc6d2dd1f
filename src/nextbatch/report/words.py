"""A spec and its designs, worded for a reader. Everything here is plain text, which the templates escape."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from nextbatch.digits import exact, rounded
from nextbatch.spec.schema import Spec
from nextbatch.spec.sections import Setting, Target


class Amount(NamedTuple):
    name: str
    value: str
    unit: str = ""


def brief(value: Any) -> str:
    """A cell of the record, without the long tail of digits that a conversion or a simulator leaves."""
    return exact(rounded(value, 6) if isinstance(value, float) else value)


def titled(spec: Spec, name: str) -> str:
    return f"{name} ({unit})" if (unit := spec.units.get(name)) else name


def goal_of(name: str, target: Target) -> str:
    unit = f"\N{NO-BREAK SPACE}{target.unit}" if target.unit else ""
    if isinstance(target.goal, float):
        wish = f"Bring {name} close to {exact(target.goal)}{unit}"
    else:
        wish = {"max": "Maximise", "min": "Minimise", None: "Record"}[target.goal] + f" {name}"
    clauses = {"at least": target.at_least, "at most": target.at_most}
    limits = [f"{words} {exact(limit)}{unit}" for words, limit in clauses.items() if limit is not None]
    if limits and target.goal is None:
        return f"Keep {name} {' and '.join(limits)}."
    return (
        ", ".join([wish, *limits, *([f"with weight {exact(target.weight)}"] if target.weight else [])]) + "."
    )


def range_of(setting: Setting) -> str:
    """What may be proposed, in short."""
    if setting.range:
        allowed = " to ".join(map(exact, setting.range))
    else:
        allowed = ", ".join(map(exact, setting.values or setting.choices or [setting.fixed]))
    return allowed + ("" if setting.skip is None else f"; {exact(setting.skip)} leaves it out")


def recipe_of(spec: Spec, design: Mapping[str, Any], *, to_make: bool = False) -> list[list[Amount]]:
    """A line for each mixture, without its absent parts, and one for the settings.

    A design `to_make` keeps every digit.
    """
    shown = exact if to_make else brief

    def amount(name: str, unit: str | None = None) -> Amount:
        value = design.get(name)
        return Amount(name, "?") if value is None else Amount(name, shown(value), unit or "")

    lines = [
        [*(amount(part) for part in mixture.parts if design.get(part) != 0), Amount("", "", mixture.unit)]
        for mixture in spec.mixtures.values()
    ]
    settings = [
        Amount(name, "", "left out")
        if setting.skip is not None and design.get(name) == setting.skip
        else amount(name, setting.unit)
        for name, setting in spec.settings.items()
    ]
    return [*lines, settings] if settings else lines
