"""The campaign file: its format, and transactions on it."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from nextbatch.errors import InputError

APPLICATION_ID = int.from_bytes(b"nxtb")
WAIT_SECONDS = 120

# Step k takes a file from format version k to k + 1. A new file goes through them all.
MIGRATIONS: list[list[str]] = [
    [
        "CREATE TABLE campaign (prefix TEXT NOT NULL)",
        """CREATE TABLE events (
            number INTEGER PRIMARY KEY, kind TEXT NOT NULL, time TEXT NOT NULL, source TEXT NOT NULL)""",
        "CREATE TABLE specs (event INTEGER PRIMARY KEY REFERENCES events, spec TEXT NOT NULL)",
        """CREATE TABLE versions (
            event INTEGER NOT NULL REFERENCES events, id TEXT NOT NULL, experiment TEXT NOT NULL,
            checksum INTEGER NOT NULL)""",
        "CREATE INDEX versions_by_event ON versions (event)",
        "CREATE TABLE requests (key TEXT PRIMARY KEY, digest TEXT NOT NULL, answer TEXT NOT NULL)",
        "CREATE TABLE memory (name TEXT PRIMARY KEY, array BLOB NOT NULL)",
        "CREATE TABLE review (event INTEGER NOT NULL REFERENCES events, review TEXT NOT NULL)",
    ],
    ["CREATE TABLE candidates (event INTEGER PRIMARY KEY REFERENCES events, recipes TEXT NOT NULL)"],
]


SIGNATURE = b"SQLite format 3\x00"


class StorageError(OSError):
    """The campaign file cannot be read or written just now. It is as it was before the attempt."""


class CampaignFile:
    """One connection, which threads take in turn. With no path, the database is in memory."""

    def __init__(self, path: Path | None, *, new: bool) -> None:
        self.path = path
        self.lock = threading.RLock()
        if path:
            _check_path(path, new)
        mode = "rwc" if new else "rw"
        # `as_uri` makes the server of a Windows share the host, which SQLite refuses.
        address = f"file:{quote(os.fsencode(path.resolve()))}?mode={mode}" if path else ":memory:"
        with self._explained():
            self._connection = sqlite3.connect(
                address, uri=True, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            self.close = weakref.finalize(self, self._connection.close)
            self._connection.execute("PRAGMA trusted_schema = OFF")
            # The default rollback journal keeps every committed row in the one file, so a copy is whole.
            # EXTRA also syncs the journal's removal, which is the moment of commit.
            self._connection.execute("PRAGMA synchronous = EXTRA")
        if not new:
            self._check_format()

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        if not self.close.alive:
            raise InputError("This campaign has been closed. Open its file again.")
        with self.lock, self._explained():
            try:
                # A writer locks at once: one that first read and then asked to write could not wait.
                self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield self._connection
                self._connection.commit()
            finally:
                self._connection.rollback()

    def damaged(self, cause: object) -> InputError:
        return InputError(f"{self.path}: the campaign file is damaged ({cause}). Restore it from a copy.")

    def _foreign(self) -> InputError:
        return InputError(f"{self.path}: this is not a campaign file. `nextbatch init` makes one.")

    def _check_format(self) -> None:
        with self.transaction() as database:
            if _pragma(database, "application_id") != APPLICATION_ID:
                raise self._foreign()
            version = format_version(database)
            if version > len(MIGRATIONS):
                raise InputError(
                    f"{self.path}: a newer nextbatch wrote this file, in format {version}, and this one "
                    f"reads up to format {len(MIGRATIONS)}. Upgrade nextbatch."
                )
            if (verdict := _pragma(database, "quick_check(1)")) != "ok":
                raise self.damaged(str(verdict).splitlines()[-1])
        if version < len(MIGRATIONS):
            with self.transaction(write=True) as database:
                migrate(database)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError:
            raise
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if code == sqlite3.SQLITE_NOTADB:
                raise self._foreign() from None
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR):
                raise self.damaged(error) from None
            raise StorageError(f"{self.path}: {error}. The campaign is as it was before.") from error


def format_version(database: sqlite3.Connection) -> int:
    return int(_pragma(database, "user_version"))


def migrate(database: sqlite3.Connection) -> None:
    """Bring the file up to today's format, within the caller's transaction."""
    for step in MIGRATIONS[format_version(database) :]:
        for statement in step:
            database.execute(statement)
    database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def already_exists(path: Path | None) -> InputError:
    return InputError(f"{path}: this file exists, and is never overwritten. Choose another name.")


def _pragma(database: sqlite3.Connection, name: str) -> int | str:
    return database.execute(f"PRAGMA {name}").fetchone()[0]


def _check_path(path: Path, new: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path}: this is a folder, and a campaign is one file.")
    if not new and not path.exists():
        raise InputError(f"{path}: there is no such campaign file. `nextbatch init` makes one.")
    if new and path.exists() and path.stat().st_size:
        raise already_exists(path)
    if new and not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}.")
