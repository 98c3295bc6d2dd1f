"""Replicates that stand side by side, such as `YS 1`, `YS 2` and `YS 3`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from nextbatch.chemistry.units import plain
from nextbatch.sheets.layout.table import Column, column_of
from nextbatch.sheets.values.cells import folded

_WORD = r"rep(?:licate|eat)?|run|trial|test|sample|specimen|meas(?:urement)?|reading|no|r|n"
_NUMBERED = re.compile(
    rf"(?P<stem>.*?[^\d\s_.#(-])(?:[\s_.(-]+(?:{_WORD}))?[\s_.#(-]*(?P<number>\d\d?|(?<=[\s_.-])[a-f])\)?"
    r"(?P<rest>[\s_]*[(\[].*)?",
    re.IGNORECASE,
)


def numbered_groups(columns: Sequence[Column]) -> dict[str, list[Column]]:
    """By the name that they share, the columns that are numbered from 1, or from 2 after a plain one."""
    members: dict[str, dict[int, Column]] = defaultdict(dict)
    names: dict[str, str] = {}
    for column in columns:
        for name, number in _numbered(column):
            names.setdefault(folded(name), name)
            members[folded(name)].setdefault(number, column)
    groups = {}
    for key, by_number in members.items():
        first = [column for column in columns if key in map(folded, column.names)]
        first = [column for column in first if column not in by_number.values()][:1]
        ordered = [by_number[number] for number in sorted(by_number)]
        if min(by_number) == 2 or ordered[0].header.endswith(".1"):  # As pandas renames equal headers.
            ordered = [*first, *ordered] if first else []
        unbroken = min(by_number) in (1, 2) and len(by_number) == max(by_number) - min(by_number) + 1
        if unbroken and len(ordered) > 1:
            groups[names[key]] = ordered
    return groups


def _numbered(column: Column) -> list[tuple[str, int]]:
    """The name and number in a header, alone and after that of its group."""
    found = []
    for text in (column.header, *column.others[:1]):
        if match := _NUMBERED.fullmatch(plain(text)[:200]):
            mark = match["number"].lower()
            number = int(mark) if mark.isdigit() else ord(mark) - ord("a") + 1
            found.append((column_of(0, match["stem"]).names[-1], number))
    return found


def with_shared_unit(group: Sequence[Column]) -> list[Column]:
    """The group's columns, each with the unit that it states or else the one that the first states."""

    def stated(column: Column) -> str | None:
        match = _NUMBERED.fullmatch(plain(column.header)[:200])
        if not match or match["rest"]:
            return column.unit
        # In `YS (MPa) 2` the unit stands before the number, and in `YS (2)` the bracket is no unit.
        return column_of(0, match["stem"]).unit or (None if column.header.endswith(")") else column.unit)

    shared = next(filter(None, map(stated, group)), None)
    return [replace(column, unit=stated(column) or shared) for column in group]
