"""A deep Q-learning agent in a Gymnasium environment, one step and one update at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import Env

from nextbatch.rl.agent import Agent, Settings
from nextbatch.rl.network import Network
from nextbatch.rl.replay import Replay


def train(env: Env[Any, Any], settings: Settings, episodes: int, rng: np.random.Generator) -> Agent:
    """Observations are a flat `Box`, actions are `Discrete`, and episodes must end or be cut short."""
    inputs, actions = env.observation_space.shape[0], env.action_space.n  # type: ignore[index, attr-defined]
    agent = Agent(settings, Network((inputs, *settings.hidden, actions), rng), rng)
    replay = Replay(settings.capacity)
    for episode in range(episodes):
        epsilon = settings.epsilon_at(episode)
        state, _ = env.reset(seed=int(rng.integers(2**32)))
        losses, total_reward, over = [], 0.0, False
        while not over:
            action = agent.act(state[None], epsilon)
            next_state, reward, ended, cut_short, _ = env.step(action[0])
            replay.add(
                states=state[None],
                actions=action,
                rewards=np.array([reward], np.float32),
                next_states=next_state[None],
                ended=np.array([ended]),  # An episode that was only cut short still had a future.
            )
            if len(replay) >= settings.batch_size:
                losses.append(agent.learn(replay.sample((1, settings.batch_size), rng)))
            state, total_reward, over = next_state, total_reward + float(reward), ended or cut_short
        agent.diagnostics.record(float(np.mean(losses)) if losses else np.nan, total_reward, epsilon)
    agent.check()
    return agent


def success_rate(
    policy: Callable[[Any], int], env: Env[Any, Any], episodes: int, rng: np.random.Generator
) -> float:
    """The share of fresh episodes that a policy ends before they are cut short."""
    successes = 0
    for _ in range(episodes):
        state, _ = env.reset(seed=int(rng.integers(2**32)))
        ended = cut_short = False
        while not (ended or cut_short):
            state, _, ended, cut_short, _ = env.step(policy(state))
        successes += ended
    return successes / episodes
