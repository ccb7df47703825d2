"""A measured curve with its uncertainty."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, stdtrit

from pairlib._base import checks
from pairlib._base.checks import Array, Indices
from pairlib._base.seeds import generator

Samples: TypeAlias = Array | Sequence[ArrayLike]

MISS = 0.01  # Every interval is a 99% interval.
_RESAMPLES = 1000
# Repetitions are resampled in this many groups, so a million cost no more than a thousand.
_GROUPS = 400


@dataclass(frozen=True, eq=False)
class Curve:
    """A quantity measured along an axis. Make one with a class method below.

    Their ``samples`` are an array (repetitions, points), or a list with the repetitions at each
    point. Whole repetitions are resampled, so the checkpoints of one run may be correlated.

    Attributes
    ----------
    x
        The axis: positive, and increasing towards the limit that a rate is about.
    values, low, high
        The estimate, and a 99% band that covers all the points at once.
    axis, quantity
        The labels of x and of the values. They may hold TeX between dollar signs.
    """

    x: Array
    values: Array
    low: Array
    high: Array
    axis: str
    quantity: str
    _resampled: Array
    _groups: int

    @classmethod
    def exact(cls, x: ArrayLike, values: ArrayLike, axis: str = "", quantity: str = "") -> "Curve":
        """A curve with no sampling error, from a closed form or an enumeration."""
        grid, y = _grid(x), np.atleast_1d(checks.finite("values", values))
        if y.shape != grid.shape:
            raise ValueError(f"values must have shape {grid.shape}, like x, not {y.shape}")
        return cls(grid, y, y, y, axis, quantity, y[None], _GROUPS)

    @classmethod
    def mean(cls, x: ArrayLike, samples: Samples, axis: str = "", quantity: str = "") -> "Curve":
        """The mean over the repetitions, with Student's intervals."""
        grid, columns = _columns(x, samples)
        values = np.array([column.mean() for column in columns])
        counts = np.array([len(column) for column in columns])
        errors = np.array([column.std(ddof=1) for column in columns]) / np.sqrt(counts)
        margin = stdtrit(counts - 1, 1 - MISS / (2 * len(grid))) * errors
        return cls(
            grid, values, values - margin, values + margin, axis, quantity, *_resample(columns)
        )

    @classmethod
    def frequency(
        cls, x: ArrayLike, events: Samples, axis: str = "", quantity: str = ""
    ) -> "Curve":
        """The share of repetitions in which an event happened, with Clopper-Pearson intervals."""
        grid, columns = _columns(x, events)
        if not all(np.isin(column, (0, 1)).all() for column in columns):
            raise ValueError("events must be true or false")
        hits, counts = np.array([(column.sum(), len(column)) for column in columns]).T
        tail = MISS / (2 * len(grid))
        low = np.where(hits > 0, betaincinv(hits, counts - hits + 1, tail), 0.0)
        high = np.where(hits < counts, betaincinv(hits + 1, counts - hits, 1 - tail), 1.0)
        return cls(grid, hits / counts, low, high, axis, quantity, *_resample(columns))

    @classmethod
    def quantile(
        cls, x: ArrayLike, samples: Samples, level: ArrayLike, axis: str = "", quantity: str = ""
    ) -> "Curve":
        """The quantile at ``level``, which may vary with x, between two order statistics.

        With too few repetitions for so far a quantile, the band is unbounded on that side.
        """
        from scipy.stats import binom  # Too slow to import with the package.

        grid, columns = _columns(x, samples)
        levels = np.broadcast_to(checks.finite("level", level), grid.shape)
        if ((levels <= 0) | (levels >= 1)).any():
            raise ValueError(f"level must lie strictly between 0 and 1, not {level!r}")
        orders = [column.argsort() for column in columns]
        # Resample the share of repetitions below the quantile, and map it back (Woodruff).
        below = [o.argsort() < q * len(o) for o, q in zip(orders, levels, strict=True)]
        shares, groups = _resample([flags.astype(float) for flags in below])
        tail, found, resampled = MISS / (2 * len(grid)), [], []
        for point, (column, q) in enumerate(zip(columns, levels, strict=True)):
            count, ordered = len(column), column[orders[point]]
            ranks = binom.ppf([tail, 1 - tail], count, q).astype(int) + [0, 1]
            found.append([np.quantile(ordered, q), *np.r_[-np.inf, ordered, np.inf][ranks]])
            shifted = q + below[point].mean() - shares[:, point]
            resampled.append(np.interp(shifted * (count - 1), np.arange(count), ordered))
        values, low, high = np.array(found).T
        return cls(grid, values, low, high, axis, quantity, np.array(resampled).T, groups)

    @classmethod
    def _stored(cls, points: Mapping[str, ArrayLike], axis: str, quantity: str) -> "Curve":
        """A curve from ``results.json``. Its runs are gone, so it has no slope of its own."""
        x, values, low, high = (np.array(points[k], float) for k in ("x", "value", "low", "high"))
        low, high = np.where(np.isnan(low), -np.inf, low), np.where(np.isnan(high), np.inf, high)
        return cls(x, values, low, high, axis, quantity, np.empty((0, len(x))), 0)

    def scaled(self, factor: ArrayLike, quantity: str | None = None) -> "Curve":
        """Return the curve times a positive factor, which may vary with x."""
        by = checks.finite("factor", factor)
        if (by <= 0).any():
            raise ValueError("factor must be positive")
        return replace(
            self, values=self.values * by, low=self.low * by, high=self.high * by,
            quantity=quantity or self.quantity, _resampled=self._resampled * by,
        )  # fmt: skip

    def __abs__(self) -> "Curve":
        low, high = (
            np.maximum(np.maximum(self.low, -self.high), 0),
            np.maximum(-self.low, self.high),
        )
        return replace(
            self, values=abs(self.values), low=low, high=high, _resampled=abs(self._resampled)
        )

    def _far_end(self, fit: float) -> Indices:
        """Return the indices of the points in the last ``fit`` of the log axis: two or more."""
        logs = np.log(self.x)
        first = np.searchsorted(logs, logs[-1] - fit * (logs[-1] - logs[0]) - 1e-9)
        return np.arange(max(min(first, len(logs) - 2), 0), len(logs))

    def slope(self, fit: float = 0.5) -> tuple[float, float, float] | None:
        """Return the log-log slope over the last ``fit`` of the axis, and its 99% interval.

        There is none for a single point, or where a value in that range is not positive.
        """
        used = self._far_end(checks.number("fit", fit, 0, 1))
        if len(used) < 2 or not self._groups or (self.values[used] <= 0).any():
            return None
        centred = np.log(self.x[used]) - np.log(self.x[used]).mean()
        weights = centred / (centred @ centred)
        # A resample that is not positive has no logarithm: the floor makes the interval wide.
        resampled = np.maximum(self._resampled[:, used], 1e-6 * self.values[used])
        spread = (np.log(resampled) @ weights).std() * np.sqrt(self._groups / (self._groups - 1))
        slope = float(np.log(self.values[used]) @ weights)
        margin = float(stdtrit(self._groups - 1, 1 - MISS / 2) * spread)
        return slope, slope - margin, slope + margin


def _grid(x: ArrayLike) -> Array:
    grid = np.atleast_1d(checks.finite("x", x))
    if grid.ndim != 1 or not grid.size or grid[0] <= 0 or (np.diff(grid) <= 0).any():
        raise ValueError(f"x must be positive and increasing, not {x!r}")
    return grid


def _columns(x: ArrayLike, samples: Samples) -> tuple[Array, list[Array]]:
    grid = _grid(x)
    given = np.atleast_2d(samples.T) if isinstance(samples, np.ndarray) else samples
    columns = [checks.finite("samples", column) for column in given]
    if len(columns) != len(grid) or any(c.ndim != 1 or len(c) < 2 for c in columns):
        raise ValueError(
            f"samples must be an array (repetitions, {len(grid)}) or a list of {len(grid)} "
            "vectors, with at least two repetitions"
        )
    return grid, columns


@cache
def _resampling_counts(groups: int) -> Array:
    """Return how often each group enters each resample. Fixed, so a curve has one interval."""
    counts = generator(0, "resampling").multinomial(groups, [1 / groups] * groups, _RESAMPLES)
    return counts.astype(float)


def _resample(columns: list[Array]) -> tuple[Array, int]:
    """Return the resampled means (resamples, points) and the number of groups behind them."""
    groups = min(_GROUPS, *map(len, columns))
    counts, means = _resampling_counts(groups), []
    for column in columns:
        group = np.arange(len(column)) % groups
        means.append(counts @ np.bincount(group, column) / (counts @ np.bincount(group)))
    return np.array(means).T, groups
