"""Specs for tests, and a reading of them that shares no code with the product."""

import math

from hypothesis import strategies as st
from plain_reading import UNDEFINED, truth

from nextbatch.spec.schema import Spec

ALLOY = {
    "seed": 1,
    "rules": ["Co + Ni <= 50", "Hom_Temp + 8 * Cu <= 1573"],
    "mixtures": {
        "alloy": {
            "unit": "at%",
            "step": 0.1,
            "max_present": 6,
            "min_if_present": {"Al": 1, "V": 1, "Cu": 1, "Mo": 1},
            "balance": "Fe",
            "parts": {
                part: [0, high]
                for part, high in zip(
                    ["C", "Al", "V", "Cr", "Mn", "Fe", "Co", "Ni", "Cu", "Mo"],
                    [6, 16, 33, 40, 50, 60, 50, 60, 36, 10],
                    strict=True,
                )
            },
        }
    },
    "settings": {
        "Hom_Temp": {"range": [1173, 1573], "step": 25, "unit": "K", "skip": 0},
        "Anneal_Temp": {"range": [773, 1373], "step": 25, "unit": "K", "skip": 0},
        "Anneal_Time": {"values": [0.25, 1, 4], "unit": "h", "skip": 0, "skip_with": "Anneal_Temp"},
        "Rolling": {"range": [0, 95], "step": 5, "unit": "%", "column": "CR(%)"},
    },
    "targets": {"YS": {"goal": "max", "unit": "MPa"}, "El": {"goal": "max", "unit": "%", "at_least": 10}},
}


def spec_of(**sections):
    return Spec.model_validate({"targets": {"y": {"goal": "max"}}} | sections)


def box(dimensions, levels=21):
    return {f"x{i}": {"range": [0, 1], "step": 1 / (levels - 1)} for i in range(dimensions)}


def _on_step(value, step):
    return math.isclose(value / step, round(value / step), abs_tol=1e-7)


def breaches(spec, design):
    """What a design breaks, by the words of the spec."""
    found = []
    for name, mixture in spec.mixtures.items():
        amounts = {part: design[part] for part in mixture.parts}
        present = sum(amount > 0 for amount in amounts.values())
        if not math.isclose(sum(amounts.values()), mixture.total):
            found.append(f"total of {name}")
        if not mixture.min_present <= present <= (mixture.max_present or present):
            found.append(f"presence in {name}")
        for part, amount in amounts.items():
            low, high = mixture.parts[part]
            too_little = 0 < amount < mixture.least_if_present(part)
            if too_little or not low <= amount <= high or not _on_step(amount, mixture.grid_step):
                found.append(part)
    for name, setting in spec.settings.items():
        value = design.get(name)
        if setting.when:
            is_there = value is not None and value != setting.skip
            if is_there != (truth(setting.when, spec, design) is True):
                found.append(f"when of {name}")
            if not is_there and value == setting.skip:
                continue
        if setting.skip_with:
            leader_skipped = design[setting.skip_with] == spec.settings[setting.skip_with].skip
            if leader_skipped != (value == setting.skip):
                found.append(f"skip of {name}")
        if setting.range:
            low, high = setting.range
            fits = low <= value <= high and (not setting.step or _on_step(value - low, setting.step))
        else:
            fits = value in (setting.values or setting.choices or [setting.fixed])
        if not fits and value != setting.skip:
            found.append(name)
    found += [rule for rule in spec.rules if truth(rule, spec, design) in (False, UNDEFINED)]
    return found


SETTINGS = [
    {"T": {"range": [300, 900], "step": 50}},
    {"dose": {"range": [1e14, 1e19], "log": True}},
    {"rate": {"range": [-0.37, 2.9]}},
    {"route": {"choices": ["cast", "NA", "None"]}},
    {"test": {"fixed": 25}},
    {
        "hours": {"values": [0.25, 1, 4], "skip": 0, "skip_with": "anneal"},
        "anneal": {"range": [700, 1000], "step": 100, "skip": 0},
    },
]


@st.composite
def random_specs(draw):
    """Sections of a spec that has at least some dozens of designs."""
    settings = {}
    for index in sorted(draw(st.sets(st.integers(0, len(SETTINGS) - 1), max_size=3))):
        settings |= SETTINGS[index]
    mixtures, rules = {}, []
    for name in "ab"[: draw(st.integers(0, 2))]:
        count = draw(st.integers(3, 6))
        parts = {f"{name}{i}": [0, draw(st.sampled_from([60, 80, 100]))] for i in range(count)}
        parts[f"{name}0"][0] = draw(st.sampled_from([0, 10]))
        mixtures[name] = {
            "parts": parts,
            "step": draw(st.sampled_from([0.5, 1, 2])),
            "max_present": draw(st.integers(3, count)),
            "min_present": draw(st.integers(0, 3)),
            "min_if_present": draw(st.sampled_from([0, 4])),
        }
        options = [f"{name}0 + {name}1 <= 70", f"{name}2 - 2 * {name}1 >= 0", f"{name}1 + {name}2 == 60"]
        rules += sorted(draw(st.sets(st.sampled_from(options), max_size=2)))
    if not mixtures:
        settings |= box(2)
    return {"mixtures": mixtures, "settings": settings, "rules": rules}
