"""Stands in for a lab that ages Al-Mg-Si alloys. Run as a script, it writes the rough model's table.

Both are made up. The rough model hardens too much, peaks too early, and wants too much magnesium.
"""

import math
from pathlib import Path

import nextbatch as nb


def hardness(recipe, strength, hours_to_peak, best_ratio):
    solute = min(recipe["Mg"] / best_ratio, recipe["Si"])
    excess = abs(recipe["Mg"] / best_ratio - recipe["Si"])
    peak = hours_to_peak * math.exp((180 - recipe["Temp"]) / 14)
    aged = math.exp(-(math.log(recipe["Time"] / peak) ** 2) / 6) * (1 - (recipe["Temp"] - 150) / 300)
    return round(45 + strength * aged * (math.sqrt(solute) - 0.25 * excess), 1)


def simulated_lab(recipe):
    return {"Hardness": hardness(recipe, strength=85, hours_to_peak=6, best_ratio=1.0)}


if __name__ == "__main__":
    here = Path(__file__).parent
    table = nb.Campaign.create(here / "spec.toml").ask(60)[["Mg", "Si", "Temp", "Time"]]
    table["Hardness"] = table.apply(hardness, axis=1, strength=120, hours_to_peak=4, best_ratio=1.2)
    header = ["Mg (wt%)", "Si (wt%)", "Temp (°C)", "Time (h)", "Hardness (HV)"]
    table.to_csv(here / "simulated_model.csv", header=header, index=False, float_format="%g")
