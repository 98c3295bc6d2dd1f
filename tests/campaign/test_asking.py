import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import pytest
from specs import box

import nextbatch as nb
from nextbatch.strategies.registry import STRATEGIES, strategy_named

# Enough training to leave weights in the memory.
BRIEF = {"first_updates": 10, "updates": 2, "episodes": 2, "most_episodes": 2, "random_steps": 8}
BRIEF |= {"hidden": [8], "batch_size": 8, "samples": 16, "iterations": 3}
SQUARE = {"seed": 1, "strategy": "bo", "settings": box(2), "targets": {"y": {"goal": "max"}}}
START = [{"x0": a / 7, "x1": a * 3 % 7 / 7, "y": -abs(a - 3.2)} for a in range(8)]


def designs(table):
    return [(row["x0"], row["x1"]) for row in table.rows]


@pytest.mark.parametrize("strategy", [*STRATEGIES, "random:9, bo:3, dqn"])
def test_a_campaign_reopened_before_every_ask_proposes_what_an_unbroken_one_does(strategy, tmp_path):
    options = {
        name: {key: value for key, value in BRIEF.items() if key in strategy_named(name).Options.model_fields}
        for name in STRATEGIES
    }
    spec = SQUARE | {"strategy": strategy, "options": options}
    unbroken, path = nb.Campaign.create(spec), tmp_path / "c.nb"
    unbroken.tell(START)
    nb.Campaign.create(spec, path).tell(START)
    for round in range(4):
        if round == 1:  # None of these may leave a trace in what is proposed.
            unbroken.predict(START)
            unbroken.status()
            unbroken.propose(1, dry_run=True)
        with nb.Campaign.open(path) as reopened:
            batches = [(campaign, campaign.propose(2, explained=False)) for campaign in (unbroken, reopened)]
            assert designs(batches[0][1]) == designs(batches[1][1])
            for campaign, batch in batches:
                campaign.tell([{"id": row["id"], "y": row["x0"] - row["x1"] ** 2} for row in batch.rows])
    np.testing.assert_equal(nb.Campaign.open(path).state().memory, unbroken.state().memory)


def test_a_dry_run_shows_the_next_batch_without_ids():
    campaign = nb.Campaign.create(SQUARE)
    campaign.tell(START)
    preview = campaign.propose(2, dry_run=True)
    assert [row["id"] for row in preview.rows] == [None, None] and not campaign.pending().rows
    batch = campaign.propose(2)
    assert designs(batch) == designs(preview)
    assert campaign.pending().rows == batch.rows


def test_a_small_space_gives_each_design_once_and_then_says_so(caplog):
    settings = {"x0": {"values": [1, 2, 3, 4, 5, 6]}, "x1": {"choices": list("abcd")}}
    campaign = nb.Campaign.create(SQUARE | {"settings": settings})
    asked = [design for _ in range(24) for design in designs(campaign.propose(1))]
    assert len(set(asked)) == 24
    last = campaign.ask(1)
    assert last.empty and "y_pred" in last and "No untried design is left" in caplog.text


def test_controls_candidates_and_the_chance_of_success():
    campaign = nb.Campaign.create(SQUARE)
    first = campaign.tell(START).added[0]["id"]
    batch = campaign.ask(3, repeat=[first], same="x1")
    assert batch["proposed_by"].tolist()[2:] == [f"repeat of {first}"] and "p_success" not in batch
    assert batch["x1"].nunique() == 1 and batch["y_sd"].gt(0).all()
    campaign.fail(batch["id"][0])
    pool = [START[0], {"x0": 0.123, "x1": 0.456}]
    (chosen,) = campaign.propose(2, candidates=pool).rows
    assert (chosen["x0"], chosen["candidate_row"]) == (0.123, 2) and 0 < chosen["p_success"] < 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"n": 0}, "whole number"), ({"fix": {"x0": "hot"}}, "not one"), ({"repeat": ["S9"]}, "no experiment")],
)
def test_a_bad_question_is_refused(options, cause):
    with pytest.raises(nb.InputError, match=cause):
        nb.Campaign.create(SQUARE).ask(**options)


def test_a_tell_succeeds_during_a_slow_ask_which_then_avoids_the_told_design(tmp_path):
    campaign = nb.Campaign.create(SQUARE, tmp_path / "c.nb")
    (coming,) = campaign.propose(1, dry_run=True).rows

    def meanwhile(*_):
        nb.Campaign.open(campaign.path).tell([{"x0": coming["x0"], "x1": coming["x1"], "y": 1}])

    assert designs(campaign.propose(1, progress=meanwhile)) != [(coming["x0"], coming["x1"])]
    assert campaign.experiments()["status"].tolist() == ["done", "pending"]


def ask_four(path):
    return designs(nb.Campaign.open(path).propose(4))


def tell_25(path, offset):
    campaign = nb.Campaign.open(path)
    for index in range(25):
        campaign.tell([{"x0": offset + 2, "x1": index, "y": 1}])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_processes_ask_and_tell_at_once(tmp_path):
    in_turn, path = nb.Campaign.create(SQUARE), tmp_path / "c.nb"
    in_turn.tell(START)
    with nb.Campaign.create(SQUARE, path) as campaign:
        campaign.tell(START)
    expected = [designs(in_turn.propose(4)) for _ in range(4)]
    with ProcessPoolExecutor(4, multiprocessing.get_context("fork")) as pool:
        assert sorted(pool.map(ask_four, [path] * 4)) == sorted(expected)
        tells = [pool.submit(tell_25, path, offset) for offset in range(4)]
        page = nb.Campaign.open(path)
        while not all(tell.done() for tell in tells):
            page.status(refresh=False)
    assert [tell.exception() for tell in tells] == [None] * 4
    assert page.status(refresh=False)["counts"]["done"] == len(START) + 100


@pytest.mark.parametrize("locks", [True, False])
def test_threads_never_get_the_same_design_even_where_locks_do_nothing(locks, monkeypatch):
    campaign = nb.Campaign.create(SQUARE | {"strategy": "random", "settings": box(2, levels=6)})
    if not locks:
        monkeypatch.setattr(campaign.ledger.turns, "to_ask", nullcontext)
    with ThreadPoolExecutor(4) as pool:
        asked = [design for batch in pool.map(campaign.propose, [3] * 12) for design in designs(batch)]
    assert len(set(asked)) == len(asked) == 36


def test_a_recipe_that_the_spec_cannot_describe_is_never_dropped_in_silence():
    mixture = {"unit": "at%", "step": 1, "parts": {"Fe": [0, 100], "Ni": [0, 100]}}
    campaign = nb.Campaign.create({"mixtures": {"alloy": mixture}, "targets": {"y": {"goal": "max"}}})
    campaign.tell([{"Fe": 10, "Ni": 90, "y": 1}, {"Fe": 90, "Ni": 10, "y": 2}])
    recipes = [{"formula": formula} for formula in ("FeNiCo", "FeNi", "Fe3Ni")]
    with pytest.raises(nb.InputError, match="row 1: left out"):
        campaign.predict(recipes)
    assert any("row 1: left out" in note for note in campaign.propose(1, candidates=recipes).notes)
