"""The editor's rows, and the page's words, without a browser."""

import ast
import tomllib
from pathlib import Path

import pytest
from web.driving import FOREIGN

import nextbatch as nb
from nextbatch.spec.file import load_spec, spec_dict
from nextbatch.web.editor.merging import changes, merged
from nextbatch.web.editor.references import renamed_data
from nextbatch.web.editor.session import Editing
from nextbatch.web.wording import reworded

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("file", sorted(ROOT.glob("examples/*/spec.toml")), ids=lambda file: file.parent.name)
def test_a_spec_passes_through_both_views_unchanged(file, path, serving, form):
    campaign = nb.Campaign.create(file, path)
    before = campaign.spec
    with serving() as client:
        answer = client.get("/setup")
        for action in ("show", "text", "rows", "save"):
            answer = client.post(
                "/setup", data=form(answer, "/setup") | {"action": action}
            ).raise_for_status()
    assert campaign.spec == before and len(campaign.log()) == 1


def test_a_pasted_text_takes_its_table_as_an_upload_and_never_from_a_path(serving, form, path, monkeypatch):
    monkeypatch.chdir(folder := ROOT / "examples/reaction")
    pasted = {"text": (folder / "spec.toml").read_text(), "action": "save"}
    with serving() as client:
        assert client.post("/setup", data=pasted).status_code == 422 and not path.exists()
        table = {"file": ("ligands.csv", (folder / "ligands.csv").read_bytes())}
        answer = client.post("/setup", data=pasted | {"action": "show"}, files=table)
        client.post("/setup", data=form(answer, "/setup") | {"action": "save"}).raise_for_status()
    assert nb.Campaign.open(path).spec.properties["PCy3"]["cone angle"] == 170


def test_each_faulty_box_is_named_even_while_others_are_empty(serving, form):
    with serving() as client:
        answer = client.get("/setup")
        for kind in ("rule", "rule", "computed"):
            answer = client.post("/setup", data=form(answer, "/setup") | {"action": f"add {kind}"})
        fields = form(answer, "/setup")
        (name,), (one, two), (formula,) = (
            [field for field in fields if field.startswith(kind) and field.endswith(key)]
            for kind, key in (("setting", ".name"), ("rule", ".text"), ("computed", ".text"))
        )
        typed = {name: "Oven T", one: "Oven T <= 900", two: "Oven <= 900", formula: "2 *"}
        typed |= {formula.replace("text", "name"): "twice", name.replace("name", "low"): "1,250"}
        faults = client.post("/setup/check", data=fields | typed).json()
    assert faults.keys() == {two, formula, name.replace("name", "low")} and "'Oven T'?" in faults[two]


def test_a_new_name_is_followed_everywhere_but_in_longer_names_and_labels():
    def spec(water):
        return {
            "rules": [f"{water} + Water reducer <= 50", f"if Cure == 'Water' then {water}.price < mix.price"],
            "mixtures": {"mix": {"parts": {water: [0, 60], "Water reducer": [0, 100]}, "balance": water}},
            "settings": {"Cure": {"choices": ["Water", "air"], "when": f"{water} > 1"}},
            "prices": {water: 1, "Water reducer": 4},
            "targets": {water: {"goal": "min"}},
        }

    assert load_spec(renamed_data(spec_dict(load_spec(spec("Water"))), {"Water": "H2O"})) == load_spec(
        spec("H2O")
    )


def test_two_peoples_changes_are_merged_and_told():
    base = {"rules": ["a", "b"], "settings": {"T": {"range": [1, 9]}, "M": {"choices": ["x"]}}}
    mine = {
        "rules": ["b", "c"],
        "settings": {"T": {"range": [2, 9]}, "M": {"choices": ["x", "y"]}},
        "budget": 5,
    }
    theirs = {
        "rules": ["a", "d"],
        "settings": {"T": {"range": [1, 8]}, "M": {"choices": ["x", "z"]}},
        "budget": 6,
    }
    assert merged(base, mine, theirs) == {
        "rules": ["c", "d"],
        "settings": {"T": {"range": [2, 8]}, "M": {"choices": ["x", "y", "z"]}},
        "budget": 5,
    }
    assert "Changed the range of T from 1–9 to 1–8" in changes(base, theirs)


def messages(file):
    """Each text of several words that a module can give, with X in place of what is filled in."""
    tree = ast.parse(file.read_text())
    passed_over = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}  # Docstrings.
    for node in ast.walk(tree):
        if isinstance(node, ast.JoinedStr):
            passed_over |= set(map(id, node.values))
            yield "".join(each.value if isinstance(each, ast.Constant) else "X" for each in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and id(node) not in passed_over:
            yield node.value


def test_no_message_from_below_names_an_option_or_a_key_once_reworded():
    # The closed loop, the spec's text and the files that a command names never reach the page's notices.
    elsewhere = ("loop/", "store/", "spec/file.py", "drafting/text.py", "options.py")
    source = ROOT / "src/nextbatch"
    texts = [
        text
        for folder in ("campaign", "sheets", "space", "spec", "insight", "chemistry")
        for file in (source / folder).rglob("*.py")
        if not any(part in file.as_posix() for part in elsewhere)
        for text in messages(file)
        if text.count(" ") > 3 and "\\" not in text and "|" not in text
    ]
    assert sum(bool(FOREIGN.search(text)) for text in texts) > 30
    of_the_text = ("It belongs at the top", "there is nothing to vary")  # The form has its own for these.
    left = [reworded(text) for text in texts if not text.strip().startswith(of_the_text)]
    assert list(filter(FOREIGN.search, left)) == []


def test_the_users_own_words_are_not_reworded():
    message = "'spec --x' is not a number.\n  max_present + `a`\n  ^^^"
    assert reworded(message) == message


def test_an_unfinished_spec_passes_through_the_rows_whole():
    text = """
    seed = "late"
    options = { bo = 1 }
    mixtures.m = { parts = { A = [0, 60], B = [40, 100] } }
    targets.y = { goal = "max", possible = [0, inf] }
    """
    editing = Editing(None, text, {}, None)
    editing.show_rows()
    editing.show_text()
    assert tomllib.loads(editing.text) == tomllib.loads(text)
