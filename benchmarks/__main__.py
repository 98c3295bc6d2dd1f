"""The benchmark's commands. Each resumes where it was stopped."""

import os
import tomllib
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from threadpoolctl import threadpool_limits

from benchmarks import environments, methods, plan, runs, summary
from benchmarks.problems import GROUPS, HELD_OUT, NEEDS_DATA, PROBLEMS

TIMINGS = {
    "speed": "peers",
    "command": "peers",
    "scale": "peers",
    "suggest": "baybe",
    "width": None,
    "growth": None,
}  # The environment of each.

app = typer.Typer(help=__doc__, add_completion=False, pretty_exceptions_enable=False)
Names = Annotated[list[str] | None, typer.Argument()]


@app.command()
def peers(stages: Names = None, curves: Path = runs.CURVES):
    """Run the peers wherever no curve is kept. Start it twice to use two cores."""
    for stage in _known(stages or list(plan.stages()), plan.stages()):
        for peer, names, seed in plan.left(curves, stage):
            if jobs := [f"{name}:{seed}" for name in _runnable(names)]:
                environments.run_module(methods.PEERS[peer][0], "worker", curves.resolve(), peer, *jobs)


@app.command()
def ours(
    problems: Names = None,
    strategy: str = "auto",
    option: Annotated[list[str] | None, typer.Option(help="A line of [options], as bo.NAME=VALUE.")] = None,
    seeds: Annotated[int | None, typer.Option(help="How many. By default, as many as the peers.")] = None,
    held_out: Annotated[bool, typer.Option(help="Allow the held-out problems.")] = False,
    keep: Annotated[bool, typer.Option(help="Keep the curves for the report, and resume from them.")] = False,
    curves: Path = runs.CURVES,
):
    """Run nextbatch on problems or groups (functions, mixtures, lab, tables and so on), and compare."""
    from benchmarks.methods.ours import Ours

    if keep and (option or strategy != "auto"):
        raise typer.BadParameter("the report is of the defaults: --keep takes no --strategy or --option")
    make = partial(Ours, strategy=strategy, options=tomllib.loads("\n".join(option or [])))
    kept = runs.kept(curves, summary.OURS) if keep else {}
    records = {}
    for name in _runnable(_chosen(problems or list(GROUPS), held_out)):
        records[name] = kept.get(name, {})
        for seed in sorted(set(range(seeds) if seeds else plan.seeds(name)) - records[name].keys()):
            if len(records) == 1 and not records[name]:
                runs.warm_up(make, name)
            record = records[name][seed] = runs.run(make, name, seed)
            if keep:
                runs.keep(curves, summary.OURS, record)
            typer.echo(f"{name}, seed {seed}: {record['seconds']} s", err=True)
    print(summary.summary(summary.gather(curves, records)))


@app.command(name="time", context_settings={"ignore_unknown_options": True}, add_help_option=False)
def timing(name: str, arguments: Names = None):
    """Time nextbatch: speed, command, scale, suggest, width or growth. Each has its own --help."""
    _known([name], TIMINGS)
    environments.run_module(TIMINGS[name], f"timing.{name}", *(arguments or []))


@app.command()
def report(curves: Path = runs.CURVES):
    """Write the results and plots of docs/benchmarks.md from what is kept."""
    from benchmarks.report import write

    write(curves)


@app.command(name="all")
def everything():
    """Do whatever is not kept yet, the held-out problems included, and write the report."""
    peers()
    ours(held_out=True, keep=True)
    for name in sorted(TIMINGS.keys() - {"growth"}):
        if not (runs.CURVES / f"{name}.json").exists() and (name != "suggest" or _runnable(["hea"])):
            timing(name, ["--keep"])
    report()


@app.command()
def left(curves: Path = runs.CURVES):
    """Count the peers' runs that are still to do."""
    print(summary.missing(curves))


def _known(names, known):
    if unknown := [name for name in names if name not in known]:
        raise typer.BadParameter(f"unknown: {', '.join(unknown)}. Choose from {', '.join(known)}.")
    return names


def _chosen(names, held_out):
    _known(names, [*GROUPS, *PROBLEMS])
    if not held_out and (refused := HELD_OUT.intersection(names)):
        raise typer.BadParameter(f"held out from tuning: {', '.join(sorted(refused))}. Add --held-out.")
    expanded = dict.fromkeys(name for entry in names for name in GROUPS.get(entry, [entry]))
    return [name for name in expanded if held_out or name not in HELD_OUT]


def _runnable(names):
    if "NEXTBATCH_DATA" in os.environ or NEEDS_DATA.isdisjoint(names):
        return names
    typer.echo(
        "Skipping the real tables and their emulators: NEXTBATCH_DATA does not name their folder.", err=True
    )
    return [name for name in names if name not in NEEDS_DATA]


if __name__ == "__main__":
    os.environ.update(environments.ONE_THREAD)
    with threadpool_limits(1):
        app()
