"""A space as a Markov decision process: each step chooses the level of one variable.

An episode is fixed by the design that it ends in, so states and transitions are functions of levels.
"""

from collections.abc import Callable

import numpy as np

from nextbatch.errors import InputError
from nextbatch.rl.agent import Agent, Transitions
from nextbatch.space.space import Space

MOST_ACTIONS = 10_001
START = 0.3  # Of each range: level 15 of 51.

Score = Callable[[np.ndarray], np.ndarray]  # Of levels.


class DesignProcess:
    """A state is the design so far and the step's index.

    With `overwriting`, an episode starts from a whole design and resets one variable after another, and
    levels are shown from -5 to 5. Otherwise it starts from zeros, and levels are shown from 0 to 1.
    """

    def __init__(self, space: Space, overwriting: bool) -> None:
        self.space, self.overwriting = space, overwriting
        sizes, blends = space.sizes, space.grid.blends
        remainders = {blend.columns.stop - 1 for blend in blends}
        chosen = [column for column, size in enumerate(sizes) if size > 1 and column not in remainders]
        self.columns = np.array(chosen or [0])  # The variable that each step sets.
        self.steps, self.inputs = len(self.columns), len(sizes) + 1
        self.actions = int(sizes[self.columns].max())
        # For each step, and for the end: which variables are set already.
        self._set = np.arange(len(sizes)) < np.append(self.columns, len(sizes))[:, None]
        self._coupled = bool(blends or space.rules or space.grid.skip_groups)
        self.masked = self._coupled or not all(
            len(allowed := space.grid.axes[column].allowed) == self.actions and allowed.all()
            for column in self.columns
        )
        if overwriting:
            self.start = np.rint(START * (sizes - 1)).astype(np.int64)
            self._slope, self._offset = 10 / np.maximum(sizes - 1, 1), np.full(len(sizes), -5.0)
        else:
            self.start = np.zeros(len(sizes), np.int64)
            self._slope, self._offset = 1 / sizes, np.zeros(len(sizes))
            for blend in blends:
                self._slope[blend.columns] = 1 / blend.total

    def check_size(self) -> None:
        """Refuse a space for which a network with an output for each level would be too large."""
        if self.actions > MOST_ACTIONS:
            name = self.space.spec.variables[self.columns[self.space.sizes[self.columns].argmax()]]
            raise InputError(
                f"{name} has {self.actions:,} levels, and this strategy takes at most {MOST_ACTIONS:,}."
                " Use a larger step, or the strategy 'dqn'."
            )

    def before(self, levels: np.ndarray, step: np.ndarray | int) -> np.ndarray:
        """The designs as they stood before a step, which may be one for each row."""
        return np.where(self._set[step], levels, self.start)

    def states(self, levels: np.ndarray, step: np.ndarray | int) -> np.ndarray:
        states = np.empty((len(levels), self.inputs), np.float32)
        states[:, :-1] = self.before(levels, step) * self._slope + self._offset
        states[:, -1] = step
        return states

    def allowed(self, levels: np.ndarray, step: int) -> np.ndarray:
        """(designs, actions): the levels that can still be completed."""
        column = self.columns[step]
        allowed = np.zeros((len(levels), self.actions), bool)
        allowed[:, : self.space.sizes[column]] = (
            self.space.mask(levels, column) if self._coupled else self.space.grid.axes[column].allowed
        )
        return allowed

    def completed(self, levels: np.ndarray) -> np.ndarray:
        """After the last step: the last part of each mixture takes what is left."""
        for blend in self.space.grid.blends:
            *others, last = range(blend.columns.start, blend.columns.stop)
            levels[:, last] = blend.total - levels[:, others].sum(axis=1)
        return levels

    def play(self, agent: Agent, epsilons: np.ndarray) -> np.ndarray:
        """The designs that episodes end in, one for each ε. They may break a rule."""
        levels = np.tile(self.start, (len(epsilons), 1))
        for step, column in enumerate(self.columns):
            allowed = self.allowed(levels, step) if self.masked else None
            levels[:, column] = agent.act(self.states(levels, step), epsilons, allowed)
        return self.completed(levels)

    def rewards(self, levels: np.ndarray, score: Score) -> np.ndarray:
        """(episodes, steps): each step's change in the score, or the score at the last step alone."""
        if self.overwriting:
            visited = self.before(levels[:, None], np.arange(self.steps + 1))
            return np.diff(score(visited.reshape(-1, levels.shape[1])).reshape(len(levels), -1))
        rewards = np.zeros((len(levels), self.steps))
        rewards[:, -1] = score(levels)
        return rewards

    def transitions(self, levels: np.ndarray, steps: np.ndarray, rewards: np.ndarray) -> Transitions:
        """For each row, that step of the episode that ends in that design."""
        transitions = {
            "states": self.states(levels, steps),
            "actions": levels[np.arange(len(levels)), self.columns[steps]],
            "rewards": rewards.astype(np.float32),
            "next_states": self.states(levels, steps + 1),
            "ended": steps == self.steps - 1,
        }
        if self.masked:
            transitions["next_allowed"] = np.zeros((len(levels), self.actions), bool)
            for step in range(self.steps - 1):
                transitions["next_allowed"][steps == step] = self.allowed(levels[steps == step], step + 1)
        return transitions
