"""Model-based Q-learning: episodes whose rewards come from a surrogate, and so cost no experiment."""

import math

import numpy as np

from nextbatch.rl.agent import Agent
from nextbatch.rl.process import DesignProcess, Score
from nextbatch.rl.replay import Replay


def train(
    agent: Agent, process: DesignProcess, score: Score, episodes: int, random_steps: int, side_by_side: int
) -> None:
    """Fill a new buffer at random, then play episodes and make one update for each of their steps."""
    settings, replay = agent.settings, Replay(agent.settings.capacity)

    def play(epsilons: np.ndarray) -> np.ndarray:
        levels = process.play(agent, epsilons)
        rewards = process.rewards(levels, score)
        steps = np.tile(np.arange(process.steps), len(levels))
        replay.add(**process.transitions(levels.repeat(process.steps, axis=0), steps, rewards.ravel()))
        return rewards.sum(axis=1)

    if random_steps:
        play(np.ones(math.ceil(random_steps / process.steps)))
    schedule = np.array([settings.epsilon_at(episode) for episode in range(episodes)])
    for first in range(0, episodes, side_by_side):
        epsilons = schedule[first : first + side_by_side]
        for total_reward, epsilon in zip(play(epsilons), epsilons, strict=True):
            loss = agent.learn(replay.sample((process.steps, settings.batch_size), agent.rng))
            agent.diagnostics.record(loss, total_reward, epsilon)
    agent.check(process.steps)
