"""The error that bad input raises, and help in wording it."""

import math
from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral, Real


class InputError(ValueError):
    """Something that the user gave cannot be used. The message names the place and the cause."""


def check_amount(name: str, amount: object) -> None:
    if isinstance(amount, bool) or not isinstance(amount, Real) or not 0 < float(amount) < math.inf:
        raise InputError(f"{name} is a number above 0, not {amount!r:.80}.")


def check_count(name: str, count: object, least: int = 1) -> None:
    if not isinstance(count, Integral) or int(count) < least:
        raise InputError(f"{name} is a whole number from 1 up, not {count}.")


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message about an unknown word: the nearest known one, or the choice."""
    by_folded = {name.casefold(): name for name in known}
    if close := get_close_matches(word.casefold(), by_folded, n=1):
        return f" Did you mean '{by_folded[close[0]]}'?"
    return f" Choose from: {', '.join(list(by_folded.values())[:30])}." if by_folded else ""
