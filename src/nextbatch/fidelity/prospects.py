"""How a campaign's two offers stand, in the terms of a `Situation`."""

import numpy as np
from scipy.special import ndtri

from nextbatch.acquisition.normal import log_expected_improvement
from nextbatch.fidelity.belief import JointModel
from nextbatch.fidelity.link import Link


def standing(model: JointModel, test: str, recipes: np.ndarray, follow_up: bool) -> tuple[float, ...]:
    """The last four fields. `recipes` are the costly offer, the cheap one, and all with a costly test."""
    regression = model.regressions[test]
    link, (mean, sd), foresight = regression.link, model.predict(recipes), regression(recipes[1:2])
    mean, sd = (mean - link.intercept) / link.spread, sd / link.spread
    best, correlation = max(mean[2:], default=0.0), np.sqrt(foresight.revealed / foresight.variance)
    textbook = log_expected_improvement(mean[1:2], sd[1:2], best) + np.log(correlation + 1e-12)
    return textbook.item(), mean[0], follow_up, best


def expected_offers(link: Link, costly_count: int, cheap_count: int) -> tuple[float, ...]:
    """The last six fields while there is nothing to model.

    The cheap tests on order are taken to come out as the order statistics of a normal sample, and the
    costly ones to go to the best of them.
    """
    explained, follow_up = 1 - link.residual_variance / link.spread**2, cheap_count > costly_count
    ranks = np.maximum([cheap_count - costly_count, cheap_count], (cheap_count + 1) / 2)
    offer, bar = link.correlation * ndtri((ranks - 0.375) / (cheap_count + 0.25))
    best, sds = bar if costly_count else 0.0, np.sqrt([1 - follow_up * explained, explained])
    textbook = log_expected_improvement(np.zeros(1), np.ones(1), best).item() + np.log(sds[1])
    return *log_expected_improvement(np.array([offer, 0]), sds, bar), textbook, offer, follow_up, best
