import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import approx_fprime
from scipy.stats import norm
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

from nextbatch.acquisition.normal import expected_approach, log_chance_between, log_expected_improvement
from nextbatch.models.gp.fitting import GPConfig, NegativeLogPosterior
from nextbatch.models.gp.hyperparameters import Hyperparameters, prior_mode
from nextbatch.models.gp.kernel import Kernel, covariance
from nextbatch.models.gp.observations import Observations
from nextbatch.models.gp.process import GaussianProcess
from nextbatch.models.warp import Warp

RNG = np.random.default_rng(0)
POINTS = RNG.random((30, 3))[[*range(30), 0, 0, 5]]  # Three replicates.
RESULTS = np.exp(np.sin(5 * POINTS[:, 0]) + POINTS[:, 1]) + 0.1 * RNG.normal(size=33)
NEW = RNG.random((7, 3))
NUMERIC = np.zeros(3, bool)


def test_predictions_agree_with_scikit_learn():
    problem = NegativeLogPosterior.of(Observations.of(POINTS, RESULTS), NUMERIC, GPConfig(additive=False))
    gp = problem.process(problem.minimise(prior_mode(3), 20)[1])
    kernel = ConstantKernel(gp.kernel.amplitudes[0]) * Matern(gp.kernel.scales, nu=2.5) + ConstantKernel(1.0)
    peer = GaussianProcessRegressor(kernel, alpha=gp.noise, optimizer=None).fit(POINTS, gp.warp(RESULTS))
    np.testing.assert_allclose(gp.predict(NEW), peer.predict(NEW, return_std=True), atol=1e-5)
    np.testing.assert_allclose(gp.joint(NEW)[1], peer.predict(NEW, return_cov=True)[1], atol=1e-5)

    others = np.flatnonzero(np.arange(33) != 7)
    held_out = peer.fit(POINTS[others], gp.warp(RESULTS)[others]).predict(POINTS[[7]])
    assert gp.leave_one_out()[0][7] == pytest.approx(gp.warp(RESULTS)[7] - held_out[0], abs=1e-5)


def test_additive_terms_agree_with_scikit_learn_along_a_search():
    kernel = Kernel(NUMERIC, np.array([0.3, 1, 2]), np.array([0.5, 0.7, 0.2]), np.array([0.5, 0.06]), 1.0)
    moves = np.repeat(NEW, 3, axis=0)
    moves[:, 1] = RNG.random(21)  # Neighbours that share two features take the short cut.
    expected = 1 + 0.5 * Matern(kernel.scales, nu=2.5)(moves, POINTS)
    for j in range(3):
        for amplitude, scale in [(0.7, 0.5), (0.2, 0.06)]:
            expected += amplitude / 3 * Matern(scale, nu=2.5)(moves[:, [j]], POINTS[:, [j]])
    np.testing.assert_allclose(covariance(kernel, moves, POINTS.T.copy(), False), expected, atol=1e-11)


@pytest.mark.parametrize("known_sd", [None, np.linspace(0, 0.3, 33)])
def test_gradient_agrees_with_finite_differences(known_sd):
    points = np.column_stack([POINTS, POINTS[:, 2] > 0.5])
    problem = NegativeLogPosterior.of(
        Observations.of(points, RESULTS, known_sd), np.arange(4) == 3, GPConfig()
    )
    hyper = prior_mode(4) + 0.2 * np.random.default_rng(1).normal(size=14)
    numeric = approx_fprime(hyper, lambda h: problem(h)[0], 1e-6)
    np.testing.assert_allclose(problem(hyper)[1], numeric, atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("sd", [0.02, 0.3])
def test_noise_is_learned(sd):
    rng = np.random.default_rng(2)
    points = rng.random((120, 3))
    results = np.sin(4 * points[:, 0]) + points[:, 1] + sd * rng.normal(size=120)
    problem = NegativeLogPosterior.of(Observations.of(points, results), NUMERIC, GPConfig(warped=False))
    hyper = problem.minimise(prior_mode(3), 35)[1]
    assert np.exp(Hyperparameters.of(hyper).noise[0] / 2) * results.std() == pytest.approx(sd, rel=0.3)


def test_a_bowl_is_learned_from_few_results():
    rng = np.random.default_rng(3)
    points, bottom = rng.random((30, 10)), np.linspace(0.3, 0.8, 10)
    results = -((points - bottom) ** 2).sum(axis=1)
    problem = NegativeLogPosterior.of(Observations.of(points, results), np.zeros(10, bool), GPConfig())
    gp = problem.process(problem.minimise(prior_mode(10), 35)[1])
    assert gp.warp.inverse(gp.mean(bottom[None])) == pytest.approx(0, abs=0.1)
    np.testing.assert_allclose(gp.predict(points[:5] / 2)[1] ** 2, gp.joint(points[:5] / 2)[1].diagonal())


@pytest.mark.parametrize("most_inverted", [0, 700])
def test_a_fantasy_removes_doubt_and_keeps_the_mean(most_inverted, monkeypatch):
    monkeypatch.setattr("nextbatch.models.gp.triangle.MOST_INVERTED", most_inverted)
    problem = NegativeLogPosterior.of(Observations.of(POINTS, RESULTS), NUMERIC, GPConfig())
    before = problem.process(prior_mode(3))
    after = before.fantasize(NEW[:2]).fantasize(NEW[1:3])
    covariance = before.joint(NEW)[1]
    left = covariance - covariance[:, :3] @ np.linalg.solve(covariance[:3, :3], covariance[:3])
    np.testing.assert_allclose(after.joint(NEW)[1], left, atol=1e-5)
    mean, sd = after.predict(NEW)
    np.testing.assert_allclose(mean, before.mean(NEW))
    assert sd[:3].max() < 0.01 < sd[3:].min()


def test_improvements_agree_with_integration():
    mean, sd = np.array([0.3]), np.array([0.7])
    for threshold in (-2, 0.5, 4):
        exact = quad(lambda y, t=threshold: (y - t) * norm.pdf(y, 0.3, 0.7), threshold, 20, epsabs=0)[0]
        assert log_expected_improvement(mean, sd, threshold) == pytest.approx(np.log(exact))
    far = log_expected_improvement(-np.geomspace(10, 1e6, 50), sd, 0)
    assert np.isfinite(far).all() and (np.diff(far) < 0).all()
    exact = quad(lambda y: (0.4 - abs(y)) * norm.pdf(y, 0.3, 0.7), -0.4, 0.4, points=[0])[0]
    assert expected_approach(mean, sd, -0.4) == pytest.approx(exact)
    assert log_chance_between(mean, sd, 30, np.inf) == pytest.approx(norm.logsf(30, 0.3, 0.7))
    assert np.exp(log_chance_between(mean, sd, 0, 1)) == pytest.approx(np.diff(norm.cdf([0, 1], 0.3, 0.7)))


def test_leaving_one_out_agrees_with_conditioning_on_the_others():
    problem = NegativeLogPosterior.of(Observations.of(POINTS, RESULTS), NUMERIC, GPConfig())
    gp = problem.process(prior_mode(3))
    others = Observations.of(np.delete(POINTS, 7, axis=0), np.delete(RESULTS, 7))
    mean, sd = GaussianProcess.conditioned(gp.kernel, gp.noise, gp.warp, others).predict(POINTS[[7]])
    expected = gp.warp(RESULTS)[7] - mean[0], np.sqrt(sd[0] ** 2 + gp.noise)
    assert [each[7] for each in gp.leave_one_out()] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("powers", [(0.0, 0.0), (2.0, 0.2), (0.5, 1.5)])
def test_the_warp_inverts_and_does_not_explode_beyond_the_results(powers):
    warp = Warp.around(RESULTS).fitted(RESULTS, np.array(powers))
    wide = np.linspace(-20, 20, 81) * np.ptp(RESULTS) + 0.01
    assert warp.inverse(warp(wide)) == pytest.approx(wide)
    assert np.exp(warp.log_slope(wide)) == pytest.approx((warp(wide + 1e-6) - warp(wide)) / 1e-6, rel=1e-4)
    assert warp(np.array([-np.inf, np.inf])).tolist() == [-np.inf, np.inf]
    for side in (-1, 1):
        first, second = np.abs(np.diff(warp.inverse(side * np.array([10.0, 20.0, 30.0]))))
        assert second <= first * (1 + 1e-9)
