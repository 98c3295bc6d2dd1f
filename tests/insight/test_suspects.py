import json
import subprocess
import sys
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from insight.simulated import SPEC, hill, simulated, text_of, told
from typer.testing import CliRunner

import nextbatch as nb
from nextbatch.cli.app import app
from nextbatch.insight import suspects as judging

RECIPE = {"a": 2.0, "b": 4.0, "c": 6.0}
RIGHT = hill(**RECIPE)


def slipped(factor=10, path=None, **spec):
    campaign = told([*simulated(), RECIPE | {"y": RIGHT * factor}], path, **spec)
    return campaign, list(campaign.state().experiments)[-1]


def suspects(campaign):
    return [suspect["id"] for suspect in campaign.review()["suspects"]]


def best(campaign, **options):
    return campaign.status(**options)["best_measured"][0]


@pytest.mark.parametrize("goal", ["max", "min"])
@pytest.mark.parametrize("factor", [10, 0.1, 1000, -1])
def test_a_slip_is_pointed_out_with_what_was_meant(factor, goal):
    campaign, id = slipped(factor, targets={"y": {"goal": goal}})
    [suspect] = campaign.review()["suspects"]
    assert (suspect["id"], suspect["perhaps"]) == (id, pytest.approx(RIGHT))
    assert id not in (best(campaign)["id"], campaign.review()["best_predicted"][0]["id"])
    campaign.correct(id, {"y": RIGHT})
    assert not suspects(campaign)


def test_a_slip_within_the_range_of_the_table_is_found_by_its_neighbours():
    rows = simulated(lambda a, b, c: 20 + 3 * a**2 + b, 60)
    least = min(rows, key=lambda row: row["y"])
    least["y"] *= 10
    assert least["y"] < max(row["y"] for row in rows)
    assert [suspect["value"] for suspect in told(rows).review()["suspects"]] == [least["y"]]


def test_how_wrong_a_suspect_is_moves_no_prediction_or_proposal_and_needs_no_review():
    (one, _), (other, _) = slipped(10), slipped(1000)
    assert one.predict([RECIPE])["y_pred"][0] == pytest.approx(RIGHT, abs=1)
    batches = [campaign.ask(3) for campaign in (one, other)]
    pd.testing.assert_frame_equal(*(batch[[*"abc", "y_pred", "y_sd"]] for batch in batches))
    assert (
        "Possible typing error" in batches[0].attrs["notes"][0] and "repeat" in batches[0].attrs["notes"][1]
    )


def test_a_suspect_is_set_apart_before_and_after_the_review():
    campaign, id = slipped()
    for refresh, why in ((False, "not yet reviewed"), (True, "typing error")):
        status = campaign.status(refresh=refresh)
        [apart] = status["set_apart"]
        assert apart["id"] == id and why in apart["why"]
        assert status["best_measured"][0]["y"] == status["growth"][-1]["best"] < 110


def test_only_the_mistyped_result_of_a_row_is_held_back():
    rows = [row | {"z": row["c"]} for row in [*simulated(), RECIPE | {"y": RIGHT * 10}]]
    history = told(rows, targets=SPEC["targets"] | {"z": {"goal": "min"}}).state().screened.history
    assert np.isnan(history.results).tolist() == [[False, False]] * 30 + [[True, False]]


def test_confirming_takes_one_step_lasts_and_can_be_undone(tmp_path):
    campaign, id = slipped(path=tmp_path / "c.nb")
    receipt = campaign.confirm(id)
    reopened = nb.Campaign.open(campaign.path)
    assert best(reopened, refresh=False)["id"] == best(reopened)["id"] == id and not suspects(reopened)
    assert reopened.predict([RECIPE])["y_pred"][0] > 2 * RIGHT
    assert reopened.log(id)[-1]["changed"][0]["cells"][0]["name"] == "confirmed y"
    assert campaign.confirm(id).event is None
    campaign.undo(receipt.event)
    assert suspects(campaign) == [id]


def test_a_confirmation_is_of_the_value_and_outlasts_other_edits():
    campaign, id = slipped()
    campaign.confirm(id)
    campaign.correct(id, {"note": "checked twice"})
    assert not suspects(campaign)
    correction = campaign.correct(id, {"y": RIGHT * 100})
    assert suspects(campaign) == [id]
    campaign.undo(correction.event)
    assert not suspects(campaign)


def test_only_a_result_can_be_confirmed():
    campaign, id = slipped()
    with pytest.raises(nb.InputError, match="no measured number"):
        campaign.confirm([id, campaign.ask(1)["id"][0]])
    assert suspects(campaign) == [id]


@pytest.mark.parametrize(("again", "cleared"), [(9.5, True), (1, False)])
def test_a_repeat_settles_it(again, cleared):
    campaign, id = slipped()
    campaign.tell([{"id": campaign.ask(1, repeat=id)["id"][0], "y": RIGHT * again}])
    assert suspects(campaign) == ([] if cleared else [id])
    assert (best(campaign)["id"] == id) == cleared


def test_what_a_closed_loop_measured_is_never_a_suspect(tmp_path):
    told(simulated(), tmp_path / "c.nb").close()
    nb.optimize(lambda design: 1000.0, SPEC, budget=31, path=tmp_path / "c.nb")
    campaign = nb.Campaign.open(tmp_path / "c.nb")
    assert best(campaign, refresh=False)["y"] == 1000 and not suspects(campaign)


@pytest.mark.parametrize("goal", ["max", "min"])
@pytest.mark.parametrize("count", [12, 30])
@pytest.mark.parametrize("seed", range(3))
def test_results_over_decades_are_not_typing_errors(seed, count, goal):
    rows = simulated(lambda a, b, c: float(f"{10 ** ((a - 3) ** 2 / 8 + b / 4 - 4):.3g}"), count, seed=seed)
    assert not told(rows, targets={"y": {"goal": goal}}).state().screened.suspects


def test_the_records_of_a_search_that_climbs_a_sharp_peak_are_not_typing_errors():
    campaign = nb.Campaign.create(SPEC)
    for _ in range(8):
        for row in campaign.propose(4).rows:
            squares = sum((row[name] - 7) ** 2 for name in "abc")
            campaign.tell([{"id": row["id"], "y": round(1000 / (1 + squares), 1)}])
        assert not campaign.state().screened.suspects
    assert best(campaign, refresh=False)["y"] > 500


def test_a_bound_and_related_work_are_not_typing_errors():
    rows = [row | {"Lab": "ours"} for row in simulated()]
    rows += [RECIPE | {"Lab": "ours", "y": "<1"}, RECIPE | {"Lab": "theirs", "y": 9000}]
    assert not told(rows, settings=SPEC["settings"] | {"Lab": {"fixed": "ours"}}).state().screened.suspects


def test_an_outlier_that_was_believed_costs_later_asks_no_fit():
    campaign, id = slipped()
    campaign.tell(simulated(count=3, seed=1))
    with patch.object(judging, "judge", return_value=[]) as judge:
        for _ in range(2):
            campaign.tell(campaign.ask(1)[["id"]].assign(y=90.0))
    assert judge.call_count == 1 and best(campaign, refresh=False)["id"] == id


def test_the_commands_offer_each_way_out_and_confirm(tmp_path):
    campaign, id = slipped(path=tmp_path / "c.nb")
    shown = CliRunner().invoke(app, ["status", str(campaign.path), "--refresh"]).output
    assert all(words in shown for words in ("Set apart", "nextbatch confirm", f"y={RIGHT:g}", "--repeat"))
    assert CliRunner().invoke(app, ["confirm", str(campaign.path), id]).exit_code == 0
    assert best(campaign, refresh=False)["id"] == id and "typing" not in text_of(campaign.review())


def test_status_keeps_out_a_suspect_and_a_forbidden_row_with_no_model_loaded(tmp_path):
    campaign, _ = slipped(path=tmp_path / "c.nb", rules=["a * b <= 50"])
    campaign.tell([{"a": 6, "b": 10, "c": 0, "y": hill(6, 10, 0)}])
    program = (
        "import json, sys, nextbatch\n"
        "status = nextbatch.Campaign.open(sys.argv[1]).status(refresh=False)\n"
        "print(json.dumps([status, [name for name in ('scipy', 'numba') if name in sys.modules]]))"
    )
    status, loaded = json.loads(subprocess.check_output([sys.executable, "-c", program, campaign.path]))
    assert not loaded and status["best_measured"][0]["y"] < hill(6, 10, 0)
    assert {RIGHT * 10, hill(6, 10, 0)} <= {row["y"] for row in status["set_apart"]}
