"""From a table to a batch with no spec. The table is simulated."""

import io
import json
import random
from pathlib import Path

import pytest

from nextbatch.cli import drafting, main, questions

noise = random.Random(1).gauss
TABLE = "Bake (°C),Haze (%),Gloss,Coats\n" + "".join(
    f"{80 + 20 * (row % 4)},{noise(4, 1):.2f},{noise(50, 9):.2f},{1 + row * 2 % 3}\n" for row in range(14)
)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("lab.csv").write_text(TABLE, "utf-8")

    def run(line, status=0, typed=None):
        if typed is not None:
            monkeypatch.setattr("sys.stdin", io.StringIO(typed))
            for module in (drafting, questions):
                monkeypatch.setattr(module, "can_ask", lambda: True)
        with pytest.raises(SystemExit) as exit:
            main(line.split())
        assert exit.value.code == status
        return capsys.readouterr()

    return run


def test_json_lists_every_column_and_a_spec_that_loads(cli):
    printed = cli("draft lab.csv --max Gloss --min Haze --json")
    found = json.loads(printed.out)
    assert [(each["header"], each["sure"]) for each in found["columns"]] == [
        ("Bake (°C)", True),
        ("Haze (%)", True),
        ("Gloss", True),
        ("Coats", False),
    ]
    assert found["spec"]["targets"] == {"Haze": {"goal": "min", "unit": "%"}, "Gloss": {"goal": "max"}}
    assert "--setting Coats" in printed.err


def test_a_first_batch_is_one_command_even_with_a_bad_cell(cli):
    Path("lab.csv").write_text(TABLE.replace("100,", "1OO,", 1), "utf-8")
    printed = cli("suggest lab.csv --max Gloss --setting Coats --result Haze -n 2 --json")
    rows = json.loads(printed.out)
    assert len(rows) == 2 and all("Coats" in row and "Haze" not in row for row in rows)
    assert "row 3, column 'Bake (°C)': '1OO'" in printed.err and "Unsure" not in printed.err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("suggest lab.csv", "--max NAME"),
        ("suggest lab.csv --where Absent=1", "--max NAME"),
        ("suggest spec.toml lab.csv --max Gloss", "a spec already says"),
        ("draft lab.csv --max Glos", "Did you mean 'Gloss'"),
        ("draft lab.csv --max Gloss --min Gloss", "both max and min"),
        ("draft lab.csv --max Gloss --ignore Gloss", "both a goal and ignored"),
    ],
)
def test_what_cannot_be_meant_is_refused(cli, line, cause):
    assert cause in cli(line, 2).err


@pytest.mark.parametrize("name", ["lab.txt", "lab.dat", "lab"])
def test_a_table_is_told_from_a_spec_by_its_content(cli, name):
    Path(name).write_text(TABLE.replace(",", "\t"), "utf-8")
    assert "--max NAME" in cli(f"suggest {name}", 2).err
    Path(name).write_text(spec := "seed = 1\nsettings.x.range = [0, 1]\ntargets.y.goal = 'max'\n")
    assert "new-1" in cli(f"suggest {name} -n 1").out
    Path(name).write_text(spec + "budget = \n")
    assert "not valid TOML" in cli(f"suggest {name}", 2).err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("suggest absent.csv --max Gloss -o batch.pdf", "written as .csv or .xlsx"),
        ("suggest absent.toml absent.csv -o nowhere/batch.csv", "no folder"),
        ("suggest lab.csv --max Absent -o lab.csv", "reads that file"),
        ("draft absent.csv -o nowhere/spec.toml", "no folder"),
    ],
)
def test_the_output_is_checked_before_the_table_is_read(cli, line, cause):
    assert cause in cli(line, 2).err


@pytest.mark.parametrize(("typed", "varied"), [("huh\ns\n", True), ("i\n", False)])
def test_a_terminal_is_asked_about_unsure_columns(cli, typed, varied):
    printed = cli("draft lab.csv --max Gloss --result Haze", typed=typed)
    assert ("\nCoats = " in printed.out) == varied
    assert "What is Coats" in printed.err and "next time" in printed.err and "UNSURE" not in printed.out


def test_a_terminal_is_asked_about_blank_rows(cli):
    cli("draft lab.csv --max Gloss --ignore Coats --result Haze -o spec.toml")
    cli("init c.nb spec.toml")
    Path("more.csv").write_text("Bake,Gloss\n90,\n110,50\n")
    assert "1 pending" in cli("tell c.nb more.csv --no-review", typed="p\n").out
