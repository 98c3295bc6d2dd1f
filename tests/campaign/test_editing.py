import numpy as np
import pytest

import nextbatch as nb
from nextbatch.data.history import History


def statuses(campaign):
    return campaign.experiments()["status"].tolist()


def test_set_aside_and_brought_back(campaign, row):
    done, failed = (entry["id"] for entry in campaign.tell([row(10, 5), row(20, "failed")]).added)
    pending = campaign.ask(1)["id"][0]
    campaign.exclude([done, failed], note="wrong furnace")
    campaign.cancel(pending)
    campaign.tell([row(10, 5), row(20, "failed")])
    assert statuses(campaign) == ["excluded", "excluded", "cancelled"]
    assert not campaign.state().history.measured.any()
    campaign.include([done, failed, pending])
    assert statuses(campaign) == ["done", "failed", "pending"]
    with pytest.raises(nb.InputError, match="`exclude` it"):
        campaign.cancel([pending, done])
    assert statuses(campaign) == ["done", "failed", "pending"]


@pytest.mark.parametrize("later", [{"hardness": ">500"}, {"status": "failed"}])
def test_undo_does_not_take_a_later_bound_or_failure_with_it(campaign, row, later):
    imported = campaign.tell([row(10, None)])
    campaign.tell([{"id": imported.added[0]["id"], **later}])
    with pytest.raises(nb.InputError, match="would be lost"):
        campaign.undo(imported.event)


@pytest.mark.parametrize("status", ["failed", "excluded"])
def test_an_old_sheets_status_does_not_take_back_a_correction(campaign, status):
    id = campaign.ask(1)["id"][0]
    sheet = [{"id": id, "status": status}]
    campaign.tell(sheet)
    campaign.include(id)
    campaign.correct(id, {"hardness": 300})
    assert f"status = {status}" in campaign.tell(sheet).notes[-1]
    assert statuses(campaign) == ["done"]
    campaign.tell(sheet, changed="correct")
    assert statuses(campaign) == [status]


def test_a_closed_campaign_says_so(campaign):
    campaign.close()
    with pytest.raises(nb.InputError, match="closed"):
        campaign.experiments()


def test_a_result_for_a_cancelled_design_counts(campaign):
    id = campaign.ask(1)["id"][0]
    campaign.cancel(id)
    campaign.tell([{"id": id, "hardness": 5}])
    assert statuses(campaign) == ["done"]


def test_correct_erases_a_result_and_refuses_nonsense(campaign, row):
    campaign.tell([row(10, 5, id="S1")])
    for values, cause in [
        ({"hardnes": 1}, "Did you mean"),
        ({"T": ""}, "needs a value"),
        ({"hardness": "x"}, "x"),
    ]:
        with pytest.raises(nb.InputError, match=cause):
            campaign.correct("S1", values)
    campaign.correct("S1", {"hardness": None})
    assert statuses(campaign) == ["pending"]


def test_undo_takes_back_an_import_which_can_then_be_told_again(campaign, row):
    id = campaign.ask(1)["id"][0]
    before = campaign.table()
    table = [{"id": id, "hardness": 5, "T": 512}, row(10, 6)]
    added = campaign.tell(table).added[0]["id"]
    assert campaign.undo().removed == [added]
    assert campaign.table() == before
    with pytest.raises(nb.InputError, match="no import to undo"):
        campaign.undo()
    assert campaign.tell(table).added[0]["id"] != added
    assert campaign.experiments()["hardness"].tolist() == [5, 6]


def test_undo_loses_no_later_result(campaign, row):
    id = campaign.ask(1)["id"][0]
    first = campaign.tell([{"id": id, "hardness": 5}, row(10, 6)])
    campaign.tell([{"id": id, "density": 7}])
    later = campaign.correct(first.added[0]["id"], {"density": 8})
    with pytest.raises(nb.InputError, match=f"First undo event {later.event}"):
        campaign.undo(first.event)
    campaign.undo(later.event)
    campaign.undo(first.event)
    (left,) = campaign.table().rows
    assert (left["status"], left["hardness"], left["density"]) == ("done", None, 7)


def test_the_patched_history_equals_one_made_afresh(campaign, row):
    ids = [entry["id"] for entry in campaign.tell([row(a, a) for a in range(12)]).added]
    asked = campaign.propose(1, explained=False).rows[0]
    steps = [
        lambda: campaign.correct(asked["id"], {"T": 512}),
        lambda: campaign.exclude(ids[3]),
        lambda: campaign.tell([row(50, "7 ± 1")]),
        lambda: campaign.correct(asked["id"], {"T": asked["T"]}),
        campaign.undo,
    ]
    for step in steps:
        step()
        state = campaign.state()
        np.testing.assert_equal(
            vars(state.history), vars(History.of(state.spec, [*state.experiments.values()]))
        )


def test_narrowed_bounds_bind_the_next_ask_while_old_rows_and_scales_stay(spec, row):
    spec |= {"strategy": "bo"}
    spec["targets"] = {name: {"goal": "max", "weight": 1} for name in ("hardness", "density")}
    campaign = nb.Campaign.create(spec)
    campaign.tell([row(a, a, density=a % 7) for a in range(10, 90, 10)])
    campaign.ask(1)
    scales = campaign.status(refresh=False)["scales"]
    spec["mixtures"]["blend"]["parts"]["A"] = [0, 5]
    del spec["seed"]
    campaign.change_spec(spec)
    campaign.tell([row(85, 900, density=1)])
    assert (campaign.ask(3)["A"] <= 5).all()
    status = campaign.status()
    assert (status["seed"], status["scales"], status["review"]["out_of_bounds"]) == (1, scales, 9)
    assert campaign.state().history.measured.sum() == 9


def test_new_variables_get_their_earlier_values(campaign, spec, row):
    campaign.tell([row(10, 5)])
    spec["mixtures"]["blend"]["parts"]["D"] = [0, 10]
    spec["settings"] |= {"gas": {"choices": ["air", "argon"]}, "hours": {"range": [1, 9]}}
    with pytest.raises(nb.InputError, match="gas is new"):
        campaign.change_spec(spec)
    campaign.change_spec(spec, earlier={"gas": "air", "hours": "unknown"})
    assert campaign.table().rows[0].items() >= {"D": 0, "gas": "air", "hours": None}.items()
    assert not campaign.tell([row(10, 5, D=0, gas="air", hours=2)]).added
    assert campaign.table().rows[0]["hours"] == 2


@pytest.mark.parametrize(
    ("section", "entry", "cause"),
    [
        ("settings", {"T": {"range": [0, 600], "unit": "°C"}}, "T is stored in K"),
        ("settings", {"T": {"choices": ["hot"]}}, "T is stored"),
        ("mixtures", {"blend": {"parts": {"B": [0, 100], "C": [0, 100]}}}, "contains A"),
        ("rules", ["A >= 200"], "A >= 200"),
    ],
)
def test_a_spec_that_would_change_what_stored_numbers_mean_is_refused(
    campaign, spec, row, section, entry, cause
):
    campaign.tell([row(10, 5)])
    before = campaign.spec
    with pytest.raises(nb.InputError, match=cause):
        campaign.change_spec(spec | {section: entry})
    assert campaign.spec == before
