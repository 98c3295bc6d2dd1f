"""A spec as the fields of a form, and back. What the form does not show passes through unchanged."""

import re
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from nextbatch.digits import exact
from nextbatch.errors import InputError
from nextbatch.web.pages.forms import Fields, number_in

Entry = dict[str, Any]
_TARGET_NUMBERS = {"at_least": "at least", "at_most": "at most", "weight": "weight"}


def fields_of(spec: Mapping[str, Any], unused: set[str] | None = None) -> Fields:
    """`spec` is plain data, as from `spec_dict`. The `unused` settings and targets are only on offer."""
    form = {"budget": spec.get("budget"), "rules": "\n".join(spec.get("rules", []))}
    for m, mixture in enumerate(spec.get("mixtures", {}).values()):
        form |= {f"m{m}-{key}": mixture.get(key) for key in ("step", "max_present")}
        form[f"m{m}-unit"] = mixture.get("unit", "%")
        for p, (low, high) in enumerate(mixture["parts"].values()):
            form |= {f"m{m}-{p}-low": low, f"m{m}-{p}-high": high}
    for s, (name, setting) in enumerate(spec.get("settings", {}).items()):
        low, high = setting.get("range", (None, None))
        form |= {
            f"s{s}-use": "" if name in (unused or ()) else "setting",
            f"s{s}-low": low,
            f"s{s}-high": high,
            f"s{s}-step": setting.get("step"),
            f"s{s}-fixed": setting.get("fixed"),
            f"s{s}-values": "; ".join(map(exact, setting.get("values", []))),
            f"s{s}-choices": "\n".join(setting.get("choices", [])),
        }
    for t, (name, target) in enumerate(spec.get("targets", {}).items()):
        goal = target.get("goal", "" if name in (unused or ()) else "record")
        form |= {f"t{t}-goal": goal} if isinstance(goal, str) else {f"t{t}-goal": "aim", f"t{t}-aim": goal}
        form |= {f"t{t}-{key}": target.get(key) for key in _TARGET_NUMBERS}
    return Fields({field: exact(value) for field, value in form.items()})


def edited(spec: Mapping[str, Any], form: Fields) -> Entry:
    """The spec with what was typed. Whether it is sound is for `load_spec` to say."""
    new = deepcopy(dict(spec))
    new.update(budget=form.whole("budget", "Budget"), rules=form.lines("rules"))
    for m, (name, mixture) in enumerate(new.get("mixtures", {}).items()):
        _edit_mixture(name, mixture, form, f"m{m}")
    settings, targets = {}, {}
    for t, (name, target) in enumerate(new.get("targets", {}).items()):
        if form[f"t{t}-goal"]:
            targets[name] = target | _wish(name, form, f"t{t}")
    for s, (name, setting) in enumerate(new.get("settings", {}).items()):
        if (use := form[f"s{s}-use"]) == "setting":
            settings[name] = setting | _levels(name, setting, form, f"s{s}")
        elif use:  # The draft took a result for a setting.
            targets[name] = {"goal": use, **{key: setting.get(key) for key in ("unit", "column")}}
    if not targets:
        raise InputError("Choose a goal for at least one result.")
    return new | {"settings": settings, "targets": targets}


def _edit_mixture(name: str, mixture: Entry, form: Fields, field: str) -> None:
    mixture["unit"] = form[f"{field}-unit"]
    mixture["step"] = form.number(f"{field}-step", f"{name}, step")
    mixture["max_present"] = form.whole(f"{field}-max_present", f"{name}, most parts at once")
    for p, part in enumerate(mixture["parts"]):
        mixture["parts"][part] = _bounds(part, form, f"{field}-{p}")


def _bounds(name: str, form: Fields, field: str) -> list[float]:
    return [
        form.required(f"{field}-low", f"{name}, lowest"),
        form.required(f"{field}-high", f"{name}, highest"),
    ]


def _levels(name: str, setting: Entry, form: Fields, field: str) -> Entry:
    if "range" in setting:
        return {"range": _bounds(name, form, field), "step": form.number(f"{field}-step", f"{name}, step")}
    if "values" in setting:
        texts = re.split(r";|,?\s+", form[f"{field}-values"])
        return {"values": [number_in(text, name) for text in texts if text]}
    if "choices" in setting:
        return {"choices": form.lines(f"{field}-choices")}
    fixed = form[f"{field}-fixed"]
    return {"fixed": fixed if isinstance(setting["fixed"], str) else number_in(fixed, name)}


def _wish(name: str, form: Fields, field: str) -> Entry:
    goal: Any = form[f"{field}-goal"]
    if goal == "aim":
        goal = form.required(f"{field}-aim", f"{name}, value to aim at")
    numbers = {
        key: form.number(f"{field}-{key}", f"{name}, {words}") for key, words in _TARGET_NUMBERS.items()
    }
    return {"goal": None if goal == "record" else goal, **numbers}
