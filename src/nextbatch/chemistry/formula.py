"""Chemical formulas as metallurgists write them.

General parsers read `(CoCrFeMnNi)98C2` as 98 of each metal, and refuse `Ti-6Al-4V`.
"""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from nextbatch.chemistry.elements import is_element
from nextbatch.chemistry.units import SHARES, plain, spelled

_AMOUNT = r"\d+(?:[.,]\d+)?|\.\d+"
_TOKEN = re.compile(rf"(?P<open>[(\[])|(?:(?P<close>[)\]])|(?P<symbol>[A-Z][a-z]?))(?P<amount>{_AMOUNT})?")
_DESIGNATION = re.compile(rf"([A-Z][a-z]?)((?:-(?:{_AMOUNT})[A-Z][a-z]?)+)")
_STATED_UNIT = re.compile(r"(.+?)\s*(?:\(([^()]*%)\)|\s([a-z. ]+%))")
_LONGEST = 400


class Composition(NamedTuple):
    percent: dict[str, float]
    unit: str | None  # Where the text itself says at% or wt%.
    designation: bool  # Written like Ti-6Al-4V, which is by weight in some fields and by atoms in others.


@lru_cache(maxsize=4096)
def parse_formula(text: str) -> Composition:
    """Raises ValueError, with the cause, for text that is not a formula."""
    text, unit = plain(text), None
    if len(text) > _LONGEST:
        raise ValueError("it is too long")
    if (stated := _STATED_UNIT.fullmatch(text)) and spelled(stated[2] or stated[3]) in SHARES:
        text, unit = stated[1], SHARES[spelled(stated[2] or stated[3])][0]
    text = re.sub(r"[\s_{}]", "", text)
    designation = _DESIGNATION.fullmatch(text)
    amounts = _designated(*designation.groups()) if designation else _subscripted(text)
    if unknown := [symbol for symbol in amounts if not is_element(symbol)]:
        raise ValueError(f"'{unknown[0]}' is not an element")
    total = sum(amounts.values())
    if total <= 0 or min(amounts.values()) < 0:
        raise ValueError("its amounts do not add up")
    percent = {symbol: 100 * amount / total for symbol, amount in amounts.items() if amount}
    return Composition(percent, unit, bool(designation))


def is_formula(text: str) -> bool:
    try:
        return bool(parse_formula(text))
    except ValueError:
        return False


def _number(amount: str | None) -> float:
    return float(amount.replace(",", ".")) if amount else 1.0


def _designated(base: str, additions: str) -> dict[str, float]:
    amounts = {symbol: _number(amount) for amount, symbol in re.findall(r"-([\d.,]+)([A-Za-z]+)", additions)}
    return {base: 100 - sum(amounts.values())} | amounts


def _subscripted(text: str) -> dict[str, float]:
    # For each bracket still open, its terms so far: what the term holds, and its subscript.
    levels: list[list[tuple[dict[str, float], float]]] = [[]]
    position = 0
    while position < len(text):
        token = _TOKEN.match(text, position)
        if not token or (token["close"] and len(levels) == 1):
            raise ValueError(f"'{text[position:][:12]}' is not an element with its amount")
        if token["open"]:
            levels.append([])
        else:
            held = _combined(levels.pop()) if token["close"] else {token["symbol"]: 1.0}
            levels[-1].append((held, _number(token["amount"])))
        position = token.end()
    if len(levels) > 1:
        raise ValueError("a bracket is not closed")
    return _combined(levels[0])


def _combined(terms: list[tuple[dict[str, float], float]]) -> dict[str, float]:
    """Subscripts that total 100 or 1 are shares of the whole; any others multiply their bracket."""
    outer = sum(subscript for _, subscript in terms)
    shares = len(terms) > 1 and any(abs(outer / whole - 1) <= 0.01 for whole in (1, 100))
    amounts: dict[str, float] = defaultdict(float)
    for held, subscript in terms:
        size = (sum(held.values()) or 1) if shares else 1
        for symbol, amount in held.items():
            amounts[symbol] += amount * subscript / size
    return amounts
