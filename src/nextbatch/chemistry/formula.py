"""Chemical formulas as metallurgists write them.

General parsers read `(CoCrFeMnNi)98C2` as 98 of each metal, and refuse `Ti-6Al-4V`.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from nextbatch.chemistry.elements import is_element
from nextbatch.chemistry.units import SHARES, plain, spelled

_AMOUNT = r"\d+(?:[.,]\d+)?|\.\d+"
_DESIGNATION = re.compile(rf"([A-Z][a-z]?)((?:-(?:{_AMOUNT})[A-Z][a-z]?)+)")
_STATED_UNIT = re.compile(r"(.+?)\s*(?:\(([^()]*%)\)|\s([a-z. ]+%))")
_LONGEST = 400
_ABBREVIATION = re.compile(r"[A-Z]{2,}(s|\d{2,})?|[A-Z]\d+")
_MOLECULES_OF_ONE_ELEMENT = {"H2", "N2", "O2", "O3", "F2", "I2", "P4", "S8", "C60", "C70"}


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
    amounts = _designated(*designation.groups()) if designation else _subscripted(text, _tokens(()))
    if unknown := [symbol for symbol in amounts if not is_element(symbol)]:
        raise ValueError(f"'{unknown[0]}' is not an element")
    total = sum(amounts.values())
    if total <= 0 or min(amounts.values()) < 0:
        raise ValueError("its amounts do not add up")
    percent = {symbol: 100 * amount / total for symbol, amount in amounts.items() if amount}
    return Composition(percent, unit, bool(designation))


def count_atoms(formula: str, groups: Collection[str] = ()) -> dict[str, float]:
    """How many of each element one formula unit holds. Raises ValueError, with the cause, for other text.

    `groups` are names that stand for themselves, as an element does: FA in FAI.
    """
    text = re.sub(r"[\s_]", "", water_in_brackets(formula))
    if len(text) > _LONGEST:
        raise ValueError("it is too long")
    amounts = _subscripted(text, _tokens(tuple(groups)), may_be_shares=False)
    if unknown := [name for name in amounts if name not in groups and not is_element(name)]:
        raise ValueError(f"'{unknown[0]}' is not an element")
    if not any(amounts.values()):
        raise ValueError("it names no element")
    return dict(amounts)


def may_be_abbreviation(name: str) -> bool:
    """Whether a name that reads as a formula may mean something else, as PC, CNTs, PS80 and Y6 do."""
    return name not in _MOLECULES_OF_ONE_ELEMENT and bool(_ABBREVIATION.fullmatch(name))


def water_in_brackets(formula: str) -> str:
    """Or the hydrate CuSO4.5H2O would be read with 4.5 atoms of oxygen."""
    return re.sub(r"\s*[.·•*]\s*(\d*(?:\.\d+)?)\s*H2O$", r"(H2O)\1", plain(formula))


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


@lru_cache(maxsize=16)
def _tokens(groups: tuple[str, ...]) -> re.Pattern[str]:
    names = [f"{re.escape(group)}(?![a-z])" for group in sorted(groups, key=len, reverse=True)]
    symbol = "|".join([*names, "[A-Z][a-z]?"])
    return re.compile(rf"(?P<open>[(\[])|(?:(?P<close>[)\]])|(?P<symbol>{symbol}))(?P<amount>{_AMOUNT})?")


def _subscripted(text: str, tokens: re.Pattern[str], may_be_shares: bool = True) -> dict[str, float]:
    # For each bracket still open, its terms so far: what the term holds, and its subscript.
    levels: list[list[tuple[dict[str, float], float]]] = [[]]
    position = 0
    while position < len(text):
        token = tokens.match(text, position)
        if not token or (token["close"] and len(levels) == 1):
            raise ValueError(f"'{text[position:][:12]}' is not an element with its amount")
        if token["open"]:
            levels.append([])
        else:
            held = _combined(levels.pop(), may_be_shares) if token["close"] else {token["symbol"]: 1.0}
            levels[-1].append((held, _number(token["amount"])))
        position = token.end()
    if len(levels) > 1:
        raise ValueError("a bracket is not closed")
    return _combined(levels[0], may_be_shares)


def _combined(terms: list[tuple[dict[str, float], float]], may_be_shares: bool) -> dict[str, float]:
    """Subscripts that total 100 or 1 are shares of the whole; any others multiply their bracket."""
    outer = sum(subscript for _, subscript in terms)
    shares = may_be_shares and len(terms) > 1 and any(abs(outer / whole - 1) <= 0.01 for whole in (1, 100))
    amounts: dict[str, float] = defaultdict(float)
    for held, subscript in terms:
        size = (sum(held.values()) or 1) if shares else 1
        for symbol, amount in held.items():
            amounts[symbol] += amount * subscript / size
    return amounts
