"""Numbers and lists as they stand in a sentence."""

from collections.abc import Iterable

from nextbatch.space.spec import Spec


def rounded(value: float, digits: int = 3) -> float:
    return float(f"{value:.{digits}g}") + 0.0


def number(value: float, digits: int = 3) -> str:
    """With this many digits, but 1234 stays 1234."""
    return (
        f"{value:.0f}" if 10**digits <= abs(value) < 1e6 else f"{rounded(value, digits):.{max(digits, 6)}g}"
    )


def amount(spec: Spec, name: str, value: float, digits: int = 3) -> str:
    unit = spec.units[name]
    return number(value, digits) + (f" {unit}" if unit and unit != "fraction" else "")


def digits_to_show(value: float, doubt: float) -> int:
    """Enough that a change of `doubt` shows: 3.0012 is not 3.00 where results differ by 0.001."""
    return next((digits for digits in range(3, 10) if abs(value) <= abs(doubt) * 10 ** (digits - 2)), 6)


def listed(items: Iterable[str], last: str = "and") -> str:
    *others, final = items
    return f"{', '.join(others)} {last} {final}" if others else final


def chance(share: float) -> str:
    """No finer than such an estimate can be."""
    if not 0.025 < share < 0.975:
        return "under 3 %" if share < 0.5 else "over 97 %"
    return f"about {5 * round(20 * share)} %"


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
