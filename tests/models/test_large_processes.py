"""That the shortcuts for hundreds of recipes give the numbers of the plain formulas."""

import numpy as np
import pytest

from nextbatch.models.gp.kernel import TILE, Kernel, covariance, covariance_gradient
from nextbatch.models.gp.observations import Observations
from nextbatch.models.gp.process import GaussianProcess
from nextbatch.models.warp import Warp

RNG = np.random.default_rng(0)
LABELS = np.arange(6) == 2
KNOWN = np.where(LABELS, RNG.integers(3, size=(TILE + 44, 6)), RNG.uniform(-0.5, 1.5, (TILE + 44, 6)))
PARAMETERS = np.array([0.5, 1, 2, 0.7, 3, 1.5, 0.8, 0.4, 0.2, 0.6, 0.03])


def kernel_of(parameters):
    return Kernel(LABELS, *np.split(parameters, [6, 9]), 1.0)


def by_formula(kernel, points):
    def matern(distance):
        return (1 + 5**0.5 * distance + 5 * distance**2 / 3) * np.exp(-(5**0.5) * distance)

    gaps = np.where(LABELS, points[:, None] != KNOWN, abs(points[:, None] - KNOWN))
    additive = [matern(gaps / scale).mean(axis=2) for scale in kernel.additive_scales]
    return (
        1 + np.dstack([matern(np.linalg.norm(gaps / kernel.scales, axis=2)), *additive]) @ kernel.amplitudes
    )


def test_covariances_along_a_search_and_among_the_known():
    kernel, walk = kernel_of(PARAMETERS), [KNOWN[0]]
    for other in KNOWN[:60]:  # Steps that change no variable, a few or most.
        walk.append(np.where(RNG.random(6) < 0.3, other, walk[-1]))
    found = covariance(kernel, np.array(walk), KNOWN.T.copy(), False)
    np.testing.assert_allclose(found, by_formula(kernel, np.array(walk)), atol=1e-10)
    found = covariance(kernel, KNOWN, KNOWN.T.copy(), True)
    np.testing.assert_allclose(found, np.tril(by_formula(kernel, KNOWN)), atol=1e-10)


def test_the_gradient_over_several_tiles():
    weights, direction = RNG.normal(size=(len(KNOWN),) * 2), RNG.normal(size=len(PARAMETERS))
    weights += weights.T
    up, down = (by_formula(kernel_of(PARAMETERS * np.exp(step * direction)), KNOWN) for step in (1e-5, -1e-5))
    gradient = covariance_gradient(kernel_of(PARAMETERS), KNOWN.T.copy(), weights)
    assert gradient @ direction == pytest.approx((weights * (up - down)).sum() / 4e-5, rel=1e-6)


@pytest.mark.parametrize("noise", [1e-6, 1e-4, 3e-3, 0.1])
@pytest.mark.parametrize("recipes", [400, 800])
def test_single_precision_never_shows_in_a_deviation(noise, recipes):
    """Dense recipes and a smooth kernel leave little variance, so that rounding counts most."""
    points, kernel = RNG.random((recipes + 50, 2)), Kernel.coupled(np.zeros(2, bool), np.ones(2), 1.0, 1.0)
    seen = Observations.of(points[50:], points[50:, 0])
    gp = GaussianProcess.conditioned(kernel, noise, Warp(0.0, 1.0), seen)
    for each in (gp, gp.fantasize(points[:5])):
        exact = each.joint(points[10:50])[1].diagonal() ** 0.5
        np.testing.assert_allclose(each.predict(points[10:50])[1], exact, rtol=0.002)
