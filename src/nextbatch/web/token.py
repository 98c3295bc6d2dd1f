"""The token that every request needs, and the file in which a robot finds it."""

import os
import re
import secrets
from pathlib import Path

from nextbatch.errors import InputError

_TOKEN = re.compile(r"[\w.~-]{16,}", re.ASCII)


def checked(token: str) -> str:
    if not _TOKEN.fullmatch(token):
        raise InputError("A token has at least 16 characters: letters, digits and - _ . ~")
    return token


def lasting_token(campaign: Path) -> tuple[str, Path | None]:
    """The token in the file beside the campaign, which is drawn at the first start, and that file.

    Where no file can be kept that only its owner reads, the token lasts for this run, and there is no file.
    """
    file, token = campaign.with_name(f"{campaign.name}.token"), secrets.token_urlsafe(24)
    try:
        if file.exists() and _is_private(file) and _TOKEN.fullmatch(kept := file.read_text().strip()):
            return kept, file
        file.unlink(missing_ok=True)  # Others may have read it, or have put it there.
        with open(file, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as new:
            if _is_private(file):
                new.write(f"{token}\n")
                return token, file
        file.unlink()  # This file system has no modes.
    except (OSError, UnicodeError):
        pass
    return token, None


def _is_private(file: Path) -> bool:
    """Windows has no modes: there, a file is as private as its folder."""
    found = file.lstat()
    return os.name != "posix" or (found.st_uid == os.geteuid() and not found.st_mode & 0o077)
