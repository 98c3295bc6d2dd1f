"""Bounds, results and levels that span decades, and what cannot exist. All data is simulated."""

import numpy as np
import pytest
from scipy.stats import truncnorm

import nextbatch as nb
from nextbatch.models.gp.censoring import truncated_moments

XY = {name: {"range": [0, 100], "step": 1} for name in "xy"}


def told(rows, settings, **target):
    campaign = nb.Campaign.create(
        {"seed": 1, "settings": settings, "targets": {"R": {"goal": "max"} | target}}
    )
    campaign.tell(rows)
    return campaign


def scattered(function, count=25):
    return [
        {"x": x, "y": y, "R": function(x, y)}
        for x, y in np.random.default_rng(1).integers(0, 101, (count, 2)).tolist()
    ]


@pytest.mark.parametrize(
    ("low", "high"), [(-np.inf, 0.5), (9, np.inf), (-1, 0.2), (-np.inf, -30), (4, 4.001)]
)
def test_truncated_moments_agree_with_scipy(low, high):
    peer = truncnorm((low - 1) / 2, (high - 1) / 2, 1, 2)
    mean, sd = truncated_moments(*np.array([[1], [2], [low], [high]]))
    assert mean[0] == pytest.approx(peer.mean(), abs=0.1 * peer.std())
    assert sd[0] == pytest.approx(peer.std(), rel=0.12)


def test_a_region_below_the_detection_limit_is_predicted_low_and_avoided():
    rows = [{"x": x, "R": 10 + x if x <= 40 else "<2"} for x in (0, 8, 16, 24, 32, 40, 60, 70, 85, 100)]
    campaign = told(rows, {"x": XY["x"]})
    assert campaign.predict([{"x": 80}])["R_pred"][0] < 5
    assert campaign.ask(3)["x"].between(25, 55).all()


def test_run_outs_meet_their_limit_and_rank_above_every_lesser_result():
    rows = [{"x": x, "R": 100 + 10 * x if x < 60 else ">700"} for x in range(0, 100, 10)]
    campaign = told(rows, {"x": XY["x"]}, at_least=700)
    assert campaign.state().history.results[6:, 0].tolist() == [700] * 4
    assert (campaign.predict([{"x": 70}, {"x": 90}])["R_pred"] > 700).all()


def test_a_range_is_placed_where_its_neighbours_suggest():
    rows = [{"x": x, "R": "0 - 60" if x == 50 else x} for x in range(0, 101, 10)]
    assert 40 < told(rows, {"x": XY["x"]}).predict([{"x": 50}])["R_pred"][0] <= 60


@pytest.mark.parametrize("sign", [1, -1])
def test_results_over_decades_give_the_batch_that_their_logarithms_would(sign):
    def decades(x, y):
        return sign * (3 - ((x - 35) ** 2 + (y - 60) ** 2) / 900 + 0.2 * np.sin(x / 7))

    goal = "max" if sign > 0 else "min"
    as_measured = told(scattered(lambda x, y: 10 ** decades(x, y)), XY, goal=goal).ask(1)
    as_logarithms = told(scattered(decades), XY, goal=goal).ask(1)
    assert as_measured[["x", "y"]].equals(as_logarithms[["x", "y"]])
    assert np.log10(as_measured["R_pred"][0]) == pytest.approx(as_logarithms["R_pred"][0], abs=0.1)


def test_results_that_merely_come_near_zero_stay_on_a_linear_scale():
    rows = scattered(lambda x, y: (1 + y / 100) * np.cos(np.pi / 2 * min(x / 70, 1)))  # Down to 1e-16.
    assert not told(rows, XY).state().surrogate.models["R"].scale.logarithmic


@pytest.mark.parametrize("setting", [{"values": [0, 0.02, 0.06, 0.2, 0.6, 2, 20]}, {"range": [0, 20]}])
def test_levels_over_decades_are_interpolated_on_a_log_scale(setting):
    rows = [
        {"dose": dose, "y": y, "R": 50 - 6 * np.log10(dose / 0.2) ** 2 + y / 10}
        for dose in (0.02, 0.2, 2, 20)
        for y in (0, 50, 100)
    ]
    campaign = told(rows, {"dose": setting, "y": XY["y"]})
    assert campaign.predict([{"dose": 0.06, "y": 50}])["R_pred"][0] == pytest.approx(53.4, abs=1.5)


@pytest.mark.parametrize(
    ("target", "offset", "slope", "expected"),
    [
        ({"unit": "%"}, 10, 2, 100),
        ({"unit": "%"}, 90, -2, 0),
        ({}, 90, -2, 0),
        ({"unit": "%"}, 50, 2, 250),
        ({"unit": "°C"}, 90, -2, -110),
    ],
)
def test_nothing_impossible_is_predicted_until_a_result_shows_it_possible(target, offset, slope, expected):
    campaign = told([{"x": x, "R": offset + slope * x} for x in range(0, 41, 4)], {"x": XY["x"]}, **target)
    assert campaign.predict([{"x": 100}])["R_pred"][0] == pytest.approx(expected, rel=0.2)
    draws = campaign.model().sample([{"x": 100}], 100)["R"]
    assert expected not in (0, 100) or (draws.min() >= 0 and draws.max() <= 100)
