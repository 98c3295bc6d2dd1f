"""Reads a value that was typed by itself. In a table, the other cells would settle its decimal mark."""

import re
from typing import Any

from nextbatch.digits import exact
from nextbatch.errors import InputError
from nextbatch.sheets.values.cells import Quantity, parse

_DIGITS = re.compile(r"[.,]?\d(?:[\d.,]*\d)?")


def alone(cell: Any) -> Any:
    """The cell with each number spelt so that it has one reading: `31,5` is 31.5, and `12.345` is small."""
    if not isinstance(cell, str):
        return cell
    if not isinstance(read := parse(cell.strip()), Quantity) and read.kind not in ("bound", "range"):
        return cell

    def spelt(digits: re.Match[str]) -> str:
        text, number = digits[0], parse(digits[0])
        if not isinstance(number, Quantity):
            return text
        if "," in text and number.value.ambiguous:
            raise InputError(f"'{text}' can be read two ways. Type it without a comma.")
        if "," in text or text.count(".") > 1:
            text = exact(next(iter(number.value.readings.values())))
        return f"{text}0" if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text) else text

    return _DIGITS.sub(spelt, cell)
