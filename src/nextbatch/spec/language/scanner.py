"""Moves through the text of an expression, and words faults so that they point at their place."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from nextbatch.errors import InputError

_BLANK = re.compile(r"(?:\s|#.*)*")
_OPERATOR = re.compile(
    r"\*\*|[<>=!]=|<>|[-+*/<>()\[\],^≤≥≠−–×·÷]|(?:not\s+in|if|then|and|or|not|in)(?!\w)", re.IGNORECASE
)
# As word processors and spreadsheets write them.
_AS_TYPED = {"≤": "<=", "≥": ">=", "≠": "!=", "<>": "!=", "−": "-", "–": "-"}
_AS_TYPED |= {"×": "*", "·": "*", "÷": "/", "^": "**"}
# What was most likely meant by what cannot be read.
_SLIPS = {
    r"=[<>]": "Write <= or >=.",
    r"=": "Write == for equality.",
    r"&": "Write and.",
    r"\|": "Write or.",
    r"%": "Leave units out: numbers are in those of the spec.",
    r",\d": "A number takes a decimal point, not a comma.",
    r"['\"‘’“”„](?!.*['\"‘’“”])": "The quotation mark is not closed.",
    r"else\b": "Write a second rule, which starts with `if not`.",
    r"(?i)if\b": "Put brackets around `if … then`.",
    r"(?<=\d)[^\W\d]|(?<=\d )[^\W\d]|\(": "Write * between factors, and leave units out.",
}
_SHOWN = 45  # Characters on each side of a fault.


class Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = self.end = 0  # Where the next thing starts, and where the last one ended.
        self.move_to(0)

    def move_to(self, end: int) -> None:
        blank = _BLANK.match(self.text, end)
        self.at, self.end = blank.end() if blank else end, end

    def look(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.text, self.at)

    def sees_operator(self) -> bool:
        return bool(self.look(_OPERATOR))

    def take(self, *operators: str) -> str | None:
        """Pass the next operator, if it is one of these."""
        if not (found := self.look(_OPERATOR)):
            return None
        operator = _AS_TYPED.get(found[0]) or " ".join(found[0].lower().split())
        if operator not in operators:
            return None
        self.move_to(found.end())
        return operator

    def expect(self, operator: str) -> None:
        if not self.take(operator):
            raise self.unexpected(f"'{operator}'")

    def unexpected(self, wanted: str) -> InputError:
        if self.at == len(self.text):
            return self.fault(f"it ends where {wanted} is due.", self.at, self.at + 1)
        hint = next((f" {hint}" for slip, hint in _SLIPS.items() if self.look(re.compile(slip))), "")
        word = self.look(re.compile(r"\w+"))
        end = word.end() if word else self.at + 1
        return self.fault(f"this cannot be read, as {wanted} is due.{hint}", self.at, end)

    def fault(self, cause: str, start: int, end: int) -> InputError:
        """The cause, then the text with marks under the place."""
        first = max(start - _SHOWN, 0)
        end = min(end, start + _SHOWN)
        before, after = "…" * (first > 0), "…" * (end + _SHOWN < len(self.text))
        shown = "".join(each if each.isprintable() else " " for each in self.text[first : end + _SHOWN])
        marks = " " * (len(before) + start - first) + "^" * max(end - start, 1)
        return InputError(f"at character {start + 1}, {cause}\n  {before}{shown}{after}\n  {marks}")

    @contextmanager
    def blaming(self, start: int, end: int) -> Iterator[None]:
        """Give a fault that knows no place this one."""
        try:
            yield
        except InputError as error:
            raise self.fault(str(error), start, end) from None
