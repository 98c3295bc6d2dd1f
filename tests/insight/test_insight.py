import json
from unittest.mock import patch

import numpy as np
import pytest
from insight.simulated import SPEC, hill, simulated, text_of, told

import nextbatch as nb
from nextbatch import Campaign
from nextbatch.data.objectives import Goals
from nextbatch.insight.prospects import Bar, chances
from nextbatch.models import fit as fitting
from nextbatch.spec.file import load_spec


def test_a_reason_names_the_nearest_experiment_the_change_and_the_gain():
    campaign = told([*simulated(), {"a": 5, "b": 5, "c": 5, "y": hill(5, 5, 5)}])
    nearest = campaign.experiments()["id"].iloc[-1]
    [row] = campaign.propose(1, candidates=[{"a": 5.5, "b": 5, "c": 5}]).rows
    assert row["reason"].startswith(f"Refines {nearest}: a from 5 to 5.5 K. Predicted: y from ")
    gain = campaign.state().experiments[row["id"]].proposal["gain"]["y"]
    assert gain == pytest.approx(0.75, abs=0.1)
    assert campaign.pending().rows[0]["reason"] == row["reason"]
    assert campaign.ask(1, repeat=nearest)["reason"][0].startswith(f"Repeats {nearest}.")


def test_a_reason_names_another_study_and_compares_no_result_with_it():
    settings = {"a": {"range": [0, 9], "step": 0.5}, "source": {"fixed": "lab"}}
    campaign = Campaign.create({"seed": 1, "settings": settings, "targets": {"y": {"goal": "max"}}})
    campaign.tell([{"a": a, "source": "model", "y": -((a - 6) ** 2)} for a in range(10)])
    [row] = campaign.propose(1, fix={"a": 9}).rows
    assert row["reason"] == f"Repeats {campaign.experiments()['id'][9]} (source = model)."


def test_a_design_far_from_all_results_explores():
    [row] = told(simulated(reach=3)).propose(1, candidates=[{"a": 9, "b": 9, "c": 9}]).rows
    assert row["reason"].startswith("Explores.")


def test_the_review_finds_what_matters_and_beats_the_mean():
    review = told(simulated()).review()
    found = review["targets"]["y"]
    assert found["verdict"] == "good" and found["error"] < found["baseline_error"] / 10
    assert [effect["variable"] for effect in found["effects"]] == ["a", "b", "c"]
    assert "highest near" in text_of(review) and not review["suspects"]
    json.dumps(review, allow_nan=False)


@pytest.mark.parametrize("replicates", [1, 3])
def test_of_mere_noise_the_model_knows_nothing_however_well_replicates_agree(replicates):
    rng = np.random.default_rng(1)
    rows = simulated(lambda *_: rng.normal(), 20)
    review = told(
        [row | {"y": row["y"] + copy / 1000} for row in rows for copy in range(replicates)]
    ).review()
    assert review["targets"]["y"]["recipes"] == 20
    assert "knows nothing" in text_of(review)
    assert review["stopping"]["advice"] == "cannot tell" and not review["best_predicted"]


def test_a_recipe_measured_beyond_a_limit_is_never_the_best_predicted():
    rng = np.random.default_rng(0)
    rows = [row | {"z": 8 + rng.normal()} for row in simulated()]
    max(rows, key=lambda row: row["y"])["z"] = 10.1
    [best] = told(rows, targets=SPEC["targets"] | {"z": {"at_most": 10}}).review()["best_predicted"]
    assert best["measured"]["z"] <= 10


def test_the_chance_falls_with_the_worth_and_grows_with_the_experiments():
    campaign = told(simulated(count=12), budget=40)
    small, large = (campaign.review(worth={"y": gain}, batch=2)["stopping"] for gain in (0.1, 100))
    assert small["remaining"] == 28
    assert large["chance_batch"] < 0.1 < small["chance_batch"] < small["chance_remaining"]


def test_a_campaign_that_has_long_sat_on_the_top_is_advised_to_stop():
    campaign = told([{"a": 6, "b": 10, "c": 5, "y": hill(6, 10, 5)}, *simulated()])
    assert campaign.review(worth={"y": 1})["stopping"]["advice"] == "consider stopping"


def test_chances_of_independent_designs_are_those_of_dice():
    goals = Goals(load_spec(SPEC), {})
    throws = np.random.default_rng(0).integers(1, 7, (4000, 3, 1)).astype(float)
    found = chances(throws, Bar.of(goals, np.array([[4.0]]), np.array([1.5])))
    assert found == pytest.approx(1 - (5 / 6) ** np.arange(1, 4), abs=0.02)


@pytest.mark.parametrize("count", [0, 1, 2, 9])
@pytest.mark.parametrize(
    "targets",
    [
        {"y": {"goal": 95}, "z": {"at_least": 2}},
        {"y": {"at_least": 1000}, "z": {}},
        {"y": {"goal": "max"}, "z": {"goal": "min"}},
        {"y": {"goal": "max", "weight": 2}, "z": {"goal": "min", "weight": 1}},
    ],
)
def test_every_kind_of_goal_is_reviewed_with_few_constant_and_failed_results(targets, count):
    rows = [row | {"z": 1} for row in simulated(count=count)]
    review = told([*rows, {"a": 1, "b": 1, "c": 1, "y": "failed", "z": None}], targets=targets).review()
    json.dumps(review, allow_nan=False)
    assert review["targets"]["z"]["verdict"] == ("nothing" if count > 7 else "too few")
    assert "nan" not in text_of(review).split()


def test_the_worth_is_remembered_until_its_goal_goes():
    campaign = told(
        [row | {"z": row["c"]} for row in simulated(count=6)], targets=SPEC["targets"] | {"z": {}}
    )
    campaign.status(worth={"y": 3}, batch=2)
    campaign.tell([{"a": 1, "b": 1, "c": 1, "y": 70}])
    assert campaign.status()["review"]["stopping"].items() >= {"worth": {"y": 3}, "batch": 2}.items()
    campaign.change_spec(SPEC | {"targets": {"y": {"unit": "MPa"}, "z": {"goal": "max"}}})
    assert list(campaign.review()["stopping"]["worth"]) == ["z"]


@pytest.mark.parametrize("options", [{"worth": {"Y": 1}}, {"worth": {"y": 0}}, {"worth": 5}, {"batch": 0}])
def test_bad_options_are_refused(options):
    with pytest.raises(nb.InputError, match=next(iter(options))):
        nb.Campaign.create(SPEC).review(**options)


def test_predictions_share_one_fit_until_a_result_comes():
    campaign, design = told(simulated(count=8)), [{"a": 6, "b": 10, "c": 0}]
    with patch.object(fitting, "fit_surrogate", wraps=fitting.fit_surrogate) as fit:
        first = campaign.predict(design)
        assert campaign.predict(design).equals(first) and fit.call_count == 1
    campaign.tell([design[0] | {"y": 120}])
    assert campaign.predict(design)["y_pred"][0] > first["y_pred"][0] + 1
