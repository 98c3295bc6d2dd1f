"""A batch stays near what has been made, until going further has paid. All data is simulated."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import nextbatch as nb

RANGES = {name: {"range": [0, 100], "step": 1} for name in "abcd"}


def told(rows, **spec):
    campaign = nb.Campaign.create({"seed": 2, "settings": RANGES, "targets": {"y": {"goal": "max"}}} | spec)
    campaign.tell(rows)
    return campaign


def rising(row):
    return row["a"] + row["b"] + row["c"] + row["d"]


def in_a_corner(**spec):
    rows = [
        dict(zip("abcd", x, strict=True)) for x in np.random.default_rng(0).integers(0, 26, (25, 4)).tolist()
    ]
    return told([row | {"y": rising(row)} for row in rows], **spec)


def measured(campaign, function):
    batch = campaign.ask(8)
    campaign.tell([{"id": row["id"], "y": function(row)} for _, row in batch.iterrows()])
    return batch


def test_settings_that_move_together_do_so_in_the_batch():
    rng = np.random.default_rng(1)
    a, c, d = rng.uniform(5, 95, (3, 60))
    rows = [
        dict(zip("abcd", x, strict=True))
        for x in np.column_stack([a, 100 - a + rng.normal(0, 2, 60), c, d]).round().tolist()
    ]
    batch = told([row | {"y": rising(row) + rng.normal()} for row in rows]).ask(8)
    near = batch[~batch["extrapolates"]]
    assert len(near) >= 6 and (near["a"] + near["b"]).between(90, 110).all()
    assert pdist(batch[[*"abcd"]]).min() > 3


def test_a_step_is_done_whole_or_not_at_all_even_in_bold_designs():
    rng = np.random.default_rng(1)
    rows = [
        {"a": heat, "b": hold * (heat > 0), "c": c, "d": d, "y": hold * (heat > 0) - heat / 3 + c}
        for heat, hold, c, d in zip(
            [0, 0, 90, 100] * 10, *rng.integers(30, 100, (3, 40)).tolist(), strict=True
        )
    ]
    campaign = told(rows)
    batch = campaign.ask(8, dry_run=True)
    assert ((batch["a"] > 0) == (batch["b"] > 0)).all()
    assert not batch["a"][~batch["extrapolates"]].between(1, 89).any()
    bold = campaign.ask(8, boldness="bold")
    assert (bold["a"][bold["b"] > 0] < 50).any()


@pytest.mark.parametrize(
    ("boldness", "least", "most"), [("cautious", 0, 0), ("balanced", 1, 2), ("bold", 8, 8)]
)
def test_boldness_sets_how_many_designs_extrapolate(boldness, least, most):
    batch = in_a_corner(boldness=boldness).ask(8)
    assert least <= batch["extrapolates"].sum() <= most
    assert (batch[[*"abcd"]][~batch["extrapolates"]] <= 25).all(axis=None)


def test_reach_grows_while_bold_predictions_come_true():
    campaign = in_a_corner()
    bold = [measured(campaign, rising)["extrapolates"].sum() for _ in range(4)]
    assert bold[0] == 2 < bold[1] and campaign.status(refresh=False)["best_measured"][0]["y"] == 400


def test_reach_stays_short_while_bold_designs_fail():
    campaign = in_a_corner()
    bold = [
        measured(campaign, lambda row: "failed" if row["extrapolates"] else rising(row))["extrapolates"].sum()
        for _ in range(3)
    ]
    assert max(bold) <= 2


def test_nothing_holds_back_a_table_that_covers_the_space():
    rows = [
        dict(zip("abcd", x, strict=True)) for x in np.random.default_rng(0).integers(0, 101, (20, 4)).tolist()
    ]
    [row] = told([row | {"y": rising(row)} for row in rows]).propose(1).rows
    assert rising(row) == 400 and row["extrapolates"]


def test_such_a_table_is_left_for_good_after_one_batch():
    rows = [
        dict(zip("abcd", x, strict=True)) for x in np.random.default_rng(0).integers(0, 101, (20, 4)).tolist()
    ]
    campaign = told([row | {"y": rising(row)} for row in rows])
    first = measured(campaign, rising)
    assert 1 <= first["extrapolates"].sum() <= 2 and first[[*"abcd"]].sum(axis=1).max() == 400
    assert "greedy" in set(campaign.ask(8)["proposed_by"])  # The planner takes part only in a free batch.


def test_a_fixed_value_that_was_never_tried_makes_every_design_extrapolate():
    batch = in_a_corner().ask(4, fix={"a": 90})
    assert batch["extrapolates"].all() and (batch["b"] <= 25).sum() >= 3


def test_an_unknown_boldness_is_refused():
    with pytest.raises(nb.InputError, match="Did you mean 'cautious'"):
        in_a_corner().ask(1, boldness="cautios")


def test_no_trace_is_added_of_a_part_that_does_nothing():
    parts = {"A": [0, 100], "B": [0, 100], "C": [0, 100], "X": [0, 10], "Y": [0, 10], "Z": [0, 10]}
    rng = np.random.default_rng(6)
    rows = [
        {
            "A": a,
            "B": b,
            "C": 100 - a - b - x,
            "X": x,
            "Y": 0,
            "Z": 0,
            "y": -abs(a - 30) - abs(b - 20) + rng.normal(),
        }
        for a, b, x in zip(*rng.integers(5, 48, (2, 30)).tolist(), [0, 0, 0.5] * 10, strict=True)
    ]
    batch = told(rows, settings={}, mixtures={"m": {"parts": parts}}).ask(4)
    assert not batch[[*"XYZ"]].stack().between(0.01, 2).any()
