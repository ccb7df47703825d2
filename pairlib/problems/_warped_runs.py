"""What to track along a run on the warped mean, and what is known about such a run."""

import math

import numpy as np

from pairlib._base import checks
from pairlib._base.checks import Array
from pairlib.problems._problem import Problem


def warped_squared_gradient(w: Array, params: Array) -> float:
    """‖∇F(w)‖² of ``warped_mean`` or ``location``. Track it with the params of their loss."""
    total = 0.0
    for k in range(len(w)):
        u, warp = w[k] - params[4 * k], params[4 * k + 1]
        bend = math.tanh(u)
        total += ((u + warp * bend) * (1 + warp * (1 - bend * bend))) ** 2
    return total


def warped_limits(problem: Problem, step_size: float) -> dict[str, float]:
    """M, G and σ² for a run from 0 on ``warped_mean``, named as the learning-rates bounds ask.

    ``step_size`` is the longest step, at most 1/β. An update then moves each coordinate towards
    the best value for the drawn pair, and never past it. So the run stays between its start and
    those values, which bounds every pair's loss f, and ‖∇f‖² ≤ 2βf. The noise is at most D*.
    """
    centre, warp, linear, product = np.reshape(problem.loss.params, (-1, 4)).T
    start, largest = abs(centre + warp * np.tanh(centre)), abs(linear) + abs(product)
    initial, ever = (
        ((reach + largest) ** 2).sum() / 2 for reach in (start, np.fmax(start, largest))
    )
    known = problem.constants
    square = 2 * known.smoothness * checks.positive("step_size", step_size) * ever
    return {"initial_loss": initial, "gradient_bound": square**0.5, "variance": known.bernstein**2}
