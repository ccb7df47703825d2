"""The regression problems against enumeration, double loops and finite differences."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

import pairlib as pl
from pairlib.problems import least_squares, rippled_regression, warped_squared_gradient

PROBLEMS = [least_squares(3, noise_level=0.7), rippled_regression(3, ripple=1.5, noise_level=0.2)]


def differences(function, w):
    return np.array([(function(w + h) - function(w - h)) / 2e-6 for h in 1e-6 * np.eye(len(w))])


def all_pairs(problem, level):
    signs = np.array(list(itertools.product([-1.0, 1.0], repeat=problem.dim + 1)))
    rows = np.c_[signs[:, :-1], signs[:, :-1] @ problem.minimiser + level * signs[:, -1]]
    return np.repeat(rows, len(rows), axis=0), np.tile(rows, (len(rows), 1))


@pytest.mark.parametrize(("problem", "ripple"), [(PROBLEMS[0], 0), (PROBLEMS[1], 1.5)])
def test_empirical_risk_is_the_double_loop(problem, ripple):
    samples, w = problem.sample(7, 2), np.array([0.3, -0.8, 1.1])

    def loop(w, sample):
        e = sample[:, :-1] @ w - sample[:, -1]
        gaps = [a - b for a, b in itertools.permutations(e, 2)]
        return np.mean([r * r / 4 + ripple * math.sin(r) ** 2 / 2 for r in gaps])

    risks, gradients = pl.EmpiricalRisk(problem.loss, samples).value_and_gradient(w)
    for sample, risk, gradient in zip(samples, risks, gradients, strict=True):
        i, j = np.nonzero(1 - np.eye(7))
        assert risk == pytest.approx(loop(w, sample))
        assert risk == pytest.approx(problem.loss.values(w, sample[i], sample[j]).mean())
        assert gradient == pytest.approx(differences(lambda w, s=sample: loop(w, s), w), abs=1e-7)
        assert gradient == pytest.approx(problem.loss.gradients(w, sample[i], sample[j]).mean(0))
    one = pl.EmpiricalRisk(problem.loss, samples[0])
    assert one([w, 2 * w]) == pytest.approx([loop(w, samples[0]), loop(2 * w, samples[0])])


@pytest.mark.parametrize("problem", PROBLEMS)
def test_risk_and_noise_match_monte_carlo(problem):
    z, z2 = problem.sample(100_000, 2)
    w, known = np.array([0.3, -0.2, 1.1]), problem.constants
    norms = np.linalg.norm(problem.loss.gradients(problem.minimiser, z, z2), axis=1)
    pairs = [(problem.loss.values(w, z, z2), problem.risk(w)), (norms**2, known.gradient_variance)]
    for draws, exact in pairs:
        assert abs(draws.mean() - exact) < 4 * draws.std() / len(draws) ** 0.5
    for k in (3, 4, 6):
        allowed = math.factorial(k) / 2 * known.gradient_variance * known.bernstein ** (k - 2)
        assert (norms**k).mean() <= allowed
    assert problem.gradient(w) == pytest.approx(differences(problem.risk, w), abs=1e-7)


@pytest.mark.parametrize("dim", [1, 2, 3])
def test_rippled_regression_by_enumeration(dim):
    problem = rippled_regression(dim, ripple=1.5, noise_level=0.2)
    (z, z2), known, loss = all_pairs(problem, 0.2), problem.constants, problem.loss
    # The second point is on a crest of the ripples, where the gradient's tangent is huge.
    for w in (np.linspace(-1, 0.4, dim), problem.minimiser + math.pi / 4):
        assert problem.risk(w) == pytest.approx(loss.values(w, z, z2).mean())
        assert problem.gradient(w) == pytest.approx(loss.gradients(w, z, z2).mean(axis=0))
    norms = np.linalg.norm(loss.gradients(problem.minimiser, z, z2), axis=1)
    assert known.gradient_variance == pytest.approx((norms**2).mean())
    assert known.bernstein == pytest.approx(norms.max())
    hessians = differences(lambda w: loss.gradients(w, z, z2), problem.minimiser).swapaxes(0, 1)
    assert known.smoothness == pytest.approx(abs(np.linalg.eigvalsh(hessians)).max())


@pytest.mark.parametrize("dim", [1, 2, 5])
def test_rippled_regression_is_pl_but_not_convex(dim):
    problem = rippled_regression(dim)
    w = problem.minimiser + pl.generator(0).normal(size=(20_000, dim))
    assert ((problem.gradient(w) ** 2).sum(1) >= 2 * problem.constants.pl * problem.excess(w)).all()
    crest = problem.minimiser + math.pi / 4 * np.eye(dim)[0]
    assert differences(problem.gradient, crest)[0, 0] < 0


def test_high_ripples_make_other_minima_and_lose_the_pl_constant():
    low, high = rippled_regression(1, ripple=2.35), rippled_regression(1, ripple=2.45)
    w = 1 + np.linspace(0.01, 3, 1000)[:, None]
    assert low.gradient(w).min() > 0 > high.gradient(w).min()
    assert low.constants.pl > 0
    assert math.isnan(high.constants.pl)


@pytest.mark.parametrize("n", [3, 30])
def test_least_squares_erm_is_regression_with_an_intercept(n):
    samples = PROBLEMS[0].sample(n, 2)
    for sample, w in zip(samples, PROBLEMS[0].empirical_minimiser(samples), strict=True):
        centred = sample - sample.mean(axis=0)
        assert w == pytest.approx(np.linalg.lstsq(centred[:, :-1], centred[:, -1], rcond=1e-9)[0])


def test_least_squares_claims_only_what_it_knows_of_other_laws():
    wild = pl.noise.Noise(lambda rng, shape: rng.standard_t(1.5, shape), variance=math.inf)
    problem = least_squares(2, noise=wild)
    assert math.isnan(problem.constants.gradient_variance)
    assert math.isnan(problem.constants.bernstein)
    assert problem.excess(np.zeros(2)) == pytest.approx(0.5)
    with pytest.raises(ValueError, match="variance 1"):
        least_squares(2, features=wild)
    with pytest.raises(ValueError, match="dim"):
        rippled_regression(0)


def test_the_tracked_squared_gradient_gives_the_weighted_average():
    problem = pl.problems.warped_mean(2, warp=2, centre=1.5, heavy=pl.noise.gaussian())
    schedule = pl.schedules.polynomial(0.05, 0.5)
    track = {"track": warped_squared_gradient, "track_params": problem.loss.params}
    run = pl.sgd(problem.loss, problem.sample(9), schedule, np.arange(21), **track)
    squares = (problem.gradient(run.iterates[0, :-1]) ** 2).sum(axis=1)
    expected = np.average(squares, weights=schedule(np.arange(1.0, 21)))
    assert run.tracked[0, -1] == pytest.approx(expected)


@pytest.mark.parametrize(("n", "dim"), [(2, 1), (3, 5), (9, 4)])
def test_normal_covariances_have_the_law_of_sample_covariances(n, dim):
    drawn = np.concatenate(list(pl.problems.normal_covariances(n, dim, 4000)))
    points = np.random.default_rng(0).normal(size=(4000, dim, n))
    direct = np.array([np.atleast_2d(np.cov(sample)) for sample in points])
    assert drawn.shape == direct.shape
    for feature in (lambda a: np.linalg.eigvalsh(a)[:, -1], lambda a: a[:, -1, 0]):
        assert stats.ks_2samp(feature(drawn), feature(direct)).pvalue > 0.001


def test_a_polar_grid_lies_on_its_circles():
    grid = pl.problems.polar_grid([1, 2], [1, 3], 4)
    expected = [[2, 2], [1, 3], [0, 2], [1, 1], [4, 2], [1, 5], [-2, 2], [1, -1]]
    assert grid == pytest.approx(np.array(expected))


@pytest.mark.parametrize("shape", [{}, {"centre": 0, "linear": 0, "product": 1}, {"centre": -0.1}])
def test_the_limits_of_a_warped_run_hold_for_every_pair_at_every_step(shape):
    problem = pl.problems.warped_mean(**shape)
    step = 1 / problem.constants.smoothness
    limits, pairs = pl.problems.warped_limits(problem, step), ([[1], [1], [-1]], [[1], [-1], [-1]])
    run = pl.sgd(problem.loss, problem.sample(8, 50), pl.schedules.constant(step), np.arange(60))
    gradients = problem.loss.gradients(run.iterates[:, :, None], *pairs)[..., 0]
    assert limits["initial_loss"] == pytest.approx(problem.loss.values([0], *pairs).max())
    assert step**0.5 * abs(gradients).max() <= limits["gradient_bound"]
    assert (np.ptp(gradients, axis=-1).max() / 2) ** 2 <= limits["variance"]
