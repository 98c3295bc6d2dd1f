from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import expect

import nextbatch as nb

TABLE = Path(__file__).parents[2] / "examples/alloy/simulated_results.csv"
PICTURE_WIDTHS = """Promise.all([...document.images].map(
    image => (image.loading = 'eager', image.decode().then(() => image.naturalWidth))))"""
expect.set_options(timeout=120_000)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def field(page, label):
    return page.get_by_label(label, exact=True)


def test_from_a_table_to_a_batch_its_results_and_the_next_batch(page, path, tmp_path):
    page.goto("/")
    field(page, "Table").set_input_files(TABLE)
    press(page, "Read the table")
    field(page, "YS goal").select_option("max")
    field(page, "El goal").select_option("max")
    field(page, "Al highest").fill("5")
    press(page, "Start the campaign")
    expect(page.get_by_role("status")).to_contain_text("Added 30 experiments")
    expect(page.get_by_role("heading", name="When to stop")).to_be_visible()  # It arrives with no reload.
    assert len([width for width in page.evaluate(PICTURE_WIDTHS) if width]) == 4

    page.get_by_role("link", name="Ask for a batch").click()
    page.get_by_label("Number of designs").fill("3")
    field(page, "Grams per sample").fill("20")
    page.get_by_text("Pin or share").click()
    field(page, "Rolling").fill("50")
    field(page, "Same Anneal_Temp").check()
    press(page, "Ask")
    expect(page.locator(".design .grams")).to_have_count(3)
    campaign = nb.Campaign.open(path)
    batch = campaign.pending().frame()
    assert set(batch.Rolling) == {50} and batch.Anneal_Temp.nunique() == 1 and batch.Al.max() <= 5

    with page.expect_download() as download:
        page.get_by_role("link", name="Download as Excel").click()
    download.value.save_as(tmp_path / "batch.xlsx")
    header, *rows = openpyxl.load_workbook(tmp_path / "batch.xlsx").active.values
    assert [row[0] for row in rows] == list(batch.id)
    grams = [cell or 0 for name, cell in zip(header, rows[0], strict=True) if name.endswith("(g)")]
    assert sum(grams) == pytest.approx(20, abs=0.01)

    first, second, third = batch.id
    field(page, f"{first} YS").fill("612 +- 14")
    field(page, f"{first} El").fill("31,5")
    field(page, f"{second} YS").fill("58O")
    field(page, f"{third} outcome").select_option("failed")
    press(page, "Save results")
    expect(page.get_by_role("alert")).to_contain_text("'58O'")
    field(page, f"{second} YS").fill("580")
    press(page, "Save results")
    expect(page.get_by_role("status")).to_contain_text("Updated 3 experiments")
    told = campaign.experiments().set_index("id")
    assert list(told.loc[first, ["YS", "YS_noise", "El"]]) == [612, 14, 31.5]
    assert (told.YS[second], told.status[third]) == (580, "failed")

    page.get_by_label("Number of designs").fill("2")
    press(page, "Ask")
    expect(page.get_by_role("heading", name="2 designs await results")).to_be_visible()
    assert not campaign.experiments()[campaign.spec.variables].duplicated().any()


def test_a_robots_result_shows_and_what_is_being_typed_stays(page, campaign):
    first, second = campaign.ask(2).id
    page.goto("/batch")
    field(page, f"{first} hardness").fill("210")
    campaign.tell([{"id": second, "hardness": 300, "density": 8}])
    expect(page.get_by_text("The campaign has changed")).to_be_visible()
    press(page, "Save results")
    expect(page.get_by_role("status")).to_contain_text("Updated 1 experiment")
    assert list(campaign.experiments().hardness) == [210, 300]


def test_users_text_stays_text(page, path):
    script = "<script>document.title='run'</script>"
    part, setting, target = (f"{kind}\"'><img src=x>{script}" for kind in "ast")
    spec = {
        "strategy": "random",
        "mixtures": {"m": {"step": 1, "parts": {name: [0, 100] for name in (part, "B", "C")}}},
        "settings": {setting: {"choices": [script, "$\\frac{$"]}},
        "targets": {target: {"goal": "max"}},
    }
    campaign = nb.Campaign.create(spec, path)
    texts = {"note": f"note{script}", "id": f"label{script}", setting: script}
    told = campaign.tell([{part: a, "B": 10, "C": 90 - a, target: a, **texts} for a in range(0, 90, 8)])
    campaign.ask(1)
    campaign.review()
    one = f"/experiments/{told.added[0]['id']}"
    for view in ("/", "/batch", "/model", "/map", "/try", "/bounds", "/experiments", one):
        page.goto(view)
        assert all(page.evaluate(PICTURE_WIDTHS))
        assert any(name in page.locator("main").inner_text() for name in (part, target)), view
        assert not page.locator("body script, img[src=x]").count(), view
    assert texts["id"] in page.locator("h1").inner_text()
    expect(field(page, "Note")).to_have_value(texts["note"])

    report = page.request.get("/report.html").text()
    page.goto("about:blank")
    page.set_content(report)
    assert all(text in page.locator("main").inner_text() for text in (part, target, *texts.values()))
    assert not page.locator("script, img[src=x]").count()
