"""Spaces under random rules, against enumeration and a plain reading of the rules."""

import os
from collections import Counter

import numpy as np
import pytest
from plain_reading import number
from random_rules import every_design, random_sections
from scipy.stats import chisquare
from specs import breaches, spec_of

from nextbatch.errors import InputError
from nextbatch.space.counting import automata
from nextbatch.space.objections import objections
from nextbatch.space.quantities import compute, values_of
from nextbatch.space.space import Space

SEEDS = range(int(os.environ.get("NEXTBATCH_RANDOM_SPECS", 21)))


def rng():
    return np.random.default_rng(0)


def designs_of(space, levels):
    return space.designs(space.values(levels))


def as_set(space, levels):
    return {frozenset(design.items()) for design in designs_of(space, levels)}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_small_space_has_exactly_the_designs_that_enumeration_finds(seed, monkeypatch):
    sections = random_sections(seed)
    spec = spec_of(**sections)
    if seed % 3 == 0:  # As if every rule were too large to count.
        monkeypatch.setattr(automata, "MOST_WORK", -(10**9))
    if not (expected := every_design(spec)):
        with pytest.raises(InputError, match="No design satisfies") as refusal:
            Space(spec)
        named = [rule for rule in spec.rules if f"rule '{rule}'" in str(refusal.value)]
        assert not every_design(spec_of(**sections | {"rules": named}))
        return
    space = Space(spec)
    listed = np.vstack(space.listing.chunks)
    assert space.listing.is_whole
    assert (len(listed), as_set(space, listed)) == (len(expected), expected)
    anything = rng().integers(space.sizes, size=(20, len(space.sizes)))
    assert as_set(space, np.vstack([space.sample(50, rng()), space.repair(anything, rng())])) <= expected
    values = values_of(spec, designs := designs_of(space, listed))
    assert not np.any(list(objections(space, values).values()))
    assert (space.nearest(values) == listed).all()
    plain = np.array([number("q", spec, design) for design in designs], float)
    assert compute(spec, ["q"], values)["q"] == pytest.approx(plain, nan_ok=True)
    for position in range(len(space.sizes)) if not (space.uncounted or len(space.rules.limits)) else ():
        for design, mask in zip(listed[::7], space.mask(listed[::7], position), strict=True):
            alike = listed[(listed[:, :position] == design[:position]).all(axis=1)]
            assert set(np.flatnonzero(mask)) == set(alike[:, position])


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 3])
def test_designs_of_a_large_space_obey_the_plain_reading(seed):
    sections = random_sections(seed, fine=True)
    spec = spec_of(**sections)
    try:
        space = Space(spec)
    except InputError:
        assert not every_design(spec_of(**random_sections(seed)))
        return
    anything = rng().integers(space.sizes, size=(10, len(space.sizes)))
    for design in designs_of(space, np.vstack([space.sample(20, rng()), space.repair(anything, rng())])):
        assert breaches(spec, design) == []


def test_groups_and_exclusions_are_drawn_uniformly():
    spec = spec_of(
        mixtures={"m": {"step": 25, "parts": {part: [0, 100] for part in "ABCDE"}}},
        settings={"base": {"choices": ["NaH", "K2CO3"]}},
        rules=["count(A, C, E) == 1", "count(B, D) <= 1", "if base == 'NaH' then A == 0 and D < 50"],
    )
    space = Space(spec)
    counts = Counter(frozenset(design.items()) for design in designs_of(space, space.draw(3000, rng())))
    assert set(counts) == every_design(spec)
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_a_branch_with_no_further_settings_is_drawn_as_often_as_one_with_many():
    extra = {name: {"range": [0, 1], "when": "route == 'carburise'"} for name in "abc"}
    space = Space(spec_of(settings={"route": {"choices": ["cast", "carburise"]}, **extra}))
    assert (
        0.4
        < np.mean([each == {"route": "cast"} for each in designs_of(space, space.sample(500, rng()))])
        < 0.6
    )


def test_many_groups_among_many_parts_are_all_counted():
    parts = [f"p{i}" for i in range(120)]
    rules = [f"count({', '.join(parts[i : i + 12])}) == 1" for i in range(0, 120, 12)]
    rules.append(f"if p0 > 0 then {' and '.join(f'{part} == 0' for part in parts[13::2])}")
    spec = spec_of(mixtures={"m": {"step": 1, "parts": {part: [0, 100] for part in parts}}}, rules=rules)
    space = Space(spec)
    assert not space.uncounted
    assert not any(breaches(spec, design) for design in designs_of(space, space.draw(50, rng())))


FIVE = {name: {"range": [0, 100], "step": 0.1} for name in "abcde"}
BLEND = {"m": {"parts": {name: [0, 100] for name in "ABCDEF"}}}
THIN = {
    "an equality": {
        "settings": {name: {"range": [0, 90], "step": 1} for name in "abcdef"},
        "rules": ["1.1113*a + 2.7183*b + 3.1417*c + 4.6693*d + 5.0021*e + 7.3891*f == 1000.0001"],
    },
    "two equalities in a mixture": {
        "mixtures": BLEND,
        "rules": ["1.13*A + 2.71*B + 3.14*C + 4.66*D + 5.03*E == 280.01", "7*A - 3*C + 2*F == 40"],
    },
    "a shell": {"settings": FIVE, "rules": ["2499.9 <= a**2 + b**2 + c**2 + d**2 + e**2 <= 2500.1"]},
    "a small ball": {
        "settings": FIVE,
        "rules": ["(a-70)**2 + (b-20)**2 + (c-55)**2 + (d-9)**2 + (e-90)**2 < 1"],
    },
    "a curve in a mixture": {
        "mixtures": BLEND,
        "rules": ["abs(A * B - C * D - 300) <= 0.5", "0.499 <= sqrt(E) / log(F + 2) <= 0.501"],
    },
    "a product": {"settings": FIVE, "rules": ["a * b * c == 1200", "d > e"]},
}


@pytest.mark.parametrize("sections", THIN.values(), ids=THIN)
def test_thin_and_curved_regions_give_varied_designs(sections):
    space = Space(spec_of(**sections))
    designs = designs_of(space, space.sample(48, rng()))
    assert not any(breaches(space.spec, design) for design in designs)
    assert len({tuple(design.values()) for design in designs}) >= 24


@pytest.mark.parametrize(
    ("rules", "innocent", "proven"),
    [
        (["count(A, B) == 2", "if S == 'x' then A == 0", "if S == 'y' then B == 0"], ["C <= 50"], True),
        (["count(A, B) == 1", "A >= B + 1", "B + C >= 60", "C <= 50"], ["S != 'x'"], True),
        (["A / (B + C) >= 2", "A <= 40", "count(D, E, F) == 0"], ["a * b <= 50"], True),
        (["a * b * c >= 9000", "a**2 + b**2 + c**2 <= 900"], ["A * B * C <= 5000", "S == 'x'"], False),
    ],
)
def test_conflicting_rules_are_named(rules, innocent, proven):
    with pytest.raises(InputError) as refusal:
        Space(spec_of(mixtures=BLEND, settings=FIVE | {"S": {"choices": ["x", "y"]}}, rules=innocent + rules))
    message = str(refusal.value)
    assert [rule for rule in innocent + rules if f"rule '{rule}'" in message] == rules
    assert message.startswith("No design satisfies") == proven


def test_a_conflict_with_a_pin_or_a_condition_is_named():
    settings = {
        "route": {"choices": ["cast", "forged"]},
        "T": {"values": [1, 2], "when": "route == 'forged'"},
    }
    with pytest.raises(InputError, match=r"route fixed at cast\n.*T fixed at 1, 2\n.*T is there when"):
        Space(spec_of(settings=settings), {"route": "cast", "T": [1.0, 2.0]})


@pytest.mark.parametrize(
    ("rule", "allowed"),
    [
        ("6 / x <= 3", [2, 3]),
        ("not (6 / x > 3)", [2, 3]),
        ("min(1, 6 / x) <= 3", [1, 2, 3]),
        ("x == 0 or 6 / x <= 3", [0, 2, 3]),
        ("if x > 0 then log(x) > 1", [0, 3]),
        ("sqrt(x - 2) >= 0", [2, 3]),
        ("0.1 * x == 0.3", [3]),
        ("0.1 * x > 0.3 or x < 1", [0]),
        ("-x ** 2 == -4 or 2 ** -x == 2 ** -2 ** 0", [1, 2]),
    ],
)
def test_undefined_values_rounding_and_precedence(rule, allowed):
    space = Space(spec_of(settings={"x": {"values": [0, 1, 2, 3]}}, rules=[rule]))
    assert sorted(np.vstack(space.listing.chunks)[:, 0]) == allowed


def test_a_rule_on_a_setting_that_is_left_out_does_not_apply():
    settings = {
        "route": {"choices": ["cast", "forged"]},
        "T": {"values": [1, 2], "when": "route == 'forged'"},
    }
    space = Space(spec_of(settings=settings, rules=["T >= 2"]))
    assert designs_of(space, np.vstack(space.listing.chunks)) == [
        {"route": "cast"},
        {"route": "forged", "T": 2},
    ]
