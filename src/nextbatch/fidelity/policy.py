"""The policies that choose between the costly test and a cheap one: the Q-network, and fixed rules."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from nextbatch.fidelity.situation import CHEAP, COSTLY, STATES, Situation
from nextbatch.rl.network import Network

WEIGHTS = Path(__file__).with_name("weights.npz")


@dataclass(frozen=True)
class QPolicy:
    state: str  # The key in `STATES` of what the network sees.
    network: Network

    def __call__(self, now: Situation) -> np.ndarray:
        values = self.network.predict(STATES[self.state](now))
        return values[:, CHEAP] - values[:, COSTLY]

    @classmethod
    def load(cls, path: Path = WEIGHTS) -> "QPolicy":
        with np.load(path) as stored:
            network = Network(stored["sizes"])
            network.parameters[:] = stored["parameters"]
            return cls(str(stored["state"]), network)

    def save(self, path: Path) -> None:
        np.savez(path, state=self.state, sizes=self.network.sizes, parameters=self.network.parameters)


@cache
def shipped_policy() -> QPolicy:
    return QPolicy.load()


def costly_only(now: Situation) -> np.ndarray:
    return -np.ones(len(now.cost))


@dataclass(frozen=True)
class GainRule:
    """Opens with cheap tests. Then it buys one while its gain for its cost beats the costly test's."""

    opening: float  # Cheap tests, at a cost of 0.1.
    opening_power: float
    cost_power: float
    correlation_power: float
    margin: float  # The logarithm of the factor by which the cheap test must be better.

    def __call__(self, now: Situation) -> np.ndarray:
        opening = now.cheap_count < self.opening * (0.1 / now.cost) ** self.opening_power
        trust = self.correlation_power * np.log(np.abs(now.correlation) + 0.05)
        lead = now.cheap_gain - now.costly_gain - self.cost_power * np.log(now.cost) + trust - self.margin
        return np.where(opening, 1, lead)


@dataclass(frozen=True)
class TextbookRule:
    """Expected improvement × correlation ÷ cost (Huang et al., 2006), after a first design of both tests."""

    first_cheap: float
    first_costly: float

    def __call__(self, now: Situation) -> np.ndarray:
        lead = now.textbook_gain - np.log(now.cost) - now.costly_gain
        return np.select(
            [now.cheap_count < self.first_cheap, now.costly_count < self.first_costly], [1, -1], lead
        )
