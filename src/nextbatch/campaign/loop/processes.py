"""Starts and ends the user's program, in the ways of Windows and of other systems."""

import os
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

import psutil

ENDED_FROM_THE_KEYBOARD = 0xC000013A  # Windows' STATUS_CONTROL_C_EXIT, which Ctrl-Break gives too.


def split(line: str, windows: bool = sys.platform == "win32") -> list[str]:
    """Splits a command into words. On Windows a backslash is part of a path, and only " quotes."""
    if not windows:
        return shlex.split(line)
    import mslex

    return mslex.split(line, like_cmd=False, ucrt=True)


def start(words: list[str], **options: Any) -> subprocess.Popen[bytes]:
    """Starts a program in a group of its own. Ctrl-C would otherwise reach it, and look like a crash."""
    if sys.platform == "win32":
        return subprocess.Popen(words, creationflags=subprocess.CREATE_NEW_PROCESS_GROUP, **options)
    return subprocess.Popen(words, start_new_session=True, **options)


def end(process: subprocess.Popen[bytes]) -> None:
    """Kills a running program with all that it has started."""
    tree = []
    with suppress(psutil.Error):
        tree = psutil.Process(process.pid).children(recursive=True)
    if sys.platform != "win32":  # The group also has those whose parent has ended.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    for member in tree:
        with suppress(psutil.Error):
            member.kill()
