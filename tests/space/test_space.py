import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from scipy.stats import chisquare
from specs import ALLOY, breaches, random_specs, spec_of

from nextbatch.errors import InputError
from nextbatch.space.objections import objections
from nextbatch.space.quantities import values_of
from nextbatch.space.space import Space

SMALL = {
    "mixtures": {
        "m": {
            "step": 10,
            "max_present": 3,
            "min_present": 2,
            "min_if_present": {"C": 30},
            "parts": {"A": [0, 60], "B": [10, 70], "C": [0, 50], "D": [0, 40]},
        }
    },
    "settings": {
        "t": {"values": [1, 2], "skip": 0, "skip_with": "T"},
        "T": {"range": [10, 30], "step": 10, "skip": 0},
    },
}


def rng():
    return np.random.default_rng(0)


def sampled(space, count):
    return space.designs(space.values(space.sample(count, rng())))


def by_brute_force(space):
    levels = np.array(list(itertools.product(*map(range, space.sizes))))
    fine = [not breaches(space.spec, design) for design in space.designs(space.values(levels))]
    assert space.valid(levels).tolist() == fine
    return levels[fine]


@pytest.mark.parametrize("rules", [[], ["A + T <= 50"]])
def test_masks_listing_and_samples_agree_with_brute_force(rules):
    space = Space(spec_of(**SMALL, rules=rules))
    feasible = by_brute_force(space)
    assert {*map(tuple, np.vstack(space.listing.chunks))} == {*map(tuple, feasible)}
    for position in range(len(space.sizes) if not rules else 0):
        for design, mask in zip(feasible, space.mask(feasible, position), strict=True):
            alike = feasible[(feasible[:, :position] == design[:position]).all(axis=1)]
            assert set(np.flatnonzero(mask)) == set(alike[:, position])
    counts = Counter(map(tuple, space.sample(30 * len(feasible), rng())))
    assert set(counts) == {*map(tuple, feasible)}
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_the_listing_is_whole_under_several_equalities():
    mixture = {"parts": {part: [0, 100] for part in ("Al", "Co", "Cr", "Fe", "Ni")}}
    space = Space(spec_of(mixtures={"m": mixture}, rules=["Co == Cr", "Cr == Fe", "Fe == Ni"]))
    assert sorted(np.vstack(space.listing.chunks).tolist()) == [
        [1000 - 4 * each, each, each, each, each] for each in range(250, -1, -1)
    ]


def test_rules_and_bounds_hold_at_the_small_end_of_a_wide_range():
    settings = {"pressure": {"range": [1e-10, 1e5], "log": True}}
    space = Space(spec_of(settings=settings, rules=["pressure <= 1e-8"]))
    assert 5e-9 < max(design["pressure"] for design in sampled(space, 200)) <= 1e-8
    assert space.within_bounds(np.array([[-1e-5], [0], [1e-10], [1e5]])).tolist() == [0, 0, 1, 1]


def test_steps_of_thirds_and_sixths_reach_the_end():
    mixture = {"unit": "fraction", "step": 1 / 6, "parts": {"A": [0, 1], "B": [0, 1]}}
    space = Space(spec_of(mixtures={"m": mixture}, settings={"x": {"range": [0, 2], "step": 2 / 3}}))
    assert space.grid.axes[0].values.tolist() == [sixths / 6 for sixths in range(7)]
    assert space.grid.axes[2].values.tolist() == [0, 2 / 3, 4 / 3, 2]


@pytest.mark.parametrize(
    ("change", "causes"),
    [
        ({}, []),
        ({"t": 0, "T": 0}, []),
        ({"T": 31}, ["bounds on T"]),
        ({"A": 0, "B": 70, "C": 29, "D": 1}, ["parts present"]),
        ({"T": 0}, ["skip_with"]),
        ({"A": 50.1, "B": 49.9}, ["rules"]),
    ],
)
def test_objections_to_a_recipe_off_the_grid(change, causes):
    space = Space(spec_of(**SMALL, rules=["A <= 50"]))
    recipe = {"A": 44.4, "B": 55.6, "C": 0, "D": 0, "t": 1, "T": 15} | change
    found = objections(space, values_of(space.spec, [recipe]))
    applying = [cause for cause, rows in found.items() if rows[0]]
    assert all(word in cause for word, cause in zip(causes, applying, strict=True))


def test_a_rule_prunes_the_mask():
    space = Space(
        spec_of(mixtures={"m": {"step": 10, "parts": {p: [0, 100] for p in "ABC"}}}, rules=["B + C <= 30"])
    )
    assert np.flatnonzero(space.mask(np.zeros((1, 3), int), 0)[0]).tolist() == [7, 8, 9, 10]


@given(random_specs())
def test_samples_and_repairs_obey_any_spec(sections):
    space = Space(spec_of(**sections))
    samples = space.sample(20, rng())
    repaired = space.repair(rng().integers(space.sizes, size=(10, len(space.sizes))), rng())
    for design in space.designs(space.values(np.vstack([samples, repaired]))):
        assert breaches(space.spec, design) == []
    assert (space.nearest(space.values(samples)) == samples).all()


def test_the_alloy_space_is_counted_beyond_an_int64():
    mixture = {key: ALLOY["mixtures"]["alloy"][key] for key in ("parts", "step")}
    ways = Space(spec_of(mixtures={"alloy": mixture})).tables.log_ways
    assert np.exp(ways[1000 - np.arange(61)]).sum() == pytest.approx(4.6e20, rel=0.02)


@pytest.mark.parametrize(
    "sections",
    [
        {"mixtures": {"m": {"step": 0.1, "parts": {f"p{i}": [8, 12] for i in range(10)}}}},
        {"mixtures": {"m": {"max_present": 5, "parts": {f"p{i}": [0, 100] for i in range(50)}}}},
        {
            "mixtures": {"m": {"parts": {f"p{i}": [0, 100] for i in range(6)}}},
            "rules": ["p4 + p5 <= 0.3", "p0 - p1 == 0"],
        },
        {
            "settings": {p: {"range": [0, 1000], "step": 1} for p in "abc"},
            "rules": ["37 * a + 41 * b - 43 * c == 1"],
        },
    ],
)
def test_tight_spaces_give_varied_valid_samples(sections):
    space = Space(spec_of(**sections))
    designs = sampled(space, 30)
    assert not any(breaches(space.spec, design) for design in designs)
    assert len({tuple(design.values()) for design in designs}) > 10


def test_a_dopant_is_absent_or_enough():
    mixture = {"step": 0.1, "min_if_present": {"d": 0.5}, "parts": {"d": [0, 5], "host": [0, 100]}}
    amounts = {design["d"] for design in sampled(Space(spec_of(mixtures={"m": mixture})), 500)}
    assert sorted(amounts)[:2] == [0, 0.5]


def test_lower_bounds_that_total_100_leave_one_recipe():
    space = Space(spec_of(mixtures={"m": {"parts": {"A": [60, 90], "B": [40, 90]}}}))
    assert sampled(space, 2) == [{"A": 60, "B": 40}] * 2


@pytest.mark.parametrize(
    ("sections", "named", "innocent"),
    [
        (
            {"parts": {"A": [60, 90], "B": [41, 90], "C": [0, 5]}},
            ["A = [60, 90]", "B = [41, 90]", "total 100"],
            "C =",
        ),
        (
            {"max_present": 2, "parts": {p: [0, 40] for p in "ABC"}},
            ["max_present = 2", "A = [0, 40]"],
            "min_present",
        ),
        ({"rules": ["A >= 60", "C <= 90", "B >= 50"]}, ["A >= 60", "B >= 50"], "C <= 90"),
        ({"rules": ["T + A <= 200"]}, ["T + A <= 200", "values of T"], "B ="),
    ],
)
def test_a_conflict_is_named(sections, named, innocent):
    mixture = {"parts": {p: [0, 100] for p in "ABC"}} | {k: v for k, v in sections.items() if k != "rules"}
    spec = spec_of(
        mixtures={"m": mixture}, settings={"T": {"range": [300, 900]}}, rules=sections.get("rules", [])
    )
    with pytest.raises(InputError) as refusal:
        Space(spec)
    assert all(line in str(refusal.value) for line in named)
    assert innocent not in str(refusal.value)


def test_rules_take_awkward_names_and_chains():
    settings = {"flow (ml/min)": {"range": [0, 10], "step": 1}, "flow": {"range": [0, 10], "step": 1}}
    space = Space(spec_of(settings=settings, rules=["3 ≤ (flow (ml/min) − flow) / 2 <= 4"]))
    assert {d["flow (ml/min)"] - d["flow"] for d in sampled(space, 100)} == {6, 7, 8}


def test_rules_on_derived_quantities_hold():
    electrons = dict(zip(ALLOY["mixtures"]["alloy"]["parts"], [4, 3, 5, 6, 7, 8, 9, 10, 11, 6], strict=True))
    for design in sampled(Space(spec_of(**ALLOY | {"rules": ["VEC >= 10.1"]})), 20):
        assert sum(design[part] * count for part, count in electrons.items()) / 100 >= 10.1 - 1e-9


@pytest.mark.parametrize(
    "setting",
    [
        {"range": [-0.37, 2.9]},
        {"range": [1e-19, 1e-14]},
        {"range": [1e14, 1e19], "log": True},
        {"range": [1, 2], "log": True},
    ],
)
def test_a_range_with_no_step_gets_round_levels(setting):
    values = Space(spec_of(settings={"x": setting})).grid.axes[0].values
    assert len(values) >= 200
    assert [values[0], values[-1]] == setting["range"]
    assert all(float(f"{value:.3e}") == value for value in values)


def test_pins_hold_and_are_checked():
    spec = spec_of(**ALLOY)
    designs = sampled(Space(spec, {"Hom_Temp": "1400", "Al": 5, "Anneal_Time": 0}), 20)
    assert {(d["Hom_Temp"], d["Al"], d["Anneal_Temp"]) for d in designs} == {(1400, 5, 0)}
    for pins, cause in [
        ({"Al": 0.5}, "it can be 0, 1, 1.1 and so on, up to 16"),
        ({"Hom_temp": 1}, "Hom_Temp"),
        ({"Co": 30, "Ni": 30}, "Co . Ni"),
    ]:
        with pytest.raises(InputError, match=cause):
            Space(spec, pins)
