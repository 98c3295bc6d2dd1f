"""The manual's commands and snippets run as they stand, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from nextbatch.strategies import registry

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md")])


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.fixture
def shell(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(script):
        done = subprocess.run(
            ["sh", "-ec", script],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_the_readme_gives_a_batch_like_the_one_it_shows(shell):
    (command,) = blocks("README.md", "sh")
    output = shell(command)
    assert "new-32" in output
    assert re.search(r"YS \(MPa\) predicted +\d+ ± \d+", output)


def test_the_first_campaign(shell, tmp_path):
    draft, *later = blocks("docs/first-campaign.md", "sh")
    shell(draft)
    with (tmp_path / "spec.toml").open("a") as spec:
        spec.write(*blocks("docs/first-campaign.md", "toml"))
    shell("".join(later))
    assert (tmp_path / "batch-2.xlsx").exists()
    assert "Maximise YS" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(("example", "expected"), [(0, "To weigh out"), (1, "p_success"), (2, "done")])
def test_the_examples(shell, example, expected):
    assert expected in shell(blocks("examples/README.md", "sh")[example])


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
    import nextbatch as nb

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
