"""What a strategy is given for one ask, and what it must offer."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from nextbatch.acquisition.acquisition import Acquisition
from nextbatch.data.history import History, Memory
from nextbatch.data.objectives import Goals
from nextbatch.models.domain import Domain
from nextbatch.models.encoders import Features
from nextbatch.models.fit import fit_surrogate
from nextbatch.models.related import with_related_recipes
from nextbatch.models.surrogate import Surrogate
from nextbatch.search.grid_search import GridSearch
from nextbatch.search.shortlist import Shortlist
from nextbatch.search.tried import Tried
from nextbatch.space.space import Space
from nextbatch.spec.sections import Section
from nextbatch.strategies.boldness import Boldness, boldness_of

if TYPE_CHECKING:
    from nextbatch.strategies.initial import InitialDesign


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
        self.size = 1  # How many designs the batch is to have.
        self.chosen = np.empty((0, len(space.sizes)))  # As values.
        self.wish: str | None = None  # The boldness that was asked for, unless none applies.
        self.shortlist: Shortlist | None = None  # Of the candidates, once they have all been scored.
        self.tried = Tried(history)
        self.fitted: Surrogate | None = None
        self._acquisitions: dict[bool, tuple[Acquisition, int]] = {}

    @property
    def surrogate(self) -> Surrogate:
        self.fitted = self.fitted or fit_surrogate(self.space.spec, self.history, self.memory)
        return self.fitted

    @cached_property
    def initial(self) -> "InitialDesign":
        """Chooses designs while there is nothing to model. All strategies follow its one plan."""
        from nextbatch.strategies.initial import InitialDesign

        return InitialDesign(self)

    @cached_property
    def features(self) -> Features:
        return Features(self.space.spec, self.history)

    @cached_property
    def domain(self) -> Domain | None:
        """Where our measured recipes lie, if there are any."""
        made = self.history.values[self.history.measured & self.history.ours]
        return Domain(self.space, self.features, made) if len(made) else None

    @cached_property
    def known_ground(self) -> Domain | None:
        """What a design's reach is counted from: the domain, widened by related work."""
        history = self.history
        if history.ours.all() or not self.boldness or self.boldness.ours_only:
            return self.domain
        made = history.values[history.measured & history.ours]
        return Domain(self.space, self.features, with_related_recipes(self.space.spec, history, made))

    @cached_property
    def boldness(self) -> Boldness | None:
        if not self.wish:
            return None
        return boldness_of(
            self.wish, self.space, self.features, self.history, self.goals, self.memory, self.size
        )

    @property
    def reach(self) -> float | None:
        """How far the next design may go from the measured recipes, or None if anywhere.

        At 1 it stays among them. At infinity it only keeps tied settings together.
        """
        return self.boldness.reach_of(len(self.chosen)) if self.boldness else None

    @property
    def search(self) -> GridSearch:
        return GridSearch(self.space, self.tried, self.rng)

    def acquisition(self, rough: bool = False) -> Acquisition:
        """The acquisition, given all that is pending or chosen. A `rough` one uses the surrogate's sketch."""
        sketch = self.surrogate.sketch if rough else None
        if bool(sketch) not in self._acquisitions:
            self._acquisitions[bool(sketch)] = (
                Acquisition.of(sketch or self.surrogate, self.goals, self.history, self.space),
                0,
            )
        acquisition, known = self._acquisitions[bool(sketch)]
        if known < len(self.chosen):
            acquisition = acquisition.with_pending(self.chosen[known:])
            self._acquisitions[bool(sketch)] = acquisition, len(self.chosen)
        return acquisition

    def untried(self, levels: np.ndarray) -> np.ndarray:
        return self.tried.lacks(self.space.values(levels))

    def choose(self, values: np.ndarray) -> None:
        self.chosen = np.vstack([self.chosen, values])
        self.tried.add(values)


class Strategy:
    """Proposes one design at a time. It is made anew for each ask."""

    name: str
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
