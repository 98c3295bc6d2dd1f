import csv
import io
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import pytest
import tomli_w
from specs import ALLOY

from nextbatch.cli import main
from nextbatch.cli.terminal import out

SPEC = """
seed = 1
strategy = "bo"
[settings]
x = { range = [0, 10], step = 0.5, unit = "K" }
route = { choices = ["[red]a", ":b:"] }
[targets]
y = { goal = "max" }
"""


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(out, "width", 80)
    Path("spec.toml").write_text(SPEC)
    Path("past.csv").write_text("x,route,y\n1,[red]a,2\n4.2,:b:,5\n12,[red]a,3\n")

    def run(line, status=0):
        with pytest.raises(SystemExit) as exit:
            main(line.split())
        ran = Ran(exit.value.code, *capsys.readouterr())
        assert ran.status == status, ran.err
        return ran

    run("init c.nb spec.toml")
    return run


def fill(name, results):
    rows = list(csv.DictReader(io.StringIO(Path(name).read_text())))
    with Path(name).open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | {"y": y} for row, y in zip(rows, results, strict=True))
    return [row["id"] for row in rows]


def counts(cli):
    return {
        name: count for name, count in json.loads(cli("status c.nb --json").out)["counts"].items() if count
    }


def test_a_campaign_from_start_to_export(cli):
    assert "Added 3" in cli("tell c.nb past.csv").out
    assert "y predicted" in cli("ask c.nb -n 4 -o batch.csv --fix route=[red]a").out
    ids = fill("batch.csv", [70, "failed", "", ""])
    assert len(json.loads(cli("tell c.nb batch.csv --json").out)["changed"]) == 2
    assert [row["id"] for row in json.loads(cli("pending c.nb --json").out)] == ids[2:]
    assert "y 7 (was 70)" in cli(f"correct c.nb {ids[0]} y=7 --note typo").out
    for line in (
        f"cancel c.nb {ids[2]}",
        f"fail c.nb {ids[3]}",
        f"exclude c.nb {ids[1]}",
        f"include c.nb {ids[1]}",
    ):
        cli(line)
    assert counts(cli) == {"done": 4, "failed": 2, "cancelled": 1}
    assert "was 70" in cli(f"log c.nb {ids[0]}").out
    assert "--refresh" not in cli("status c.nb").out
    cli(f"correct c.nb {ids[0]} y=8 --no-review")
    assert "--refresh" in cli("status c.nb --no-review").out
    fresh = cli("status c.nb --refresh").out
    assert (
        "--refresh" not in fresh
        and "[red]a" in fresh
        and "1 row off the grid and 1 row out of bounds" in fresh
    )
    assert "chance of success" in cli("predict c.nb past.csv").out
    cli("export c.nb -o all.xlsx")
    assert "Added 0, changed 0, skipped 7" in cli("tell c.nb all.xlsx").out
    assert cli("export c.nb").out.startswith("id,status,x (K),route,y,")
    Path("new.toml").write_text(cli("spec c.nb").out.replace('"bo"', '"random"'))
    assert "strategy" in cli("spec c.nb new.toml").out
    assert "Undid" in cli("undo c.nb").err


def test_a_table_is_reviewed_explained_and_replayed(cli):
    results = {x: 500 if x == 4 else 46 + x for x in range(11)}
    Path("line.csv").write_text("x,route,y\n" + "".join(f"{x},:b:,{y}\n" for x, y in results.items()))
    assert "Should it be 50?" in cli("tell c.nb line.csv").err
    assert "Possible typing errors" in cli("status c.nb").out
    assert "by 2 in y" in cli("status c.nb --worth y=2 --batch 3").out
    assert "Why these" in cli("ask c.nb -n 1").out
    Path("backtest.png").write_text("mine")
    assert "needed to reach the best" in cli("backtest spec.toml line.csv --runs 1").out
    assert Path("backtest.png").read_text() == "mine"
    assert Path("backtest-2.png").read_bytes().startswith(b"\x89PNG")


def test_a_batch_is_weighed_out_now_or_later(cli):
    Path("alloy.toml").write_text(tomli_w.dumps(ALLOY))
    assert "To weigh out" in cli("suggest alloy.toml -n 1 --mass 20").out
    cli("init alloy.nb alloy.toml")
    for line, mass in (("ask alloy.nb -n 1 --no-review", 20), ("pending alloy.nb", 5)):
        [row] = json.loads(cli(f"{line} --mass {mass} --json").out)
        assert sum(row[name] for name in row if name.endswith("(g)")) == pytest.approx(mass, abs=1e-3)


def test_a_drafted_spec_is_one_edit_from_a_batch(cli):
    cli("draft past.csv -o first.toml")
    assert Path("first.toml").read_text() == cli("draft past.csv").out
    assert "exists" in cli("draft past.csv -o first.toml", 2).err


def test_suggest_repeats_itself_and_its_sheet_reads_back(cli):
    first = cli("suggest spec.toml past.csv -n 2 -o -").out
    assert first == cli("suggest spec.toml past.csv -n 2 -o -").out
    assert first.startswith("id,x (K),route,y,note,y_pred,y_sd,extrapolates,proposed_by")
    assert "Nearest is row 3" in first and first.isascii()
    Path("batch.csv").write_text(first)
    assert fill("batch.csv", [1, 2]) == ["new-4", "new-5"]
    assert "2 done" in cli("suggest spec.toml batch.csv -n 1").err


def test_fourteen_variables_fit_80_columns_to_the_last_digit(cli):
    Path("alloy.toml").write_text(tomli_w.dumps(ALLOY))
    lines = cli("suggest alloy.toml -n 12").out.splitlines()
    rows = json.loads(cli("suggest alloy.toml -n 12 --json").out)
    assert max(map(len, lines)) <= 80
    for name in [*ALLOY["mixtures"]["alloy"]["parts"], *ALLOY["settings"]]:
        printed = [float(cell) for line in lines if line.startswith(f"{name} (") for cell in line.split()[2:]]
        assert printed == [row[name] for row in rows]


def test_no_sheet_with_untold_results_is_overwritten(cli):
    cli("ask c.nb -n 2 -o batch.csv")
    cli("ask c.nb -n 2 -o batch.csv")
    fill("batch.csv", [1, ""])
    before = Path("batch.csv").read_text()
    for line in ("ask c.nb", "pending c.nb", "export c.nb", "suggest spec.toml"):
        assert "not overwritten" in cli(f"{line} -o batch.csv", 2).err
    assert Path("batch.csv").read_text() == before and counts(cli) == {"pending": 4}
    cli("tell c.nb batch.csv")
    cli("ask c.nb -n 1 -o batch.csv")
    cli("tell c.nb past.csv")
    cli("ask c.nb -o past.csv", 2)
    cli("suggest spec.toml past.csv -o past.csv --force", 2)


def test_a_batch_is_not_overwritten_while_it_holds_what_tell_does_not_read(cli):
    import openpyxl

    def add_column(book):
        book.active["Z1"], book.active["Z2"] = "yield", 41

    def add_sheet(book):
        book.create_sheet("raw")["A1"] = 41

    for edit, cause in ((add_column, "column 'yield'"), (add_sheet, "further sheets")):
        cli("ask c.nb -n 1 -o batch.xlsx --force")
        book = openpyxl.load_workbook("batch.xlsx")
        edit(book)
        book.save("batch.xlsx")
        assert cause in cli("ask c.nb -n 1 -o batch.xlsx", 2).err


def test_experiments_are_shown_with_their_labels(cli):
    Path("own.csv").write_text("Sample,x,route,y\nJK-1,1,:b:,5\nJK-2,2,:b:,7\nJK-3,3,:b:,\n")
    cli("tell c.nb own.csv --no-review")
    status = cli("status c.nb").out
    assert re.search(r"-002-[A-Z]{4} \(JK-2\)", status) and re.search(r"-003-[A-Z]{4} \(JK-3\)", status)
    suggested = cli("suggest spec.toml own.csv -n 1")
    assert " JK-" in suggested.out and "grid" not in suggested.err


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("tell c.nb bad.csv", ["bad.csv", "row 3", "column 'x'", "hot"]),
        ("suggest spec.toml bad.csv", ["bad.csv", "row 3", "column 'x'", "hot"]),
        ("tell c.nb none.csv", ["none.csv", "no such file"]),
        ("tell past.csv c.nb", ["past.csv", "not a campaign"]),
        ("tell c.nb past.csv --where x", ["NAME=VALUE"]),
        ("init c.nb spec.toml", ["c.nb", "exists"]),
        ("init d.nb past.csv", ["past.csv", "line 1"]),
        ("ask c.nb -o nowhere/batch.csv", ["no folder"]),
        ("ask c.nb -o batch.pdf", [".xlsx"]),
        ("ask c.nb -o - --json", ["Choose one"]),
        ("ask c.nb --fix z=1", ["'z'"]),
        ("ask c.nb --fix x=99", ["x", "99"]),
        ("ask c.nb -n 1000000", ["limit"]),
        ("ask c.nb --mass 20", ["no mixture"]),
        ("status c.nb --worth y=much", ["worth", "much"]),
        ("backtest spec.toml past.csv", ["10 measured recipes"]),
        ("backtest spec.toml past.csv -o past.csv", [".png"]),
        ("predict c.nb past.csv", ["no result yet"]),
        ("run c.nb --command nothing-of-this-name --budget 1", ["not a program"]),
        ("run c.nb --command true", ["--budget"]),
    ],
)
def test_bad_input_exits_with_2_names_the_cause_and_changes_nothing(cli, line, words):
    Path("bad.csv").write_text("x,route,y\n1,:b:,2\nhot,:b:,5\n")
    message = cli(line, 2).err
    assert all(word in message for word in words), message
    assert counts(cli) == {}


def test_a_failed_review_is_not_a_failed_tell(cli, monkeypatch):
    monkeypatch.setattr("nextbatch.campaign.screening.screen", lambda _: 1 / 0)
    assert "Everything is recorded" in cli("tell c.nb past.csv").err
    assert "Reviewing the results went wrong" in cli("status c.nb").err
    assert counts(cli) == {"done": 3}


def test_telling_help_and_a_status_that_has_its_review_load_no_model_code(cli):
    cli("tell c.nb past.csv")
    cli("status c.nb")
    Path("more.csv").write_text("x,route,y\n7,:b:,6\n")
    commands = [["status", "c.nb"], ["tell", "c.nb", "more.csv"], ["--help"]]
    for arguments, also in zip(commands, [[], [], ["numpy", "pydantic"]], strict=True):
        command = [sys.executable, "-X", "importtime", "-m", "nextbatch", *arguments]
        ran = subprocess.run(command, capture_output=True, text=True, check=True)
        loaded = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
        assert "nextbatch.cli.app" in loaded
        assert loaded.isdisjoint(["scipy", "numba", "pandas", "matplotlib", "nextbatch.models", *also])


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_ends_the_running_command_and_the_run_resumes(cli, ending):
    robot = "sh -c 'echo $$ > pid.tmp; mv pid.tmp pid; exec sleep 60'"
    # The tests themselves may run under nohup.
    start = "from signal import *; signal(SIGHUP, SIG_DFL); import nextbatch.cli; nextbatch.cli.main()"
    arguments = ["-c", start, "run", "c.nb", "--command", robot, "--budget", "3"]
    with subprocess.Popen([sys.executable, *arguments]) as process:
        while not Path("pid").exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(ending)
        assert process.wait(30) == 130
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)
    assert counts(cli) == {"pending": 1}
    Path("robot").write_text("#!/bin/sh\necho 1\n")
    Path("robot").chmod(0o755)
    cli("run c.nb --command ./robot --budget 3 --workers 2")
    assert counts(cli) == {"done": 3}
