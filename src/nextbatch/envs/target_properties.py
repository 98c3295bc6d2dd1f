"""The tutorial's continuous task: nudge four properties, each from 0 to 10, to within 0.5 of a target."""

import math
from typing import Any

import numpy as np
from gymnasium import Env, spaces

from nextbatch.errors import InputError, did_you_mean

TARGET = (3.0, 5.0, 2.5, 4.0)
NUDGES = (0.1, -0.1, 0.5, -0.5)
NEAR = 0.5

# By the distance left. The last two are those of the tutorial's exercise on rewards.
REWARDS = {
    "distance": lambda distance: -distance,
    "sparse": lambda distance: float(distance < NEAR),
    "shaped": lambda distance: 10.0 if distance < 0.1 else 5.0 if distance < NEAR else -distance,
}


class TargetProperties(Env[np.ndarray, int]):
    """Action 4 · axis + k adds `NUDGES[k]` to that property.

    With `choose_axis=False`, as published, there are four actions and the axis is drawn at random.
    """

    def __init__(
        self, choose_axis: bool = True, reward: str = "distance", render_mode: str | None = None
    ) -> None:
        if reward not in REWARDS:
            raise InputError(f"unknown reward '{reward}'.{did_you_mean(reward, REWARDS)}")
        self.choose_axis, self.reward = choose_axis, reward
        self.observation_space = spaces.Box(0, 10, (len(TARGET),), np.float32)
        actions = len(NUDGES) * (len(TARGET) if choose_axis else 1)
        self.action_space = spaces.Discrete(actions)  # type: ignore[assignment]
        self.state = list(TARGET)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.state = self.np_random.uniform(0, 10, len(TARGET)).tolist()
        return np.array(self.state, np.float32), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        axis, nudge = divmod(int(action), len(NUDGES))
        if not self.choose_axis:
            axis = int(self.np_random.integers(len(TARGET)))
        self.state[axis] = min(max(self.state[axis] + NUDGES[nudge], 0), 10)
        distance = math.dist(self.state, TARGET)
        return np.array(self.state, np.float32), REWARDS[self.reward](distance), distance < NEAR, False, {}
