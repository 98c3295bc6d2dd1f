"""All that a policy is told when it chooses between the costly test and one cheap test."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

COSTLY, CHEAP = 0, 1  # The actions.
LEAST_RESULTS = 4  # Of a test, before its results are modelled.
LEAST_GAIN = -10.0
MOST_OPENING = 3.0  # The effort on a cheap test before the first costly one.
AMPLE = 60.0  # The effort left, where there is more or no budget.


class Situation(NamedTuple):
    """Each field has a row for each campaign.

    Efforts are in costly tests. Results are in standard deviations of the costly result from its mean.
    Each test offers the recipe on which it would gain most.
    """

    correlation: np.ndarray
    doubt: np.ndarray  # The standard deviation of the correlation.
    cost: np.ndarray  # Of the cheap test.
    left: np.ndarray  # Of the budget.
    costly_count: np.ndarray
    cheap_count: np.ndarray
    costly_gain: np.ndarray  # The log expected improvement on the best costly result.
    cheap_gain: np.ndarray  # The log expected improvement on the best prediction for a tested recipe.
    textbook_gain: np.ndarray  # The log of the cheap offer's expected improvement × local correlation.
    costly_offer: np.ndarray  # The prediction for the recipe that the costly test offers.
    follow_up: np.ndarray  # 1 if that recipe has had the cheap test.
    best: np.ndarray  # The best costly result; 0 while there is none.


Policy = Callable[[Situation], np.ndarray]  # By how much the cheap test is better: it is bought above 0.


def may_buy_cheap(now: Situation) -> np.ndarray:
    """No policy may spend the last of the budget on cheap tests, or put the next costly one off for ever.

    Each costly test earns the cheap one a like effort if it foretells all, and far less if that is in doubt.
    """
    earned = MOST_OPENING + now.costly_count * now.correlation**4
    return (now.left >= 1 + now.cost) & (now.cheap_count * now.cost < earned)


def beliefs(now: Situation) -> np.ndarray:
    """(campaigns, 6): the correlation and how sure it is, the gains on offer, and the efforts."""
    gains = [np.maximum(gain, LEAST_GAIN) / 2 + 1 for gain in (now.costly_gain, now.cheap_gain)]
    efforts = [np.log(np.maximum(now.cost, 0.004)) + 2.5, np.log(np.clip(now.left, 1, AMPLE)) - 2.5]
    return np.column_stack([2 * now.correlation - 1, 5 * now.doubt - 1.5, *gains, *efforts]).astype(
        np.float32
    )


def beliefs_and_progress(now: Situation) -> np.ndarray:
    """(campaigns, 14): also what has been bought so far, and how the offer and the best stand."""
    counts = [np.log1p(now.costly_count) - 1, np.log1p(now.cheap_count) - 2.5, now.costly_count == 0]
    spent = [np.log(now.cheap_count * now.cost + 0.2), now.cheap_count < LEAST_RESULTS]
    standing = [np.clip(now.costly_offer, -1, 4) - 1, now.follow_up, np.clip(now.best, -1, 4) - 1]
    return np.column_stack([beliefs(now), *counts, *spent, *standing]).astype(np.float32)


STATES = {"beliefs": beliefs, "progress": beliefs_and_progress}
