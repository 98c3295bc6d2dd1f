"""Commands that show where a campaign stands, and how it got there."""

from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from nextbatch.cli import options as o
from nextbatch.cli.outputs import Destination
from nextbatch.cli.review import review_quietly, show_review
from nextbatch.cli.terminal import heading, print_json, progress_bar, say
from nextbatch.cli.views import LINES_SHOWN, change_line, show_columns, show_designs
from nextbatch.digits import counted, evenly, number, percent

if TYPE_CHECKING:
    from nextbatch.campaign.status import Status
    from nextbatch.campaign.store.state import State

FRONT_SHOWN, APART_SHOWN = 12, 3


def status(
    path: o.CampaignPath,
    refresh: Annotated[
        bool, Option("--refresh", help="Refit the model, and review the results anew.")
    ] = False,
    worth: Annotated[
        list[str] | None,
        Option(metavar="TARGET=GAIN", help="The least gain worth more experiments. It is remembered."),
    ] = None,
    batch: Annotated[
        int | None, Option(metavar="N", min=1, help="The size of the next batch. It is remembered.")
    ] = None,
    review: Annotated[
        bool, Option(help="Review the results first, if they have changed since the last time.")
    ] = True,
    json: o.Json = False,
) -> None:
    """Counts, the best so far, and what the model makes of the results."""
    campaign = o.opened(path)
    if refresh or worth or batch:
        with progress_bar("Reviewing the results"):
            campaign.review(worth=o.pairs(worth) or None, batch=batch, force=refresh)
    elif review:
        review_quietly(campaign)
    found = campaign.status(refresh=False)
    if json:
        print_json(found)
        return
    show_standing(campaign.state(), found)
    if found["review"]:
        show_review(path, campaign.state(), found["review"])
        if found["review"]["stopping"] and not found["review"]["options"]["worth"]:
            say(f"\nTo set the gain that counts: nextbatch status {path} --worth TARGET=GAIN", "dim")
    if found["review_is_stale"]:
        state = "is from before the latest changes" if found["review"] else "has not been made yet"
        say(f"\nThe model's review {state}. Run: nextbatch status {path} --refresh", "yellow")


def show_standing(state: "State", found: "Status") -> None:
    from nextbatch.campaign.efforts import effort_sentence
    from nextbatch.campaign.store.state import some

    say(found.summary, "bold")
    budget = f", budget {found['budget']}" if found["budget"] else ""
    say(f"Strategy {found['strategy']}, seed {found['seed']}{budget}, batches asked for: {found['rounds']}.")
    if found["effort"]:
        say(effort_sentence(found["effort"]))
    for name in ("pending", "crashed"):
        if found[name]:
            say(f"{name.capitalize()}: {state.with_labels(some(found[name], 8))}.")
    if found["scales"]:
        terms = (f"{name} by {number(scale, 4)}" for name, scale in found["scales"].items())
        say(f"The figure of merit divides {', '.join(terms)}.")

    if best := found["best_measured"]:
        title = "Best measured"
        if found["pareto"]:
            title = f"Pareto front, as measured: {counted(len(best), 'design')}"
        elif all(target.goal is None for target in state.spec.targets.values()):
            title = f"Within every limit: {counted(len(best), 'recipe')}"
        heading(title)
        _show_rows(state, evenly(best, FRONT_SHOWN))
        if len(best) > FRONT_SHOWN:
            say(f"These are {FRONT_SHOWN} of them, from first to last; --json lists them all.")
    elif found["counts"]["done"]:
        which = "that counts " if found["set_apart"] else ""
        say(f"No experiment {which}yet has a result for every goal and meets every limit.")
    for why, rows in groupby(found["set_apart"], itemgetter("why")):
        heading(f"Set apart: {why}")
        _show_rows(state, list(rows)[:APART_SHOWN])
    if len(growth := found["growth"]) > 1:
        heading("Growth of the front" if found["pareto"] else "Progress")
        columns = {
            "results": [str(point["results"]) for point in growth],
            "designs on the front": [str(point.get("front", "")) for point in growth],
            "share of today's hypervolume": [percent(point.get("volume")) for point in growth],
            "best so far": [number(point["best"], 6) if "best" in point else "" for point in growth],
        }
        show_columns(columns)


def _show_rows(state: "State", rows: list[dict[str, Any]]) -> None:
    show_designs(state.spec, [row | {"id": state.with_labels(row["id"])} for row in rows])


def export(
    path: o.CampaignPath, output: o.Output = None, force: o.Force = False, json: o.Json = False
) -> None:
    """Every experiment, as a table that can be edited and told again."""
    campaign = o.opened(path)
    destination = Destination(output or (None if json else "-"), json, force)
    destination.check(campaign)
    destination.deliver(campaign.table(as_told=True), campaign.table().rows if json else None)


def log(
    path: o.CampaignPath,
    id: Annotated[str | None, Argument(metavar="ID", help="Show only this experiment.")] = None,
    json: o.Json = False,
) -> None:
    """What was told, asked and changed, with the old values."""
    events = o.opened(path).log(id)
    if json:
        print_json(events)
        return
    for event in events:
        say(_event_line(event), "bold")
        for entry in event["changed"][:LINES_SHOWN]:
            say(f"      {change_line(entry)}")
        if len(event["changed"]) > LINES_SHOWN:
            say(f"      and {len(event['changed']) - LINES_SHOWN} more; --json lists them all.")


def _event_line(event: dict[str, Any]) -> str:
    time = datetime.fromisoformat(event["time"]).astimezone()
    line = f"{event['number']:>4}  {time:%Y-%m-%d %H:%M}  {event['kind']} {event['source']}".rstrip()
    if added := event["added"]:
        line += f": added {added[0]}" + (f" to {added[-1]}" if len(added) > 1 else "")
    return line + (" (undone)" if event["undone"] else "")
