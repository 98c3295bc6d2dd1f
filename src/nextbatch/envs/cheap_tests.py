"""The choice between a cheap and a costly test, on a new generated problem in each episode."""

from typing import Any

import numpy as np
from gymnasium import Env, spaces

from nextbatch.errors import InputError, did_you_mean
from nextbatch.fidelity.generated import draw_problems
from nextbatch.fidelity.simulator import Simulator
from nextbatch.fidelity.situation import COSTLY, STATES
from nextbatch.fidelity.training import REWARDS

ROW = np.arange(1)
FURTHEST = 20.0  # Of any entry of an observation from 0.


class CheapTests(Env[np.ndarray, int]):
    """Action 0 buys the costly test and action 1 the cheap one, each for the recipe where it gains most.

    A masked action counts as the costly test. `correlation` and `cost` vary, unless they are given.
    """

    def __init__(
        self,
        state: str = "progress",
        reward: str = "effort",
        correlation: float | None = None,
        cost: float | None = None,
        render_mode: str | None = None,
    ) -> None:
        for what, name, known in ("state", state, STATES), ("reward", reward, REWARDS):
            if name not in known:
                raise InputError(f"'{name}' is not a {what}.{did_you_mean(name, known)}")
        if not -1 <= (correlation or 0) <= 1 or not (cost is None or 0 < cost < 1):
            raise InputError("The correlation lies from -1 to 1, and the cost between 0 and 1 costly tests.")
        self._encode, self._reward, self._fixed = STATES[state], REWARDS[reward], (correlation, cost)
        self.observation_space = spaces.Box(-FURTHEST, FURTHEST, self.reset()[0].shape, np.float32)
        self.action_space = spaces.Discrete(2)  # type: ignore[assignment]

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._world = Simulator(draw_problems(1, self.np_random, *self._fixed))
        return self._observation(), {}

    def action_masks(self) -> np.ndarray:
        """Which tests may be bought. sb3-contrib looks for this name."""
        return self._world.allowed[0].copy()

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        world = self._world
        spent, best = world.spent.copy(), world.best.copy()
        if world.left[0] >= 1:
            world.buy(ROW, np.array([action if world.allowed[0, action] else COSTLY], int))
        reward, ended = self._reward(world, world.spent - spent, best)
        about = {"effort": world.spent.item(), "found": world.found.item()}
        return self._observation(), reward.item(), ended.item(), False, about

    def _observation(self) -> np.ndarray:
        return self._encode(self._world.observe(ROW))[0].clip(-FURTHEST, FURTHEST)
