"""Columns that follow from others: sums, products and ratios that hold to the last digit written.

All are found by one test, an exact linear fit: of the values, of their logarithms, or of a numerator over the
column. The fit is then pruned to the columns that it needs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nextbatch.digits import exact, rounded
from nextbatch.sheets.drafting.profile import Profile

_ROWS, _COLUMNS = 300, 40
_BY_CHANCE = 1e-4
_SLIPS = 0.03  # The share of rows that may be mistyped.


class Relation(NamedTuple):
    subject: Profile
    expression: str
    inputs: list[Profile]
    plain: bool  # A sum, product or ratio, with no fitted number in it.


class _Fit(NamedTuple):
    terms: dict[Profile, float]
    constant: float


def share_of(column: Profile, others: Sequence[Profile]) -> Relation | None:
    """One column over the sum of several."""
    for top in others:
        with np.errstate(all="ignore"):
            bottom = top.values / column.values
            doubt = np.abs(bottom * column.resolution / 2 / column.values)
        fit = _exact_fit(bottom, doubt, others, logarithms=False)
        if fit and len(fit.terms) > 1 and not fit.constant and len(sizes := set(fit.terms.values())) == 1:
            factor = rounded(1 / sizes.pop(), 4)
            text = f"{_times(factor, top.name)} / ({' + '.join(each.name for each in fit.terms)})"
            return Relation(column, text, list(dict.fromkeys([top, *fit.terms])), factor in (1, 100))
    return None


def sum_of(column: Profile, others: Sequence[Profile]) -> Relation | None:
    """A linear relation with this column in it, solved for the total if it has one."""
    if not (
        fit := _exact_fit(column.values, np.full(len(column.cells), column.resolution / 2), others, False)
    ):
        return None
    terms, plain = fit.terms, not fit.constant and {abs(size) for size in fit.terms.values()} == {1}
    added = [each for each in terms if terms[each] > 0]
    if plain and len(added) == 1 < len(terms) and added[0].may_follow and not column.said:
        addends = sorted({column, *terms} - {added[0]}, key=lambda each: each.column.index)
        column, terms = added[0], dict.fromkeys(addends, 1.0)
    texts = [exact(fit.constant)] * bool(fit.constant) + [
        _times(size, each.name) for each, size in terms.items()
    ]
    return Relation(column, " + ".join(texts).replace("+ -", "- "), list(terms), plain)


def factors_of(column: Profile, others: Sequence[Profile]) -> list[Profile]:
    relation = product_of(column, [each for each in others if each is not column])
    return relation.inputs if relation else []


def product_of(column: Profile, others: Sequence[Profile]) -> Relation | None:
    rows = column.values > 0
    if rows.sum() < 5 or (column.values < 0).any():
        return None
    positive = [each for each in others if (each.values[rows] > 0).mean() > 0.9]
    sizes = np.where(rows, column.values, np.nan)
    fit = _exact_fit(np.log(sizes), column.resolution / 2 / sizes, positive, logarithms=True)
    if not fit or any(power not in (-3, -2, -1, 1, 2, 3) for power in fit.terms.values()):
        return None

    def powered(each: Profile) -> str:
        return each.name if abs(fit.terms[each]) == 1 else f"{each.name} ** {abs(fit.terms[each]):.0f}"

    above = [powered(each) for each, power in fit.terms.items() if power > 0]
    below = [powered(each) for each, power in fit.terms.items() if power < 0]
    factor = fit.constant
    top = _times(factor, " * ".join(above)) if above else exact(factor)
    return Relation(
        column, " / ".join([top, *below]), list(fit.terms), np.log10(factor) % 1 == 0 and len(fit.terms) > 1
    )


def _times(factor: float, name: str) -> str:
    return name if factor == 1 else f"-{name}" if factor == -1 else f"{exact(factor)} * {name}"


def _exact_fit(
    target: np.ndarray, doubt: np.ndarray, others: Sequence[Profile], logarithms: bool
) -> _Fit | None:
    """`doubt` is how far rounding may have moved each value. With `logarithms`, the constant is a factor."""
    rows = np.flatnonzero(np.isfinite(target) & np.isfinite(doubt))
    rows = rows[:: len(rows) // _ROWS + 1]
    others = [each for each in others if each.blank[rows].sum() <= 0.1 * len(rows)][
        : min(_COLUMNS, max(0, len(rows) - 3))
    ]
    if not others:
        return None
    inputs = np.column_stack([each.values[rows] for each in others])
    halves = np.array([each.resolution / 2 for each in others]) * np.ones_like(inputs)
    if logarithms:
        inputs = np.where(inputs > 0, inputs, np.nan)
        inputs, halves = np.log(inputs), halves / inputs
    whole = np.isfinite(inputs).all(axis=1)
    ones = np.ones((whole.sum(), 1))
    system = _System(
        np.hstack([inputs[whole], ones]),
        np.hstack([halves[whole], 0 * ones]),
        target[rows][whole],
        doubt[rows][whole],
    )
    if not system.holds_but_for_slips() or (sizes := system.simplest(logarithms)) is None:
        return None
    terms = {each: float(size) for each, size in zip(others, sizes, strict=False) if size}
    return _Fit(terms, rounded(np.exp(sizes[-1]), 9) if logarithms else float(sizes[-1])) if terms else None


class _System:
    """target = inputs @ sizes, where the last input is 1. `halves` is the rounding of each input."""

    def __init__(self, inputs: np.ndarray, halves: np.ndarray, target: np.ndarray, doubt: np.ndarray) -> None:
        self.inputs, self.halves, self.target, self.doubt = inputs, halves, target, doubt

    def solve(self, used: np.ndarray) -> np.ndarray:
        sizes, scales = np.zeros(len(used)), np.abs(self.inputs[:, used]).max(axis=0) + 1e-300
        weights = 1 / np.maximum(self.doubt, 1e-7 * self.target.std())
        weighted = self.inputs[:, used] / scales * weights[:, None]
        sizes[used] = np.linalg.lstsq(weighted, self.target * weights, rcond=1e-10)[0] / scales
        return sizes

    def tolerance(self, sizes: np.ndarray) -> np.ndarray:
        spread = self.target.std()
        return 1.5 * self.doubt + np.minimum(self.halves @ np.abs(sizes), 0.02 * spread) + 1e-6 * spread

    def fits(self, sizes: np.ndarray) -> bool:
        return bool((np.abs(self.inputs @ sizes - self.target) <= self.tolerance(sizes)).all())

    def holds_but_for_slips(self) -> bool:
        """Whether it fits, if need be without its worst few rows. Those are then taken out."""
        every = np.ones(self.inputs.shape[1], bool)
        if len(np.unique(self.target)) < 3:
            return False
        if not self.fits(sizes := self.solve(every)) and len(self.target) >= len(every) + 8:
            # A mistyped input draws the fit to itself, so each miss is that of a fit without its row.
            leverage = (np.linalg.qr(self.inputs)[0] ** 2).sum(axis=1)
            misses = np.abs(self.inputs @ sizes - self.target) / np.sqrt(np.maximum(1 - leverage, 1e-9))
            kept = np.argsort(misses)[: -max(1, int(_SLIPS * len(misses)))]
            self.inputs, self.halves, self.target, self.doubt = (
                each[kept] for each in (self.inputs, self.halves, self.target, self.doubt)
            )
            return len(np.unique(self.target)) >= 3 and self.fits(self.solve(every))
        return self.fits(sizes)

    def simplest(self, logarithms: bool) -> np.ndarray | None:
        """The sizes with the fewest inputs and digits, if a fit so close is too unlikely to be chance."""
        used = np.ones(self.inputs.shape[1], bool)
        recipes, rank = len(np.unique(self.inputs, axis=0)), np.linalg.matrix_rank(self.inputs)
        for position in reversed(range(len(used))):
            used[position] = False
            used[position] = not (used.any() and self.fits(self.solve(used)))
        sizes = self.solve(used)
        misses = np.abs(self.inputs @ sizes - self.target).max()
        closeness = min(1.0, misses / self.target.std() + 1e-6)
        if (
            recipes - rank < 2
            or closeness ** (recipes - rank) > _BY_CHANCE
            or closeness > 0.25
            or len(np.unique(self.target)) <= used.sum()
        ):
            return None
        for digits in range(1, 8):
            short = np.rint(sizes) if logarithms else np.array([rounded(size, digits) for size in sizes])
            short[-1] = 0
            rest = np.median(self.target - self.inputs @ short) if used[-1] else 0.0
            short[-1] = (
                np.log(rounded(np.exp(np.clip(rest, -99, 99)), digits))
                if logarithms
                else rounded(rest, digits)
            )
            if self.fits(short):
                # Fitted numbers can bend to a few coarse values, so they must fit more, and more closely.
                bent = not logarithms and len({*np.abs(short[short != 0])}) > 1
                return (
                    None
                    if bent and (closeness > 0.05 or len(np.unique(self.target)) < used.sum() + 3)
                    else short
                )
        return None
