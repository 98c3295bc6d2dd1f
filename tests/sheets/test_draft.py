import json
import re

import numpy as np
import pandas as pd
import pytest
from specs import ALLOY

from nextbatch import InputError
from nextbatch.sheets import Upload, draft, read_records
from nextbatch.spec.file import load_spec, parse_spec


def chosen(drafted, target):
    """The one edit: take away the # before a target."""
    return parse_spec(re.sub(rf"^# ({target} = )", r"\1", drafted.text, flags=re.MULTILINE))


@pytest.fixture
def simulated():
    rng = np.random.default_rng(0)
    amounts = rng.multinomial(20, [0.3, 0.3, 0.4], size=40) * 5
    annealed = rng.random(40) < 0.7
    return pd.DataFrame(
        {
            "Sample": [f"S{number}" for number in range(40)],
            **dict(zip(["resin A", "resin B", "filler"], amounts.T, strict=True)),
            "Anneal temp (K)": annealed * rng.choice(np.arange(700, 1001, 25), 40),
            "Anneal time (h)": annealed * rng.choice([1, 4], 40),
            "Route": rng.choice(['say "cast"', "NA"], 40),
            "Test type": rng.choice(["tension", "compression"], 40, p=[0.8, 0.2]),
            "Strength (Mpa)": rng.normal(300, 30, 40).round(1),
        }
    )


def test_a_draft_finds_the_mixture_the_steps_and_the_context(simulated):
    drafted = draft(simulated)
    spec = chosen(drafted, "Strength")
    (mixture,) = spec.mixtures.values()
    assert (list(mixture.parts), mixture.step) == (["resin_A", "resin_B", "filler"], 5)
    assert (spec.settings["Anneal_temp"].step, spec.settings["Anneal_temp"].skip) == (25, 0)
    assert spec.settings["Anneal_time"].skip_with == "Anneal_temp"
    assert spec.settings["Route"].choices == ["NA", 'say "cast"']
    assert spec.settings["Test_type"].fixed == "tension"
    assert '--where "Test type=tension"' in drafted.data["comments"]["Test_type"]
    assert spec.targets["Strength"].unit == "MPa"
    assert len(read_records(simulated, spec).records) == 40


def test_the_data_of_a_draft_says_what_its_text_says(simulated):
    drafted = draft(simulated)
    data = json.loads(json.dumps(drafted.data))
    targets = {"Strength": data["targets"]["Strength"] | {"goal": "max"}}
    assert load_spec(data["spec"] | {"targets": targets}) == chosen(drafted, "Strength")


def test_a_draft_never_guesses_what_is_wanted(simulated):
    with pytest.raises(InputError, match="remove the # before one"):
        parse_spec(draft(simulated).text)


def test_a_table_that_has_used_up_its_grid_gets_a_finer_one():
    factorial = [{"T": t, "hours": h, "y": t + h + i} for t in (700, 900) for h in (1, 4) for i in range(5)]
    settings = draft(factorial).data["spec"]["settings"]
    assert settings == {"T": {"range": [700, 900], "step": 25}, "hours": {"range": [1, 4], "step": 1}}
    blends = [{"a": a, "b": 100 - a, "y": a % 7} for a in range(0, 101, 10)]
    assert draft(blends).data["spec"]["mixtures"]["mixture"]["step"] == 5


SMALL = {
    "Anneal,,Age,,Result\nT (K),t (h),T (K),t (h),HV\n900,1,500,2,200\n950,2,550,8,250\n": [
        "Anneal_T",
        "Anneal_t",
        "Age_T",
        "Age_t",
    ],
    "Al,Co,Ni,HV\n0.3,1,1,200\n0.5,1,1,250\n": ["Al", "Co", "Ni"],
    "Formula,HV\nAlxCoNi,1\n" + "CoNi,200\nAlCoNi,400\n" * 3: ["Al", "Co", "Ni"],
    "Lab book\n\nT;t;y\n°C;min;\n100;1,5;3\n120;2,5;4\n140;2;5\n": ["T", "t"],
    "1,2,3\n2,5,4\n3,1,9\n": ["column_1", "column_2"],
    "Alloy,HV\nCoCrNi,200\nAl0.3CoCrNi,250\n": ["Al", "Co", "Cr", "Ni"],
    "Alloy,HV\nTi-6Al-4V,340\nTi-3Al-2.5V,250\n": ["Al", "Ti", "V"],
    "C (wt%),Mn (wt%),Fe (wt%),HV\n0.2,1,bal.,200\n0.4,0.5,bal.,250\n": ["C", "Mn", "Fe"],
    "id,status,x,YS\nA,done,1,5\nB,failed,2,failed\nC,done,3,7\n": ["x"],
    "Hardness,P (W),v (mm/s)\n300,200,800\n320,250,1000\n": ["P", "v"],
    "y,T (K),Cu,Sn,Zn\n700,450,69,1,30\n900,500,63,2,35\n650,450,72,8,20\n": ["Cu", "Sn", "Zn", "T"],
    "x,speed,yield\n1,10,\n2,20,\n": ["x", "speed"],
}


@pytest.mark.parametrize(("text", "variables"), SMALL.items())
def test_small_tables_give_drafts_that_read_them(text, variables):
    table = Upload("small.csv", text.encode())
    drafted = draft(table)
    (target,) = drafted.data["targets"]
    spec = chosen(drafted, target)
    assert spec.variables == variables
    records = read_records(table, spec).records
    assert len(records) >= 2 and all(len(record.design) == len(variables) for record in records)


# The target as drafted, and its column and the options with which pandas reads it independently.
PUBLIC = {
    "hea_wang/hea.xlsx": ("YS", "YS(Mpa)", {}),
    "pvlab/crossed_barrel.csv": ("toughness", "toughness", {}),
    "pvlab/p3ht.csv": ("Conductivity", "Conductivity (measured) (S/cm)", {}),
    "pvlab/agnp.csv": ("loss", "loss", {}),
    "olympus/oer_3496/data.csv": ("column_7", 6, {"header": None}),
    "olympus/oer_3851/data.csv": ("column_7", 6, {"header": None}),
    "olympus/pce10/data.csv": ("column_5", 4, {"header": None}),
    "olympus/buchwald/data.csv": ("column_5", 4, {"header": None}),
    "concrete/Concrete_Data.csv": (
        "Concrete_compressive_strength",
        "Concrete compressive strength",
        {"sep": ";"},
    ),
    "concrete/Concrete_Data.xls": (
        "Concrete_compressive_strength",
        "Concrete compressive strength(MPa, megapascals) ",
        {},
    ),
    "steel_fatigue/data.csv": ("Fatigue", "Fatigue", {}),
    "mpea/MPEA_dataset.csv": ("YS", "PROPERTY: YS (MPa)", {}),
    "mpea/2019_data.csv": ("YS", "PROPERTY: YS (MPa)", {}),
    "niti/data.csv": ("Hysteresis", "Hysteresis (C)", {}),
    "subsized_tensile/tensile.xlsx": ("Yield_Strength", "Yield Strength (MPa)", {"header": 1}),
}


@pytest.mark.parametrize("file", PUBLIC)
def test_public_tables_import_unchanged_through_their_drafts(file, data):
    target, column, options = PUBLIC[file]
    spec = chosen(draft(data / file), target)
    reading = read_records(data / file, spec)
    if file.endswith(".csv"):
        frame = pd.read_csv(data / file, **options)
    else:
        frame = pd.read_excel(data / file, engine="openpyxl" if file.endswith("x") else "calamine", **options)
    expected = [float(str(cell).split(" $")[0]) for cell in frame[column]]
    np.testing.assert_allclose([record.results.get(target, np.nan) for record in reading.records], expected)
    for name in reading.columns.keys() & set(spec.variables):
        header = int(name[-1]) - 1 if spec.header else reading.columns[name]
        numbers = pd.to_numeric(frame[header], errors="coerce").dropna()
        np.testing.assert_allclose([reading.records[row].design[name] for row in numbers.index], numbers)


def test_all_501_alloys_are_read_with_the_documented_spec(data):
    reading = read_records(data / "hea_wang/hea.xlsx", load_spec(ALLOY))
    assert (len(reading.records), reading.notes) == (501, [])
    assert (reading.columns["Cr"], reading.columns["Rolling"]) == ("Cr(at%)", "CR(%)")
    assert all(len(record.design) == 14 and len(record.results) == 2 for record in reading.records)


def test_a_draft_points_out_mixed_test_conditions(data):
    comments = draft(data / "mpea/MPEA_dataset.csv").data["comments"]
    assert "(C, T)" in comments["Type_of_test"] and "-268.8 to 1600 °C" in comments["Test_temperature"]
