"""Kills `tell`, `ask` and `run` with SIGKILL at random moments, and checks the campaign file after each.

    python tests/campaign/kills.py 200

Each victim is forked from this process, which has loaded everything, and runs the real command again and
again. So a kill lands in the work, and not in Python's start-up.
"""

import itertools
import json
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import nextbatch as nb
from nextbatch.cli import main

SPEC = {
    "seed": 1,
    "strategy": "bo",
    "settings": {name: {"range": [0, 1000], "step": 1} for name in ("a", "b")},
    "targets": {"y": {"goal": "max"}},
}
ROWS, BATCH = 200, 3
# Its result is its process id, which it also notes down.
ROBOT = """sh -c 'echo "$NEXTBATCH_ID $$" >> made; echo $$'"""


def work(command, step):
    arguments = {"ask": ["-n", BATCH, "--no-review"], "run": ["--command", ROBOT, "--budget", 10**6]}
    if command == "tell":
        Path("sheet.csv").write_text("a,b,y\n" + "".join(f"{step},{row},{row}\n" for row in range(ROWS)))
    with suppress(SystemExit):
        main([command, "campaign.nb", *map(str, arguments.get(command, ["sheet.csv", "--no-review"]))])


def kill_during(command, delay):
    """Returns what the victim had printed."""
    if not (pid := os.fork()):
        sys.stdout = sys.stderr = open("printed", "w", buffering=1)  # noqa: SIM115, PTH123
        try:
            for step in itertools.count():
                work(command, step)
        finally:
            os._exit(1)
    time.sleep(delay)
    os.kill(pid, signal.SIGKILL)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGKILL, Path("printed").read_text()
    return Path("printed").read_text()


def check(command, printed):
    """Returns how many acknowledged rows there were. All are in the file, and nothing is there in part."""
    assert "Error" not in printed, printed
    with nb.Campaign.open("campaign.nb") as campaign:
        stored = campaign.state().experiments
        rows = list(stored.values())[2:]
        if command == "tell":
            acknowledged = ROWS * printed.count(f"Added {ROWS}")
            assert len(rows) in (acknowledged, acknowledged + ROWS)
            assert all(row.results["y"] == row.design["b"] for row in rows)
        elif command == "ask":
            shown = {word.strip(":.") for word in printed.split() if campaign.state().is_ours(word)}
            assert shown <= stored.keys() and len(rows) == BATCH * campaign.state().round
            acknowledged = len(shown)
        else:
            # With one worker, the start of an evaluation acknowledges the one before it.
            made = [line.split() for line in Path("made").read_text().splitlines()][:-1]
            assert all(stored[id].results == {"y": float(y)} for id, y in made)
            acknowledged = len(made)
        campaign.tell([{"a": 0.5, "b": 0.5, "y": 1}])
    return acknowledged


def start_afresh(folder):
    os.chdir(tempfile.mkdtemp(dir=folder))
    for name in ("made", "printed"):
        Path(name).touch()
    with nb.Campaign.create(SPEC, "campaign.nb") as campaign:
        campaign.tell([{"a": 0.1, "b": 0.1, "y": 1}, {"a": 999.9, "b": 999.9, "y": 2}])


def kill_many(count):
    tally, rng = Counter(), random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        start_afresh(folder)
        stdout, sys.stdout = sys.stdout, Path("printed").open("w")  # noqa: SIM115
        work("ask", 0)
        work("tell", 0)
        sys.stdout = stdout
        for command in itertools.islice(itertools.cycle(["tell", "ask", "run"]), count):
            start_afresh(folder)
            printed = kill_during(command, rng.uniform(0.05, 0.5))
            tally[f"kills of {command}"] += 1
            tally["kills within a write"] += Path("campaign.nb-journal").exists()
            tally[f"acknowledged rows of {command}"] += check(command, printed)
    return tally


if __name__ == "__main__":
    print(json.dumps(kill_many(int(sys.argv[1])), indent=2, sort_keys=True))
