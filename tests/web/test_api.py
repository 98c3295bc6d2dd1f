import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

import nextbatch as nb
from nextbatch.spec.file import spec_dict
from nextbatch.strategies import batch

ROOT = Path(__file__).parents[2]
RECIPE = {"Fe": 50, "Ni": 30, "Cr": 20, "T": 500}


def post(client, address, key=None, **body):
    answer = client.post(f"/api/{address}", json=body, headers={"Idempotency-Key": key} if key else {})
    return answer.raise_for_status().json()


def test_a_round(client, campaign):
    rows = post(client, "ask", n=3, fix={"T": 450}, same=["Cr"], mass=10)["rows"]
    assert {(row["T"], row["Cr"]) for row in rows} == {(450, rows[0]["Cr"])}
    assert sum(rows[0][f"{part} (g)"] for part in ("Fe", "Ni", "Cr")) == pytest.approx(10, abs=0.01)
    results = [
        {"id": row["id"], "hardness": y} for row, y in zip(rows, [200, "250 ± 5", "failed"], strict=True)
    ]
    assert len(post(client, "tell", rows=[row | {"density": 8} for row in results])["changed"]) == 3
    status = client.get("/api/status?refresh=true").json()
    assert status["best_measured"][0]["id"] == rows[1]["id"] and not status["review_is_stale"]
    done = client.get("/api/experiments?status=done&offset=1").json()["rows"]
    assert [(row["hardness"], row["hardness_noise"]) for row in done] == [(250, 5)]
    assert post(client, "predict", rows=[RECIPE])["rows"] == campaign.predictions([RECIPE]).rows


def test_a_robot_can_do_what_the_page_does(serving, spec, path):
    def send(address, text, **params):
        return client.post(f"/api/{address}", content=text, params=params).raise_for_status().json()

    table = "Fe (at%),Ni (at%),Cr (at%),hardness (HV)\n50,30,20,200.3\n40,30,30,221.7\n20,55,25,254.1\n"
    with serving() as client:
        assert client.get("/api/status").status_code == 409
        assert send("draft", table, max="hardness")["spec"]["targets"]["hardness"]["goal"] == "max"
        prices = send("properties", "part,price\nFe,1\nNi,17\nCr,9\n", of=["Fe", "Ni", "Cr"])
        assert client.put("/api/spec", json={"spec": spec | {"properties": "a.csv"}}).status_code == 422
        client.put("/api/spec", json={"spec": spec | {"properties": prices}}).raise_for_status()
        first = send("upload", table, name="mine.csv", set="T=500")["added"][0]["id"]
        batch = post(client, "ask", n=4, fix={"T": [400, 450]}, plate=6, boldness="bold")["rows"]
        assert {row["T"] for row in batch} <= {400, 450} and batch[3]["well"] == "B1"
        own = post(client, "add", rows=[{"id": first}])["added"][0]["id"]
        revision = client.get("/api/status").json()["revision"]
        event = post(client, "fail", ids=[own], revision=revision)["event"]
        assert client.post("/api/cancel", json={"ids": [own], "revision": revision}).status_code == 409
        post(client, "undo", event=event)
        post(client, "correct", id=own, values={"hardness": "12.345", "density": "7,5"})
        spec["targets"] = {"HV": spec["targets"]["hardness"], "density": {}}
        client.put("/api/spec", json={"spec": spec, "renamed": {"hardness": "HV"}}).raise_for_status()
        last = client.get("/api/experiments").json()["rows"][-1]
        assert (last["id"], last["Fe"], last["HV"], last["density"]) == (own, 50, 12.345, 7.5)
        assert len(client.get("/api/log", params={"id": own}).json()) == 4


def test_a_key_has_one_effect_across_a_restart(campaign, serving):
    answers = []
    for _ in range(2):
        with serving() as client:
            asked = post(client, "ask", "a", n=2)
            told = post(client, "tell", "b", rows=[{"id": asked["rows"][0]["id"], "hardness": 950}])
            campaign.correct(asked["rows"][0]["id"], {"hardness": 95})
            answers.append((asked, told))
            assert client.post("/api/ask", json={"n": 3}, headers={"Idempotency-Key": "a"}).status_code == 409
    assert answers[0] == answers[1]
    assert [event["kind"] for event in campaign.log()][1:] == ["ask", "tell", "correct"]


def test_a_retry_during_the_first_try_gets_the_same_batch(client, campaign):
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda _: post(client, "ask", "key", n=2), range(4))
    assert others == [first] * 3 and len(campaign.experiments()) == 2


@pytest.mark.parametrize(
    ("address", "body", "cause"),
    [
        ("ask", '{"count": 2}', "count"),
        ("ask", '{"n": 10001}', "10000"),
        ("ask", '{"fix": {"t": 400}}', "Did you mean 'T'"),
        ("ask", '{"fix": {"T": NaN}}', "T"),
        ("ask", '{"candidates": "pyproject.toml"}', "list"),
        ("tell", '{"rows": "pyproject.toml"}', "list"),
        ("tell", '{"rows": [{"Fe": 50, "Ni": 50, "Cr": 0, "T": 500, "hardness": true}]}', "hardness"),
        ("tell", '{"rows": [{"Fe": 50, "Ni": 50, "Cr": 0, "T": 500, "note": "\\ud800"}]}', "note"),
        ("tell", "{", "JSON"),
        ("predict", '{"rows": [{"Fe": 50, "Ni": 50, "Cr": 0, "T": 500}]}', "no result yet"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(client, campaign, address, body, cause):
    answer = client.post(f"/api/{address}", content=body, headers={"Content-Type": "application/json"})
    assert answer.status_code == 422 and cause in answer.json()["detail"]
    assert not campaign.state().experiments


def test_a_misspelt_result_is_not_dropped_in_silence(client, campaign):
    (id,) = campaign.ask(1).id
    answer = client.post("/api/tell", json={"rows": [{"id": id, "hardnes": 200, "density": 8}]})
    assert answer.status_code == 422 and "Did you mean 'hardness'" in answer.json()["detail"]
    assert list(campaign.experiments().status) == ["pending"]
    post(client, "tell", rows=[{"id": id, "density": 8, "hardness_sd": 20, "operator": "Ada"}])


def test_the_columns_of_one_target_are_no_slips_for_a_like_one(client, campaign):
    targets = {f"conductivity_{kelvin}K": {"goal": "max"} for kelvin in (300, 600)}
    campaign.change_spec(spec_dict(campaign.spec) | {"targets": targets})
    (id,) = campaign.ask(1).id
    post(client, "tell", rows=[{"id": id, "conductivity_600K": 8, "conductivity_600K_sd": 1}])
    assert list(campaign.experiments().conductivity_600K) == [8]


def test_four_robots_the_command_line_and_a_page_at_once(client, campaign, path, tmp_path):
    results, finished = {}, threading.Event()

    def one_round(number):
        rows = post(client, "ask", f"ask-{number}", n=2, explained=False)["rows"]
        told = {row["id"]: 100 + 2 * number + place for place, row in enumerate(rows)}
        post(client, "tell", f"tell-{number}", rows=[{"id": id, "hardness": y} for id, y in told.items()])
        results.update(told)

    def robot(number):
        """It keeps on for as long as the command line is at work."""
        while not finished.is_set() or number < 20:
            one_round(number)
            number += 4
            finished.wait(0.5)

    def poll():
        while not finished.wait(0.2):
            for view in ("/pulse", "/batch", "/experiments"):
                client.get(view).raise_for_status()

    def command(*arguments):
        line = [sys.executable, "-m", "nextbatch", *map(str, arguments)]
        return subprocess.run(line, check=True, capture_output=True, text=True).stdout

    with ThreadPoolExecutor(5) as pool:
        working = [pool.submit(poll), *(pool.submit(robot, number) for number in range(4))]
        try:
            lines = command("ask", path, "-n", 4, "-o", "-").splitlines()[1:]
            by_hand = {line.split(",")[0]: 50 + place for place, line in enumerate(lines)}
            sheet = tmp_path / "results.csv"
            sheet.write_text("id,hardness\n" + "".join(f"{id},{y}\n" for id, y in by_hand.items()))
            command("tell", path, sheet, "--no-review")
        finally:
            finished.set()
        for work in working:
            work.result()
    record = campaign.experiments()
    assert len(by_hand) == 4 and len(results) >= 40
    assert len(record) == len(results) + len(by_hand)
    assert dict(zip(record.id, record.hardness, strict=True)) == results | by_hand
    assert not record[campaign.spec.variables].duplicated().any()


def test_the_page_answers_and_takes_results_during_a_slow_ask(client, campaign, form, monkeypatch):
    (id,) = campaign.ask(1).id
    began, released, next_batch = threading.Event(), threading.Event(), batch.next_batch

    def held(*arguments, **options):
        began.set()
        released.wait()
        return next_batch(*arguments, **options)

    monkeypatch.setattr(batch, "next_batch", held)
    with ThreadPoolExecutor(45) as pool:  # More robots than the server has threads.
        asks = [pool.submit(post, client, "ask", n=1, explained=False) for _ in range(45)]
        try:
            assert began.wait(120)
            typed = form(client.get("/batch"), "/batch/results") | {f"{id}:hardness": "200"}
            assert "Updated 1 experiment" in client.post("/batch/results", data=typed).text
            for view in ("/", "/experiments", "/api/status"):
                client.get(view).raise_for_status()
            assert not any(ask.done() for ask in asks)
        finally:
            released.set()
        assert len({ask.result()["rows"][0]["id"] for ask in asks}) == 45


def test_schemathesis_finds_no_fault(client, campaign):
    campaign.tell([RECIPE | {"hardness": 200}])
    signed = {"Authorization": client.headers["Authorization"]}
    schema = schemathesis.openapi.from_url(f"{client.base_url}/openapi.json", headers=signed)
    operations = [found.ok() for found in schema.get_all_operations()]
    assert {"ask", "tell", "status", "experiments", "predict"} <= {o.path.split("/")[-1] for o in operations}
    modes = schemathesis.GenerationMode
    cases = st.one_of(
        o.as_strategy(generation_mode=mode) for o in operations for mode in modes if o.body or o.query
    )

    @settings(max_examples=80, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    @given(cases)
    def call(case):
        if isinstance(case.body, dict) and case.body.get("n") in range(9, 10_001):
            case.body["n"] = 8  # A larger batch only takes longer.
        checks = [not_a_server_error, status_code_conformance, response_schema_conformance]
        case.call_and_validate(checks=checks, headers=signed, timeout=120)

    call()


def test_the_robot_in_the_manual(serving, path, monkeypatch):
    monkeypatch.chdir(path.parent)
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/robots.md").read_text(), re.DOTALL)
    campaign = nb.Campaign.create(ROOT / "examples/robot/spec.toml", path)
    with serving() as client:
        exec(code.replace("http://127.0.0.1:8000", str(client.base_url)), {})
    record = campaign.experiments()
    assert len(record) == 12 and list(record["size"]) == list(record.temperature / 2)
