"""What is known of a target besides its own results, in the one form that a model takes.

Each source gives a rough guess h(x). The model is then f(x) = Σ ρ h(x) + g(x): the weights ρ are learned from
our results, and g is whatever the sources miss.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from nextbatch.models.scale import Scale

Kind = Literal["related", "prior", "result"]

# A weight before any result, as a mean and a standard deviation. Sources of a kind share it.
EXPECTED_WEIGHT: dict[Kind, tuple[float, float]] = {
    "related": (1.0, 0.8),  # Any narrower, and a source that points the wrong way is found out too late.
    "prior": (0.7, 0.6),
    "result": (0.0, 0.8),
}
OWN_SPREAD_WORTH = 4  # In results of ours.


class Source(NamedTuple):
    name: str
    kind: Kind  # A related study, the user's own model, or another measured target.
    results: int  # How many it rests on.
    guess: Callable[[np.ndarray], np.ndarray]  # From values to about mean 0 and deviation 1.
    scale: Scale  # From its guess to its own units.

    @property
    def leads(self) -> bool:
        """Whether it says where to look before we have any result."""
        return self.kind != "result"


class Trust(NamedTuple):
    """A source's weight: near 1 where it explains our results, and near 0 where it says nothing of them."""

    source: Source
    weight: float
    sd: float


@dataclass(frozen=True)
class Guesses:
    """The sources' guesses, each standardised as our results are, so that a weight is like a correlation."""

    sources: Sequence[Source]
    centres: np.ndarray
    spreads: np.ndarray

    @classmethod
    def of(cls, sources: Sequence[Source], measured: np.ndarray) -> "Guesses":
        """Where the `measured` designs are few, a source keeps its own spread."""
        own = cls(sources, np.zeros(len(sources)), np.ones(len(sources)))
        if not (sources and len(measured)):
            return own
        guesses = own(measured)
        share = OWN_SPREAD_WORTH / (OWN_SPREAD_WORTH + len(measured) - 1)
        return cls(sources, guesses.mean(axis=0), np.sqrt(share + (1 - share) * guesses.var(axis=0)))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """(designs, sources)"""
        return (np.column_stack([each.guess(values) for each in self.sources]) - self.centres) / self.spreads

    def beside(self, points: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The encoded designs, with a further column for each source."""
        return np.hstack([points, self(values)]) if self.sources else points

    @property
    def expected_weights(self) -> np.ndarray:
        """(2, sources): the mean and standard deviation of each weight, before any result."""
        leads = np.array([each.leads for each in self.sources], bool)
        sharing = np.where(leads, leads.sum(), (~leads).sum())
        means, sds = np.reshape([EXPECTED_WEIGHT[each.kind] for each in self.sources], (-1, 2)).T
        return np.array([means / sharing, sds / np.sqrt(sharing)])


NO_GUESSES = Guesses((), np.empty(0), np.empty(0))
