"""`nextbatch suggest` on the 501-row alloy table beside BayBE: whole processes, for two goals."""

import argparse
import io
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.problems.tables import data, hea_table
from benchmarks.timing.measure import child, show

SPEC_FILE = Path(__file__).with_name("hea.toml")
SPEC = tomllib.loads(SPEC_FILE.read_text())
MIXTURE = SPEC["mixtures"]["alloy"]
PARTS = list(MIXTURE["parts"])
SETTING_LEVELS = {
    name: setting.get("values") or np.arange(setting["range"][0], setting["range"][1] + 1, setting["step"])
    for name, setting in SPEC["settings"].items()
}


def baybe_batch(designs, max_present):
    """The nearest problem: continuous, with the sum and both rules, but no steps, skips or least amounts."""
    from baybe import Campaign
    from baybe.constraints import ContinuousCardinalityConstraint, ContinuousLinearConstraint
    from baybe.objectives import ParetoObjective
    from baybe.parameters import NumericalContinuousParameter
    from baybe.searchspace import SearchSpace
    from baybe.settings import active_settings
    from baybe.targets import NumericalTarget

    active_settings.random_seed = SPEC["seed"]
    bounds = MIXTURE["parts"] | {name: (min(levels), max(levels)) for name, levels in SETTING_LEVELS.items()}
    constraints = [
        ContinuousLinearConstraint(PARTS, "=", rhs=100),
        ContinuousLinearConstraint(["Co", "Ni"], "<=", rhs=50),
        ContinuousLinearConstraint(["Hom_Temp", "Cu"], "<=", coefficients=[1, 8], rhs=1573),
    ]
    if max_present:
        constraints.append(ContinuousCardinalityConstraint(PARTS, max_cardinality=MIXTURE["max_present"]))
    parameters = [
        NumericalContinuousParameter(name, tuple(map(float, ends))) for name, ends in bounds.items()
    ]
    goals = ParetoObjective([NumericalTarget(name) for name in SPEC["targets"]])
    campaign = Campaign(SearchSpace.from_product(parameters, constraints), goals)
    measured = hea_table()[[*bounds, *SPEC["targets"]]]
    campaign.add_measurements(measured, numerical_measurements_must_be_within_tolerance=False)
    return campaign.recommend(designs)


def valid(batch):
    """Which designs meet the whole spec, judged without nextbatch's own validator."""
    steps = batch[PARTS] / MIXTURE["step"]
    checks = [
        ((steps - steps.round()).abs() < 1e-6).all(axis=1),
        np.isclose(batch[PARTS].sum(axis=1), 100),
        (steps > 0).sum(axis=1) <= MIXTURE["max_present"],
        (batch.Anneal_Temp == 0) == (batch.Anneal_Time == 0),
        *(batch.eval(f"{rule} + 1e-9") for rule in SPEC["rules"]),
        *(batch[name].between(*ends) for name, ends in MIXTURE["parts"].items()),
        *(~batch[name].between(0, least, "neither") for name, least in MIXTURE["min_if_present"].items()),
        *(batch[name].isin([0, *levels]) for name, levels in SETTING_LEVELS.items()),
    ]
    return np.all(checks, axis=0)


def timed(label, command, limit):
    if not (done := child(command, limit)):
        return {"Method": label, "Processor (s)": f"stopped at {limit}"}
    batch = pd.read_csv(io.StringIO(done["output"].removeprefix("\ufeff")))
    batch = batch.rename(columns=lambda header: header.split(" (")[0])
    return {
        "Method": label,
        "Processor (s)": round(done["seconds"], 1),
        "Elapsed (s)": round(done["elapsed"], 1),
        "Peak memory (MB)": done["megabytes"],
        "Designs that meet the spec": f"{valid(batch).sum()} of {len(batch)}",
        "Alloy systems": len((batch[PARTS] >= MIXTURE["step"] / 2).drop_duplicates()),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=int, default=1800, help="processor seconds for each process")
    parser.add_argument("--designs", type=int, default=1, help="for BayBE to give; nextbatch always gives 8")
    parser.add_argument("--max-present", action="store_true", help="give BayBE the limit of six elements too")
    parser.add_argument("--keep", action="store_true", help="keep the figures for the report")
    parser.add_argument("--baybe", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.baybe:
        baybe_batch(arguments.designs, arguments.max_present).to_csv(sys.stdout, index=False)
    else:
        ours = ["nextbatch", "suggest", SPEC_FILE, data("hea_wang/hea.xlsx"), "-n", "8", "-o", "-"]
        commands = {
            "nextbatch, first run": ours,  # Compiles, if nothing is cached yet.
            "nextbatch, second run": ours,
            "BayBE, six elements at most" if arguments.max_present else "BayBE": [
                sys.executable,
                "-m",
                __spec__.name,
                "--baybe",
                *sys.argv[1:],
            ],
        }
        show("suggest", [timed(*entry, arguments.limit) for entry in commands.items()], arguments.keep)
