"""Writes a file whole or not at all, and says why one cannot be written."""

import errno
import os
import secrets
import stat
from contextlib import suppress
from pathlib import Path

from nextbatch.errors import InputError


def obstacle(path: Path) -> str | None:
    """Says what keeps this file from being written, if anything does."""
    # Only trying tells on Windows, where `os.access` passes any folder, and so `tempfile` tries without end.
    trial = _unfinished(path.resolve())
    try:
        trial.touch(0o600, exist_ok=False)
    except OSError as error:
        return f"its folder cannot be written to ({error.strerror})"
    trial.unlink()
    return "the file is read-only" if path.exists() and not os.access(path, os.W_OK) else None


def check_writable(path: Path) -> None:
    if cause := obstacle(path):
        raise InputError(f"{path}: not saved, as {cause}. Choose another place.")


def save(path: Path, content: bytes) -> None:
    """Writes the file, which keeps the permissions of any that it replaces. A link is followed."""
    target = path.resolve()
    unfinished = _unfinished(target)
    try:
        old = target.stat() if target.exists() else None
        unfinished.touch(0o600 if old else 0o666, exist_ok=False)
        with unfinished.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if old:
            give_access(unfinished, like=old)
        unfinished.replace(target)
    except OSError as error:
        if error.errno == errno.ENOSPC:
            raise OSError(f"{path}: cannot be written: {error.strerror}.") from None
        check_writable(path)
        hint = " Is it open in another program?" if isinstance(error, PermissionError) else ""
        raise InputError(f"{path}: cannot be written: {error.strerror}.{hint}") from None
    finally:
        with suppress(OSError):
            unfinished.unlink()


def give_access(path: Path, like: os.stat_result) -> None:
    """Gives a file another's group, owner and mode, as far as this user and this file system can."""
    if os.name != "posix":
        return
    mode = stat.S_IMODE(like.st_mode)
    try:
        os.chown(path, -1, like.st_gid)
    except OSError:  # What one group was allowed must not pass to another.
        mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    with suppress(OSError):
        path.chmod(mode)
        os.chown(path, like.st_uid, -1)


def _unfinished(path: Path) -> Path:
    return path.with_name(f".nextbatch-{secrets.token_hex(6)}.tmp")
