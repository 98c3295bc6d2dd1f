"""Trains the Q-network that chooses the test: `python -m nextbatch.fidelity.training`."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from nextbatch.fidelity.generated import Problems, draw_problems
from nextbatch.fidelity.policy import WEIGHTS, QPolicy
from nextbatch.fidelity.simulator import Simulator, efforts_to_top
from nextbatch.fidelity.situation import CHEAP, STATES
from nextbatch.models.threads import one_thread
from nextbatch.rl.agent import Agent, Settings
from nextbatch.rl.network import Network
from nextbatch.rl.replay import Replay

SETTINGS = Settings(
    hidden=(64, 64), discount=1, batch_size=512, capacity=1_000_000, target_every=200, double=True, clip=1
)
CAMPAIGNS = 256  # Side by side.
# One cheap test changes too little to be told from the noise, so a choice holds for this much effort.
HOLD = 0.3
RATES, EPSILONS = (1e-3, 2e-5), (0.5, 0.03)  # Each falls geometrically from the first to the last.
REPORTS, VALIDATION_PROBLEMS = 10, 1000

# Each gives the reward of the effort just spent, and whether the campaign is over. Returns are about 1.
Reward = Callable[[Simulator, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def effort_reward(world: Simulator, effort: np.ndarray, before: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Minus the effort until a top recipe is found. Running out first costs ten costly tests more."""
    out = (world.left < 1) & ~world.found
    return -effort / 10 - out, out | world.found


def regret_reward(world: Simulator, effort: np.ndarray, before: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Minus the effort, weighted by how far the best result is from the top: the area under the regret."""
    regret, out = np.clip(world.top - before, 0, 1.5) + 0.5, (world.left < 1) & ~world.found
    return -regret * (effort / 10 + out), out | world.found


def gain_reward(world: Simulator, effort: np.ndarray, before: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rise in the best result, until the budget is spent."""
    return np.maximum(world.best, 0) - np.maximum(before, 0), world.left < 1


REWARDS: dict[str, Reward] = {"effort": effort_reward, "regret": regret_reward, "gain": gain_reward}


def train(
    state: str,
    reward: str,
    decisions: int,
    seed: int = 0,
    report: Callable[[int, QPolicy], None] | None = None,
) -> QPolicy:
    """Double Q-learning from replay, with one update for each step of all the campaigns."""
    rng, rows, encode = np.random.default_rng(seed), np.arange(CAMPAIGNS), STATES[state]
    world, replay = Simulator(draw_problems(CAMPAIGNS, rng)), Replay(SETTINGS.capacity)
    states = encode(world.observe(rows))
    agent = Agent(SETTINGS, Network((states.shape[1], *SETTINGS.hidden, 2), rng), rng)
    policy = QPolicy(state, agent.network)
    # Of the choice that each campaign is holding to.
    starts, actions, rewards, held = states.copy(), np.zeros(CAMPAIGNS, int), *np.zeros((2, CAMPAIGNS))
    choosing, reported = np.ones(CAMPAIGNS, bool), 0
    while (progress := replay.added / decisions) < 1:
        chosen = agent.act(states, _falling(EPSILONS, progress), world.allowed)
        starts[choosing], actions[choosing] = states[choosing], chosen[choosing]
        rewards[choosing] = held[choosing] = 0
        spent, before = world.spent.copy(), world.best.copy()
        world.buy(rows, actions)
        earned, ended = REWARDS[reward](world, world.spent - spent, before)
        rewards += earned
        held += world.spent - spent
        if ended.any():
            world.restart(rows[ended], draw_problems(int(ended.sum()), rng))
        states, allowed = encode(world.observe(rows)), world.allowed
        choosing = ended | (held >= HOLD) | ~allowed[:, CHEAP]
        if choosing.any():
            done = {"states": starts, "actions": actions, "rewards": rewards, "ended": ended}
            done |= {"next_states": states, "next_allowed": allowed}
            replay.add(**{name: column[choosing] for name, column in done.items()})
        agent.settings = SETTINGS.model_copy(update={"learning_rate": _falling(RATES, progress)})
        if len(replay) >= SETTINGS.batch_size:
            agent.learn(replay.sample((1, SETTINGS.batch_size), rng))
        if report and REPORTS * replay.added // decisions > reported:
            reported += 1
            report(replay.added, policy)
    agent.check()
    return policy


def validation_problems() -> Problems:
    return draw_problems(VALIDATION_PROBLEMS, np.random.default_rng([1, 0]))


def _falling(ends: tuple[float, float], progress: float) -> float:
    return float(ends[0] * (ends[1] / ends[0]) ** progress)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--state", choices=STATES, default="progress")
    parser.add_argument("--reward", choices=REWARDS, default="effort")
    parser.add_argument("--decisions", type=int, default=1_500_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    options, problems = parser.parse_args(arguments), validation_problems()

    def report(done: int, policy: QPolicy) -> None:
        print(f"{done:,} decisions: mean effort {efforts_to_top(policy, problems).mean():.2f}", flush=True)

    with one_thread():
        train(options.state, options.reward, options.decisions, options.seed, report).save(options.output)


if __name__ == "__main__":
    main(sys.argv[1:])
