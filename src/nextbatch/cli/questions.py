"""What the commands ask in a terminal. Elsewhere they go on with their best guess, and say so."""

import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from nextbatch.cli.terminal import err, say
from nextbatch.digits import counted

if TYPE_CHECKING:
    from nextbatch.campaign import Receipt


def can_ask() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def choose(question: str, answers: Sequence[str], guess: str) -> Any:
    """One of the answers, or its first letters. Enter, or the end of the input, takes the guess."""
    say(question, "bold", err)
    while True:
        print(f"  {', '.join(answers)} [{guess}]: ", end="", file=sys.stderr, flush=True)
        typed = sys.stdin.readline().strip().lower()
        if not typed:
            return guess
        if len(fits := [answer for answer in answers if answer.startswith(typed)]) == 1:
            return fits[0]


def ask_about_blank_rows(tell: Callable[..., "Receipt"]) -> Any:
    """What the rows with no result are, if the table does not show it. None if there was no asking."""
    if not can_ask() or not (rows := tell(dry_run=True).blank_in_doubt):
        return None
    question = (
        f"There is no result in {counted(len(rows), 'row')}, from row {rows[0]} on. Are rows with no result "
        "under way (pending), made but not measured, or a list to choose from (candidates)?"
    )
    return choose(question, ["pending", "unmeasured", "candidates"], "unmeasured")
