"""A mistake in a reader's loss is an error, and never a quiet number."""

import types
from collections import namedtuple
from dataclasses import replace

import numba
import numpy as np
import pytest
import sympy

import pairlib as pl

STEPS = pl.schedules.constant(0.01)
# The first and last rows are harmless, so only compiled code meets the fault.
ROWS = np.array([[0, 1.0], [1, 2], [10**8, 2], [1, 3]])


@numba.njit
def divided(z, z2):
    return 1 / (z[1] - z2[1])


@numba.njit
def inner_add(out, z):
    out[int(z[0])] += 1.0


@numba.njit
def add(out, z):
    inner_add(out, z)


def value(w, z, z2, params):
    return w[0]


def dividing(w, z, z2, params, out):
    out[0] = divided(z, z2)


def raising(w, z, z2, params, out):
    if z[1] == z2[1]:
        raise RuntimeError("a tie")


def indexing(w, z, z2, params, out):
    out[int(z[0])] = 1.0


def indexing_in_a_helper(w, z, z2, params, out):
    add(out, z)


SOLVERS = {
    "sgd": lambda loss: pl.sgd(loss, ROWS, STEPS, 200),
    "gd": lambda loss: pl.gd(loss, ROWS, STEPS, 2),
    "erm": lambda loss: pl.erm(loss, ROWS),
    "check": lambda loss: pl.check_gradient(loss, ROWS),
    "stability": lambda loss: pl.stability(pl.problems.discrete(loss, ROWS), 9, STEPS, 50),
}


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("gradient", "cause"),
    [
        (dividing, "ZeroDivisionError.*division by zero"),
        (raising, "RuntimeError.*a tie"),
        (indexing, "IndexError.*out of bounds"),
        (indexing_in_a_helper, "IndexError.*out of bounds"),
    ],
)
def test_a_fault_on_some_rows_is_an_error_that_names_it(gradient, cause, solver):
    add(np.zeros(1), np.zeros(1))  # A helper may have been compiled already, with no checks.
    with pytest.raises(ValueError, match=f"the loss .*{cause}"):
        SOLVERS[solver](pl.Loss(value, gradient, 2))


def test_a_loss_may_not_change_its_rows():
    def subtracting(w, z, z2, params):
        z -= z2
        return w @ z

    with pytest.raises(ValueError, match="changes w, z or z2"):
        pl.erm(pl.Loss(subtracting, indexing, 2), ROWS)


def square(w, z, z2, params):
    return (w[0] - z[0]) ** 2 / 2


def square_slope(w, z, z2, params, out):
    out[0] = params[0] * (w[0] - z[0])


SAMPLE = np.array([[0.0], [0.5], [2.5]])
USES = {
    "sgd": lambda loss: pl.sgd(loss, SAMPLE, STEPS, 2),
    "gd": lambda loss: pl.gd(loss, SAMPLE, STEPS, 2),
    "erm": lambda loss: pl.erm(loss, SAMPLE),
    "risk": lambda loss: pl.EmpiricalRisk(loss, SAMPLE),
    "penalised": lambda loss: pl.erm(loss.penalised([0.1]), SAMPLE),
    "problem": lambda loss: pl.problems.discrete(loss, SAMPLE),
    "estimator": lambda loss: pl.PairwiseRanker(loss).fit(SAMPLE, [0, 1, 2]),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"params": [-1]}, "gradient disagrees"),
        ({"params": [2]}, "gradient disagrees"),
        ({"params": [1], "symmetric": True}, "marked symmetric"),
    ],
)
def test_a_wrong_gradient_or_promise_is_refused_wherever_it_is_used(use, options, cause):
    with pytest.raises(ValueError, match=cause):
        USES[use](pl.Loss(square, square_slope, 1, **options))


def test_only_sgd_takes_directions_with_no_value():
    loss = pl.Loss(lambda w, z, z2, params: 0.0, square_slope, 1, params=[1])
    assert pl.sgd(loss, SAMPLE, STEPS, 50).last > 0
    with pytest.raises(ValueError, match="gradient disagrees"):
        pl.erm(loss, SAMPLE)


def test_a_right_loss_passes():
    loss = pl.Loss(square, square_slope, 1, params=[1], convex=True)
    assert pl.erm(loss, SAMPLE).w == pytest.approx([1])
    assert pl.erm(loss.penalised([1]), SAMPLE).w == pytest.approx([0.5])
    run = pl.sgd(loss.penalised([1]), SAMPLE, STEPS, 1, start=[1], pairs=np.array([[2, 0]]))
    assert run.last == pytest.approx(1 - 0.01 * (1 - 2.5 + 1))


@pytest.mark.parametrize("promise", ["symmetric", "convex"])
def test_a_formulas_false_promise_is_refused(promise):
    loss = pl.Loss.from_formula(lambda w, z, z2: sympy.cos(w[0] - z[0]), 1, **{promise: True})
    with pytest.raises(ValueError, match=f"marked {promise}"):
        pl.erm(loss, SAMPLE)


FACTOR, FACTORS, SETTINGS = 1.0, np.ones(1), types.ModuleType("settings")
SETTINGS.factor = 1.0


@numba.njit
def scaled(x):
    return FACTOR * x


def by_global(w, z, z2, params):
    return FACTOR * w[0]


def by_helper(w, z, z2, params):
    return scaled(w[0])


def by_array(w, z, z2, params):
    return FACTORS[0] * w[0]


def by_module(w, z, z2, params):
    return SETTINGS.factor * w[0]


def by_formula(w, z, z2):
    return FACTOR * w[0]


@pytest.mark.parametrize("function", [by_global, by_helper, by_array, by_module, by_formula])
def test_each_loss_sees_the_globals_as_they_were_when_it_was_made(function):
    global FACTOR
    losses = []
    for factor in (2.0, 3.0, 2.0):
        FACTOR = FACTORS[0] = SETTINGS.factor = factor
        by_hand = function is not by_formula
        losses.append(
            pl.Loss(function, indexing, 1) if by_hand else pl.Loss.from_formula(function, 1)
        )
    FACTOR = FACTORS[0] = SETTINGS.factor = 1.0
    assert [loss.values([1], [0], [0]) for loss in losses] == [2, 3, 2]
    assert not by_hand or losses[0]._pointer("value", 1) is losses[2]._pointer("value", 1)


Settings = namedtuple("Settings", "factors")


def by_named_tuple(w, z, z2, params):
    return NAMED.factors[0] * w[0]


def by_ufunc(w, z, z2, params):
    return UFUNC(w[0])


@pytest.mark.parametrize("function", [by_named_tuple, by_ufunc])
def test_globals_that_print_alike_are_told_apart(function):
    global NAMED, UFUNC

    def made(factor):
        return Settings(np.array([factor])), numba.vectorize(lambda x: factor * x)

    losses, factors = [], [1.0, 1 + 1e-10]
    for factor in factors:
        NAMED, UFUNC = made(factor)
        losses.append(pl.Loss(function, indexing, 1))
        NAMED.factors[0] = 0
    assert [loss.values([1], [0], [0]) for loss in losses] == factors


def test_a_local_variable_may_get_its_first_value_after_the_loss_is_made():
    loss = pl.Loss(lambda w, z, z2, params: later * w[0], indexing, 1)
    later = 2.0
    assert loss.values([1], [0], [0]) == 2


def test_a_copy_with_other_functions_forgets_what_was_known_of_the_old():
    def value(w, z, z2, params):
        return 50 * (w[0] - 7) ** 2

    def gradient(w, z, z2, params, out):
        out[0] = 100 * (w[0] - 7)

    problem = pl.problems.location()
    new = replace(problem.loss, value=value, gradient=gradient)
    assert new.smoothness is None
    assert pl.erm(new, problem.sample(30)).w == pytest.approx([7])


def test_a_copy_with_other_params_keeps_only_the_constants_that_are_stated_again():
    old = pl.problems.ridge(0.1).loss
    new = replace(old, params=[5], smoothness=1)
    assert (new.lipschitz, new.smoothness) == (None, 1)
    assert replace(old, symmetric=False).lipschitz == replace(old, params=[0.1]).lipschitz == 1
