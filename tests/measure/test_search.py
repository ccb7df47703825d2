"""The search finds a failure that is there, and does not report one that is noise."""

import numpy as np
import pytest

import pairlib as pl

CLAIM, STEPS, SIGNS = pl.Claim("A conjecture"), pl.schedules.polynomial(0.5), [[-1], [1]]


def outcome(worst):
    return pl.judge("id", CLAIM, worst.curve, worst.bound).outcome


@pytest.mark.parametrize("seed", range(3))
def test_it_refutes_the_conjecture_on_momentum_unaided(seed):
    def trial(seed, scale, momentum, **run):
        loss, run = pl.problems.ridge(scale).loss, run | {"schedule": STEPS, "seed": seed}
        plain = pl.stability_on(loss, SIGNS, **run)
        return pl.stability_on(loss, SIGNS, momentum=momentum, **run), plain.scaled(
            1 / (1 - momentum)
        )

    ranges = {"scale": (1e-4, 1.0), "momentum": (0, 0.95), "n": (2, 100), "updates": (1, 100)}
    worst = pl.search(trial, tries=40, seed=seed, **ranges)
    assert outcome(worst) == "violated"
    assert worst.settings["updates"] > 5


def test_the_luckiest_of_many_trials_is_not_reported():
    def trial(seed, x):
        runs = 1 + pl.generator(seed, x).normal(size=30)
        return pl.Curve.mean(1, [runs]), pl.Bound.explicit(1)

    found = [pl.search(trial, tries=40, seed=seed, x=(0, 1.0)) for seed in range(20)]
    assert np.mean([worst.ratio for worst in found]) == pytest.approx(1, abs=0.15)
    assert "violated" not in map(outcome, found)


def test_every_kind_of_range_is_searched_within_the_hypotheses():
    def trial(seed, size, word, point):
        value = size * len(word) / (1 + ((point - 0.3) ** 2).sum())
        return pl.Curve.exact(1, value), pl.Bound.explicit(1, {"a cap": size <= 7})

    worst = pl.search(
        trial, tries=400, size=(1, 10), word=["a", "abc", "ab"], point=([0, 0], [1.0, 1])
    )
    assert (worst.settings["size"], worst.settings["word"]) == (7, "abc")
    assert worst.settings["point"] == pytest.approx([0.3, 0.3], abs=0.1)


def test_simulation_takes_over_where_enumeration_ends():
    def measured(**options):
        loss, run = pl.problems.ridge(1).loss, {"n": 4, "schedule": STEPS, "updates": 2}
        return pl.stability_on(loss, SIGNS, momentum=0.5, repetitions=20_000, **run, **options)

    exact, simulated = measured(), measured(clip=10)  # No gradient is as long as that.
    assert exact.low == exact.high
    assert simulated.low < exact.values < simulated.high


@pytest.mark.parametrize("span", [[], (3, 1), (1, 2, 3), ("a", "b"), range(2), np.arange(2), 5])
def test_a_range_that_could_be_misread_is_refused(span):
    with pytest.raises(ValueError, match="size must be"):
        pl.search(None, size=span)


def test_a_search_needs_a_range():
    with pytest.raises(ValueError, match="give a range"):
        pl.search(None)


def test_a_bound_that_turns_negative_is_refuted():
    def trial(seed, x):
        return pl.Curve.exact(1, 0.1), pl.Bound.explicit(x)

    assert outcome(pl.search(trial, tries=20, x=[1, -1])) == "violated"


def test_too_many_twins_are_refused_at_once(monkeypatch):
    monkeypatch.setenv("PAIRLIB_MAX_MEMORY", "0.1")
    atoms = np.linspace(-1, 1, 100)[:, None]
    with pytest.raises(pl.LimitError, match="twins"):
        pl.stability_on(pl.problems.ridge(1).loss, atoms, n=2, schedule=STEPS, updates=1)


def test_a_bound_that_is_nan_does_not_pass_for_one_that_holds():
    with pytest.raises(ValueError, match="the bound is NaN at {'n'"):
        pl.search(lambda seed, n: (pl.Curve.exact(1, n), pl.Bound.explicit(np.nan)), n=(2, 9))
