"""Turns the episodes of an agent that builds designs step by step into a proposal."""

from collections.abc import Callable

import numpy as np

from nextbatch.strategies.base import Proposal, Strategy

# Episodes are tried this many at a time. Where all are repeats, as in a small space, ε rises.
ATTEMPTS = 16
EPSILON_FLOORS = (0, 0, 0, 0, 0.1, 0.3, 1)


def first_untried(
    strategy: Strategy, play: Callable[[np.ndarray], np.ndarray], epsilon: float
) -> Proposal | None:
    """Play episodes until one ends in a design that is feasible and untried."""
    round = strategy.round
    for floor in EPSILON_FLOORS:
        designs = play(np.full(ATTEMPTS, max(epsilon, floor)))
        if not (obeying := round.space.obeys_rules(designs)).any():
            designs, obeying = round.space.repair(designs, round.rng), ~obeying
        if len(usable := designs[obeying & round.untried(designs)]):
            return Proposal(usable[0], strategy.name)
    return None
