"""The pair budget, against enumeration, closed forms and double loops."""

import math
import tracemalloc
from itertools import permutations, product

import numpy as np
import pytest

import pairlib as pl
from pairlib._measure import small_sample
from pairlib._measure.pilot import Pilot


def lopsided_value(w, z, z2, params):
    return ((w[0] - z[0] * z2[0] ** 2) ** 2 + (w[1] - z[0] + 3 * z2[0]) ** 2) / 2


def lopsided_gradient(w, z, z2, params, out):
    out[0] = w[0] - z[0] * z2[0] ** 2
    out[1] = w[1] - z[0] + 3 * z2[0]


LOPSIDED = pl.Loss(lopsided_value, lopsided_gradient, 2, convex=True)


def every_sample(atoms, law, n):
    labels = np.array(list(product(range(len(law)), repeat=n)))
    return np.array(atoms, float)[labels], np.array(law)[labels].prod(axis=1)


def classes(n, share, dim=3):
    rng = np.random.default_rng(0)
    y = np.arange(n) < share * n
    return np.column_stack([rng.normal(size=(n, dim)) + 0.5 * y[:, None], y])


@pytest.mark.parametrize(
    ("loss", "atoms", "law", "n", "pilot"),
    [
        (LOPSIDED, [[-1], [0.5], [2]], [0.2, 0.5, 0.3], 4, 100),
        (LOPSIDED, [[-1], [2]], [0.3, 0.7], 5, 100),
        (pl.losses.error_entropy(), [[1, 0, 1], [0, 2, 0], [-1, 1, 2]], [0.2, 0.5, 0.3], 4, 100),
        (LOPSIDED, [[-1], [2]], [0.3, 0.7], 10, 1),  # The pilot has 40 of the 45 pairs.
    ],
)
def test_covariance_is_exactly_unbiased(loss, atoms, law, n, pilot):
    samples, chances = every_sample(atoms, law, n)
    w, (i, j) = np.array([0.3, -0.2]), np.array(list(permutations(range(n), 2))).T
    gradients = loss.gradients(w, samples[:, i], samples[:, j]).mean(axis=1)
    estimates = [pl.pair_budget(loss, sample, w, pilot=pilot).covariance for sample in samples]
    truth = np.cov(gradients.T, aweights=chances, ddof=0)
    np.testing.assert_allclose(np.tensordot(chances, estimates, 1), truth, rtol=1e-10)


def test_one_pairs_covariance_includes_the_antisymmetric_part():
    atoms, law, w = [[-1], [2]], [0.3, 0.7], np.array([0.3, -0.2])
    samples, chances = every_sample(atoms, law, 5)
    pilots = [Pilot(LOPSIDED, sample, 2) for sample in samples]
    estimates = [pilot.covariances(w, pilot.row_gradients(w[None]))[2] for pilot in pilots]
    pairs, pair_chances = every_sample(atoms, law, 2)
    gradients = LOPSIDED.gradients(w, pairs[:, 0], pairs[:, 1])
    truth = np.cov(gradients.T, aweights=pair_chances, ddof=0)
    np.testing.assert_allclose(np.tensordot(chances, estimates, 1), truth, rtol=1e-10)


def test_location_has_the_textbook_standard_error():
    problem = pl.problems.location(pl.noise.gaussian(), mean=2.0)
    sample = problem.sample(200)
    budget = pl.pair_budget(problem.loss, sample)
    assert budget.excess_risk == pytest.approx(sample.var(ddof=1) / 400, rel=1e-5)
    assert budget.pairs == pytest.approx(100, rel=1e-5)
    assert (budget.directions, budget.caveats) == (1, ())
    assert budget.pairs_within(0.1) == pytest.approx(1000, rel=1e-5)


def test_the_interval_covers_a_known_excess_risk_nine_times_in_ten():
    problem = pl.problems.location(pl.noise.gaussian())
    budgets = [pl.pair_budget(problem.loss, z, [z.mean()]) for z in problem.sample(60, 300)]
    assert 0.84 < np.mean([b.interval[0] < 1 / 120 < b.interval[1] for b in budgets]) < 0.95


def test_the_correction_follows_refits_without_each_row():
    sample, loss = classes(60, 0.5, dim=12), pl.losses.ranking("squared", alpha=0.01)
    w, risk = pl.erm(loss, sample).w, pl.EmpiricalRisk(loss, sample)
    hessian = risk.gradient(w + np.eye(12)) - risk.gradient(w)
    others = np.array([np.delete(sample, row, axis=0) for row in range(60)])
    moves = pl.erm(loss, others, start=w).w - w
    jackknife = 59 / 60 * ((moves @ hessian) * moves).sum() / 2
    budget = pl.pair_budget(loss, sample, w)
    assert budget.correction > 1.3
    assert budget.excess_risk == pytest.approx(jackknife, rel=0.15)


def test_few_rows_for_many_weights_get_a_warning_and_many_rows_do_not():
    loss = pl.losses.ranking(weight=2, alpha=0.001)
    few, many = (pl.pair_budget(loss, classes(n, 0.5, dim=30)) for n in (60, 1500))
    assert "too small" in few.caveats[0]
    assert many.caveats == ()
    assert many.correction < 1.3 < 2 < few.correction


@pytest.mark.parametrize(
    ("gradient", "direction", "expected"),
    [
        (lambda w: w + 3, 5, 1),
        (np.exp, 5, 2 / (1 - math.exp(-2))),
        (np.exp, -0.1, 2 / (1 - math.exp(-2))),
        (np.exp, 0, 1),
        (lambda w: w - w**3, 1, math.inf),  # The step crosses a crest.
        (lambda w: np.where(w > -1, w, np.nan), 1, math.inf),
    ],
)
def test_flattening_is_the_tangent_over_the_flatter_secant(gradient, direction, expected):
    # With a curvature of 1, an error of 2 lies at w = ±2.
    found = small_sample.flattening(gradient, np.zeros(1), np.array([direction]), np.eye(1), 2.0)
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(("alpha", "is_far_off"), [(1e-3, True), (1, False)])
def test_with_a_rare_class_the_warning_comes_where_the_estimate_is_far_off(alpha, is_far_off):
    population, loss = classes(300, 0.1, dim=8), pl.losses.ranking(weight=5, alpha=alpha)
    problem = pl.problems.discrete(loss, population)
    samples = problem.sample(50, 40)
    ws = pl.erm(loss, samples).w
    truth = problem.risk(ws).mean() - problem.risk(pl.erm(loss, population).w)
    budgets = [pl.pair_budget(loss, sample, w) for sample, w in zip(samples, ws, strict=True)]
    assert (truth > 2 * np.mean([budget.excess_risk for budget in budgets])) == is_far_off
    warned = np.mean([bool(budget.caveats) for budget in budgets])
    assert warned >= 0.9 if is_far_off else warned <= 0.1


def test_the_surprise_is_the_move_that_one_half_fitted_row_would_cause():
    loss, sample, w = pl.losses.ranking(alpha=0.1), classes(12, 0.5), np.array([1.0, -2.0, 0.5])
    inverse = np.diag([1.0, 2.0, 3.0])
    pairs = loss.gradients(w / 2, sample[:, None], sample)
    rows = np.array([np.delete(pairs[i], i, axis=0).mean(axis=0) for i in range(12)])
    shifts = 2 / 12 * (rows - rows.mean(axis=0))  # Of the risk's gradient, by one more such row.
    added = np.mean([shift @ inverse @ shift / 2 for shift in shifts])
    assert small_sample.surprise(Pilot(loss, sample, 6), w, inverse, 0.5) == pytest.approx(
        2 * added
    )


def test_a_regression_with_little_noise_gets_no_warning():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 3))
    y = x @ [1, 2, 3] + 1e-3 * rng.normal(size=200)
    model = pl.ErrorEntropyRegressor().fit(x, y)
    assert pl.pair_budget(model.loss_, model.as_sample(x, y), model.w_).caveats == ()


@pytest.mark.parametrize("seed", range(5))
def test_one_class_is_reported_from_a_fit_that_stopped_near_zero(seed):
    w = 1e-4 * np.random.default_rng(seed).normal(size=3)
    budget = pl.pair_budget(pl.losses.ranking(alpha=0.001), classes(50, 0), w)
    assert "no error at all" in budget.caveats[-1]


def test_a_sample_of_one_class_is_not_taken_for_a_perfect_fit():
    budget = pl.pair_budget(pl.losses.ranking(alpha=0.1), classes(20, 0))
    assert "no error at all" in budget.caveats[0]


def test_degenerate_noise_needs_every_pair():
    problem = pl.problems.warped_mean(linear=0, product=1)
    budget = pl.pair_budget(problem.loss, np.tile([[1.0], [-1.0]], (50, 1)))
    assert budget.pairs == pytest.approx(100 * 99 / 2, rel=1e-6)
    assert budget.excess_risk == pytest.approx(1 / (100 * 99), rel=0.01)


def test_a_pilot_copes_with_one_percent_of_positives():
    sample, loss = classes(3000, 0.01), pl.losses.ranking(weight=50, alpha=0.01)
    w = pl.erm(loss, sample).w
    full = pl.pair_budget(loss, sample, w, pilot=10**7)
    for seed in range(3):
        budget = pl.pair_budget(loss, sample, w, seed=seed)
        assert budget.excess_risk == pytest.approx(full.excess_risk, rel=0.15)
        assert budget.pairs == pytest.approx(full.pairs, rel=0.15)
        assert budget.caveats == ()


@pytest.mark.parametrize("loss", [LOPSIDED, pl.losses.metric(2, alpha=0.1)])
def test_the_pilots_gradient_is_the_mean_over_near_rows_both_ways(loss, monkeypatch):
    monkeypatch.setattr("pairlib._base.threads.PIECE_WORK", 200)  # To give several pieces.
    rng, n = np.random.default_rng(0), 11
    rows = np.column_stack([rng.normal(size=(n, 2)), rng.integers(2, size=n)])
    w = rng.normal(size=loss._dimension(rows))
    near = [(i, j) for i in range(n) for j in range(n) if 0 < min((i - j) % n, (j - i) % n) <= 3]
    expected = np.mean([loss.gradients(w, rows[i], rows[j]) for i, j in near], axis=0)
    pilot, ws = Pilot(loss, rows, reach=3), rng.normal(size=(n, len(w)))
    assert pilot.gradient(w) == pytest.approx(expected, rel=1e-12)
    for k, found in enumerate(pilot.row_gradients(ws)):
        own = [loss.gradients(ws[k], rows[i], rows[j]) for i, j in near if k in (i, j)]
        assert found == pytest.approx(np.mean(own, axis=0), rel=1e-12)


def test_memory_is_linear_in_n():
    sample = np.random.default_rng(0).normal(size=(50_000, 1))
    pl.pair_budget(LOPSIDED, sample[:100], [0, 0])
    tracemalloc.start()
    budget = pl.pair_budget(LOPSIDED, sample, [0, 0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60 * sample.nbytes
    # g₁ is (-z/2, z), and one pair's gradient has variance 3 + 10.
    assert budget.excess_risk == pytest.approx(2 * 1.25 / len(sample), rel=0.1)
    assert budget.pairs == pytest.approx(13 / 5 * len(sample), rel=0.1)


def test_units_and_a_repeated_feature_change_nothing():
    sample, loss = classes(80, 0.5), pl.losses.ranking()
    w = pl.erm(loss, sample).w
    plain, units = pl.pair_budget(loss, sample, w), np.array([100, 1, 0.1, 1])
    rescaled = pl.pair_budget(loss, sample * units, w / units[:3])
    repeated = pl.pair_budget(loss, sample[:, [0, 0, 1, 2, 3]], [0, *w])
    assert rescaled.caveats == ()
    assert "singular" in repeated.caveats[0]
    for other in (rescaled, repeated):
        assert other.directions == 3
        assert other.excess_risk == pytest.approx(plain.excess_risk, rel=1e-3)


def test_a_factorised_metric_is_flat_along_its_rotation():
    sample, loss = classes(60, 0.5, dim=2), pl.losses.metric(2)
    budget = pl.pair_budget(loss, sample, pl.erm(loss, sample, tolerance=1e-8).w)
    assert budget.directions == 3
    assert "singular: of 4 directions, 1 flat" in budget.caveats[0]
    assert 0 < budget.excess_risk < math.inf


def test_a_maximum_gives_no_figures():
    budget = pl.pair_budget(pl.problems.ridge(0.1).loss, [[1], [-1], [1], [-1]], [0])
    assert math.isnan(budget.excess_risk)
    assert math.isnan(budget.pairs)
    assert "not positive" in budget.caveats[0]


def test_a_hinge_and_an_unfinished_fit_are_reported():
    sample = classes(100, 0.5)
    assert "twice" in pl.pair_budget(pl.losses.ranking("hinge", alpha=0.01), sample).caveats[-1]
    assert "further" in pl.pair_budget(pl.losses.ranking(), sample, [-1, -1, -1]).caveats[0]


@pytest.mark.parametrize(
    ("sample", "options", "message"),
    [
        (np.ones((3, 1)), {}, "n ≥ 4"),
        (np.ones((5, 5, 1)), {}, "shape"),
        (np.ones((5, 1)), {"w": [1]}, "w must have shape"),
        (np.ones((5, 1)), {"pilot": 0}, "pilot"),
        (np.full((5, 1), np.nan), {}, "NaN"),
    ],
)
def test_bad_input_is_named(sample, options, message):
    with pytest.raises(ValueError, match=message):
        pl.pair_budget(LOPSIDED, sample, **options)
