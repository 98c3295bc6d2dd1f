"""A `paper-dqn` round beside Stable-Baselines3, and both of its agents on our environments.

Run it in the peers' environment: `.venv-peers/bin/python -m benchmarks.q_learning`.
"""

import statistics
import time

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN

import nextbatch.envs  # noqa: F401
from nextbatch.data.history import History, Trial
from nextbatch.problems import ackley
from nextbatch.spec.schema import Spec
from nextbatch.strategies.batch import next_batch
from nextbatch.strategies.paper.dqn import PaperDqnOptions

REPEATS = 5
PUBLISHED = PaperDqnOptions()
UPDATES = PUBLISHED.episodes * 10


def our_round() -> float:
    """A whole ask after 120 results: the surrogate's fit, 200 episodes, 2,000 updates and the proposal."""
    problem, rng = ackley(10), np.random.default_rng(0)
    spec = Spec.model_validate(problem.spec | {"strategy": "random:120, paper-dqn"})
    designs = next_batch(spec, History.of(spec, []), 120, rng, {}).designs
    history = History.of(spec, [Trial(design, results={"y": problem(design)}) for design in designs])
    start = time.process_time()
    batch = next_batch(spec, history, 1, rng, {})
    seconds = time.process_time() - start
    assert batch.memory["paper-dqn/updates"] == UPDATES
    return seconds


class FreeSteps(gymnasium.Env):
    """The same sizes with no work in a step, so that the peer is charged for nothing of ours."""

    observation_space = gymnasium.spaces.Box(-5, 10, (11,), np.float32)
    action_space = gymnasium.spaces.Discrete(51)

    def reset(self, *, seed=None, options=None):
        self.state = np.zeros(11, np.float32)
        return self.state.copy(), {}

    def step(self, action):
        self.state[int(self.state[-1])] = action / 5 - 5
        self.state[-1] += 1
        return self.state.copy(), -abs(action - 25) / 25, bool(self.state[-1] == 10), False, {}


def peer_round() -> float:
    agent = DQN(
        "MlpPolicy",
        FreeSteps(),
        learning_rate=PUBLISHED.learning_rate,
        buffer_size=PUBLISHED.capacity,
        learning_starts=PUBLISHED.random_steps,
        batch_size=PUBLISHED.batch_size,
        gamma=PUBLISHED.discount,
        train_freq=(1, "episode"),  # Its cheapest way to one update a step.
        gradient_steps=-1,
        target_update_interval=PUBLISHED.target_every,
        policy_kwargs={"net_arch": list(PUBLISHED.hidden)},
        seed=0,
    )
    start = time.process_time()
    agent.learn(PUBLISHED.random_steps + UPDATES)
    seconds = time.process_time() - start
    assert agent._n_updates == UPDATES
    return seconds


def mean_return(env: gymnasium.Env, choose, episodes: int = 30) -> float:
    total = 0.0
    for episode in range(episodes):
        state, over = env.reset(seed=episode)[0], False
        while not over:
            state, reward, ended, cut_short, _ = env.step(choose(state))
            total, over = total + reward, ended or cut_short
    return total / episodes


def train_peers() -> None:
    tasks = [("GridWorld", {}, 0.9), ("TargetProperties", {}, 0.99), ("Design", {"dimensions": 3}, 0.99)]
    for name, options, discount in tasks:
        env = gymnasium.make(f"nextbatch/{name}-v0", **options)
        settings = {"learning_rate": 1e-3, "target_update_interval": 250, "exploration_fraction": 0.5}
        agent = DQN("MlpPolicy", env, gamma=discount, seed=0, **settings).learn(steps := 20_000)
        trained = mean_return(
            env, lambda state, agent=agent: agent.predict(state, deterministic=True)[0].item()
        )
        random = mean_return(env, lambda _, env=env: env.action_space.sample())
        print(f"DQN on {name}, {steps} steps: return {trained:.2f}, at random {random:.2f}")
    env = gymnasium.make("nextbatch/Design-v0", problem="hea")
    masks = env.unwrapped.action_masks
    agent = MaskablePPO("MlpPolicy", env, learning_rate=3e-3, n_steps=512, batch_size=256, seed=0).learn(
        10_240
    )
    trained = mean_return(env, lambda state: agent.predict(state, action_masks=masks())[0])
    random = mean_return(env, lambda _: env.action_space.sample(masks().astype(np.int8)))
    print(f"MaskablePPO on the alloy, 10240 steps: return {trained:.3f}, at random {random:.3f}")


def main() -> None:
    torch.set_num_threads(1)
    our_round()  # Loads the compiled code.
    ours, peers = zip(*((our_round(), peer_round()) for _ in range(REPEATS)), strict=True)
    our, peer = statistics.median(ours), statistics.median(peers)
    print(f"paper-dqn {our:.3f} s, Stable-Baselines3 {peer:.2f} s: 1/{peer / our:.1f} (medians of {REPEATS})")
    train_peers()


if __name__ == "__main__":
    main()
