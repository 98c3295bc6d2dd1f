"""Against values worked out apart from the code, from the figures below. The radii are pymatgen's."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from pymatgen.core import Composition
from specs import spec_of

import nextbatch as nb
from nextbatch.chemistry.elements import TABLE
from nextbatch.chemistry.stock import molar_mass
from nextbatch.space.quantities import compute

#       g/mol      valence  radius/Å  melts/K  g/cm³  price/kg
#  Co   58.933195  9        1.25      1768     8.90   30
#  Cr   51.9961    6        1.28      2180     7.19   9
#  Fe   55.845     8        1.26      1811     7.874  0.5
#  Mn   54.938045  7        1.27      1519     7.47   2
#  Ni   58.6934    10       1.24      1728     8.908  17
#  C    12.0107    4        0.70      3800     2.267  1
ELEMENTS = ["Co", "Cr", "Fe", "Mn", "Ni", "C"]
PRICES = dict(zip(ELEMENTS, [30, 9, 0.5, 2, 17, 1], strict=True))
CANTOR, WITH_CARBON = [20, 20, 20, 20, 20, 0], [19.6, 19.6, 19.6, 19.6, 19.6, 2]


@pytest.mark.parametrize(
    ("name", "cantor", "with_carbon", "tolerance"),
    [
        ("VEC", 8.0, 7.92, 1e-4),
        ("size_mismatch", 1.1224, 6.3773, 1e-4),
        ("mixing_entropy", 13.382, 13.929, 1e-4),
        # Pairs in kJ/mol: CoCr -4, CoFe -1, CoMn -5, CrFe -1, CrMn 2, CrNi -7, FeNi -2, MnNi -8, and 0.
        # With C: Co -42, Cr -61, Fe -50, Mn -66, Ni -39.
        ("mixing_enthalpy", -4.16, -8.0407, 1e-4),
        ("density", 8.0371, 7.949, 3e-3),
        ("melting_point", 1801.2, 1841.2, 1e-4),
        ("cost", 12.024, 11.976, 1e-4),
    ],
)
def test_derived_quantities(name, cantor, with_carbon, tolerance):
    alloy = {"unit": "at%", "parts": {element: [0, 100] for element in ELEMENTS}}
    spec = spec_of(mixtures={"alloy": alloy}, prices=PRICES, computed={name: name})
    found = compute(spec, [name], np.array([CANTOR, WITH_CARBON], float))[name]
    assert found == pytest.approx([cantor, with_carbon], rel=tolerance)


@pytest.mark.parametrize(
    ("recipe", "grams"),
    [
        (CANTOR, [10.5086, 9.2716, 9.9579, 9.7962, 10.4658, 0.0]),
        (WITH_CARBON, [10.4628, 9.2312, 9.9146, 9.7535, 10.4203, 0.2176]),
    ],
)
def test_the_grams_of_a_50_gram_button(recipe, grams):
    parts = {element: [amount, amount] for element, amount in zip(ELEMENTS, recipe, strict=True)}
    spec = {"mixtures": {"alloy": {"unit": "at%", "parts": parts}}, "targets": {"y": {"goal": "max"}}}
    [row] = nb.Campaign.create(spec).propose(1, mass=50).rows
    assert [row[f"{element} (g)"] for element in ELEMENTS] == pytest.approx(grams, abs=1e-4)
    assert [row[f"{element} (wt%)"] / 2 for element in ELEMENTS] == pytest.approx(grams, abs=1e-4)


def test_the_table_of_elements_is_pymatgens():
    generated = runpy.run_path(str(Path(__file__).with_name("element_table.py")))["rows"]()
    assert [line for line in TABLE.read_text("utf-8").splitlines() if line[0] != "#"] == generated


@pytest.mark.parametrize(
    "formula", ["Ca3(PO4)2", "K4[Fe(CN)6]", "(Ba0.6Sr0.4)TiO3", "(TaC)0.5(NbC)0.5", "C60"]
)
def test_molar_masses_agree_with_pymatgen(formula):
    assert molar_mass(formula) == pytest.approx(float(Composition(formula).weight))
