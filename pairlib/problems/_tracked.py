"""Quantities for the solvers' ``track`` argument."""

import math

from pairlib._base.checks import Array


def warped_squared_gradient(w: Array, params: Array) -> float:
    """‖∇F(w)‖² of ``warped_mean`` or ``location``. Track it with the params of their loss."""
    total = 0.0
    for k in range(len(w)):
        u, warp = w[k] - params[4 * k], params[4 * k + 1]
        bend = math.tanh(u)
        total += ((u + warp * bend) * (1 + warp * (1 - bend * bend))) ** 2
    return total
