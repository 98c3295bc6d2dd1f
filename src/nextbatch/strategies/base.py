"""What a strategy is given for one ask, and what it must offer."""

from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from nextbatch.acquisition.acquisition import Acquisition
from nextbatch.data.history import History, Memory
from nextbatch.data.objectives import Goals
from nextbatch.models.encoders import Features
from nextbatch.models.gp.fitting import Recipe
from nextbatch.models.surrogate import DEFAULT_RECIPE, Surrogate
from nextbatch.space.space import Space
from nextbatch.spec.sections import Section


class Proposal(NamedTuple):
    levels: np.ndarray  # (variables,)
    by: str  # What the user sees under `proposed_by`.


class Round:
    """One ask: the campaign as it stands, and the designs chosen for the batch so far."""

    def __init__(self, space: Space, history: History, rng: np.random.Generator, memory: Memory) -> None:
        self.space = space  # Narrows after the first design where a batch shares a value.
        self.history = history
        self.rng = rng
        self.memory = memory
        self.goals = Goals.of(space.spec, history, memory)
        self.chosen = np.empty((0, len(space.sizes)))  # As values.
        self.surrogates: dict[Recipe, Surrogate] = {}
        self._acquisitions: dict[tuple[Recipe, bool], tuple[Acquisition, int]] = {}
        self._taken = np.unique(_fingerprints(np.vstack([history.values, history.planned])))

    @property
    def surrogate(self) -> Surrogate:
        return self.fit(DEFAULT_RECIPE)

    @cached_property
    def features(self) -> Features:
        return Features(self.space.spec, self.history)

    def fit(self, recipe: Recipe) -> Surrogate:
        if recipe not in self.surrogates:
            self.surrogates[recipe] = Surrogate.fit(self.space, self.history, self.memory, recipe)
        return self.surrogates[recipe]

    def acquisition(self, recipe: Recipe = DEFAULT_RECIPE, rough: bool = False) -> Acquisition:
        """The worth of a further design, beside all that is pending or chosen.

        A `rough` one makes do with the sketch of a large surrogate.
        """
        surrogate = self.fit(recipe)
        key = recipe, (sketched := rough and surrogate.is_large)
        if key not in self._acquisitions:
            surrogate = surrogate.sketch() if sketched else surrogate
            self._acquisitions[key] = Acquisition.of(surrogate, self.goals, self.history), 0
        acquisition, assumed = self._acquisitions[key]
        if assumed < len(self.chosen):
            acquisition = acquisition.assuming(self.chosen[assumed:])
            self._acquisitions[key] = acquisition, len(self.chosen)
        return acquisition

    def untried(self, levels: np.ndarray) -> np.ndarray:
        return self.untried_values(self.space.values(levels))

    def untried_values(self, values: np.ndarray) -> np.ndarray:
        if not len(self._taken):
            return np.ones(len(values), bool)
        prints = _fingerprints(values)
        return self._taken.take(np.searchsorted(self._taken, prints), mode="clip") != prints

    def choose(self, values: np.ndarray) -> None:
        self.chosen = np.vstack([self.chosen, values])
        prints = _fingerprints(values[None])
        self._taken = np.insert(self._taken, np.searchsorted(self._taken, prints), prints)


class Strategy:
    """Made once for each ask, and then asked for one design at a time."""

    name: ClassVar[str]
    Options: ClassVar[type[Section]] = Section

    def __init__(self, round: Round) -> None:
        self.round = round
        self.options: Any = self.Options.model_validate(round.space.spec.options.get(self.name, {}))

    def propose(self) -> Proposal | None:
        """A feasible, untried design, or None if the strategy found none."""
        raise NotImplementedError

    def pick(self, pool: np.ndarray) -> tuple[int, str]:
        """The row to take from these untried values: unless overridden, the nearest to a free proposal."""
        proposal = self.propose()
        if proposal is None:
            return int(self.round.rng.integers(len(pool))), "random"
        wish = self.round.space.values(proposal.levels[None])
        return int(self.round.features.distances(pool, wish).argmin()), proposal.by


def _fingerprints(values: np.ndarray) -> np.ndarray:
    """A number for each design, the same where values agree to ten digits, as after a spreadsheet."""
    bits = ((values + 0.0).view(np.uint64) + (1 << 15)) >> 16
    bits = (bits ^ (np.arange(bits.shape[1], dtype=np.uint64) << 48)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> 29)) * np.uint64(0xBF58476D1CE4E5B9)
    return (bits ^ (bits >> 32)).sum(axis=1)
