"""Four batches of eight paints, made in a simulated lab."""

import math
from pathlib import Path

import nextbatch as nb

SCATTERING = {"Rutile": 1.0, "CoatedRutile": 1.1, "Anatase": 0.75, "ZincOxide": 0.3, "Lithopone": 0.35}
SCATTERING |= {"CalcinedClay": 0.2, "Kaolin": 0.08, "FineCalcite": 0.06}
TOUGHNESS = {"Acrylic": 1.0, "StyreneAcrylic": 0.85, "VinylAcetate": 0.55, "Alkyd": 0.7, "PU": 1.4}


def simulated_lab(paint):
    scattering = sum(paint[part] * power for part, power in SCATTERING.items()) * (0.7 + paint["PVC"] / 100)
    toughness = next(value for binder, value in TOUGHNESS.items() if paint[binder])
    film = 1 + 0.1 * (paint["EsterAlcohol"] + paint["Benzoate"] + paint["Wax"])
    return {
        "hiding": round(99.5 - 30 * math.exp(-scattering / 9), 1),
        "scrub": round(1600 * toughness * film * math.exp(-((paint["PVC"] / 45) ** 2))),
    }


if __name__ == "__main__":
    campaign = nb.Campaign.create(Path(__file__).with_name("spec.toml"))
    for _ in range(4):
        batch = campaign.ask(8)
        campaign.tell([{"id": paint["id"]} | simulated_lab(paint) for paint in batch.to_dict("records")])

    for paint in campaign.status(refresh=False)["best_measured"]:
        recipe = ", ".join(f"{part} {paint[part]:g}" for part in campaign.spec.variables if paint[part])
        print(f"{paint['hiding']} % hiding for {paint['cost']:.2f} €/kg: {recipe}")
