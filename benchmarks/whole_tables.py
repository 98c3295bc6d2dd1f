"""The public tables as a user would tell them: through their drafts, with every replicate and target."""

import nextbatch as nb
from benchmarks.problems.tables import data, olympus
from nextbatch.sheets import draft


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
