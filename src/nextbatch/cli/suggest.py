"""The command that goes from a table to a batch in one step."""

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from nextbatch.cli import drafting as d
from nextbatch.cli import options as o
from nextbatch.cli.batches import deliver
from nextbatch.cli.outputs import Destination
from nextbatch.cli.questions import ask_about_blank_rows
from nextbatch.cli.results import BlankRows, Encoding
from nextbatch.cli.terminal import note, progress_bar
from nextbatch.errors import InputError
from nextbatch.files import decode, read_bytes
from nextbatch.limits import MAX_SPEC_BYTES

if TYPE_CHECKING:
    from nextbatch.campaign import Campaign

_SECTION = re.compile(r"^[ \t\[]*(mixtures|settings|targets)[ \t]*[.=\]]", re.MULTILINE)


def suggest(
    spec: Annotated[Path, Argument(metavar="SPEC", help="A TOML file, or with --max or --min your table.")],
    table: Annotated[Path | None, Argument(metavar="TABLE", help="Your results so far, if any.")] = None,
    n: o.Count = 8,
    output: o.Output = None,
    max: d.Max = None,
    min: d.Min = None,
    setting: d.Setting = None,
    result: d.Result = None,
    ignore: d.Ignore = None,
    sheet: o.Sheet = None,
    where: o.Where = None,
    blank: BlankRows = None,
    encoding: Encoding = None,
    fix: o.Fix = None,
    same: o.Same = None,
    candidates: o.Candidates = None,
    mass: o.Mass = None,
    plate: o.Plate = None,
    boldness: o.Boldness = None,
    force: o.Force = False,
    json: o.Json = False,
) -> None:
    """The next batch from a table, with or without a spec, and with no campaign file."""
    from nextbatch.campaign import Campaign
    from nextbatch.campaign.suggestion import reading_notes, suggestion

    said = d.Said.of(max, min, setting, result, ignore)
    reading: dict[str, Any] = {"sheet": sheet, "where": o.pairs(where), "encoding": encoding}
    said_before: list[str] = []
    destination = Destination(output, json, force)
    destination.check_path(spec, table, candidates)
    if said.goals or said.roles or not (campaign := _campaign_of(spec)):
        _check_drafting(spec, table, said)
        drafted, table = d.settled_draft(spec, said, not json, **reading), spec
        campaign, said_before = Campaign.create(drafted.data["spec"] | {"seed": 0}), drafted.notes
        reading |= {"sheet": drafted.sheet, "lenient": True}
    destination.check(campaign)
    if table:
        take_in = partial(campaign.tell, table, **reading)
        receipt = take_in(blank=blank or (None if json else ask_about_blank_rows(take_in)))
        note(*(text for text in reading_notes(campaign, receipt) if text not in said_before))
    with progress_bar("Choosing designs") as progress:
        batch = suggestion(
            campaign,
            n,
            fix=o.pairs(fix),
            same=same,
            candidates=candidates,
            mass=mass,
            plate=plate,
            boldness=boldness,
            progress=progress,
        )
    deliver(batch, destination)


def _campaign_of(file: Path) -> "Campaign | None":
    """A campaign with this spec, or None if the file is a table."""
    from nextbatch.campaign import Campaign

    try:
        return Campaign.create(file)
    except InputError:
        if _is_meant_as_a_spec(file):
            raise
        return None


def _is_meant_as_a_spec(file: Path) -> bool:
    """By its name, or by a section of TOML. A pipe cannot be read again to find out."""
    if file.suffix.lower() == ".toml" or not file.is_file():
        return True
    try:
        return bool(_SECTION.search(decode(read_bytes(file, MAX_SPEC_BYTES), str(file))))
    except InputError:
        return False


def _check_drafting(first: Path, second: Path | None, said: d.Said) -> None:
    if first.suffix.lower() == ".toml":
        raise InputError(
            f"{first}: a spec already says what each column is. --max, --min, --setting, --result and "
            "--ignore go with a table alone."
        )
    if second:
        raise InputError("Give a spec and then a table, or one table with --max or --min.")
    if not said.goals:
        raise InputError(f"{first}: say which result you want, with --max NAME or --min NAME.")
