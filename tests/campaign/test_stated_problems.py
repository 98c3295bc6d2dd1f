"""Conditions, tables of properties, computed targets, lists and plates, from asking to telling."""

import openpyxl
import pytest

import nextbatch as nb
from nextbatch.campaign.spec_tables import read_properties, uploaded_spec
from nextbatch.sheets import Upload
from nextbatch.spec.file import spec_dict

SPEC = """seed = 1
rules = ["Ligand.cone angle >= 150"]
[mixtures.m]
unit = "wt%"
step = 5
parts = { A = [0, 100], B = [0, 100], C = [5, 50] }
[settings]
Ligand = { choices = ["PPh3", "PCy3", "1,2-L", "01"], properties = "ligands.csv" }
Route = { choices = ["cast", "carburise"] }
T = { range = [850, 950], step = 10, when = "Route == 'carburise'" }
[prices]
A = 1
B = 3
C = 10
[computed]
work = "YS * El"
[targets]
work = { goal = "max" }
cost = { at_most = 4 }
YS = {}
El = {}
"""
LIGANDS = 'ligand,cone angle (°),smiles\nPPh3,145,P\npcy3,170.5,PC\n"1,2-L",180,\n1,160,N\n'


@pytest.fixture
def campaign(tmp_path):
    (tmp_path / "spec.toml").write_text(SPEC)
    (tmp_path / "ligands.csv").write_text(LIGANDS, encoding="utf-8")
    nb.Campaign.create(tmp_path / "spec.toml", tmp_path / "c.nb").close()
    (tmp_path / "ligands.csv").unlink()
    with nb.Campaign.open(tmp_path / "c.nb") as campaign:
        yield campaign


def test_a_batch_goes_to_a_sheet_and_back(campaign, tmp_path):
    batch = campaign.propose(8, plate=24, mass=10)
    assert [row["well"] for row in batch.rows] == ["A1", "A2", "A3", "A4", "A5", "A6", "B1", "B2"]
    for row in batch.rows:
        assert row["Ligand"] != "PPh3"
        assert (row["T"] is None) == (row["Route"] == "cast")
        assert row["cost"] == pytest.approx((row["A"] + 3 * row["B"] + 10 * row["C"]) / 100)
        assert row["cost"] <= 4
    batch.write(tmp_path / "batch.xlsx")
    book = openpyxl.load_workbook(tmp_path / "batch.xlsx")
    headers = [cell.value for cell in book.active[1]]
    assert "work" not in headers
    for line, row in enumerate(batch.rows, 2):
        book.active.cell(line, headers.index("YS") + 1, 100 + row["B"])
        book.active.cell(line, headers.index("El") + 1, 5 + row["C"] / 10 + line % 2)
    book.save(tmp_path / "batch.xlsx")
    assert campaign.tell(tmp_path / "batch.xlsx").notes == []
    assert "cost" in campaign.spec.exact
    made = campaign.experiments()
    assert made["work"].tolist() == pytest.approx((made["YS"] * made["El"]).tolist())
    later = campaign.ask(2, repeat=made.query("Route == 'cast'")["id"].iloc[0])
    assert (later["work_sd"] > 0).all() and "cost_sd" not in later


def test_lists_of_what_is_in_stock(campaign):
    batch = campaign.ask(12, fix={"Ligand": "1,2-L, 01", "m": ["B", "C"], "T": [853, 854, None]})
    assert {*batch["Ligand"]} == {"1,2-L", "01"}
    assert {*batch["A"]} == {0}
    assert {*batch["T"].fillna(0)} == {853, 854, 0}


def test_a_shared_setting_is_shared_where_it_applies(campaign):
    batch = campaign.ask(8, same="T")
    assert (batch["T"].nunique(), batch["Route"].nunique()) == (1, 2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fix": {"m": "A,B"}}, "Every recipe needs C"),
        ({"fix": {"m": "A,c"}}, "Did you mean 'C'"),
        ({"fix": {"Ligand": []}}, "list is empty"),
        ({"fix": {"Ligand": "PCy3,"}}, "at nothing"),
        ({"fix": {"Ligand": ["PPh3"]}}, "cone angle"),
        ({"fix": {"C": "45,50"}}, "cost at_most = 4"),
        ({"plate": 6}, "6 wells cannot hold"),
        ({"plate": 25}, "number of wells"),
    ],
)
def test_what_cannot_be_asked_is_refused(campaign, options, cause):
    with pytest.raises(nb.InputError, match=cause):
        campaign.ask(8, **options)
    assert campaign.experiments().empty


def test_an_uploaded_spec_opens_no_path(campaign, tmp_path):
    assert spec_dict(uploaded_spec(SPEC, [Upload("ligands.csv", LIGANDS.encode())])) == spec_dict(
        campaign.spec
    )
    (path := tmp_path / "ligands.csv").write_text(LIGANDS, encoding="utf-8")
    with pytest.raises(nb.InputError, match="Upload that file"):
        uploaded_spec(SPEC.replace("ligands.csv", path.as_posix()))


@pytest.mark.parametrize(
    "text",
    [
        "name,Molar mass (g/mol),protic\nMeOH,32.04,TRUE\nTHF,72.1,\n",
        "Solvents\n\nname;Molar mass (g/mol);protic\nmeoh;32,04;true\nTHF;72,1;n/a\n",
        ",Values,\nMolar mass,name,protic\n32.04,MeOH,1\n72.1,THF,\n",
        "\t\tmolar_mass\tprotic\n\tMeOH\t32.04\t1\n\tTHF \t72.1\t\n",
    ],
)
def test_a_table_of_properties_as_people_save_it(text):
    found = read_properties(Upload("t.csv", text.encode()), ["MeOH", "THF"])
    assert found == {"MeOH": {"molar_mass": 32.04, "protic": 1}, "THF": {"molar_mass": 72.1}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,bp\nDMF,153\n", "column of names such as THF"),
        ("name,bp\nTHF,66\nTHF,67\n", "row 3.* another bp"),
    ],
)
def test_a_faulty_table_of_properties_is_refused(text, cause):
    with pytest.raises(nb.InputError, match=cause):
        read_properties(Upload("t.csv", text.encode()), ["THF"])


def test_a_cost_that_cannot_be_computed_is_not_ignored():
    mixture = {"unit": "mol%", "parts": {"PC": [0, 100], "EC": [0, 100]}}
    spec = {"mixtures": {"m": mixture}, "prices": {"PC": 1, "EC": 2}}
    with pytest.raises(nb.InputError, match="abbreviation"):
        nb.Campaign.create(spec | {"targets": {"cost": {"goal": "min"}}})
    assert nb.Campaign.create(spec | {"targets": {"cost": {"goal": "min", "measured": True}}}).spec.measured


def test_a_missing_price_is_pointed_out():
    spec = {"mixtures": {"m": {"parts": {"oil": [0, 100], "wax": [0, 100]}}}, "prices": {"oil": 1, "Wax": 2}}
    [note] = nb.Campaign.create(spec | {"targets": {"cost": {"goal": "min"}}}).propose(1).notes
    assert note.endswith("no price for wax.")


def test_a_spec_keeps_names_that_batches_use_too():
    settings = {"well": {"choices": ["x", "y"]}, "extrapolates": {"range": [0, 1]}}
    campaign = nb.Campaign.create({"settings": settings, "targets": {"p_meets": {"at_least": 2}}})
    campaign.tell(campaign.ask(5).assign(p_meets=range(5)))
    batch = campaign.ask(2)
    assert batch.columns.is_unique and "p_meets" not in batch
    assert {*batch["well"]} <= {"x", "y"} and batch["extrapolates"].dtype == float
