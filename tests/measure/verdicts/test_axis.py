"""An axis gives what the same calls give when they are written out."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import pairlib as pl
from pairlib.bounds import claims, heavy_tails

RIDGE, NS = pl.problems.ridge(scale=0.01), [10, 20, 40]
CLAIM = pl.Claim("A claim")


def distances(problem, n, steps, step_size):
    schedule = pl.schedules.polynomial(step_size)
    return pl.stability(problem, n, schedule, steps - 1, repetitions=50).distance


@pytest.mark.parametrize("along", ["n", "steps"])
def test_a_finding_equals_the_one_written_out(along):
    if along == "n":
        axis, setting = pl.Axis, {"n": NS, "steps": 20}
        samples = np.hstack([distances(RIDGE, n, 20, 0.5) for n in NS])
    else:
        axis, setting = pl.Axis.at_once, {"n": 20, "steps": NS}
        samples = distances(RIDGE, 20, np.array(NS), 0.5)
    measured = axis(problem=RIDGE, step_size=0.5, **setting).mean(distances, "stability")
    found = measured.judge("id", claims.theorem_4_2, heavy_tails.theorem_4_2, slope=-1)
    curve = pl.Curve.mean(NS, samples, measured.axis.label, "stability")
    bound = heavy_tails.theorem_4_2(RIDGE.constants, step_size=0.5, **setting)
    written = pl.judge("id", claims.theorem_4_2, curve, bound, slope=-1)
    assert found.bound.values == pytest.approx(written.bound.values)
    assert found.curve.high == pytest.approx(written.curve.high)
    assert (found.outcome, found.slope) == (written.outcome, pytest.approx(written.slope))


def test_later_lists_move_with_the_axis_and_derived_settings_are_computed_once():
    calls = []
    axis = pl.Axis(n=NS, steps=[1, 2, 3], scale=2)
    axis = axis.having(work=lambda n, steps: calls.append(n) or n * steps)
    assert axis.each(lambda work, scale: work * scale) == [20, 80, 240]
    assert axis.exact(lambda work: work, "work").curve.values.tolist() == [10, 40, 120]
    assert calls == NS
    assert axis["work"] == 120


def test_one_sample_serves_a_whole_axis_of_delta():
    deltas = np.array([0.5, 0.1])
    axis = pl.Axis.at_once(delta=deltas)
    curve = axis.quantile(lambda: np.linspace(0, 1, 101), 1 - deltas, "error").curve
    assert (*curve.x, *curve.values) == pytest.approx([2, 10, 0.5, 0.9])


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="needs a list of values"):
        pl.Axis(n=3)
    with pytest.raises(ValueError, match="steps must have as many values as n"):
        pl.Axis(n=NS, steps=[1])
    with pytest.raises(TypeError, match="distances needs 'problem'"):
        pl.Axis(n=NS).mean(distances, "stability")


def test_a_stored_finding_comes_back_whole():
    curve = pl.Curve.quantile(NS, [np.linspace(1, 2, 50)] * 3, 0.999, "n", "error")
    stored = pl.judge("id", claims.theorem_4, curve, pl.Bound.order(1, {"a cap": False})).to_dict()
    assert pl.Finding.from_dict(json.loads(json.dumps(stored))).to_dict() == stored


def test_measured_values_stand_in_for_functions():
    runs = [distances(RIDGE, n, 20, 0.5) for n in NS]
    bounds = [heavy_tails.theorem_4_2(RIDGE.constants, n=n, steps=20, step_size=0.5) for n in NS]
    found = pl.Axis(n=NS).mean(runs, "stability", frozen=[0, 0, 0]).judge("id", CLAIM, bounds)
    assert found.curve.values == pytest.approx([run.mean() for run in runs])
    assert found.bound.values == pytest.approx([float(bound.values) for bound in bounds])
    assert found.vacuous
    assert "stayed at its start would give 0" in found.reason


def test_a_setting_cannot_change_under_what_was_computed_from_it():
    with pytest.raises(ValueError, match="the axis itself comes from n"):
        pl.Axis(n=NS).having(n=lambda n: n * n)
    axis = pl.Axis(n=NS, steps=2).having(work=lambda n, steps: n * steps)
    with pytest.raises(ValueError, match="work comes from steps"):
        axis.having(steps=3)
    assert axis.having(steps=3, work=lambda n, steps: n * steps)["work"] == 120


def batched(n, batch_size=1):
    return pl.Bound.explicit(batch_size / n)


def test_a_setting_is_used_as_written_or_refused():
    bound = pl.Axis(n=NS, batch_size=2).bound(partial(batched, batch_size=8))
    assert bound.values == pytest.approx([0.8, 0.4, 0.2])
    for spelling in ("batchsize", "batch_sizes", "Batch_size"):
        with pytest.raises(TypeError, match=f"needs 'batch_size'.*only {spelling}"):
            pl.Axis(n=NS, **{spelling: 8}).bound(batched)


def test_an_axis_may_hold_zero():
    measured = pl.Axis(momentum=[0, 0.5, 0.9]).exact(lambda momentum: 1 / (1 - momentum), "factor")
    found = measured.judge("id", CLAIM, pl.Bound.explicit([1, 2, 9]), slope=1)
    assert (found.outcome, found.slope) == ("violated", None)
    assert measured.judge("id", CLAIM, pl.Bound.order(1)).outcome == "inconclusive"


def test_bounds_take_arithmetic_on_either_side_and_keep_their_hypotheses():
    bound = pl.Bound.explicit([1, 2], {"a cap": False})
    for doubled in (2 * bound, np.float64(2) * bound, bound / 0.5, np.array([1, 2]) + bound):
        assert (doubled.values.tolist(), doubled.broken) == ([2, 4], ("a cap",))


def test_a_bound_may_be_stated_in_a_constant_of_ones_own():
    constants = replace(RIDGE.constants, others={"convexity": 0.25})
    bound = pl.Bound.explicit(1 / constants.convexity, constants.known("convexity", "smoothness"))
    assert (bound.values, bound.broken) == (4, ())
    assert RIDGE.constants.known("convexity") == {"a known convexity": False}
    with pytest.raises(ValueError, match="pl is a name of Constants already"):
        pl.Constants(others={"pl": 1})


def test_one_value_for_each_point_is_not_taken_for_runs_that_all_points_share():
    axis, values = pl.Axis(n=[2, 4, 8]), np.array([1, 0.5, 0.25])
    for measure in (lambda: axis.mean(values, "risk"), lambda: axis.quantile(values, 0.5, "risk")):
        with pytest.raises(ValueError, match=r"an array \(repetitions, 3\)"):
            measure()


def test_a_misspelt_estimate_is_not_shown_as_proved():
    assert pl.Constants(others={"growth": 1}, estimated=("growth", "pl")).growth == 1
    with pytest.raises(ValueError, match="not 'smothness'"):
        pl.Constants(smoothness=1, estimated=("smothness",))


@pytest.mark.parametrize("frozen", [pl.Curve.exact([1, 2, 3], [9, 9, 9]), [9, 9]])
def test_what_a_frozen_run_gives_must_lie_on_the_same_axis(frozen):
    measured = pl.Axis(n=[2, 4, 8]).exact([1, 0.5, 0.25], "risk", frozen=frozen)
    with pytest.raises(ValueError, match="same x|like x"):
        measured.judge("n", pl.Claim("Small"), pl.Bound.explicit(2))


@pytest.mark.parametrize(("measured", "ends"), [(1, (3, 2)), (pl.Curve.exact(1, 1), (0, 2))])
def test_an_interval_is_used_as_written_or_refused(measured, ends):
    with pytest.raises(ValueError, match="interval must run from low to high"):
        pl.record("size", "A size", measured, interval=ends)
