"""What one column holds, and the role that it is given."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Literal, get_args

import numpy as np

from nextbatch.sheets.layout.table import Column
from nextbatch.sheets.values.cells import Cell, as_text
from nextbatch.sheets.values.settings import label_key

Role = Literal["part", "setting", "result", "computed", "property", "context", "label", "ignored"]
ROLES = get_args(Role)

_MOST_DECIMALS = 12


@dataclass(eq=False)
class Profile:
    name: str  # As a spec can use it.
    header: str  # With its group, where that is needed to tell it from another.
    column: Column
    cells: list[Cell]
    numbers: np.ndarray | None  # NaN where a cell is no number; None for a column of text.
    unit: str | None = None
    place: int = 0  # Its column, counted from the side of the table on which the settings stand.
    measured_marks: bool = False  # It has what only results have: a deviation, a limit, a failure.
    replicate_of: "Profile | None" = None
    goal: str | None = None
    said: Role | None = None  # By the user.
    role: Role | None = None
    sure: bool = True
    why: str = ""

    def judge(self, role: Role, why: str, sure: bool = True) -> None:
        self.role, self.why, self.sure = role, why, bool(sure) or self.said is not None

    def may_be(self, *roles: Role) -> bool:
        """Whether it still has no role, and the user has not given it another than these."""
        return self.role is None and self.said in (None, *roles)

    @property
    def may_follow(self) -> bool:
        """Whether it may yet turn out to be computed from other columns."""
        open_to_doubt = not self.said and self.role in ("setting", "result") and not self.measured_marks
        return self.said == "computed" or (open_to_doubt and self.distinct > 2 and not self.replicate_of)

    @cached_property
    def blank(self) -> np.ndarray:
        """The rows with no value."""
        if self.numbers is None:
            return np.array([cell is None for cell in self.cells])
        return np.isnan(self.numbers)

    @cached_property
    def filled(self) -> float:
        return 1 - float(self.blank.mean())

    @property
    def values(self) -> np.ndarray:
        """Its numbers, which for a column of text are all NaN."""
        return np.full(len(self.cells), np.nan) if self.numbers is None else self.numbers

    @cached_property
    def known(self) -> np.ndarray:
        return self.values[np.isfinite(self.values)]

    @cached_property
    def texts(self) -> list[str | None]:
        """Each cell as a label, in the spelling that came first."""
        first: dict[str | float, str] = {}
        texts = {cell: as_text(cell) for cell in dict.fromkeys(self.cells) if cell is not None}
        spelled = {cell: first.setdefault(label_key(text), text) for cell, text in texts.items()}
        return [None if cell is None else spelled[cell] for cell in self.cells]

    @cached_property
    def labels(self) -> list[str]:
        """Each text once, the commonest first."""
        return [text for text, _ in Counter(self.texts).most_common() if text is not None]

    @cached_property
    def codes(self) -> np.ndarray:
        """A whole number for each row, equal where the cells are. A blank is a value of its own."""
        cells = np.array([text or "" for text in self.texts]) if self.numbers is None else self.numbers
        return np.unique(cells, return_inverse=True)[1]

    @cached_property
    def distinct(self) -> int:
        return len(self.labels if self.numbers is None else np.unique(self.known))

    @cached_property
    def decimals(self) -> np.ndarray:
        """For each row, how many decimals its number needs."""
        needed = np.full(len(self.cells), _MOST_DECIMALS)
        for count in reversed(range(_MOST_DECIMALS)):
            needed[np.isclose(self.values, self.values.round(count), rtol=1e-11, atol=0)] = count
        return needed

    @cached_property
    def resolution(self) -> float:
        """The last digit to which its numbers are usually written."""
        needed = self.decimals[~self.blank & (self.values != 0)]
        return 10.0 ** -int(np.quantile(needed, 0.75, method="higher")) if len(needed) else 1.0


def groups_of(profiles: list[Profile]) -> np.ndarray:
    """A whole number for each row, equal for the rows that agree in all of these columns."""
    return reduce(refined, profiles[1:], profiles[0].codes)


def refined(groups: np.ndarray, profile: Profile) -> np.ndarray:
    """Groups of rows, split wherever this column differs."""
    return np.unique(groups * (profile.codes.max() + 1) + profile.codes, return_inverse=True)[1]


def follows(profile: Profile, groups: np.ndarray) -> bool:
    """Whether a column has one value within each group of rows, but for blanks and a few slips."""
    rows = ~profile.blank if profile.filled > 0.5 else slice(None)
    groups, codes = groups[rows], profile.codes[rows]
    pairs, counts = np.unique(groups * (profile.codes.max() + 1) + codes, return_counts=True)
    usual = np.zeros(groups.max() + 1, int)
    np.maximum.at(usual, pairs // (profile.codes.max() + 1), counts)
    # It must be told against the rows that could differ at all.
    telling = len(groups) - max(np.count_nonzero(usual), np.bincount(codes).max())
    return bool(len(groups) - usual.sum() <= 0.07 * telling)
