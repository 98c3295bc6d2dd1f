import pytest

import nextbatch as nb

TARGETS = {"y": {"goal": "max"}, "z": {"at_most": 5}}
FERROCHROME = {"Ferrochrome": {"Fe": 30, "Cr": 70}}


def one_recipe(unit, stock=None, properties=None, **amounts):
    mixture = {"unit": unit, "parts": {part: [amount, amount] for part, amount in amounts.items()}}
    sections = {"mixtures": {"m": mixture}, "stock": stock or {}, "properties": properties or {}}
    return nb.Campaign.create({"targets": TARGETS, **sections})


def weighed(unit, stock=None, **amounts):
    batch = one_recipe(unit, stock, **amounts).propose(1, mass=100)
    [row] = batch.rows
    grams = {name.removesuffix(" (g)"): cell for name, cell in row.items() if name.endswith(" (g)")}
    return grams, " ".join([row.get("weighing", ""), *batch.notes]).strip()


def test_a_master_alloy_comes_before_the_pure_parts():
    # 18 g of Cr take 18 / 0.7 g of ferrochrome, which bring 7.7143 g of the 74 g of Fe.
    grams, words = weighed("wt%", FERROCHROME | {"Fe": "Fe", "Flake": "Cr"}, Fe=74, Cr=18, Ni=8)
    assert (grams, words) == ({"Ferrochrome": 25.7143, "Fe": 66.2857, "Flake": 0, "Ni": 8}, "")


def test_stock_that_cannot_make_the_recipe_gives_no_grams_and_says_what_it_lacks():
    # 3 g of Fe allow 10 g of ferrochrome, which bring 7 g of the 47 g of Cr.
    grams, words = weighed("wt%", FERROCHROME | {"Fe": "Fe"}, Fe=3, Cr=47, Ni=50)
    assert set(grams.values()) == {None}
    assert "cannot make this recipe: it would also take 40 g of pure Cr." in words


def test_oxides_and_carbonates_supply_their_metals():
    # 100 g of Ba and Ti are 100 / 185.194 mol of each; BaCO3 has 197.336 g/mol and TiO2 79.866.
    grams, words = weighed("at%", {"BaCO3": "BaCO3", "Rutile": "TiO2"}, Ba=50, Ti=50)
    assert grams == pytest.approx({"BaCO3": 106.556, "Rutile": 43.126}, abs=1e-3)
    assert "also brings 49.7 g of C and O" in words


def test_a_designation_is_by_weight():
    grams, _ = weighed("wt%", {"Grade 5": "Ti-6Al-4V", "Sponge": "Ti"}, Ti=95, Al=3, V=2)
    assert grams == {"Grade 5": 50, "Sponge": 50}


def test_compounds_in_mol_percent_show_their_molar_masses():
    # 25 × 61.979 against 75 × 60.084; soda ash is 58.5 wt% Na2O.
    grams, words = weighed("mol%", {"Soda": {"Na2O": 58.5}}, Na2O=25, SiO2=75)
    assert grams == pytest.approx({"Soda": 25.587 / 0.585, "SiO2": 74.413}, abs=2e-3)
    assert "Na2O 61.98" in words


def test_an_abbreviation_is_weighed_by_its_molar_mass_or_formula():
    # 10 × 93.74, 80 × 88.06 and 10 × 106.05.
    properties = {"EC": {"molar_mass": 88.06}, "FEC": {"formula": "C3H3FO3"}}
    grams, words = weighed("mol%", properties=properties, LiBF4=10, EC=80, FEC=10)
    assert grams == pytest.approx({"LiBF4": 10.367, "EC": 77.906, "FEC": 11.728}, abs=2e-3)
    assert words.endswith("from the names of the parts: LiBF4 93.75.")


def test_volumes_are_weighed_by_their_densities():
    grams, _ = weighed(
        "vol%", properties={"oil": {"density": 0.9}, "brine": {"density": 1.2}}, oil=40, brine=60
    )
    assert grams == pytest.approx({"oil": 100 / 3, "brine": 200 / 3}, abs=1e-4)


def perovskite(stock):
    amounts = {"A": {"FA": 80, "Cs": 20}, "B": {"Pb": 100}, "X": {"I": 90, "Br": 10}}
    mixtures = {
        site: {"sites": 3 if site == "X" else 1, "parts": {part: [at, at] for part, at in parts.items()}}
        for site, parts in amounts.items()
    }
    sections = {"mixtures": mixtures, "properties": {"FA": {"formula": "CH5N2"}}, "targets": TARGETS}
    return nb.Campaign.create(sections | {"stock": {name: name for name in stock}})


def test_sites_are_weighed_from_shared_precursors_and_told_back():
    # A mole is 0.8 FAI (171.97 g/mol), 0.2 CsI (259.81), 0.85 PbI2 (461.01) and 0.15 PbBr2 (367.01).
    grams = {"FAI": 137.574, "CsI": 51.962, "PbI2": 391.858, "PbBr2": 55.051}
    campaign = perovskite(grams)
    [row] = campaign.propose(1, mass=sum(grams.values())).rows
    assert {name: row[f"{name} (g)"] for name in grams} == pytest.approx(grams, abs=5e-3)
    campaign.tell([row | {"PbBr2 (g)": 73.402, "PbI2 (g)": 368.807, "y": 1}])  # 0.2 and 0.8 mol.
    made = campaign.experiments().iloc[0]
    assert made[["FA", "Pb", "I", "Br"]].tolist() == pytest.approx([80, 100, 86.667, 13.333], abs=2e-3)


def test_precursors_that_cannot_fill_the_sites_give_no_grams():
    [row] = perovskite(["FABr", "CsI", "PbI2"]).propose(1, mass=1).rows
    assert row["PbI2 (g)"] is None
    assert "pure FA" in row["weighing"]


def test_a_recipe_with_an_unknown_amount_has_no_grams():
    batch = one_recipe("wt%", Fe=40, Ni=60).propose(1)
    batch.rows.append(batch.rows[0] | {"Ni": None})
    known, unknown = batch.weighed(10).rows
    assert (known["Fe (g)"], unknown["Fe (g)"]) == (4, None)
    assert unknown["weighing"] == "The amount of Ni is not known."


@pytest.mark.parametrize(
    ("unit", "amounts", "mass", "cause"),
    [
        ("vol%", {"oil": 40, "water": 60}, 10, "by volume"),
        ("%", {"Fe": 40, "Ni": 60}, 10, "by atom or by mass"),
        ("mol%", {"resin": 40, "Ni": 60}, 10, "'resin' is not a formula"),
        *[
            ("mol%", {name: 40, "LiCl": 60}, 10, "abbreviation")
            for name in ("PC", "WC", "CNCs", "PS80", "Y6")
        ],
        *[("at%", {"Fe": 40, "Ni": 60}, mass, "above 0") for mass in (0, -1, float("nan"), "ten")],
    ],
)
def test_what_cannot_be_weighed_is_refused_before_anything_is_pending(unit, amounts, mass, cause):
    campaign = one_recipe(unit, **amounts)
    with pytest.raises(nb.InputError, match=cause):
        campaign.ask(1, mass=mass)
    assert campaign.experiments().empty


@pytest.mark.parametrize(
    ("stock", "cause"),
    [
        ({"A": "rust"}, "not a chemical formula"),
        ({"A": {"Fe": 0.3, "Ni": 0.7}}, "total 1"),
        ({"A": {"Fe": 60, "Ni": 70}}, "total 130"),
        ({"A": {"Iron": 100}}, "no part or element"),
        ({"A": "SiC"}, "no part of a mixture"),
        ({"Ni": "Fe"}, "something else"),
        ({"y": "Fe"}, "something else"),
    ],
)
def test_faulty_stock_is_refused_with_the_spec(stock, cause):
    with pytest.raises(nb.InputError, match=cause):
        one_recipe("at%", stock, Fe=40, Ni=60)


@pytest.mark.parametrize(("unit", "whole"), [("at%", 100), ("wt%", 100), ("mol%", 100), ("fraction", 1)])
def test_a_batch_with_grams_tells_back_as_proposed(unit, whole, tmp_path):
    mixture = {"unit": unit, "parts": {part: [0, whole] for part in ("Fe", "Cr", "Ni")}}
    stock = FERROCHROME | {"Fe": "Fe", "Flake": "Cr"}
    campaign = nb.Campaign.create({"seed": 1, "mixtures": {"m": mixture}, "targets": TARGETS, "stock": stock})
    batch = campaign.propose(3, mass=20)
    for name in ("batch.csv", "batch.xlsx"):
        batch.write(tmp_path / name)
        receipt = campaign.tell(tmp_path / name)
        assert (len(receipt.skipped), receipt.changed, receipt.notes) == (3, [], [])
    receipt = campaign.tell(batch.frame().assign(y=[1, 2, 3]))
    assert {cell["name"] for entry in receipt.changed for cell in entry["cells"]} == {"y", "status"}
    assert not receipt.notes
