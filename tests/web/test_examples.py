"""Each example goes from nothing to a second batch, with no TOML, through the page alone.

The four take as long as all other tests of the page, so they run only with NEXTBATCH_EXAMPLES=1.
"""

import os
import runpy
import tomllib
from pathlib import Path

import pytest

import nextbatch as nb
from nextbatch.digits import exact
from nextbatch.spec.materials import members, stated_properties

EXAMPLES = Path(__file__).parents[2] / "examples"
pytestmark = pytest.mark.skipif(
    not os.environ.get("NEXTBATCH_EXAMPLES"), reason="NEXTBATCH_EXAMPLES is not set"
)


def row(tab, kind, number, name, button, given=1):
    """Names a row. The empty editor has `given` of this kind."""
    if number > given:
        tab.press(button)
    tab.enter({f"{kind} {number} name": name})


def labelled(tab, place, values):
    """Fills in a row's boxes by their captions. A row is called by its number until it is shown anew."""
    for caption, value in values.items():
        if value is not None:
            tab.enter({f"{place} {caption}": exact(value) if isinstance(value, float) else value})


def describe(tab, spec, folder):
    for number, (name, target) in enumerate(spec["targets"].items(), 1):
        row(tab, "Result", number, name, "Add a result")
        wishes = {
            "unit": target.get("unit"),
            "goal": target.get("goal", ""),
            "at least": target.get("at_least"),
        }
        labelled(tab, f"Result {number}", wishes)
        if "possible" in target:
            tab.box(f"More about Result {number}").click()
            labelled(
                tab,
                f"Result {number}",
                dict(zip(("lowest possible", "highest possible"), target["possible"], strict=True)),
            )
    for number, (name, mixture) in enumerate(spec.get("mixtures", {}).items(), 1):
        place = f"mixture{number}" if number > 1 else "mixture"
        if number > 1:
            tab.press("Add a mixture")
        tab.box(f"More about {place}").click()
        tab.get_by_text("Paste a list of parts").last.click()
        least = mixture.get("min_if_present", {})
        lines = (
            f"{part}\t{low}\t{high}\t{least.get(part, '')}" for part, (low, high) in mixture["parts"].items()
        )
        tab.enter({f"Parts of {place}": "\n".join(lines)})
        labelled(tab, place, {"name": name, "unit": mixture["unit"], "step": mixture["step"]})
        further = {
            "sites in one formula unit": mixture.get("sites"),
            "the part that makes up the rest": mixture.get("balance"),
        }
        labelled(tab, place, further)
        tab.press("Add these parts", -1)
    for number, (name, setting) in enumerate(spec.get("settings", {}).items(), 1):
        row(tab, "Setting", number, name, "Add a setting")
        kind = next(kind for kind in ("range", "values", "choices") if kind in setting)
        levels = {
            "range": dict(zip(("lowest", "highest"), setting.get("range", ()), strict=False)),
            "values": {"numbers": ", ".join(map(str, setting[kind]))},
            "choices": {"choices": "\n".join(map(str, setting[kind]))},
        }
        if "when" in setting:
            tab.box(f"More about Setting {number}").click()
        further = {
            "step": setting.get("step"),
            "unit": setting.get("unit"),
            "applies only when": setting.get("when"),
        }
        labelled(tab, f"Setting {number}", {"kind": kind, **levels[kind], **further})
    for section in (*spec.get("mixtures", {}).values(), *spec.get("settings", {}).values()):
        if "properties" in section:
            tab.box("Table of properties").set_input_files(folder / section["properties"])
            tab.wait_for_selector("table.properties")
    typed = spec.get("properties", {})
    for name in dict.fromkeys(name for known in typed.values() for name in known):
        tab.press("Add a property")
        tab.keyboard.type(name)  # A new row has the focus.
        place = tab.evaluate("document.activeElement.ariaLabel").removesuffix(" name")
        tab.enter({f"{place} of {owner}": known[name] for owner, known in typed.items() if name in known})
    for section, button in (("computed", "Add a computed quantity"), ("stock", "Add a raw material")):
        for name, text in spec.get(section, {}).items():
            tab.press(button)
            tab.keyboard.insert_text(name)
            tab.keyboard.press("Tab")
            tab.keyboard.insert_text(" ".join(text.split()))
    for rule in spec["rules"]:
        tab.press("Add a rule")
        tab.keyboard.insert_text(rule)


def meaning(spec):
    """What a spec says, wherever it keeps its properties."""
    sections = spec.mixtures | spec.settings
    return (
        {name: section.model_dump(exclude={"properties"}) for name, section in sections.items()},
        {
            owner: stated_properties(spec, owner, each)
            for each in sections.values()
            for owner in members(each)
        },
        {name: text.split() for name, text in spec.computed.items()},
        (spec.targets, spec.rules, spec.stock),
    )


@pytest.mark.parametrize("example", ["paint", "reaction", "perovskite", "concrete"])
def test_from_nothing_to_a_second_batch(tab, path, example):
    folder = EXAMPLES / example
    tab.goto("/")
    tab.get_by_role("link", name="Describe what you can make").click()
    describe(tab, tomllib.loads((folder / "spec.toml").read_text()), folder)
    tab.press("Start the campaign")
    tab.says("No results yet")
    campaign = nb.Campaign.open(path)
    assert meaning(campaign.spec) == meaning(nb.Campaign.create(folder / "spec.toml").spec)

    tab.visit("Batch")
    tab.ask(4, **{"Plate": 24} if example == "reaction" else {})
    if campaign.spec.mixtures:
        tab.enter({"Grams per sample": 5})
        tab.press("Show the grams")
        tab.says({"paint": "For 5 g:", "perovskite": "PbI2"}[example])
    simulate = runpy.run_path(str(folder / "campaign.py"))["simulated_lab"]
    for design in campaign.pending().rows:
        tab.enter({f"{design['id']} {name}": f"{value:.4g}" for name, value in simulate(design).items()})
    tab.press("Save results")
    tab.says("Updated 4 experiments")
    tab.ask(2)
    assert list(campaign.experiments().status) == ["done"] * 4 + ["pending"] * 2
