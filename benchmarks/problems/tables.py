"""Public tables as pools of recipes, read from the folder that NEXTBATCH_DATA names."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.problems.pool import Pool


def data(name):
    return Path(os.environ["NEXTBATCH_DATA"]) / name


def olympus(name, columns):
    return pd.read_csv(data(f"olympus/{name}/data.csv"), names=columns)


def buchwald():
    return Pool(olympus("buchwald", ["aryl_halide", "additive", "base", "ligand", "yield"]), "max")


def concrete():
    amounts = ["cement", "slag", "fly_ash", "water", "superplasticizer", "coarse", "fine"]
    names = [*amounts, "age", "strength"]
    return Pool(pd.read_csv(data("concrete/Concrete_Data.csv"), sep=";", header=0, names=names), "max")


def crossed_barrel():
    names = ["struts", "twist", "radius", "thickness", "toughness"]
    return Pool(pd.read_csv(data("pvlab/crossed_barrel.csv"), header=0, names=names), "max")


def hea_table():
    table = pd.read_excel(data("hea_wang/hea.xlsx"), engine="calamine").rename(columns={"CR(%)": "Rolling"})
    return table.rename(columns=lambda header: header.split("(")[0]).loc[:, "C":"El"]


def hea():
    table = hea_table().loc[:, :"YS"]
    return Pool(table, "max", list(table.columns[:10]), "at%")


def mpea():
    from pymatgen.core import Composition

    table = pd.read_csv(data("mpea/MPEA_dataset.csv")).dropna(subset="PROPERTY: HV")
    fractions = [Composition(formula).fractional_composition.get_el_amt_dict() for formula in table.FORMULA]
    amounts = 100 * pd.DataFrame(fractions, index=table.index).fillna(0).sort_index(axis=1)
    recipes = amounts.assign(
        Processing=table["PROPERTY: Processing method"].fillna("unstated"),
        Test=table["PROPERTY: Type of test"].fillna("unstated"),
        Test_Temp=table[r"PROPERTY: Test temperature ($^\circ$C)"].fillna(25),
        HV=table["PROPERTY: HV"],
    )
    return Pool(recipes, "max", list(amounts), "at%")


def oer(plate, elements):
    return Pool(olympus(f"oer_{plate}", [*elements, "overpotential"]), "min", elements, "fraction")


def pce10():
    parts = ["mat_1", "mat_2", "mat_3", "mat_4"]
    return Pool(olympus("pce10", [*parts, "degradation"]), "min", parts, "fraction")


def steel_fatigue():
    table = pd.read_csv(data("steel_fatigue/data.csv"), index_col=0)
    elements = list(table.loc[:, "C":"Mo"])
    table.insert(0, "Fe", 100 - table[elements].sum(axis=1))
    # A spec's names must differ by more than their case.
    table = table.rename(columns={"THt": "TH_time", "Ct": "C_time", "Dt": "D_time", "Tt": "T_time"})
    return Pool(table, "max", ["Fe", *elements], "wt%")


def plain(file, goal, columns=slice(None), parts=0, unit="%", **options):
    """A CSV file's columns, of which the last is the target and the first `parts` form a mixture."""
    table = pd.read_csv(data(file), **options).iloc[:, columns].dropna()
    names = [re.sub(r"\W+", "_", str(name).split(" (")[0]).strip("_") for name in table]
    table.columns = [
        name + "_2" * (name.lower() in map(str.lower, names[:at])) for at, name in enumerate(names)
    ]
    return Pool(table, goal, list(table.columns[:parts]), unit)


def element_shares(file, formula, target):
    """Each element's share of the atoms, and then the result, as `y`. Unreadable rows are left out."""
    from pymatgen.core import Composition, Element

    table, rows = pd.read_csv(data(file)), []
    for text, result in zip(table[formula], pd.to_numeric(table[target], errors="coerce"), strict=True):
        try:
            shares = Composition(text).fractional_composition.get_el_amt_dict()
        except ValueError:
            continue
        if np.isfinite(result) and all(map(Element.is_valid_symbol, shares)):
            rows.append(shares | {"y": result})
    return pd.DataFrame(rows).fillna(0).sort_index(axis=1)


def of_formulas(file, formula, target):
    shares = element_shares(file, formula, target)
    amounts = 100 * shares.drop(columns="y")
    return Pool(amounts.assign(result=shares["y"]), "max", list(amounts), "at%")


def superconductors():
    return of_formulas(
        "superconductors/superconductors_transformed.csv", "chemical formula", "measurement value"
    )


def lpbf_table():
    table = pd.read_excel(data("lpbf_density/Barrionuevo_et_al_dataset.xlsx"), engine="calamine")
    names = ["material", "power", "speed", "hatch", "layer", "density"]
    return table.iloc[:, [1, 5, 6, 7, 8, 12]].dropna().set_axis(names, axis=1)


def lpbf():
    return Pool(lpbf_table(), "max")
