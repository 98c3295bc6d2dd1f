"""Each example's script runs, obeys its spec, and ends with a better recipe than it began with."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
from specs import breaches

from nextbatch.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(name, count):
    campaign = runpy.run_path(str(EXAMPLES / name / "campaign.py"), run_name="__main__")["campaign"]
    designs = [experiment.design for experiment in campaign.state().experiments.values()]
    assert [breaches(campaign.spec, design) for design in designs] == [[]] * count
    return campaign.experiments()


@pytest.mark.parametrize("name", ["paint", "perovskite", "concrete"])
def test_the_command_of_each_page_proposes(name, tmp_path, monkeypatch, capsys):
    [command] = re.findall(
        r"^nextbatch (.*)", (EXAMPLES / name / "README.md").read_text("utf-8"), re.MULTILINE
    )
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as done:
        main([word.replace("examples", str(EXAMPLES)) for word in shlex.split(command)])
    assert not done.value.code
    assert "new-3" in capsys.readouterr().out


def test_paint():
    paints = run("paint", 32).query("scrub >= 400")
    hiding_well = paints.query("hiding >= 85")
    assert hiding_well["cost"].idxmin() >= 8


def test_reaction():
    wells = run("reaction", 48)
    assert wells["well"].tolist() == [f"{row}{column}" for row in "ABCD" for column in range(1, 7)] * 2
    first, second = wells[:24], wells[24:]
    assert second["Temp"].nunique() == 1 and "Cs2CO3" not in {*second["Base"]}
    with_hydride = wells[wells["Base"] == "NaH"]
    assert "DMF" not in {*with_hydride["Solvent"], *with_hydride["Cosolvent"]}
    assert second["Yield"].max() > first["Yield"].max()


def test_perovskite(capsys):
    films = run("perovskite", 24)
    assert films["PCE"].max() > max(21, films["PCE"][:6].max())
    for line in capsys.readouterr().out.splitlines()[1:7]:
        assert sum(map(float, line.split()[-6:])) == pytest.approx(0.75, abs=1e-3)


def test_concrete():
    mixes = run("concrete", 30).query("Strength >= 40 and Slump >= 100")
    assert mixes["Cement"].min() <= 150


def test_the_demo_saves_its_plot(tmp_path, monkeypatch):
    plot = tmp_path / "out" / "progress.png"
    monkeypatch.setattr("sys.argv", ["demo.py", str(plot)])
    runpy.run_path(str(EXAMPLES / "demo.py"), run_name="__main__")
    assert plot.read_bytes().startswith(b"\x89PNG")
