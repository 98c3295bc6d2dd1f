"""What cells such as `>50`, `<1 ppm` and `1 - 5` say of a value: the interval that it lies in."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

from nextbatch.chemistry.units import SAME, conversion, plain
from nextbatch.sheets.values.cells import NUMBER, Quantity, as_text, parse

_FORMS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?:[>≥≧]=?|min\.?|over|above)\s*(?P<low>.+)",
        r"(?:[<≤≦]=?|max\.?|up to|under|below)\s*(?P<high>.+)",
        rf"(?P<low>{NUMBER})\s*\+",
        rf"(?P<high>{NUMBER})\s*max\.?",
        rf"(?P<low>{NUMBER})\s*(?:-|~|to|\.\.+)\s*(?P<high>.+)",
    )
]


class Bounds(NamedTuple):
    low: float = -math.inf
    high: float = math.inf

    def __str__(self) -> str:
        low, high = map(as_text, self)
        return (
            f"<{high}" if math.isinf(self.low) else f">{low}" if math.isinf(self.high) else f"{low} - {high}"
        )


def ends(text: str) -> dict[str, str]:
    """The `low` and `high` ends that a cell gives, each as the text of a quantity. Empty if it gives none."""
    match = next(filter(None, (form.fullmatch(plain(text)[:80]) for form in _FORMS)), None)
    if not match:
        return {}
    found = {side: re.sub(r"\s+\([^()]*\)$", "", end) for side, end in match.groupdict().items()}
    last = parse(found.get("high") or found["low"])
    if not isinstance(last, Quantity):
        return {}
    if len(found) == 2 and last.unit:  # The unit of "900-1200 ppm" belongs to both ends.
        found["low"] += f" {last.unit}"
    return found


def between(values: dict[str, float]) -> Bounds:
    return Bounds(*sorted(Bounds(**values)))


@lru_cache(maxsize=4096)
def bounds_of(text: str, unit: str | None) -> Bounds | None:
    """The interval of a stored cell, in `unit`, which is the spec's. An open end is infinite.

    None for text that gives no number, such as `<LOD`, or whose own unit cannot be converted.
    """
    values = {}
    for side, end in ends(text).items():
        quantity = parse(end)
        if not isinstance(quantity, Quantity):
            return None
        convert = conversion(quantity.unit, unit) if quantity.unit and unit else SAME
        if convert is None:
            return None
        values[side] = convert(next(iter(quantity.value.readings.values())))
    return between(values) if values else None
