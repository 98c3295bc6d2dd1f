"""How `run` starts and ends the user's program. These tests run on Windows too."""

import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import nextbatch as nb
from nextbatch.campaign.loop import processes
from nextbatch.campaign.loop.command import run_command

# Its child leaves the group, as those of mpirun do, and writes its own process id.
PARENT = """
import subprocess, sys
child = "import os, sys, time; print(os.getpid(), file=open(sys.argv[1], 'w'), flush=True); time.sleep(100)"
subprocess.run([sys.executable, "-c", child, __file__ + ".pid"], start_new_session=True)
"""


@pytest.fixture(autouse=True)
def ctrl_c_interrupts():
    """A shell starts its background jobs deaf to it."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, handler)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def command_for(script, text):
    script.write_text(text)
    return f'"{sys.executable}" "{script}"'


def interrupt_a_tree(campaign, folder, **options):
    """Presses Ctrl-C once the program's child runs, and waits for that child to end."""
    line, file = command_for(folder / "sim.py", PARENT), folder / "sim.py.pid"

    def press():
        until(lambda: file.exists() and file.read_text().strip())
        signal.raise_signal(signal.SIGINT)  # In this thread, so as on Windows it breaks into no wait.

    threading.Thread(target=press, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        run_command(campaign, line, 1, **options)
    until(lambda: has_ended(int(file.read_text())))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (r'python "C:\My Lab\sim.py"', ["python", r"C:\My Lab\sim.py"]),
        (r'"C:\Programs (x86)\a.exe" --in="D:\a b" 5%', [r"C:\Programs (x86)\a.exe", r"--in=D:\a b", "5%"]),
        (r"\\server\lab\O'Neil\sim.exe", [r"\\server\lab\O'Neil\sim.exe"]),
    ],
)
def test_a_windows_command_loses_its_quotation_marks_and_keeps_its_backslashes(line, words):
    assert processes.split(line, windows=True) == words


def test_a_script_whose_path_has_a_space_is_run(campaign, tmp_path):
    run_command(campaign, command_for(tmp_path / "my sim.py", "print(len(input()) > 0 and 7)"), 1)
    assert [row["y"] for row in campaign.table().rows] == [7]


def test_ctrl_c_is_no_crash_and_ends_the_whole_tree(campaign, tmp_path):
    interrupt_a_tree(campaign, tmp_path)
    assert [row["status"] for row in campaign.table().rows] == ["pending"]


def test_an_interrupted_optimize_takes_back_the_jobs_that_have_not_started(spec):
    def interrupt_the_second(*arguments):
        if jobs:
            raise KeyboardInterrupt
        jobs.append(submit(*arguments))
        return jobs[0]

    jobs, free = [], threading.Event()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(free.wait, 60)
        submit, pool.submit = pool.submit, interrupt_the_second
        with pytest.raises(KeyboardInterrupt) as caught:
            nb.optimize(len, spec, 2, batch=2, executor=pool)
        free.set()
    assert jobs[0].cancelled() and set(caught.value.campaign.experiments()["status"]) == {"pending"}


@pytest.fixture
def cluster():
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **local) as cluster:
        yield cluster


def test_ctrl_c_ends_the_tree_on_a_dask_worker_too(campaign, cluster, tmp_path):
    interrupt_a_tree(campaign, tmp_path, scheduler=cluster.scheduler_address)
    assert [row["status"] for row in campaign.table().rows] == ["pending"]


def test_no_result_is_written_on_the_event_loop_of_dask(spec, cluster, monkeypatch):
    from nextbatch.campaign.loop.runner import Loop

    def record(*arguments):
        writers.append(threading.get_ident())
        return original(*arguments)

    writers, original = [], Loop._record
    monkeypatch.setattr(Loop, "_record", record)
    with cluster.get_client() as client:
        nb.optimize(len, spec, 3, executor=client)
        assert len(writers) == 3 and client.sync(ident_of_thread) not in writers


async def ident_of_thread():
    return threading.get_ident()


def test_a_cluster_without_workers_is_said_to_be_and_an_interrupt_takes_back_its_jobs(spec, cluster, caplog):
    def press():
        until(lambda: "has no worker" in caplog.text and cluster.scheduler.tasks)
        signal.raise_signal(signal.SIGINT)

    cluster.scale(0)
    until(lambda: not cluster.scheduler.workers)
    with cluster.get_client() as client:
        threading.Thread(target=press, daemon=True).start()
        with pytest.raises(KeyboardInterrupt):
            nb.optimize(len, spec, 1, executor=client)
        until(lambda: not cluster.scheduler.tasks)
