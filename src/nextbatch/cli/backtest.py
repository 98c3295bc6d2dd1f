"""The command that replays a table, to show what each strategy would have saved."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from nextbatch.cli import options as o
from nextbatch.cli.terminal import grid, heading, note, print_json, progress_bar, say
from nextbatch.digits import exact

if TYPE_CHECKING:
    from nextbatch.study.backtest import Backtest


def backtest(
    spec: o.SpecPath,
    table: o.TablePath,
    strategy: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A strategy to set beside random. Repeatable. Default: the spec's."),
    ] = None,
    runs: Annotated[int, Option(metavar="N", min=1, help="Replays for each strategy.")] = 10,
    n: Annotated[
        int | None, Option("-n", metavar="N", min=1, help="Experiments in a batch. Default: 1 to 8, by size.")
    ] = None,
    budget: Annotated[
        float | None, Option(metavar="N", help="End a replay after this many, or this effort. Default: 200.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="The plot, .png or .svg. Default: a new backtest.png."),
    ] = None,
    sheet: o.Sheet = None,
    where: o.Where = None,
    json: o.Json = False,
) -> None:
    """How many experiments each strategy would have needed to find the best of your table."""
    from nextbatch.study import backtest as replaying

    plot = output or _unused_name()
    replaying.check_plot(plot)
    with progress_bar("Replays") as progress:
        found = replaying.backtest(
            spec,
            table,
            strategies=strategy,
            runs=runs,
            batch=n,
            budget=int(budget) if budget is not None and budget % 1 == 0 else budget,
            sheet=sheet,
            where=o.pairs(where),
            progress=progress,
        )
    note(*found.notes)
    if json:
        about = {"recipes": found.recipes, "batch": found.batch, "budget": found.budget}
        print_json(about | {"needed": found.rows, "plot": str(plot)})
    else:
        _show(found)
    found.plot(plot)
    note(f"Wrote {plot}.")


def _unused_name() -> Path:
    path, number = Path("backtest.png"), 1
    while path.exists():
        number += 1
        path = Path(f"backtest-{number}.png")
    return path


def _show(found: "Backtest") -> None:
    def count(needed: float | None) -> str:
        return f"over {exact(found.budget)}" if needed is None else exact(needed)

    say(f"Replayed {found.recipes} recipes in batches of {found.batch}, starting with no result.")
    rows = found.rows
    for milestone in found.milestones:
        heading(f"{found.unit.capitalize()} needed to reach {milestone}")
        lines = [
            [
                row["strategy"],
                count(row["median"]),
                " to ".join(dict.fromkeys([count(row["lower_quartile"]), count(row["upper_quartile"])])),
                f"{row['reached']} of {row['runs']}",
            ]
            for row in rows
            if row["milestone"] == milestone
        ]
        grid(["strategy", "median", "middle half of runs", "runs that got there"], lines)
