"""A small ReLU network in float32, trained by Adam on one chosen output of each row.

BLAS does the products. Everything between them is one compiled pass, because at these sizes
NumPy's temporaries would cost more than the arithmetic.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from nextbatch.jit import jit

Layer = tuple[np.ndarray, np.ndarray]  # Weights (outputs, inputs) and biases (outputs,).

_ZERO = np.float32(0)
_MEAN_DECAY, _SQUARE_DECAY = 0.9, 0.999


class Network:
    """`sizes` runs from the inputs to the outputs. The last layer is linear and starts near zero."""

    def __init__(self, sizes: Sequence[int], rng: np.random.Generator | None = None) -> None:
        """With no `rng` every parameter is zero, to be loaded."""
        self.sizes = tuple(int(size) for size in sizes)
        count = sum((inputs + 1) * outputs for inputs, outputs in pairwise(self.sizes))
        self.parameters = np.zeros(count, np.float32)
        self.gradient = np.zeros(count, np.float32)
        self.moments = np.zeros((2, count), np.float32)
        self.updates = 0
        self.layers = self._views(self.parameters)
        self._layer_gradients = self._views(self.gradient)
        if rng is not None:
            limits = [width**-0.5 for width in self.sizes[1:-1]] + [0.003]
            for (weights, biases), limit in zip(self.layers, limits, strict=True):
                weights[:] = rng.uniform(-limit, limit, weights.shape)
                biases[:] = rng.uniform(-limit, limit, biases.shape)

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        """Every output: (rows, outputs)."""
        weights, biases = self.layers[-1]
        outputs = np.dot(self._activations(inputs)[-1], weights.T)
        _add_biases(outputs, biases, -np.inf)
        return outputs

    def predict_chosen(self, inputs: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """One output of each row, at a fraction of the cost of all."""
        return _chosen_outputs(self._activations(inputs)[-1], *self.layers[-1], chosen)

    def learn(
        self,
        inputs: np.ndarray,
        targets: np.ndarray,
        chosen: np.ndarray | None = None,
        *,
        rate: float = 1e-3,
        clip: float = np.inf,
    ) -> float:
        """One Adam step on the mean squared error, which is returned. `clip` bounds each gradient entry."""
        loss = self.backpropagate(inputs, targets, chosen)
        self.updates += 1
        unbias = (1 - _SQUARE_DECAY**self.updates) ** 0.5
        step = rate * unbias / (1 - _MEAN_DECAY**self.updates)
        _adam(self.parameters, self.gradient, self.moments, step, 1e-8 * unbias, float(clip))
        return loss

    def backpropagate(
        self, inputs: np.ndarray, targets: np.ndarray, chosen: np.ndarray | None = None
    ) -> float:
        """Fill `gradient` and return the loss. With no `chosen`, the first output is meant."""
        activations = self._activations(inputs)
        if chosen is None:
            chosen = np.zeros(len(inputs), np.int64)
        errors = _chosen_outputs(activations[-1], *self.layers[-1], chosen)
        errors -= targets
        slopes = np.empty_like(activations[-1])
        _spread_errors(
            errors, chosen, activations[-1], self.layers[-1][0], *self._layer_gradients[-1], slopes
        )
        for layer in range(len(self.layers) - 2, -1, -1):
            weight_gradient, bias_gradient = self._layer_gradients[layer]
            _through_relu(slopes, activations[layer + 1], bias_gradient)
            np.dot(slopes.T, activations[layer], weight_gradient)
            if layer:
                slopes = np.dot(slopes, self.layers[layer][0])
        return float(np.dot(errors, errors)) / len(errors)

    def copy(self) -> "Network":
        """The same function with a fresh optimiser: a target network."""
        twin = Network(self.sizes)
        twin.follow(self)
        return twin

    def follow(self, other: "Network") -> None:
        self.parameters[:] = other.parameters

    def to_arrays(self, prefix: str = "") -> dict[str, np.ndarray]:
        return {
            f"{prefix}sizes": np.array(self.sizes),
            f"{prefix}parameters": self.parameters.copy(),
            f"{prefix}moments": self.moments.copy(),
            f"{prefix}updates": np.array(self.updates),
        }

    @classmethod
    def stored(cls, arrays: Mapping[str, np.ndarray], prefix: str, sizes: Sequence[int]) -> "Network | None":
        """The network that `to_arrays` left there, if it has these sizes."""
        if not np.array_equal(arrays.get(f"{prefix}sizes", ()), sizes):
            return None
        network = cls(sizes)
        network.parameters[:] = arrays[f"{prefix}parameters"]
        network.moments[:] = arrays[f"{prefix}moments"]
        network.updates = int(arrays[f"{prefix}updates"])
        return network

    def _views(self, flat: np.ndarray) -> list[Layer]:
        layers, start = [], 0
        for inputs, outputs in pairwise(self.sizes):
            middle = start + inputs * outputs
            layers.append((flat[start:middle].reshape(outputs, inputs), flat[middle : middle + outputs]))
            start = middle + outputs
        return layers

    def _activations(self, inputs: np.ndarray) -> list[np.ndarray]:
        """What enters each layer."""
        activations = [np.ascontiguousarray(inputs, np.float32)]
        for weights, biases in self.layers[:-1]:
            activations.append(np.dot(activations[-1], weights.T))
            _add_biases(activations[-1], biases, 0.0)
        return activations


@jit
def _add_biases(sums: np.ndarray, biases: np.ndarray, floor: float) -> None:
    least = np.float32(floor)
    for row in range(sums.shape[0]):
        for unit in range(sums.shape[1]):
            value = sums[row, unit] + biases[unit]
            sums[row, unit] = least if value < least else value


@jit
def _chosen_outputs(
    hidden: np.ndarray, weights: np.ndarray, biases: np.ndarray, chosen: np.ndarray
) -> np.ndarray:
    outputs = np.empty(len(chosen), np.float32)
    for row in range(len(chosen)):
        output = chosen[row]
        total = biases[output]
        for unit in range(hidden.shape[1]):
            total += hidden[row, unit] * weights[output, unit]
        outputs[row] = total
    return outputs


@jit
def _spread_errors(
    errors: np.ndarray,
    chosen: np.ndarray,
    hidden: np.ndarray,
    weights: np.ndarray,
    weight_gradient: np.ndarray,
    bias_gradient: np.ndarray,
    slopes: np.ndarray,
) -> None:
    """Backwards through the last layer, where each row touches only its chosen output."""
    for output in range(weights.shape[0]):
        bias_gradient[output] = 0
        for unit in range(weights.shape[1]):
            weight_gradient[output, unit] = 0
    for row in range(len(errors)):
        output, slope = chosen[row], errors[row] * np.float32(2 / len(errors))
        bias_gradient[output] += slope
        for unit in range(hidden.shape[1]):
            weight_gradient[output, unit] += slope * hidden[row, unit]
            slopes[row, unit] = slope * weights[output, unit]


@jit
def _through_relu(slopes: np.ndarray, activations: np.ndarray, bias_gradient: np.ndarray) -> None:
    for unit in range(slopes.shape[1]):
        bias_gradient[unit] = 0
    for row in range(slopes.shape[0]):
        for unit in range(slopes.shape[1]):
            slope = slopes[row, unit] * np.float32(activations[row, unit] > 0)
            slopes[row, unit] = slope
            bias_gradient[unit] += slope


@jit
def _adam(
    parameters: np.ndarray, gradient: np.ndarray, moments: np.ndarray, step: float, fuzz: float, clip: float
) -> None:
    step32, fuzz32, high, low = np.float32(step), np.float32(fuzz), np.float32(clip), np.float32(-clip)
    for index in range(len(parameters)):
        slope = gradient[index]
        slope = high if slope > high else low if slope < low else slope
        mean = moments[0, index] + np.float32(1 - _MEAN_DECAY) * (slope - moments[0, index])
        square = moments[1, index] + np.float32(1 - _SQUARE_DECAY) * (slope * slope - moments[1, index])
        # The moments of an unused unit would decay into subnormal numbers, which are slow.
        moments[0, index] = _ZERO if abs(mean) < np.float32(1e-30) else mean
        moments[1, index] = _ZERO if square < np.float32(1e-30) else square
        parameters[index] -= step32 * mean / (np.sqrt(square) + fuzz32)
