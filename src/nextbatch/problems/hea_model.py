"""The networks of the alloy simulator: from a recipe to yield strength, tensile strength and elongation.

A recipe is a row of the ten amounts in at%, then the four process settings. The networks' outputs are
logits of bounded ratios, so that any recipe at all gets 0 < YS ≤ UTS and El > 0.
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit, logit

ELEMENTS = {"C": 6, "Al": 16, "V": 33, "Cr": 40, "Mn": 50, "Fe": 60, "Co": 50, "Ni": 60, "Cu": 36, "Mo": 10}
PROPERTIES = {"YS": "MPa", "UTS": "MPa", "El": "%"}

_LARGEST_AMOUNTS = np.array(list(ELEMENTS.values()), float)
# A little above the largest measured values.
_UTS_CEILING, _EL_CEILING = 2200.0, 110.0


def inputs(recipes: np.ndarray) -> np.ndarray:
    """Features of about unit size. A temperature of 0 means that the step was left out."""
    homogenising, rolling, annealing, hours = recipes[:, 10:].T
    homogenised, annealed = homogenising > 0, annealing > 0
    features = np.empty((len(recipes), 17))
    features[:, :10] = recipes[:, :10] * (3 / _LARGEST_AMOUNTS) - 1
    features[:, 10] = homogenised
    features[:, 11] = homogenised * (homogenising - 1400) / 200
    features[:, 12] = rolling / 40 - 1.5
    features[:, 13] = annealed
    features[:, 14] = annealed * (annealing - 1100) / 120
    features[:, 15] = annealed * np.log10(hours + 0.01) / 2
    features[:, 16] = ~annealed * rolling / 40  # Cold work that no anneal removed.
    return features


def to_logits(properties: np.ndarray) -> np.ndarray:
    yield_strength, tensile, elongation = properties.T
    ratios = [np.minimum(yield_strength / tensile, 0.97), tensile / _UTS_CEILING, elongation / _EL_CEILING]
    return logit(np.column_stack(ratios))


def predict(weights: Mapping[str, np.ndarray], recipes: np.ndarray) -> np.ndarray:
    """(recipes, properties). Each array of `weights` stacks one layer over (properties, members)."""
    logits = np.empty((len(recipes), len(PROPERTIES)))
    for start in range(0, len(recipes), 128):  # Small enough to stay in the cache.
        signal = inputs(recipes[start : start + 128])
        for layer in range(3):
            signal = (np.maximum(signal, 0) if layer else signal) @ weights[f"weights{layer}"]
            signal += weights[f"biases{layer}"]
        logits[start : start + 128] = signal[..., 0].mean(axis=1).T
    ratio, tensile, elongation = expit(logits).T
    return np.column_stack([ratio * tensile * _UTS_CEILING, tensile * _UTS_CEILING, elongation * _EL_CEILING])
