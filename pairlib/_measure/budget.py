"""The statistical error of a fit, and the number of sampled pairs that it is worth."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pairlib._base import checks, threads
from pairlib._base.checks import Array, Indices
from pairlib._base.compiling import allocation_free, kernel, pointer
from pairlib._base.limits import check_memory, check_work
from pairlib._base.seeds import Seed, generator
from pairlib._loss import Loss
from pairlib._risk.empirical import objective
from pairlib._solvers.erm import erm

_FLAT = 1e-5  # Of a Hessian scaled to a unit diagonal, so that the features' units do not matter.


@dataclass(frozen=True, eq=False)
class PairBudget:
    """What ``pair_budget`` estimates. The figures are NaN if no direction curves upwards.

    Attributes
    ----------
    excess_risk
        The statistical error: the mean excess risk of ERM at this n, tr(H⁻¹V)/2.
    pairs
        B*. Averaged SGD on B uniform pairs has about 1 + B*/B times that excess risk. If only
        pairs with different labels are drawn, multiply B* by their share of all pairs.
    covariance
        V, the covariance of ∇F_S(w) over samples. It is unbiased at a fixed w.
    directions
        How many directions of the Hessian H curve upwards. Only those count in the figures.
    caveats
        A sentence for each condition of the law that was seen to fail.
    """

    excess_risk: float
    pairs: float
    covariance: Array
    directions: int
    caveats: tuple[str, ...]


def pair_budget(
    loss: Loss,
    sample: ArrayLike,
    w: ArrayLike | None = None,
    *,
    pilot: int = 200_000,
    seed: Seed = 0,
) -> PairBudget:
    """Estimate the excess risk of ERM from one sample, and how many sampled pairs are enough.

    The law is asymptotic: it needs independent rows, many more than w has entries, and a loss
    that is twice differentiable. Memory is linear in n.

    Parameters
    ----------
    loss, sample
        The pairwise loss, and one sample (n, width) with n ≥ 4.
    w
        A minimiser of the empirical risk. By default ``erm`` finds one.
    pilot
        With more pairs than this, about so many are used, and at least 4n. Every row takes part
        equally often, so a rare class is never left out.
    seed
        The seed of the pilot, and of ``erm``.
    """
    rows, pilot = checks.finite("sample", sample), checks.integer("pilot", pilot, 1)
    if rows.ndim != 2 or len(rows) < 4:
        raise ValueError(f"sample must have shape (n, width) with n ≥ 4, not {rows.shape}")
    n, dim = len(rows), loss._dimension(rows)
    rows = generator(seed, "pilot").permutation(rows)
    reach = min(n // 2, max(4, math.ceil(pilot / n)))
    risk, exact_work = objective(loss, rows[None])
    pilot_work = 2 * n * reach * (rows.shape[1] + dim + 10.0)
    check_work(dim * (min(exact_work, pilot_work) + n * reach * dim), "This pair budget")
    check_memory(64.0 * dim * (n + dim), "This pair budget")
    point = erm(loss, rows, seed=seed).w if w is None else checks.rows("w", w, 1, dim)[0]
    exact = exact_work <= pilot_work or reach == n // 2

    def gradient(at: Array) -> Array:
        if exact:
            return np.asarray(risk(at[None].copy())[1][0])
        return _ring_mean(loss, at, rows, reach)

    shared, symmetric, single = _covariances(loss, point, rows, reach)
    slope, step = gradient(point), 1e-7 * max(abs(point).max(), 1e-2)
    hessian = np.array([gradient(point + step * unit) - slope for unit in np.eye(dim)]) / step
    if not np.isfinite(hessian + single).all():
        raise FloatingPointError("the gradient of the loss is not finite at w")
    inverse, directions, caveats = _curved_inverse((hessian + hessian.T) / 2)
    weight = 2 / (n * (n - 1))
    # The shared part is a variance, but its unbiased estimate can dip below zero.
    first, second, s = (float(np.vdot(inverse, part)) for part in (shared, symmetric, single))
    v, s = max(weight * (2 * (n - 2) * max(first, 0) + second), 0.0), max(s, 0.0)
    if slope @ inverse @ slope > v + (0 if exact else 10 * s / (n * reach)) + 1e-12:
        caveats.append("The fit is further from its minimum than the statistical error.")
    if _kinked(gradient, point, hessian):
        caveats.append("The risk is not twice differentiable here, so the law does not apply.")
    figures = (v / 2, s / v if v else math.inf if s else 0.0) if directions else (math.nan,) * 2
    covariance = weight * (2 * (n - 2) * shared + symmetric)
    return PairBudget(figures[0], figures[1], covariance, directions, tuple(caveats))


def _rings(loss: Loss, w: Array, rows: Array, reach: int) -> Iterator[tuple[Indices, Array, Array]]:
    """Seat the rows in a ring. For each gap, yield the partners and the gradients both ways."""
    n, gradient = len(rows), pointer(loss.gradient, "gradient")
    for gap in range(1, reach + 1):
        first = np.arange(gap if 2 * gap == n else n)  # Opposite rows would meet twice.
        second = (first + gap) % n
        forth = _pair_gradients(gradient, loss._params, w, rows, first, second)
        if loss.symmetric:
            yield second, forth, forth
        else:
            yield second, forth, _pair_gradients(gradient, loss._params, w, rows, second, first)


def _ring_mean(loss: Loss, w: Array, rows: Array, reach: int) -> Array:
    """The mean of the gradients that ``_rings`` yields, for reach < n/2, without storing them."""
    n, gradient = len(rows), pointer(loss.gradient, "gradient")
    forth = np.arange(1, reach + 1)
    gaps = forth if loss.symmetric else np.concatenate([forth, n - forth])

    def add(block: slice) -> Array:
        out, total = np.zeros((2, len(w)))
        _add_ring(gradient, loss._params, w, rows, block.start, block.stop, gaps, out, total)
        return np.asarray(total)

    blocks = threads.pieces(n, len(gaps) * (rows.shape[1] + len(w) + 10.0))
    return np.asarray(np.sum(list(threads.each(add, blocks)), axis=0) / (n * len(gaps)))


def _covariances(loss: Loss, w: Array, rows: Array, reach: int) -> tuple[Array, Array, Array]:
    """Estimate, without bias, the covariances of g₁, of the symmetrised gradient and of ∇f.

    Each is a mean product of two pairs' gradients, less that of pairs with no row in common.
    """
    n, count = len(rows), 0
    row_sums, (same, ordered) = np.zeros((n, len(w))), np.zeros((2, len(w), len(w)))
    for partners, forth, back in _rings(loss, w, rows, reach):
        g, odd = (forth + back) / 2, (forth - back) / 2
        row_sums[: len(g)] += g
        row_sums[partners] += g
        same += g.T @ g
        ordered += 0 if loss.symmetric else odd.T @ odd
        count += len(g)
    total, touching = row_sums.sum(axis=0) / 2, row_sums.T @ row_sums - 2 * same
    touches = 2 * count * (2 * count / n - 1)
    apart = (np.outer(total, total) - touching - same) / (count * (count - 1) - touches)
    return touching / touches - apart, same / count - apart, (same + ordered) / count - apart


def _curved_inverse(hessian: Array) -> tuple[Array, int, list[str]]:
    """Invert the Hessian on its directions of positive curvature, and say what was left out."""
    diagonal = abs(hessian.diagonal())
    scale = np.sqrt(np.maximum(diagonal, 1e-16 * diagonal.max() or 1))
    curvatures, vectors = np.linalg.eigh(hessian / np.outer(scale, scale))
    up, down = curvatures > _FLAT, curvatures < -_FLAT
    kept, caveats = vectors[:, up] / scale[:, None], []
    if not up.all():
        caveats.append(
            f"The Hessian is {'not positive' if down.any() else 'singular'}: of {len(up)} "
            f"directions, {(~up & ~down).sum()} flat and {down.sum()} curving downwards. The "
            f"figures count only the other {up.sum()}."
        )
    return kept / curvatures[up] @ kept.T, int(up.sum()), caveats


def _kinked(gradient: Callable[[Array], Array], w: Array, hessian: Array) -> bool:
    """Whether the curvature along w changes with the step, as a hinge's does."""
    wide, narrow = (gradient(1.02 * w) - gradient(0.98 * w)) @ w / 0.04, w @ hessian @ w
    return bool(abs(wide - narrow) > 0.25 * max(abs(wide), abs(narrow)) + 1e-12)


@kernel
def _pair_gradients(
    gradient: Any, params: Array, w: Array, rows: Array, first: Indices, second: Indices
) -> Array:
    out = np.zeros((len(first), len(w)))
    for pair in range(len(first)):
        gradient(w, rows[first[pair]], rows[second[pair]], params, out[pair])
    return out


@allocation_free
def _add_ring(
    gradient: Any, params: Array, w: Array, rows: Array, first: int, stop: int, gaps: Indices,
    out: Array, total: Array,
) -> None:  # fmt: skip
    for i in range(first, stop):
        for gap in gaps:
            gradient(w, rows[i], rows[(i + gap) % len(rows)], params, out)
            for k in range(len(out)):
                total[k] += out[k]
                out[k] = 0.0
