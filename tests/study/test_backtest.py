import numpy as np
import pytest

import nextbatch as nb
from nextbatch.study.backtest import backtest

SPEC = {
    "seed": 1,
    "settings": {name: {"range": [0, 9], "step": 1} for name in "ab"},
    "targets": {"y": {"goal": "min"}},
}
BOWL = [{"a": a, "b": b, "y": (a - 6.2) ** 2 + (b - 2.9) ** 2, "z": a} for a in range(10) for b in range(10)]


def medians(found):
    return {row["strategy"]: row["median"] for row in found.rows if row["milestone"] == "the best"}


def test_a_model_finds_the_bottom_of_a_bowl_sooner_than_chance():
    found = backtest(SPEC, BOWL, runs=3, batch=2)
    needed = medians(found)
    assert needed["auto"] <= 20
    assert needed["random"] == pytest.approx(50, abs=8)  # Half of the pool.
    assert found.sign * found.milestones["the best"] == pytest.approx(0.05)


def test_results_stay_hidden_until_their_recipe_is_chosen():
    needed = []
    for seed in range(8):
        noise = np.random.default_rng(seed).permutation(40).tolist()
        rows = [row | {"y": y} for row, y in zip(BOWL, noise, strict=False)]
        needed.append(medians(backtest(SPEC, rows, strategies=["bo"], runs=1, batch=4))["bo"])
    assert np.mean(needed) > 12  # Chance takes 22, give or take 4. A strategy that peeks takes 8 at most.


def test_the_pool_has_each_allowed_recipe_once_and_a_budget_ends_a_run():
    others = [{"a": 6, "b": 3, "y": 0.15}, {"a": 20, "b": 3, "y": -9}, {"a": 0.5, "b": 0, "y": "failed"}]
    found = backtest(SPEC, BOWL + others, runs=1, batch=2, budget=3)
    assert (found.recipes, found.experiments.tolist()) == (101, [2, 3])
    assert found.sign * found.milestones["the best"] == pytest.approx(0.1)
    assert medians(found)["random"] is None
    assert any("1 of 102 recipes were left out" in note for note in found.notes)


@pytest.mark.parametrize(
    "targets",
    [
        {"y": {"goal": "min"}, "z": {"goal": "min"}},
        {"y": {"goal": "min", "weight": 1}, "z": {"goal": "max", "weight": 2}},
        {"y": {"goal": 20}, "z": {"at_least": 1}},
        {"y": {"at_most": 30}},
    ],
)
def test_every_kind_of_goal_is_reached_by_the_end_of_the_pool(targets, tmp_path):
    found = backtest(SPEC | {"targets": targets}, BOWL[:16], runs=1, batch=8)
    assert all(row["reached"] == row["runs"] for row in found.rows)
    found.plot(tmp_path / "plot.svg")
    assert ">random<" in (tmp_path / "plot.svg").read_text()


@pytest.mark.parametrize(
    ("spec", "rows", "options", "cause"),
    [
        (SPEC, [{"a": 1, "b": 1, "y": None}], {}, "has 0"),
        (SPEC, BOWL[:5], {}, "has 5"),
        (SPEC | {"targets": {"y": {"at_most": -1}}}, BOWL, {}, "nothing to find"),
        (SPEC, BOWL, {"strategies": ["best"]}, "not a strategy"),
        (SPEC, BOWL, {"runs": 0}, "runs"),
    ],
)
def test_what_cannot_be_replayed_is_refused(spec, rows, options, cause):
    with pytest.raises(nb.InputError, match=cause):
        backtest(spec, rows, **options)
