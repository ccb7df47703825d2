"""Losses from a formula, against finite differences, the built-in losses and NumPy."""

import copy
import math
import pickle

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special
from sympy import Abs, Eq, Max, Min, Piecewise, exp, log

import pairlib as pl
from pairlib.losses import margin, ranking

SEEDED = settings(max_examples=30, derandomize=True, deadline=None, database=None)
ROWS = np.c_[np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) % 3]


def logistic(u):
    return log(1 + exp(-u))


MARGINS = {
    "logistic": (logistic, lambda u: np.logaddexp(0, -u)),
    "ramp": (lambda u: Min(1, Max(0, 1 - u)), lambda u: np.clip(1 - u, 0, 1)),
    "huber": (
        lambda u: Piecewise((0, u >= 1), ((1 - u) ** 2 / 2, u > 0), (0.5 - u, True)),
        lambda u: np.where(u > 0, np.maximum(1 - u, 0) ** 2 / 2, 0.5 - u),
    ),
    "a root in one case": (
        lambda u: Piecewise((sympy.sqrt(1 - u) * (1 - u), u < 1), (0, True)),
        lambda u: np.maximum(1 - u, 0) ** 1.5,
    ),
    "a medley": (
        lambda u: log(sympy.cosh(u - 1)) - sympy.atan(u) / (2 + u**2) ** 2 + sympy.sign(u) * u / 3,
        lambda u: np.log(np.cosh(u - 1)) - np.arctan(u) / (2 + u**2) ** 2 + abs(u) / 3,
    ),
}


@pytest.mark.parametrize("name", MARGINS)
@SEEDED
@given(seed=st.integers(0, 2**32))
def test_a_surrogate_and_its_slope_match_numpy(name, seed):
    (phi, reference), u = MARGINS[name], np.random.default_rng(seed).normal(0, 3, 50)
    values, slopes = margin(phi)._structure.phi(u)
    assert values == pytest.approx(reference(u), rel=1e-12, abs=1e-14)
    assert slopes == pytest.approx((reference(u + 1e-6) - reference(u - 1e-6)) / 2e-6, abs=1e-6)


def siamese(w, z, z2, tanh=np.vectorize(sympy.tanh)):  # noqa: B008
    layer = w.reshape(2, -1)
    return ((tanh(layer @ z[:-1]) - tanh(layer @ z2[:-1])) ** 2).sum()


def contrastive(w, z, z2):
    distance = sympy.sqrt(siamese(w, z, z2))
    return Piecewise((distance**2, Eq(z[-1], z2[-1])), (Max(0, 1 - distance) ** 2, True))


def contrastive_in_numpy(w, z, z2):
    distance = np.sqrt(siamese(w, z, z2, np.tanh))
    return distance**2 if z[-1] == z2[-1] else max(0, 1 - distance) ** 2


CONTRASTIVE = pl.Loss.from_formula(contrastive, lambda width: 2 * (width - 1), symmetric=True)
FORMULAS = {
    "contrastive": (CONTRASTIVE, contrastive_in_numpy),
    "powers": (
        pl.Loss.from_formula(lambda w, z, z2: Abs(w @ z - z2[0]) ** (2 + w[0] ** 2) / math.pi, 3),
        lambda w, z, z2: abs(w @ z - z2[0]) ** (2 + w[0] ** 2) / math.pi,
    ),
}


@pytest.mark.parametrize("name", FORMULAS)
@SEEDED
@given(seed=st.integers(0, 2**32), scale=st.sampled_from([0.1, 1]))
def test_a_derived_gradient_matches_finite_differences(name, seed, scale):
    (loss, f), rng = FORMULAS[name], np.random.default_rng(seed)
    z, z2 = np.c_[rng.normal(size=(2, 2)), rng.integers(2, size=2)]
    w = scale * rng.normal(size=loss._dimension(z))
    assert loss.values(w, z, z2) == pytest.approx(f(w, z, z2), rel=1e-11, abs=1e-14)
    slopes = [(f(w + e, z, z2) - f(w - e, z, z2)) / 2e-6 for e in 1e-6 * np.eye(len(w))]
    assert loss.gradients(w, z, z2) == pytest.approx(slopes, rel=1e-5, abs=1e-6)


def test_a_norm_has_slope_zero_at_its_kink():
    assert not CONTRASTIVE.gradients(np.ones(4), [1, 2, 0], [1, 2, 1]).any()


def test_a_ramp_leaves_the_kink_that_it_starts_on():
    assert margin(MARGINS["ramp"][0])._structure.phi(np.zeros(1))[1] == -0.5


@pytest.mark.parametrize(
    ("phi", "values"), [(logistic, [0, 1000]), (lambda u: 1 / (1 + exp(u)), [0, 1])]
)
def test_margins_of_a_thousand(phi, values):
    found, slopes = margin(phi)._structure.phi(np.array([1000.0, -1000.0]))
    assert found == pytest.approx(values)
    assert slopes == pytest.approx([0, -(values[1] > 1)])


@pytest.mark.parametrize("hidden", [0, 2])
def test_a_logistic_margin_is_the_built_in_loss(hidden):
    options = {"alpha": 0.1, "weight": 1.5, "hidden": hidden}
    mine, built_in = margin(logistic, **options), ranking(**options)
    w = np.linspace(-1, 1, mine.dim(4))

    def results(loss):
        run = pl.sgd(loss, ROWS, pl.schedules.constant(0.1), 50, start=w, repetitions=20)
        return np.r_[*pl.EmpiricalRisk(loss, ROWS).value_and_gradient(w), run.last.ravel()]

    assert results(mine) == pytest.approx(results(built_in), rel=1e-10)


def test_a_lambda_pickles_and_keeps_the_values_that_it_saw():
    losses = [margin(lambda u: logistic(u))]
    for scale in (1, 2):
        losses.append(pl.Loss.from_formula(lambda w, z, z2: scale * w[0], lambda width: 1))  # noqa: B023
    copies = [pickle.loads(pickle.dumps(copy.deepcopy(loss))) for loss in losses]
    found = [loss.values([3], [1, 1], [0, 0]) for loss in copies]
    assert found == pytest.approx([math.log1p(math.exp(-3)), 3, 6])


@pytest.mark.parametrize(
    ("phi", "message"),
    [
        (lambda u: 1 - u if u < 1 else 0, "Piecewise"),
        (lambda u: max(0, 1 - u), "sympy.Max"),
        (lambda u: math.exp(-u), "sympy.exp"),
        (lambda u: np.log1p(np.exp(-u)), "sympy.exp"),
        (lambda u: 5 if u == 3 else u, "sympy.Eq"),
        (lambda u: 5 if u.equals(3) else u, "sympy.Eq"),
        (lambda u: 2 * u if u.is_positive else u, "is_positive, which depends"),
        (lambda u: 5 if (u - 3).is_zero else u, "is_zero, which depends"),
        (lambda u: u < 0, "must return one number"),
        (lambda u: None, "must return one number"),
        (lambda u: 1, "does not depend"),
        (lambda u: u * sympy.Symbol("s"), "symbols of its own, s"),
        (lambda u: Piecewise((u, u > 0)), "every case"),
        (lambda u: sympy.I * u, "not a finite real number"),
        (lambda u: sympy.floor(u), "no derivative of floor"),
        (lambda u: sympy.besselj(0, u), "cannot be compiled.*besselj"),
        ("logistic", "phi must be a function"),
    ],
)
def test_a_surrogate_that_cannot_be_used_is_explained(phi, message):
    with pytest.raises((TypeError, ValueError), match=message):
        margin(phi)


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (lambda w, z, z2: w[0] if z[-1] > z2[-1] else 0, "Piecewise"),
        (lambda w, z, z2: w[0] if z[-1] == z2[-1] else -w[0], "sympy.Eq"),
        (lambda w, z, z2: w[0] if z[-1] else -w[0], "sympy.Eq"),
        (lambda w, z, z2: w[0] if z[1] == 1 and z2[1] == 0 else w[1], "sympy.Eq"),
        (lambda w, z, z2: w[0] if z[0] + z2[1] != 7.5 else w[1], "sympy.Eq"),
        (lambda w, z, z2: w[0] if sympy.sign(z[0]) - 1 else w[1], "sympy.Eq"),
        (lambda w, z, z2: w[0] if (z[1] > 0) == (z2[1] > 0) else w[1], "sympy.Eq"),
        (lambda w, z, z2: w[0] if (z[1] > 0) & (z2[1] > 0) else w[1], "sympy.Eq"),
        (lambda w, z, z2: w[0] if sympy.Or(z[1] > 0, z2[1] > 0) else w[1], "sympy.Eq"),
        (lambda w, z, z2: w[0] if z[1] in {4, 5} else w[1], "sympy.Eq"),
        (lambda w, z, z2: w[0] * {4: 2}.get(z[1], 1), "sympy.Eq"),
        (lambda w, z, z2: w[0] * np.array_equal(z, z2) + w[1], "sympy.Eq"),
        (lambda w, z, z2: w[0] * np.random.default_rng().random(), "random numbers"),
        (lambda w, z, z2: np.tanh(w).sum(), "np.vectorize"),
        (lambda w, z, z2: w * z[0], "must return one number"),
        (lambda w, z, z2: w @ z, r"shapes \(2,\), \(4,\)"),
    ],
)
def test_a_formula_that_cannot_be_used_is_explained(f, message):
    with pytest.raises((TypeError, ValueError), match=message):
        pl.erm(pl.Loss.from_formula(f, 2), ROWS)


def test_a_formula_may_ask_what_holds_at_every_value():
    loss = margin(lambda u: u**2 if (u**2).is_nonnegative else u)
    assert loss.values([3], [1, 1], [0, 0]) == 9


def test_conditions_may_be_joined_in_a_case():
    loss = margin(lambda u: sympy.Piecewise((u, (u > 0) & (u < 2)), (5, True)))
    assert loss.values([[1], [3]], [1, 1], [0, 0]).tolist() == [1, 5]


def test_symbols_compare_as_usual_once_a_formula_has_been_refused():
    with pytest.raises(TypeError, match="tests a symbol"):
        margin(lambda u: u if u == 1 else -u)
    x = sympy.Symbol("x")
    assert x + 1 in {1 + x}
    assert "__bool__" not in vars(sympy.Expr)


def test_sinc_is_right_at_and_near_zero():
    u = np.array([0, 1e-9, 0.0999, 0.1001, 3])
    values, slopes = margin(sympy.sinc)._structure.phi(u)
    assert values == pytest.approx(np.sinc(u / np.pi), rel=1e-14)
    assert slopes == pytest.approx(-special.spherical_jn(1, u), rel=1e-11)
    assert np.isfinite(pl.erm(margin(sympy.sinc), ROWS).risk)


def test_a_formula_that_is_too_large_is_refused():
    with pytest.raises(pl.LimitError, match="at most 500 weights"):
        pl.Loss.from_formula(lambda w, z, z2: w @ w, 10**6)
    with pytest.raises(pl.LimitError, match="operations"):
        pl.erm(pl.Loss.from_formula(lambda w, z, z2: w.prod(), 100), ROWS)


@pytest.mark.parametrize("own", [sympy.Symbol("u"), sympy.Symbol("x", real=True)])
def test_a_formula_may_substitute_for_a_symbol_of_its_own(own):
    loss = pl.losses.margin(lambda u: ((1 - own) ** 2).subs({own: u}))
    assert loss.values([3], [1, 1], [0, 0]) == 4
