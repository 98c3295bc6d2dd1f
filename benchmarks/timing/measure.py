"""Measures a child process, and keeps a timing's rows for the report."""

import json
import os
import resource
import signal
import subprocess
import time

from benchmarks import runs, summary


def child(command, limit, **environment):
    """Its output, seconds and peak memory; None if it needs more than `limit` processor seconds."""

    def set_limit():
        resource.setrlimit(resource.RLIMIT_CPU, (limit, limit + 5))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    # An installed package has its bytecode, so a checkout must be allowed to keep that too.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | environment
    start = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, preexec_fn=set_limit, env=environment
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode == -signal.SIGXCPU:
        return None
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return {
        "output": output,
        "seconds": usage.ru_utime + usage.ru_stime,
        "elapsed": time.perf_counter() - start,
        "megabytes": round(usage.ru_maxrss * 1024 / 1e6),  # Linux counts in KiB.
    }


def show(name, rows, keep):
    print(summary.markdown(rows))
    if keep:
        (runs.CURVES / f"{name}.json").write_text(json.dumps(rows, indent=1) + "\n")
