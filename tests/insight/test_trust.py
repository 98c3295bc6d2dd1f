import numpy as np
import pytest
from insight.simulated import SPEC, hill, simulated, text_of, told

import nextbatch as nb


def noisy(function, sd, seed=0):
    rng = np.random.default_rng([seed, 1])
    return lambda *design: round(function(*design) + rng.normal(0, sd), 2)


@pytest.mark.parametrize(("count", "tables"), [(10, 10), (90, 10), (350, 2)])
def test_noise_is_called_noise_at_every_size(count, tables):
    for seed in range(tables):
        review = told(simulated(noisy(lambda *_: 50, 5, seed), count, seed=seed)).review()
        assert review["targets"]["y"]["verdict"] == "nothing" and not review["targets"]["y"]["effects"]
        assert review["stopping"]["chance_batch"] <= 8 / (count + 8) + 1e-9  # That of a record by luck.


@pytest.mark.parametrize("count", [60, 120, 350])
def test_a_signal_as_large_as_the_noise_is_still_seen(count):
    review = told(simulated(noisy(hill, 9), count)).review()
    assert review["targets"]["y"]["verdict"] in ("fair", "weak") and "depends most on a (" in text_of(review)


@pytest.mark.parametrize("weight", [None, 1])
def test_no_claim_is_made_of_a_goal_that_is_noise(weight):
    cost = noisy(lambda: 50, 10)
    rows = [row | {"z": cost()} for row in [{"a": 6, "b": 10, "c": 5, "y": 105}, *simulated(count=50)]]
    targets = {"y": {"goal": "max", "weight": weight}, "z": {"goal": "min", "weight": weight}}
    review = told(rows, targets=targets).review()
    assert [found["verdict"] for found in review["targets"].values()] == ["good", "nothing"]
    assert [list(entry["predicted"]) for entry in review["best_predicted"]] == [["y"]]
    assert list(review["stopping"]["worth"]) == ["y"] and review["stopping"]["advice"] != "consider stopping"
    assert " in z" not in text_of(review) and "leaves out z" in text_of(review)


def test_the_error_is_that_of_a_new_composition():
    """Each alloy has a level of its own, which its other heat treatments give away."""
    rng, parts = np.random.default_rng(0), ["P", "Q", "R", "S"]
    rows = [
        dict(zip(parts, amounts, strict=True)) | {"T": heat, "y": level + heat / 4}
        for amounts, level in zip(100 * rng.dirichlet(np.ones(4), 25), rng.normal(500, 30, 25), strict=True)
        for heat in (400, 500, 600, 700)
    ]
    mixture = {"parts": {part: [0, 100] for part in parts}, "step": 1}
    found = told(rows, mixtures={"m": mixture}, settings={"T": {"range": [400, 700]}}).review()["targets"][
        "y"
    ]
    assert found["recipes"] == 100 and 20 < found["families"] <= 25 and 22 < found["error"] < 45


@pytest.mark.parametrize("relatives", [{"a": 0.03, "b": 0.02, "c": 0.04}, {"a": 0, "b": 0, "c": 1}])
def test_near_copies_and_series_do_not_turn_noise_into_a_signal(relatives):
    rows = [
        {name: row[name] + copy * step for name, step in relatives.items()} | {"y": row["y"] + copy / 10}
        for row in simulated(noisy(lambda *_: 50, 5), 30, reach=7)
        for copy in range(4)
    ]
    found = told(rows).review()["targets"]["y"]
    assert found["families"] <= 30 and found["verdict"] == "nothing"


def test_results_over_decades_are_judged_by_a_factor():
    review = told(simulated(lambda a, b, c: 10 ** (a / 2 + b / 4 + 0.1 * np.sin(40 * c)))).review()
    found = review["targets"]["y"]
    assert found["log"] and found["verdict"] == "good" and 1.05 < found["error_factor"] < 1.5
    assert "off by a factor of 1." in text_of(review) and min(found["effects"][0]["low"]) > 0


def test_an_effect_has_a_band_that_holds_its_true_shape():
    held = []
    for seed in range(6):
        effects = told(simulated(noisy(hill, 3, seed), 40, seed=seed)).review()["targets"]["y"]["effects"]
        x, y, low, high = (np.array(effects[0][key]) for key in ("x", "y", "low", "high"))
        truth = hill(x, 0, 0) - hill(x, 0, 0).mean() + y.mean()
        held += [*((low < truth) & (truth < high))]
        assert np.mean(high - low) < np.ptp(y) / 3
        assert [each["variable"] for each in effects if each["clear"] and each["share"] > 0.05] in (
            ["a"],
            ["a", "b"],
        )
    assert np.mean(held) > 0.75


def test_advice_to_stop_stands_until_a_gain_comes_and_shows_its_chance():
    campaign, measure, advice = nb.Campaign.create(SPEC), noisy(hill, 0.5), []
    for _ in range(15):
        rows = campaign.propose(6).rows
        campaign.tell([{"id": row["id"], "y": measure(row["a"], row["b"], row["c"])} for row in rows])
        advice.append(campaign.review(batch=6)["stopping"])
        assert "in the next 18" in text_of(campaign.review())
    first = [each["advice"] for each in advice].index("consider stopping")
    assert first < 13 and advice[first]["chance_horizon"] < 0.1
    assert all(
        (each["advice"], each["worth"]) == ("consider stopping", advice[first]["worth"])
        for each in advice[first:]
    )
    campaign.tell([{"a": 9, "b": 3, "c": 3, "y": 112}])
    assert campaign.review()["stopping"]["advice"] != "consider stopping"


def test_the_usual_gain_does_not_shrink_as_results_gather_at_the_top():
    rows, measure = simulated(noisy(hill, 0.3)), noisy(hill, 0.3, seed=1)
    crowd = [{"a": 6, "b": 9.9, "c": c / 10, "y": measure(6, 9.9, 0)} for c in range(100)]
    assert told([*rows, *crowd]).review()["stopping"]["worth"]["y"] > 0.2


def test_nothing_beats_what_is_possible():
    rows = simulated(lambda a, b, c: min(100, 20 + 10 * a + b))
    found = told(rows, targets={"y": {"goal": "max", "unit": "%"}}).review()["stopping"]
    assert (found["chance_batch"], found["advice"]) == (0, "consider stopping")
