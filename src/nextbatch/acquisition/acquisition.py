"""The log acquisition: a design's expected gain over the baseline, if it works and meets the limits."""

from collections.abc import Callable

import numpy as np

from nextbatch.acquisition.baseline import Baseline
from nextbatch.acquisition.constraints import Limits, Safety
from nextbatch.acquisition.ehvi import LogEHVI
from nextbatch.acquisition.log_ei import LogEI
from nextbatch.acquisition.objective import Objective, Posterior
from nextbatch.acquisition.penalties import LocalPenalty
from nextbatch.data.best import counting
from nextbatch.data.history import History
from nextbatch.data.objectives import Goals
from nextbatch.data.pareto import standing
from nextbatch.models.fit import typical_designs
from nextbatch.models.surrogate import Surrogate
from nextbatch.space.objections import objections
from nextbatch.space.space import Space

MOST_BASELINE = 600
MOST_FANTASIES, MOST_FAILURES = 500, 100
MOST_BORROWED = 100  # From related work, while we have no result.
NEGLIGIBLE_CHANCE = np.log(1e-5)
NEGLIGIBLE_GAIN = np.log(1e-3)  # Of the results' spread.
SETBACK = np.log(0.02)  # The chance that what is pending comes to nothing, though a source vouches for it.

Term = Callable[[Posterior], np.ndarray]


class Acquisition:
    def __init__(
        self,
        surrogate: Surrogate,
        goals: Goals,
        values: np.ndarray,
        pending: np.ndarray,
        before: "Acquisition | None" = None,
    ) -> None:
        """`values` are the baseline, which ends in the `pending` designs. `before` had fewer of those."""
        self.surrogate, self.pending = surrogate, pending
        self.objective = objective = Objective(surrogate, goals)
        self.limits, self.safety = Limits(objective), Safety(surrogate, values)
        known = before.baseline.means if before else dict.fromkeys(objective.models, np.empty(0))
        means = {c: np.append(old, objective.models[c].mean(values[len(old) :])) for c, old in known.items()}
        self.baseline: Baseline = Baseline(objective, values, means, self.violation(means, values))
        self.gain: Term = (LogEHVI if len(self.baseline.spreads) > 1 else LogEI)(objective, self.baseline)
        # A source can make the model so sure that one pending design leaves nothing else to gain. The rest of
        # a batch should then be good alternatives, and not the corners that are least known.
        self._fallback: Term | None = None
        if before and surrogate.has_sources:
            self._fallback = before._fallback or before.gain
        self.penalties: list[Term] = [self.safety] if surrogate.feasibility else []
        self._radii: np.ndarray = before._radii if before else np.empty(0)
        if len(pending):
            crowding = LocalPenalty(surrogate.features, values[: -len(pending)], pending, self._radii)
            self.penalties, self._radii = [*self.penalties, crowding], crowding.radii

    @classmethod
    def of(cls, surrogate: Surrogate, goals: Goals, history: History, space: Space) -> "Acquisition":
        """Takes the designs that count as the baseline, or else all. One outside `space` is moved into it."""
        counted = counting(space.spec, history)
        if not counted.any():
            counted = history.measured & history.ours
        measured = history[counted if counted.any() else history.measured]
        if len(measured) > (most := MOST_BASELINE if counted.any() else MOST_BORROWED):
            measured = measured[np.argsort(standing(goals.utilities(measured.results)))[:most]]
        values, history = typical_designs(space.spec, measured), history[history.ours]
        if (outside := np.any([*objections(space, values).values()], axis=0)).any():
            values[outside] = space.values(space.nearest(values[outside]))
        # A failed recipe has no result to learn from, but there is nothing more to find out there.
        if history.failed.any():
            surrogate = surrogate.fantasize(history.values[history.failed][-MOST_FAILURES:])
        acquisition = cls(surrogate, goals, values, values[:0])
        pending = history.values[history.pending][-MOST_FANTASIES:]
        return acquisition.with_pending(pending) if len(pending) else acquisition

    def with_pending(self, values: np.ndarray) -> "Acquisition":
        """Adds designs that are under way, as if they had come out as predicted."""
        baseline, pending = np.vstack([self.baseline.values, values]), np.vstack([self.pending, values])
        surrogate = self.surrogate.fantasize(values)
        return Acquisition(surrogate, self.objective.goals, baseline, pending, self)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return self.promise(values) + self.penalty(values)

    def promise(self, values: np.ndarray) -> np.ndarray:
        """The score before the penalties, which can only lower it."""
        posterior = self.objective.posterior(values)
        gain, limits = self.gain(posterior), self.limits(posterior)
        if self._fallback:
            gain = np.logaddexp(gain, SETBACK + self._fallback(posterior))
        if not self.penalties:
            return gain + limits
        # Once a gain or a chance is next to nothing, its logarithm must not outweigh the penalties.
        floor = NEGLIGIBLE_GAIN + (0 if self.objective.is_latent else np.log(self.baseline.spreads).sum())
        floor -= np.log(len(self.baseline.front))  # Each point of a front answers for its share of it.
        return _softly_floored(gain, floor) + _softly_floored(limits, NEGLIGIBLE_CHANCE)

    def penalty(self, values: np.ndarray) -> np.ndarray:
        """The penalties alone, which need no prediction."""
        return sum((penalty(Posterior(values, {})) for penalty in self.penalties), np.zeros(len(values)))

    def violation(self, means: dict[int, np.ndarray], values: np.ndarray) -> np.ndarray:
        """How far designs are predicted to be from meeting the limits and from being safe."""
        return self.safety.violation(values) + self.limits.violation(means)

    @property
    def is_plain(self) -> bool:
        """Whether there is just one goal, with no limit and no penalty."""
        return self.objective.is_latent and not (self.limits.latent or self.penalties)


def _softly_floored(scores: np.ndarray | float, floor: float) -> np.ndarray:
    """Keeps the order of the scores below the floor, but little of their distance."""
    return np.maximum(scores, floor) - np.log1p(np.maximum(floor - scores, 0))
