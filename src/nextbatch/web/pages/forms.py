"""Reads what people type into forms.

Fields are named by position in the spec, as a browser may alter a name. Numbers are typed into text fields:
a number field silently drops the comma of "1,5" in some languages.
"""

import math
from pathlib import PureWindowsPath
from typing import Annotated

from fastapi import Depends, Request
from starlette.datastructures import UploadFile

from nextbatch.errors import InputError
from nextbatch.limits import MAX_SPEC_BYTES
from nextbatch.sheets import Upload
from nextbatch.sheets.records import Unread
from nextbatch.sheets.values.cells import Quantity, parse
from nextbatch.spec.schema import Spec

MAX_FIELDS = 10_000


class Fields(dict[str, str]):
    """A form's fields, trimmed. One that was not sent is empty."""

    file: Upload | None = None

    def __missing__(self, _: str) -> str:
        return ""

    def number(self, field: str, what: str) -> float | None:
        return number_in(self[field], what) if self[field] else None

    def required(self, field: str, what: str) -> float:
        return number_in(self[field], what)

    def whole(self, field: str, what: str) -> int | None:
        number = self.number(field, what)
        if number is not None and not number.is_integer():
            raise InputError(f"{what}: {self[field]} is not a whole number.")
        return None if number is None else int(number)

    def lines(self, field: str) -> list[str]:
        return [line.strip() for line in self[field].splitlines() if line.strip()]


def number_in(text: str, what: str) -> float:
    """With a decimal point or a decimal comma."""
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        read = parse(text)
        if isinstance(read, Quantity) and not read.unit and not read.noise:
            if read.value.ambiguous:
                raise InputError(f"{what}: '{text}' can be read two ways. Type it without a comma.") from None
            return next(iter(read.value.readings.values()))
    raise InputError(f"{what}: '{text}' is not a number." if text else f"{what}: a number is needed.")


def variable_in(text: str, spec: Spec, name: str) -> float | str:
    return text if name in spec.settings and spec.settings[name].labels else number_in(text, name)


def typed_result(text: str, what: str) -> str:
    """A slip of the finger is refused here, where a sheet's stray text would be kept and reported."""
    if isinstance(read := parse(text), Unread) and read.kind in ("text", "error", "missing"):
        raise InputError(f"{what}: '{text}' is not a result. Type a number, such as 345 or 345 +- 14.")
    if isinstance(read, Quantity) and read.value.ambiguous and "," in text:
        raise InputError(f"{what}: '{text}' can be read two ways. Type it without a comma.")
    return text


def overtaken(news: str) -> InputError:
    return InputError(
        f"Since this page was loaded, {news}. What you typed is still below. Save again to use yours instead."
    )


async def _posted(request: Request) -> Fields:
    async with request.form(max_files=1, max_fields=MAX_FIELDS, max_part_size=2 * MAX_SPEC_BYTES) as form:
        fields = Fields()
        for name, value in form.items():
            if not isinstance(value, UploadFile):
                fields[name] = value.strip()
            elif value.filename:
                # The name is only ever a label: the bytes stay in memory.
                fields.file = Upload(PureWindowsPath(value.filename).name[-120:], await value.read())
    return fields


async def _queried(request: Request) -> Fields:
    return Fields({name: value.strip() for name, value in request.query_params.items()})


Posted = Annotated[Fields, Depends(_posted)]
Queried = Annotated[Fields, Depends(_queried)]
