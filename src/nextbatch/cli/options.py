"""The arguments and options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from nextbatch.errors import InputError

if TYPE_CHECKING:
    from nextbatch.campaign import Campaign

CampaignPath = Annotated[Path, Argument(metavar="CAMPAIGN", help="The campaign file.")]
SpecPath = Annotated[
    Path, Argument(metavar="SPEC", help="A TOML file: what may be made, and what is wanted.")
]
TablePath = Annotated[Path, Argument(metavar="TABLE", help="A workbook, or a text file such as a .csv.")]
Ids = Annotated[list[str], Argument(metavar="ID...", help="Ids, or your own labels.")]

Json = Annotated[bool, Option("--json", help="Print JSON, for programs.")]
Output = Annotated[
    str | None,
    Option("--output", "-o", metavar="FILE", help="A .csv or .xlsx file, or - for standard output."),
]
Force = Annotated[bool, Option("--force", help="Overwrite the output file, whatever it holds.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook to read.")]
Where = Annotated[
    list[str] | None, Option(metavar="COLUMN=VALUE", help="Read only the rows with this value.")
]
Note = Annotated[str | None, Option(metavar="TEXT", help="Why, for the record.")]
Review = Annotated[bool, Option(help="Afterwards, look for typing errors.")]

Count = Annotated[int, Option("-n", metavar="N", help="How many designs.")]
Fix = Annotated[
    list[str] | None,
    Option(
        metavar="NAME=A,B,C",
        help="Hold a variable to one value or a list, or a mixture to the parts in stock.",
    ),
]
Plate = Annotated[
    str | None,
    Option(
        metavar="WELLS", help="Give each design a well of this plate: 24, 96, or rows by columns, as 4x6."
    ),
]
Boldness = Annotated[
    Literal["cautious", "balanced", "bold"] | None,
    Option(help="How far beyond the measured recipes this batch may go."),
]
Same = Annotated[list[str] | None, Option(metavar="NAME", help="Give the batch one shared value of this.")]
Mass = Annotated[
    float | None, Option(metavar="GRAMS", help="Add the wt% and the grams for a sample of this mass.")
]
Candidates = Annotated[Path | None, Option(metavar="TABLE", help="Choose only among the rows of this table.")]


def pairs(texts: list[str] | None) -> dict[str, str]:
    """NAME=VALUE arguments as a dict."""
    found: dict[str, str] = {}
    for text in texts or ():
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals or not name:
            raise InputError(f"'{text}' is not of the form NAME=VALUE.")
        if found.setdefault(name, value) != value:
            raise InputError(f"{name} is given twice, as '{found[name]}' and as '{value}'.")
    return found


def opened(path: Path) -> "Campaign":
    from nextbatch.campaign import Campaign

    return Campaign.open(path)
