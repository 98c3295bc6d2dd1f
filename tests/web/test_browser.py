"""Pictures, the report, phones, and what the page says when something is amiss."""

import re
import socket
import subprocess
import time
from contextlib import contextmanager
from html import unescape

import openpyxl
import pytest
from playwright.sync_api import expect
from web import firefox
from web.driving import FOREIGN, PICTURE_WIDTHS

import nextbatch as nb

VIEWS = ["/", "/batch", "/upload", "/experiments", "/model", "/map", "/triangle", "/try", "/setup"]
NGINX = """daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
  access_log off;
  client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path a; uwsgi_temp_path b; scgi_temp_path c;
  server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass {server}; {host} }} }}
}}"""


def rows(count=12):
    """Hardness rises with iron, and so does the density, so that every row is on the front."""
    irons = range(4, 4 + 6 * count, 6)
    return [
        {
            "Fe": iron,
            "Ni": 80 - iron,
            "Cr": 20,
            "T": 300 + iron % 5 * 100,
            "hardness": 100 + 4 * iron,
            "density": 7 + iron / 100,
        }
        for iron in irons
    ]


def test_a_point_names_and_opens_its_experiment_and_the_front_is_listed(spec, path, tab, tmp_path):
    campaign = nb.Campaign.create(spec | {"targets": spec["targets"] | {"density": {"goal": "min"}}}, path)
    ids = [entry["id"] for entry in campaign.tell(rows()).added]
    campaign.review()
    for view in ("/map?x=Fe&y=T", "/"):
        tab.goto(view)
        assert all(tab.evaluate(PICTURE_WIDTHS))
        picture = tab.locator("figure img").first
        spots = tab.fetch(picture.get_attribute("src").replace(".svg", ".json")).json()
        across, down, id = max(spots)  # The point furthest right has the most iron, and is the hardest.
        size = picture.bounding_box()
        place = {"x": across * size["width"], "y": down * size["height"]}
        picture.hover(position=place)
        expect(tab.get_by_role("tooltip")).to_contain_text(
            re.compile(f"{ids[-1]}.*Fe 70.*hardness 380", re.DOTALL)
        )
    front = openpyxl.load_workbook(tab.download("Download them", tmp_path, "link")).active
    assert [row[0] for row in front.values][1:] == ids
    picture.click(position=place)
    expect(tab.locator("h1")).to_contain_text(id)
    tab.goto("/experiments?status=best")
    expect(tab.locator("tbody tr")).to_have_count(12)


def test_a_suspect_is_confirmed_or_corrected(campaign, tab):
    told = rows()
    told[3]["hardness"] *= 10
    id = campaign.tell(told).added[3]["id"]
    tab.goto("/")
    tab.says("Possible typing errors")  # It arrives with no reload.
    tab.press("It is right")
    assert campaign.status(refresh=False)["best_measured"][0]["id"] == id
    campaign.undo(campaign.log()[-1]["number"])
    tab.says("Correct it to 188")
    tab.press("Correct it to 188")
    assert campaign.state().experiments[id].results["hardness"] == 188


def test_every_view_fits_a_phone_and_uses_its_own_words(campaign, server, visitor):
    one = campaign.tell(rows()).added[0]["id"]
    campaign.ask(2, plate=96)
    campaign.review()
    tab = visitor(server.base_url, server.token, width=360)
    for view in (*VIEWS, f"/experiments/{one}"):
        tab.goto(view)
        tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360, view
        assert not FOREIGN.findall(tab.locator("main").inner_text()), view
        unnamed = "[...document.querySelectorAll('input:not([type=hidden]), select, textarea')]"
        assert not tab.evaluate(f"{unnamed}.filter(box => !box.ariaLabel && !box.labels.length).length"), view


def test_a_printed_report_has_every_figure_whole(spec, path, tab):
    names = [f"Property number {number}" for number in range(7)]
    targets = {name: {"goal": "max", "weight": 1, "unit": "MPa"} for name in names}
    campaign = nb.Campaign.create(spec | {"targets": targets}, path)
    campaign.tell([rows()[0] | {name: 2300 + number for number, name in enumerate(names)}])
    report = tab.fetch("/report.html").text()
    tab.set_viewport_size({"width": 673, "height": 1000})  # A4, within the report's margins.
    tab.emulate_media(media="print")
    tab.set_content(report)
    for number in range(7):
        box = tab.locator("#best-measured").get_by_text(str(2300 + number)).bounding_box()
        assert box["x"] + box["width"] <= 673 and box["height"] < 25
    assert tab.evaluate("document.documentElement.scrollWidth") <= 673


def test_another_token_is_named_and_what_was_typed_can_still_be_saved(campaign, serving, visitor):
    (id,) = campaign.ask(1).id
    with serving() as first:
        tab = visitor(first.base_url, first.token)
        tab.goto("/batch")
        tab.enter({f"{id} hardness": 210})
    tab.press("Save results")
    tab.refuses("does not answer")
    with serving(port=first.base_url.port, token="another-token-entirely") as second:
        tab.press("Save results")
        tab.refuses("server now has another")
        tab.says("started again with another token")
        tab.fetch(f"/?token={second.token}")
        tab.press("Save results")
    assert list(campaign.experiments().hardness) == [210]


def test_only_failures_are_said_to_be_so_and_have_a_report(campaign, tab, tmp_path):
    campaign.fail(campaign.ask(2).id)
    tab.goto("/")
    tab.says("All 2 experiments so far have failed")
    assert "2 failed" in tab.download("Report", tmp_path, "link").read_text()


def test_a_refused_gain_is_refused_in_place(campaign, tab):
    campaign.tell(rows())
    campaign.review()
    tab.goto("/")
    tab.evaluate(PICTURE_WIDTHS)
    tab.get_by_role("button", name="Update").scroll_into_view_if_needed()
    for gain, cause in (("lots", "'lots' is not a number"), ("-3", "hardness")):
        tab.enter({"hardness (HV)": gain})
        before = tab.evaluate("scrollY")
        tab.press("Update")
        tab.refuses(cause)
        assert tab.evaluate("scrollY") >= before > 0


@contextmanager
def proxy(nginx, folder, server, host):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "nginx.conf").write_text(NGINX.format(port=port, server=server, host=host))
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            while not (folder / "nginx.pid").exists():  # It is written once the port is open.
                assert process.poll() is None
                time.sleep(0.01)
            yield port
        finally:
            process.terminate()


@pytest.mark.parametrize("host", ["", "proxy_set_header Host $host;"])
def test_the_page_works_under_a_name_behind_a_proxy(campaign, serving, visitor, program, tmp_path, host):
    nginx, (id,) = program("nginx", "/usr/sbin/nginx"), campaign.ask(1).id
    # The browser is told that this name is loopback.
    with serving(names=["lab.test"]) as client, proxy(nginx, tmp_path, client.base_url, host) as port:
        tab = visitor(f"http://lab.test:{port}", None)
        tab.goto(f"/batch?token={client.token}")
        tab.enter({f"{id} hardness": 210})
        tab.press("Save results")
        tab.says("Updated 1 experiment")
        assert tab.url.startswith(f"http://lab.test:{port}/batch?done=")


def test_back_restores_a_form_in_firefox(campaign, server, program, tmp_path_factory):
    (id,) = campaign.ask(1).id
    with firefox.started(program("firefox-esr", "firefox"), tmp_path_factory.mktemp("profile")) as browser:
        browser.send("Navigate", url=f"{server.base_url}/batch?token={server.token}")
        browser.type(f"{id} hardness", "210,5")
        for count in (9, 17):
            browser.press("Ask")
            browser.find(f"//h2[.='{count} designs await results']")
            browser.send("Back")
            assert browser.value(f"{id} hardness") == "210,5"
        browser.press("Save results")
        browser.find("//*[@role='status'][contains(., 'Updated 1 experiment')]")
        browser.press("Setup")
        browser.press("Add a rule")
        browser.type("Rule 1", "Ni <= 40")
        browser.press("Upload")
        browser.send("Back")
        assert browser.value("Rule 1") == "Ni <= 40"
    assert campaign.experiments().hardness[0] == 210.5


def test_a_robots_result_shows_and_what_is_being_typed_stays(campaign, tab):
    first, second = campaign.ask(2).id
    tab.goto("/batch")
    tab.box(f"{first} hardness").fill("210")
    campaign.tell([{"id": second, "hardness": 300, "density": 8}])
    expect(tab.get_by_text("The campaign has changed")).to_be_visible()
    tab.press("Save results")
    expect(tab.get_by_role("status")).to_contain_text("Updated 1 experiment")
    assert list(campaign.experiments().hardness) == [210, 300]


def test_users_text_stays_text(tab, path):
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
    for view in ("/", "/batch", "/model", "/map", "/triangle", "/try", "/setup", "/experiments", one):
        tab.goto(view)
        assert all(tab.evaluate(PICTURE_WIDTHS))
        assert script in unescape(tab.locator("main").inner_html()), view
        assert not tab.locator("body script, img[src=x]").count(), view
    assert texts["id"] in tab.locator("h1").inner_text()
    expect(tab.box("Notes")).to_have_value(texts["note"])

    report = tab.fetch("/report.html").text()
    tab.page.goto("about:blank")
    tab.set_content(report)
    assert all(text in tab.locator("main").inner_text() for text in (part, target, *texts.values()))
    assert not tab.locator("script, img[src=x]").count()
