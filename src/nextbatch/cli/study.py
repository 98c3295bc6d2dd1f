"""The command that compares strategies on simulated problems."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from nextbatch.cli import options as o
from nextbatch.cli.terminal import grid, heading, note, print_json, progress_bar, say
from nextbatch.digits import exact, number


def study(
    name: Annotated[str, Argument(metavar="NAME|FILE", help="A named study, such as fig3, or a TOML file.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="For runs, tables and figures.")],
    runs: Annotated[int | None, Option(metavar="N", min=1, max=10_000, help="Seeds for each pair.")] = None,
    workers: Annotated[int | None, Option(metavar="K", min=1, help="Local processes. Default: all.")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    json: o.Json = False,
) -> None:
    """Run problems × strategies × seeds, and write tables, tests and figures. Run it again to resume."""
    from nextbatch.campaign.loop.cluster import dask_executor
    from nextbatch.study.plan import load_study
    from nextbatch.study.results import run_study
    from nextbatch.study.runner import local_processes

    title, plan = load_study(name)
    try:
        with ExitStack() as stack:
            if scheduler:
                executor, _ = stack.enter_context(dask_executor(scheduler))
            else:
                executor = stack.enter_context(local_processes(workers))
            results = run_study(
                title, plan, output, executor, runs, stack.enter_context(progress_bar("Runs"))
            )
    except KeyboardInterrupt:
        note("Stopped. Finished runs are kept, and the same command resumes.")
        raise Exit(130) from None
    note(*results.notes)
    tables = {"summary": results.summary, "tests": results.significance}
    rows = {kind: table.astype(object).where(table.notna(), None) for kind, table in tables.items()}
    if json:
        files = [str(path) for path in results.files]
        print_json({kind: table.to_dict("records") for kind, table in rows.items()} | {"files": files})
        return
    for problem, summary in rows["summary"].groupby("problem", sort=False):
        heading(problem)
        shown = summary[["measure", "strategy", "runs", "mean", "sd"]]
        grid(list(shown.columns), [list(map(_cell, row)) for row in shown.to_numpy()])
    say("\nWrote " + ", ".join(map(str, results.files)))


def _cell(value: Any) -> str:
    return number(value, 4) if isinstance(value, float) else exact(value)
