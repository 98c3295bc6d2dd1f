import io
import json
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest

import nextbatch as nb
from nextbatch.campaign.store import file

HERE = Path(__file__).parent


def execute(path, statement, *values):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement, values).fetchall()


def test_a_copy_made_while_the_file_is_open_is_whole(path, row, tmp_path):
    campaign = nb.Campaign.open(path)
    campaign.tell([row(a, a) for a in range(5)])
    copy = shutil.copy(path, tmp_path / "mailed #1?.nb")
    assert nb.Campaign.open(copy).table() == campaign.table()
    assert execute(path, "PRAGMA journal_mode") == [("delete",)]


@pytest.mark.skipif(sys.platform == "win32", reason="There the path would name a real server.")
def test_the_path_of_a_windows_share_reaches_sqlite_as_it_is(tmp_path, monkeypatch):
    share = r"\\server\lab\c.nb"  # Elsewhere than on Windows, an ordinary name.
    monkeypatch.chdir(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "resolve", lambda _: PureWindowsPath(share))
        patch.setattr(file, "check_writable", lambda _: None)
        file.CampaignFile(Path("c.nb"), new=True).close()
    assert [path.name for path in tmp_path.iterdir()] == [share]


def test_an_open_campaign_notices_that_a_backup_was_restored(path, row):
    campaign, backup = nb.Campaign.open(path), path.read_bytes()
    campaign.tell([row(10, 5)])
    assert len(campaign.experiments()) == 1
    path.write_bytes(backup)
    assert campaign.experiments().empty


def other_database(path):
    path.unlink()
    execute(path, "CREATE TABLE people (name)")


def pickled_memory(path):
    content = io.BytesIO()
    np.save(content, np.array([print], dtype=object))
    execute(path, "INSERT INTO memory VALUES ('x', ?)", content.getvalue())


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: execute(path, "PRAGMA user_version = 99"), "newer nextbatch"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"777.0", b"778.0")), "damaged"),
        (lambda path: execute(path, "DROP TABLE versions"), "damaged"),
        (pickled_memory, "damaged"),
        (lambda path: path.write_text("A,B\n1,2\n" * 50), "not a campaign file"),
        (lambda path: path.write_bytes(b""), "not a campaign file"),
        (other_database, "not a campaign file"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_unchanged(path, row, spoil, cause):
    with nb.Campaign.open(path) as campaign:
        campaign.tell([row(10, 777)])
        campaign.propose(1, explained=False)
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(nb.InputError, match=cause):
        nb.Campaign.open(path)
    assert path.read_bytes() == before


def test_no_file_is_overwritten_or_made_by_mistake(path, spec, tmp_path):
    with pytest.raises(nb.InputError, match="exists"):
        nb.Campaign.create(spec, path)
    with pytest.raises(nb.InputError, match="no such campaign"):
        nb.Campaign.open(tmp_path / "typo.nb")
    with pytest.raises(nb.InputError, match="not a strategy"):
        nb.Campaign.create(spec | {"strategy": "best"}, tmp_path / "typo.nb")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("version", range(1, len(file.MIGRATIONS) + 1))
def test_a_file_of_every_format_opens_and_goes_on(version, tmp_path):
    """Each fixture is a small simulated campaign, beside the rows that it held when it was written."""
    campaign = nb.Campaign.open(shutil.copy(HERE / f"formats/{version}.nb", tmp_path))
    expected = json.loads((HERE / f"formats/{version}.json").read_text())
    assert campaign.table().rows == expected["experiments"]
    assert campaign.pending().rows == expected["pending"]
    assert [event["kind"] for event in campaign.log()] == expected["events"]
    assert campaign.status(refresh=False)["review"]["options"]["worth"] == {"YS": 25}
    assert campaign.propose(3, key="first").rows[0]["id"] == expected["first asked"]
    [new] = campaign.propose(1).rows
    assert campaign.tell([{"id": new["id"], "YS": 400}]).changed
    assert campaign.review()["stopping"]["worth"] == {"YS": 25}


def test_a_migration_is_all_or_nothing(path, monkeypatch):
    before, steps = path.read_bytes(), file.MIGRATIONS
    monkeypatch.setattr(file, "MIGRATIONS", [*steps, ["CREATE TABLE extra (x)", "NOT SQL"]])
    with pytest.raises(nb.InputError):
        nb.Campaign.open(path)
    assert path.read_bytes() == before
    monkeypatch.setattr(file, "MIGRATIONS", [*steps, ["CREATE TABLE extra (x)"]])
    nb.Campaign.open(path)
    assert execute(path, "PRAGMA user_version") == [(len(steps) + 1,)]
    assert execute(path, "SELECT * FROM extra") == []


@pytest.mark.parametrize("room", [-30_000, 0, 10_000])
def test_a_full_disk_leaves_the_file_whole(path, row, room):
    campaign = nb.Campaign.open(path)
    campaign.tell([row(10, 5)])
    before, table = campaign.table(), [row(20, hardness) for hardness in range(500)]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size + room, limits[1]))
    try:
        with pytest.raises(nb.StorageError, match="as it was"):
            campaign.tell(table)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert nb.Campaign.open(path).table() == campaign.table() == before
    assert len(campaign.tell(table).added) == 500


def test_a_kill_loses_nothing_that_was_acknowledged():
    done = subprocess.run([sys.executable, HERE / "kills.py", "9"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["kills of run"] == 3
