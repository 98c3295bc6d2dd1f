import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import nextbatch as nb
from nextbatch.campaign.loop.cluster import dask_executor
from nextbatch.study import tables
from nextbatch.study.analyses import rounds
from nextbatch.study.plan import NAMED, load_study
from nextbatch.study.results import run_study
from nextbatch.study.run import Run, execute
from nextbatch.study.runner import Store, complete, local_processes

STUDY = """
runs = 3
length = 30
initial = 10
checkpoints = [20]
figures = []
problems = [{ name = "ackley", options = { dimensions = 3 }, shifted = true }]
strategies = [
    "paper-bo-ei",
    { name = "paper-dqn", label = "=brief", batch = 4, options.paper-dqn.episodes = 60 },
]
"""
TABLES = ["curves", "scores", "summary", "tests"]


def run_here(folder, text):
    folder.mkdir(exist_ok=True)
    (folder / "small.toml").write_text(text)
    with ThreadPoolExecutor(1) as executor:
        return run_study(*load_study(str(folder / "small.toml")), folder, executor)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    run_here(folder, STUDY)
    return folder


@pytest.mark.parametrize("on_dask", [False, True], ids=["processes", "dask"])
def test_a_killed_study_resumes_to_the_same_tables_and_repeats_nothing(unbroken, tmp_path, on_dask):
    command = [sys.executable, "-m", "nextbatch", "study", unbroken / "small.toml", "-o", tmp_path, "--json"]
    with ExitStack() as stack:
        first, second = ["--workers", "1"], ["--workers", "2"]
        if on_dask:
            from distributed import LocalCluster

            cluster = LocalCluster(
                n_workers=1, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"
            )
            first = second = ["--scheduler", stack.enter_context(cluster).scheduler_address]
        with subprocess.Popen([*command, *first]) as process:
            while len(list(tmp_path.glob("runs/*.npz"))) < 2 and process.poll() is None:
                time.sleep(0.005)
            process.kill()
        kept = {path: path.stat().st_mtime_ns for path in tmp_path.glob("runs/*.npz")}
        assert 2 <= len(kept) < 6
        printed = json.loads(subprocess.run([*command, *second], check=True, stdout=subprocess.PIPE).stdout)
    assert {path: path.stat().st_mtime_ns for path in kept} == kept
    assert [row["runs"] for row in printed["summary"]] == [3] * 4
    for name in (f"small-{table}.csv" for table in TABLES):
        assert (tmp_path / name).read_bytes() == (unbroken / name).read_bytes()


def test_the_tables_agree_with_each_other_and_with_scipy(unbroken):
    curves, _, summary, tests = (pd.read_csv(unbroken / f"small-{table}.csv") for table in TABLES)
    assert len(curves) == 2 * 3 * 30
    assert curves.query("step == 10").groupby("seed")["value"].nunique().eq(1).all()  # A shared start.
    ends = [group["value"] for _, group in curves.query("step == 30").groupby("strategy", sort=False)]
    assert summary["mean"][2:].tolist() == pytest.approx([end.mean() for end in ends])
    assert tests["p"][1] == pytest.approx(stats.ttest_ind(*ends, equal_var=False).pvalue)
    assert summary["strategy"][1] == "'=brief"  # Not a formula.


def test_holm_by_hand():
    adjusted = tables.holm(np.array([0.04, np.nan, 0.01, 0.03]))
    assert adjusted == pytest.approx([0.06, np.nan, 0.03, 0.06], nan_ok=True)


def test_a_run_proposes_what_a_campaign_does():
    run = Run("ackley", {"dimensions": 3}, "paper-dqn", {"paper-dqn": {"episodes": 8}}, 3, 14, 10, 2)
    campaign, problem = nb.Campaign.create(run.spec()), run.simulated()
    for count in (10, 2, 2):
        campaign.tell([row | {"y": problem(row)} for row in campaign.ask(count).to_dict("records")])
    assert (campaign.experiments()[["x1", "x2", "x3"]].to_numpy() == execute(run)["values"]).all()


def test_a_longer_run_serves_a_shorter_and_a_solved_one_stops(tmp_path):
    store, run = Store(tmp_path), Run("ackley", {"dimensions": 3}, "random", {}, 0, 30, 5, 4)
    store.put(run, execute(run))
    assert (store.get(replace(run, length=19))["curve"] == execute(replace(run, length=19))["curve"]).all()
    assert store.get(replace(run, length=31)) is store.get(replace(run, seed=1)) is None

    easy = Run("ackley", {"dimensions": 1}, "random", {}, 0, 200, 5, 1)
    store.put(easy, outcome := execute(easy))
    assert outcome["results"].argmin() == len(outcome["results"]) - 1 < 50
    assert store.get(easy)["curve"][-150:].tolist() == [0] * 150
    assert store.get(replace(easy, least=51)) is None


def test_every_kind_of_figure_is_drawn(tmp_path):
    text = STUDY.replace("runs = 3", "runs = 2").replace("= 60", "= 8").replace("=brief", "$x^$")
    kinds = ["curves", "rounds", "diagnostics", "patterns", "surrogate-error"]
    results = run_here(tmp_path, text.replace("figures = []", f"figures = {kinds}"))
    assert [path.read_bytes()[1:4] for path in results.files[:5]] == [b"PNG"] * 5
    assert {"spread, all", "RMSE within ±5", "best at round 5"} <= set(results.summary["measure"])


def test_a_diverged_run_is_reported_and_the_study_goes_on(tmp_path):
    text = STUDY.replace("runs = 3", "runs = 1").replace("episodes = 60", "learning_rate = 1e6")
    results = run_here(tmp_path, text)
    assert len(results.notes) == 1 and "=brief diverged" in results.notes[0]


def test_a_shorter_run_has_not_diverged_where_a_longer_one_did():
    run = Run("ackley", {"dimensions": 3}, "random", {}, 0, 8, 5, 1)
    stored = execute(run) | {"diverged": np.array(True), "exhausted": np.array(True)}
    assert [bool(replace(run, length=length).cut(stored)["diverged"]) for length in (8, 9)] == [False, True]


def test_rounds_are_counted_from_nothing_where_there_are_no_initial_designs():
    run = Run("ackley", {}, "random", {}, 0, 24, 0, 4)
    [analysis] = rounds({"p": {"s": [(run, {"curve": np.arange(1.0, 25)})]}}, [])
    assert analysis.scores == [("p", "best at round 5", "s", 0, 20)]


def test_a_lost_worker_is_explained(tmp_path):
    run = Run("ackley", {}, "random", {}, 0, 8, 5, 1)
    with pytest.raises(OSError, match="same command resumes"), local_processes(1) as pool:
        pool.submit(os._exit, 1)
        complete([run], Store(tmp_path), pool, lambda done, total: None)


def test_a_worker_killed_under_dask_is_explained(tmp_path, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr("nextbatch.study.runner.execute", lambda _: os._exit(1))
    runs = [Run("ackley", {}, "random", {}, seed, 8, 5, 1) for seed in range(2)]
    local = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=1, scheduler_kwargs={"allowed_failures": 0}, **local) as cluster,
        pytest.raises(OSError, match="same command resumes"),
        dask_executor(cluster.scheduler_address) as (pool, _),
    ):
        complete(runs, Store(tmp_path), pool, lambda done, total: None)


def test_a_tutorial_study_scores_success(tmp_path):
    text = """
    runs = 1
    length = 100
    figures = []
    problems = ["grid-world"]
    strategies = [
        "q-learning",
        { name = "q-learning", label = "still", options.q-learning.learning_rate = 0 },
    ]
    """
    summary = run_here(tmp_path, text).summary
    assert summary.query("measure == 'success'")["mean"].tolist() == [1, 0]


@pytest.mark.parametrize("name", NAMED)
def test_each_named_study_is_sound(name):
    assert load_study(name)[1].runs >= 4


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("runs =", "run =", "Did you mean 'runs'"),
        ("runs = 3", "runs = 0", "runs: Input should be greater"),
        ("runs = 3", "runs = five", "line 2"),
        ('"ackley"', '"akley"', "Did you mean 'ackley'"),
        ("dimensions = 3", 'dimensions = "3"', "whole number"),
        ('"paper-bo-ei"', '"paper-bo"', "Did you mean 'paper-bo-ei'"),
        ("episodes", "episode", "Did you mean 'episodes'"),
        ("batch = 4", "batch = -4", "strategies, entry 2, batch"),
        ("=brief", "paper-bo-ei", "listed twice"),
        ('"ackley"', '"grid-world"', "is 'q-learning'"),
        ("figures = []", 'figures = ["improvement"]', "is for paper-bo-ei"),
        ("figures = []", 'figures = ["rounds", "rounds"]', "'rounds' is listed twice"),
        ("[20]", "[200]", "checkpoint 200"),
    ],
)
def test_a_bad_study_is_refused_before_any_run(tmp_path, old, new, message):
    with pytest.raises(nb.InputError, match=rf"small\.toml.*{message}"):
        run_here(tmp_path, STUDY.replace(old, new))
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('figures = ["improvement"]\ninitial = 0', "at least 2 `initial`"),
        ('figures = ["surrogate-error"]', "of one length"),
    ],
)
def test_a_figure_that_the_runs_cannot_give_is_refused(tmp_path, lines, message):
    text = 'problems = ["ackley"]\nstrategies = ["paper-bo-ei", { name = "paper-bo-logei", length = 30 }]\n'
    with pytest.raises(nb.InputError, match=message):
        run_here(tmp_path, text + lines)
