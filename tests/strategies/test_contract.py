"""What every strategy must do, whatever it is."""

import os
from itertools import count, islice

import numpy as np
import pytest
from hypothesis import given, settings
from linear_model import linear_factory
from loop import Loop
from random_rules import every_design, random_sections
from specs import box, breaches, random_specs, spec_of

from nextbatch.data.history import Trial
from nextbatch.errors import InputError
from nextbatch.strategies.registry import STRATEGIES, strategy_named

# The contract does not depend on how long a network trains.
BRIEF = {"first_updates": 10, "updates": 2, "episodes": 2, "most_episodes": 2, "random_steps": 8}
BRIEF |= {"hidden": [8], "batch_size": 8, "samples": 16, "iterations": 3}


@pytest.fixture(params=[*STRATEGIES, "random:2, bo:5, dqn", "auto on a linear model"], scope="module")
def make_spec(request):
    options = {
        name: {key: value for key, value in BRIEF.items() if key in strategy_named(name).Options.model_fields}
        for name in STRATEGIES
    }
    strategy, _, linear = request.param.partition(" on ")
    with pytest.MonkeyPatch.context() as patch:
        if linear:
            patch.setattr("nextbatch.models.fit.model_factory", linear_factory)
        yield lambda **sections: spec_of(strategy=strategy, options=options, **sections)


def bumpy(design):
    numbers = [len(v) if isinstance(v, str) else np.arcsinh(v) for v in design.values()]
    return float(np.sin(np.arange(1, len(numbers) + 1) * numbers).sum())


def keys(designs):
    return [tuple(design.values()) for design in designs]


def assert_sound(spec, designs, count):
    assert [breaches(spec, design) for design in designs] == [[]] * count
    assert len(set(keys(designs))) == count


@settings(max_examples=6)
@given(sections=random_specs())
def test_designs_are_valid_distinct_untried_and_repeatable(make_spec, sections):
    spec = make_spec(**sections)
    designs = Loop(spec, bumpy).run(3, n=3)
    assert_sound(spec, designs, 9)
    assert Loop(spec, bumpy).run(3, n=3) == designs


def small_ruled_spaces():
    for sections in map(random_sections, count()):
        if not sections["mixtures"] or len(sections["settings"]) < 3:
            designs = every_design(spec_of(**sections))
            if 8 <= len(designs) <= 14:
                yield sections, designs


@pytest.fixture(scope="module")
def ruled_spaces():
    return list(islice(small_ruled_spaces(), int(os.environ.get("NEXTBATCH_RANDOM_SPECS", 21)) // 10))


def test_under_any_rules_a_small_space_is_used_up_exactly(make_spec, ruled_spaces):
    for sections, expected in ruled_spaces:
        loop = Loop(make_spec(**sections), bumpy)
        designs = loop.run(1, n=5) + loop.ask(10)
        assert (len(designs), {frozenset(design.items()) for design in designs}) == (len(expected), expected)
        assert loop.batch.notes[-1].endswith("is left.")


def test_under_any_rules_the_designs_of_a_large_space_obey(make_spec, ruled_spaces):
    for seed in range(len(ruled_spaces)):
        spec = make_spec(**random_sections(seed, fine=True))
        try:
            loop = Loop(spec, bumpy).start(22)
        except InputError:
            assert not every_design(spec_of(**random_sections(seed)))
        else:
            assert not any(breaches(spec, design) for design in loop.ask(3))


@pytest.mark.parametrize(
    "sections",
    [
        {"mixtures": {"m": {"step": 0.1, "parts": {f"p{i}": [8, 12] for i in range(10)}}}},
        {
            "mixtures": {"m": {"step": 1, "max_present": 5, "parts": {f"p{i}": [0, 100] for i in range(50)}}},
            "settings": {"route": {"choices": ["cast", "sintered"]}},
        },
    ],
    ids=["narrow", "sparse"],
)
def test_hard_mixtures_hold_with_and_without_results(make_spec, sections):
    loop = Loop(make_spec(**sections), bumpy)
    assert_sound(loop.spec, loop.ask(2), 2)
    assert_sound(loop.spec, loop.start(22).ask(2), 2)


def test_a_small_space_is_used_up_once(make_spec):
    settings = {"a": {"values": [1, 2, 3, 4]}, "b": {"choices": ["x", "y", "z"]}, "c": {"values": [0, 1]}}
    loop = Loop(make_spec(settings=settings), bumpy)
    assert_sound(loop.spec, loop.run(22) + loop.tell(loop.ask(5)), 24)
    assert "Only 2 of 5" in loop.batch.notes[0]
    assert loop.ask(1) == []
    assert loop.batch.notes == ["No untried design is left."]


def test_minimising_is_maximising_the_negative(make_spec):
    down = Loop(make_spec(settings=box(3), targets={"y": {"goal": "min"}}), bumpy).start(22)
    up = Loop(make_spec(settings=box(3)), lambda design: -bumpy(design)).start(22)
    assert down.run(2, n=2) == up.run(2, n=2)


@pytest.mark.parametrize(
    "results",
    [[1.0], [1.0, 2.0], [5.0] * 22, list(range(22))],
    ids=["one", "two", "all equal", "all within 1e-9"],
)
def test_thin_or_degenerate_history_gives_a_batch(make_spec, results):
    loop = Loop(make_spec(settings=box(2) | {"T": {"fixed": 25}}))
    step = 1e-2 if len(set(results)) == 1 else 4e-11
    loop.trials = [
        Trial({"x0": 0.3 + step * i, "x1": 0.5, "T": 25}, results={"y": y}) for i, y in enumerate(results)
    ]
    assert_sound(loop.spec, loop.ask(3), 3)


def test_history_beyond_the_bounds_is_never_proposed(make_spec):
    loop = Loop(make_spec(settings=box(2)), bumpy)
    loop.tell([{"x0": 1.5 + i / 7, "x1": -i / 3} for i in range(22)])
    assert_sound(loop.spec, loop.ask(3), 3)


def test_pending_planned_and_failed_designs_are_not_proposed_again(make_spec):
    loop = Loop(make_spec(settings={"x": {"range": [0, 0.9], "step": 0.1}}), bumpy)
    loop.tell([{"x": 0.1 * i} for i in range(5)])  # 0.30000000000000004 is 0.3.
    loop.trials += [Trial({"x": 0.5}, "pending"), Trial({"x": 0.6}, "failed"), Trial({"x": 0.7}, "cancelled")]
    loop.trials.append(Trial({"x": 0.804}, results={"y": 1}, planned={"x": 0.8}))
    assert loop.ask(3) == [{"x": 0.9}]


def test_several_goals_pins_and_candidates(make_spec):
    targets = {"a": {"goal": "max"}, "b": {"goal": 0.5, "at_least": 0.1}}
    loop = Loop(make_spec(settings=box(3), targets=targets), lambda d: {"a": bumpy(d), "b": d["x1"]}).start(
        22
    )
    designs = loop.ask(3, fix={"x0": 0.25}, same=["x1"])
    assert_sound(loop.spec, designs, 3)
    assert {(design["x0"], design["x1"]) for design in designs} == {(0.25, designs[0]["x1"])}
    candidates = [{"x0": x, "x1": 0.123, "x2": 0.5} for x in (0.11, 0.22, 0.22, 7)]
    assert sorted(keys(loop.ask(4, candidates=candidates))) == keys(candidates[:2])
    assert "outside the spec's bounds on x0" in loop.batch.notes[0]
