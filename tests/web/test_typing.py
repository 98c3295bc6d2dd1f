"""What is typed on the page is read as meant, can be put right, and is never lost."""

import re
import threading

import openpyxl
import pytest
from playwright.sync_api import expect

import nextbatch as nb
from nextbatch.campaign.imports import telling

RECIPE = {"Fe": 50, "Ni": 30, "Cr": 20, "T": 500}


def stored(campaign, id):
    return campaign.state().experiments[id]


def told(campaign, **cells):
    return campaign.tell([RECIPE | cells]).added[0]["id"]


def test_each_box_is_read_alone(campaign, tab):
    first, second = campaign.ask(2).id
    tab.goto("/batch")
    tab.enter({f"{first} hardness": "310,5", f"{first} density": "12.345", f"{second} hardness": "1,250"})
    tab.press("Save results")
    tab.refuses("can be read two ways")
    expect(tab.box(f"{second} hardness")).to_be_focused()
    tab.enter({f"{second} hardness": "1.250 +- 0,5"})
    tab.press("Save results")
    assert stored(campaign, first).results == {"hardness": 310.5, "density": 12.345}
    assert (stored(campaign, second).results, stored(campaign, second).noise) == (
        {"hardness": 1.25},
        {"hardness": 0.5},
    )


def test_the_sheet_has_the_mass_on_the_screen_and_skips_an_unknown_amount(campaign, tab, tmp_path):
    def check_sheet():
        header, first, unknown = openpyxl.load_workbook(
            tab.download("Download as Excel", tmp_path)
        ).active.values
        grams = [place for place, name in enumerate(header) if name.endswith("(g)")]
        assert sum(first[place] or 0 for place in grams) == pytest.approx(50, abs=0.01)
        assert first[header.index("weighing")] == "For 50 g." and not any(unknown[place] for place in grams)

    campaign.ask(1)
    campaign.tell([{"Fe": 50, "Ni": 30, "Cr": "?", "T": 500}])
    tab.goto("/batch")
    tab.enter({"Grams per sample": 20})
    tab.press("Show the grams")
    expect(tab.locator(".grams").first).to_contain_text(re.compile(r"For 20 g:.*\d g"))
    expect(tab.locator(".grams").last).to_contain_text("Cr is not known")
    tab.enter({"Grams per sample": 50})
    check_sheet()
    tab.visit("Experiments")
    tab.visit("Batch")
    tab.holds({"Grams per sample": "50"})
    check_sheet()


def test_a_post_that_comes_between_anothers_check_and_its_write_is_shown(campaign, tab, monkeypatch):
    (id,) = campaign.ask(1).id
    tab.goto("/batch")
    tab.enter({f"{id} hardness": 100})
    tell = telling.tell

    def overtaken(ledger, *arguments, dry_run, key):
        if not dry_run and ledger is not campaign.ledger and not stored(campaign, id).results:
            campaign.tell([{"id": id, "hardness": 222}])
        return tell(ledger, *arguments, dry_run=dry_run, key=key)

    monkeypatch.setattr(telling, "tell", overtaken)
    tab.press("Save results")
    tab.refuses(f"hardness of {id} is now 222")
    assert stored(campaign, id).results == {"hardness": 222}
    tab.press("Save results")
    assert stored(campaign, id).results == {"hardness": 100}


def test_of_two_posts_to_one_cell_exactly_one_is_accepted(campaign, client, form):
    ids, statuses = campaign.ask(12).id, []
    loaded = form(client.get("/batch"), "/batch/results")

    def post(id, value):
        answer = client.post(
            "/batch/results", data=loaded | {f"{id}:hardness": value}, follow_redirects=False
        )
        statuses.append((id, answer.status_code))

    for id in ids:
        posts = [threading.Timer(delay, post, [id, value]) for delay, value in ((0, 1), (0.005, 2))]
        for step in (threading.Timer.start, threading.Timer.join):
            list(map(step, posts))
    assert sorted(statuses) == [(id, status) for id in ids for status in (303, 422)]


def test_a_stale_cancellation_is_refused_with_its_cause(campaign, tab):
    (id,) = campaign.ask(1).id
    tab.goto("/batch")
    tab.enter({f"{id} outcome": "cancelled"})
    campaign.tell([{"id": id, "hardness": 222, "density": 8}])
    tab.press("Save results")
    tab.refuses(f"hardness of {id} is now 222")
    tab.press("Save results")
    tab.refuses("can no longer be cancelled")
    assert stored(campaign, id).status == "done"


def test_undoing_the_older_correction_and_then_the_newer_gives_the_first_value(campaign, tab):
    id = told(campaign, hardness=559)
    tab.goto(f"/experiments/{id}")
    for value in (111, 222):
        tab.enter({"hardness": value})
        tab.press("Save corrections")
    tab.press("Undo", 1)
    tab.press("Undo")
    tab.holds({"hardness": "559"})


def test_a_failure_a_deviation_and_a_note_can_be_put_right(campaign, tab):
    (id,) = campaign.ask(1).id
    tab.goto("/batch")
    tab.enter({f"{id} outcome": "failed", f"{id} note": "cracked"})
    tab.press("Save results")
    expect(tab.get_by_role("button", name="Undo")).to_be_visible()
    tab.goto(f"/experiments/{id}")
    tab.press("It did not fail")
    tab.visit("Batch")
    tab.enter({f"{id} hardness": "345 ± 14", f"{id} note": "cast again"})
    tab.press("Save results")
    tab.goto(f"/experiments/{id}")
    tab.holds({"hardness": "345 ± 14", "Notes": "cracked; cast again"})
    tab.enter({"hardness": 345})
    tab.press("Save corrections")
    row = stored(campaign, id)
    assert (row.status, row.results, row.noise) == ("done", {"hardness": 345}, {})


def test_ones_own_recipe_is_new_whatever_its_past_and_waits_for_each_result(campaign, tab):
    measured, (cancelled,) = told(campaign, hardness=200, density=8), campaign.ask(1).id
    campaign.cancel(cancelled)
    for id in (cancelled, measured):
        tab.goto(f"/try?from={id}")
        tab.press("Add to the batch")
        tab.says("Added 1 experiment")
    first, second = campaign.pending().rows
    assert {name: second[name] for name in RECIPE} == RECIPE and stored(
        campaign, cancelled
    ).status == "cancelled"
    tab.enter({f"{first['id']} hardness": 210})
    tab.press("Save results")
    tab.says("Measured in part")
    tab.enter({f"{first['id']} density": 7})
    tab.press("Save results")
    assert stored(campaign, first["id"]).results == {"hardness": 210, "density": 7}


def test_grams_as_weighed_are_taken_and_renew_the_prediction(campaign, tab):
    campaign.tell(
        [RECIPE | {"Fe": iron, "Ni": 80 - iron, "hardness": 5 * iron} for iron in range(10, 80, 10)]
    )
    id = campaign.add([RECIPE]).added[0]["id"]
    tab.goto(f"/experiments/{id}")
    tab.says(re.compile(r"expected 2[45]\d"))
    tab.get_by_text("Enter the grams that you weighed").click()
    tab.enter({"Fe (g)": "3,0715", "Ni (g)": 1.4673, "Cr (g)": 1.0399})
    tab.press("Save corrections")
    tab.says(re.compile(r"expected 27\d"))
    assert stored(campaign, id).design["Fe"] == pytest.approx(55, abs=0.01)


def test_asking_again_after_back_gives_another_batch(campaign, tab):
    tab.goto("/batch")
    for count, n in ((2, 2), (5, 3), (8, 3)):
        tab.ask(n)
        assert len(campaign.pending().rows) == count
        tab.go_back()
        expect(tab.get_by_role("alert")).to_have_count(0)


def test_typing_outlasts_other_buttons_other_views_and_back(campaign, tab):
    done, (id,) = told(campaign, hardness=200), campaign.ask(1).id
    tab.goto(f"/experiments/{done}")
    tab.enter({"density": "7,9", "Why": "porous"})
    tab.press("Exclude")
    tab.holds({"density": "7,9", "Why": ""})
    tab.says("not saved yet")
    tab.press("Save corrections")
    assert (stored(campaign, done).results["density"], stored(campaign, done).note) == (7.9, "porous")

    typed = {f"{id} hardness": "210", f"{id} outcome": "failed"}
    tab.visit("Batch")
    tab.enter(typed | {"Grams per sample": 5})
    tab.press("Show the grams")
    tab.holds(typed)
    tab.visit("Upload")
    campaign.tell([{"id": id, "density": 8}])
    tab.go_back()
    tab.holds(typed)
    tab.press("Save results")  # It was typed before the robot's result, however fresh the view is.
    tab.refuses(f"density of {id} is now 8")


def test_the_preview_shows_new_rows_beside_a_correction(campaign, tab, tmp_path):
    sheet, header = tmp_path / "lab.csv", "Fe (at%),Ni (at%),Cr (at%),T (K),hardness (HV)\n10,70,20,400,111\n"
    sheet.write_text(header + "50,30,20,500,950\n")
    campaign.tell(sheet)
    sheet.write_text(header + "50,30,20,500,95\n40,40,20,650,217\n")
    tab.goto("/upload")
    tab.box("Table").set_input_files(sheet)
    tab.press("See what would change")
    as_corrections = tab.locator("section", has_text="If they are corrections")
    for shown in ("95 (was 950)", "T 650 K", "217"):
        expect(as_corrections).to_contain_text(shown)
    tab.press("Accept as corrections")
    assert list(campaign.experiments().hardness) == [111, 95, 217]


def test_the_batch_says_which_test_to_run_and_a_follow_up_can_be_cancelled(path, tab):
    targets = {"slow": {"goal": "max", "effort": 20}, "quick": {"effort": 1}}
    campaign = nb.Campaign.create(
        {"seed": 1, "settings": {"a": {"range": [0, 11], "step": 1}}, "targets": targets}, path
    )
    campaign.tell([{"a": a, "quick": 9 - abs(a - 7)} for a in range(12)])
    tab.goto("/batch")
    tab.enter({"Effort in all": 45})
    tab.press("Ask")
    expect(tab.get_by_text("Measure slow, as a follow-up")).to_have_count(2)
    first, second = campaign.status(refresh=False)["pending"]
    tab.enter({f"{first} slow": 30, f"{second} outcome": "cancelled"})
    tab.press("Save results")
    tab.says("No design awaits results")
    assert stored(campaign, first).results["slow"] == 30 and list(stored(campaign, second).results) == [
        "quick"
    ]
