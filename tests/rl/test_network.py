import numpy as np
import pytest

from nextbatch.rl.network import Network
from nextbatch.rl.replay import Replay


def example(sizes):
    rng = np.random.default_rng(0)
    network = Network(sizes, rng)
    network.parameters[:] = rng.normal(0, 0.5, len(network.parameters))
    return network, rng.normal(size=(9, sizes[0])), rng.normal(size=9), rng.integers(sizes[-1], size=9)


def plain_outputs(sizes, parameters, inputs):
    for layer in range(len(sizes) - 1):
        weights, biases, parameters = np.split(parameters, np.cumsum([sizes[layer], 1]) * sizes[layer + 1])
        inputs = (np.maximum(inputs, 0) if layer else inputs) @ weights.reshape(len(biases), -1).T + biases
    return inputs


@pytest.mark.parametrize("sizes", [(3, 7, 5, 4), (4, 6, 1), (2, 3)])
def test_outputs_and_gradient_agree_with_finite_differences_in_double_precision(sizes):
    network, inputs, targets, chosen = example(sizes)
    start = network.parameters.astype(float)

    def loss(parameters):
        return np.mean((plain_outputs(sizes, parameters, inputs)[np.arange(9), chosen] - targets) ** 2)

    assert network.predict(inputs) == pytest.approx(plain_outputs(sizes, start, inputs), abs=1e-5)
    assert network.backpropagate(inputs, targets, chosen) == pytest.approx(loss(start), rel=1e-5)
    differences = [(loss(start + nudge) - loss(start - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(len(start))]
    assert network.gradient == pytest.approx(differences, abs=1e-4)


def test_steps_are_those_of_adam_with_clipped_entries():
    network, inputs, targets, chosen = example((3, 7, 4))
    expected, mean, square = network.parameters.astype(float), 0, 0
    for step in range(1, 6):
        network.learn(inputs, 30 * targets, chosen, rate=0.01, clip=1)
        assert abs(network.gradient).max() > 1
        slope = network.gradient.clip(-1, 1)
        mean, square = 0.9 * mean + 0.1 * slope, 0.999 * square + 0.001 * slope**2
        expected -= 0.01 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
    assert network.parameters == pytest.approx(expected, abs=1e-5)


def test_a_restored_network_learns_on_as_the_original_while_a_copy_stays():
    network, inputs, targets, _ = example((3, 7, 1))
    network.learn(inputs, targets)
    restored, target = Network.stored(network.to_arrays("q."), "q.", network.sizes), network.copy()
    before = network.predict(inputs)
    assert network.learn(inputs, targets) == restored.learn(inputs, targets)
    assert (network.parameters == restored.parameters).all()
    assert (target.predict(inputs) == before).all()
    assert (network.predict(inputs) != before).any()


@pytest.mark.parametrize("chunk", [1, 3, 12])
def test_replay_keeps_the_latest_rows_together(chunk):
    replay = Replay(5)
    for numbers in np.arange(12).reshape(-1, chunk):
        replay.add(number=numbers, pair=np.column_stack([numbers, -numbers]))
    rows = replay.sample(200, np.random.default_rng(0))
    assert set(rows["number"]) == {7, 8, 9, 10, 11}
    assert (rows["pair"][:, 1] == -rows["number"]).all()
