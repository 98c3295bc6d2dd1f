"""Units and formulas as they are written."""

import pytest
from pymatgen.core import Composition

from nextbatch.chemistry.formula import parse_formula
from nextbatch.chemistry.stock import content, molar_mass
from nextbatch.chemistry.units import conversion


@pytest.mark.parametrize(
    ("value", "source", "target", "expected"),
    [
        (5, "Mpa", "MPa", 5),
        (5, "N/mm²", "MPa", 5),
        (5, "MPa, megapascals", "GPa", 0.005),
        (900, "℃", "K", 1173.15),
        (900, r"$^\circ$C", "K", 1173.15),
        (212, "°F", "C", 100),
        (6, "C/min", "K/s", 0.1),
        (30, "mins", "h", 0.5),
        (7.8, "g/cm3", "kg/m³", 7800),
        (2, "S cm-1", "S/m", 200),
        (2, "um", "nm", 2000),
        (2, "uL/min", "mL/h", 0.12),
        (3, "W/mK", "W/(m·K)", 3),
        (40, "wppm", "wt.%", 0.004),
        (0.25, "fraction", "%", 25),
        (300, "HV0.5", "HV", 300),
        (760, "Torr", "atm", 1),
        (760, "mTorr", "atm", 0.001),
        (2, "Hz", "rpm", 120),
        (60, "deg/min", "deg/s", 1),
    ],
)
def test_conversions(value, source, target, expected):
    assert conversion(source, target)(value) == expected


@pytest.mark.parametrize(
    ("source", "target"),
    [("HRC", "HV"), ("wt%", "at%"), ("mV", "MV"), ("mPa", "MPa"), ("h", "K"), ("at%", "MPa"), ("a(", "K")],
)
def test_what_cannot_be_converted_safely_is_not(source, target):
    assert conversion(source, target) is None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("units", [("rad/s", "rpm"), ("cycles/s", "Hz"), ("rps", "rpm"), ("dBm", "mW")])
def test_angles_and_logarithms_are_not_taken_for_plain_factors(units):
    assert conversion(*units) is conversion(*reversed(units)) is None


@pytest.mark.parametrize(
    ("formula", "mass"),
    [
        ("CuSO4.5H2O", 249.68),
        ("Co(NO3)2·6H2O", 291.03),
        ("CaSO4.0.5H2O", 145.15),
        ("LiOH.H2O", 41.96),
        ("Li0.5CoO2", 94.40),
    ],
)
def test_a_hydrate_is_weighed_with_its_water(formula, mass):
    assert molar_mass(formula) == pytest.approx(mass, abs=0.01)


@pytest.mark.parametrize(
    "text", ["Al0.3CoCrFeNi", "Al0.25 Co1 Fe1 Ni1", "MoNbRe0.5W(TaC)0.5", "Ca3[Al(OH)6]2"]
)
def test_ordinary_formulas_agree_with_pymatgen(text):
    shares = Composition(text).fractional_composition.get_el_amt_dict()
    assert parse_formula(text).percent == pytest.approx({name: 100 * share for name, share in shares.items()})


@pytest.mark.parametrize(
    ("text", "element", "percent"),
    [
        ("(CoCrFeMnNi)98C2", "C", 2),
        ("(CoCrFeNi)0.7(WC)0.3", "W", 15),
        ("(Fe40Mn60)98.9C1.1", "Fe", 39.56),
        ("Fe₄₀Mn₆₀", "Fe", 40),
        ("Al0,5CrFe", "Al", 20),
        ("Ti-6Al-4V (wt.%)", "Ti", 90),
    ],
)
def test_the_notation_of_metallurgists(text, element, percent):
    assert parse_formula(text).percent[element] == pytest.approx(percent)


@pytest.mark.parametrize(
    "text", ["", "steel", "AlxCoCr", "Co-Cr-Ni", "(CoCr", "CoCr)2", "Ti-60Al-50V", "316L"]
)
def test_other_text_is_no_formula(text):
    with pytest.raises(ValueError, match=r"element|bracket|add up"):
        parse_formula(text)


@pytest.mark.parametrize("hydrate", ["CuSO4.5H2O", "CuSO4·5H2O", "CuSO₄ • 5 H₂O"])
def test_a_hydrate_in_stock_is_weighed_with_its_water(hydrate):
    assert content(hydrate)["Cu"] == pytest.approx(63.546 / 249.68, rel=1e-4)
