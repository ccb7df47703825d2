"""A measured curve with its uncertainty."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from pairlib._base import checks
from pairlib._base.checks import Array, Indices
from pairlib._base.seeds import generator
from pairlib._measure.verdicts import bands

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
        The axis, increasing towards the limit that a rate is about. A rate needs it positive.
    values, low, high
        The estimate, and a 99% band that covers all the points at once. An end is infinite where
        the runs are too few to limit it.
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
    _runs: int  # The fewest repetitions at a point, or 0 if there is no sampling error.
    _lacks: str = ""  # Why a band is unbounded, and what would bound it.

    @classmethod
    def exact(cls, x: ArrayLike, values: ArrayLike, axis: str = "", quantity: str = "") -> "Curve":
        """Return a curve with no sampling error, from a closed form or an enumeration."""
        grid, y = _grid(x), np.atleast_1d(checks.finite("values", values))
        if y.shape != grid.shape:
            raise ValueError(f"values must have shape {grid.shape}, like x, not {y.shape}")
        return cls(grid, y, y, y, axis, quantity, y[None], 0)

    @classmethod
    def mean(cls, x: ArrayLike, samples: Samples, axis: str = "", quantity: str = "") -> "Curve":
        """Return the mean over the repetitions, with Student's intervals lengthened for skewness.

        The band is unbounded where a few runs carry the mean, or where every run is zero.
        """
        grid, columns = _columns(x, samples)
        found = [bands.of_mean(column, _tail(grid)) for column in columns]
        return cls._banded(grid, found, (axis, quantity), _resample(columns))

    @classmethod
    def frequency(
        cls, x: ArrayLike, events: Samples, axis: str = "", quantity: str = ""
    ) -> "Curve":
        """Return the share of repetitions that had the event, with Clopper-Pearson intervals."""
        grid, columns = _columns(x, events)
        if not all(np.isin(column, (0, 1)).all() for column in columns):
            raise ValueError("events must be true or false")
        found = [bands.of_frequency(column, _tail(grid)) for column in columns]
        return cls._banded(grid, found, (axis, quantity), _resample(columns))

    @classmethod
    def quantile(
        cls, x: ArrayLike, samples: Samples, level: ArrayLike, axis: str = "", quantity: str = ""
    ) -> "Curve":
        """Return the quantile at ``level``, which may vary with x, between two order statistics.

        With too few repetitions for so far a quantile, the band is unbounded on that side.
        """
        grid, columns = _columns(x, samples)
        levels = np.broadcast_to(checks.finite("level", level), grid.shape)
        if ((levels <= 0) | (levels >= 1)).any():
            raise ValueError(f"level must lie strictly between 0 and 1, not {level!r}")
        orders = [column.argsort() for column in columns]
        # Resample the share of repetitions below the quantile, and map it back (Woodruff).
        below = [o.argsort() < q * len(o) for o, q in zip(orders, levels, strict=True)]
        shares, runs = _resample([flags.astype(float) for flags in below])
        found, resampled = [], []
        for point, (column, q) in enumerate(zip(columns, levels, strict=True)):
            count, ordered = len(column), column[orders[point]]
            found.append(bands.of_quantile(ordered, float(q), _tail(grid)))
            shifted = q + below[point].mean() - shares[:, point]
            resampled.append(np.interp(shifted * (count - 1), np.arange(count), ordered))
        return cls._banded(grid, found, (axis, quantity), (np.array(resampled).T, runs))

    @classmethod
    def _banded(
        cls,
        x: Array,
        found: list[bands.Band],
        labels: tuple[str, str],
        resamples: tuple[Array, int],
    ) -> "Curve":
        values, low, high = np.array([(band.value, band.low, band.high) for band in found]).T
        lacks = next((band.lacks for band in reversed(found) if band.lacks), "")
        return cls(x, values, low, high, *labels, *resamples, lacks)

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
            self,
            values=self.values * by,
            low=self.low * by,
            high=self.high * by,
            quantity=quantity or self.quantity,
            _resampled=self._resampled * by,
        )

    def __abs__(self) -> "Curve":
        low = np.maximum(np.maximum(self.low, -self.high), 0)
        high = np.maximum(-self.low, self.high)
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

        There is none for a single point, or where the axis or a value in that range is not
        positive. Where the band in that range is unbounded, so is the interval.
        """
        if self.x[0] <= 0:
            return None
        used = self._far_end(checks.number("fit", fit, 0, 1))
        if len(used) < 2 or not len(self._resampled) or (self.values[used] <= 0).any():
            return None
        slope, margin = self._log_sum(self._slope_weights(used))
        return slope, slope - margin, slope + margin

    def _slope_weights(self, used: Indices) -> Array:
        """Return the weights of the log values in the least-squares slope through some points."""
        centred = np.log(self.x[used]) - np.log(self.x[used]).mean()
        weights = np.zeros(len(self.x))
        weights[used] = centred / (centred @ centred)
        return weights

    def _log_sum(self, weights: Array) -> tuple[float, float]:
        """Return a weighted sum of the log values, and the half-width of its 99% interval."""
        used = np.flatnonzero(weights)
        values = self.values[used]
        if (values <= 0).any():
            return np.nan, np.inf
        total = float(np.log(values) @ weights[used])
        if not np.isfinite(self.high[used]).all():
            return total, np.inf
        # A resample that is not positive has no logarithm: the floor makes the interval wide.
        resampled = np.log(np.maximum(self._resampled[:, used], 1e-6 * values)) @ weights[used]
        groups = min(self._runs or _GROUPS, _GROUPS)
        spread = resampled.std() * np.sqrt(groups / (groups - 1))
        return total, float(stdtrit(groups - 1, 1 - MISS / 2) * spread)


def _tail(grid: Array) -> float:
    """The chance allowed beyond each end of the band at each point."""
    return MISS / (2 * len(grid))


def _grid(x: ArrayLike) -> Array:
    grid = np.atleast_1d(checks.finite("x", x))
    if grid.ndim != 1 or not grid.size or (np.diff(grid) <= 0).any():
        raise ValueError(f"x must be increasing, not {x!r}")
    return grid


def _columns(x: ArrayLike, samples: Samples) -> tuple[Array, list[Array]]:
    grid = _grid(x)
    given = np.atleast_2d(samples.T) if isinstance(samples, np.ndarray) else samples
    columns = [checks.finite("samples", column) for column in given]
    # A run with one checkpoint has the shape (repetitions, 1).
    columns = [column[:, 0] if column.shape[1:] == (1,) else column for column in columns]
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
    """Return the resampled means (resamples, points) and the fewest repetitions at a point."""
    runs = min(map(len, columns))
    groups = min(_GROUPS, runs)
    members = [np.arange(len(column)) % groups for column in columns]
    sums = np.array([np.bincount(*pair) for pair in zip(members, columns, strict=True)]).T
    sizes = np.array([np.bincount(member) for member in members], dtype=float).T
    counts = _resampling_counts(groups)
    return counts @ sums / (counts @ sizes), runs
