"""Deep Q-learning on the surrogate.

A state is a whole feasible design and a step; step i resets variable i. The reward is the change in
predicted merit. The surrogate gives the exact reward of every action in one call, so the network learns
only what comes after: Q(s, a) = r(s, a) + V(s').
"""

from collections.abc import Callable
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from nextbatch.rl.diagnostics import Diagnostics, check_values
from nextbatch.rl.network import Network
from nextbatch.rl.replay import Replay
from nextbatch.search.moves import free_variables, reset_variable
from nextbatch.space.space import Space

HIDDEN = (64, 32)
ACTIONS = 26
KEPT_ACTIONS = 4  # Of each state's actions, replay keeps the most promising for the target's maximum.
BATCH = 64
LEARNING_RATE = 2e-3
TARGET_PERIOD = 20
CAPACITY = 20_000
FORBIDDEN = -1e3  # The reward of an action that breaks a rule.

Merit = Callable[[np.ndarray], np.ndarray]


class Episodes(NamedTuple):
    ends: np.ndarray  # (episodes, variables) levels
    merits: np.ndarray  # (episodes,) at the end
    returns: np.ndarray  # (episodes,)
    steered: np.ndarray  # (episodes,) whether the network chose any step that the reward alone would not


def network_sizes(space: Space) -> tuple[int, ...]:
    return (2 * len(space.sizes), *HIDDEN, 1)


class GreedyPlanner:
    """Each step takes the action of highest reward, with no look ahead."""

    def __init__(self, space: Space, merit: Merit) -> None:
        self.space, self.merit = space, merit

    def play(
        self,
        starts: np.ndarray,
        rng: np.random.Generator,
        epsilon: float = 0,
        guided: np.ndarray | bool = True,
    ) -> Episodes:
        """One episode from each start, side by side. Those that are not `guided` follow the reward alone."""
        designs, rows, steered = starts, np.arange(len(starts)), np.zeros(len(starts), bool)
        merits = first_merits = self.merit(self.space.values(starts))
        columns = list(free_variables(self.space))
        for column, next_column in zip_longest(columns, columns[1:]):
            moves = reset_variable(self.space, designs, column, ACTIONS)
            flat = moves.reshape(-1, moves.shape[2])
            rewards = self.merit(self.space.values(flat)).reshape(moves.shape[:2]) - merits[:, None]
            rewards[~self.space.obeys_rules(flat).reshape(rewards.shape)] = FORBIDDEN
            q = self._action_values(designs, moves, rewards, column, next_column)

            greedy = rewards.argmax(axis=1)
            actions = np.where(guided, q.argmax(axis=1), greedy)
            steered |= (moves[rows, actions] != moves[rows, greedy]).any(axis=1)
            if epsilon:
                random = (rng.random(q.shape) * (rewards > FORBIDDEN)).argmax(axis=1)
                actions = np.where(rng.random(len(rows)) < epsilon, random, actions)

            stuck = rewards[rows, actions] == FORBIDDEN
            designs = np.where(stuck[:, None], designs, moves[rows, actions])
            merits = np.where(stuck, merits, merits + rewards[rows, actions])
        return Episodes(designs, merits, merits - first_merits, steered)

    def _action_values(
        self,
        designs: np.ndarray,
        moves: np.ndarray,
        rewards: np.ndarray,
        column: int,
        next_column: int | None,
    ) -> np.ndarray:
        """(designs, actions): the Q-value of each move of `column`. After the last step, nothing is next."""
        return rewards


class Planner(GreedyPlanner):
    """Adds to each reward the network's value of the state that follows, and learns that value."""

    def __init__(self, space: Space, merit: Merit, network: Network) -> None:
        super().__init__(space, merit)
        self.network, self.target = network, network.copy()
        self.replay = Replay(CAPACITY)
        self.diagnostics = Diagnostics()

    def train(self, starts: np.ndarray, updates: int, epsilon: float, rng: np.random.Generator) -> Episodes:
        episodes = self.play(starts, rng, epsilon)
        self.diagnostics.record(self.learn(updates, rng), episodes.returns.mean(), epsilon)
        return episodes

    def learn(self, updates: int, rng: np.random.Generator) -> float:
        """Double Q-learning from replay. Returns the mean loss."""
        total = 0.0
        for _ in range(updates if len(self.replay) else 0):
            batch = self.replay.sample(BATCH, rng)
            rewards, next_states, ongoing = batch["rewards"], batch["next_states"], batch["ongoing"]
            q = rewards + ongoing[:, None] * self._value(self.network, next_states)
            best = np.arange(BATCH), q.argmax(axis=1)
            targets = rewards[best] + ongoing * self._value(self.target, next_states[best])
            total += self.network.learn(batch["state"], targets, rate=LEARNING_RATE, clip=1)
            if self.network.updates % TARGET_PERIOD == 0:
                self.target.follow(self.network)
        return total / max(updates, 1)

    def _action_values(
        self,
        designs: np.ndarray,
        moves: np.ndarray,
        rewards: np.ndarray,
        column: int,
        next_column: int | None,
    ) -> np.ndarray:
        """Also keeps the step for replay."""
        ongoing, rows = next_column is not None, np.arange(len(designs))[:, None]
        next_states = self._states(moves, column if next_column is None else next_column)
        q = rewards + ongoing * self._value(self.network, next_states)
        check_values(q - rewards, rewards.max())
        kept = np.argsort(-q, axis=1).take(np.arange(KEPT_ACTIONS), axis=1, mode="clip")
        kept[:, -1] = rewards.argmax(axis=1)
        stuck = (rewards == FORBIDDEN).all(axis=1, keepdims=True)
        self.replay.add(
            state=self._states(designs, column),
            rewards=np.where(stuck, 0, rewards[rows, kept]),
            next_states=next_states[rows, kept],
            ongoing=np.full(len(designs), ongoing),
        )
        return q

    def _states(self, designs: np.ndarray, column: int) -> np.ndarray:
        """Each level as a share of its range, then a flag on the variable that is set next."""
        count = len(self.space.sizes)
        states = np.zeros((*designs.shape[:-1], 2 * count), np.float32)
        states[..., :count] = designs * (4 / np.maximum(self.space.sizes - 1, 1)) - 2
        states[..., count + column] = 2
        return states

    @staticmethod
    def _value(network: Network, states: np.ndarray) -> np.ndarray:
        return network.predict(states.reshape(-1, states.shape[-1])).reshape(states.shape[:-1])
