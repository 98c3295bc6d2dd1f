"""Numbers as people read them, in the terminal and on a page."""

import math
from typing import Any


def exact(value: Any) -> str:
    """A cell with every digit that it has."""
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if abs(value) >= 1e7:
        from decimal import Decimal

        return min(repr(value).removesuffix(".0"), f"{Decimal(repr(value)).normalize():e}", key=len)
    return repr(value).removesuffix(".0")


def estimate(mean: float | None, sd: float | None) -> str:
    """`mean ± sd`, with no more digits than the deviation warrants."""
    if mean is None or not sd:
        return "" if mean is None else f"{mean:.4g}"
    places = 1 - math.floor(math.log10(sd))
    if -4 <= places <= 6:
        return f"{round(mean, places) + 0:.{max(places, 0)}f} ± {round(sd, places):.{max(places, 0)}f}"
    return f"{mean:.3g} ± {sd:.2g}"


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"
