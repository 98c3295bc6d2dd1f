"""The list of commands, in the order of `--help`."""

from typing import Annotated

import typer

import nextbatch
from nextbatch.cli import (
    backtest,
    batches,
    edits,
    overview,
    report,
    results,
    run,
    serve,
    setup,
    study,
    suggest,
)

COMMANDS = {
    "Start": [setup.draft, suggest.suggest, backtest.backtest, setup.init, serve.serve],
    "Each round": [batches.ask, results.tell, overview.status, batches.pending, batches.predict],
    "Put right": [
        edits.correct,
        edits.confirm,
        edits.fail,
        edits.cancel,
        edits.exclude,
        edits.include,
        edits.undo,
        setup.spec,
    ],
    "Look back": [report.report, overview.export, overview.log],
    "Automate and study": [run.run, study.study],
}

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
)
for panel, commands in COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)  # type: ignore[type-var]


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"nextbatch {nextbatch.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Tells you which experiments to run next."""
