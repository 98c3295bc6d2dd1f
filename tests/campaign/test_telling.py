import csv
import io
import shutil
import subprocess
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nextbatch as nb
from nextbatch.campaign import KeyReused
from nextbatch.sheets import Upload


def sheet(name, rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list({key: None for row in rows for key in row}))
    writer.writeheader()
    writer.writerows(rows)
    return Upload(name, text.getvalue().encode())


def counts(receipt):
    return len(receipt.added), len(receipt.changed), len(receipt.skipped)


def column(campaign, name):
    return [row[name] for row in campaign.table().rows]


def asked(campaign):
    return campaign.propose(1, explained=False).rows[0]


def test_a_sheet_told_again_adds_only_its_new_rows_and_keeps_equal_ones(campaign, row):
    rows = [row(10, 5), row(10, 5), row(10, 6), row(20, 7)]
    assert counts(campaign.tell(sheet("a.csv", rows))) == (4, 0, 0)
    again = campaign.tell(sheet("a.csv", rows[::-1]))
    assert counts(again) == (0, 0, 4) and again.event is None
    assert counts(campaign.tell(sheet("renamed.csv", [*rows, row(10, 5), row(10, 8)]))) == (2, 0, 4)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2), st.booleans()), min_size=1), st.randoms())
def test_a_growing_and_reordered_sheet_always_equals_the_campaign(cells, random):
    spec = {"strategy": "random", "settings": {"x": {"range": [0, 3]}}, "targets": {"y": {"goal": "max"}}}
    campaign = nb.Campaign.create(spec)
    for end in (len(cells) // 2 + 1, len(cells)):
        rows = [{"x": x, "y": None if blank else y} for x, y, blank in cells[:end]]
        campaign.tell(random.sample(rows, len(rows)))
    campaign.tell([{"x": x, "y": y} for x, y, _ in random.sample(cells, len(cells))])
    stored = zip(column(campaign, "x"), column(campaign, "y"), strict=True)
    assert Counter(stored) == Counter((x, y) for x, y, _ in cells)


@pytest.mark.parametrize("name", ["a.csv", "a (2).csv"])
@pytest.mark.parametrize(("choice", "stored"), [("correct", [95, 7]), ("replicate", [950, 7, 95])])
def test_the_user_chooses_what_a_changed_result_is(campaign, row, name, choice, stored):
    campaign.tell(sheet("a.csv", [row(10, 950), row(20, 7)]))
    edited = sheet(name, [row(10, 95), row(20, 7)])
    with pytest.raises(nb.InputError, match=r"row 2: .*hardness has 95 where 950 is stored.*--changed"):
        campaign.tell(edited)
    assert column(campaign, "hardness") == [950, 7]
    campaign.tell(edited, changed=choice)
    assert counts(campaign.tell(edited)) == (0, 0, 2)
    assert column(campaign, "hardness") == stored


def test_a_replicate_in_another_sheet_needs_no_choice(campaign, row):
    campaign.tell(sheet("week1.csv", [row(10, 5), row(20, 7)]))
    assert counts(campaign.tell(sheet("week2.csv", [row(10, 5.5), row(30, 8)]))) == (2, 0, 0)
    campaign.tell([row(40, 5), row(50, 7)])
    assert "row 1: added as new samples" in campaign.tell([row(40, 5.5), row(60, 8)]).notes[0]


def test_a_correction_that_fits_several_replicates_needs_an_id(campaign, row):
    campaign.tell([row(10, 5), row(10, 6)])
    with pytest.raises(nb.InputError, match="could correct any of"):
        campaign.tell([row(10, 7)], changed="correct")


def test_a_mistyped_recipe_in_a_sheet_told_again_does_not_double_its_result(campaign, row):
    campaign.tell(sheet("a.csv", [row(10, 5), row(20, 7)]))
    edited = sheet("a.csv", [row(11, 5), row(20, 7)])
    with pytest.raises(nb.InputError, match=r"column A has 11 where 10 is stored"):
        campaign.tell(edited)
    campaign.tell(edited, changed="correct")
    assert column(campaign, "A") == [11, 20]


def test_a_row_that_left_its_sheet_is_pointed_out(campaign, row):
    first = campaign.tell(sheet("a.csv", [row(10, 5), row(20, 7)]))
    receipt = campaign.tell(sheet("a.csv", [row(20, 7), row(30, 8)]))
    assert f"no longer has {first.added[0]['id']}," in receipt.notes[-1]


def test_rows_numbered_in_advance_are_passed_over(campaign, row):
    assert counts(campaign.tell(sheet("a.csv", [row(10, 5, id="S1"), {"id": "S2"}]))) == (1, 0, 1)


def test_the_specs_names_win_over_our_own_columns():
    spec = {"settings": {"label": {"choices": ["a", "b"]}}, "targets": {"crash": {"goal": "min"}}}
    campaign = nb.Campaign.create(spec)
    campaign.tell([{"id": "S1", "label": "a", "crash": 1}])
    campaign.correct("S1", {"crash": 2})
    assert campaign.experiments().drop(columns="id").values.tolist() == [["done", "a", 2]]


def test_results_in_parts_make_one_row(campaign):
    id = asked(campaign)["id"]
    campaign.tell([{"id": id, "hardness": "345 ± 14"}])
    campaign.tell([{"id": id.lower().replace("-00", "-"), "hardness": None, "density": 8, "note": "late"}])
    (stored,) = campaign.experiments().to_dict("records")
    assert stored.items() >= {"status": "done", "hardness": 345, "density": 8, "note": "late"}.items()
    assert campaign.state().history.noise[0, 0] == 14


def test_cells_filled_in_later_complete_a_row_without_an_id(campaign, row):
    campaign.tell([row(10, 5), row(10, 6), row(20)])
    assert column(campaign, "status") == ["done", "done", "pending"]
    assert counts(campaign.tell([row(10, 6, density=2), row(10, 5, density=1), row(20, 7)])) == (0, 3, 0)
    assert column(campaign, "density") == [1, 2, None]


def test_a_batch_whose_id_column_was_dropped_still_completes_its_designs(campaign):
    batch = campaign.ask(3).drop(columns="id").assign(hardness=[1, 2, 3])
    assert counts(campaign.tell(batch)) == (0, 3, 0)


def test_own_labels_tell_samples_apart_and_take_later_results(campaign, row):
    campaign.tell([row(10, 5, id="S1")])
    campaign.tell([row(10, 6, id="S2")])
    campaign.tell([{"id": "S1", "density": 8}])
    assert column(campaign, "label") == ["S1", "S2"]
    assert column(campaign, "density") == [8, None]
    assert counts(campaign.tell([row(30, 9, id="S1")])) == (1, 0, 0)  # Each week's sheet starts at S1.


def test_planned_and_weighed_are_both_kept_and_the_model_uses_the_later(campaign):
    planned = campaign.propose(1, fix={"A": 20, "B": 30}).rows[0]
    campaign.tell([{"id": planned["id"], "A": 20.4, "hardness": 950}])
    campaign.tell([{"id": planned["id"], "hardness": 95.0}])
    history = campaign.state().history
    assert history.values[0, :3].tolist() == [20.4, 30, 49.6]
    assert history.planned[0, :3].tolist() == [20, 30, 50]
    assert history.results[0, 0] == 95
    assert column(campaign, "A_planned") == [20]
    assert campaign.log(planned["id"])[-1]["changed"][0]["cells"] == [
        {"name": "hardness", "old": 950, "new": 95}
    ]


@pytest.mark.parametrize("with_id", [True, False])
def test_an_old_sheet_does_not_take_back_a_correction(campaign, with_id):
    design = asked(campaign)
    cells = {name: design[name] for name in [*(["id"] if with_id else []), "A", "B", "C", "T"]}
    campaign.tell(sheet("batch.csv", [{**cells, "hardness": 950}]))
    campaign.correct(design["id"], {"hardness": 95, "T": 512})
    receipt = campaign.tell(sheet("batch.csv", [{**cells, "hardness": 950, "density": 8}]))
    assert "hardness = 950" in receipt.notes[-1]
    assert [column(campaign, name) for name in ("hardness", "T", "density")] == [[95], [512], [8]]


def test_a_sheet_may_take_back_its_own_correction(campaign):
    id = asked(campaign)["id"]
    for hardness in (950, 95, 950):
        campaign.tell(sheet("batch.csv", [{"id": id, "hardness": hardness}]))
    assert column(campaign, "hardness") == [950]


def test_cells_that_are_not_numbers_are_classed_and_none_becomes_zero(campaign, row):
    cells = ["failed", "", "NaN", "#DIV/0!", ">50", "1 - 5", "3"]
    table = sheet("a.csv", [row(a, cell) for a, cell in enumerate(cells)])
    receipt = campaign.tell(table, blank="pending")
    assert column(campaign, "status") == ["failed", "pending", "pending", "pending", "done", "done", "done"]
    assert column(campaign, "hardness") == [None] * 6 + [3]
    assert all(any(cell in note for note in receipt.notes) for cell in cells[2:6])
    assert counts(campaign.tell(table)) == (0, 0, 7)


def test_an_error_cell_erases_nothing_and_a_result_ends_a_failure(campaign):
    id = asked(campaign)["id"]
    campaign.tell([{"id": id, "hardness": "failed", "density": "failed"}])
    campaign.tell([{"id": id, "hardness": 5}])
    campaign.tell([{"id": id, "hardness": "#DIV/0!"}])
    assert (column(campaign, "status"), column(campaign, "hardness")) == (["done"], [5])


def test_a_bad_id_stops_the_whole_import(campaign, row):
    id = asked(campaign)["id"]
    with pytest.raises(nb.InputError, match=r"a.csv, row 3, column id: .* no experiment"):
        campaign.tell(sheet("a.csv", [row(10, 5, id=""), row(20, 6, id=f"{id}9")]))
    with pytest.raises(nb.InputError, match=r"row 2, column hardness: .* 6 here and 5 in row 1"):
        campaign.tell([{"id": id, "hardness": 5}, {"id": id, "hardness": 6}])
    assert column(campaign, "status") == ["pending"]


def test_shuffled_and_extra_columns_and_labels_like_missing_values():
    spec = {
        "settings": {"x": {"range": [0, 1]}, "route": {"choices": ["NA", "None", "=1+1"]}},
        "targets": {"y": {"goal": "max"}},
    }
    campaign = nb.Campaign.create(spec)
    campaign.tell(Upload("a.csv", b"y,who,route,x\n-5.2,me,NA,0\n2,me,None,1\n3,me,=1+1,1\n"))
    assert campaign.experiments()["route"].tolist() == ["NA", "None", "=1+1"]
    for suffix in (".csv", ".xlsx"):
        export = Upload(f"all{suffix}", campaign.table(as_told=True).to_bytes(suffix))
        assert counts(campaign.tell(export)) == (0, 0, 3)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_an_export_reads_back_unchanged_and_carries_over_to_a_new_campaign(campaign, spec, row, suffix):
    cells = ["345 ± 14", ">50", "failed", None, 1 / 3, 7]
    added = campaign.tell([row(a, cell, note="=1+1") for a, cell in enumerate(cells)]).added
    campaign.exclude(added[-1]["id"])
    campaign.cancel(asked(campaign)["id"])
    export = Upload(f"all{suffix}", campaign.table(as_told=True).to_bytes(suffix))
    assert counts(campaign.tell(export)) == (0, 0, 7)
    other = nb.Campaign.create(spec)
    other.tell(export)
    shared = ["status", "A", "hardness", "hardness_noise", "note"]
    pd.testing.assert_frame_equal(other.experiments()[shared], campaign.experiments()[shared])


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_a_batch_that_libreoffice_has_saved_still_matches_its_ids(campaign, tmp_path):
    campaign.propose(3).write(tmp_path / "batch.csv")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(
        ["soffice", profile, "--headless", "--convert-to", "xlsx", "batch.csv"], cwd=tmp_path, check=True
    )
    assert [entry["id"] for entry in campaign.tell(tmp_path / "batch.xlsx").skipped] == column(campaign, "id")


def test_a_dry_run_previews_and_records_nothing(campaign, row):
    preview = campaign.tell([row(10, 5)], dry_run=True)
    assert campaign.experiments().empty
    assert preview.added == campaign.tell([row(10, 5)]).added


def test_a_key_has_one_effect_even_after_reopening(path, row):
    first = nb.Campaign.open(path)
    told, batch = first.tell([row(10, 5)], key="t"), first.propose(2, key="a")
    again = nb.Campaign.open(path)
    assert again.tell([row(10, 5)], key="t") == told
    assert again.propose(2, key="a") == batch
    assert len(again.experiments()) == 3
    with pytest.raises(KeyReused):
        again.tell([row(10, 6)], key="t")
    with pytest.raises(KeyReused):
        again.propose(3, key="a")
