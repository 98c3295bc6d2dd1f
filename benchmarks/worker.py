"""Runs one peer on problems and seeds that have no kept curve, inside that peer's environment.

python -m benchmarks.worker FOLDER PEER PROBLEM:SEED...
"""

import sys
from pathlib import Path

from filelock import FileLock, Timeout

from benchmarks import methods, runs


def work(folder, peer, jobs):
    for name, seed in jobs:
        try:
            # Several workers can share a plan: each passes over what another has begun.
            with FileLock(folder / ".claims" / f"{peer}-{name}-{seed}", blocking=False):
                if seed not in runs.kept(folder, peer).get(name, {}):
                    record = runs.run(methods.peer(peer), name, seed)
                    runs.keep(folder, peer, record)
                    print(f"{peer} on {name}, seed {seed}: {record['seconds']} s", flush=True)
        except Timeout:
            continue


if __name__ == "__main__":
    folder, peer, *jobs = sys.argv[1:]
    work(Path(folder), peer, [(job.split(":")[0], int(job.split(":")[1])) for job in jobs])
