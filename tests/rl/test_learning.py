import gymnasium
import numpy as np
import pytest
from specs import box, spec_of

import nextbatch.envs  # noqa: F401
from nextbatch.rl import simulated, stepping
from nextbatch.rl.agent import Agent, Settings
from nextbatch.rl.network import Network
from nextbatch.rl.process import DesignProcess
from nextbatch.rl.tabular import q_learning
from nextbatch.space.space import Space


def value_iteration(next_states, rewards, ended, discount=0.99):
    """The optimal table of a deterministic process, given as three (states, actions) arrays."""
    table = np.zeros(rewards.shape)
    while True:
        improved = rewards + discount * ~ended * table.max(axis=1)[next_states]
        if np.abs(improved - table).max() < 1e-12:
            return improved
        table = improved


def test_the_grid_world_policy_is_optimal_and_returns_9_3():
    env = gymnasium.make("nextbatch/GridWorld-v0")
    world = env.unwrapped
    table, diagnostics = q_learning(env, np.random.default_rng(0))
    optimal = value_iteration(world.next_states, world.rewards, world.ended)
    assert optimal[0].max() == pytest.approx(10 * 0.99**7 - 0.1 * (1 - 0.99**7) / 0.01)
    state, total, ended = env.reset()[0], 0, False
    while not ended:
        action = table[state].argmax()
        assert table[state, action] == pytest.approx(optimal[state].max(), abs=1e-3)
        state, reward, ended, *_ = env.step(action)
        total += reward
    assert total == pytest.approx(9.3)
    assert diagnostics.columns()["return"].max() == pytest.approx(9.3)


def test_the_default_continuous_task_is_learned():
    env, rng = gymnasium.make("nextbatch/TargetProperties-v0"), np.random.default_rng(0)
    agent = stepping.train(env, Settings(), 1000, rng)
    assert stepping.success_rate(lambda state: agent.act(state[None], 0)[0], env, 200, rng) >= 0.9
    assert agent.diagnostics.columns()["epsilon"][[0, 49]] == pytest.approx([1, 0.995**49])


def constant_agent(online, target, **settings):
    """Whatever the state, the two networks give these values."""
    agent = Agent(Settings(target_every=99, **settings), Network((1, 1, 3)), np.random.default_rng(0))
    agent.network.layers[-1][1][:], agent.target.layers[-1][1][:], agent.network.updates = online, target, 1
    return agent


@pytest.mark.parametrize(
    ("double", "allowed", "ended", "future"),
    [
        (False, [1, 1, 1], False, 30),
        (True, [1, 1, 1], False, 10),
        (False, [1, 1, 0], False, 20),
        (True, [0, 1, 1], False, 20),
        (True, [1, 1, 1], True, 0),
    ],
)
def test_the_target_of_an_update_by_hand(double, allowed, ended, future):
    agent = constant_agent([3, 2, 1], [10, 20, 30], double=double, discount=0.5)
    state = np.zeros((1, 1, 1), np.float32)
    transition = {"actions": [[2]], "rewards": [[4.0]], "ended": [[ended]]}
    batch = {name: np.array(value) for name, value in transition.items()}
    batch |= {"states": state, "next_states": state, "next_allowed": np.array([[allowed]], bool)}
    assert agent.learn(batch) == pytest.approx((4 + 0.5 * future - 1) ** 2)


@pytest.mark.parametrize(("epsilon", "chosen"), [(0, {1}), (0.5, {1, 2}), (1, {1, 2})])
def test_a_masked_action_is_never_taken(epsilon, chosen):
    allowed = np.tile([False, True, True], (200, 1))
    assert set(constant_agent([3, 2, 1], 0).act(np.zeros((200, 1)), epsilon, allowed)) == chosen


def test_an_overwriting_episode_starts_as_published_and_its_rewards_add_up():
    settings = {name: {"range": [-5, 5], "step": 0.2} for name in "abc"}
    process = DesignProcess(Space(spec_of(settings=settings)), overwriting=True)
    levels = np.array([[50, 25, 0]])
    assert process.states(levels, 0)[0] == pytest.approx([-2, -2, -2, 0])
    assert process.states(levels, 2)[0] == pytest.approx([5, 0, -2, 2])
    assert process.rewards(levels, lambda rows: rows.sum(axis=1)).tolist() == [[35, 10, -15]]


def test_training_looks_ahead_past_a_tempting_first_step():
    def score(levels):  # From the start, (1, 1), a = 0 pays at once; the prize needs a = 4 and then b = 4.
        return 0.5 * (levels[:, 0] == 0) + 2.0 * (levels == 4).all(axis=1)

    process = DesignProcess(Space(spec_of(settings={n: {"values": [0, 1, 2, 3, 4]} for n in "ab"})), True)
    rng = np.random.default_rng(0)
    agent = Agent(Settings(discount=1, target_every=10), Network((3, 32, 32, 5), rng), rng)
    simulated.train(agent, process, score, episodes=300, random_steps=200, side_by_side=4)
    assert process.play(agent, np.zeros(1)).tolist() == [[4, 4]]
    assert agent.network.updates == 600


def test_a_mixture_is_built_without_its_last_part():
    mixtures = {"m": {"step": 1, "parts": {"A": [0, 50], "B": [10, 60], "C": [30, 70]}}}
    space = Space(spec_of(mixtures=mixtures, settings=box(1)))
    process, rng = DesignProcess(space, overwriting=False), np.random.default_rng(0)
    agent = Agent(Settings(), Network((process.inputs, 4, process.actions), rng), rng)
    assert process.columns.tolist() == [0, 1, 3]
    assert space.valid(process.play(agent, np.linspace(0, 1, 100))).all()
