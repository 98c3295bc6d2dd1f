"""Runs on the tutorial's two tasks, where an agent learns for some episodes and is then tested."""

from typing import Any

import numpy as np
from pydantic import Field

from nextbatch.rl.agent import Chance, Settings
from nextbatch.spec.sections import Section

TEST_EPISODES = 200


class TableSettings(Section):
    learning_rate: Chance = 0.1
    discount: float = Field(default=0.99, ge=0, lt=1)
    epsilon: Chance = 0.1


# Each task's environment, the agent that learns it, and that agent's options.
TASKS: dict[str, tuple[str, str, type[Section]]] = {
    "grid-world": ("nextbatch/GridWorld-v0", "q-learning", TableSettings),
    "target-properties": ("nextbatch/TargetProperties-v0", "tutorial-dqn", Settings),
}


def environment(task: str, options: dict[str, Any]) -> Any:
    import gymnasium

    import nextbatch.envs  # noqa: F401

    return gymnasium.make(TASKS[task][0], disable_env_checker=True, **options)


def learn(
    task: str, task_options: dict[str, Any], options: dict[str, Any], episodes: int, seed: int
) -> dict[str, np.ndarray]:
    """Each episode's return, and `success`: how often the greedy policy then reaches the goal."""
    from nextbatch.models.threads import one_thread
    from nextbatch.rl import stepping, tabular
    from nextbatch.rl.diagnostics import DivergenceError

    env, rng = environment(task, task_options), np.random.default_rng(seed)
    settings = TASKS[task][2].model_validate(options)
    outcome: dict[str, np.ndarray] = {}
    if isinstance(settings, Settings):
        try:
            with one_thread():
                agent = stepping.train(env, settings, episodes, rng)
        except DivergenceError:  # Here that is a result, not an accident.
            return {"curve": np.full(episodes, np.nan), "success": np.array(0.0), "diverged": np.array(True)}
        diagnostics = agent.diagnostics
        success = stepping.success_rate(lambda state: agent.act(state[None], 0.0)[0], env, TEST_EPISODES, rng)
    else:
        table, diagnostics = tabular.q_learning(env, rng, episodes, **settings.model_dump())
        success = stepping.success_rate(lambda state: table[state].argmax(), env, 1, rng)
    diagnostics.append_to(outcome, f"{TASKS[task][1]}/")
    return outcome | {"curve": diagnostics.columns()["return"], "success": np.array(success)}
