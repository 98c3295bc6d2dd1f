"""Campaigns whose targets have efforts, through the interfaces that users have."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nextbatch as nb
from nextbatch.campaign.loop.command import run_command
from nextbatch.errors import InputError
from nextbatch.study.backtest import backtest

SETTINGS = {name: {"range": [0, 1], "step": 0.05} for name in "ab"}
TARGETS = {"slow": {"goal": "max", "effort": 20}, "quick": {"effort": 1}}


def spec_with(targets=None, **more):
    return {"seed": 1, "settings": SETTINGS, "targets": TARGETS | (targets or {})} | more


def truth(design):
    """Part of the costly result shows in the cheap one, and cannot be told from the recipe."""
    a, b = design["a"], design["b"]
    slow = 10 - 8 * (a - 0.7) ** 2 - 6 * (b - 0.3) ** 2 + np.sin(997 * a + 1231 * b)
    return {"slow": slow, "quick": slow / 4 + 0.02 * np.cos(511 * a), "slump": 10 * a, "extra": b}


def answer(design):
    return float(truth(design)[design["measure"]])


def tell(campaign, batch):
    campaign.tell([{"id": row["id"], row["measure"]: answer(row)} for row in batch.to_dict("records")])


@pytest.fixture
def candidates():
    return pd.DataFrame(np.random.default_rng(0).random((40, 2)).round(3), columns=["a", "b"])


@pytest.fixture
def screened(candidates, tmp_path):
    """A campaign file in which every candidate has had the cheap test."""
    campaign = nb.Campaign.create(spec_with(budget=200), tmp_path / "c.nb")
    campaign.tell([row | {"quick": truth(row)["quick"]} for row in candidates.to_dict("records")])
    return campaign


def test_a_campaign_opens_with_cheap_tests_and_none_counts_as_the_best():
    campaign = nb.Campaign.create(spec_with(budget=100))
    batch = campaign.ask(6)
    assert batch["measure"].tolist() == ["quick"] * 6
    tell(campaign, batch)
    status = campaign.status()
    assert status["best_measured"] == []
    assert {key: status["effort"][key] for key in ("spent", "pending", "left")} == {
        "spent": 6,
        "pending": 0,
        "left": 94,
    }


def test_a_follow_up_repeats_the_id_and_recipe_of_the_best_cheap_result(screened, candidates):
    before = screened.experiments().set_index("id")
    [row] = screened.ask(1, candidates=candidates).to_dict("records")
    assert (row["id"], row["measure"]) == (before["quick"].idxmax(), "slow")
    assert (row["a"], row["b"]) == tuple(before.loc[row["id"], ["a", "b"]])
    with nb.Campaign.open(screened.path) as reopened:
        assert reopened.status(refresh=False)["pending"] == [row["id"]]
        assert [each["measure"] for each in reopened.pending().rows] == ["slow"]
        assert reopened.status(refresh=False)["effort"]["pending"] == 20
        assert row["id"] not in set(reopened.ask(3, candidates=candidates)["id"])


def test_a_follow_up_is_told_through_its_sheet(screened, candidates, tmp_path):
    screened.propose(2, candidates=candidates).write(path := tmp_path / "batch.csv")
    sheet = pd.read_csv(path).assign(slow=[11.5, None])
    sheet.to_csv(path, index=False)
    screened.tell(path)
    status = screened.status()
    assert status["experiments"] == 40 and status["pending"] == [sheet["id"][1]]
    assert status["best_measured"][0]["slow"] == 11.5 and status["best_measured"][0]["quick"] > 0
    assert status["effort"]["spent"] == 60
    screened.undo()
    assert screened.status(refresh=False)["pending"] == sorted(sheet["id"])


@pytest.mark.parametrize("by_sheet", [False, True])
def test_cancelling_a_follow_up_keeps_the_earlier_result(screened, candidates, by_sheet):
    [id] = screened.ask(1, candidates=candidates)["id"]
    before = screened.experiments()[["id", "status", "quick"]]
    screened.tell([{"id": id, "status": "cancelled"}]) if by_sheet else screened.cancel(id)
    assert screened.experiments()[["id", "status", "quick"]].equals(before)
    assert screened.pending().rows == []
    assert id not in set(screened.ask(2, candidates=candidates)["id"])
    screened.include(id)
    assert id in screened.status(refresh=False)["pending"]


def test_a_result_told_during_the_ask_is_not_overwritten_by_its_follow_up(screened, candidates):
    best = screened.experiments().set_index("id")["quick"].idxmax()
    batch = screened.ask(
        1, candidates=candidates, progress=lambda *_: screened.tell([{"id": best, "slow": 9}])
    )
    assert screened.state().experiments[best].results["slow"] == 9
    assert batch["id"].item() != best


def test_a_renamed_test_is_still_awaited(screened, candidates):
    [id] = screened.ask(1, candidates=candidates)["id"]
    spec = spec_with(budget=200) | {"targets": {"final": TARGETS["slow"], "quick": TARGETS["quick"]}}
    screened.change_spec(spec, renamed={"slow": "final"})
    screened.tell([{"id": id, "final": 9}])
    assert screened.pending().rows == []


@pytest.mark.parametrize("effort", [1, 7.5, 45, 130])
def test_a_batch_fills_its_effort_and_never_passes_it(screened, effort):
    for campaign in screened, nb.Campaign.create(spec_with()):
        batch = campaign.ask(effort=effort, explained=False)
        assert effort - 1 < batch["measure"].map({"quick": 1, "slow": 20}).sum() <= effort
        assert batch["id"].is_unique and not batch.duplicated(["a", "b"]).any()


def test_follow_ups_obey_pins_and_a_repeat_takes_the_costly_test(screened):
    control = next(iter(screened.state().experiments.values()))
    batch = screened.ask(effort=70, fix={"a": control.design["a"]}, repeat=control.id)
    assert len(batch) > 1 and (batch["a"] == control.design["a"]).all()
    assert batch["measure"].iloc[-1] == "slow"
    assert batch["measure"].map({"quick": 1, "slow": 20}).sum() <= 70


def test_rows_of_one_recipe_share_their_tests(candidates):
    campaign, rows = nb.Campaign.create(spec_with()), candidates[:6].to_dict("records")
    campaign.tell([row | {name: truth(row)[name]} for row in rows for name in ("quick", "slow")])
    batch = campaign.ask(3, candidates=candidates[:6])
    assert batch.empty and "No candidate" in batch.attrs["notes"][-1]


@pytest.mark.parametrize(("goal", "sign"), [("min", 1), ("max", -1)], ids=["min", "falls as the goal rises"])
def test_the_closed_loop_keeps_its_budget_and_finds_a_top_recipe(goal, sign):
    def function(design):
        return answer(design) * (-1 if goal == "min" else sign if design["measure"] == "quick" else 1)

    campaign = nb.optimize(function, spec_with({"slow": {"goal": goal, "effort": 20}}), budget=180)
    status, grid = campaign.status(refresh=False), np.linspace(0, 1, 21)
    assert 160 < status["effort"]["spent"] <= 180 and not status["pending"]
    everything = [truth({"a": a, "b": b})["slow"] for a in grid for b in grid]
    assert abs(status["best_measured"][0]["slow"]) >= np.quantile(everything, 0.98)


def test_a_useless_cheap_test_gets_less_than_half_of_the_effort():
    rng = np.random.default_rng(0)
    campaign = nb.optimize(
        lambda d: answer(d) if d["measure"] == "slow" else rng.normal(), spec_with(), budget=240
    )
    assert campaign.status(refresh=False)["effort"]["tests"]["slow"]["done"] > 6


def test_workers_side_by_side_keep_the_budget():
    with ThreadPoolExecutor(3) as pool:
        effort = nb.optimize(answer, spec_with(), 110.5, 3, executor=pool).status(refresh=False)["effort"]
    assert 90.5 < effort["spent"] <= 110.5 and effort["pending"] == 0


def test_a_command_is_told_what_to_measure_and_a_crash_keeps_the_cheap_result(screened, candidates, tmp_path):
    first, second = screened.ask(2, candidates=candidates)["id"]
    script = tmp_path / "test.py"
    script.write_text(
        f"import json, os, sys\nassert os.environ['NEXTBATCH_ID'] != {json.dumps(first)}\n"
        "print({'slow': 7, 'quick': 2}[json.load(sys.stdin)['measure']])"
    )
    run_command(screened, f"{sys.executable} {script}", 60)
    experiments = screened.state().experiments
    assert experiments[first].crash and list(experiments[first].results) == ["quick"]
    assert experiments[second].results["slow"] == 7 and screened.pending().rows == []


@pytest.mark.parametrize(
    "targets",
    [
        {"extra": {"effort": 3}},
        {"extra": {"goal": "min", "test": "slow"}},
        {"extra": {"at_most": 0.8}},
        {"slump": {"at_most": 5, "effort": 2}},
        {"slow": {"goal": 8.0, "effort": 20}},
        {"slow": {"at_least": 10, "effort": 20}},
        {"slow": {"at_least": 9, "effort": 20}, "a": {"goal": "min"}},
        {"slow": {"effort": 20}, "merit": {"goal": "max"}},
        {"quick": {"effort": 20}},
    ],
    ids=[
        "two cheap",
        "pareto",
        "no test named",
        "a cheap limit",
        "aim",
        "limit",
        "exact goal",
        "computed",
        "none cheap",
    ],
)
def test_every_kind_of_goal_gets_a_recipe_that_counts(targets):
    spec = spec_with(targets, computed={"merit": "slow * (1 + b)"})
    campaign = nb.Campaign.create(spec)
    tests = campaign.spec.tests
    for _ in range(5):
        rows = campaign.ask(effort=45).to_dict("records")
        told = [{name: truth(row)[name] for name in tests.by_name[row["measure"]].targets} for row in rows]
        campaign.tell([results | {"id": row["id"]} for row, results in zip(rows, told, strict=True)])
    status = campaign.status()
    assert status["best_measured"] and status["effort"]["tests"]["slow"]["done"] >= 3


def test_stopping_looks_as_far_ahead_as_the_effort_reaches(screened, candidates):
    tell(screened, screened.ask(5, candidates=candidates))
    assert screened.review()["stopping"]["remaining"] == (200 - 40 - 5 * 20) // 20


def test_a_backtest_counts_effort_and_shows_what_cheap_tests_save():
    table = pd.DataFrame(np.random.default_rng(1).random((100, 2)).round(3), columns=["a", "b"])
    table = table.assign(**{name: truth(table)[name] for name in TARGETS})
    found = backtest(spec_with(), table, runs=2, batch=4)
    needed = {row["strategy"]: row["median"] for row in found.rows if row["milestone"] == "the best"}
    assert needed["auto"] < needed["auto, no cheap tests"] and needed["random"] % 20 == 0


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        (spec_with({"quick": {"effort": 0}}), "quick.effort"),
        (spec_with({"extra": {"test": "slov"}}), "Did you mean 'slow'"),
        (spec_with({"extra": {"test": "slow", "effort": 2}}), "not both"),
        (spec_with({"a": {"goal": "min", "effort": 2}}), "nobody measures it"),
        (spec_with({"measure": {}}), "column 'measure'"),
        (spec_with(budget=2.5) | {"targets": {"y": {"goal": "max"}}}, "whole number"),
    ],
)
def test_a_spec_that_misstates_its_tests_is_refused_by_name(spec, cause):
    with pytest.raises(InputError, match=cause):
        nb.Campaign.create(spec)


@pytest.mark.parametrize(("effort", "cause"), [(0.5, "buys no test"), (-1, "above 0"), (np.nan, "above 0")])
def test_an_effort_that_buys_nothing_is_refused(effort, cause):
    with pytest.raises(InputError, match=cause):
        nb.Campaign.create(spec_with()).ask(effort=effort)
    with pytest.raises(InputError, match="No target has an `effort`"):
        nb.Campaign.create(spec_with() | {"targets": {"y": {"goal": "max"}}}).ask(effort=5)


def test_the_manuals_example_finds_the_strongest_mix():
    page = (Path(__file__).parents[2] / "docs" / "cheap-tests.md").read_text("utf-8")
    exec(page.split("```python")[1].split("```")[0], names := {})
    assert names["status"]["effort"]["spent"] <= 132
    assert names["status"]["best_measured"][0]["Strength_28d"] > 69
