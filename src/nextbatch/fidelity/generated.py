"""Generated problems: pools of recipes, each with a simulated cheap and costly result."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from nextbatch.fidelity.link import CORRELATIONS, PRIOR

RECIPES = 150
TOP = 3  # The best 2 %.
LANDSCAPES = 200  # For training. As many more are held out.
COSTS, BUDGETS = (0.005, 0.6), (8.0, 120.0)  # In costly tests; both are uniform in their logarithms.


class Landscape(NamedTuple):
    """A pool, and how its results vary."""

    recipes: np.ndarray  # (recipes, settings), from 0 to 1
    factors: np.ndarray  # (2, recipes, recipes): Cholesky factors for the residual and for the cheap result
    assumed: np.ndarray  # (2, recipes, recipes): the covariances that the campaign's model assumes


class Problems(NamedTuple):
    """Each field has a row for each problem."""

    landscape: np.ndarray
    results: np.ndarray  # (problems, 2, recipes): costly, then cheap
    correlation: np.ndarray
    cost: np.ndarray
    budget: np.ndarray


@cache
def landscape(number: int) -> Landscape:
    """Each result is a trend, a smooth bump and scatter. The model has their shares a little wrong."""
    rng = np.random.default_rng(number)
    settings = int(rng.integers(2, 13))
    # As in real tables, most recipes crowd together, and a few stand apart.
    low, high = _log_uniform(rng, (0.4, 4), 2 * settings).reshape(2, -1)
    recipes = _farthest_first(rng.beta(low, high, (RECIPES, settings)))
    centred = (recipes - recipes.mean(axis=0)) / recipes.std(axis=0).mean()
    factors, assumed = [], []
    for scatter in (0.03, 1.0), (0.005, 0.5):
        shares = np.array([*_log_uniform(rng, (0.1, 8), 1), 1, *_log_uniform(rng, scatter, 1)])
        weights, length = rng.lognormal(0, 0.7, settings), _log_uniform(rng, (0.7, 3), 1)
        factors.append(np.linalg.cholesky(_covariance(centred, weights, length, shares)))
        guesses = weights**0.3, length, shares * rng.lognormal(0, 0.6, 3)
        assumed.append(_covariance(centred, *guesses))
    return Landscape(recipes, np.array(factors), np.array(assumed, np.float32))


def draw_problems(
    count: int,
    rng: np.random.Generator,
    correlation: float | None = None,
    cost: float | None = None,
    *,
    held_out: bool = False,
) -> Problems:
    """The correlation and the cost vary, unless they are given."""
    numbers = rng.integers(LANDSCAPES, size=count) + held_out * LANDSCAPES
    rho = np.tanh(np.arctanh(rng.choice(CORRELATIONS, count, p=PRIOR)) + rng.normal(0, 0.1, count))
    costs, budgets = _log_uniform(rng, COSTS, count), _log_uniform(rng, BUDGETS, count)
    rho[:], costs[:] = rho if correlation is None else correlation, costs if cost is None else cost
    results = np.array([landscape(n).factors @ rng.normal(size=(2, RECIPES, 1)) for n in numbers])[..., 0]
    results = (results - results.mean(axis=2, keepdims=True)) / results.std(axis=2, keepdims=True)
    results[:, 0] = rho[:, None] * results[:, 1] + np.sqrt(1 - rho[:, None] ** 2) * results[:, 0]
    return Problems(numbers, results, rho, costs, budgets)


def _log_uniform(rng: np.random.Generator, ends: tuple[float, float], count: int) -> np.ndarray:
    return np.exp(rng.uniform(np.log(ends[0]), np.log(ends[1]), count))


def _farthest_first(recipes: np.ndarray) -> np.ndarray:
    """Ties go to the first recipe, so this order makes a campaign's first tests a maximin design."""
    distances, order = cdist(recipes, recipes), [0]
    while len(order) < 8:
        order.append(distances[order].min(axis=0).argmax())
    return recipes[[*order, *np.setdiff1d(np.arange(len(recipes)), order)]]


def _covariance(
    points: np.ndarray, weights: np.ndarray, length: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """A linear term, a Matérn 5/2 term and white noise, with a mean variance of 1."""
    points = points * weights / np.sqrt(np.mean(((points * weights) ** 2).sum(axis=1)))
    distances = np.sqrt(5) * cdist(points, points) / length
    terms = points @ points.T, (1 + distances + distances**2 / 3) * np.exp(-distances), np.eye(len(points))
    return np.tensordot(shares / shares.sum(), terms, axes=1)
