import re
import time
from html import unescape

import pytest

import nextbatch as nb
from nextbatch.spec.file import spec_dict

HEADER = "Fe (at%),Ni (at%),Cr (at%),T (K),hardness (HV)\n"
VIEWS = [
    "/",
    "/batch",
    "/upload",
    "/experiments",
    "/model",
    "/map",
    "/try",
    "/triangle",
    "/setup",
    "/report.html",
]


def upload(client, text, address="/upload", name="lab.csv"):
    return client.post(address, files={"file": (name, text)})


def ask(client, typed, **options):
    address = client.post("/batch/ask", data=typed, **options).url
    while client.get("/pulse").json()["asking"]:
        time.sleep(0.02)
    return client.get(address)


def accept(client, form, preview, **changes):
    pressed = re.search(r'name="accept" value="([^"]*)"', preview.text)[1]
    return client.post(
        "/upload/accept", data=form(preview, "/upload/preview") | {"accept": pressed} | changes
    )


def refused(response, *words):
    return response.status_code == 422 and all(word in unescape(response.text) for word in words)


def cells(campaign, name):
    return [row[name] for row in campaign.table().rows]


@pytest.fixture
def told(campaign):
    return campaign.tell([{"Fe": 50, "Ni": 30, "Cr": 20, "T": 500, "hardness": 950}]).added[0]["id"]


def test_every_view_of_an_empty_campaign(client):
    for view in [*VIEWS, "/batch.xlsx", "/experiments.xlsx"]:
        assert client.get(view).status_code == 200, view


def test_odd_addresses_get_an_answer(client, told):
    for address, status in {
        "/experiments?page=99&sort=-hardness&status=done&find=0": 200,
        "/experiments?page=x&sort=nothing": 200,
        "/experiments/nothing": 404,
        "/pictures/nothing.svg": 404,
        "/pictures/ternary-0-1-99-0.svg": 422,
        "/triangle?a=0&b=0": 422,
        "/triangle?a=-3&b=1&c=2": 422,
        "/map?x=Fe&y=Fe": 422,
        "/map?from=nothing": 422,
        "/map?target=density": 422,
        "/pictures/map-0-9-0-0-0.json": 404,
        "/batch.xlsx?mass=x": 422,
        "/batch?mass=-1": 422,
        "/upload/preview?upload=gone": 422,
    }.items():
        assert client.get(address).status_code == status, address


def test_an_upload_changes_nothing_until_accepted_and_can_be_undone(client, campaign, form):
    preview = upload(client, HEADER + "50,30,20,500,217\n", name="../../up/lab.csv")
    assert "<b>217</b>" in preview.text and "up/lab" not in preview.text and not cells(campaign, "id")
    for _ in range(2):
        accept(client, form, preview)
    assert cells(campaign, "hardness") == [217]
    client.post("/undo", data=form(client.get("/upload"), "/undo"))
    assert not cells(campaign, "id")


def test_a_stale_preview_is_shown_again(client, campaign, form):
    (id,) = campaign.ask(1).id
    preview = upload(client, f"id,hardness\n{id},100\n")
    campaign.tell([{"id": id, "hardness": 222}])
    assert refused(accept(client, form, preview), "was 222")
    assert cells(campaign, "hardness") == [222]


@pytest.mark.parametrize("text", ["1,250", "12O", "#DIV/0!", "5 kg"])
def test_a_doubtful_result_saves_nothing_and_stays_in_the_form(client, campaign, form, text):
    first, second = campaign.ask(2).id
    typed = form(client.get("/batch"), "/batch/results") | {
        f"{first}:hardness": "100",
        f"{second}:hardness": text,
    }
    answer = client.post("/batch/results", data=typed)
    assert refused(answer, "Nothing was saved") and form(answer, "/batch/results") == typed
    assert cells(campaign, "status") == ["pending"] * 2


def test_a_stale_correction_touches_only_what_was_altered(client, campaign, form, told):
    address = f"/experiments/{told}"
    loaded = form(client.get(address), address)
    campaign.correct(told, {"hardness": 96})
    client.post(address, data=loaded | {"cell:T": "550"})
    assert (cells(campaign, "T"), cells(campaign, "hardness")) == ([550], [96])
    answer = client.post(address, data=loaded | {"cell:hardness": "95"})
    assert refused(answer, "is now 96") and cells(campaign, "hardness") == [96]
    client.post(address, data=form(answer, address))
    assert (cells(campaign, "T"), cells(campaign, "hardness")) == ([550], [95])


def test_fail_cancel_exclude_and_bring_back(client, campaign, told):
    first, second = campaign.ask(2).id

    def mark(id, action, why=""):
        seen = campaign.state().event.number
        return client.post(f"/experiments/{id}", data={"action": action, "why": why, "seen": seen})

    for id, action in [(told, "exclude"), (first, "fail"), (second, "cancel")]:
        mark(id, action, "cracked")
    assert refused(client.post(f"/experiments/{told}", data={"action": "fail", "seen": 2}), "is now excluded")
    assert cells(campaign, "status") == ["excluded", "failed", "cancelled"]
    mark(told, "include")
    assert refused(mark(told, "cancel", "my words"), "my words")
    assert cells(campaign, "status")[0] == "done"


def test_a_recipe_of_ones_own(client, campaign, form, told):
    campaign.change_spec(spec_dict(campaign.spec) | {"rules": ["Ni <= 35"]})
    typed = form(client.get("/try"), "/try")
    assert "against the setup" not in client.post("/try", data=typed).text
    assert "bounds on T" in client.post("/try", data=typed | {"cell:T": "950"}).text
    typed |= {"cell:Fe": "40", "cell:Ni": "40"}
    answer = client.post("/try", data=typed).text
    assert "Prediction" in answer and "Fe = 40 lies beyond" in answer and "against the setup" in answer
    assert refused(client.post("/try", data=typed | {"cell:Fe": "forty"}), "forty")
    client.post("/try", data=typed | {"action": "add"})
    assert (cells(campaign, "status"), cells(campaign, "Ni")) == (["done", "pending"], [30, 40])


def test_an_ask_sent_twice_is_one_batch_and_a_refused_one_keeps_its_form(client, campaign, form):
    typed = form(client.get("/batch"), "/batch/ask") | {"n": "3", "repeat": "nothing"}
    again = form(answer := ask(client, typed), "/batch/ask")
    assert refused(answer, "no experiment 'nothing'") and (again["n"], again["repeat"]) == ("3", "nothing")
    for _ in range(2):
        ask(client, again | {"repeat": ""})
    assert len(cells(campaign, "id")) == 3


def test_an_ask_takes_lists_ticks_a_plate_and_candidates(serving, spec, path, form):
    spec["settings"]["Mould"] = {"choices": ["Cu", "sand", "1,4-shell"]}
    campaign = nb.Campaign.create(spec, path)
    with serving() as client:
        typed = form(client.get("/batch"), "/batch/ask") | {"n": "6", "fix:T": "400; 450", "plate": "6"}
        del typed["have:Mould:Cu"], typed["have:alloy:Cr"]
        assert 'aria-label="Well B3, pending"' in ask(client, typed).text
        batch = campaign.pending().frame()
        assert set(batch["T"]) <= {400, 450} and "Cu" not in set(batch.Mould) and not batch.Cr.any()
        listed = {"file": ("list.csv", "Fe (at%),Ni (at%),Cr (at%),T (K),Mould\n11,22,67,300,Cu\n")}
        ask(client, form(client.get("/batch"), "/batch/ask") | {"n": "1"}, files=listed)
    assert cells(campaign, "Cr")[-1] == 67


def test_a_table_may_be_candidates_related_work_or_in_another_code_page(client, campaign, form, told):
    def accept_as(preview, **how):
        shown = client.get(preview.url.copy_merge_params(how))
        accept(client, form, shown)

    accept_as(upload(client, HEADER + "10,10,80,300,\n20,20,60,300,\n"), blank="candidates")
    assert len(campaign.state().candidates) == 2 and "among the 2 candidates" in client.get("/batch").text
    cyrillic = (HEADER.strip() + ",note\n40,40,20,500,210,трещина\n").encode("cp1251")
    preview = upload(client, cyrillic, name="last year.csv")
    assert "choose its language" in preview.text
    assert refused(accept(client, form, preview, encoding="cp1251"), "how the table is read")
    accept_as(client.post("/upload/related", data=form(preview, "/upload/preview")), encoding="cp1251")
    assert (cells(campaign, "Source"), cells(campaign, "note")[-1]) == (["ours", "earlier work"], "трещина")
