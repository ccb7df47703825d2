"""Low-rank similarity learning, against quadrature, sampling and double loops."""

import math
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from scipy import linalg, stats

import pairlib as pl

NOISE = 0.4
SHAPES = [(1, 1), (3, 1), (4, 2), (3, 3)]
every_shape = pytest.mark.parametrize(("dim", "rank"), SHAPES)


def made(dim, rank):
    problem = pl.problems.low_rank_similarity(dim, rank, noise_level=NOISE)
    return problem, np.random.default_rng(0).normal(size=problem.dim) / 2


def similarity(w, v):
    return np.exp(-((v @ w.reshape(v.shape[-1], -1)) ** 2).sum(axis=-1) / 2)


@pytest.mark.parametrize("rank", [1, 2])
def test_the_risk_and_the_variance_at_the_optimum_agree_with_quadrature(rank):
    (problem, w), line = made(2, rank), np.linspace(-12, 12, 241)
    v = np.stack(np.meshgrid(line, line), axis=-1).reshape(-1, 2)
    weights = stats.norm.pdf(v, scale=2**0.5).prod(axis=1) * 0.1**2
    excess = weights @ (similarity(w, v) - similarity(problem.minimiser, v)) ** 2 / 2
    assert problem.excess(w) == pytest.approx(excess, rel=1e-9)
    assert problem.risk(problem.minimiser) == pytest.approx(NOISE**2 / 4)
    # The two signs agree half of the time, and otherwise the gradient is zero.
    gradients = problem.loss.gradients(problem.minimiser, np.c_[v, np.ones(len(v))], [0, 0, 1])
    variance = weights @ (gradients**2).sum(axis=1) / 2
    assert problem.constants.gradient_variance == pytest.approx(variance, rel=1e-9)


@every_shape
def test_the_risk_is_the_mean_loss_and_both_gradients_are_right(dim, rank):
    problem, w = made(dim, rank)
    z, z2 = problem.sample(50_000, 2)
    values = problem.loss.values(w, z, z2)
    assert problem.risk(w) == pytest.approx(values.mean(), abs=4 * stats.sem(values))
    steps = 1e-6 * np.eye(problem.dim)
    numeric = (problem.risk(w + steps) - problem.risk(w - steps)) / 2e-6
    assert problem.gradient(w) == pytest.approx(numeric, abs=1e-8)
    assert pl.check_gradient(problem.loss, z[:50]) < 1e-6


@every_shape
@pytest.mark.parametrize("n", [2, 19])
def test_the_short_cut_agrees_with_a_double_loop_and_with_the_general_sum(dim, rank, n):
    problem, w = made(dim, rank)
    samples, points = problem.sample(n, 3), np.outer([1, -2, 30], w)
    risks, gradients = pl.EmpiricalRisk(problem.loss, samples).value_and_gradient(points)
    for sample, point, risk in zip(samples, points, risks, strict=True):
        total = 0
        for z, z2 in permutations(sample, 2):
            v, noise = (z - z2)[:-1], NOISE * (z[-1] + z2[-1]) / 2
            total += (similarity(point, v) - similarity(problem.minimiser, v) - noise) ** 2 / 2
        assert risk == pytest.approx(total / (n * (n - 1)), rel=1e-10)
    general = replace(problem.loss, closed_form=None)
    assert gradients == pytest.approx(pl.EmpiricalRisk(general, samples).gradient(points))
    one_sample = [pl.EmpiricalRisk(loss, samples[0])(points) for loss in (problem.loss, general)]
    assert one_sample[0] == pytest.approx(one_sample[1])


@every_shape
def test_the_minimisers_are_one_orbit_and_zero_is_a_stationary_point_off_it(dim, rank):
    problem, w = made(dim, rank)
    best = problem.minimiser.reshape(dim, rank)
    turn = -np.linalg.qr(np.random.default_rng(1).normal(size=(rank, rank)))[0]
    assert problem.excess((best @ turn).ravel()) == pytest.approx(0, abs=1e-14)
    nearest = best @ linalg.orthogonal_procrustes(best, w.reshape(dim, rank))[0]
    distance = np.linalg.norm(w - nearest.ravel())
    assert pl.problems.orbit_distance(problem, w) == pytest.approx(distance)
    curvatures = np.linalg.eigvalsh(problem.hessian(problem.minimiser))
    assert (curvatures < 1e-6).sum() == rank * (rank - 1) // 2
    assert not problem.gradient(0 * w).any()
    assert problem.excess(0 * w) > 0.1


@every_shape
def test_assumptions_1_and_2_hold_with_the_stated_constants(dim, rank):
    (problem, w), rng = made(dim, rank), np.random.default_rng(2)
    z, z2 = problem.sample(20_000, 2)
    for start in (0 * w, w, problem.minimiser):
        step = 1e-3 * rng.normal(size=problem.dim)
        change = problem.loss.gradients(start + step, z, z2) - problem.loss.gradients(start, z, z2)
        rates = abs(change @ step) / (step @ step)
        assert np.exp(rates / (6 * (2 + NOISE))).mean() <= 2
    norms = np.linalg.norm(problem.loss.gradients(problem.minimiser, z, z2), axis=1)
    variance, scale = problem.constants.gradient_variance, problem.constants.bernstein
    for k in range(3, 9):
        assert (norms**k).mean() <= math.factorial(k) / 2 * variance * scale ** (k - 2)


def test_without_noise_erm_finds_the_orbit():
    problem = pl.problems.low_rank_similarity(noise_level=0)
    found = pl.erm(problem.loss, problem.sample(30), start=made(4, 2)[1], tolerance=1e-9)
    assert pl.problems.orbit_distance(problem, found.w) < 1e-6


def test_a_rank_above_the_dimension_is_refused():
    with pytest.raises(ValueError, match="rank must be at most dim"):
        pl.problems.low_rank_similarity(2, 3)
