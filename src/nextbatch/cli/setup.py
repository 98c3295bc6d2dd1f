"""Commands that write a spec, and start a campaign with it."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nextbatch.cli import drafting as d
from nextbatch.cli import options as o
from nextbatch.cli.results import Encoding
from nextbatch.cli.review import name_suspects
from nextbatch.cli.terminal import note, print_json, quote, say
from nextbatch.errors import InputError


def draft(
    table: o.TablePath,
    output: Annotated[str | None, Option("--output", "-o", metavar="FILE", help="The spec to write.")] = None,
    max: d.Max = None,
    min: d.Min = None,
    setting: d.Setting = None,
    result: d.Result = None,
    ignore: d.Ignore = None,
    sheet: o.Sheet = None,
    where: o.Where = None,
    encoding: Encoding = None,
    force: o.Force = False,
    json: o.Json = False,
) -> None:
    """A first spec from a table, to edit."""
    path = Path(output) if output and output != "-" else None
    if path and path.exists() and (not force or (table.exists() and path.samefile(table))):
        raise InputError(f"{path}: this file exists. Choose another name, or use --force on an old spec.")
    if path and not path.parent.is_dir():
        raise InputError(f"{path}: cannot be written: there is no folder {path.parent}.")
    said = d.Said.of(max, min, setting, result, ignore)
    drafted = d.settled_draft(table, said, not json, sheet=sheet, where=o.pairs(where), encoding=encoding)
    if path:
        try:
            path.write_text(drafted.text, encoding="utf-8")
        except OSError as error:
            raise InputError(f"{path}: cannot be written: {error.strerror}.") from None
        first = "Check its bounds" if said.goals else "Choose the targets at its end"
        of_sheet = f" --sheet {quote(drafted.sheet)}" if drafted.sheet else ""
        note(f"Wrote {path}. {first}, then run: nextbatch suggest {path} {table}{of_sheet}")
    elif not json:
        _print_toml(drafted.text)
    if json:
        print_json(
            {"text": drafted.text, **drafted.data, "columns": [asdict(each) for each in drafted.columns]}
        )


def init(path: o.CampaignPath, spec: o.SpecPath, json: o.Json = False) -> None:
    """Start a campaign file from a spec."""
    from nextbatch.campaign import Campaign

    state = Campaign.create(spec, path).state()
    if json:
        print_json({"path": str(path), "prefix": state.prefix, "seed": state.spec.seed})
    else:
        say(f"Started {path}, with seed {state.spec.seed}. Its ids start with {state.prefix}-.")
        note(f"Next: `nextbatch tell {path} TABLE`, or `nextbatch ask {path} -o batch.xlsx`.")


def spec(
    path: o.CampaignPath,
    new: Annotated[Path | None, Argument(metavar="SPEC", help="The spec to go on with.")] = None,
    earlier: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="What a new setting was in the experiments so far, or `unknown`."),
    ] = None,
    rename: Annotated[
        list[str] | None, Option(metavar="OLD=NEW", help="A variable, target or label whose values follow.")
    ] = None,
    review: o.Review = True,
    json: o.Json = False,
) -> None:
    """Print the campaign's spec, or change it."""
    from nextbatch.spec.file import spec_dict, spec_text

    campaign = o.opened(path)
    if new:
        receipt = campaign.change_spec(new, earlier=o.pairs(earlier), renamed=o.pairs(rename))
        if json:
            print_json(receipt.as_dict())
        else:
            say("\n".join(receipt.notes))
        if review and receipt.event:
            name_suspects(campaign)
    elif json:
        print_json(spec_dict(campaign.spec))
    else:
        _print_toml(spec_text(campaign.spec))


def _print_toml(text: str) -> None:
    """TOML is UTF-8, whatever the terminal's encoding."""
    sys.stdout.buffer.write(text.encode())
