"""How often the 90 % intervals hold recipes that the model has never seen, on the public tables.

    NEXTBATCH_DATA=FOLDER python -m benchmarks.coverage [TABLE ...]

Each table is read with the spec that `draft` makes for it. The model is fitted afresh for each fold, and a
recipe's replicates are all in one. Every recipe counts once, however often it was measured.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

import nextbatch as nb
from benchmarks.problems.tables import data, olympus
from nextbatch.models.fit import fit_surrogate
from nextbatch.models.threads import one_thread
from nextbatch.sheets import draft

FOLDS = 3
Z = 1.645


def maximised(*names):
    return dict.fromkeys(names, "max")


# A file, or the columns of one of Olympus's; and the goal of each target.
TABLES = {
    "agnp": ("pvlab/agnp.csv", {"loss": "min"}),
    "buchwald": (["aryl_halide", "additive", "base", "ligand", "yield"], maximised("yield")),
    "concrete": ("concrete/Concrete_Data.xls", maximised("Concrete_compressive_strength")),
    "crossed_barrel": ("pvlab/crossed_barrel.csv", maximised("toughness")),
    "hea": ("hea_wang/hea.xlsx", maximised("YS", "UTS", "El")),
    "mpea": ("mpea/MPEA_dataset.csv", maximised("HV", "YS", "UTS", "Elongation")),
    "mpea_2019": ("mpea/2019_data.csv", maximised("HV", "YS")),
    "niti": ("niti/data.csv", {"Hysteresis": "min", "lambda2_combined": 1.0}),
    "oer_3496": (["Ni", "Fe", "Co", "Mn", "Ce", "La", "overpotential"], {"overpotential": "min"}),
    "oer_3851": (["Ni", "Fe", "Co", "Ta", "Mn", "Cu", "overpotential"], {"overpotential": "min"}),
    "p3ht": ("pvlab/p3ht.csv", maximised("Conductivity")),
    "pce10": (["mat_1", "mat_2", "mat_3", "mat_4", "degradation"], {"degradation": "min"}),
    "steel_fatigue": ("steel_fatigue/data.csv", maximised("Fatigue")),
    "tensile": ("subsized_tensile/tensile.xlsx", maximised("Yield_Strength", "Total_Elongation")),
}


def read(name):
    source, goals = TABLES[name]
    source = data(source) if isinstance(source, str) else olympus(name, source)
    drafted = draft(source).data
    targets = {target: drafted["targets"][target] | {"goal": goal} for target, goal in goals.items()}
    campaign = nb.Campaign.create(drafted["spec"] | {"targets": targets})
    campaign.tell(source)
    return campaign.spec, campaign.state().history


def recipe_numbers(values):
    return np.unique(np.nan_to_num(values, nan=np.inf), axis=0, return_inverse=True)[1]


def fitted_folds(spec, history):
    """For each fold: which rows are held out, and the model of all the others."""
    recipe = recipe_numbers(history.values)
    fold = np.random.default_rng(0).permutation(recipe.max() + 1)[recipe] % FOLDS
    for held in fold == np.arange(FOLDS)[:, None]:
        rest = replace(history, results=np.where(held[:, None], np.nan, history.results))
        yield held, fit_surrogate(spec, rest, {})


def scores(spec, history, folds):
    predicted, sd, baseline = np.empty((3, *history.results.shape))
    for held, surrogate in folds:
        predicted[held], sd[held] = surrogate.predict(history.values[held])
        baseline[held] = np.nanmean(history.results[~held], axis=0)
    for column, target in enumerate(spec.targets):
        rows = np.isfinite(history.results[:, column])
        recipe, measured = recipe_numbers(history.values[rows]), history.results[rows, column]
        weights = 1 / np.bincount(recipe)[recipe]
        error = measured - predicted[rows, column]
        yield {
            "target": target,
            "recipes": recipe.max() + 1,
            "covered %": 100 * np.average(np.abs(error) <= Z * sd[rows, column], weights=weights),
            "error": np.average(error**2, weights=weights) ** 0.5,
            "error of the mean": np.average((measured - baseline[rows, column]) ** 2, weights=weights) ** 0.5,
        }


def report(rows):
    table = pd.DataFrame(rows)
    print(table.to_string(index=False, float_format="{:.3g}".format))
    pooled = np.average(table["covered %"], weights=table["recipes"])
    print(f"Pooled: {pooled:.1f} % of {table['recipes'].sum():,}. Lowest: {table['covered %'].min():.1f} %.")


def main(names):
    rows = []
    with one_thread():
        for name in names:
            spec, history = read(name)
            rows += [{"table": name} | row for row in scores(spec, history, fitted_folds(spec, history))]
    report(rows)


if __name__ == "__main__":
    main(sys.argv[1:] or TABLES)
