"""Five batches of six concretes, cast in a simulated lab."""

from pathlib import Path

import nextbatch as nb


def simulated_lab(mix):
    effective_binder = mix["Cement"] + 0.6 * mix["Slag"] + 0.35 * mix["FlyAsh"]
    flow = 2.2 * (mix["Water"] - 150) + 14 * mix["Superplasticiser"] + 0.15 * mix["FlyAsh"]
    return {
        "Strength": round(140 / 10 ** (mix["Water"] / effective_binder), 1),
        "Slump": round(min(max(flow - 0.1 * (mix["binder"] - 350), 0), 260)),
    }


if __name__ == "__main__":
    campaign = nb.Campaign.create(Path(__file__).with_name("spec.toml"))
    for _ in range(5):
        batch = campaign.ask(6)
        campaign.tell([{"id": mix["id"]} | simulated_lab(mix) for mix in batch.to_dict("records")])

    mixes = campaign.experiments().query("Strength >= 40 and Slump >= 100").nsmallest(3, "Cement")
    print(mixes.drop(columns=["id", "status", "proposed_by"]).round(3).to_string(index=False))
