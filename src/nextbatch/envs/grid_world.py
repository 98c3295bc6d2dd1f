"""The tutorial's grid of candidate materials: start in one corner, and the best is in the other."""

from typing import Any

import numpy as np
from gymnasium import Env, spaces

from nextbatch.errors import InputError

MOST_SIZE = 1000
MOVES = np.array([[-1, 0], [1, 0], [0, -1], [0, 1]])  # Up, down, left, right.


class GridWorld(Env[int, int]):
    """The state is row · size + column. Each step costs 0.1, but the one that arrives earns 10."""

    def __init__(self, size: int = 5, render_mode: str | None = None) -> None:
        if not isinstance(size, int | np.integer) or not 2 <= size <= MOST_SIZE:
            raise InputError(f"size is a whole number from 2 to {MOST_SIZE}, not {size!r}.")
        self.observation_space = spaces.Discrete(size * size)  # type: ignore[assignment]
        self.action_space = spaces.Discrete(len(MOVES))  # type: ignore[assignment]
        cells = np.column_stack(np.divmod(np.arange(size * size), size))
        # The whole process, as (states, actions) tables.
        self.next_states = (cells[:, None] + MOVES).clip(0, size - 1) @ [size, 1]
        self.ended = self.next_states == size * size - 1
        self.rewards = np.where(self.ended, 10.0, -0.1)
        self.state = 0

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.state = 0
        return self.state, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        move = self.state, action
        self.state = int(self.next_states[move])
        return self.state, float(self.rewards[move]), bool(self.ended[move]), False, {}
