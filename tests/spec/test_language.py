import json
import math
import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest

import nextbatch as nb
from nextbatch import InputError
from nextbatch.space.quantities import compute, descriptors, lacking_from, values_of
from nextbatch.space.space import Space, space_of
from nextbatch.spec.file import load_spec, parse_spec, spec_dict, spec_text

TEXT = """rules = [
  "A <= 90",
  "RULE",
]
[mixtures.m]
unit = "wt%"
parts = { A = [0, 100], B = [0, 100] }
[settings]
Solvent = { choices = ["THF", "MeOH"] }
T = { range = [20, 80], step = 10, when = "Solvent == 'THF'" }
[properties]
THF = { bp = 66, kind = "ether", eps = 7.6 }
MeOH = { bp = 65, kind = "alcohol" }
A = { price = 2, size = 1 }
B = { price = 10, size = 3 }
[computed]
ratio = "A / B"
gain = "y * ratio"
[targets]
y = { goal = "max", possible = [0, inf] }
"""


def spec_with(rule="B >= 0", old="", new=""):
    return parse_spec(TEXT.replace("RULE", rule).replace(old, new), "spec.toml")


@pytest.mark.parametrize(
    ("rule", "marked", "cause"),
    [
        ("A + ration <= 5", "ration", "Did you mean 'ratio'"),
        ("Solvent == 'MeOh'", "'MeOh'", "Did you mean 'MeOH'"),
        ("Solvent in ['THF', MeOH]", "MeOH", "needs quotation marks"),
        ("Solvent != 'A'", "'A'", "not among the choices"),
        ("Solvent.kind == 'ester'", "'ester'", "Did you mean 'ether'"),
        ("T <= Solvent.pb", "Solvent.pb", "no 'pb' for THF and MeOH"),
        ("Solvent.eps > 5", "Solvent.eps", "no 'eps' for MeOH"),
        ("Solvent < 5", "Solvent", "this is a label"),
        ("A == 'x'", "A == 'x'", "a label with a number"),
        ("A = 5", "=", "Write =="),
        ("A <= 5 %", "%", "Leave units out"),
        ("2 A <= 5", "A", r"Write \* between"),
        ("A <= 0,5", ",", "decimal point"),
        ("A + B", "A + B", "neither true nor false"),
        ("(A > 1) + 1 > 0", "(A > 1)", "a number is due"),
        ("if A > 1 B > 1", "B", "'then' is due"),
        ("sqr(A) > 1", "sqr", "Did you mean 'sqrt'"),
        ("min(A) > 1", "min(A)", "two numbers or more"),
        ("count(A, ratio) > 1", "count(A, ratio)", "ratio is none"),
        ("gain >= 1", "gain", "give it at_least"),
        ("m <= 1", "m", "is a mixture"),
        ("VEC <= 1", "VEC", "all elements"),
        ("__import__('os') <= 1", "__import__", "not a function"),
        ("A <= 1e999", "1e999", "too large"),
    ],
)
def test_a_fault_in_a_rule_is_pointed_at(rule, marked, cause):
    with pytest.raises(InputError, match=f"^spec.toml, line 3, rules: .*{cause}") as refusal:
        spec_with(rule)
    _, text, marks = str(refusal.value).splitlines()
    assert "".join(each for each, mark in zip(text, marks, strict=False) if mark == "^") == marked


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"A / B"', '"gain + 1"', "line 17, computed.ratio: .* ratio → gain → ratio"),
        ('"A / B"', '"A > B"', "line 17, computed.ratio: .* a number is due"),
        ('"A / B"', '"(A / B"', r"line 17, computed.ratio: .* ends where '\)' is due"),
        ('"A / B"', "3", "line 17, computed.ratio: .* in quotation marks"),
        ("gain =", "T =", r"line 18, computed.T: 'T' is also in \[settings\]"),
        ("gain =", "well =", "line 18, computed.well: batches and exports"),
        ("Solvent == 'THF'", "T > 30", "line 10, settings.T.when: it depends on itself"),
        ("Solvent == 'THF'", "y > 30", "line 10, settings.T.when: .* known only from results"),
        ("price = 2", "price = -2", "line 14, properties.A.price: .* above 0"),
        ("size = 1", "size = [1]", "line 14, properties.A.size: .* numbers or texts"),
        ("y = {", "Solvent = { goal = 1 }\ny = {", "line 20, targets.Solvent: Solvent is a category"),
        ("[0, inf]", "[5, 5]", "line 20, targets.y.possible: give the lowest"),
        ("[0, inf]", "[0, nan]", "line 20, targets.y.possible: give the lowest"),
        ("[0, inf]", "[0, 9], at_least = 10", "line 20, targets.y.at_least: 10 is not possible"),
        ("rules = [", 'boldness = "wild"\nrules = [', 'line 1, boldness: .* "cautious"'),
        ('"MeOH"] }', '"MeOH"], properties = "/etc/passwd" }', "line 9, .* Upload it"),
    ],
)
def test_a_fault_in_a_definition_is_named(old, new, message):
    with pytest.raises(InputError, match=f"^spec.toml, {message}"):
        spec_with(old=old, new=new)


@pytest.mark.parametrize(
    ("sections", "limit"),
    [
        ({"rules": ["(" * 60 + "x > 0" + ")" * 60]}, "50 deep"),
        ({"rules": ["x" + " * x" * 200 + " > 0"]}, "100 operations"),
        ({"rules": ["x" + " + x" * 6000 + " > 0"]}, "20,000 characters"),
        ({"computed": {f"q{i}": f"q{i + 1} + q{i + 1}" for i in range(40)} | {"q40": "x"}}, "5,000 terms"),
        ({"computed": {f"q{i}": f"-q{i + 1}" for i in range(199)} | {"q199": "x"}}, "100 operations"),
    ],
)
def test_depth_and_size_have_limits(sections, limit):
    with pytest.raises(InputError, match=limit):
        load_spec({"settings": {"x": {"range": [0, 1]}}, "targets": {"y": {"goal": "max"}}} | sections)


def test_names_may_look_like_anything():
    names = ["1-butanol", "count", "not", "In", "max (mm)", "a.b", "4,4'-BP"]
    rules = ["1-butanol + count + not + In + max (mm) + a.b + 4,4'-BP == 1", "count(count, 4,4'-BP) In [1]"]
    spec = {"settings": {name: {"values": [0, 1]} for name in names}, "targets": {"y": {"goal": "max"}}}
    listed = np.vstack(Space(load_spec(spec | {"rules": rules})).listing.chunks)
    assert sorted(names[column] for column in listed.argmax(axis=1)) == ["4,4'-BP", "count"]


def test_mangled_expressions_are_read_or_refused():
    outcomes, *_ = runpy.run_path(str(Path(__file__).with_name("fuzz.py")))["fuzz"](seed=0, count=100)
    assert outcomes["read"] and outcomes["refused"]


def test_a_spec_with_every_new_key_survives_json_toml_and_pickling():
    spec = spec_with("T <= Solvent.bp")
    stored = json.dumps(spec_dict(spec), allow_nan=False)
    copies = [load_spec(json.loads(stored)), parse_spec(spec_text(spec)), space_of(spec).spec]
    for again in (*copies, pickle.loads(pickle.dumps(spec))):
        assert (again, again.targets["y"].possible) == (spec, (0, math.inf))


def test_a_changed_copy_of_a_spec_has_its_own_space():
    spec = spec_with("B >= 20")
    assert len(space_of(spec).rules.lines) == 2
    assert space_of(spec.model_copy(update={"rules": []})).rules.lines == []


def test_quantities_follow_from_the_recipe_and_broadcast_with_results():
    spec = spec_with(old="y = {", new='cost = { goal = "min" }\nA = { at_most = 95 }\ny = {')
    assert (list(spec.measured), spec.exact, spec.from_results) == (
        ["y"],
        ["ratio", "cost", "A"],
        {"gain": ["y"]},
    )
    values = values_of(spec, [{"A": 75, "B": 25, "Solvent": "THF"}, {"A": 100, "B": 0, "Solvent": "MeOH"}])
    found = compute(spec, ["cost", "gain"], values, {"y": np.array([[1.0, 1], [2, 2]])})
    assert found["cost"].tolist() == [4, 2]
    assert found["gain"] == pytest.approx(np.array([[3, np.nan], [6, np.nan]]), nan_ok=True)
    described = {each.name: each(values)[0] for each in descriptors(spec)}
    assert described == {"ratio": 3, "m.price": 4, "m.size": 1.5, "Solvent.bp": 66}


def test_a_value_that_does_not_apply_is_no_difference():
    spec, recipe = spec_with(), {"A": 50, "B": 50}
    designs = [
        recipe | each
        for each in ({"Solvent": "MeOH", "T": 30}, {"Solvent": "MeOH"}, {"Solvent": "THF"}, {"T": 30})
    ]
    values = values_of(spec, designs)
    assert values[0].tobytes() == values[1].tobytes()
    assert values[3, -1] == 30
    assert lacking_from(spec, designs) == [[], [], ["T"], ["Solvent"]]


@pytest.mark.parametrize(
    ("unit", "properties", "cost"),
    [
        ("%", {}, 6),
        ("vol%", {}, 6),
        ("vol%", {"oil": {"density": 1}, "wax": {"density": 3}}, 8),
        ("mol%", {"oil": {"molar_mass": 300}, "wax": {"molar_mass": 100}}, 4),
    ],
)
def test_cost_is_by_mass_in_every_unit(unit, properties, cost):
    mixture = {"unit": unit, "parts": {"oil": [0, 100], "wax": [0, 100]}}
    sections = {"mixtures": {"m": mixture}, "properties": properties, "prices": {"oil": 2, "wax": 10}}
    spec = load_spec(sections | {"targets": {"cost": {"goal": "min"}}})
    assert compute(spec, ["cost"], np.array([[50.0, 50]]))["cost"] == pytest.approx([cost])


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_rule_whose_terms_would_overflow_still_holds():
    settings = {"x": {"values": [-1, 0, 1e30]}, "z": {"values": [1, 2]}}
    spec = {"settings": settings, "rules": ["x == x / 1e-300"], "targets": {"y": {"goal": "max"}}}
    assert set(nb.Campaign.create(spec).ask(2)["x"]) == {0}
