"""Renamed labels, amounts that were typed over, and results that cannot be. All results are simulated."""

import pandas as pd
import pytest

import nextbatch as nb


def spec_with(*bases, name="Base"):
    settings = {name: {"choices": list(bases)}, "T": {"range": [0, 200], "step": 1}}
    settings["Wait"] = {"values": [1, 2], "when": f"{name} == '{bases[0]}'"}
    return {"seed": 1, "settings": settings, "targets": {"Yield": {"goal": "max", "possible": [0, 100]}}}


ROWS = [
    {"Base": base, "T": t, "Wait": wait, "Yield": t / 3}
    for base, wait in (("NaH", 2), ("KOH", None))
    for t in (30, 90, 150)
]


@pytest.fixture
def campaign(tmp_path):
    with nb.Campaign.create(spec_with("NaH", "KOH"), tmp_path / "lab.nb") as made:
        made.tell(ROWS)
        yield made


def test_values_follow_a_renamed_label_and_old_tables_still_fit(campaign):
    campaign.tell([{"Base": "NaH", "T": 11, "Wait": 1}], blank="candidates")
    campaign.change_spec(spec_with("hydride", "KOH"), renamed={"NaH": "hydride"})
    campaign.change_spec(spec_with("H-", "KOH", name="B"), renamed={"hydride": "H-", "Base": "B"})
    with nb.Campaign.open(campaign.path) as reopened:
        for each in (campaign, reopened):
            assert each.experiments()["B"].tolist() == ["H-"] * 3 + ["KOH"] * 3
            assert len(each.tell(ROWS).skipped) == 6
            assert each.state().candidates[0].design["B"] == "H-"
    campaign.tell([{"Base": "nah", "T": 10, "Wait": 1, "Yield": 3}])
    assert campaign.experiments().iloc[-1][["B", "Wait"]].tolist() == ["H-", 1]


def test_a_former_label_that_is_listed_again_is_its_own(campaign):
    campaign.change_spec(spec_with("hydride", "KOH"), renamed={"NaH": "hydride"})
    campaign.change_spec(spec_with("hydride", "KOH", "NaH"))
    campaign.tell([{"Base": "NaH", "T": 10, "Yield": 3}])
    assert campaign.experiments()["Base"].tolist() == [*["hydride"] * 3, *["KOH"] * 3, "NaH"]


@pytest.mark.parametrize(("new", "cause"), [("KOH", "another label of Base"), ("LDA", "does not list")])
def test_a_label_takes_only_a_new_name_of_the_spec(campaign, new, cause):
    with pytest.raises(nb.InputError, match=cause):
        campaign.change_spec(spec_with("KOH", "DBU"), renamed={"NaH": new})


def test_a_new_spec_names_what_it_lacks_and_what_it_sets_apart(campaign):
    spec = spec_with("NaH", "KOH", "DBU") | {"properties": {"NaH": {"pKa": 35}, "KOH": {"pKa": 16}}}
    notes = campaign.change_spec(spec | {"rules": ["T >= 50"]}).notes
    assert "DBU has no pKa" in notes[1]
    assert "no longer counted" in notes[2] and notes[2].count(campaign.state().prefix) == 2
    assert len(campaign.change_spec(spec | {"rules": ["T >= 50"], "budget": 9}).notes) == 1


@pytest.mark.parametrize(("step", "result", "renewed"), [(100, None, True), (100, 9, True), (1, 9, False)])
def test_an_amount_typed_over_in_a_sheet_gets_its_own_prediction(campaign, tmp_path, step, result, renewed):
    campaign.propose(1).write(sheet := tmp_path / "batch.csv")
    batch = pd.read_csv(sheet)
    batch["T"] += step if batch["T"][0] < 100 else -step
    expected = campaign.predict(batch[["Base", "T", "Wait"]]) if renewed else batch
    batch.assign(Yield=result).to_csv(sheet, index=False)
    campaign.tell(sheet)
    said = campaign.state().named(batch["id"][0]).proposal
    assert (said["Yield_pred"], "reason" in said) == (pytest.approx(expected["Yield_pred"][0]), not renewed)

    batch.assign(Yield=9).to_csv(sheet, index=False)
    campaign.tell(sheet)
    assert "Yield_noise" not in campaign.experiments()  # The sheet's old `Yield_sd` is no measurement's.


def test_a_result_beyond_what_is_possible_is_named_however_it_comes(campaign, caplog):
    words = "Yield can only be from 0 to 100, but is"
    receipt = campaign.tell(
        rows := [{"Base": "KOH", "T": 9, "Yield": 101}, {"Base": "KOH", "T": 8, "Yield": 100}]
    )
    first, second = (each["id"] for each in receipt.added)
    assert f"{words} 101 in {first}." in receipt.notes[0]
    assert campaign.tell(rows).notes == []
    assert f"{words} -3 in {second}." in campaign.correct(second, {"Yield": -3}).notes[0]
    nb.optimize(lambda _: 150.0, spec_with("NaH", "KOH"), budget=1)
    assert f"{words} 150" in caplog.text


@pytest.mark.parametrize(("value", "perhaps"), [(120, None), (656, 65.6), (-40, 40)])
def test_a_result_far_beyond_what_is_possible_counts_only_once_confirmed(value, perhaps):
    campaign = nb.Campaign.create(spec_with("NaH", "KOH"))
    campaign.tell([{"Base": "KOH", "T": t, "Yield": y} for t, y in ((10, 60), (50, 102), (90, value))])
    assert campaign.status(refresh=False)["best_measured"][0]["Yield"] == 102
    (suspect,) = campaign.review()["suspects"]
    assert (suspect["value"], suspect["perhaps"]) == (value, perhaps)
    assert "can only be" in suspect["sentence"]
    assert campaign.state().screened.notes[-1].endswith("confirm or correct the result.")
    campaign.confirm(suspect["id"])
    assert campaign.review()["suspects"] == []
    assert campaign.status()["best_measured"][0]["Yield"] == max(value, 102)


@pytest.mark.parametrize("typed", [None, 7.5])
def test_an_altered_recipe_tells_its_predicted_deviation_from_a_measured_one(campaign, typed):
    batch = campaign.ask(1)
    batch["T"] += 100 if batch["T"][0] < 100 else -100
    campaign.tell(batch)
    campaign.tell(
        batch.assign(Yield=9, Yield_sd=typed) if typed else batch.assign(Yield=9).drop(columns="Yield_pred")
    )
    assert campaign.state().named(batch["id"][0]).noise.get("Yield") == typed
