"""The options with which `draft` and `suggest` take the user's word on a table's columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from nextbatch.cli.questions import can_ask, choose
from nextbatch.cli.terminal import note, quote
from nextbatch.errors import InputError

if TYPE_CHECKING:
    from nextbatch.sheets import Draft, DraftedColumn

Max = Annotated[list[str] | None, Option("--max", metavar="NAME", help="A column of results to raise.")]
Min = Annotated[list[str] | None, Option("--min", metavar="NAME", help="A column of results to lower.")]
Result = Annotated[list[str] | None, Option(metavar="NAME", help="A column that was measured, not set.")]
Setting = Annotated[list[str] | None, Option(metavar="NAME", help="A column that you set.")]
Ignore = Annotated[list[str] | None, Option(metavar="NAME", help="A column to leave out.")]

_OPTIONS = {"setting": "--setting", "result": "--result", "ignored": "--ignore"}
_MOST_QUESTIONS = 12
_HEADINGS = {
    "part": "Mixed",
    "setting": "Varied",
    "context": "Held",
    "computed": "Computed",
    "property": "Properties",
    "result": "Results",
    "label": "Names and records",
    "ignored": "Not used",
}


@dataclass
class Said:
    """What the user has said of the columns."""

    goals: dict[str, str]
    roles: dict[str, Any]

    @classmethod
    def of(cls, *lists: list[str] | None) -> "Said":
        """From the values of --max, --min, --setting, --result and --ignore."""
        return cls(_by_name(("max", "min"), lists[:2]), _by_name(list(_OPTIONS), lists[2:]))


def _by_name(words: Sequence[str], lists: Sequence[list[str] | None]) -> dict[str, str]:
    said: dict[str, str] = {}
    for word, names in zip(words, lists, strict=True):
        for name in names or ():
            if said.setdefault(name, word) != word:
                raise InputError(f"'{name}' cannot be both {said[name]} and {word}.")
    return said


def settled_draft(table: Path, said: Said, ask: bool, **reading: Any) -> "Draft":
    """Drafts, and says what was assumed. In a terminal it asks first, and an answer may settle others."""
    from nextbatch.sheets import draft

    roles, asked = dict(said.roles), set[str]()
    while True:
        drafted = draft(table, goals=said.goals, roles=roles, **reading)
        unsure = [each for each in drafted.columns if not each.sure and each.name not in asked]
        if not (ask and can_ask() and unsure) or len(asked) == _MOST_QUESTIONS:
            break
        column = unsure[0]
        asked.add(column.name)
        question = f"What is {_called(column)} ({', '.join(column.samples)})? {_guess(column)}"
        answer = choose(question, list(dict.fromkeys([column.role, *_OPTIONS])), column.role)
        if answer in _OPTIONS:
            roles[column.name] = answer
    note(*drafted.notes, *_summary(drafted), *map(_doubt, unsure))
    if answers := [f"{_OPTIONS[role]} {quote(name)}" for name, role in roles.items() if name in asked]:
        note(f"To say the same next time, add: {' '.join(answers)}")
    return drafted


def _summary(drafted: "Draft") -> list[str]:
    headers = {
        heading: [each.header or each.name for each in drafted.columns if each.role == role]
        for role, heading in _HEADINGS.items()
    }
    return [f"{heading}: {'; '.join(names)}" for heading, names in headers.items() if names]


def _called(column: "DraftedColumn") -> str:
    return quote(" ".join(column.header.split()) or column.name)


def _guess(column: "DraftedColumn") -> str:
    taken = {"ignored": "left out", "context": "held fixed"}.get(column.role, f"taken for a {column.role}")
    return f"It is {taken}, as {column.why}."


def _doubt(column: "DraftedColumn") -> str:
    options = " or ".join(f"{option} {_called(column)}" for option in _OPTIONS.values())
    return f"Unsure of {_called(column)}. {_guess(column)} Settle it with {options}."
