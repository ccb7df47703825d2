import math
from itertools import permutations

import numpy as np
import pytest
from scipy.optimize import brentq

import pairlib as pl

TAILS = [0.5, 1.0, 2.0, 6.0]


@pytest.mark.parametrize("tail", TAILS)
def test_tail_scale_solves_the_definition_row_by_row(tail):
    values = pl.generator(0).standard_t(3, (2, 3, 40))
    found = pl.tail_scale(values, tail)
    assert found.shape == (2, 3)
    for row, scale in zip(values.reshape(-1, 40), found.ravel(), strict=True):
        powers = abs(row) ** (1 / tail)
        root = brentq(lambda s, y=powers: np.exp(s * y).mean() - 2, 0, 9 / powers.max())
        assert scale == pytest.approx(root**-tail)


@pytest.mark.parametrize("tail", TAILS)
@pytest.mark.parametrize("size", [1e-300, 3.0, 1e300])
def test_tail_scale_of_a_constant_and_of_one_spike(tail, size):
    assert pl.tail_scale([size, -size], tail) / size == pytest.approx(math.log(2) ** -tail)
    assert pl.tail_scale([size] + [0] * 99, tail) / size == pytest.approx(math.log(101) ** -tail)


def test_a_row_of_zeros_has_scale_zero():
    assert pl.tail_scale([[0, 0], [1, 1]], 1) == pytest.approx([0, 1 / math.log(2)])


@pytest.mark.parametrize("noise", [pl.noise.gaussian(), pl.noise.sub_weibull(2)])
def test_a_large_sample_recovers_the_scale_of_its_law(noise):
    draws = noise.draw(pl.generator(0), (200_000,))
    assert pl.tail_scale(draws, noise.tail) == pytest.approx(noise.tail_scale, rel=0.05)


@pytest.mark.parametrize(
    "values, tail, name",
    [([], 1, "values"), (2.0, 1, "values"), ([1, math.nan], 1, "values"), ([1], 0, "tail")],
)
def test_tail_scale_names_a_bad_argument(values, tail, name):
    with pytest.raises(ValueError, match=name):
        pl.tail_scale(values, tail)


def lopsided_value(w, z, z2, params):
    return math.sin(w[0] * z[0]) + w[1] ** 2 * z2[0] ** 2


def lopsided_gradient(w, z, z2, params, out):
    out[0] = z[0] * math.cos(w[0] * z[0])
    out[1] = 2 * w[1] * z2[0] ** 2


LOPSIDED = pl.Loss(lopsided_value, lopsided_gradient, 2)


def double_loop(sample, w):
    gradients = np.zeros((len(sample) * (len(sample) - 1), 2))
    for out, (z, z2) in zip(gradients, permutations(sample, 2), strict=True):
        lopsided_gradient(w, z, z2, (), out)
    return np.linalg.norm(gradients - gradients.mean(axis=0), axis=1)


def test_gradient_noise_matches_a_double_loop_in_every_layout():
    rng = pl.generator(0)
    samples, w = rng.normal(size=(3, 5, 1)), rng.normal(size=(3, 4, 2))
    layouts = [
        (samples[0], w[0, 0], double_loop(samples[0], w[0, 0])),
        (samples[0], w[0], [double_loop(samples[0], v) for v in w[0]]),
        (samples, w[0, 0], [double_loop(s, w[0, 0]) for s in samples]),
        (samples, w, [[double_loop(samples[k], v) for v in w[k]] for k in range(3)]),
    ]
    for sample, point, expected in layouts:
        assert pl.gradient_noise(LOPSIDED, sample, point) == pytest.approx(np.array(expected))


def test_drawn_pairs_are_those_of_sgd_and_are_centred_on_all_pairs():
    sample, w = pl.generator(1).normal(size=(6, 1)), np.array([0.3, -1.0])
    every = dict(zip(permutations(range(6), 2), double_loop(sample, w), strict=True))
    expected = [every[i, j] for i, j in pl.drawn_pairs(6, 7, seed=5)[0]]
    assert pl.gradient_noise(LOPSIDED, sample, w, pairs=7, seed=5) == pytest.approx(expected)


def test_gradient_noise_refuses_bad_and_oversized_requests():
    sample = np.ones((4, 1))
    with pytest.raises(ValueError, match="pairs"):
        pl.gradient_noise(LOPSIDED, sample, [0, 0], pairs=0)
    with pytest.raises(ValueError, match="w must have length 2"):
        pl.gradient_noise(LOPSIDED, sample, [0, 0, 0])
    with pytest.raises(pl.LimitError):
        pl.gradient_noise(LOPSIDED, np.ones((10**6, 1)), [0, 0])
