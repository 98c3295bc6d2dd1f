"""File modes, read-only places, and files that are replaced while they are open."""

import json
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import nextbatch as nb

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Windows has no modes, and keeps open files.")

RELEASED = Path(__file__).parents[1] / "campaign/formats/1.nb"
ROW = {"x0": 0, "x1": 0, "y": 3}
COMMANDS = """
import contextlib, io, json, sys
from nextbatch.cli import main
endings = []
for line in sys.argv[1:]:
    with contextlib.redirect_stdout(said := io.StringIO()), contextlib.redirect_stderr(said):
        try:
            main(line.split())
        except SystemExit as ending:
            endings.append([ending.code, " ".join(said.getvalue().split())])
print(json.dumps(endings))
"""


def as_a_user(folder, *lines):
    """Runs commands in a process that file modes bind, and gives the exit status and the words of each."""
    bound = []
    if not os.geteuid():
        if not shutil.which("setpriv"):
            pytest.skip("Modes do not bind root, and there is no setpriv to change that.")
        bound = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    done = subprocess.run([*bound, sys.executable, "-c", COMMANDS, *lines], cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("kept", [0o600, 0o664])
def test_writing_over_a_file_keeps_its_mode_and_the_link_to_it(campaign, tmp_path, kept):
    sheet, link = tmp_path / "sheet.csv", tmp_path / "link.csv"
    sheet.touch()
    sheet.chmod(kept)
    link.symlink_to(sheet)
    campaign.table().write(link)
    assert mode(sheet) == kept and link.is_symlink() and sheet.read_text().startswith("id,")


def test_a_group_that_cannot_be_kept_passes_its_rights_to_no_other(campaign, tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    (sheet := tmp_path / "sheet.csv").touch()
    sheet.chmod(0o660)
    monkeypatch.setattr(os, "chown", refuse)
    campaign.table().write(sheet)
    assert mode(sheet) == 0o600


@pytest.mark.parametrize(("of_campaign", "of_lock"), [(0o600, 0o600), (0o664, 0o660), (0o666, 0o660)])
def test_a_lock_is_never_world_writable_and_is_not_left(campaign, of_campaign, of_lock):
    folder = campaign.path.parent
    campaign.path.chmod(of_campaign)
    (left := folder / ".c.nb.ask.lock").touch()
    left.chmod(0o666)
    campaign.propose(1, explained=False)
    with campaign.ledger.turns.to_run():
        assert mode(folder / ".c.nb.run.lock") == of_lock
    assert list(folder.iterdir()) == [campaign.path]


def test_a_campaign_in_a_read_only_place_is_shown_predicted_from_and_reported_on(campaign, tmp_path):
    folder = campaign.path.parent
    campaign.tell([ROW | {"x0": x, "y": x} for x in (0, 0.5, 1)])
    campaign.table().write(tmp_path / "rows.csv")
    shutil.copy(RELEASED, folder / "old.nb")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    folder.chmod(0o555)
    *shown, ask, undo, run, output = as_a_user(
        tmp_path,
        "status lab/c.nb --json",
        "status lab/old.nb --no-review",
        "predict lab/c.nb rows.csv",
        "report lab/c.nb",
        "ask lab/c.nb",
        "undo lab/old.nb",
        "run lab/c.nb --command false --budget 9",
        "export lab/c.nb -o lab/out.csv",
    )
    folder.chmod(0o755)
    assert [status for status, _ in shown] == [0] * 4, shown
    assert '"review_is_stale": false' in shown[0][1] and (tmp_path / "c-report.html").stat().st_size
    for status, words in (ask, undo, run, output):
        assert status and "its folder cannot be written to" in words
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_each_file_that_may_not_be_used_is_named_and_nothing_becomes_pending(campaign, tmp_path):
    for name, permitted in {"kept.nb": 0o444, "kept.csv": 0o444}.items():
        shutil.copy(campaign.path, tmp_path / name)
        (tmp_path / name).chmod(permitted)
    (tmp_path / "shut").mkdir(0o555)
    campaign.path.with_name(".c.nb.run.lock").touch(0o444)  # As another user's is.
    causes = {
        "ask kept.nb": "the file is read-only",
        "ask lab/c.nb -o kept.csv --force": "the file is read-only",
        "ask lab/c.nb -o shut/batch.csv": "its folder cannot be written to",
        "run lab/c.nb --command false --budget 1": "another user's `run`",
    }
    for (status, words), cause in zip(as_a_user(tmp_path, *causes), causes.values(), strict=True):
        assert status and cause in words
    assert not campaign.table().rows


def test_a_file_that_a_sync_tool_replaced_is_said_to_be_and_loses_nothing(campaign, tmp_path, caplog):
    older = Path(shutil.copy(campaign.path, tmp_path / "older"))
    campaign.tell([ROW])
    older.replace(campaign.path)
    assert [row["y"] for row in campaign.table().rows] == [3] and "sync tool" in caplog.text
    with pytest.raises(nb.StorageError, match=r"sync tool.*has replaced the file"):
        campaign.tell([ROW | {"y": 4}])
    assert not nb.Campaign.open(campaign.path).table().rows


def test_a_file_that_was_moved_is_said_to_be(campaign, tmp_path):
    campaign.path.rename(tmp_path / "elsewhere.nb")
    with pytest.raises(nb.StorageError, match="moved or deleted"):
        campaign.propose(1, explained=False)
