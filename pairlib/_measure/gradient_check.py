"""Check a loss's gradient against its value."""

import numpy as np
from numpy.typing import ArrayLike

from pairlib._base import checks
from pairlib._base.seeds import Seed, generator
from pairlib._loss import Loss

_TRIALS = 20


def check_gradient(
    loss: Loss, sample: ArrayLike, *, scale: float = 0.5, tolerance: float = 1e-5, seed: Seed = 0
) -> float:
    """Compare the gradient with central differences, on 20 random pairs and points w.

    The points are Gaussian with this ``scale``. A claim of symmetry is checked too.

    Returns
    -------
    float
        The largest error, relative to the largest entry of the gradient.

    Raises
    ------
    ValueError
        If that passes ``tolerance``. The message names the coordinate and both values.
    """
    rows, rng = checks.samples(sample)[0], generator(seed, "gradient check")
    dim = loss._dimension(rows)
    w = checks.positive("scale", scale) * rng.normal(size=(_TRIALS, dim))
    pairs = np.array([rng.choice(len(rows), 2, replace=False) for _ in w])
    z, z2 = rows[pairs.T]
    values, claimed = loss.values(w, z, z2), loss.gradients(w, z, z2)
    if not np.isfinite(values).all() or not np.isfinite(claimed).all():
        raise ValueError("the loss or its gradient is NaN or infinite at a random point")
    if loss.symmetric and not np.allclose(values, loss.values(w, z2, z)):
        raise ValueError("the loss is marked symmetric, but swapping z and z2 changes its value")
    step = 1e-6 * scale
    rises = [loss.values(w + e, z, z2) - loss.values(w - e, z, z2) for e in step * np.eye(dim)]
    numeric = np.array(rises).T / (2 * step)
    errors = abs(claimed - numeric) / (max(abs(numeric).max(), abs(claimed).max()) or 1)
    trial, k = np.unravel_index(errors.argmax(), errors.shape)
    if not errors[trial, k] <= tolerance:
        raise ValueError(
            f"the gradient disagrees with the value: in coordinate {k}, on rows "
            f"{pairs[trial, 0]} and {pairs[trial, 1]}, it is {claimed[trial, k]:.6g} where finite "
            f"differences give {numeric[trial, k]:.6g}"
        )
    return float(errors.max())
