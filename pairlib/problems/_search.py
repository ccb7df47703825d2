"""Points on which to search for a supremum over w."""

import numpy as np
from numpy.typing import ArrayLike

from pairlib._base import checks
from pairlib._base.checks import Array


def polar_grid(centre: ArrayLike, radii: ArrayLike, angles: int) -> Array:
    """Return ``angles`` evenly spaced points on each circle around a point of the plane."""
    turns = np.arange(checks.integer("angles", angles, 1)) / angles
    offsets = np.outer(checks.finite("radii", radii), np.exp(2j * np.pi * turns)).ravel()
    return np.asarray(checks.rows("centre", centre, 1, 2) + np.c_[offsets.real, offsets.imag])
