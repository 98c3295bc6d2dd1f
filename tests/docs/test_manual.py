"""The manual's commands and snippets run as they stand, and its links lead somewhere."""

import os
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import nextbatch as nb
from nextbatch.cli import main
from nextbatch.strategies import registry

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md")])


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    """Runs a block's commands within this process, which spares each of them its imports."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def run(*scripts):
        for line in "".join(scripts).splitlines():
            program, *arguments = shlex.split(line, comments=True)
            if program == "python":
                monkeypatch.setattr("sys.argv", arguments)
                runpy.run_path(arguments[0], run_name="__main__")
                continue
            assert program == "nextbatch"
            with pytest.raises(SystemExit) as done:
                main(arguments)
            assert not done.value.code, capsys.readouterr().err
        return capsys.readouterr().out

    return run


def test_the_readme_gives_a_batch_like_the_one_it_shows(shell):
    (command,) = blocks("README.md", "sh")
    output = shell(command)
    assert "new-32" in output
    assert re.search(r"YS \(MPa\) predicted +\d+ ± \d+", output)


def test_the_first_campaign(shell, tmp_path):
    suggest, draft, *later = blocks("docs/first-campaign.md", "sh")
    shell(suggest, draft)
    with (tmp_path / "spec.toml").open("a") as spec:
        spec.write(*blocks("docs/first-campaign.md", "toml"))
    assert "chance of meeting the limits" in shell(*later)
    assert "Maximise YS" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("guide", "count", "expected"),
    [
        ("alloys", 34, ["To weigh out", "Pareto front"]),
        ("formulations", 24, ["To weigh out", "chance of meeting the limits"]),
        ("reactions", 48, ["D6", "beyond the data"]),
        ("simulations", 68, ["Set apart", "What other knowledge is worth"]),
        ("robots", 24, ["Best measured"]),
    ],
)
def test_each_guide(guide, count, expected, shell, tmp_path):
    output = shell(*blocks(f"docs/{guide}.md", "sh"))
    assert [words for words in expected if words not in output] == []
    with nb.Campaign.open(*tmp_path.glob("*.nb")) as campaign:
        assert campaign.experiments()["status"].isin(["done", "failed"]).tolist() == [True] * count


@pytest.mark.parametrize("guide", ["alloys", "formulations", "reactions", "simulations", "robots"])
def test_each_guide_quotes_its_spec(guide):
    page = (ROOT / f"docs/{guide}.md").read_text("utf-8")
    spec = (ROOT / re.search(r"examples/\w+/spec.toml", page)[0]).read_text("utf-8")
    table = page.split("| In the spec |")[1].split("\n\n")[0]
    quoted = re.findall("`(.*?)`", table)
    assert quoted and [line for line in quoted if line not in spec] == []


def test_the_campaign_of_the_examples_page(shell):
    assert "p_success" in shell(*blocks("examples/README.md", "sh"))


@pytest.mark.parametrize(
    ("page", "count", "expected"),
    [
        ("python", None, "changed 4"),
        ("tutorial", None, "9.3"),
        ("problems", 1, "40 experiments"),
        ("prior-knowledge", None, "is borne out"),
    ],
)
def test_python_snippets(page, count, expected, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("".join(blocks(f"docs/{page}.md", "python")[:count]), {})
    assert expected in capsys.readouterr().out


def test_the_strategy_of_the_architecture_page_proposes(monkeypatch):
    names = {}
    exec(*blocks("docs/architecture.md", "python"), names)
    monkeypatch.setattr(registry, "strategy_named", lambda _: names["Screening"])
    spec = {"strategy": "screening", "settings": {"x": {"range": [0, 1]}}, "targets": {"y": {"goal": "max"}}}
    found = nb.optimize(lambda design: design["x"], spec, budget=6).experiments()
    assert found["proposed_by"].iloc[-1] == "screening"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
