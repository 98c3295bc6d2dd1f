"""`paper-bo-ei` and `paper-bo-logei`: climb the acquisition by gradient, off the grid, and then round."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field
from scipy.optimize import Bounds, minimize
from scipy.special import log_ndtr

from nextbatch.acquisition.normal import log_expected_improvement
from nextbatch.models.gp.isotropic import differentiable_prediction, fit_isotropic
from nextbatch.models.gp.model import GPModel
from nextbatch.spec.sections import Section
from nextbatch.strategies.base import Proposal, Round, Strategy
from nextbatch.strategies.merits import measured_merits

MOST_UNKNOWNS = 200  # Restarts climb as one problem, and SLSQP's cost is cubic in its size.


class PaperBoOptions(Section):
    samples: int = Field(default=256, ge=1, le=100_000)  # Random designs, of which the best are the starts.
    restarts: int = Field(default=8, ge=1)
    iterations: int = Field(default=50, ge=1)


def acquisition(
    model: GPModel, best: float, points: np.ndarray, logarithmic: bool, slopes: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """EI or its logarithm at each encoded point and, with `slopes`, its gradient there."""
    mean, sd, pullback = differentiable_prediction(model, points)
    log_gain = log_expected_improvement(mean, sd, best)
    scores = log_gain if logarithmic else np.exp(log_gain)
    if not slopes:
        return scores, np.empty(0)
    z, log_divisor = (mean - best) / sd, log_gain * logarithmic
    by_sd = np.exp(-z * z / 2 - log_divisor) / np.sqrt(2 * np.pi)
    return scores, pullback(np.exp(log_ndtr(z) - log_divisor), by_sd)


class PaperBoEi(Strategy):
    name = "paper-bo-ei"
    Options = PaperBoOptions
    logarithmic: ClassVar[bool] = False

    def __init__(self, round: Round) -> None:
        super().__init__(round)
        seen = measured_merits(round)
        self.model = fit_isotropic(round.features, *seen, round.memory) if len(seen.merits) > 1 else None
        self.best = float(self.model.scale.to_latent(seen.merits).max()) if self.model else 0.0

    def propose(self) -> Proposal | None:
        if self.model is None:
            return None
        round, model, best = self.round, self.model, self.best
        space, features = round.space, round.features
        if len(pending := np.vstack([round.history.values[round.history.pending], round.chosen])):
            model, best = model.fantasize(pending), max(best, model.mean(pending).max())
        samples = space.sample(self.options.samples, round.rng)
        scores = acquisition(model, best, features(space.values(samples)), self.logarithmic, slopes=False)[0]
        samples = samples[np.argsort(-scores, kind="stable")]
        starts = samples[: min(self.options.restarts, max(1, MOST_UNKNOWNS // len(space.sizes)))]
        ends = self._climb(model, best, starts)
        log_gains = acquisition(model, best, ends, logarithmic=True, slopes=False)[0]
        self._record(log_gains.max())
        rounded = self._rounded(ends, starts)[np.argsort(-log_gains)]
        designs = np.vstack([space.repair(rounded, round.rng), samples])
        untried = designs[round.untried(designs)]
        return Proposal(untried[0], self.name) if len(untried) else None

    def _climb(self, model: GPModel, best: float, starts: np.ndarray) -> np.ndarray:
        """Features at the end of each climb. As in BoTorch: L-BFGS-B, or SLSQP to keep a mixture's total."""
        space, table = self.round.space, self._feature_table()
        points = self.round.features(space.values(starts))
        low, high = points.copy(), points.copy()
        for column, axis in enumerate(space.grid.axes):
            reach = table[column][axis.skippable :][axis.allowed[axis.skippable :]]
            if len(reach) and not axis.labels:
                free = ~(axis.skippable & (starts[:, column] == 0))
                low[free, column], high[free, column] = reach.min(), reach.max()

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            scores, slopes = acquisition(model, best, flat.reshape(points.shape), self.logarithmic)
            return -scores.sum(), -slopes.ravel()

        totals = np.zeros((len(space.grid.blends), points.shape[1]))
        for row, blend in enumerate(space.grid.blends):
            for column in range(blend.columns.start, blend.columns.stop):
                if (high[:, column] > low[:, column]).any():
                    totals[row, column] = 1 / (table[column][1] - table[column][0]) / blend.total
        sums = np.kron(np.eye(len(points)), totals[totals.any(axis=1)])
        kept: Any = {"type": "eq", "fun": lambda flat: sums @ (flat - points.ravel()), "jac": lambda _: sums}
        found = minimize(
            loss,
            points.ravel(),
            jac=True,
            method="SLSQP" if len(sums) else "L-BFGS-B",
            bounds=Bounds(low.ravel(), high.ravel()),
            constraints=kept if len(sums) else (),
            options={"maxiter": self.options.iterations},
        )
        return found.x.reshape(points.shape)

    def _feature_table(self) -> list[np.ndarray]:
        """Each variable's feature at each of its levels."""
        space = self.round.space
        table = self.round.features(space.tables.values.T.copy())
        return [table[:size, column] for column, size in enumerate(space.sizes)]

    def _rounded(self, points: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """The nearest levels. A step that a start skipped stays skipped, and no other becomes so."""
        levels = starts.copy()
        for column, (axis, table) in enumerate(
            zip(self.round.space.grid.axes, self._feature_table(), strict=True)
        ):
            gaps = np.abs(points[:, column, None] - table)
            if axis.skippable:
                gaps[:, 0] = np.where(starts[:, column] == 0, -1, np.inf)
            levels[:, column] = gaps.argmin(axis=1)
        return levels

    def _record(self, log_improvement: float) -> None:
        """The logarithm of the EI that each search reached, to show how it vanishes."""
        memory, key = self.round.memory, f"{self.name}/log improvement"
        memory[key] = np.append(memory.get(key, []), log_improvement)


class PaperBoLogEi(PaperBoEi):
    name = "paper-bo-logei"
    logarithmic = True
