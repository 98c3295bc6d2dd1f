"""Mistakes that people make at the bench, and that must each have a way back."""

import pytest

import nextbatch as nb
from nextbatch.campaign import Overtaken
from nextbatch.spec.file import spec_dict

SPEC = {
    "seed": 1,
    "strategy": "random",
    "mixtures": {"alloy": {"unit": "at%", "step": 1, "parts": {"Fe": [0, 100], "Ni": [0, 100]}}},
    "targets": {"YS": {"goal": "max", "unit": "MPa"}},
}
SHEET = "Fe (at%),Ni (at%),YS (MPa)\n10,90,559\n50,50,300\n80,20,410\n"


@pytest.fixture
def sheet(tmp_path):
    (path := tmp_path / "mine.csv").write_text(SHEET)
    return path


@pytest.fixture(params=["memory", "file"])
def campaign(request, tmp_path, sheet):
    with nb.Campaign.create(SPEC, tmp_path / "lab.nb" if request.param == "file" else None) as made:
        made.tell(sheet)
        yield made


def first(campaign):
    return next(iter(campaign.state().experiments.values()))


def test_a_change_decided_on_an_older_revision_is_refused(campaign):
    id, revision = first(campaign).id, campaign.state().event.number
    with campaign.at(revision):
        campaign.correct(id, {"YS": 1})
    with pytest.raises(Overtaken), campaign.at(revision):
        campaign.correct(id, {"YS": 2})
    assert first(campaign).results == {"YS": 1}


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (0, 2, 1), (1, 2, 0), (2, 0, 1), (2, 1, 0)])
def test_undoing_every_correction_in_any_order_gives_the_first_value(campaign, order):
    events = [campaign.correct(first(campaign).id, {"YS": value}).event for value in (111, 222, 333)]
    for place in order:
        campaign.undo(events[place])
    assert first(campaign).results == {"YS": 559}


def test_a_failure_a_deviation_and_a_note_can_each_be_put_right(campaign):
    (id,) = campaign.ask(1).id
    campaign.tell([{"id": id, "YS": "failed", "note": "cracked"}])
    campaign.include(id)
    assert campaign.state().experiments[id].status == "pending"
    campaign.tell([{"id": id, "YS": "345 ± 14", "note": "polished again"}])
    campaign.correct(id, {"YS": 345})
    row = campaign.state().experiments[id]
    assert (row.results, row.noise, row.note) == ({"YS": 345}, {}, "cracked; polished again")
    campaign.correct(id, {"note": "cracked"})
    assert campaign.state().experiments[id].note == "cracked"


def test_values_history_and_old_sheets_follow_a_new_name(campaign, sheet, tmp_path):
    correction = campaign.correct(first(campaign).id, {"YS": 560})
    batch = campaign.propose(1)
    batch.rows[0] |= {"YS": 400}
    batch.write(tmp_path / "batch.csv")
    alloy = SPEC["mixtures"]["alloy"] | {"parts": {"Fe": [0, 100], "Co": [0, 100]}}
    new = SPEC | {"mixtures": {"alloy": alloy}, "targets": {"Yield strength": SPEC["targets"]["YS"]}}
    campaign.change_spec(new, renamed={"YS": "Yield strength", "Ni": "Co"})
    assert campaign.pending().rows[0]["Yield strength_pred"] == batch.rows[0]["YS_pred"]
    again = campaign.tell(sheet)
    assert not again.added and not again.changed
    campaign.tell(tmp_path / "batch.csv")
    campaign.undo(correction.event)
    for reading in (campaign, nb.Campaign.open(campaign.path) if campaign.path else campaign):
        record = reading.experiments()
        assert list(record["Yield strength"]) == [559, 300, 410, 400] and list(record.Co[:3]) == [90, 50, 20]
        assert "Yield strength_noise" not in record


def test_a_renaming_never_mixes_two_sets_of_values(campaign):
    with pytest.raises(nb.InputError, match="other values"):
        campaign.change_spec(SPEC, renamed={"Fe": "Ni"})
    campaign.change_spec(SPEC, renamed={"Fe": "Ni", "Ni": "Fe"})
    assert first(campaign).design == {"Ni": 10, "Fe": 90}


def test_an_earlier_value_is_read_as_meant_and_can_be_corrected(campaign):
    def moulds():
        return [row.design.get("Mould") for row in campaign.state().experiments.values()]

    new = spec_dict(campaign.spec) | {"settings": {"Mould": {"choices": ["Cu", "sand"]}}}
    campaign.change_spec(new, earlier={"Mould": '"cu"'})
    assert moulds() == ["Cu"] * 3
    campaign.tell([{"Fe": 30, "Ni": 70, "Mould": "Cu", "YS": 1}])
    campaign.change_spec(new, earlier={"Mould": "Unknown"})
    assert moulds() == [None, None, None, "Cu"]
    campaign.correct(first(campaign).id, {"Mould": "Cu"})
    campaign.change_spec(new, earlier={"Mould": "sand"})
    assert moulds() == ["Cu", "sand", "sand", "Cu"]


def test_ones_own_recipe_is_a_new_pending_design_even_if_measured_before(campaign):
    added = campaign.add([{"Fe": 10, "Ni": 90}])
    (row,) = campaign.pending().rows
    assert (row["id"], row["Fe"], row["proposed_by"]) == (added.added[0]["id"], 10, "user") and row["YS_pred"]
    campaign.undo(added.event)
    assert not campaign.pending().rows


def test_grams_as_weighed_give_the_amounts_and_a_new_prediction(campaign):
    id = campaign.add([{"Fe": 50, "Ni": 50}]).added[0]["id"]
    planned = campaign.pending().rows[0]
    for iron in (52, 55):
        change = campaign.correct(id, {"Fe (g)": iron * 0.055845, "Ni (g)": (100 - iron) * 0.058693})
        (row,) = campaign.pending().rows
        assert row["Fe"] == pytest.approx(iron, abs=0.001)
        assert row["YS_pred"] == campaign.predictions([{"id": id}]).rows[0]["YS_pred"] != planned["YS_pred"]
    campaign.undo(change.event)
    campaign.undo(change.event - 1)
    assert campaign.pending().rows == [planned]
    with pytest.raises(nb.InputError, match="blank"):
        campaign.correct(id, {"Fe (g)": 3})


def test_candidates_follow_a_new_name(campaign):
    campaign.tell([{"Fe": 33, "Ni": 67}], blank="candidates")
    alloy = SPEC["mixtures"]["alloy"] | {"parts": {"Fe": [0, 100], "Co": [0, 100]}}
    campaign.change_spec(SPEC | {"mixtures": {"alloy": alloy}}, renamed={"Ni": "Co"})
    assert list(campaign.ask(1).Co) == [67]
