"""Coupled runs and the enumeration, against each other, a recursion and closed forms."""

from itertools import permutations, product

import numpy as np
import pytest
from scipy.stats import sem

import pairlib as pl

ATOMS, LAW = [[-1.0], [0.5]], [0.3, 0.7]
SCHEDULE = pl.schedules.polynomial(0.9)


def value(w, z, z2, params):
    return np.cos(w[0] - z[0]) + z2[0] * z[0] * w[0] ** 2 / 4 + z2[0] * w[0]


def gradient(w, z, z2, params, out):
    out[0] = -np.sin(w[0] - z[0]) + z2[0] * z[0] * w[0] / 2 + z2[0]


LOPSIDED = pl.Loss(value, gradient, 1)


def test_enumeration_equals_the_definition_written_as_loops():
    def train(labels, path):
        w, out = np.zeros(1), np.zeros(1)
        for t, (i, j) in enumerate(path, 1):
            gradient(w, ATOMS[labels[i]], ATOMS[labels[j]], None, out)
            w = w - 0.9 / t * out
        return w[0]

    pairs, expected = list(permutations(range(3), 2)), 0.0
    for labels in product(range(2), repeat=5):
        chance = np.prod([LAW[k] for k in labels])
        for i, j in [(0, 1), (0, 2), (1, 2)]:
            other = list(labels[:3])
            other[i], other[j] = labels[3:]
            gaps = [abs(train(labels, p) - train(other, p)) for p in product(pairs, repeat=2)]
            expected += chance * np.mean(gaps) / 3
    exact = pl.Enumeration(LOPSIDED, ATOMS, LAW, n=3, schedule=SCHEDULE, updates=2)
    assert exact.stability()[-1] == pytest.approx(expected)


@pytest.mark.parametrize("batch", [1, 2])
def test_enumeration_meets_the_location_problems_closed_forms(batch):
    loss, n = pl.problems.location().loss, 4
    exact = pl.Enumeration(loss, [[-1], [1]], n=n, schedule=SCHEDULE, updates=2, batch_size=batch)
    left = np.array([1, 0.1, 0.1 * 0.55])
    assert exact.risk() - exact.empirical_risk() == pytest.approx((1 - left) / n)
    assert exact.noise_variance() == pytest.approx([0.5 - 1 / n] * 3)
    error = 0.1**2 / (2 * n) + 0.9**2 * (n - 2) / (4 * n * batch)
    assert exact.empirical_risk()[1] - (0.25 - 0.5 / n) == pytest.approx(error)


@pytest.mark.parametrize("importance", [True, False])
@pytest.mark.parametrize(("n", "batch", "updates"), [(2, 1, 3), (4, 1, 3), (5, 1, 2), (4, 2, 1)])
def test_coupled_runs_are_unbiased_at_every_checkpoint(n, batch, updates, importance):
    exact = pl.Enumeration(
        LOPSIDED, ATOMS, LAW, n=n, schedule=SCHEDULE, updates=updates, batch_size=batch
    )
    found = pl.stability(
        pl.problems.discrete(LOPSIDED, ATOMS, LAW), n, SCHEDULE, range(1, updates + 1),
        batch_size=batch, repetitions=100_000, importance=importance, growth=0.5,
    )  # fmt: skip
    gap = exact.risk() - exact.empirical_risk()
    for samples, truth in [(found.distance, exact.stability()), (found.gap, gap)]:
        assert (abs(samples.mean(axis=0) - truth[1:]) < 4 * sem(samples)).all()
        assert (sem(samples) < 0.02 * abs(truth[1:])).all()


def test_precision_does_not_decay_with_n():
    def relative_variance(n, **options):
        schedule = pl.schedules.polynomial(0.5)
        d = pl.stability(pl.problems.ridge(1e-4), n, schedule, 199, growth=0.5, **options).distance
        return d.var() / d.mean() ** 2

    assert relative_variance(50) < 1.5
    assert relative_variance(3200) < 1.5
    assert relative_variance(800, importance=False) > 30


def test_the_distance_travelled_is_that_of_plain_runs():
    problem = pl.problems.location(mean=100)
    found = pl.stability(problem, 30, pl.schedules.constant(0.5), [1, 2], repetitions=60)
    assert found.travelled.mean(axis=0) == pytest.approx([50, 75], rel=0.01)


def test_a_stuck_run_is_not_passed_off_as_stable():
    problem = pl.problems.discrete(pl.losses.metric(1), np.eye(3))
    with pytest.warns(pl.StationaryStartWarning):
        pl.stability(problem, 5, SCHEDULE, 4, repetitions=5)
