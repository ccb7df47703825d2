"""Coupled runs and the enumeration, against each other, a recursion and closed forms."""

from itertools import pairwise, permutations, product

import numpy as np
import pytest
from scipy.stats import sem
from sklearn.dummy import DummyRegressor

import pairlib as pl

ATOMS, LAW = [[-1.0], [0.5]], [0.3, 0.7]
SCHEDULE = pl.schedules.polynomial(0.9)


def value(w, z, z2, params):
    return np.cos(w[0] - z[0]) + z2[0] * z[0] * w[0] ** 2 / 4 + z2[0] * w[0]


def gradient(w, z, z2, params, out):
    out[0] = -np.sin(w[0] - z[0]) + z2[0] * z[0] * w[0] / 2 + z2[0]


def to_point(w, z, z2, params):
    return (w[0] - z[0]) ** 2 / 2


def to_point_slope(w, z, z2, params, out):
    out[0] = w[0] - z[0]


LOPSIDED = pl.Loss(value, gradient, 1)
TINY = pl.problems.discrete(LOPSIDED, ATOMS, LAW)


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
        TINY,
        n,
        SCHEDULE,
        range(1, updates + 1),
        batch_size=batch,
        repetitions=100_000,
        importance=importance,
        growth=0.5,
    )
    gap = exact.risk() - exact.empirical_risk()
    for samples, truth in [(found.distance, exact.stability()), (found.gap, gap)]:
        assert (abs(samples.mean(axis=0) - truth[1:]) < 4 * sem(samples)).all()
        assert (sem(samples) < 0.02 * abs(truth[1:])).all()


def enumerated(n, paths, momentum=0.0, radius=np.inf, output="last"):
    """The stability and the gap of SGD over these equally likely sequences of pairs."""
    labels = np.array(list(product(range(2), repeat=n + 2)))
    rows, chances, paths = np.ravel(ATOMS)[labels], np.take(LAW, labels).prod(1), np.array(paths)

    def train(samples):
        w, velocity, iterates = np.zeros((len(samples), len(paths))), 0, []
        for t, (i, j) in enumerate(paths.transpose(1, 2, 0), 1):
            slope = [None]
            gradient([w], [samples[:, i]], [samples[:, j]], None, slope)
            velocity = momentum * velocity + slope[0]
            w = np.clip(w - 0.9 / t * velocity, -radius, radius)
            iterates.append(w)
        return np.mean(iterates, axis=0) if output == "average" else w

    w, distances, gaps = train(rows), [], []
    for i, j in permutations(range(n), 2):
        twin = rows.copy()
        twin[:, [i, j]] = rows[:, n:]
        distances.append(abs(w - train(twin)))
        fresh, seen = (value([w], [z[:, [i]]], [z[:, [j]]], None) for z in (twin, rows))
        gaps.append(fresh - seen)
    return [chances @ np.mean(found, axis=(0, 2)) for found in (distances, gaps)]


def assert_estimates(found, exact):
    for samples, truth in zip([found.distance[:, 0], found.gap[:, 0]], exact, strict=True):
        assert abs(samples.mean() - truth) < 4 * sem(samples) < 0.08 * abs(truth)


def sequences(scheme, n, updates):
    if scheme == "shuffle":
        passes = product(permutations(range(n), n // 2 * 2), repeat=-(-updates // (n // 2)))
        return [np.reshape(rows, (-1, 2))[:updates] for rows in passes]
    paths = product(permutations(range(n), 2), repeat=updates)
    chained = scheme == "previous"
    return [p for p in paths if not chained or all(a[0] == b[1] for a, b in pairwise(p))]


@pytest.mark.parametrize(
    ("scheme", "n", "updates", "options"),
    [
        ("uniform", 4, 2, {"momentum": 0.8}),
        ("uniform", 4, 2, {"radius": 0.4}),
        ("uniform", 4, 2, {"output": "average"}),
        ("previous", 5, 2, {}),
        ("previous", 3, 4, {}),
        ("shuffle", 6, 2, {}),
        ("shuffle", 4, 3, {"momentum": 0.5, "radius": 1, "output": "average"}),
    ],
)
def test_each_option_agrees_with_enumeration(scheme, n, updates, options):
    found = pl.stability(TINY, n, SCHEDULE, updates, repetitions=60_000, pairs=scheme, **options)
    assert_estimates(found, enumerated(n, sequences(scheme, n, updates), **options))


def test_the_enumeration_has_momentum_and_projection():
    options = {"momentum": 0.8, "radius": 0.6}
    exact = pl.Enumeration(LOPSIDED, ATOMS, LAW, n=3, schedule=SCHEDULE, updates=3, **options)
    expected = enumerated(3, sequences("uniform", 3, 3), **options)
    assert [exact.stability()[-1], exact.gap()[-1]] == pytest.approx(expected)


def test_one_replaced_point_meets_a_closed_form():
    """One step on (w - z)²/2 meets the replaced sign with chance 1/n, and moves by η|z - z'|."""
    loss, n, signs = pl.Loss(to_point, to_point_slope, 1), 5, [[-1.0], [1.0]]
    problem, options = pl.problems.discrete(loss, signs), {"repetitions": 40_000, "replaced": 1}
    exact = pl.Enumeration(loss, signs, n=n, schedule=SCHEDULE, updates=2, replaced=1)
    assert exact.stability()[1] == pytest.approx(0.9 / n)
    assert exact.chances @ exact.distances().mean(axis=2) @ exact.chances == pytest.approx(
        exact.stability()[2]
    )
    found = pl.stability(problem, n, SCHEDULE, 2, **options)
    assert_estimates(found, [exact.stability()[2], (1 - 0.1 * 0.55) / n])
    found = pl.stability_of(lambda samples, seed: samples.mean(axis=1), problem, n, **options)
    assert_estimates(found, [1 / n, 1 / n])
    with pytest.raises(ValueError, match="replaced must be one of 1, 2"):
        pl.stability(problem, n, SCHEDULE, 2, replaced=3)


def test_one_replaced_point_leaves_a_pairwise_losss_gap_right():
    exact = pl.Enumeration(LOPSIDED, ATOMS, LAW, n=4, schedule=SCHEDULE, updates=2, replaced=1)
    found = pl.stability(TINY, 4, SCHEDULE, 2, repetitions=60_000, replaced=1)
    assert_estimates(found, [exact.stability()[-1], exact.gap()[-1]])


@pytest.mark.filterwarnings("ignore::pairlib.StationaryStartWarning")
def test_uniform_stability_is_the_difference_of_two_coupled_runs():
    loss, sample = pl.Loss(to_point, to_point_slope, 1), np.zeros((4, 1))
    other = np.r_[[[2.0]], sample[1:]]
    found = pl.uniform_stability(loss, sample, other, SCHEDULE, [1], at=[[0], [1]], repetitions=50)
    w = 1.8 * (pl.drawn_pairs(4, 1, repetitions=50)[:, :, :1] == 0)
    assert w.any()
    assert found == pytest.approx(np.dstack([w**2 / 2, ((w - 1) ** 2 - 1) / 2]))
    with pytest.raises(ValueError, match="same shape"):
        pl.uniform_stability(loss, sample, other[1:], SCHEDULE, 1, at=[[0]])
    with pytest.raises(ValueError, match="give pairs"):
        pl.uniform_stability(LOPSIDED, sample + 1, other, SCHEDULE, 1, at=[[0], [1]])


def test_any_algorithm_agrees_with_enumeration():
    def sgd(samples, seed):
        return pl.sgd(LOPSIDED, samples, SCHEDULE, 2, seed=seed).last

    found = pl.stability_of(sgd, TINY, 4, repetitions=60_000)
    assert_estimates(found, enumerated(4, sequences("uniform", 4, 2)))


def test_an_algorithm_may_depend_on_the_order_of_the_rows():
    def last_two_rows(samples, seed):
        return pl.sgd(LOPSIDED, samples[:, -2:], SCHEDULE, 1, seed=seed).last

    found = pl.stability_of(last_two_rows, TINY, 5, repetitions=60_000)
    assert_estimates(found, enumerated(5, [[(3, 4)], [(4, 3)]]))


def test_the_paired_gap_of_a_mean_is_precise_at_a_large_n():
    def mean(samples, seed):
        samples.sort(axis=1)  # This must not reach the twin.
        return samples.mean(axis=1)

    gaps = pl.stability_of(mean, pl.problems.location(), 800, repetitions=400).gap[:, 0]
    assert abs(gaps.mean() - 1 / 800) < 4 * sem(gaps) < 0.4 / 800


def test_gd_erm_and_scikit_learn_agree_where_they_find_the_same_point():
    problem, steps = pl.problems.location(), pl.schedules.constant(1)
    gd, *others = (
        pl.stability_of(algorithm, problem, 9, repetitions=20)
        for algorithm in [
            lambda samples, seed: pl.gd(problem.loss, samples, steps, 1).last,
            lambda samples, seed: pl.erm(problem.loss, samples, seed=seed).w,
            lambda samples, seed: [DummyRegressor().fit(z, z).constant_[0] for z in samples],
        ]
    )
    for other in others:
        assert np.c_[other.distance, other.gap] == pytest.approx(np.c_[gd.distance, gd.gap])


@pytest.mark.parametrize(
    ("algorithm", "message"),
    [
        (lambda samples, seed: samples[0, 0], "a w for each sample"),
        (lambda samples, seed: samples[:, 0] * np.nan, "NaN"),
        (lambda samples, seed: np.random.default_rng().random((len(samples), 1)), "two answers"),
    ],
)
def test_a_faulty_algorithm_is_named(algorithm, message):
    with pytest.raises(ValueError, match=message):
        pl.stability_of(algorithm, TINY, 5, repetitions=10)


@pytest.mark.parametrize("scheme", ["previous", "shuffle"])
def test_other_pairs_keep_their_precision_at_a_large_n(scheme):
    distances = pl.stability(TINY, 2000, pl.schedules.constant(0.1), 5, pairs=scheme).distance
    assert distances.var() < 3 * distances.mean() ** 2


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
    with pytest.warns(pl.StationaryStartWarning):
        pl.stability_of(lambda samples, seed: 0 * samples[:, 0], TINY, 5, repetitions=5)


def test_given_pairs_are_refused_since_they_do_not_treat_all_rows_alike():
    run = pl.problems.ridge(1), 5, pl.schedules.constant(0.5), 1
    with pytest.raises(ValueError, match="name a scheme"):
        pl.stability(*run, pairs=np.array([[3, 4]]), importance=False)
