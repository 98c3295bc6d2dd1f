"""Amounts and chances as they stand in a sentence."""

from nextbatch.digits import number
from nextbatch.spec.schema import Spec


def amount(spec: Spec, name: str, value: float, digits: int = 3) -> str:
    unit = spec.units[name]
    return number(value, digits) + (f" {unit}" if unit and unit != "fraction" else "")


def chance(share: float) -> str:
    """No finer than such an estimate can be."""
    if not 0.025 < share < 0.975:
        return "under 3 %" if share < 0.5 else "over 97 %"
    return f"about {5 * round(20 * share)} %"
