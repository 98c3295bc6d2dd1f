from html import unescape

import pytest

import nextbatch as nb

HEADER = "Fe (at%),Ni (at%),Cr (at%),T (K),hardness (HV)\n"
VIEWS = ["/", "/batch", "/upload", "/experiments", "/model", "/map", "/try", "/bounds", "/report.html"]


def upload(client, text, address="/upload", name="lab.csv"):
    return client.post(address, files={"file": (name, text)})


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
        "/map?a=0&b=0": 422,
        "/map?a=-3&b=1&c=2": 422,
        "/batch?mass=-1": 422,
        "/upload/preview?upload=gone": 422,
    }.items():
        assert client.get(address).status_code == status, address


def test_a_table_that_does_not_fit_starts_nothing(serving, form, path):
    with serving() as client:
        assert client.get("/api/status").status_code == 409
        check = upload(
            client, HEADER + "50,30,20,500,200\n40,30,30,600,220\n20,50,30,700,250\n", "/start/upload"
        )
        typed = form(check, "/start") | {"t0-goal": "max", "budget": "40", "rules": "Fe + Zr <= 50"}
        answer = client.post("/start", data=typed)
        assert refused(answer, "Zr") and not path.exists()
        assert form(answer, "/start") == typed
        assert "Added 3 experiments" in client.post("/start", data=typed | {"rules": ""}).text
        assert refused(client.post("/start", data=typed), "started already")
    assert nb.Campaign.open(path).spec.budget == 40


def test_the_example_spec_starts_a_campaign(serving, form):
    with serving() as client:
        assert "Maximise Hardness" in client.post("/start", data=form(client.get("/"), "/start")).text


def test_an_upload_changes_nothing_until_accepted_and_can_be_undone(client, campaign, form):
    preview = upload(client, HEADER + "50,30,20,500,217\n", name="../../up/lab.csv")
    assert "<b>217</b>" in preview.text and "up/lab" not in preview.text and not cells(campaign, "id")
    for _ in range(2):
        client.post("/upload/accept", data=form(preview, "/upload/accept"))
    assert cells(campaign, "hardness") == [217]
    client.post("/upload/undo", data=form(client.get("/upload"), "/upload/undo"))
    assert not cells(campaign, "id")


def test_a_changed_row_is_offered_as_correction_or_replicate(client, campaign, form):
    client.post("/upload/accept", data=form(upload(client, HEADER + "50,30,20,500,950\n"), "/upload/accept"))
    preview = upload(client, HEADER + "50,30,20,500,95\n")
    assert "Accept as corrections" in preview.text and "Accept as new samples" in preview.text
    client.post("/upload/accept", data=form(preview, "/upload/accept"))
    assert cells(campaign, "hardness") == [95]


def test_a_stale_preview_is_shown_again(client, campaign, form):
    (id,) = campaign.ask(1).id
    preview = upload(client, f"id,hardness\n{id},100\n")
    campaign.tell([{"id": id, "hardness": 222}])
    assert refused(client.post("/upload/accept", data=form(preview, "/upload/accept")), "was 222")
    assert cells(campaign, "hardness") == [222]


def test_a_stale_batch_page_replaces_a_result_only_when_saved_again(client, campaign, form):
    first, second = campaign.ask(2).id
    typed = form(client.get("/batch"), "/batch/results") | {f"{first}-0": "100", f"{second}-0": "150"}
    campaign.tell([{"id": first, "hardness": 222, "density": 8}])
    answer = client.post("/batch/results", data=typed)
    assert refused(answer, f"{first} has hardness 222") and cells(campaign, "hardness") == [222, None]
    client.post("/batch/results", data=form(answer, "/batch/results"))
    assert cells(campaign, "hardness") == [100, 150]


@pytest.mark.parametrize("text", ["1,250", "12O", "#DIV/0!", "5 kg"])
def test_a_doubtful_result_saves_nothing_and_stays_in_the_form(client, campaign, form, text):
    first, second = campaign.ask(2).id
    typed = form(client.get("/batch"), "/batch/results") | {f"{first}-0": "100", f"{second}-0": text}
    answer = client.post("/batch/results", data=typed)
    assert refused(answer, "Nothing was saved") and form(answer, "/batch/results") == typed
    assert cells(campaign, "status") == ["pending"] * 2


def test_a_stale_correction_touches_only_what_was_altered(client, campaign, form, told):
    address = f"/experiments/{told}"
    loaded = form(client.get(address), address)
    campaign.correct(told, {"hardness": 96})
    client.post(address, data=loaded | {"cell-3": "550"})
    assert (cells(campaign, "T"), cells(campaign, "hardness")) == ([550], [96])
    answer = client.post(address, data=loaded | {"cell-4": "95"})
    assert refused(answer, "hardness has become 96") and cells(campaign, "hardness") == [96]
    client.post(address, data=form(answer, address))
    assert (cells(campaign, "T"), cells(campaign, "hardness")) == ([550], [95])


def test_fail_cancel_exclude_and_bring_back(client, campaign, told):
    first, second = campaign.ask(2).id
    stale = {"action": "fail", "was-status": "pending"}
    assert refused(client.post(f"/experiments/{told}", data=stale), "has become done")
    for id, action in [(told, "exclude"), (first, "fail"), (second, "cancel")]:
        client.post(f"/experiments/{id}", data={"action": action, "why": "cracked"})
    assert cells(campaign, "status") == ["excluded", "failed", "cancelled"]
    client.post(f"/experiments/{told}", data={"action": "include"})
    assert refused(
        client.post(f"/experiments/{told}", data={"action": "cancel", "why": "my words"}), "my words"
    )
    assert cells(campaign, "status")[0] == "done"


def test_saving_the_bounds_as_they_are_changes_nothing(serving, form, path):
    from specs import ALLOY

    campaign = nb.Campaign.create(ALLOY, path)
    before = campaign.spec
    with serving() as client:
        assert client.post("/bounds", data=form(client.get("/bounds"), "/bounds")).status_code == 200
    assert campaign.spec == before


def test_new_bounds_hold_and_a_stale_form_does_not_undo_them(client, campaign, form):
    loaded = form(client.get("/bounds"), "/bounds")
    assert refused(client.post("/bounds", data=loaded | {"m0-0-low": "60", "m0-1-low": "60"}), "conflict")
    client.post("/bounds", data=loaded | {"m0-0-high": "10"})
    answer = client.post("/bounds", data=loaded | {"budget": "77"})
    assert refused(answer, "someone has changed") and form(answer, "/bounds")["budget"] == "77"
    assert campaign.ask(8).Fe.max() <= 10


def test_a_recipe_of_ones_own(client, campaign, form, told):
    client.post("/bounds", data=form(client.get("/bounds"), "/bounds") | {"rules": "Ni <= 35"})
    typed = form(client.get("/try"), "/try")
    assert "against the spec" not in client.post("/try", data=typed).text
    assert "bounds on T" in client.post("/try", data=typed | {"cell-3": "950"}).text
    typed |= {"cell-0": "40", "cell-1": "40"}
    answer = client.post("/try", data=typed).text
    assert "Prediction" in answer and "Fe = 40 lies beyond" in answer and "against the spec" in answer
    assert refused(client.post("/try", data=typed | {"cell-0": "forty"}), "forty")
    client.post("/try", data=typed | {"action": "add"})
    assert (cells(campaign, "status"), cells(campaign, "Ni")) == (["done", "pending"], [30, 40])


def test_an_ask_sent_twice_is_one_batch_and_a_refused_one_keeps_its_form(client, campaign, form):
    def ask(typed):
        address = client.post("/batch/ask", data=typed).url
        while client.get("/pulse").json()["asking"]:
            pass
        return client.get(address)

    typed = form(client.get("/batch"), "/batch/ask") | {"n": "3", "repeat": "nothing"}
    again = form(answer := ask(typed), "/batch/ask")
    assert refused(answer, "no experiment 'nothing'") and (again["n"], again["repeat"]) == ("3", "nothing")
    for _ in range(2):
        ask(again | {"repeat": ""})
    assert len(cells(campaign, "id")) == 3
