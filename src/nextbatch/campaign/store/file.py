"""The campaign file: its format, and transactions on it."""

import logging
import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from nextbatch.errors import InputError
from nextbatch.saving import check_writable, obstacle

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


class ReadOnly(StorageError):
    """The campaign can be read, but not changed."""

    @classmethod
    def because(cls, path: Path | None, cause: str) -> "ReadOnly":
        return cls(
            f"{path}: nothing was saved, as {cause}. To change the campaign, copy it to a folder of your own."
        )


class CampaignFile:
    """One connection, which threads take in turn. With no path, the database is in memory."""

    def __init__(self, path: Path | None, *, new: bool) -> None:
        self.path = path
        self.lock = threading.RLock()
        self._place = path.resolve() if path else None  # The working folder may change.
        self._refusal: str | None = None  # Why a copy in memory stands in for the file, if one does.
        if path:
            _check_path(path, new)
        mode = "rwc" if new else "rw"
        # `as_uri` makes the server of a Windows share the host, which SQLite refuses.
        address = f"file:{quote(os.fsencode(self._place))}?mode={mode}" if self._place else ":memory:"
        with self._explained():
            self._use(_connect(address))
        # Windows lets nobody replace or move a file that is open.
        self._opened = path.stat() if path and os.name == "posix" and path.exists() else None
        if not new:
            self._check_format()

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        with self.lock, self._explained():
            if not self.close.alive:
                raise InputError("This campaign has been closed. Open its file again.")
            if not self._refusal and (loss := self._loss()):
                # What was told here may be nowhere else, so it stays readable.
                self._go_on_in_memory(
                    f"{self.path}: {loss} since it was opened, so nothing more is saved. What is shown is "
                    "the campaign as it was: export any results that the file lacks. Then open the file "
                    "again, or restart `serve` or `run`."
                )
                if not write:
                    logging.getLogger("nextbatch").warning(self._refusal)
            if write and self._refusal:
                raise ReadOnly(self._refusal)
            try:
                # A writer locks at once: one that first read and then asked to write could not wait.
                self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield self._connection
                self._connection.commit()
            finally:
                self._connection.rollback()

    def _use(self, connection: sqlite3.Connection) -> None:
        self._connection, self.close = connection, weakref.finalize(self, connection.close)

    def _go_on_in_memory(self, refusal: str) -> None:
        copy = _connect(":memory:")
        self._connection.backup(copy)
        self.close()
        self._use(copy)
        self._refusal = refusal

    def _loss(self) -> str | None:
        """Says how the path has ceased to name the open file. SQLite would go on reading the old one."""
        if not self._place or not self._opened:
            return None
        try:
            if os.path.samestat(self._opened, self._place.stat()):
                return None
        except FileNotFoundError:
            return "the file has been moved or deleted"
        return "another program, perhaps a sync tool such as Dropbox or OneDrive, has replaced the file"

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
            try:
                with self.transaction(write=True) as database:
                    migrate(database)
            except ReadOnly as error:
                self._go_on_in_memory(str(error))
                migrate(self._connection)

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
            refused = code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)
            if refused and self._place and (cause := obstacle(self._place)):
                raise ReadOnly.because(self.path, cause) from error
            if code == sqlite3.SQLITE_READONLY:
                raise ReadOnly.because(self.path, "the file was read-only when it was opened") from error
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


def _connect(address: str) -> sqlite3.Connection:
    connection = sqlite3.connect(
        address, uri=True, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False
    )
    try:
        connection.execute("PRAGMA trusted_schema = OFF")
        # The default rollback journal keeps every committed row in the one file, so a copy is whole.
        # EXTRA also syncs the journal's removal, which is the moment of commit.
        connection.execute("PRAGMA synchronous = EXTRA")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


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
    if new:
        check_writable(path)
    elif not os.access(path, os.R_OK):
        raise InputError(f"{path}: you have no permission to read this file.")
