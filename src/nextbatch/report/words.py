"""A spec and its designs, worded for a reader. Everything here is plain text, which the templates escape."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from nextbatch.digits import exact, number, rounded
from nextbatch.space.quantities import left_out_of
from nextbatch.spec.schema import Spec
from nextbatch.spec.sections import Setting, Target


class Amount(NamedTuple):
    name: str
    value: str
    unit: str = ""


def brief(value: Any) -> str:
    """A cell of the record, without the long tail of digits that a conversion or a simulator leaves."""
    return exact(rounded(value, 6) if isinstance(value, float) else value)


def figure(value: Any) -> str:
    """A computed quantity, whose last digits say nothing."""
    return number(value, 4) if isinstance(value, float) else exact(value)


def outcomes(spec: Spec) -> list[str]:
    """The targets and computed quantities, but for a variable that has a goal."""
    return [name for name in {**spec.targets, **spec.computed} if name not in spec.variables]


def is_label(spec: Spec, name: str) -> bool:
    return name in spec.settings and bool(spec.settings[name].labels)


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
    allowed += f"; only when {setting.when}" if setting.when else ""
    return allowed + ("" if setting.skip is None else f"; {exact(setting.skip)} leaves it out")


def recipe_of(spec: Spec, design: Mapping[str, Any], *, to_make: bool = False) -> list[list[Amount]]:
    """A line for each mixture, without its absent parts, and one for the settings.

    A design `to_make` keeps every digit.
    """
    shown = exact if to_make else brief
    known = {
        name: value for name, value in design.items() if isinstance(value, float) or is_label(spec, name)
    }
    left_out = left_out_of(spec, [known])[0]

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
        if design.get(name) is not None or name not in left_out
    ]
    return [*lines, settings] if settings else lines
