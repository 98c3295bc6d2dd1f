"""The published methods and the live agents, beyond the contract that every strategy keeps."""

import numpy as np
import pytest
from loop import Loop
from specs import box, spec_of

from nextbatch.data.history import History, Trial
from nextbatch.errors import InputError
from nextbatch.models.encoders import Features
from nextbatch.models.gp.isotropic import fit_isotropic
from nextbatch.models.gp.observations import Observations
from nextbatch.models.gp.process import GaussianProcess
from nextbatch.problems import ackley, alloy
from nextbatch.rl.diagnostics import stored_diagnostics
from nextbatch.rl.network import Network
from nextbatch.rl.process import DesignProcess
from nextbatch.space.space import space_of
from nextbatch.spec.schema import Spec
from nextbatch.strategies.base import Round
from nextbatch.strategies.merits import Merits, measured_merits
from nextbatch.strategies.paper.bo import acquisition

SMALL = {"hidden": [16, 16], "batch_size": 32}


def loop_on(problem, strategy, **options):
    spec = Spec.model_validate(problem.spec | {"strategy": strategy, "options": {strategy: options}})
    target = next(iter(spec.targets))
    return Loop(spec, lambda design: {target: problem(design)}).start(20)


def fitted(count, memory):
    spec, values = spec_of(settings=box(3)), np.random.default_rng(0).random((400, 3))[:count]
    seen = Merits(values, np.sin(9 * values).sum(axis=1))
    return fit_isotropic(Features(spec, History.of(spec, [])), *seen, memory), seen


@pytest.mark.parametrize("logarithmic", [False, True])
def test_the_acquisitions_gradient_agrees_with_finite_differences(logarithmic):
    gp, points = fitted(25, {})[0], np.random.default_rng(1).random((6, 3))
    slopes = acquisition(gp, 1.0, points, logarithmic)[1]
    for axis, nudge in enumerate(1e-5 * np.eye(3)):
        ahead, behind = (acquisition(gp, 1.0, points + step, logarithmic)[0] for step in (nudge, -nudge))
        assert slopes[:, axis] == pytest.approx((ahead - behind) / 2e-5, rel=1e-4, abs=1e-8)


def test_an_extended_factorisation_predicts_as_a_fresh_one():
    memory = {}
    first = fitted(300, memory)[0].gp
    fitted(301, memory)
    model, seen = fitted(320, memory)
    extended = model.gp
    assert (extended.kernel.scales == first.kernel.scales).all()
    fresh = GaussianProcess.conditioned(first.kernel, first.noise, extended.warp, Observations.of(*seen))
    points = np.random.default_rng(1).random((30, 3))
    assert np.array(extended.predict(points)) == pytest.approx(np.array(fresh.predict(points)), abs=1e-5)
    assert (fitted(400, memory)[0].gp.kernel.scales != first.kernel.scales).all()


@pytest.mark.parametrize(
    ("strategy", "rounds"), [("paper-bo-ei", 15), ("paper-bo-logei", 15), ("paper-dqn", 10), ("dqn-live", 40)]
)
def test_each_method_improves_on_its_random_start(strategy, rounds):
    problem = ackley(3, shift=2)
    loop = loop_on(problem, strategy)
    start = loop.history.results[:, 0]
    found = [problem(design) for design in loop.run(rounds)]
    assert min(found) < 0.6 * start.min()
    assert np.median(found) < np.quantile(start, 0.25)


def test_the_published_agent_keeps_its_network_and_restarts_epsilon_each_round():
    loop = loop_on(ackley(3), "paper-dqn", episodes=30)
    loop.run(2)
    assert loop.memory["paper-dqn/sizes"].tolist() == [4, 64, 32, 51]
    assert loop.memory["paper-dqn/updates"] == 2 * 30 * 3
    recorded = stored_diagnostics(loop.memory)["paper-dqn"]
    assert recorded["epsilon"] == pytest.approx(np.tile(0.95 * 0.99 ** np.arange(30), 2))
    assert (recorded["loss"] > 0).all()


@pytest.mark.parametrize("problem", [alloy(6), alloy(10), ackley(10, shift=2)], ids=["6", "10", "ackley"])
def test_at_its_published_settings_the_agent_values_designs_as_the_surrogate_does(problem):
    loop = loop_on(problem, "paper-dqn")
    loop.run(2)
    space = space_of(loop.spec)
    process = DesignProcess(space, overwriting=not space.grid.blends)
    network = Network.stored(loop.memory, "paper-dqn/", (process.inputs, 64, 32, process.actions))
    first = network.predict(process.states(process.start[None], 0))[
        0, process.allowed(process.start[None], 0)[0]
    ]
    assert np.abs(first).max() < 10  # Rewards are in standard deviations of the results.


def test_the_live_agent_makes_one_update_for_each_measured_step_and_fits_no_model():
    loop = loop_on(alloy(4), "paper-dqn-live", **SMALL)
    loop.run(3)
    loop.ask(1)
    loop.ask(1)  # Nothing new has been measured.
    assert loop.memory["paper-dqn-live/updates"] == 23 * 3
    assert all(name.startswith("paper-dqn-live/") for name in loop.memory)


def test_pretraining_happens_once_and_leads_straight_to_the_predicted_best():
    name, settings = "paper-dqn-pretrained", {axis: {"values": [0, 1, 2, 3]} for axis in "abc"}
    spec = spec_of(strategy=name, options={name: SMALL | {"episodes": 400}}, settings=settings)
    loop = Loop(spec, lambda design: design["a"] - design["b"] + design["c"]).start(22)
    assert np.mean([loop.function(design) for design in loop.run(3)]) >= 4  # At random, 1.5; at best, 6.
    assert loop.memory[f"{name}/updates"] == (400 + 24) * 3


@pytest.mark.parametrize("strategy", ["paper-dqn", "paper-dqn-live", "dqn-live"])
def test_divergence_is_an_error_and_not_a_proposal(strategy):
    with pytest.raises(InputError, match=r"diverged.*learning_rate"):
        loop_on(ackley(3), strategy, learning_rate=1e6, **({} if strategy == "dqn-live" else SMALL)).ask(1)


def test_too_many_levels_are_refused_by_name():
    spec = spec_of(strategy="paper-dqn-live", settings={"dose": {"range": [0, 50_000], "step": 1}})
    with pytest.raises(InputError, match="dose has 50,001 levels"):
        Loop(spec).ask(1)


def test_a_missed_limit_and_a_failure_rank_below_a_lesser_result():
    spec = spec_of(settings=box(1), targets={"y": {"goal": "max"}, "z": {"at_least": 5}})
    results = [{"y": 10, "z": 0}, {"y": 4, "z": 6}, {"y": 2}]
    trials = [Trial({"x0": row / 10}, results=each) for row, each in enumerate(results)]
    history = History.of(spec, [*trials, Trial({"x0": 0.8}, "failed"), Trial({"x0": 0.9}, "pending")])
    missed, met, unknown, failed = measured_merits(Round(space_of(spec), history, None, {})).merits
    assert met > unknown > missed == failed
