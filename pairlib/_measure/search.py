"""A search for counterexamples to a conjecture."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pairlib._base import checks
from pairlib._base.checks import Array
from pairlib._base.seeds import Seed, generator
from pairlib._measure.enumeration import Enumeration
from pairlib._measure.stability import stability
from pairlib._measure.verdicts.curve import Curve
from pairlib.bounds._bound import Bound
from pairlib.losses._loss import Loss
from pairlib.problems._discrete import discrete
from pairlib.schedules import Schedule

_ENUMERATED = {"batch_size", "momentum", "radius", "replaced"}
_MOST_RUNS = 10**5


@dataclass(frozen=True, eq=False)
class Worst:
    """The worst case that ``search`` found, measured again on a fresh seed.

    Attributes
    ----------
    settings
        The value of each range.
    curve, bound
        What the trial returned for them, ready for ``judge``.
    ratio
        The largest measured value over its bound. Above 1, the conjecture may be false.
    """

    settings: dict[str, Any]
    curve: Curve
    bound: Bound | Curve
    ratio: float


def search(
    trial: Callable[..., tuple[Curve, Bound | Curve]],
    *,
    tries: int = 100,
    seed: Seed = 0,
    floor: float = 0.0,
    **ranges: Sequence[Any],
) -> Worst:
    """Return the ``Worst`` settings found: where a quantity is largest beside its supposed bound.

    A quarter of the tries are random, and each of the rest changes the worst so far a little. The
    best of many noisy trials is biased upwards, so the result comes from a seed that none has used.

    Parameters
    ----------
    trial
        ``trial(seed, **settings)`` returns the measured ``Curve``, and an explicit ``Bound`` or
        another ``Curve``. Settings that break a hypothesis of the bound are passed over.
    tries, seed
        How many settings are tried, and the seed of their choice and of the trials' seeds.
    floor
        Added to the bound in a ratio, so that a ratio of two rounding errors cannot win.
    **ranges
        For each setting, a list of choices or a tuple (low, high). The ends may be arrays. Whole
        ends give whole values, and a range whose ends are positive is searched on a log scale.
    """
    rng = generator(seed)
    if not ranges:
        raise ValueError("give a range for each setting to search, such as n=(2, 100)")
    sizes = [_size(name, span) for name, span in ranges.items()]
    count, best, point = sum(sizes), -math.inf, np.zeros(sum(sizes))

    def run(x: Array, role: str) -> tuple[float, Worst]:
        parts = zip(ranges.items(), np.split(x, np.cumsum(sizes)[:-1]), strict=True)
        settings = {name: _setting(span, shares) for (name, span), shares in parts}
        curve, bound = trial((seed, role), **settings)
        if isinstance(bound, Bound) and not bound.is_explicit:
            raise ValueError("no single case can refute an order: give an explicit bound")
        is_broken, highest = getattr(bound, "broken", ()), getattr(bound, "high", bound.values)
        if not is_broken and np.isnan(bound.values).any():
            raise ValueError(f"the bound is NaN at {settings}")
        sure, ratio = _ratio(curve.low, highest + floor), _ratio(curve.values, bound.values + floor)
        return 0 if is_broken else sure, Worst(settings, curve, bound, 0 if is_broken else ratio)

    for attempt in range(checks.integer("tries", tries, 1)):
        x = np.clip(rng.uniform(-0.3, 1.3, count), 0, 1)  # The worst cases often lie at an edge.
        if attempt > tries // 4:
            change = rng.normal(size=count) * 10 ** rng.uniform(-1.5, 0.3)
            x = np.clip(point + change * (rng.random(count) < max(0.35, 1 / count)), 0, 1)
        if (score := run(x, "search")[0]) > best:
            best, point = score, x
    return run(point, "confirmation")[1]


@np.errstate(divide="ignore", invalid="ignore")
def _ratio(measured: Array, bound: Array) -> float:
    return float(np.fmax(measured / np.maximum(bound, 0), 0).max())


def _size(name: str, span: Any) -> int:
    """Return how many numbers choose a value from a range."""
    if isinstance(span, list) and span:
        return 1
    ends = checks.finite(name, span)
    if not isinstance(span, tuple) or len(ends) != 2 or (ends[0] > ends[1]).any():
        raise ValueError(f"{name} must be a list of choices or a tuple (low, high), not {span!r}")
    return int(ends[0].size)


def _setting(span: Sequence[Any], shares: Array) -> Any:
    """Return the value that lies these shares of the way through a range."""
    if isinstance(span, list):
        return span[min(int(shares[0] * len(span)), len(span) - 1)]
    low, high = ends = np.array(span)
    value = low * (high / low) ** shares if (ends > 0).all() else low + (high - low) * shares
    value = np.rint(value).astype(int) if ends.dtype.kind == "i" else value.clip(low, high)
    return value if low.ndim else value.item()


def stability_on(
    loss: Loss,
    atoms: ArrayLike,
    probabilities: ArrayLike | None = None,
    *,
    n: int,
    schedule: Schedule,
    updates: int,
    repetitions: int = 1000,
    seed: Seed = 0,
    **options: Any,
) -> Curve:
    """Return SGD's stability on a finite law, as a curve with one point, at 1.

    It is exact if ``Enumeration`` takes the options and has at most 100,000 runs to make, and is
    otherwise simulated. The arguments are those of ``problems.discrete`` and ``stability``.
    """
    n, draws = checks.integer("n", n, 2), updates * options.get("batch_size", 1)
    size = n * math.log(len(np.asarray(atoms))) + draws * math.log(n * n - n)
    if size <= math.log(_MOST_RUNS) and options.keys() <= _ENUMERATED:
        exact = Enumeration(
            loss, atoms, probabilities, n=n, schedule=schedule, updates=updates, **options
        )
        return Curve.exact(1, exact.stability()[-1], quantity="stability")
    problem = discrete(loss, atoms, probabilities)
    runs = stability(problem, n, schedule, updates, repetitions=repetitions, seed=seed, **options)
    return Curve.mean(1, runs.distance, quantity="stability")
