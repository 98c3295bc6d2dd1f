"""Two plates of 24 couplings, run in a simulated lab."""

import math
from pathlib import Path

import nextbatch as nb

LIGAND = {"PPh3": 0.35, "P(o-tol)3": 0.5, "PCy3": 0.9, "PtBu3": 1.0, "PBu3": 0.2}
BASE = {"K2CO3": 0.7, "K3PO4": 1.0, "Cs2CO3": 0.9, "NaH": 0.4}
SOLVENT = {"THF": 0.8, "1,4-dioxane": 1.0, "toluene": 0.7, "DMF": 0.6, "MeOH": 0.45, "EtOH": 0.55}


def simulated_lab(well):
    rate = LIGAND[well["Ligand"]] * BASE[well["Base"]] * SOLVENT[well["Solvent"]] * math.sqrt(well["Pd"])
    rate *= math.exp((well["Temp"] - 80) / 30) * (1.6 if well["Cosolvent"] == "water" else 1)
    return {"Yield": round(97 * (1 - math.exp(-rate)) - 0.2 * max(well["Temp"] - 90, 0), 1)}


if __name__ == "__main__":
    campaign = nb.Campaign.create(Path(__file__).with_name("spec.toml"))
    in_stock = ["K2CO3", "K3PO4", "NaH"]
    for fix in ({"Temp": 50}, {"Base": in_stock}):
        plate = campaign.ask(24, plate=24, same="Temp", fix=fix)
        campaign.tell([{"id": well["id"]} | simulated_lab(well) for well in plate.to_dict("records")])

    shown = ["well", *campaign.spec.variables, "Yield", "turnovers"]
    print(campaign.experiments().nlargest(5, "Yield")[shown].to_string(index=False, na_rep=""))
