"""The paint and the reaction of examples/ beside BayBE: from a spec and 40 simulated results to a batch."""

import argparse
import json
import re
import runpy
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parent.parent
BATCHES = {"paint": 8, "reaction": 24}
RESULTS = 40


def nextbatch_batch(spec, results, count):
    import nextbatch as nb

    campaign = nb.Campaign.create(spec)
    campaign.tell(results)
    return campaign.ask(count)


def baybe_paint(spec):
    """Continuous, with every group and linear rule. It cannot be given steps, least amounts or exclusions."""
    from baybe.constraints import ContinuousCardinalityConstraint, ContinuousLinearConstraint
    from baybe.objectives import ParetoObjective
    from baybe.parameters import NumericalContinuousParameter
    from baybe.targets import NumericalTarget

    paint = spec["mixtures"]["paint"]
    parts, known = list(paint["parts"]), pd.DataFrame(paint["properties"]).T

    def at_least(weights, limit=0):
        used = weights[weights != 0].astype(float)
        return ContinuousLinearConstraint(list(used.index), ">=", coefficients=list(used), rhs=limit)

    constraints = [
        ContinuousLinearConstraint(parts, "=", rhs=100),
        at_least(75 * known.powder - 25 * known.resin),
        at_least(60 * known.resin - 40 * known.powder),
        at_least(-known.voc, -3000),
    ]
    for rule in spec["rules"]:
        if group := re.fullmatch(r"(?:(\d) <= )?count\((.*)\) (.=) (\d)", rule):
            least, most = int(group[4] if group[3] == "==" else group[1] or 0), int(group[4])
            constraints.append(ContinuousCardinalityConstraint(group[2].split(", "), least, most))
    parameters = [NumericalContinuousParameter(part, tuple(ends)) for part, ends in paint["parts"].items()]
    return (
        parameters,
        constraints,
        ParetoObjective([NumericalTarget("hiding"), NumericalTarget("cost", minimize=True)]),
    )


def baybe_reaction(spec):
    """Discrete, with every rule. A cosolvent that is left out is the label "none"."""
    from baybe.constraints import DiscreteCustomConstraint
    from baybe.parameters import CategoricalParameter, NumericalDiscreteParameter
    from baybe.targets import NumericalTarget

    known = pd.DataFrame(spec["properties"] | {"none": {"bp": 1000, "kind": "aprotic"}}).T

    def allowed(rows):
        boiling = [rows[name].map(known.bp).astype(float) for name in ("Solvent", "Cosolvent")]
        protic = (rows.Solvent.map(known.kind) == "protic") | (rows.Cosolvent.map(known.kind) == "protic")
        return (
            (rows.Temp <= boiling[0] - 10)
            & (rows.Temp <= boiling[1] - 10)
            & (rows.Solvent != rows.Cosolvent)
            & ((rows.Cosolvent == "none") == (rows.Cosolvent_share == 0))
            & ~((rows.Base == "NaH") & (protic | (rows.Solvent == "DMF") | (rows.Cosolvent == "DMF")))
        )

    parameters = [
        CategoricalParameter(name, setting["choices"] + ["none"] * ("when" in setting))
        if "choices" in setting
        else NumericalDiscreteParameter(name, setting.get("values") or range(40, 121, 10))
        for name, setting in spec["settings"].items()
    ]
    ruled = ["Base", "Solvent", "Cosolvent", "Cosolvent_share", "Temp"]
    return parameters, [DiscreteCustomConstraint(ruled, allowed)], NumericalTarget("Yield")


def baybe_batch(spec, results, count):
    from baybe import Campaign
    from baybe.searchspace import SearchSpace
    from baybe.settings import active_settings

    active_settings.random_seed = spec["seed"]
    parameters, constraints, objective = (baybe_paint if "mixtures" in spec else baybe_reaction)(spec)
    campaign = Campaign(SearchSpace.from_product(parameters, constraints), objective)
    campaign.add_measurements(results.fillna("none"))
    return campaign.recommend(count).replace("none", None)


def work(tool, folder, count):
    """In a process of its own. The time leaves out loading the libraries, as far as that can be done."""
    if tool == "BayBE":
        import baybe.recommenders  # noqa: F401
        import botorch.optim  # noqa: F401
    else:
        import nextbatch.strategies.batch  # noqa: F401
    spec, results = json.loads((folder / "spec.json").read_text()), pd.read_csv(folder / "results.csv")
    start = time.process_time()
    batch = (baybe_batch if tool == "BayBE" else nextbatch_batch)(spec, results, count)
    print(
        json.dumps(
            {"seconds": time.process_time() - start, "designs": json.loads(batch.to_json(orient="records"))}
        )
    )


def prepare(example, folder):
    """Writes the spec with its tables in it, and the simulated results of random designs."""
    import nextbatch as nb
    from nextbatch.spec.file import spec_dict

    spec = nb.Campaign.create(ROOT / "examples" / example / "spec.toml").spec
    lab = runpy.run_path(str(ROOT / "examples" / example / "campaign.py"))["simulated_lab"]
    designs = nb.Campaign.create(spec_dict(spec) | {"strategy": "random"}).ask(RESULTS)
    results = designs[[*spec.variables, *spec.exact]].join(pd.DataFrame(map(lab, designs.to_dict("records"))))
    results.to_csv(folder / "results.csv", index=False)
    (folder / "spec.json").write_text(json.dumps(spec_dict(spec)))
    return spec


def row_of(spec, done):
    """Judged by the tests' plain reading of the spec. For the rules alone, what would round to 0 is 0."""
    sys.path.append(str(ROOT / "tests"))
    from specs import breaches

    answer = json.loads(done["output"].splitlines()[-1])
    designs = [
        {name: row[name] for name in spec.variables if row[name] is not None} for row in answer["designs"]
    ]
    tidied = [
        {name: 0 if name not in spec.settings and at < 0.05 else at for name, at in d.items()}
        for d in designs
    ]
    valid = sum(not breaches(spec, design) for design in designs)
    obeying = sum({*spec.rules}.isdisjoint(breaches(spec, design)) for design in tidied)
    return {
        "Spec to batch (s)": round(answer["seconds"], 2),
        "Whole process (s)": round(done["seconds"], 1),
        "Valid": f"{valid} of {len(designs)}",
        "Obey `rules`": f"{obeying} of {len(designs)}",
    }


def command(python, tool, folder, count):
    return [python, "-W", "ignore", "-m", "benchmarks.rules", "--work", tool, folder, str(count)]


def compare(arguments):
    from benchmarks import environments
    from benchmarks.timing.measure import child, show

    pythons = {"nextbatch": sys.executable, "BayBE": arguments.python or environments.python("baybe")}
    rows = []
    for example in arguments.examples:
        with tempfile.TemporaryDirectory() as folder:
            spec = prepare(example, Path(folder))
            for tool, python in pythons.items():
                if tool == "nextbatch":
                    child(
                        command(python, tool, folder, 2), arguments.limit
                    )  # Compiles, if nothing is cached.
                for count in (BATCHES[example], 2):  # What takes too long is tried again with a small batch.
                    done = child(command(python, tool, folder, count), arguments.limit)
                    stopped = {"Whole process (s)": f"stopped at {arguments.limit}"}
                    figures = row_of(spec, done) if done else stopped
                    rows.append({"Problem": example, "Tool": tool, "Batch": count, **figures})
                    print(rows[-1], file=sys.stderr)
                    if done:
                        break
    show("rules", rows, arguments.keep)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", nargs="+", choices=list(BATCHES), default=list(BATCHES))
    parser.add_argument("--limit", type=int, default=400, help="processor seconds for each process")
    parser.add_argument("--python", help="one that has BayBE; by default, an environment is made for it")
    parser.add_argument("--keep", action="store_true", help="keep the figures for the report")
    parser.add_argument("--work", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.work:
        work(arguments.work[0], Path(arguments.work[1]), int(arguments.work[2]))
    else:
        compare(arguments)
