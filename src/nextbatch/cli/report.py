"""The command that writes the report."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from nextbatch.cli import options as o
from nextbatch.cli.terminal import note, print_json, progress_bar
from nextbatch.errors import InputError
from nextbatch.saving import check_writable, obstacle, save

_OUR_MARK = b'<meta name="generator" content="nextbatch">'


def report(
    path: o.CampaignPath,
    output: Annotated[
        str | None,
        Option(
            "--output",
            "-o",
            metavar="FILE.html",
            help="By default, beside the campaign. - is standard output.",
        ),
    ] = None,
    force: o.Force = False,
    json: o.Json = False,
) -> None:
    """One HTML file for the group meeting: goal, best designs, pictures, next batch and advice."""
    from nextbatch.report.document import report_html

    campaign = o.opened(path)
    file = Path(output) if output else path.with_name(f"{path.stem}-report.html")
    if not output and obstacle(file):  # The campaign is in a read-only place.
        file = Path(file.name)
    try:
        if output != "-":
            _check(file, path, force)
        with progress_bar("Writing the report"):
            content = report_html(campaign).encode(errors="replace")
        if output == "-":
            sys.stdout.buffer.write(content)
            return
        save(file, content)
    except (PermissionError, IsADirectoryError) as error:
        raise InputError(f"{file}: cannot be written: {error.strerror}.") from None
    note(f"Wrote {file}.")
    if json:
        print_json({"path": str(file)})


def _check(file: Path, campaign: Path, force: bool) -> None:
    if file.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{file}: a report's name ends in .html. For a PDF, print it from a browser.")
    if not file.parent.is_dir():
        raise InputError(f"{file}: cannot be written: there is no folder {file.parent}.")
    check_writable(file)
    if not file.exists():
        return
    if file.samefile(campaign):
        raise InputError(f"{file}: this is the campaign file, so the report will not be written over it.")
    with file.open("rb") as existing:
        start = existing.read(1000)
    if start and _OUR_MARK not in start and not force:
        raise InputError(
            f"{file}: not overwritten, as it is no earlier report. Choose another name, or use --force."
        )
