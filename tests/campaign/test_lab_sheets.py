"""A sheet as a student keeps it: sample names, a column of deviations, and grams as they were weighed."""

import numpy as np
import pandas as pd
import pytest

import nextbatch as nb
from nextbatch.sheets import Upload, draft

SPEC = {
    "seed": 1,
    "strategy": "random",
    "settings": {"x": {"range": [0, 100], "step": 1}},
    "targets": {"YS": {"goal": "max", "unit": "MPa"}, "El": {"at_least": 1, "unit": "%"}},
}


@pytest.fixture
def lab():
    return nb.Campaign.create(SPEC)


def tell(campaign, text, name="lab.csv", **options):
    receipt = campaign.tell(Upload(name, text.replace(" | ", "\n").encode()), **options)
    return len(receipt.added), len(receipt.changed), len(receipt.skipped)


def column(campaign, name):
    return [row.get(name) for row in campaign.table().rows]


@pytest.mark.parametrize("header", ["Sample", "Sample ID", "sample_name", "Specimen No.", "label", "Run #"])
def test_a_column_of_sample_names_gives_labels(lab, header):
    assert tell(lab, f"{header},x,YS | A1,1,300 | A2,2,310 | A3,,") == (2, 0, 1)
    assert tell(lab, f"{header},El | A2,12", "late.csv") == (0, 1, 0)
    assert (column(lab, "label"), column(lab, "El")) == (["A1", "A2"], [None, 12])


def test_our_id_may_stand_in_the_sample_column_or_beside_it(lab):
    first, second = (row["id"] for row in lab.propose(2).rows)
    assert tell(lab, f"Sample,YS | {first},300") == (0, 1, 0)
    assert tell(lab, f"id,Sample,x,YS | {second},JK-7,,310 | ,JK-8,0.5,320") == (1, 1, 0)
    assert column(lab, "label") == [None, "JK-7", "JK-8"]


def test_samples_that_were_renumbered_are_not_doubled(lab):
    tell(lab, "Sample,x,YS,El | 1,1,300, | 2,2,310, | 3,3,320, | 4,4,, | 5,5,340,", blank="pending")
    assert tell(lab, "Sample,x,YS,El | 1,4,330, | 2,3,320,9 | 3,2,310, | 4,1,300,", "sorted.csv") == (0, 4, 0)
    assert column(lab, "YS") == [300, 310, 320, 330, 340]
    assert column(lab, "label") == ["4", "3", "2", "1", "5"]


def test_samples_renamed_before_most_results_are_in_are_not_doubled(lab):
    tell(lab, "Sample,x,YS | 1,1,300 | 2,2, | 3,3,")
    assert tell(lab, "Sample,x,YS | A1,1,300 | A2,2, | A3,3,", "renamed.csv") == (0, 3, 0)
    # Equal failures are no sign of renaming: a recipe that fails tends to fail again.
    tell(lab, "Sample,x,YS | B1,8,failed | B2,9,failed", "may.csv")
    assert (
        tell(lab, "Sample,x,YS | C1,8,failed | C2,9,failed | C3,1,305", "june.csv", changed="replicate")[0]
        == 3
    )


def test_a_sample_whose_recipe_and_result_both_changed_is_not_doubled(lab):
    tell(lab, "Sample,x,YS | A1,1,300 | A2,2,")
    again = "Sample,x,YS | A1,1,300 | A2,2.1,310"
    with pytest.raises(
        nb.InputError, match=r"the label is that of \S+ \(A2\), but column x has 2.1 where 2 is"
    ):
        tell(lab, again)
    assert tell(lab, again, changed="correct") == (0, 1, 1)


def test_an_old_sheet_does_not_bring_back_an_old_note(lab):
    tell(lab, "Sample,x,YS,Notes | A1,1,,in the furnace")
    lab.fail("A1", note="cracked")
    assert tell(lab, "Sample,x,YS,Notes | A1,1,,in the furnace") == (0, 0, 1)
    assert column(lab, "note") == ["in the furnace; cracked"]


@pytest.mark.parametrize(
    ("headers", "cells"),
    [
        *[
            (f"YS,{header}", "300,15")
            for header in ("YS sd", "YS_sd", "YS (std)", "SD of YS", "±", "St. dev.")
        ],
        ("YS (GPa),YS err", "0.3,0.015"),
        ("YS (mean),YS (SD)", "300,15"),
        ("YS,YS sd (GPa)", "300,0.015"),
        ("YS,YS sd (%)", "300,5"),
        ("YS,YS sd", "300 ± 15,99"),
        ("YS,YS_pred,YS_sd,YS sd", "300,280,44,15"),
    ],
)
def test_a_column_of_deviations_is_the_noise(lab, headers, cells):
    tell(lab, f"x,{headers} | 1,{cells}")
    assert (column(lab, "YS"), column(lab, "YS_noise")) == ([300], [15])


def test_an_old_sheet_does_not_bring_back_an_old_deviation(lab):
    tell(lab, "x,YS,YS sd | 1,300,150")
    assert tell(lab, "x,YS,YS sd | 1,300,15", "mended.csv") == (0, 1, 0)
    tell(lab, "x,YS,YS sd | 1,300,150")
    assert column(lab, "YS_noise") == [15]


def test_a_bare_sd_belongs_to_the_column_before_it(lab):
    tell(lab, "x,YS,SD,El,SD,HV,SD | 1,300,15,20,2,150,7")
    assert (column(lab, "YS_noise"), column(lab, "El_noise")) == ([15], [2])
    with pytest.raises(nb.InputError, match="row 2, column 'SD': a standard deviation cannot be negative"):
        tell(lab, "x,YS,SD | 2,300,-1")


def test_a_predictions_deviation_is_no_noise_unless_it_was_typed_over(lab):
    tell(lab, "x,YS | 1,300 | 50,350 | 99,320")
    batch = lab.ask(4).assign(YS=330)
    lab.tell(batch[:1].round(1))
    lab.tell(batch[1:2][["id", "YS", "YS_sd"]])
    lab.tell(batch[2:3].drop(columns="id"))
    lab.tell(batch[3:].assign(YS_sd=0.125))
    assert column(lab, "YS")[3:] == [330] * 4
    assert column(lab, "YS_noise")[3:] == [None, None, None, 0.125]


def test_the_draft_offers_no_deviation_as_a_target():
    data = draft(Upload("a.csv", b"Sample,Date,x,YS,YS sd\nA,May,1,300,5\nB,May,2,310,6\n")).data
    assert (list(data["targets"]), data["ignored"]) == (["YS"], ["Date"])


@pytest.mark.parametrize("row", ["1,1e308", "1,-1e60", "1,1 ± 1e200", "1e308,1", "1,1e49 GPa"])
def test_numbers_that_would_overflow_a_model_are_refused(lab, row):
    with pytest.raises(nb.InputError, match=r"row 2, column .* beyond the limit"):
        tell(lab, f"x,YS | {row}")


def test_a_function_that_overflows_has_crashed():
    with pytest.raises(nb.Crash, match="beyond the limit"):
        nb.optimize(lambda design: {"YS": 1e308}, SPEC, budget=1)


@pytest.mark.parametrize(
    "text",
    ["x,YS,YS (MPa) | 1,300, | 2,,310", "x,YS (MPa),YS (GPa) | 1,300,0.3 | 2,,0.31", "x,X,YS | 1,,3 | ,2,4"],
)
def test_a_quantity_split_over_two_columns_is_not_half_read(lab, text):
    with pytest.raises(nb.InputError, match=r"row 3, .* Put both in one column"):
        tell(lab, text)
    assert tell(lab, text.rpartition(" | ")[0]) == (1, 0, 0)


def test_a_series_is_a_row_and_arrays_are_columns(lab):
    lab.tell(pd.Series({"x": 1, "YS": 300}))
    lab.tell({"x": np.array([2, 3]), "YS": (310, 320)})
    assert column(lab, "YS") == [300, 310, 320]


def test_text_in_place_of_a_dict_is_bad_input(lab):
    for call in (lambda: lab.ask(1, fix="x=3"), lambda: lab.tell([{"x": 1}], where="x=1")):
        with pytest.raises(nb.InputError, match="is a dict of names and values"):
            call()


def steel(unit="wt%", **more):
    """A campaign with one pending recipe, and that recipe's row for 10 g."""
    mixture = {"unit": unit, "step": 1, "parts": {part: [0, 100] for part in ("Fe", "Cr", "Ni")}}
    campaign = nb.Campaign.create({**SPEC, "settings": {}, "mixtures": {"steel": mixture}, **more})
    return campaign, campaign.ask(1, fix={"Fe": 70, "Cr": 20}, mass=10)


def recipe(campaign):
    (row,) = campaign.table().rows
    return [row[part] for part in ("Fe", "Cr", "Ni")]


def test_grams_that_were_typed_over_are_what_was_made():
    campaign, batch = steel()
    batch["Ni (g)"] = 1.24
    assert "really weighed" in campaign.tell(batch).notes[0]
    assert recipe(campaign) == pytest.approx([7 / 0.1024, 2 / 0.1024, 1.24 / 0.1024], abs=1e-4)
    assert column(campaign, "Ni_planned") == [10]
    assert not campaign.tell(batch).changed


def test_grams_of_stock_and_wt_percent_are_converted():
    campaign, batch = steel(stock={"FeCr": {"Fe": 50, "Cr": 50}, "Fe": "Fe"})
    campaign.tell(batch.assign(**{"FeCr (g)": 4.4, "Fe (g)": 4.6}))
    assert recipe(campaign) == [68, 22, 10]
    campaign, batch = steel("at%")
    campaign.tell(batch.assign(**{"Fe (wt%)": 70, "Cr (wt%)": 18, "Ni (wt%)": 12}))
    moles = [70 / 55.845, 18 / 51.9961, 12 / 58.6934]
    assert recipe(campaign) == pytest.approx([100 * each / sum(moles) for each in moles], abs=1e-3)


def test_a_larger_sample_is_the_same_recipe():
    campaign, batch = steel("at%")
    batch[["Fe (g)", "Cr (g)", "Ni (g)"]] *= 1.5
    receipt = campaign.tell(batch)
    assert (receipt.changed, receipt.notes) == ([], [])


def test_amounts_in_the_specs_unit_overrule_the_grams():
    campaign, batch = steel()
    assert not campaign.tell(batch.assign(Fe=69, Ni=11)).notes
    assert "do not agree" in campaign.tell(batch.assign(Fe=69, Ni=11, **{"Ni (g)": 1.3})).notes[0]
    assert recipe(campaign) == [69, 20, 11]


@pytest.mark.parametrize(
    ("grams", "cause"), [(10.2, "were planned"), (None, "blank"), ("ok", "not an amount")]
)
def test_grams_that_cannot_be_meant_are_refused(grams, cause):
    campaign, batch = steel()
    with pytest.raises(nb.InputError, match=cause):
        campaign.tell(batch.assign(**{"Ni (g)": grams}))


def test_results_told_beside_the_plan_keep_what_was_weighed():
    campaign, batch = steel()
    campaign.tell([{"id": batch["id"][0], "Fe": 69, "Ni": 11}])
    campaign.tell(batch.assign(YS=300))
    assert tell(campaign, "Sample,Fe,Cr,Ni,YS,El | A1,70,20,10,300,12") == (0, 1, 0)
    assert (recipe(campaign), column(campaign, "El")) == ([69, 20, 11], [12])


def test_backtest_is_exported():
    found = nb.backtest(SPEC, [{"x": x, "YS": x, "El": 2} for x in range(30)], runs=1)
    assert {row["strategy"] for row in found.rows} == {"random"}
