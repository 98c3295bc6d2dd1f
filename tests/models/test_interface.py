"""One model proposes, predicts and is reviewed, and Python users can reach it."""

import numpy as np
import pandas as pd
import pytest
from linear_model import linear_factory
from specs import box

import nextbatch as nb


def told(function, count=30, **spec):
    campaign = nb.Campaign.create({"seed": 0, "settings": box(2), "targets": {"y": {"goal": "max"}}} | spec)
    points = np.random.default_rng(0).random((count, 2)).tolist()
    campaign.tell([{"x0": a, "x1": b} | function(a, b) for a, b in points])
    return campaign


def test_the_review_judges_whichever_model_the_factory_makes(monkeypatch):
    def arch(a, b):
        return {"y": 1 - (2 * a - 1) ** 2}

    assert told(arch).review()["targets"]["y"]["verdict"] == "good"
    monkeypatch.setattr("nextbatch.models.fit.model_factory", linear_factory)
    assert told(arch).review()["targets"]["y"]["verdict"] == "nothing"
    review = told(lambda a, b: {"y": 3 * a + b}).review()
    assert review["targets"]["y"]["verdict"] == "good"
    assert [effect["variable"] for effect in review["targets"]["y"]["effects"]] == ["x0", "x1"]
    assert 0 < review["stopping"]["chance_batch"] < 1


def test_the_specs_options_reach_proposals_predictions_and_the_review():
    def steep(a, b):
        return {"y": (2 * a + b) ** 4 - 9}

    usual, straight = told(steep), told(steep, options={"auto": {"warp": False}})
    batch = straight.ask(1, dry_run=True)
    assert straight.predict(batch)["y_sd"][0] == pytest.approx(batch["y_sd"][0])
    assert usual.predict(batch)["y_sd"][0] != pytest.approx(batch["y_sd"][0], rel=0.02)
    errors = [campaign.review()["targets"]["y"]["error"] for campaign in (usual, straight)]
    assert errors[0] != pytest.approx(errors[1], rel=0.02)


def test_predictions_and_scores_keep_the_index_and_the_ids():
    campaign = told(lambda a, b: {"y": a - b}, count=8)
    table = pd.DataFrame({"id": ["low", "high"], "x0": [0, 1], "x1": [1, 0]}, index=[70, 5])
    predicted, scores = campaign.predict(table), campaign.score(table)
    assert predicted["id"].to_dict() == {70: "low", 5: "high"}
    assert predicted["y_pred"][5] > 0.5 > -0.5 > predicted["y_pred"][70]
    assert scores[5] > scores[70]
    assert campaign.model().predict(table).equals(predicted)


def test_draws_are_joint_and_agree_with_the_prediction():
    model = told(lambda a, b: {"y": np.sin(7 * a) + b}, count=9).model()
    table = [{"x0": 1, "x1": 1}, {"x0": 0.99, "x1": 1}]
    draws, predicted = model.sample(table, 4000, seed=1)["y"], model.predict(table)
    assert draws.shape == (4000, 2) and np.corrcoef(draws.T)[0, 1] > 0.5
    assert np.median(draws, axis=0) == pytest.approx(predicted["y_pred"], abs=0.1 * predicted["y_sd"][0])
    assert (model.sample(table, 4000, seed=1)["y"] == draws).all()


def test_pictures_by_name():
    campaign = told(
        lambda a, b: {"y": a, "z": a + b}, 12, targets={"y": {"goal": "max"}, "z": {"goal": "min"}}
    )
    assert campaign.plot("front").axes[0].get_xlabel() == "y"
    assert campaign.plot("best", "z").axes[0].get_ylabel() == "z"
    assert campaign.plot("held-out", "z").axes[0].get_xlabel() == "Measured z"
    for name, cause in (("frnt", "Did you mean 'front'"), ("ternary", "three parts")):
        with pytest.raises(nb.InputError, match=cause):
            campaign.plot(name)
