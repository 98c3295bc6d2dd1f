"""The user's own program as the evaluator of a closed loop.

It gets one design as JSON on standard input, and prints the result last. No shell is involved, and no
value ever becomes part of a command line.
"""

import json
import math
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import IO, Any

from nextbatch.campaign.asking import Progress
from nextbatch.campaign.campaign import Campaign
from nextbatch.campaign.loop import processes
from nextbatch.campaign.loop.cluster import dask_executor, job_is_cancelled
from nextbatch.campaign.loop.outcomes import Crash
from nextbatch.campaign.loop.runner import WAKE_SECONDS, Loop, Task
from nextbatch.errors import InputError

OUTPUT_READ = 1 << 16  # Bytes from the end. A simulator may log gigabytes before its result.
SHELL_WORDS = {"|", "||", "&&", ";", "<", ">", ">>", "2>&1"}


@dataclass
class Command:
    words: list[str]
    timeout: float | None = None
    folder: Path = field(default_factory=Path.cwd)

    def __call__(self, id: str, design: Task, stopped: Callable[[], bool] = lambda: False) -> Any:
        """Gives the outcome of one design. The program is killed once `stopped` is true."""
        with (
            tempfile.TemporaryFile() as task,
            tempfile.TemporaryFile() as output,
            tempfile.TemporaryFile() as errors,
        ):
            task.write(f"{json.dumps(design)}\n".encode())
            task.seek(0)
            environment = {**os.environ, "NEXTBATCH_ID": id}
            with processes.start(
                self.words, stdin=task, stdout=output, stderr=errors, cwd=self.folder, env=environment
            ) as process:
                try:
                    self._wait(process, stopped)
                finally:
                    if process.returncode is None:
                        processes.end(process)
            if process.returncode == processes.ENDED_FROM_THE_KEYBOARD:
                raise CancelledError
            if code := process.returncode:
                ending = f"was ended by signal {-code}" if code < 0 else f"exited with status {code}"
                raise Crash(" ".join([f"The command {ending}.", *_tail(errors)[-500:].splitlines()[-3:]]))
            return _outcome(_tail(output))

    def _wait(self, process: subprocess.Popen[bytes], stopped: Callable[[], bool]) -> None:
        deadline = time.monotonic() + (self.timeout or math.inf)
        while (left := deadline - time.monotonic()) > 0:
            with suppress(subprocess.TimeoutExpired):
                process.wait(min(left, WAKE_SECONDS))
                return
            if stopped():
                raise CancelledError
        raise Crash(f"The command was stopped at its time limit of {self.timeout:g} s.")


def run_command(
    campaign: Campaign,
    line: str,
    budget: float,
    *,
    workers: int | None = None,
    timeout: float | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> None:
    """Drive a campaign file with a command: here, or on the workers of a Dask scheduler."""
    if timeout is not None and not timeout > 0:
        raise InputError(f"The time limit is a number of seconds above 0, not {timeout}.")
    command = Command(_words(line, local=not scheduler), timeout)
    ended = Event()
    stopped = job_is_cancelled if scheduler else ended.is_set
    with dask_executor(scheduler, workers) if scheduler else _threads(workers) as (pool, width):
        loop = Loop(campaign, lambda id, design: pool.submit(command, id, design, stopped), width)
        try:
            loop.run(budget, progress)
        finally:
            ended.set()


@contextmanager
def _threads(workers: int | None) -> Iterator[tuple[Executor, int]]:
    with ThreadPoolExecutor(workers or 1) as pool:
        yield pool, workers or 1


def _words(line: str, local: bool) -> list[str]:
    try:
        words = processes.split(line)
    except ValueError as error:
        raise InputError(f"The command cannot be split into words: {error}.") from None
    if not words:
        raise InputError("The command is empty.")
    if used := SHELL_WORDS.intersection(words):
        raise InputError(
            f"The command runs without a shell, so '{min(used)}' means nothing. Put it in a script."
        )
    if not local:
        return words
    if not (program := shutil.which(words[0])):
        raise InputError(
            f"'{words[0]}' is not a program that can be run. For a script, name its interpreter too, as in "
            '--command "python simulate.py".'
        )
    # Left to itself, Windows looks beside our own Python before the PATH, and finds no `sim.bat` for `sim`.
    return [program, *words[1:]]


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - OUTPUT_READ))
    return file.read().decode(errors="replace").strip()


def _outcome(output: str) -> Any:
    """The JSON object with which the output ends, or else its last line."""
    if not output:
        raise Crash("The command printed no result.")
    last_line = output.splitlines()[-1].strip()
    endings: Iterable[str] = [last_line]
    if output.endswith("}"):
        starts = [found.start() for found in re.finditer(r"^[ \t]*\{", output, re.MULTILINE)]
        endings = (output[start:] for start in reversed(starts))
    for text in endings:
        with suppress(ValueError):
            return json.loads(text)
    return last_line
