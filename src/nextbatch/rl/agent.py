"""Deep Q-learning, written once. The tutorial's agent and the paper's two differ only in `Settings`."""

from collections.abc import Mapping
from typing import Annotated

import numpy as np
from pydantic import Field

from nextbatch.data.history import Memory
from nextbatch.jit import jit
from nextbatch.rl.diagnostics import LONG_EPISODE, Diagnostics, check_values
from nextbatch.rl.network import Network
from nextbatch.spec.sections import Section

# By name: states, actions, rewards, next_states, ended, and next_allowed if any action is ever masked.
Transitions = Mapping[str, np.ndarray]

Chance = Annotated[float, Field(ge=0, le=1)]
Widths = Annotated[tuple[Annotated[int, Field(ge=1, le=4096)], ...], Field(min_length=1, max_length=4)]


class Settings(Section):
    """The defaults are the tutorial's."""

    hidden: Widths = (64, 64)
    learning_rate: float = Field(default=1e-3, gt=0)
    discount: Chance = 0.99
    batch_size: int = Field(default=64, ge=1, le=4096)
    capacity: int = Field(default=10_000, ge=1, le=1_000_000)  # Of the replay buffer, in transitions.
    target_every: int = Field(default=1000, ge=1)  # Updates between copies; 1 means no target network.
    double: bool = False  # Let the learning network choose the next action, and the target value it.
    clip: float | None = Field(default=None, gt=0)  # The bound on each entry of the gradient.
    epsilon_start: Chance = 1.0
    epsilon_end: Chance = 0.01
    epsilon_decay: Chance = 0.995

    def epsilon_at(self, episode: int) -> float:
        return max(self.epsilon_end, self.epsilon_start * self.epsilon_decay**episode)


class Agent:
    def __init__(self, settings: Settings, network: Network, rng: np.random.Generator) -> None:
        self.settings, self.rng = settings, rng
        self.network, self.target = network, network.copy()
        self.diagnostics = Diagnostics()
        self._largest_reward, self._latest_states = 0.0, np.empty(0)

    @classmethod
    def remembered(
        cls, settings: Settings, sizes: tuple[int, ...], rng: np.random.Generator, memory: Memory, prefix: str
    ) -> "Agent":
        """The agent that was stored, if its network has these sizes; else a new one."""
        if not (network := Network.stored(memory, prefix, sizes)):
            return cls(settings, Network(sizes, rng), rng)
        agent = cls(settings, network, rng)
        agent.target.parameters[:] = memory[f"{prefix}target"]
        return agent

    def store(self, memory: Memory, prefix: str) -> None:
        memory.update(self.network.to_arrays(prefix), **{f"{prefix}target": self.target.parameters})
        self.diagnostics.append_to(memory, prefix)

    def act(
        self, states: np.ndarray, epsilon: np.ndarray | float, allowed: np.ndarray | None = None
    ) -> np.ndarray:
        """An action for each state: with chance ε a random one, else the one of highest value."""
        exploring = self.rng.random(len(states)) < epsilon
        explorers = np.count_nonzero(exploring)
        if explorers == len(states):
            return best(self.rng.random((explorers, self.network.sizes[-1])), allowed)
        values = self.network.predict(states)
        if explorers:
            values[exploring] = self.rng.random((explorers, values.shape[1]))
        return best(values, allowed)

    def learn(self, batches: Transitions) -> float:
        """One update for each of these (updates, batch size) transitions. Returns the mean loss."""
        settings, network = self.settings, self.network
        states, actions, rewards = batches["states"], batches["actions"], batches["rewards"]
        total_loss = 0.0
        with np.errstate(over="ignore", invalid="ignore"):  # `check` reports divergence.
            for update in range(len(states)):
                if network.updates % settings.target_every == 0:
                    self.target.follow(network)
                targets = rewards[update].astype(np.float32)
                going = (~batches["ended"][update]).nonzero()[0]
                next_states = batches["next_states"][update].take(going, axis=0)
                allowed = batches["next_allowed"][update, going] if "next_allowed" in batches else None
                targets[going] += settings.discount * self._future(next_states, allowed)
                total_loss += network.learn(
                    states[update],
                    targets,
                    actions[update],
                    rate=settings.learning_rate,
                    clip=settings.clip or np.inf,
                )
        self._largest_reward = max(self._largest_reward, float(np.abs(rewards).max()))
        self._latest_states = states[-1]
        return total_loss / len(states)

    def check(self, steps: int = LONG_EPISODE) -> None:
        """Raise if the Q-values have diverged. Call it when training ends: a passing spike does no harm."""
        if len(self._latest_states):
            with np.errstate(over="ignore", invalid="ignore"):
                check_values(self.network.predict(self._latest_states), self._largest_reward, steps)

    def _future(self, states: np.ndarray, allowed: np.ndarray | None) -> np.ndarray:
        """The target network's value of the best allowed action."""
        chooser = self.network if self.settings.double else self.target
        return self.target.predict_chosen(states, best(chooser.predict(states), allowed))


def best(values: np.ndarray, allowed: np.ndarray | None) -> np.ndarray:
    """Each row's allowed action of highest value. The values of the others are overwritten."""
    if allowed is not None:
        _forbid(values, allowed)
    return values.argmax(axis=1)


@jit
def _forbid(values: np.ndarray, allowed: np.ndarray) -> None:
    for row in range(values.shape[0]):
        for action in range(values.shape[1]):
            values[row, action] = values[row, action] if allowed[row, action] else np.float32(-np.inf)
