"""Measure a quantity along one setting, and judge it there."""

import copy
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pairlib._base import checks
from pairlib._base.checks import Array
from pairlib._measure.verdicts.curve import Curve, Samples
from pairlib._measure.verdicts.finding import Finding
from pairlib._measure.verdicts.judge import judge, predict, record
from pairlib.bounds._bound import Bound
from pairlib.bounds._claim import Claim

Function: TypeAlias = Callable[..., Any]
Runs: TypeAlias = Samples | Function

_LABELS = {
    "n": "sample size $n$",
    "steps": "steps $T$",
    "tail": r"tail $\theta$",
    "batch_size": "batch size $b$",
    "dim": "dimension $d$",
    "step_size": r"first step $\eta_1$",
    "delta": r"$1/\delta$",
}


class Axis:
    """The setting that an experiment varies: ``Axis(n=[25, 50, 100])``.

    Its methods take what was measured: a list with the repetitions at each point, or one array
    (repetitions, points) for the checkpoints of one run. An axis of ``delta`` is drawn as 1/δ, so
    its values must fall.

    They also take a function, which is called at each point with the settings that its arguments
    name, as in ``Axis(n=ns, steps=20)``. The first list or array is the axis, and any later one
    moves with it. An argument ``constants`` gets those of the setting ``problem``. What
    ``functools.partial`` has fixed stays fixed, and a setting that looks misspelt is refused.

    Parameters
    ----------
    label
        The axis in words. The usual settings have theirs already.

    Attributes
    ----------
    x, label
        The points of the axis, and its label.
    """

    def __init__(self, label: str | None = None, /, **settings: Any) -> None:
        varied = {name: values for name, values in settings.items() if _varies(values)}
        if not varied:
            raise ValueError(f"an axis needs a list of values for one of {list(settings)}")
        name, values = next(iter(varied.items()))
        if uneven := [other for other in varied if len(varied[other]) != len(values)]:
            raise ValueError(f"{uneven[0]} must have as many values as {name}")
        self.x: Array = checks.finite(name, values) ** (-1 if name == "delta" else 1)
        self.label = label or _LABELS.get(name, name.replace("_", " "))
        self._cases = [
            settings | {other: varied[other][point] for other in varied}
            for point in range(len(values))
        ]
        self._at_once = False
        # For each thing that was computed, the settings that it came from.
        self._sources = {"the axis itself": {name}}

    @classmethod
    def at_once(cls, label: str | None = None, /, **settings: Any) -> "Axis":
        """Return an axis whose functions are called once, with all its values as an array."""
        axis = cls(label, **settings)
        axis._cases = [{name: np.asarray(v) if _varies(v) else v for name, v in settings.items()}]
        axis._at_once = True
        return axis

    def having(self, **settings: Any) -> "Axis":
        """Return this axis with further settings, or with other values for some.

        A function is called now, once at each point, and its result is the setting. A setting
        cannot change unless all that was computed from it is given again, after it.
        """
        axis = copy.copy(self)
        for place, (name, given) in enumerate(settings.items()):
            for result, sources in axis._sources.items():
                if name in sources and result not in list(settings)[place:]:
                    raise ValueError(f"{result} comes from {name}: make a new Axis to change it")
            values = axis.each(given) if callable(given) else [given] * len(axis._cases)
            sources = set(_arguments(given, axis._cases[0])) if callable(given) else set()
            axis._sources = axis._sources | {name: sources}
            axis._cases = [case | {name: v} for case, v in zip(axis._cases, values, strict=True)]
        return axis

    def __getitem__(self, name: str) -> Any:
        """Return a setting's value at the last point."""
        return self._cases[-1][name]

    def each(self, function: Function) -> list[Any]:
        """Return the function's result at each point."""
        return [function(**_arguments(function, case)) for case in self._cases]

    def bound(self, function: Function) -> Bound:
        """Return the ``Bound`` that the function gives, along the whole axis."""
        return Bound.along(self.each(function))

    def mean(self, measure: Runs, quantity: str, *, frozen: Any = None) -> "Measurement":
        """Return the mean over the repetitions. ``frozen`` is as in ``judge``."""
        curve = Curve.mean(self.x, self._samples(measure), self.label, quantity)
        return Measurement(self, curve, frozen)

    def quantile(
        self, measure: Runs, level: ArrayLike, quantity: str, *, frozen: Any = None
    ) -> "Measurement":
        """Return the quantile at ``level``, which may vary along the axis."""
        samples = self._samples(measure)
        if isinstance(samples, np.ndarray) and samples.ndim == np.ndim(level) == 1:
            samples = [samples] * len(self.x)  # The same runs serve every level.
        curve = Curve.quantile(self.x, samples, level, self.label, quantity)
        return Measurement(self, curve, frozen)

    def frequency(self, happened: Runs, quantity: str, *, frozen: Any = None) -> "Measurement":
        """Return the share of the repetitions in which something happened."""
        curve = Curve.frequency(self.x, self._samples(happened), self.label, quantity)
        return Measurement(self, curve, frozen)

    def exact(
        self, value: ArrayLike | Function, quantity: str, *, frozen: Any = None
    ) -> "Measurement":
        """Return a measurement that has no sampling error, from its value at each point."""
        curve = Curve.exact(self.x, self._resolved(value), self.label, quantity)
        return Measurement(self, curve, frozen)

    def _resolved(self, given: Any) -> Any:
        """Return numbers, a Curve or a Bound for what stands along this axis, in any form."""
        if isinstance(given, Measurement):
            return given.curve
        parts = self.each(given) if callable(given) else given
        if not isinstance(parts, list):
            return parts
        if any(isinstance(part, Bound) for part in parts):
            return Bound.along(parts)
        return np.concatenate([np.ravel(part) for part in parts])

    def _samples(self, measure: Runs) -> Samples:
        samples = self.each(measure) if callable(measure) else measure
        if callable(measure) and self._at_once:
            samples = np.asarray(samples[0])
        return samples


@dataclass(frozen=True, eq=False)
class Measurement:
    """A curve that remembers its axis. A method of ``Axis`` makes one.

    Its methods are ``pairlib.judge``, ``predict`` and ``record`` on that curve. A bound, a
    prediction, ``frozen`` and ``noiseless`` may also be a list with an entry for each point, a
    function of the settings, or another measurement.

    Attributes
    ----------
    axis, curve
        The settings, and what was measured at them.
    frozen
        What an algorithm that stays at its start would give, if that was said.
    """

    axis: Axis
    curve: Curve
    frozen: Any = None

    def __abs__(self) -> "Measurement":
        return replace(self, curve=abs(self.curve))

    def judge(
        self,
        id: str,
        claim: Claim,
        bound: "Bound | Sequence[Bound] | Function | Curve | Measurement",
        **options: Any,
    ) -> Finding:
        """Return the finding against an upper bound."""
        return judge(id, claim, self.curve, self.axis._resolved(bound), **self._knocked(options))

    def predict(self, id: str, claim: Claim, predicted: Any, **options: Any) -> Finding:
        """Return the finding against predicted values."""
        line = self.axis._resolved(predicted)
        return predict(id, claim, self.curve, line, **self._knocked(options))

    def record(self, id: str, statement: str, **options: Any) -> Finding:
        """Return a finding with no claim attached."""
        return record(id, statement, self.curve, **options)

    def _knocked(self, options: dict[str, Any]) -> dict[str, Any]:
        given = {"frozen": self.frozen} | options
        knockouts = given.keys() & {"frozen", "noiseless"}
        return given | {name: self.axis._resolved(given[name]) for name in knockouts}


def _varies(value: Any) -> bool:
    return isinstance(value, list | range) or (isinstance(value, np.ndarray) and value.ndim == 1)


def _arguments(function: Function, case: dict[str, Any]) -> dict[str, Any]:
    """Pick the settings that the function names, and has not been given already."""
    if "problem" in case:
        case = {"constants": case["problem"].constants} | case
    fixed = function.keywords if isinstance(function, partial) else {}
    parameters = inspect.signature(function).parameters
    offered = {name: value for name, value in case.items() if name not in fixed}
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return offered
    for name in [name for name in parameters if name not in case and name not in fixed]:
        meant = get_close_matches(name, offered.keys() - parameters.keys(), cutoff=0.8)
        if meant or parameters[name].default is inspect.Parameter.empty:
            raise TypeError(
                f"{getattr(function, '__name__', 'the function')} needs {name!r}, but the axis "
                f"has only {', '.join(meant or case)}: give it to Axis under that name"
            )
    return {name: value for name, value in offered.items() if name in parameters}
