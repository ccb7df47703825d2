"""The lower bounds beside the repairs of Theorem 4.8, on the quadratics that attain them."""

import numpy as np
import pytest

import pairlib as pl
from pairlib.bounds import repairs


@pytest.mark.parametrize("step_size", [0.01, 0.1, 0.25])
def test_the_papers_steps_leave_two_thirds_of_the_power(step_size):
    T, schedule = pl.log_grid(2, 10_000), pl.schedules.polynomial(step_size)
    w = pl.sgd(pl.problems.location(mean=1.0).loss, np.zeros((2, 1)), schedule, T - 1).iterates
    shares = (w.ravel() - 1) ** 2 * T ** (2 * step_size)
    assert 0.66 < shares.min() <= shares.max() < 1.11


def test_the_longer_steps_end_at_a_third_of_their_bound():
    known = pl.Constants(smoothness=1, empirical_pl=1, noise_variance=0.4)
    run = {"steps": 10_000, "initial_gap": 0.5, "batch_size": 3}
    exact = repairs.optimization_recursion(known, schedule=pl.schedules.shifted(1, 2), **run)
    bound = repairs.fast_optimization(known, offset=2, **run)
    assert exact.values / bound.values == pytest.approx(1 / 3, rel=0.002)
