"""Q-learning with a table, and the value iteration that it must agree with."""

from typing import Any

import numpy as np
from gymnasium import Env

from nextbatch.rl.diagnostics import Diagnostics


def q_learning(
    env: Env[Any, Any],
    rng: np.random.Generator,
    episodes: int = 1000,
    learning_rate: float = 0.1,
    discount: float = 0.99,
    epsilon: float = 0.1,
) -> tuple[np.ndarray, Diagnostics]:
    """The (states, actions) table learned in an environment whose states and actions are `Discrete`."""
    table = np.zeros((env.observation_space.n, env.action_space.n))  # type: ignore[attr-defined]
    diagnostics = Diagnostics()
    for _ in range(episodes):
        state, _ = env.reset(seed=int(rng.integers(2**32)))
        errors, total_reward, over = [], 0.0, False
        while not over:
            action = rng.integers(table.shape[1]) if rng.random() < epsilon else table[state].argmax()
            next_state, reward, ended, cut_short, _ = env.step(action)
            future = 0.0 if ended else table[next_state].max()
            errors.append(float(reward) + discount * future - table[state, action])
            table[state, action] += learning_rate * errors[-1]
            state, total_reward, over = next_state, total_reward + float(reward), ended or cut_short
        diagnostics.record(float(np.mean(np.square(errors))), total_reward, epsilon)
    return table, diagnostics
