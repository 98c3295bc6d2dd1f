"""Six batches of a coating, made in a simulated lab where some recipes gel."""

import math
from pathlib import Path

import nextbatch as nb


def simulated_lab(recipe):
    if recipe["hardener"] > 0.4 * recipe["resin"] and recipe["catalyst"] == "tin":
        return {"hardness": "failed", "note": "gelled in the pot"}
    cure = (1 - math.exp(-6 * recipe["hardener"] / recipe["resin"])) * (0.6 + recipe["bake"] / 400)
    speed = {"amine": 0.85, "tin": 1.0}[recipe["catalyst"]]
    stiffness = {"silica": 0.8, "talc": 0.3, "alumina": 1.1}.get(recipe["filler_type"], 0)
    return {
        "hardness": round(cure * speed * (60 + stiffness * recipe["filler"]), 1),
        "viscosity": round(2 * math.exp(recipe["filler"] / 20 - recipe["solvent"] / 18), 2),
    }


if __name__ == "__main__":
    campaign = nb.Campaign.create(Path(__file__).with_name("spec.toml"))
    for _ in range(6):
        batch = campaign.ask(n=6)
        campaign.tell([{"id": recipe["id"]} | simulated_lab(recipe) for recipe in batch.to_dict("records")])

    print(campaign.status().summary)
    print(campaign.ask(n=3).drop(columns="reason").to_string(index=False))
