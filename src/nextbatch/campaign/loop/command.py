"""The user's own program as the evaluator of a closed loop.

It gets one design as JSON on standard input, and prints the result last. No shell is involved, and no
value ever becomes part of a command line.
"""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from nextbatch.campaign.asking import Progress
from nextbatch.campaign.campaign import Campaign
from nextbatch.campaign.loop.cluster import dask_executor
from nextbatch.campaign.loop.outcomes import Crash
from nextbatch.campaign.loop.runner import Loop, Task
from nextbatch.errors import InputError

OUTPUT_READ = 1 << 16  # Bytes from the end. A simulator may log gigabytes before its result.
SHELL_WORDS = {"|", "||", "&&", ";", "<", ">", ">>", "2>&1"}


@dataclass
class Running:
    """The calls under way. Once they are ended, so is any that was only just starting."""

    pids: set[int] = field(default_factory=set)
    ended: bool = False

    def add(self, pid: int) -> None:
        self.pids.add(pid)
        if self.ended:
            _end(pid)

    def end(self) -> None:
        self.ended = True
        for pid in self.pids.copy():
            _end(pid)


@dataclass
class Command:
    words: list[str]
    timeout: float | None = None
    folder: Path = field(default_factory=Path.cwd)

    def __call__(self, id: str, design: Task, running: Running | None = None) -> Any:
        """The outcome of one design."""
        running = running or Running()
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            # A session of its own, so that whatever it starts can be ended with it.
            with subprocess.Popen(
                self.words,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=errors,
                cwd=self.folder,
                env={**os.environ, "NEXTBATCH_ID": id},
                start_new_session=True,
            ) as process:
                running.add(process.pid)
                try:
                    process.communicate(f"{json.dumps(design)}\n".encode(), self.timeout)
                except subprocess.TimeoutExpired:
                    _end(process.pid)
                    raise Crash(f"The command was stopped at its time limit of {self.timeout:g} s.") from None
                finally:
                    running.pids.discard(process.pid)
            if code := process.returncode:
                ending = f"was ended by signal {-code}" if code < 0 else f"exited with status {code}"
                raise Crash(" ".join([f"The command {ending}.", *_tail(errors)[-500:].splitlines()[-3:]]))
            return _outcome(_tail(output))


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
    running = Running()
    with dask_executor(scheduler, workers) if scheduler else _threads(workers) as (pool, width):
        loop = Loop(campaign, lambda id, design: pool.submit(command, id, design, running), width)
        try:
            loop.run(budget, progress)
        finally:
            running.end()


@contextmanager
def _threads(workers: int | None) -> Iterator[tuple[Executor, int]]:
    with ThreadPoolExecutor(workers or 1) as pool:
        yield pool, workers or 1


def _words(line: str, local: bool) -> list[str]:
    try:
        words = shlex.split(line, posix=os.name == "posix")
    except ValueError as error:
        raise InputError(f"The command cannot be split into words: {error}.") from None
    if not words:
        raise InputError("The command is empty.")
    if used := SHELL_WORDS.intersection(words):
        raise InputError(
            f"The command runs without a shell, so '{min(used)}' means nothing. Put it in a script."
        )
    if local and not shutil.which(words[0]):
        raise InputError(
            f"'{words[0]}' is not a program that can be run. For a script, name its interpreter too, as in "
            '--command "python simulate.py".'
        )
    return words


def _end(pid: int) -> None:
    with suppress(ProcessLookupError):
        if os.name == "posix":
            os.killpg(pid, signal.SIGKILL)
        else:
            os.kill(pid, signal.SIGTERM)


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
