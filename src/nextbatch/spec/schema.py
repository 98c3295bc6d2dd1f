"""The spec: what may be made and what is wanted."""

from typing import Self
from zlib import crc32

from pydantic import model_validator

from nextbatch.spec.checks import check_whole
from nextbatch.spec.sections import Sections

Value = float | str
Design = dict[str, Value]


class Spec(Sections):
    @model_validator(mode="after")
    def _consistent(self) -> Self:
        check_whole(self)
        return self


def label_code(label: Value) -> float:
    """The number that stands for a category's label, whether or not the spec lists it."""
    return float(crc32(str(label).encode()))
