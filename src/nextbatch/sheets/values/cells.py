"""What one cell says: a number, a number with its noise or unit, or something that must stay text."""

import math
import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple

from nextbatch.chemistry.units import is_unit, plain
from nextbatch.sheets.records import Kind, Unread

# A cell once cleaned: blank, a finite number, or text that is not empty.
Cell = float | str | None

_DIGITS = r"(?:\d{1,3}(?:'\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*\.?|[.,]\d+)"
_POWER = r"(?:[eE]|\s*[x×*·]\s*10\s*(?:\^|(?=-)))([+-]?\d+)"
NUMBER = rf"[+-]?{_DIGITS}(?:{_POWER.replace('([', '(?:[')})?"
_QUANTITY = re.compile(
    rf"(?P<value>{NUMBER})\s*(?P<early>[^\d\s±+(][^±+]*?)??"
    rf"(?:\s*\(?(?:±|\+/?-)\s*(?P<noise>{NUMBER})\s*(?P<late>[^\d\s)][^)]*)?\)?)?"
)
# Spaces between thousands. "950 960" may be two readings, so an ordinary space counts only after one digit.
_THOUSANDS_SPACE = re.compile(r"(?:(?<=\d)[\xa0\u2009\u202f]|(?<![\d.,]\d)(?<=\d) )(?=\d{3}(?!\d))")
_WRITTEN_WITH = {
    ".": re.compile(r"(?:[1-9]\d{0,2}(?:,\d{3})+|\d*)(?:\.\d*)?"),
    ",": re.compile(r"(?:[1-9]\d{0,2}(?:\.\d{3})+|\d*)(?:,\d*)?"),
}
_KINDS: dict[Kind, str] = {
    "text": r"\d{4}-\d\d-\d\d.*",  # A date, which would pass for a range.
    "failed": r"fail(ed|ure)?\b.*",
    "missing": r"[-?/.]+|nan|n[./]?\s?[adm]\.?|null|none|nil|tb[ad]|pending|missing|unknown|not \w+",
    "error": r"#\S+|err:\d+|[+-]?(inf(inity)?|∞)",
    "bound": rf"([<>≤≥≦≧]=?|(max|min|up to|over|above|under|below)\.?)\s*{NUMBER}.*"
    rf"|{NUMBER}\s*(\+|max\.?)|tr(ace)?\.?|<\s*[a-z]+|bdl",
    "range": rf"{NUMBER}\s*(-|~|to|\.\.+)\s*{NUMBER}.*",
    "approximate": rf"([~≈∼]|(ca|approx|about|around)\.?)\s*{NUMBER}.*",
}
_KIND_PATTERNS = {kind: re.compile(pattern, re.IGNORECASE | re.DOTALL) for kind, pattern in _KINDS.items()}
_BALANCE = re.compile(r"bal(ance)?\.?|rem(ainder)?\.?|rest|base|余量?", re.IGNORECASE)
_LONGEST_NUMBER = 80


class Written(NamedTuple):
    """A number as it was typed. Whether 1,234 is more than a thousand depends on the rest of the table."""

    readings: dict[str, float]  # By decimal mark: "." and ",", as far as each makes sense.

    @property
    def ambiguous(self) -> bool:
        return len(set(self.readings.values())) > 1


class Quantity(NamedTuple):
    value: Written
    noise: Written | None = None
    unit: str | None = None
    relative: bool = False  # The noise alone carries a percent sign.


def clean(raw: Any) -> Cell:
    """A cell from any source. Dates and truth values become text, so neither is ever taken for a number."""
    if isinstance(raw, str):
        text = raw.strip() if raw.isascii() else unicodedata.normalize("NFC", raw).strip()
        return text.replace("\x00", "") or None
    if isinstance(raw, float) or (isinstance(raw, Real | Decimal) and not isinstance(raw, bool)):
        try:
            number = float(raw)
        except OverflowError:
            return "inf"
        return number if math.isfinite(number) else None if math.isnan(number) else "inf"
    if getattr(raw, "size", None) == 1 and hasattr(raw, "item"):  # As a simulator may return its result.
        return clean(raw.item())
    return None if raw is None or str(raw) in ("<NA>", "NaT") else str(raw)


def as_text(cell: float | str) -> str:
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")


@lru_cache(maxsize=4096)
def folded(text: str) -> str:
    """Text without what people do not mean as a difference: case, spaces and underscores."""
    return re.sub(r"[\s_]+", "", plain(text).casefold())


def is_balance(cell: Cell) -> bool:
    return isinstance(cell, str) and bool(_BALANCE.fullmatch(cell))


def is_nothing(text: str) -> bool:
    """Whether a cell says that an ingredient is absent."""
    return not text.strip("-–—") or text.casefold() in ("none", "nil")


def is_gap(cell: Cell) -> bool:
    """Blank, or text such as `n/a`."""
    return cell is None or (
        isinstance(cell, str) and isinstance(read := parse(cell), Unread) and read.kind == "missing"
    )


def is_number(cell: Cell) -> bool:
    return isinstance(cell, float) or (cell is not None and isinstance(parse(cell), Quantity))


def is_words(cell: Cell) -> bool:
    """Text that says nothing about a quantity, as a name or a remark does."""
    return isinstance(cell, str) and isinstance(read := parse(cell), Unread) and read.kind == "text"


@lru_cache(maxsize=65536)
def parse(text: str) -> Quantity | Unread:
    simple = plain(_THOUSANDS_SPACE.sub("'", text)).removeprefix("'")
    if len(simple) <= _LONGEST_NUMBER and (quantity := _quantity(re.sub(r"^10(?=\^)", "1×10", simple))):
        return quantity
    kinds = (kind for kind, pattern in _KIND_PATTERNS.items() if pattern.fullmatch(simple[:_LONGEST_NUMBER]))
    return Unread(text, next(kinds, "text"))


def _quantity(text: str) -> Quantity | None:
    if not (match := _QUANTITY.fullmatch(text)):
        return None
    early, late = (match[name].strip() if match[name] else None for name in ("early", "late"))
    value, noise = _written(match["value"]), _written(match["noise"]) if match["noise"] else None
    if not value.readings or (noise and (not noise.readings or min(noise.readings.values()) < 0)):
        return None
    if not all(is_unit(unit) for unit in (early, late) if unit):
        return None
    relative = late == "%" and early != "%"
    if early and late and early != late and not relative:
        return None
    return Quantity(value, noise, early if relative else early or late, relative)


def _written(text: str) -> Written:
    digits, *power = re.split(_POWER, text.lstrip("+-").replace("'", ""))
    sign, exponent = "-" if text.startswith("-") else "", power[0] if power else "0"
    readings = {}
    for mark, other in (".,", ",."):
        if _WRITTEN_WITH[mark].fullmatch(digits) and not (other in digits and (power or "'" in text)):
            number = float(f"{sign}{digits.replace(other, '').replace(mark, '.')}e{exponent}")
            if math.isfinite(number):
                readings[mark] = number
    return Written(readings)
