import asyncio
import multiprocessing
import os
import shlex
import threading
import time
from concurrent.futures import CancelledError, ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from specs import box

import nextbatch as nb
from nextbatch.campaign.loop.command import Command, run_command

SPEC = {"seed": 1, "strategy": "random", "settings": box(2), "targets": {"y": {"goal": "max"}}}


def slope(design):
    return design["x0"] - design["x1"]


def test_an_interrupted_loop_resumes_as_if_unbroken(tmp_path):
    spec, calls = SPEC | {"strategy": "bo"}, []

    def interrupted(design):
        calls.append(design)
        if len(calls) == 5:
            raise KeyboardInterrupt
        return slope(design)

    with pytest.raises(KeyboardInterrupt):
        nb.optimize(interrupted, spec, 10, batch=3, path=tmp_path / "c.nb")
    resumed = nb.optimize(interrupted, spec, 10, batch=3, path=tmp_path / "c.nb").experiments()
    assert len(calls) == 11
    assert resumed.drop(columns="id").equals(
        nb.optimize(slope, spec, 10, batch=3).experiments().drop(columns="id")
    )
    with pytest.raises(nb.InputError, match="differs in its strategy"):
        nb.optimize(slope, SPEC, path=tmp_path / "c.nb")


def test_each_kind_of_outcome_is_recorded_as_what_it_is():
    outcomes = iter(
        [np.float32(1), {"y": "2 ± 1", "log": "x"}, "failed", float("nan"), None, {"z": 1}, [1, 2]]
    )
    table = nb.optimize(lambda _: next(outcomes), SPEC, 8).experiments()
    assert table["status"].tolist() == ["done", "done", "failed", *["cancelled"] * 5]
    assert table["y"].dropna().tolist() == [1, 2]
    assert table["crash"][3:].notna().all() and "StopIteration" in table["crash"][7]


def test_a_function_that_only_crashes_stops_the_loop(tmp_path):
    with pytest.raises(nb.Crash, match="last 10") as caught:
        nb.optimize(lambda _: 1 / 0, SPEC, 100, path=tmp_path / "c.nb")
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert nb.optimize(slope, SPEC, 5, path=tmp_path / "c.nb").status(refresh=False)["counts"]["done"] == 5


def test_results_in_memory_outlive_a_stopped_loop():
    outcomes = iter([1, 2])
    with pytest.raises(nb.Crash, match="`include` them") as caught:
        nb.optimize(lambda _: next(outcomes), SPEC, 100)
    assert caught.value.campaign.experiments()["y"].dropna().tolist() == [1, 2]


def test_a_resumed_loop_takes_the_specs_new_budget(tmp_path):
    nb.optimize(slope, SPEC | {"budget": 2}, path=tmp_path / "c.nb")
    assert len(nb.optimize(slope, SPEC | {"budget": 5}, path=tmp_path / "c.nb").experiments()) == 5


@pytest.mark.parametrize(("key", "stored"), [("time", 51), ("time (s)", 51), ("Time", 2), ("Time (h)", 2)])
def test_an_outcome_changes_a_variable_only_under_its_exact_name(key, stored):
    spec = SPEC | {"settings": {"Time": {"values": [51], "unit": "h"}, **box(1)}}
    assert nb.optimize(lambda _: {"y": 1, key: 2}, spec, 1).experiments()["Time"].tolist() == [stored]


def test_a_misspelt_target_stops_the_loop_and_loses_nothing():
    spec = SPEC | {"targets": {"y": {"goal": "max"}, "elongation": {"at_least": 5}}}
    with pytest.raises(nb.InputError, match=r"Did you mean 'elongation'.*'elongaton': 20") as caught:
        nb.optimize(lambda _: {"y": 1, "elongaton": 20}, spec, 5)
    assert caught.value.campaign.experiments()["y"].tolist() == [1]


def test_a_pending_design_that_a_new_spec_forbids_is_not_run(tmp_path):
    wide, narrow = (SPEC | {"settings": {"t": {"range": ends, "step": 1}}} for ends in ([10, 99], [0, 5]))
    campaign = nb.Campaign.create(wide, tmp_path / "c.nb")
    (id,) = campaign.ask(1)["id"]
    assert f"outside the spec's bounds on t: {id}" in campaign.change_spec(narrow).notes[1]
    table = nb.optimize(lambda design: design["t"], narrow, 3, path=campaign.path).experiments()
    assert table["status"].tolist() == ["pending", "done", "done", "done"] and table["y"].max() <= 5


def test_an_error_in_an_ask_lets_the_evaluations_under_way_end(monkeypatch):
    failed, first, propose = threading.Event(), threading.Lock(), nb.Campaign.propose

    def only_once(campaign, n, **options):
        if campaign.state().round:
            failed.set()
            raise RuntimeError("no second ask")
        return propose(campaign, n, **options)

    def evaluate(_):
        if not first.acquire(blocking=False):
            failed.wait()
            time.sleep(0.2)
        return 1

    monkeypatch.setattr(nb.Campaign, "propose", only_once)
    with ThreadPoolExecutor(2) as pool:
        with pytest.raises(RuntimeError, match="no second ask") as caught:
            nb.optimize(evaluate, SPEC, 9, batch=2, executor=pool)
        assert caught.value.campaign.experiments()["y"].tolist() == [1, 1]


def test_a_dead_process_leaves_its_design_pending():
    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), os._exit, (1,)) as pool,
        pytest.raises(OSError, match="same command resumes") as caught,
    ):
        nb.optimize(len, SPEC, 3, executor=pool)
    assert caught.value.campaign.experiments()["status"].tolist() == ["pending"]


def test_a_call_that_starts_as_the_run_stops_is_ended_too():
    with pytest.raises(CancelledError):
        Command(["sleep", "600"])("id", {}, stopped=lambda: True)


def test_the_loop_ends_with_the_space():
    assert len(nb.optimize(slope, SPEC | {"settings": box(2, levels=2)}, 100, batch=3).experiments()) == 4


def test_workers_never_wait_for_each_other():
    first, others_done = threading.Lock(), threading.Event()

    def uneven(design):
        return others_done.wait(30) * 1.0 if first.acquire(blocking=False) else 0.0

    def progress(done, _):
        if done == 7:
            others_done.set()

    with ThreadPoolExecutor(2) as pool:
        campaign = nb.optimize(uneven, SPEC, 8, batch=2, executor=pool, progress=progress)
    assert sorted(campaign.experiments()["y"]) == [0] * 7 + [1]


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ("echo step 1; echo 2.5", 2.5),
        ("echo failed", "failed"),
        ("echo log; printf '{\\n \"y\": 1\\n}\\n'", {"y": 1}),
        ("echo log; printf '  {\\n  \"y\": [\\n   {}]\\n  }'", {"y": [{}]}),
        ("cat", {"route": "$(touch x); `id`"}),
    ],
)
def test_a_command_gets_values_as_data_and_prints_its_result_last(script, outcome, tmp_path):
    assert Command(["sh", "-c", script], folder=tmp_path)("id", {"route": "$(touch x); `id`"}) == outcome
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo 5; echo oops >&2; exit 3", "status 3. oops"),
        ("sleep 60; echo 5", "time limit"),
        ("true", "no result"),
    ],
)
def test_a_crash_of_the_command_is_no_result(script, cause, tmp_path):
    campaign = nb.Campaign.create(SPEC, tmp_path / "c.nb")
    with pytest.raises(nb.Crash, match=cause):
        run_command(campaign, shlex.join(["sh", "-c", script]), 1, timeout=0.2 if "sleep" in script else None)
    (row,) = campaign.table().rows
    assert (row["status"], row["y"]) == ("cancelled", None) and cause in row["crash"]


def test_a_second_run_on_one_file_is_refused(tmp_path):
    campaign = nb.Campaign.create(SPEC, tmp_path / "c.nb")
    with campaign.ledger.turns.to_run(), pytest.raises(nb.InputError, match="another `run`"):
        run_command(campaign, "echo 1", 1)


def test_dask_runs_commands_and_functions(tmp_path):
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **local) as cluster:
        campaign = nb.Campaign.create(SPEC, tmp_path / "c.nb")
        run_command(campaign, "echo 4", 5, scheduler=cluster.scheduler_address)
        with Client(cluster) as client:
            nb.optimize(lambda _: 6, SPEC, 8, batch=2, path=campaign.path, executor=client)
            with pytest.raises(nb.Crash, match="pickle"):
                nb.optimize(lambda _: {"y": 1, "solver": threading.Lock()}, SPEC, 1, executor=client)
    assert campaign.experiments()["y"].tolist() == [4] * 5 + [6] * 3


@pytest.mark.parametrize("moment", ["between evaluations", "during one", "as the client gives up"])
def test_a_lost_scheduler_is_explained_and_nothing_is_lost(moment, tmp_path, monkeypatch):
    import dask
    from distributed import Client, LocalCluster

    def lose():
        cluster.sync(cluster.scheduler.close)
        while client.status == "running":
            time.sleep(0.01)

    def lose_once_sent(*arguments, **named):
        job = submit(*arguments, **named)
        lose()
        monkeypatch.delenv("HOLD")
        return job

    def after_the_first(*_):
        if moment == "during one":
            monkeypatch.setenv("HOLD", "1")
            monkeypatch.setattr(client, "submit", lose_once_sent)
            return
        giving_up, close = threading.Event(), client.rpc.close

        async def close_slowly():  # It has dropped its jobs by now, and still takes new ones.
            giving_up.set()
            await asyncio.sleep(0.5)
            await close()

        monkeypatch.setattr(client.rpc, "close", close_slowly)
        lose()
        if moment == "as the client gives up":
            giving_up.wait()

    def evaluate(_):
        deadline = time.monotonic() + 5  # Closing the scheduler may wait for this worker.
        while os.getenv("HOLD") and time.monotonic() < deadline:
            time.sleep(0.01)
        return 4

    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "3s"}),  # How long all try to reconnect.
        LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **local) as cluster,
        Client(cluster.scheduler_address) as client,
        pytest.raises(OSError, match="same command resumes"),
    ):
        submit = client.submit
        nb.optimize(evaluate, SPEC, 20, path=tmp_path / "c.nb", executor=client, progress=after_the_first)
    table = nb.Campaign.open(tmp_path / "c.nb").experiments()
    assert table["status"].tolist() == ["done", "pending"] and table["y"][0] == 4
