"""Ways to spoil a chapter's experiment behind its back. Each lasts as long as the process."""

import dataclasses
import functools
import inspect
import sys

import numpy as np

import pairlib as pl


def frozen():
    """Every solver, and every closed-form ERM, stays at its start."""
    for name in ("sgd", "gd", "stability"):
        _everywhere(getattr(pl, name), _without_steps(getattr(pl, name)))
    erm = pl.erm

    @functools.wraps(erm)
    def idle_erm(*arguments, **options):
        found, start = erm(*arguments, **options), options.get("start")
        return dataclasses.replace(found, w=0 * found.w + (0 if start is None else start))

    def idle_minimiser(problem):
        if problem.empirical_minimiser:
            return {"empirical_minimiser": lambda rows: np.zeros((*rows.shape[:-2], problem.dim))}
        return {}

    _everywhere(erm, idle_erm)
    _in_every_problem(idle_minimiser)


def noiseless():
    """Every row of every sample is 0, where the book's laws of noise are centred."""

    def quiet_draw(problem):
        return {"draw": lambda rng, shape: np.zeros((*shape, problem.width))}

    _in_every_problem(quiet_draw)


def _without_steps(solver):
    @functools.wraps(solver)
    def idle(*arguments, **options):
        bound = inspect.signature(solver).bind(*arguments, **options)
        # A tracked mean is weighted by the steps, so there they must not be exactly zero.
        is_tracked = bound.arguments.get("track") is not None
        bound.arguments["schedule"] = pl.schedules.constant(1e-200) if is_tracked else np.zeros_like
        return solver(*bound.args, **bound.kwargs)

    return idle


def _everywhere(function, replacement):
    for name, module in list(sys.modules.items()):
        if name.startswith("pairlib") and vars(module).get(function.__name__) is function:
            setattr(module, function.__name__, replacement)


def _in_every_problem(changes):
    made = pl.Problem.__post_init__

    def spoilt(problem):
        made(problem)
        vars(problem).update(changes(problem))

    pl.Problem.__post_init__ = spoilt
