"""The belief about a cheap test, the simulator, and the policies that are trained and tuned on it."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import nextbatch.envs  # noqa: F401
from nextbatch.fidelity.generated import draw_problems, landscape
from nextbatch.fidelity.link import CORRELATIONS, PRIOR, infer_link
from nextbatch.fidelity.policy import QPolicy, TextbookRule, costly_only, shipped_policy
from nextbatch.fidelity.simulator import Simulator, efforts_to_top
from nextbatch.fidelity.situation import CHEAP
from nextbatch.fidelity.training import train


def pairs(count, correlation):
    cheap, rest = np.random.default_rng(0).normal(size=(2, count))
    return 50 + 7 * (correlation * cheap + np.sqrt(1 - correlation**2) * rest), cheap


@pytest.mark.parametrize("correlation", [0.95, 0.0, -0.8])
def test_many_pairs_settle_the_link(correlation):
    link = infer_link(*pairs(400, correlation), np.zeros(400))
    assert link.correlation == pytest.approx(correlation, abs=0.05) and link.doubt < 0.05
    assert (link.intercept, link.spread) == pytest.approx((50, 7), abs=0.7)


def test_a_few_pairs_give_the_posterior_that_quadrature_does():
    (costly, cheap), unknown = pairs(5, 0.8), np.array([0, 0, 0.5, 0, 1])
    rho, mu, sigma = np.ix_(CORRELATIONS, np.linspace(-50, 150, 400), np.geomspace(0.5, 200, 200))
    density = PRIOR[:, None, None]
    for y, c, v in zip(costly, cheap, unknown, strict=True):
        sd = sigma * np.sqrt(1 - rho**2 + rho**2 * v)
        density = density * np.exp(-(((y - mu - sigma * rho * c) / sd) ** 2) / 2) / sd
    assert infer_link(costly, cheap, unknown).correlation == pytest.approx(
        (density * rho).sum() / density.sum(), abs=0.01
    )


def test_rank_one_updates_give_the_exact_posterior_variance():
    problems, row = draw_problems(1, np.random.default_rng(0)), np.arange(1)
    world = Simulator(problems)
    for _ in range(12):
        world.observe(row)
        world.buy(row, np.array([CHEAP]))
    kernel, tested = landscape(problems.landscape[0]).assumed[CHEAP], world._tested[0, CHEAP, :12]
    explained = kernel[:, tested] @ np.linalg.solve(kernel[np.ix_(tested, tested)], kernel[tested])
    assert len(set(tested)) == 12
    assert world._variances[0, CHEAP] == pytest.approx((kernel - explained).diagonal(), abs=1e-3)


def test_the_shipped_network_saves_effort_with_a_good_test_and_wastes_little_on_a_useless_one():
    def efforts(correlation):
        problems = draw_problems(300, np.random.default_rng(0), correlation, 0.065, held_out=True)
        return [
            efforts_to_top(each, problems).mean()
            for each in (shipped_policy(), costly_only, TextbookRule(8, 2))
        ]

    network, alone, textbook = efforts(0.95)
    assert 2.5 * network < alone and network < textbook
    network, alone, _ = efforts(0.0)
    assert network < 1.4 * alone


def test_a_short_training_beats_buying_no_cheap_test_and_its_weights_can_be_kept(tmp_path):
    train("progress", "effort", 40_000).save(tmp_path / "weights.npz")
    problems = draw_problems(300, np.random.default_rng(0), 0.95, 0.03)
    learned, alone = (
        efforts_to_top(p, problems).mean() for p in (QPolicy.load(tmp_path / "weights.npz"), costly_only)
    )
    assert learned < 0.75 * alone


def test_the_environment_keeps_gymnasiums_contract_and_charges_the_effort():
    env = gymnasium.make("nextbatch/CheapTests-v0", cost=0.1)
    check_env(env.unwrapped, skip_render_check=True)
    env.reset(seed=0)
    rewards, ended = [env.step(CHEAP)[1] for _ in range(5)], False
    while not ended:
        _, reward, ended, _, about = env.step(0)
        rewards.append(reward)
    assert about["found"] and about["effort"] == pytest.approx(0.5 + len(rewards) - 5)
    assert sum(rewards) == pytest.approx(-about["effort"] / 10)
