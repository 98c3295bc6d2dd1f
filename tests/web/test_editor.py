"""The editor of the setup, in a browser."""

from pathlib import Path

from playwright.sync_api import expect
from web.driving import FOREIGN

import nextbatch as nb
from nextbatch.spec.file import spec_dict

TABLE = Path(__file__).parents[2] / "examples/alloy/simulated_results.csv"
SHEET = "Fe (at%),Ni (at%),Cr (at%),T (K),hardness (HV)\n50,30,20,500,200\n40,40,20,600,250\n"


def add_rule(tab, text):
    tab.press("Add a rule")
    tab.keyboard.insert_text(text)


def by_keys(tab, first, *others):
    tab.keyboard.insert_text(first)
    for text in others:
        tab.keyboard.press("Tab")
        tab.keyboard.type(text)


def upload(tab, path):
    tab.visit("Upload")
    tab.box("Table").set_input_files(path)
    tab.press("See what would change")


def test_any_name_starts_a_campaign_by_keyboard_and_a_wrong_start_is_thrown_away(tab, path):
    tab.goto("/setup")
    tab.press("Start the campaign")
    tab.refuses("nothing to vary")
    tab.box("Result 1 name").focus()
    by_keys(tab, "Strength, 28 d", "MPa")
    tab.keyboard.press("Enter")  # It must not press the row's first button, which removes it.
    tab.box("Part 1 name").focus()
    by_keys(tab, "Portland cement", "20", "80", "", "Fly ash (class F)")
    add_rule(tab, "Portland cemet >= 2 * Fly ash (class F)")
    tab.says("is not a name in the setup")
    expect(tab.box("Rule 1")).to_have_attribute("aria-invalid", "true")
    tab.enter({"Rule 1": "Portland cement >= 2 * Fly ash (class F)"})
    expect(tab.box("Rule 1")).to_have_attribute("aria-invalid", "false")
    tab.press("Start the campaign")
    with nb.Campaign.open(path) as campaign:
        assert campaign.spec.mixtures["mixture"].parts == {
            "Portland cement": (20, 80),
            "Fly ash (class F)": (0, 100),
        }
        assert campaign.spec.units["Strength, 28 d"] == "MPa"
    tab.visit("Setup")
    tab.get_by_text("Was this a wrong start?").click()
    tab.press("Throw this campaign away")
    tab.says("Start a campaign")
    (kept,) = path.parent.glob("lab-discarded-*.nb")
    assert not path.exists() and nb.Campaign.open(kept).spec.rules


def test_a_column_takes_any_role_and_a_limit_applies_beside_an_unused_result(tab, path):
    tab.goto("/")
    tab.box("Table").set_input_files(TABLE)
    tab.press("Read the table")
    assert not FOREIGN.search(tab.locator("main").inner_text())
    tab.enter({"YS (MPa) is": "max", "Rolling (%) is": "ignored"})
    tab.press("Next: goals and bounds")
    tab.holds({"YS goal": "max", "El goal": ""})
    tab.enter({"El goal": "unused", "El at least": 10, "YS name": "Yield strength"})
    tab.press("Start the campaign")
    tab.says("Added 30 experiments")
    campaign = nb.Campaign.open(path)
    assert (
        list(campaign.spec.targets) == ["Yield strength", "El"] and campaign.spec.targets["El"].at_least == 10
    )
    assert "Rolling" not in campaign.spec.variables and campaign.experiments()["Yield strength"].notna().all()


def test_the_form_and_the_text_are_one_state_which_a_refusal_and_back_keep(campaign, tab):
    tab.goto("/setup")
    tab.enter({"Fe highest": 60})
    add_rule(tab, "Ni <= 40")
    tab.press("Show as text")
    text = tab.box("Setup as text").input_value()
    tab.enter({"Setup as text": f'{text}\n[settings.Mould]\nchoices = ["Cu", "sand"'})
    tab.press("Save the setup")
    expect(tab.get_by_role("alert")).to_contain_text("not valid TOML")
    tab.enter({"Setup as text": tab.box("Setup as text").input_value() + "]"})
    tab.press("Show as a form")
    tab.enter({"Cr lowest": 70, "Ni lowest": 35})
    tab.press("Save the setup")
    tab.refuses("Cr from 70 to 100")
    tab.enter({"Cr lowest": 0})
    tab.visit("Batch")
    tab.go_back()
    tab.says("Your changes are not saved yet")
    tab.press("Save the setup")
    spec = campaign.spec
    assert spec.mixtures["alloy"].parts == {"Fe": (0, 60), "Ni": (35, 100), "Cr": (0, 100)}
    assert (spec.rules, spec.settings["Mould"].choices) == (["Ni <= 40"], ["Cu", "sand"])


def test_values_and_rules_follow_a_new_name_in_the_form_and_in_the_text(campaign, tab, tmp_path):
    (sheet := tmp_path / "mine.csv").write_text(SHEET)
    campaign.tell(sheet)
    campaign.change_spec(spec_dict(campaign.spec) | {"rules": ["T <= 800"]})
    tab.goto("/setup")
    tab.enter({"hardness name": "Vickers hardness", "T name": "T anneal"})
    tab.press("Save the setup")
    assert campaign.spec.rules == ["T anneal <= 800"]
    tab.press("Show as text")
    tab.enter({"Setup as text": tab.box("Setup as text").input_value().replace("Vickers hardness", "HV10")})
    tab.press("Save the setup")
    tab.holds({"What became of Vickers hardness": "HV10"})
    tab.press("Save the setup")
    assert campaign.experiments()[["T anneal", "HV10"]].to_numpy().tolist() == [[500, 200], [600, 250]]
    upload(tab, sheet)
    tab.says("There is nothing new in this table")


def test_values_rules_and_properties_follow_a_new_label(campaign, tab):
    spec = spec_dict(campaign.spec)
    spec["settings"]["Mould"] = {"choices": ["Cu", "snad"]}
    spec["properties"] = {"Cu": {"most": 800}, "snad": {"most": 900}}
    spec["rules"] = ["T <= Mould.most", "if Mould == 'snad' then T <= snad.most - 100"]
    campaign.change_spec(spec)
    campaign.tell([{"Fe": 50, "Ni": 50, "Cr": 0, "T": 500, "Mould": "snad", "hardness": 200}])
    tab.goto("/setup")
    tab.enter({"Mould choices": "Cu\nsand"})
    tab.press("Save the setup")
    tab.holds({"What became of snad": ""})
    tab.enter({"What became of snad": "sand"})
    tab.press("Save the setup")
    assert campaign.experiments()["Mould"].tolist() == ["sand"]
    assert campaign.spec.rules[1] == "if Mould == 'sand' then T <= sand.most - 100"
    assert spec_dict(campaign.spec)["properties"] == {"Cu": {"most": 800}, "sand": {"most": 900}}


def test_an_earlier_value_is_chosen_from_a_menu_and_can_be_corrected(campaign, tab, tmp_path):
    (sheet := tmp_path / "mine.csv").write_text(SHEET)
    campaign.tell(sheet)
    tab.goto("/setup")
    tab.press("Add a setting")
    tab.enter({"Setting 2 name": "Mould", "Setting 2 kind": "choices", "Setting 2 choices": "Cu, sand"})
    tab.press("Save the setup")
    expect(tab.box("Earlier Mould").locator("option")).to_have_text(["Unknown", "Cu", "sand"])
    for value in ("sand", "", "Cu"):
        tab.enter({"Earlier Mould": value})
        tab.press("Save the setup")
        assert [row["Mould"] for row in campaign.table().rows] == [value or None] * 2
    sheet.write_text(SHEET + "30,50,20,700,300\n")
    upload(tab, sheet)
    tab.enter({"Mould": "Cu"})
    tab.press("Read again")
    tab.press("Accept")
    assert list(campaign.experiments().hardness) == [200, 250, 300]


def test_a_stale_form_shows_what_changed_and_keeps_both(campaign, tab, server, visitor):
    other = visitor(server.base_url, server.token)
    for each in (tab, other):
        each.goto("/setup")
    add_rule(other, "Ni <= 40")
    other.enter({"T name": "Anneal"})
    other.press("Save the setup")
    add_rule(tab, "T >= 400")
    tab.enter({"T highest": 800})
    tab.press("Save the setup")
    tab.refuses("Someone else has changed the setup")
    tab.says("Added the rule Ni <= 40")
    tab.press("Save the setup")
    assert campaign.spec.rules == ["Anneal >= 400", "Ni <= 40"]
    assert {name: setting.range for name, setting in campaign.spec.settings.items()} == {"Anneal": (300, 800)}
