"""The Pareto noise, against SciPy's law."""

import math

import pytest
from scipy import stats

import pairlib as pl


@pytest.mark.parametrize(("index", "variance"), [(1.5, math.inf), (5, 1)])
def test_pareto_is_symmetric_and_has_the_stated_law(index, variance):
    noise, law = pl.noise.pareto(index), stats.pareto(index)
    draws = noise.draw(pl.generator(0), (5000,))
    scale = law.moment(2) ** 0.5 if index > 2 else 1
    assert stats.kstest(abs(draws) * scale, law.cdf).pvalue > 0.01
    assert (draws > 0).mean() == pytest.approx(0.5, abs=0.03)
    assert noise.variance == variance
