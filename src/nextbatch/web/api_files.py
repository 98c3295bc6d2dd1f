"""The API's requests that bring a file. It is their body, as it is, and no path is ever opened."""

from dataclasses import asdict
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request

from nextbatch.campaign.imports.blank_rows import Blank
from nextbatch.campaign.spec_tables import read_properties
from nextbatch.errors import InputError
from nextbatch.sheets import Upload, draft
from nextbatch.web import messages as m
from nextbatch.web.bench import TheBench

router = APIRouter()
_FILE = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"format": "binary", "type": "string"}}},
    }
}


async def _upload(request: Request, name: Annotated[str, Query(max_length=120)] = "table") -> Upload:
    return Upload(PureWindowsPath(name).name, await request.body())


File = Annotated[Upload, Depends(_upload)]
Pairs = Annotated[list[str], Query(default_factory=list, description="NAME=VALUE. It may be given again.")]
Names = Annotated[list[str], Query(default_factory=list, description="It may be given again.")]


@router.post("/upload", response_model=m.Receipt, openapi_extra=_FILE)
def upload(
    bench: TheBench,
    file: File,
    where: Pairs,
    set: Pairs,
    sheet: str | None = None,
    encoding: str | None = None,
    changed: Literal["correct", "replicate"] | None = None,
    blank: Blank | None = None,
    dry_run: bool = False,
    key: m.Key = None,
) -> Any:
    """Record the results in a CSV file, a workbook or another campaign's file."""
    options: dict[str, Any] = {"sheet": sheet, "encoding": encoding, "changed": changed, "blank": blank}
    options |= {"where": _by_name(where), "set": _by_name(set)}
    return bench.campaign.tell(file, dry_run=dry_run, key=key, **options).as_dict()


@router.post("/draft", name="draft", openapi_extra=_FILE)
def draft_spec(
    file: File, max: Names, min: Names, role: Pairs, sheet: str | None = None, encoding: str | None = None
) -> dict[str, Any]:
    """A first `spec` from a table, and the role of each of its `columns`. Nothing is changed."""
    goals = dict.fromkeys(max, "max") | dict.fromkeys(min, "min")
    drafted = draft(file, sheet=sheet, encoding=encoding, roles=_by_name(role), goals=goals)
    return {
        "spec": drafted.data["spec"],
        "columns": list(map(asdict, drafted.columns)),
        "notes": drafted.notes,
    }


@router.post("/properties", openapi_extra=_FILE)
def properties(file: File, of: Names) -> dict[str, dict[str, float | str]]:
    """A table of the properties `of` these parts or labels, as a spec holds it. Nothing is changed."""
    if not of:
        raise InputError("Name the parts or labels that the table is about: ?of=THF&of=DMF.")
    return read_properties(file, of)


def _by_name(pairs: list[str]) -> dict[str, Any]:
    if bare := [pair for pair in pairs if "=" not in pair]:
        raise InputError(f"'{bare[0][:80]}' is not NAME=VALUE.")
    return dict(pair.split("=", 1) for pair in pairs)
