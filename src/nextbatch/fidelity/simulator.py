"""Many campaigns on generated problems, side by side, at a few microseconds for each test.

Each holds the belief of `belief.py`, but its two Gaussian processes have fixed hyperparameters. So a
result costs one rank-one update, and nothing is fitted.
"""

import math
from functools import cache

import numpy as np

from nextbatch.fidelity.generated import LANDSCAPES, RECIPES, TOP, Problems, landscape
from nextbatch.fidelity.link import infer_links
from nextbatch.fidelity.situation import CHEAP, COSTLY, LEAST_RESULTS, Policy, Situation, may_buy_cheap
from nextbatch.jit import jit


class Simulator:
    """Arrays have a row for each campaign, and then one for each test: costly, cheap."""

    def __init__(self, problems: Problems) -> None:
        count = len(problems.cost)
        self.problems = Problems(*(field.copy() for field in problems))
        self.spent, self.best, self.top = np.empty((3, count))
        self.counts = np.zeros((count, 2), np.int64)
        self.allowed = np.ones((count, 2), bool)
        self._tested = np.zeros((count, 2, RECIPES), np.int64)  # Recipes, in the order of their tests.
        # Row i is the i-th result's column of the Cholesky factor, carried on to every recipe.
        self._factors = np.empty((count, 2, RECIPES, RECIPES), np.float32)
        self._variances = np.empty((count, 2, RECIPES), np.float32)
        self._offers = np.zeros((count, 2), np.int64)
        self.restart(np.arange(count), problems)

    def restart(self, rows: np.ndarray, problems: Problems) -> None:
        for ours, new in zip(self.problems, problems, strict=True):
            ours[rows] = new
        costly = np.sort(problems.results[:, COSTLY], axis=1)
        self.best[rows], self.top[rows] = costly[:, 0], costly[:, -TOP]
        self.spent[rows], self.counts[rows] = 0, 0
        self._variances[rows] = _kernels().diagonal(axis1=2, axis2=3)[problems.landscape]

    @property
    def found(self) -> np.ndarray:
        """Whether a top recipe has had the costly test."""
        return self.best >= self.top

    @property
    def left(self) -> np.ndarray:
        return self.problems.budget - self.spent

    def observe(self, rows: np.ndarray) -> Situation:
        """Also settles which tests are allowed, and the recipe that each offers."""
        arrays = rows, self.problems.results, self._tested, self.counts, self._factors, self._variances
        means, variances, pairs = _cheap_beliefs(*arrays)
        counts = self.counts[rows]
        link = infer_links(pairs[0], pairs[1], pairs[2], counts[:, COSTLY].copy())
        terms = np.array([link.slope, link.slope_variance, link.residual_variance, link.intercept])
        offered = _make_offers(
            *arrays, means, variances, link.leverage(means.T).T, terms, link.spread, self._offers
        )
        efforts = self.problems.cost[rows], self.left[rows]
        now = Situation(link.correlation, link.doubt, *efforts, *counts.T, *offered)
        self.allowed[rows, CHEAP] = may_buy_cheap(now) & (self._offers[rows, CHEAP] >= 0)
        return now

    def buy(self, rows: np.ndarray, tests: np.ndarray) -> None:
        """Runs each test on the recipe that it offered."""
        problems, recipes = self.problems, self._offers[rows, tests]
        self._tested[rows, tests, self.counts[rows, tests]] = recipes
        _condition(
            rows, tests, recipes, problems.landscape, _kernels(), self.counts, self._factors, self._variances
        )
        self.spent[rows] += np.where(tests == CHEAP, problems.cost[rows], 1)
        results = np.where(tests == COSTLY, problems.results[rows, COSTLY, recipes], -np.inf)
        self.best[rows] = np.maximum(self.best[rows], results)


def efforts_to_top(policy: Policy, problems: Problems, most: float = 60.0) -> np.ndarray:
    """For each problem, the effort until a top recipe has had the costly test, on a budget of `most`."""
    simulator = Simulator(problems._replace(budget=np.full(len(problems.cost), most)))
    while len(rows := np.flatnonzero(~simulator.found & (simulator.left >= 1))):
        wanted = policy(simulator.observe(rows)) > 0
        simulator.buy(rows, np.where(wanted & simulator.allowed[rows, CHEAP], CHEAP, COSTLY))
    return simulator.spent


@cache
def _kernels() -> np.ndarray:
    return np.array([landscape(number).assumed for number in range(2 * LANDSCAPES)])


@jit
def _condition(
    rows: np.ndarray,
    tests: np.ndarray,
    recipes: np.ndarray,
    landscapes: np.ndarray,
    kernels: np.ndarray,
    counts: np.ndarray,
    factors: np.ndarray,
    variances: np.ndarray,
) -> None:
    for place, row in enumerate(rows):
        test, recipe = tests[place], recipes[place]
        factor, count = factors[row, test], counts[row, test]
        column = kernels[landscapes[row], test, recipe].copy()
        for earlier in range(count):
            weight = factor[earlier, recipe]
            for other in range(len(column)):
                column[other] -= weight * factor[earlier, other]
        scale = np.float32(1 / math.sqrt(column[recipe]))
        for other in range(len(column)):
            factor[count, other] = column[other] * scale
            variances[row, test, other] = max(variances[row, test, other] - factor[count, other] ** 2, 0)
        counts[row, test] += 1


@jit
def _regress(results: np.ndarray, recipes: np.ndarray, factor: np.ndarray) -> tuple[np.ndarray, float, float]:
    """Every recipe's posterior mean on the standardised scale, then that scale's centre and spread."""
    centre, spread, means = results.mean(), results.std(), np.zeros(factor.shape[1], np.float32)
    for index, recipe in enumerate(recipes):
        surprise = np.float32(((results[index] - centre) / spread - means[recipe]) / factor[index, recipe])
        for other in range(len(means)):
            means[other] += surprise * factor[index, other]
    return means, centre, spread


@jit
def _cheap_beliefs(
    rows: np.ndarray,
    results: np.ndarray,
    tested: np.ndarray,
    counts: np.ndarray,
    factors: np.ndarray,
    variances: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean and variance of each cheap result; and the costly results, with those two beside them."""
    shape = len(rows), results.shape[2]
    means, unknown, pairs = np.zeros(shape, np.float32), np.ones(shape, np.float32), np.empty((3, *shape))
    for place, row in enumerate(rows):
        recipes = tested[row, CHEAP, : counts[row, CHEAP]]
        if len(recipes) >= LEAST_RESULTS:
            regressed = _regress(results[row, CHEAP][recipes], recipes, factors[row, CHEAP])[0]
            for recipe in range(shape[1]):
                means[place, recipe], unknown[place, recipe] = (
                    regressed[recipe],
                    variances[row, CHEAP, recipe],
                )
        for index, recipe in enumerate(tested[row, COSTLY, : counts[row, COSTLY]]):
            pairs[0, place, index] = results[row, COSTLY, recipe]
            pairs[1, place, index], pairs[2, place, index] = means[place, recipe], unknown[place, recipe]
    return means, unknown, pairs


@jit
def _make_offers(
    rows: np.ndarray,
    results: np.ndarray,
    tested: np.ndarray,
    counts: np.ndarray,
    factors: np.ndarray,
    variances: np.ndarray,
    cheap_means: np.ndarray,
    cheap_variances: np.ndarray,
    leverages: np.ndarray,
    links: np.ndarray,
    spreads: np.ndarray,
    offers: np.ndarray,
) -> np.ndarray:
    """Fills in `offers`, and gives the last six fields of a `Situation`."""
    found, size = np.empty((6, len(rows))), results.shape[2]
    mean, sd, revealed = np.empty(size), np.empty(size), np.empty(size)
    for place, row in enumerate(rows):
        slope, slope_variance, residual_variance, intercept = links[:, place]
        costly, cheap = tested[row, COSTLY, : counts[row, COSTLY]], tested[row, CHEAP, : counts[row, CHEAP]]
        c, unit, modelled = cheap_means[place], 1 / spreads[place], len(costly) >= LEAST_RESULTS
        residuals, spread, unpaired = np.zeros(size, np.float32), 0.0, 0.0
        if modelled:
            unexplained = results[row, COSTLY][costly] - slope * c[costly]
            residuals, _, spread = _regress(unexplained, costly, factors[row, COSTLY])
            unpaired = cheap_variances[place][costly].mean()
        for recipe in range(size):
            mean[recipe] = (slope * c[recipe] + spread * residuals[recipe]) * unit
            square, unknown = slope**2 + slope_variance, cheap_variances[place, recipe]
            variance = spread**2 if modelled else residual_variance
            variance *= variances[row, COSTLY, recipe] if len(costly) else 1
            variance += square * max(unknown - unpaired, 0) + slope_variance * leverages[place, recipe]
            sd[recipe] = math.sqrt(variance) * unit + 1e-9
            revealed[recipe] = min(math.sqrt(square * unknown) * unit, sd[recipe])

        best = (results[row, COSTLY][costly].max() - intercept) * unit if len(costly) else 0.0
        bar = max(best, mean[cheap].max()) if len(cheap) else best
        is_open = np.ones(size, np.bool_)
        is_open[costly] = False
        first, found[0, place] = _best_offer(mean, sd, best if len(costly) else bar, is_open)
        is_open[cheap] = False
        second, found[1, place] = _best_offer(mean, revealed, bar, is_open)
        offers[row, COSTLY], offers[row, CHEAP] = first, second
        found[2, place] = math.log(
            _gain(mean[second], sd[second], best) * revealed[second] / sd[second] + 1e-30
        )
        found[3, place], found[4, place], found[5, place] = mean[first], not is_open[first], best
    return found


@jit
def _best_offer(mean: np.ndarray, sd: np.ndarray, bar: float, is_open: np.ndarray) -> tuple[int, float]:
    """The open recipe of highest expected improvement, or -1, and the logarithm of that improvement."""
    offer, most = -1, -1.0
    for recipe in range(len(mean)):
        # The improvement grows with both, so most recipes need no look.
        if is_open[recipe] and (offer < 0 or mean[recipe] > mean[offer] or sd[recipe] > sd[offer]):
            gain = _gain(mean[recipe], sd[recipe], bar)
            if gain > most:
                offer, most = recipe, gain
    return offer, math.log(max(most, 1e-30))


@jit
def _gain(mean: float, sd: float, bar: float) -> float:
    z = (mean - bar) / (sd + 1e-12)
    return max(
        sd * (z * math.erfc(-z / math.sqrt(2)) / 2 + math.exp(-z * z / 2) / math.sqrt(2 * math.pi)), 0.0
    )
