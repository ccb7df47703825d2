"""An exponential that compiles to SIMD, which math.exp does not.

The losses and their fast paths share it, so that they round alike.
"""

import math

import numpy as np

from pairlib._base.compiling import inlined

_ROUNDER = 1.5 * 2.0**52  # Adding this leaves the nearest integer in a float's low bits.
_LOG_2 = (0.6931471803691238, 1.9082149292705877e-10)  # The first part has 21 spare bits.
_TAYLOR = tuple((1 / math.factorial(k - 1), 1 / math.factorial(k)) for k in range(10, 0, -2))
_HIGHEST = (1 / math.factorial(11), 1 / math.factorial(12))


@inlined
def exp(x: float) -> tuple[float, float]:
    """Return exp(x) and 1 - exp(x), for x < 709."""
    # exp(x) = 2^whole · exp(rest), where the rest is small enough for a Taylor series.
    shifted = x * (1 / math.log(2)) + _ROUNDER
    whole = shifted - _ROUNDER
    rest = x - whole * _LOG_2[0] - whole * _LOG_2[1]
    square, (odd, even) = rest * rest, _HIGHEST
    for odd_term, even_term in _TAYLOR:  # Two short chains finish sooner than one long one.
        odd, even = odd * square + odd_term, even * square + even_term
    exponent_bits = (np.float64(shifted).view(np.int64) + 1023) << 52
    power = float(np.int64(exponent_bits).view(np.float64))  # 2^whole
    part = power * rest * (even * rest + odd)  # 2^whole · (exp(rest) - 1)
    return (0.0, 1.0) if x < -708 else (power + part, (1 - power) - part)
