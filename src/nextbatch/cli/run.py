"""The command that closes the loop with a simulator or a robot."""

import signal
from typing import Annotated

from typer import Exit, Option

from nextbatch.cli import options as o
from nextbatch.cli.overview import show_standing
from nextbatch.cli.review import review_quietly
from nextbatch.cli.terminal import complain, note, print_json, progress_bar
from nextbatch.errors import InputError


def run(
    path: o.CampaignPath,
    command: Annotated[
        str,
        Option(metavar="CMD", help="Reads a design as JSON on standard input, and prints its result last."),
    ],
    budget: Annotated[
        float | None,
        Option(
            metavar="N", help="Stop at this many experiments in all, or this effort. Default: the spec's."
        ),
    ] = None,
    workers: Annotated[int | None, Option(metavar="K", min=1, help="How many run at a time.")] = None,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="The time limit of one call.")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    review: Annotated[bool, Option(help="Afterwards, make the review that `status` shows.")] = True,
    json: o.Json = False,
) -> None:
    """Have a program of yours evaluate design after design. Run it again to resume."""
    from nextbatch.campaign import Crash
    from nextbatch.campaign.loop.command import run_command

    campaign = o.opened(path)
    if (budget := campaign.spec.budget if budget is None else budget) is None:
        raise InputError("Say when to stop: give --budget N, or a budget in the spec.")
    budget = int(budget) if budget % 1 == 0 else budget
    before = campaign.state().event
    # A cluster's queue sends SIGTERM, a closed terminal SIGHUP, and Ctrl-Break on Windows SIGBREAK.
    # None must leave the commands running.
    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
    handlers = {
        ending: signal.signal(ending, signal.default_int_handler)
        for ending in endings
        if signal.getsignal(ending) != signal.SIG_IGN  # As under nohup.
    }
    try:
        with progress_bar("Experiments") as progress:
            run_command(
                campaign,
                command,
                budget,
                workers=workers,
                timeout=timeout,
                scheduler=scheduler,
                progress=progress,
            )
    except KeyboardInterrupt:
        note("Stopped. Finished results are kept, and the same command resumes.")
        raise Exit(130) from None
    except Crash as error:
        complain(str(error))
        raise Exit(1) from None
    finally:
        for ending, handler in handlers.items():
            signal.signal(ending, handler)
    if campaign.state().event == before:
        what = "effort" if campaign.spec.tests else "experiments"
        note(f"Nothing was run: the budget of {budget} counts the {what} that the campaign already has.")
    if review:
        review_quietly(campaign)
    status = campaign.status(refresh=False)
    if json:
        print_json(status)
    else:
        show_standing(campaign.state(), status)
