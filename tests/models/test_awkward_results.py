"""Results and limits that labs really have, and that a model easily gets wrong. All data is simulated."""

import numpy as np
import pytest

import nextbatch as nb

XY = {name: {"range": [0, 100], "step": 1} for name in "xy"}
ENDS = [{"x": 5, "y": 50}, {"x": 95, "y": 50}]


def told(targets, function, count=16, low=0, high=100, seed=0, **spec):
    campaign = nb.Campaign.create({"seed": seed, "settings": XY, "targets": targets} | spec)
    xs, ys = np.linspace(low, high, count).round(), np.random.default_rng(seed).integers(low, high, count)
    campaign.tell([{"x": x, "y": y} | function(x, y) for x, y in zip(xs.tolist(), ys.tolist(), strict=True)])
    return campaign


def test_no_cracks_at_all_is_a_limit_that_can_be_met():
    targets = {"cracks": {"at_most": 0}, "S": {"goal": "max"}}
    campaign = told(targets, lambda x, y: {"cracks": 0 if x < 35 else int(1.1 ** (x - 34)), "S": x + 1})
    safe, doomed = campaign.predict(ENDS)["p_meets"]
    assert safe > 0.6 and doomed < 0.05
    assert "random" not in set(campaign.ask(3)["proposed_by"])


def test_passes_and_failures_alone_teach_where_the_limit_is_met():
    campaign = told({"R": {"at_least": 10}}, lambda x, y: {"R": ">10" if x > 60 else "<10"})
    low, high = campaign.predict(ENDS)["p_meets"]
    assert low < 0.2 and high > 0.8
    assert campaign.ask(3)["x"].min() > 50


def test_an_impurity_that_is_always_below_detection_meets_its_limit():
    campaign = told({"Pb": {"at_most": 1}, "S": {"goal": "max"}}, lambda x, y: {"Pb": "<1", "S": x})
    assert campaign.predict(ENDS)["p_meets"].min() > 0.7


def test_the_first_hits_among_results_below_detection_are_the_best():
    campaign = told({"R": {"goal": "max"}}, lambda x, y: {"R": {20: 30, 60: 12, 100: 8}.get(x, "<1")})
    assert campaign.status(refresh=False)["best_measured"][0]["R"] == 30


@pytest.mark.parametrize("seed", range(3))
def test_no_design_is_spent_on_a_sure_miss(seed):
    targets = {"YS": {"goal": "max"}, "El": {"at_least": 12}}
    campaign = told(targets, lambda x, y: {"YS": 5 * x + y, "El": 33 - 0.3 * x}, 30, 50, 90, seed)
    assert campaign.ask(8)["p_meets"].min() > 0.01


def test_replicates_of_one_recipe_say_little_of_the_others():
    campaign = nb.Campaign.create({"settings": XY, "targets": {"R": {"goal": "max"}}})
    campaign.tell([{"x": 50, "y": 50, "R": result} for result in (40, 41, 39.5, 40.2)])
    batch = campaign.ask(3)
    assert set(batch["proposed_by"]) == {"spread"} and batch["R_sd"].min() > 10


def test_a_setting_that_is_left_out_meets_its_limit_and_cannot_be_a_goal():
    settings = {"route": {"choices": ["cast", "hot"]}, "T": {"range": [850, 950], "when": "route == 'hot'"}}
    spec = {"settings": XY | settings, "targets": {"H": {"goal": "max"}, "T": {"at_most": 900}}}
    campaign = nb.Campaign.create(spec)
    campaign.tell([{"x": x, "y": 5, "route": "hot", "T": 880, "H": 300 + x} for x in (0, 30, 60)])
    campaign.tell([{"x": x, "y": 5, "route": "cast", "H": 500 + x} for x in (0, 30, 60)])
    assert campaign.status(refresh=False)["best_measured"][0]["H"] == 560
    assert (campaign.ask(3)["p_meets"] == 1).all()
    with pytest.raises(nb.InputError, match="could then not be ranked"):
        nb.Campaign.create(spec | {"targets": {"H": {"goal": "max"}, "T": {"goal": "min"}}})


def test_what_is_computed_from_a_bound_is_a_bound():
    targets = {"A": {}, "q": {"at_least": 500}}
    campaign = told(targets, lambda x, y: {"A": "<1000" if x < 90 else 1200}, computed={"q": "A / 2"})
    assert {row["q"] for row in campaign.status(refresh=False)["best_measured"]} == {600}


def test_a_computed_ratio_is_predicted_within_its_range_even_where_it_may_divide_by_nothing():
    targets = {"A": {}, "B": {}, "q": {"goal": "max", "possible": [0, 100]}}
    campaign = told(
        targets, lambda x, y: {"A": 1, "B": 1.1 + (100 - x) / 10 + y % 3}, computed={"q": "100 * A / B"}
    )
    assert campaign.ask(4)["q_pred"].between(0, 100).all()
    assert np.nanmax(campaign.model().sample(ENDS, 500)["q"]) <= 100


def test_goals_that_are_all_exact_are_pursued_with_no_result():
    targets = {"price": {"goal": "min"}, "x": {"at_least": 30}}
    campaign = nb.Campaign.create({"settings": XY, "targets": targets, "computed": {"price": "x + 2 * y"}})
    assert campaign.ask(2)["price"].min() == 30


def test_an_empty_table_gives_no_draws():
    assert told({"R": {"goal": "max"}}, lambda x, y: {"R": x}).model().sample([], 3)["R"].shape == (3, 0)
