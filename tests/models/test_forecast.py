"""What users are shown: calibrated predictions, computed quantities, and the chance of meeting limits."""

import numpy as np
import pytest
from specs import box

import nextbatch as nb


def told(function, count=30, **spec):
    campaign = nb.Campaign.create({"seed": 0, "settings": box(2), "targets": {"y": {"goal": "max"}}} | spec)
    rng = np.random.default_rng(0)
    campaign.tell([{"x0": a, "x1": b} | function(a, b, rng) for a, b in rng.random((count, 2)).tolist()])
    return campaign


def test_the_sceptic_has_no_say_where_the_model_extrapolates_well_and_much_where_it_does_not():
    smooth = told(lambda a, b, rng: {"y": 3 * a + b}).state().surrogate.forecast("y")
    rough = told(lambda a, b, rng: {"y": float((a > 0.5) ^ (b > 0.5)) + rng.normal(0, 0.1)}).state().surrogate
    assert smooth.weight < 0.01 and rough.forecast("y").weight > 0.1


def test_intervals_widen_when_proposals_keep_missing_them():
    def factor(miss):
        campaign = told(lambda a, b, rng: {"y": a + b + rng.normal(0, 0.1)}, settings=box(2, 101))
        batch = campaign.ask(16)
        campaign.tell(batch[["id"]].assign(y=batch["y_pred"] + miss * batch["y_sd"] * ([1, -1] * 8)))
        return campaign.state().surrogate.forecast("y").factor

    assert factor(3) > 1.4 * factor(0.5)


@pytest.mark.parametrize("limited", ["z", "ratio"])
def test_the_chance_of_meeting_the_limits_agrees_with_draws(limited):
    targets = {"y": {"goal": "max"}, "z": {}} | {limited: {"at_least": 0.9, "at_most": 1.2}}
    campaign = told(
        lambda a, b, rng: {"y": 1 + rng.normal(0, 0.05), "z": 2 * a + rng.normal(0, 0.2)},
        targets=targets,
        computed={"ratio": "z / y"},
    )
    table = [{"x0": x, "x1": 0.5} for x in (0.1, 0.35, 0.5)]
    draws, predicted = campaign.model().sample(table, 4000), campaign.predict(table)
    assert draws["ratio"] == pytest.approx(draws["z"] / draws["y"])
    met = (draws[limited] >= 0.9) & (draws[limited] <= 1.2)
    assert predicted["p_meets"].tolist() == pytest.approx(met.mean(axis=0), abs=0.04)
    assert predicted["p_meets"][0] < 0.05 < 0.3 < predicted["p_meets"][2]
    assert predicted["ratio_sd"].tolist() == pytest.approx(draws["ratio"].std(axis=0), rel=0.15)
    assert "p_meets" in campaign.ask(1)


def test_an_exact_goal_is_pursued_as_far_as_a_measured_limit_allows():
    spec = {
        "seed": 1,
        "settings": box(2),
        "computed": {"price": "3 * x0 + x1"},
        "targets": {"price": {"goal": "min"}, "y": {"at_least": 1.19}},
    }
    campaign = nb.optimize(lambda design: design["x0"] + design["x1"], spec, budget=16)
    assert campaign.status(refresh=False)["best_measured"][0]["price"] == pytest.approx(1.6, abs=0.11)


def test_a_goal_that_is_computed_from_results_is_pursued():
    spec = {
        "seed": 1,
        "settings": box(2),
        "computed": {"both": "y * z"},
        "targets": {"both": {"goal": "max"}, "y": {}, "z": {}},
    }
    found = nb.optimize(
        lambda d: {"y": d["x0"] + d["x1"], "z": 1 - d["x0"] * 0.2 - d["x1"] * 0.8}, spec, budget=14
    )
    assert found.experiments()["both"].max() > 0.79  # The most is 0.8.


def test_a_computed_quantity_is_an_input_where_held_out_recipes_gain():
    def names(function):
        campaign = told(function, computed={"ratio": "(x0 + 0.1) / (x0 + x1 + 0.2)"})
        return campaign.state().surrogate.models["y"].features.names

    assert "ratio" in names(lambda a, b, rng: {"y": np.sin(12 * (a + 0.1) / (a + b + 0.2))})
    assert "ratio" not in names(lambda a, b, rng: {"y": np.sin(5 * a)})
