"""Numbers and lists as people read them, in the terminal and on a page."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")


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


def rounded(value: float, digits: int = 3) -> float:
    return float(f"{value:.{digits}g}") + 0.0


def number(value: float, digits: int = 3) -> str:
    """With this many digits, but 1234 stays 1234."""
    return (
        f"{value:.0f}" if 10**digits <= abs(value) < 1e6 else f"{rounded(value, digits):.{max(digits, 6)}g}"
    )


def digits_to_show(value: float, doubt: float) -> int:
    """Enough that a change of `doubt` shows: 3.0012 is not 3.00 where results differ by 0.001."""
    return next((digits for digits in range(3, 10) if abs(value) <= abs(doubt) * 10 ** (digits - 2)), 6)


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def listed(items: Iterable[str], last: str = "and") -> str:
    *others, final = items
    return f"{', '.join(others)} {last} {final}" if others else final


def evenly(items: Sequence[Item], most: int) -> list[Item]:
    """A few, from the first to the last."""
    shown = min(len(items), most)
    return [items[step * (len(items) - 1) // max(shown - 1, 1)] for step in range(shown)]
