"""Reads what people type into forms.

A field has the percent-encoded name of its variable or target, so it never lands on another after a change of
the spec. Numbers are typed into text fields: a number field drops the comma of "1,5" in some languages.
"""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import PureWindowsPath
from typing import Annotated
from urllib.parse import quote, unquote

from fastapi import Depends, Request
from starlette.datastructures import UploadFile

from nextbatch.campaign.typed import alone
from nextbatch.errors import InputError
from nextbatch.limits import MAX_SPEC_BYTES
from nextbatch.sheets import Upload
from nextbatch.sheets.records import Unread
from nextbatch.sheets.values.cells import Quantity, parse
from nextbatch.spec.schema import Spec

MAX_FIELDS = 20_000


class FieldError(InputError):
    """A fault that the page marks at its box."""

    def __init__(self, message: str, field: str) -> None:
        super().__init__(message)
        self.field = field


class Fields(dict[str, str]):
    """A form's fields, trimmed. One that was not sent is empty, and a repeated one has a line each."""

    file: Upload | None = None

    def __missing__(self, _: str) -> str:
        return ""

    def number(self, field: str, what: str) -> float | None:
        with blaming(field, what):
            return number_in(self[field]) if self[field] else None

    def whole(self, field: str, what: str) -> int | None:
        number = self.number(field, what)
        if number is not None and not number.is_integer():
            raise FieldError(f"{what}: {self[field]} is not a whole number.", field)
        return None if number is None else int(number)

    def lines(self, field: str) -> list[str]:
        return [line.strip() for line in self[field].splitlines() if line.strip()]

    def under(self, group: str) -> dict[str, str]:
        """The texts of a group of fields, by the names that `field_of` was given."""
        start = f"{group}:"
        return {unquote(key.removeprefix(start)): text for key, text in self.items() if key.startswith(start)}


def field_of(group: str, name: str) -> str:
    return f"{group}:{quote(name, safe='')}"


@contextmanager
def blaming(field: str, what: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise FieldError(f"{what}: {error}", field) from None


def number_in(text: str) -> float:
    """With a decimal point or a decimal comma."""
    read = parse(alone(text))
    if isinstance(read, Quantity) and not read.unit and not read.noise:
        number = next(iter(read.value.readings.values()))
        if math.isfinite(number):
            return number
    raise InputError(f"'{text}' is not a number." if text else "a number is needed.")


def variable_in(text: str, spec: Spec, name: str) -> float | str:
    return text if name in spec.settings and spec.settings[name].labels else number_in(text)


def result_in(text: str) -> str:
    """A slip of the finger is refused here, where a sheet's stray text would be kept and reported."""
    if isinstance(read := parse(text), Unread) and read.kind in ("text", "error", "missing"):
        raise InputError(f"'{text}' is not a result. Type a number, such as 345 or 345 +- 14.")
    return alone(text)


def check_known(typed: dict[str, str], names: Collection[str]) -> None:
    """What was typed under a name that has since left the spec is not dropped in silence."""
    if gone := [f"{text} for {name}" for name, text in typed.items() if text and name not in names]:
        raise InputError(
            f"The setup has changed since this page was loaded, and has no place for {', '.join(gone[:12])}. "
            "Check each box, and try again."
        )


async def _posted(request: Request) -> Fields:
    async with request.form(max_files=1, max_fields=MAX_FIELDS, max_part_size=2 * MAX_SPEC_BYTES) as form:
        fields = Fields()
        for name, value in form.multi_items():
            if not isinstance(value, UploadFile):
                text = value.strip().replace("\r\n", "\n")
                fields[name] = f"{fields[name]}\n{text}" if name in fields else text
            elif value.filename:
                # The name is only ever a label: the bytes stay in memory.
                fields.file = Upload(PureWindowsPath(value.filename).name[-120:], await value.read())
    return fields


async def _queried(request: Request) -> Fields:
    return Fields({name: value.strip() for name, value in request.query_params.items()})


Posted = Annotated[Fields, Depends(_posted)]
Queried = Annotated[Fields, Depends(_queried)]
