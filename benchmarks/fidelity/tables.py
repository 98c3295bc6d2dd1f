"""Pools with a cheap and a costly value for each recipe: public tables, and generated problems."""

import re
from collections import Counter
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.problems.tables import data

TOP_SHARE = 0.02


class Table(NamedTuple):
    """Higher is better. Every method sees the same numeric settings."""

    settings: np.ndarray  # (recipes, settings), from 0 to 1
    cheap: np.ndarray
    costly: np.ndarray
    cost: float  # Of a cheap test, in costly ones.

    @classmethod
    def of(cls, settings, cheap, costly, cost):
        """Each recipe that has both values, once, with the means of its replicates."""
        table = settings.set_axis(range(settings.shape[1]), axis=1).assign(cheap=cheap, costly=costly)
        table = table.groupby(list(range(settings.shape[1])), as_index=False).mean().dropna().to_numpy(float)
        settings = table[:, :-2][:, np.ptp(table[:, :-2], axis=0) > 0]
        return cls((settings - settings.min(axis=0)) / np.ptp(settings, axis=0), *table[:, -2:].T, cost)

    @property
    def top(self):
        return np.sort(self.costly)[-round(TOP_SHARE * len(self.costly))]

    @property
    def explained(self):
        return np.corrcoef(self.cheap, self.costly)[0, 1] ** 2


def cofs():
    table = pd.read_csv(data("mf_cofs/cofs.csv"))
    return Table.of(table.iloc[:, :14], table.LF, table.HF, 0.065)


def boxcrete(day):
    table = pd.read_csv(data("mf_boxcrete/table.csv"))
    return Table.of(table.iloc[:, 1:10], table[f"strength_day{day}"], table.strength_day28, day / 28)


def concrete():
    table = pd.read_csv(data("concrete/Concrete_Data.csv"), sep=";")
    age, strength = table.iloc[:, 7], table.iloc[:, 8]
    return Table.of(table.iloc[:, :7], strength.where(age == 3), strength.where(age == 28), 3 / 28)


def band_gaps():
    table = pd.read_csv(data("mf_bandgap_lee/Lee_band_gaps.csv"))
    return Table.of(described(table.Compound), table["Eg (PBE; eV)"], table["Eg(G0W0; eV)"], 0.05)


def photoswitches():
    table, what = pd.read_csv(data("photoswitch/Photoswitch.csv")), "E isomer pi-pi* wavelength in nm"
    tokens = [
        Counter(re.findall(r"Cl|Br|N\+|\(C\)|N\(|[CNOSF#=(]", smiles.upper())) for smiles in table.SMILES
    ]
    return Table.of(pd.DataFrame(tokens).fillna(0), table[f"PBE0 DFT {what}"], table[what], 0.05)


def alloys():
    table = pd.read_csv(data("mpea/MPEA_dataset.csv"))
    table = table[table["PROPERTY: Test temperature ($^\\circ$C)"].between(20, 27)].reset_index()
    settings = described(table.FORMULA).assign(cast=table["PROPERTY: Processing method"].eq("CAST") * 1)
    return Table.of(settings, table["PROPERTY: HV"], table["PROPERTY: YS (MPa)"], 0.1)


def described(formulas):
    """The mean and the deviation of four properties of each formula's elements."""
    from pymatgen.core import Composition

    rows = []
    for composition in map(Composition, formulas):
        shares = [composition.get_atomic_fraction(element) for element in composition]
        properties = np.array([[e.X, e.atomic_radius, e.group, e.row] for e in composition], float)
        mean = shares @ properties
        rows.append([*mean, *np.sqrt(shares @ (properties - mean) ** 2)])
    return pd.DataFrame(rows).round(9)


TABLES = {
    "cofs": cofs,
    "band-gaps": band_gaps,
    "photoswitches": photoswitches,
    "alloys": alloys,
    "concrete": concrete,
    **{f"boxcrete-{day}": partial(boxcrete, day) for day in (1, 3, 5)},
}
GENERATED = {"generated-good": (0.95, 0.065), "generated-useless": (0.0, 0.065), "generated": (None, None)}


@cache
def _read(name):
    return TABLES[name]()


def table_named(name, seed):
    """`NAME+useless` has that table's cheap values shuffled. A generated problem is new for each seed."""
    rng = np.random.default_rng([3, seed])
    if name in GENERATED:
        from nextbatch.fidelity.generated import draw_problems, landscape

        problems = draw_problems(1, rng, *GENERATED[name], held_out=True)
        return Table(landscape(problems.landscape[0]).recipes, *problems.results[0, ::-1], problems.cost[0])
    table = _read(name.removesuffix("+useless"))
    return table._replace(cheap=rng.permutation(table.cheap)) if name.endswith("+useless") else table
