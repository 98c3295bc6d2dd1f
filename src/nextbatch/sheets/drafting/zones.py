"""The chance that each column was chosen, from its clues and its place.

Most people keep what they chose on the left and what they measured on the right. So the columns are a hidden
Markov chain of two zones, in which any one column may be out of place.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nextbatch.sheets.drafting.clues import A_RESULT, CERTAIN, Clue, clues_of, weight_of
from nextbatch.sheets.drafting.profile import Profile

_FIRST_ZONE = np.array([0.97, 0.03])
_ROLE_IN_ZONE = np.array([[0.97, 0.03], [0.02, 0.98]])  # (zone, role): a column is seldom out of place.
_RESULTS_BEGIN, _AT_A_GOAL, _SETTINGS_RESUME = 0.1, 0.3, 0.02  # Odds against staying in the zone.
_ONE_MORE_RESULT = 0.7  # The odds for each result that comes before the first goal.
_MOST_WEIGHT, _CLEARLY_BACKWARDS = 7.0, 8.0


class Belief(NamedTuple):
    chosen: float  # The chance.
    why: str
    weight: float  # Of its own clues alone.


def beliefs(profiles: Sequence[Profile]) -> dict[Profile, Belief]:
    """For columns in the table's order. One that has a role, or was given one, counts as certain."""
    clues = clues_of(profiles)
    weights = np.array([weight_of(profile, clues[profile]) for profile in profiles])
    goals = [position for position, each in enumerate(profiles) if each.goal and each.role == "result"]
    numeric = [position for position, each in enumerate(profiles) if len(each.known) or not each.labels]
    # With no goal, the last column of numbers is the likeliest.
    chances = _posterior(weights, first_goal=min(goals, default=max(numeric, default=0)))
    return {
        profile: Belief(chance, _why(clues[profile], chance > 0.5), weight)
        for profile, chance, weight in zip(profiles, chances.tolist(), weights.tolist(), strict=True)
    }


def runs_backwards(profiles: Sequence[Profile]) -> bool:
    """Whether the columns divide into settings and then results clearly better when read from the right."""
    if len(profiles) < 3:
        return False
    forwards, backwards = _weights(profiles), _weights(profiles[::-1])
    # A table that opens with its mixture or closes with a result runs forwards, whatever lies between.
    if forwards[0] == _MOST_WEIGHT or max(forwards[-1], backwards[0]) <= 0:
        return False
    return _best_division(backwards) > _best_division(forwards) + _CLEARLY_BACKWARDS


def _weights(profiles: Sequence[Profile]) -> np.ndarray:
    clues = clues_of(profiles)
    return np.clip([weight_of(each, clues[each]) for each in profiles], -_MOST_WEIGHT, _MOST_WEIGHT)


def _best_division(weights: np.ndarray) -> float:
    """The weight of the clues that agree with the best border between the zones, less that of the others."""
    return float((2 * weights.cumsum()[:-1] - weights.sum()).max())


def _posterior(weights: np.ndarray, first_goal: int) -> np.ndarray:
    """The forward-backward algorithm, from each column's log likelihood ratio."""
    count = len(weights)
    likelihood = np.exp(np.column_stack([weights, -weights]) / 2)  # (columns, chosen or measured)
    role_in_zone = np.tile(_ROLE_IN_ZONE, (count, 1, 1))
    role_in_zone[weights == -CERTAIN, 0] = 0.997, 0.003  # A known result rather ends the settings,
    role_in_zone[:1, 0] = 0.85, 0.15  # unless it leads the table.
    emission = np.einsum("czr,cr->cz", role_in_zone, likelihood)
    transition = np.tile([[1, _RESULTS_BEGIN], [_SETTINGS_RESUME, 1]], (count, 1, 1))
    transition[: first_goal + 1, 1, 1] = _ONE_MORE_RESULT
    transition[first_goal : first_goal + 1, 0, 1] = _AT_A_GOAL

    # A table ends in a result: surely if it has shown none before, and less so if one leads it.
    results = np.flatnonzero(weights[:-1] < A_RESULT)
    last_zone = [0.002 if not len(results) else 0.5 if results[0] == 0 else 0.1, 1]
    forward, backward = np.tile(_FIRST_ZONE, (count, 1)), np.tile(last_zone, (count, 1))
    for at in range(1, count):
        forward[at] = (forward[at - 1] * emission[at - 1]) @ transition[at]
        backward[-at - 1] = transition[-at] @ (backward[-at] * emission[-at])
        forward[at] /= forward[at].sum()
        backward[-at - 1] /= backward[-at - 1].sum()
    odds = np.einsum("cz,czr->cr", forward * backward, role_in_zone) * likelihood
    return odds[:, 0] / odds.sum(axis=1)


def _why(clues: list[Clue], chosen: bool) -> str:
    """The strongest clue for the verdict, and any strong one against it."""
    ranked = sorted(clues, key=lambda clue: clue.weight, reverse=chosen)
    sign = 1 if chosen else -1
    place = "it stands among the settings" if chosen else "it stands among the results"
    why = ranked[0].why if ranked and sign * ranked[0].weight >= 1 else place
    return f"{why}, though {ranked[-1].why}" if ranked and sign * ranked[-1].weight <= -1.5 else why
