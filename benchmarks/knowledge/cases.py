"""Public tables as pools of recipes, with what a lab might know besides. Higher is always better in `y`."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.problems.tables import data, element_shares, lpbf_table, olympus

SOURCE_ROWS = 60
TOP_SHARE = 0.02


@dataclass
class Case:
    recipes: pd.DataFrame
    y: np.ndarray
    sign: int = 1  # Turns `y` into the published result.
    parts: list[str] = field(default_factory=list)  # The columns of a mixture, as fractions.
    related: list[pd.DataFrame] = field(default_factory=list)  # Whole tables, with a column `y`.
    properties: dict = field(default_factory=dict)  # By column, and then by label.

    @property
    def top(self):
        """The least result that is in the top 2 %."""
        return np.sort(self.y)[-max(1, round(TOP_SHARE * len(self.y)))]

    def sources(self, count, seed, spoiled=None):
        """Some rows of some of the related tables, which depend on the seed alone."""
        rng, sources = np.random.default_rng([seed, 7]), []
        for index in rng.permutation(len(self.related))[:count]:
            table = self.related[index]
            table = table.iloc[rng.permutation(len(table))[:SOURCE_ROWS]]
            if spoiled == "shuffled":
                table = table.assign(y=np.random.default_rng([seed, index]).permutation(table.y))
            if spoiled == "reversed":
                table = table.assign(y=table.y.max() + table.y.min() - table.y)
            sources.append(table)
        return sources


def _means(table):
    return table.groupby(list(table.columns.drop("y")), as_index=False).y.mean()


def _case(table, **more):
    table = _means(table)
    return Case(table.drop(columns="y"), table.y.to_numpy(), **more)


def _of_studies(table, ours, **more):
    """The table's column `study` divides it into ours and the related ones."""
    studies = {name: _means(rows.drop(columns="study")) for name, rows in table.groupby("study")}
    return _case(studies.pop(ours), related=list(studies.values()), **more)


def _reactions(folder, names):
    return pd.read_csv(data(f"{folder}/experiment_index.csv"), index_col=0).set_axis(names, axis=1)


def _aminations():
    return _reactions("aryl_amination", ["study", "additive", "base", "ligand", "y"])


def _arylations():
    return _reactions("direct_arylation", ["base", "ligand", "solvent", "molarity", "temperature", "y"])


def amination(place):
    """The aryl halides are the studies, in alphabetical order."""
    table = _aminations()
    return _of_studies(table, sorted(set(table.study))[place])


def arylation(molarity, temperature):
    table = _arylations()
    table["study"] = table.pop("molarity").astype(str) + " " + table.pop("temperature").astype(str)
    return _of_studies(table, f"{molarity} {temperature}")


def concrete(age):
    names = ["cement", "slag", "fly_ash", "water", "superplasticizer", "coarse", "fine", "study", "y"]
    table = pd.read_csv(data("concrete/Concrete_Data.csv"), sep=";", header=0, names=names)
    return _of_studies(table[table.groupby("study").y.transform("size") >= 50], age)


def lpbf(material):
    return _of_studies(lpbf_table().rename(columns={"material": "study", "density": "y"}), material)


def _minimised(tables, ours):
    table = pd.concat([each.assign(study=name, y=-each.y) for name, each in tables.items()]).fillna(0)
    return _of_studies(table, ours, sign=-1, parts=list(table.columns.drop(["study", "y"])))


def photostability(blend):
    names = [*"abcdy"]
    wf3 = pd.read_csv(data("photo_wf3/data.csv"), names=names)
    return _minimised({"pce10": olympus("pce10", names), "wf3": wf3}, blend)


def oer(plate):
    plates = {3496: ["Ni", "Fe", "Co", "Mn", "Ce", "La"], 3851: ["Ni", "Fe", "Co", "Ta", "Mn", "Cu"]}
    return _minimised({name: olympus(f"oer_{name}", [*parts, "y"]) for name, parts in plates.items()}, plate)


def formulas(file, formula, target):
    table = element_shares(file, formula, target)
    table = table.round(dict.fromkeys(table.columns.drop("y"), 6))
    return _case(table, parts=list(table.columns.drop("y")))


def molecules(table):
    """Its labels are SMILES."""
    labels = table.select_dtypes(exclude="number")
    return _case(table, properties={name: {s: {"smiles": s} for s in labels[name]} for name in labels})


def photoswitches():
    """Eight molecules are there twice, in two spellings. They are replicates."""
    from rdkit.Chem import CanonSmiles

    table = pd.read_csv(data("photoswitch/Photoswitch.csv"))[["SMILES", "E isomer pi-pi* wavelength in nm"]]
    table = table.dropna().set_axis(["molecule", "y"], axis=1)
    return molecules(table.assign(molecule=table.molecule.map(CanonSmiles)))


def described(folder, names, column):
    """One of Olympus's tables of computed results to minimise, with the descriptors that come with it."""
    table, properties = pd.read_csv(data(f"{folder}/data.csv"), header=None), {}
    for name, label, key, value in pd.read_csv(data(f"{folder}/descriptors.csv"), header=None).to_numpy():
        properties.setdefault(name, {}).setdefault(label, {})[key] = value
    recipes = table.iloc[:, : len(names)].set_axis(names, axis=1)
    return _case(recipes.assign(y=-table[column]), sign=-1, properties=properties)


RELATED = {
    **{f"amination_{place}": (amination, place) for place in (0, 5, 10)},
    **{f"arylation_{t}": (arylation, m, t) for m, t in ((0.057, 90), (0.1, 105), (0.153, 120))},
    **{f"concrete_{age}": (concrete, age) for age in (7, 28, 56)},
    **{f"lpbf_{material}": (lpbf, material) for material in ("316L", "AlSi10Mg", "IN718")},
}
PAIRS = {
    "oer_3851": (oer, 3851),
    "photo_pce10": (photostability, "pce10"),
    "photo_wf3": (photostability, "wf3"),
}
FORMULAS = {
    "band_gaps": (formulas, "mf_bandgap_lee/Lee_band_gaps.csv", "Compound", "Eg(G0W0; eV)"),
    "electrolytes": (
        formulas,
        "solid_electrolytes/all.csv",
        "True Composition",
        "Ionic conductivity (S cm-1)",
    ),
    "hardness": (formulas, "mpea/MPEA_dataset.csv", "FORMULA", "PROPERTY: HV"),
    "melting_points": (formulas, "melting_points/Seko_melt_temps.csv", "Compound", "Melting temp. (K)"),
    "steels": (formulas, "steels_yield/steels_yield.csv", "formula", "target"),
    "superconductors": (
        formulas,
        "superconductors/superconductors_transformed.csv",
        "chemical formula",
        "measurement value",
    ),
    "thermoelectrics": (formulas, "thermoelectric_zt/starrydata_zt.csv", "formula", "8"),
}
LABELS = {
    "aminations": (lambda: molecules(_aminations().rename(columns={"study": "halide"})),),
    "arylations": (lambda: molecules(_arylations()),),
    "perovskites": (described, "perovskites", ["organic", "cation", "anion"], 3),
    "photoswitches": (photoswitches,),
    "redoxmers": (described, "redoxmers", ["r1_label", "r3_label", "r4_label", "r5_label"], 5),
}
GROUPS = {"related": RELATED, "pairs": PAIRS, "formulas": FORMULAS, "labels": LABELS}
# Never used for tuning: a third of each group, by its place alone.
HELD_OUT = {name for group in GROUPS.values() for name in list(group)[1::3]}


@cache
def load(name):
    make, *arguments = (RELATED | PAIRS | FORMULAS | LABELS)[name]
    return make(*arguments)
