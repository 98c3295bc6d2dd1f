"""Four batches of six perovskite solar cells, made in a simulated lab."""

import math
from pathlib import Path

import nextbatch as nb


def simulated_lab(film):
    band_gap = 1.48 + 0.006 * film["Br"] + 0.002 * film["Cs"] + 0.001 * film["MA"] - 0.005 * film["Sn"]
    stability = math.exp(-(((film["tolerance"] - 0.965) / 0.04) ** 2)) * (1 - 0.004 * film["Sn"])
    return {"PCE": round(23 * stability * math.exp(-(((band_gap - 1.45) / 0.4) ** 2)), 2)}


if __name__ == "__main__":
    campaign = nb.Campaign.create(Path(__file__).with_name("spec.toml"))
    for _ in range(4):
        batch = campaign.ask(6, mass=0.75)
        campaign.tell([{"id": film["id"]} | simulated_lab(film) for film in batch.to_dict("records")])

    grams = [f"{precursor} (g)" for precursor in campaign.spec.stock]
    print(batch[[*campaign.spec.variables, "tolerance", *grams]].round(4).to_string(index=False))
    print(campaign.status(refresh=False).summary)
