"""The signs, in one column's numbers alone, that somebody chose them."""

import math
from typing import NamedTuple

import numpy as np

from nextbatch.sheets.drafting.profile import Profile

LEVELLED = 0.75  # Below this `variety`, values recur too often to have been measured.


class Clue(NamedTuple):
    weight: float  # A log likelihood ratio, positive for "chosen" and negative for "measured".
    why: str


def variety(values: np.ndarray, profile: Profile) -> float:
    """How many distinct values there are, over how many measurements of as many digits would give."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) > 5:  # Results pile up at an end too, such as a yield of 0.
        kept = slice(1, None) if counts[0] >= counts[-1] else slice(-1)
        distinct, counts = distinct[kept], counts[kept]
    digit = 10.0 ** -np.ceil(np.median(profile.decimals[~profile.blank & (profile.values != 0)]))
    # The density near each value, in rows for each number that can be written.
    positions, rows = np.arange(len(distinct)), np.append(0, counts.cumsum())
    first, last = np.maximum(positions - 3, 0), np.minimum(positions + 3, len(distinct) - 1)
    density = (rows[last + 1] - rows[first]) / ((distinct[last] - distinct[first]) / digit + 1)
    expected = (counts * -np.expm1(-density) / density).sum()
    return min(1.0, (len(distinct) + 1) / (expected + 0.5))


def signs_of_choice(known: np.ndarray, profile: Profile, varied: float) -> list[Clue]:
    values, counts = np.unique(known, return_counts=True)
    digits = np.rint(values / profile.resolution)
    coarse = np.abs(digits).max() < 1e9 and (profile.resolution == 1 or len(values) <= 12)
    on_fives = coarse and len(values) > 2 and (digits % 5 == 0).mean() > 0.85
    clues = [Clue(min(3, 0.6 * len(values)), "its values are round")] if on_fives else []
    if varied < LEVELLED:
        return [*clues, Clue(4 if varied < 0.5 else 2.5, f"the same {len(values):,} values recur")]
    if np.ptp(digits) <= 12 and profile.resolution >= 0.1 and len(values) < 0.8 * len(profile.known):
        # Coarse measurements thin out towards their ends.
        flat = profile.resolution == 1 or min(counts[0], counts[-1]) > max(1, counts.mean() / 2)
        return [*clues, Clue(2 if flat else 0.5, f"it takes only {len(values)} values")]
    return clues or (_signs_in_a_range(known, profile) if len(known) >= 5 else [])


def _signs_in_a_range(known: np.ndarray, profile: Profile) -> list[Clue]:
    """Where values are drawn from a range, as by an optimiser."""
    (values, counts), present = np.unique(known, return_counts=True), known[known != 0]
    often_nil = len(present) > 2 and (profile.known == 0).mean() > 0.4
    if often_nil and np.quantile(present, 0.1) > 0.15 * present.max():
        return [Clue(3, "it is either nil or ample, as an ingredient is")]

    at_ends = counts[[0, -1]]
    piled_up = at_ends.min() > 1 and at_ends.sum() > max(4 * counts.mean(), len(known) / 25)
    decimals = profile.decimals[np.isin(profile.values, values[[0, -1]])].max()
    rounder = 10.0**-decimals >= 100 * profile.resolution
    if piled_up or (rounder and (profile.decimals <= decimals).sum() < len(known) / 3):
        return [Clue(3, "it stops at both ends, as at bounds")]

    usual, runner_up = values[counts.argmax()], np.sort(counts)[-2:][0]
    if counts.max() >= max(3, len(known) / 8, 2.5 * runner_up) and usual not in (0, 100):
        return [Clue(2.5, f"it is often {usual:g}, as a usual setting is")]
    return []


def even_spread(known: np.ndarray) -> list[Clue]:
    """How much likelier the values are under a uniform distribution than under a normal one."""
    if len(known) < 6 or not np.ptp(known):
        return []
    width = np.ptp(known) * (len(known) + 1) / (len(known) - 1)
    # Any few values look somewhat even, which the last term allows for.
    evenness = len(known) * np.log(known.std() * math.sqrt(math.tau * math.e) / width) - 1
    return [Clue(min(2, evenness), "its values are evenly spread")] if evenness > 0.5 else []
