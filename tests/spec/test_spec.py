import json
import re
from pathlib import Path

import numpy as np
import pytest
from specs import ALLOY

from nextbatch import InputError
from nextbatch.space.space import Space
from nextbatch.spec.file import load_spec, parse_spec, spec_dict, spec_text
from nextbatch.strategies.registry import check_strategy

TEXT = """seed = 1
[mixtures.alloy]
unit = "at%"
balance = "Fe"
parts = { Al = [0, 16], Fe = [0, 100] }
[settings]
T = { range = [700, 900], step = 25, unit = "°C", skip = 0 }
t = { values = [1, 4], skip = 0, skip_with = "T" }
[targets]
YS = { goal = "max" }
El = { goal = "max", at_least = 10 }
"""

FAULTS = [
    ("step = 25", "stpe = 25", "line 7, settings.T.stpe: unknown key 'stpe'. Did you mean 'step'"),
    ("[targets]", "[target]", "line 9, target: unknown key 'target'. Did you mean 'targets'"),
    ('balance = "Fe"', "rules = []", "line 4, .* belongs at the top"),
    ('"Fe"', '"fe"', "line 4, mixtures.alloy.balance: 'fe' is not one of the parts. Did you mean 'Fe'"),
    ("[0, 16]", "[16, 0]", "line 5, mixtures.alloy.parts.Al: the lower bound, 16, is above the upper"),
    ("[0, 16]", "[-1, 16]", "line 5, mixtures.alloy.parts.Al: .* two amounts from 0 up"),
    ('"at%"', '"fraction"', "line 5, .* 16 is more than the whole, 1"),
    ('"at%"', '"g"', "line 3, mixtures.alloy.unit: 'g' will not do: .*'at%'"),
    ('balance = "Fe"', "min_present = 3", "line 4, .* more than the number of parts"),
    ('balance = "Fe"', "min_if_present = { Al = 20 }", "line 4, .* Al could never be present"),
    ("parts = {", "# parts = {", "line 2, mixtures.alloy: 'parts' is missing"),
    ("range = [700, 900]", "range = [700, 900], fixed = 1", "line 7, .* not range and fixed"),
    ("range = [700, 900], ", "", "line 7, settings.T: give exactly one of"),
    ("[700, 900]", "[700]", "line 7, settings.T.range: .* two numbers"),
    ("[700, 900]", "[700, inf]", "line 7, settings.T.range"),
    ("[700, 900]", "[0, 900], log = true", "line 7, .* needs values above 0"),
    ("step = 25", "step = 250", "line 7, .* wider than the range"),
    ("step = 25", "step = true", "line 7, settings.T.step: true is not a number"),
    ("[1, 4]", "[1, 1]", "line 8, settings.t.values: 1.0 is listed twice"),
    ("[1, 4]", '["a", "b"]', "line 8, .* labels go under choices"),
    ("[1, 4]", "[1, 4], step = 1", "line 8, .* step has no meaning beside values"),
    ('"°C", skip = 0', '"°C"', "line 8, settings.t.skip_with: T cannot be skipped"),
    ('skip = 0, skip_with = "T"', 'skip_with = "T"', "line 8, .* skip_with needs a skip"),
    ('"°C", skip = 0', '"°C", skip = 0, skip_with = "t"', "line 7, .* itself skipped with"),
    ("\nt = ", "\nAl = ", r"line 8, settings.Al: 'Al' is also in \[mixtures.alloy.parts\]"),
    ("\nt = ", "\nID = ", 'line 8, settings.ID: batches and exports use "ID"'),
    ("El = ", "YS_sd = ", "line 11, targets.YS_sd: batches and exports"),
    ("at_least = 10", 'column = "T"', "line 11, targets.El: the column 'T' already belongs to T"),
    ("at_least = 10", "weight = 2", "line 10, targets.YS: other goals have a weight"),
    ("at_least = 10", "at_least = 10, at_most = 5", "line 11, .* the lower bound"),
    ('YS = { goal = "max" }', 'YS = { goal = "maximise" }', 'line 10, targets.YS.goal: .* give "max", "min"'),
    ('YS = { goal = "max" }', "YS = { goal = true }", "line 10, targets.YS.goal"),
    ('YS = { goal = "max" }', 'YS = "max"', "line 10, targets.YS: .* in braces"),
    ('"at%"', "“at%”", "line 3, column 8: .* curly quotation marks"),
    ('"at%"', "at%", "line 3, .* Text needs quotation marks"),
    ("seed = 1", "seed = 1,5", "line 1, .* decimal point"),
    ("\nt = ", "\nhold time = ", "line 8, .* name with spaces"),
    ("\nt = ", "\nT = ", "line 8, .* given twice"),
]


@pytest.mark.parametrize(("old", "new", "message"), FAULTS, ids=[fault[1] for fault in FAULTS])
def test_a_fault_is_named_with_its_line_and_key(old, new, message):
    with pytest.raises(InputError, match=f"^spec.toml, {message}"):
        parse_spec(TEXT.replace(old, new), "spec.toml")


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"settings": {}}, "nothing to vary"),
        ({"targets": {}}, "no target is given"),
        ({"targets": {"y": {"unit": "K"}}}, "nothing is wanted"),
        ({"targets": {name: {"goal": "max"} for name in "abcde"}}, "at most 4 goals"),
        (
            {"settings": {f"x{i}": {"range": [0, 1]} for i in range(201)}},
            "201 variables, and the limit is 200",
        ),
    ],
)
def test_faults_of_the_whole(sections, message):
    with pytest.raises(InputError, match=message):
        load_spec({"settings": {"x": {"range": [0, 1]}}, "targets": {"y": {"goal": "max"}}} | sections)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", [TEXT.replace("\n", "\r\n"), f"```toml\n{TEXT}```", TEXT.replace(" =", "\xa0=")]
)
def test_a_spec_loads_however_it_was_saved(encoding, text, tmp_path):
    (tmp_path / "spec.toml").write_bytes(text.encode(encoding))
    assert load_spec(tmp_path / "spec.toml") == parse_spec(TEXT)


def test_a_spec_survives_json_and_toml_in_its_order():
    spec = load_spec(ALLOY | {"seed": np.int64(3)})
    for again in (load_spec(json.loads(json.dumps(spec_dict(spec)))), parse_spec(spec_text(spec))):
        assert (again, again.variables) == (spec, spec.variables)


def test_a_printed_spec_takes_a_further_target_at_its_end():
    text = spec_text(load_spec({"settings": {"x": {"range": [0, 1]}}, "targets": {"y": {"goal": "max"}}}))
    assert [*parse_spec(text + 'x = { goal = "min" }').targets] == ["y", "x"]
    for line in ('rules = ["x <= 1"]', "budget = 20"):
        with pytest.raises(InputError, match="belongs at the top"):
            parse_spec(text + line)


def test_bounds_between_two_steps_name_the_step():
    blend = {"step": 1, "parts": {"A": [0, 100], "B": [0.1, 0.5]}}
    with pytest.raises(InputError, match=r"parts\.B: no multiple of the step, 1,"):
        load_spec({"mixtures": {"blend": blend}, "targets": {"y": {"goal": "max"}}})


@pytest.mark.parametrize("name", ["spec.md", "rules.md"])
def test_the_documented_spec_can_be_satisfied(name):
    page = (Path(__file__).parents[2] / "docs" / name).read_text(encoding="utf-8")
    spec = parse_spec("".join(re.findall(r"```toml\n(.*?)```", page, re.DOTALL)))
    check_strategy(spec)
    space = Space(spec)
    assert spec.prices and space.valid(space.sample(5, np.random.default_rng(0))).all()
