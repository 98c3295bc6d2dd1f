"""What the campaign file and the commands cost, apart from any model. Times are processor time.

python -m benchmarks.ledger
"""

import os
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import numpy as np

import nextbatch as nb

NAMES = [f"x{index}" for index in range(14)]
SPEC = {
    "seed": 1,
    "strategy": "random",
    "settings": {name: {"range": [0, 100], "step": 0.1} for name in NAMES},
    "targets": {"y": {"goal": "max"}},
}
# The peak is read by the process itself, since the one in its parent's account starts at the parent's size.
MEASURED = """
import atexit, pathlib, re, sys
from nextbatch.cli import main
peak = lambda: re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]
atexit.register(lambda: print(peak(), file=sys.stderr))
main(sys.argv[1:])
"""


def command(*arguments):
    """Seconds and peak megabytes of one command, in a process of its own."""
    before = os.times()
    ran = subprocess.run(
        [sys.executable, "-c", MEASURED, *map(str, arguments)], capture_output=True, check=True
    )
    after = os.times()
    return np.array([sum(after[2:4]) - sum(before[2:4]), int(ran.stderr.split()[-1]) / 1000])


def imports(folder):
    print("rows: tell, tell again, status (seconds and MB each)")
    costs = {}
    for rows in (1, 500, 5_000, 50_000):
        table, path = folder / f"{rows}.csv", folder / f"{rows}.nb"
        cells = np.random.default_rng(0).uniform(0, 100, (rows, len(NAMES) + 1))
        np.savetxt(table, cells, "%.1f", ",", header=",".join([*NAMES, "y"]), comments="")
        nb.Campaign.create(SPEC, path).close()
        told = [command("tell", path, table, "--no-review") for _ in range(2)]
        costs[rows] = np.array([*told, np.median([command("status", path) for _ in range(3)], axis=0)])
        print(f"{rows}: {costs[rows].round(2).tolist()}")
    print(
        "50,000 over 5,000, less start-up:",
        ((costs[50_000] - costs[1]) / (costs[5_000] - costs[1]))[:2].round(1),
    )
    print(f"--help: {median(command('--help')[0] for _ in range(5)):.2f} s")


def rounds(folder):
    print("milliseconds for a round of one random design, with the sampling")
    for count in (150, 1500):
        for path in (None, folder / f"loop{count}"):
            start = time.process_time()
            nb.optimize(lambda _: 1.0, SPEC, count, path=path)
            ours = (time.process_time() - start) / count
            peer = f", Optuna {optuna_round(count, path) * 1e3:.2f}" if find_spec("optuna") else ""
            print(f"{count} rounds {'in a file' if path else 'in memory'}: {ours * 1e3:.2f}{peer}")


def optuna_round(count, path):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    storage = path and f"sqlite:///{path}.optuna"
    study = optuna.create_study(storage=storage, sampler=optuna.samplers.RandomSampler(0))
    start = time.process_time()
    study.optimize(lambda trial: sum(trial.suggest_float(name, 0, 100, step=0.1) for name in NAMES), count)
    return (time.process_time() - start) / count


if __name__ == "__main__":
    nb.optimize(lambda _: 1.0, SPEC, 3)  # Loads the compiled kernels.
    with tempfile.TemporaryDirectory() as temporary:
        imports(Path(temporary))
        rounds(Path(temporary))
