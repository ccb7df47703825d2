"""What the theorems talk about, measured on a data set: the noise, the stability and the gap."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pairlib import schedules
from pairlib._base.checks import Array
from pairlib._loss import Loss
from pairlib._measure.stability import stability
from pairlib._measure.tails import gradient_noise, tail_scale
from pairlib._solvers.run import log_grid
from pairlib._solvers.sgd import sgd
from pairlib._verdicts.curve import Curve
from pairlib._verdicts.judge import judge, record
from pairlib.bounds._claim import Claim
from pairlib.bounds.heavy_tails import corollary_4_3, theorem_4_2, theorem_4_4
from pairlib.problems._problem import Problem
from pairlib.report._figures import draw, figure
from pairlib.report._markdown import number, say, show, table

_SHARED: Any = {"assumes": "Lipschitz, smooth", "algorithm": "SGD", "status": "holds"}
_THEOREM = Claim("Theorem 4.2", r"stability $T^{\beta\eta_1}\log T/n$", **_SHARED)
_COROLLARY = Claim("Corollary 4.3", r"gap $T^{\beta\eta_1}\log T/n$", **_SHARED)
_WITHOUT_L = Claim(
    "Theorem 4.4", r"stability $T^{1/2}\log^{3/2}T/n$", assumes="smooth, sub-Weibull",
    algorithm="SGD", status="holds after a fix",
)  # fmt: skip


def noise(loss: Loss, population: Array, points: Mapping[str, ArrayLike], seed: int) -> None:
    caption, rows = "Noise of 20,000 pairs. A heavier tail reaches farther to the right.", []
    with figure(caption) as (ax,):
        for name, w in points.items():
            norms = gradient_noise(loss, population, w, pairs=20_000, seed=seed)
            rms = float(np.sqrt(np.mean(norms**2)))
            sizes = np.sort(norms)[::-1] / (rms or 1)
            ax.semilogy(sizes, np.arange(1, len(sizes) + 1) / len(sizes), label=name)
            rows.append({"Noise": name, "σ": rms, "Largest/σ": sizes[0]})
            rows[-1] |= {f"K/σ at θ = {t}": tail_scale(sizes, t) for t in (0.5, 1, 2)}
        ax.set(xlabel="noise over its root mean square σ", ylabel="share of pairs above")
    table(rows)
    about = f"its sub-Gaussian scale K over σ, {name}"
    show(record("tail", "Gradient noise", float(tail_scale(sizes, 0.5)), about=about))


def generalisation(
    problem: Problem, ns: list[int], steps: int, step_size: float, repetitions: int,
    start: ArrayLike | None, expect: str | None, seed: int,
) -> None:  # fmt: skip
    known, ns, T = problem.constants, sorted(set(ns)), log_grid(10, steps, 6)
    n, rules = ns[len(ns) // 2], [("working steps", step_size, 0.5)]
    if known.smoothness > 0:
        rules.append(("the theorem's steps", 0.5 / known.smoothness, 1))
    initial = known.initial_risk if start is None else float(problem.risk(np.asarray(start)))
    shared: Any = {"seed": seed, "start": start}
    count: Any = {"repetitions": repetitions}
    curves, rows = {}, []
    for name, first, decay in rules:
        schedule = schedules.polynomial(first, decay)
        runs = {k: stability(problem, k, schedule, T - 1, **shared, **count) for k in ns}
        last_gaps = [runs[k].gap[:, -1] for k in ns]
        curves[name] = (
            Curve.mean(T, runs[n].distance, "steps $T$", r"stability $\epsilon$"),
            abs(Curve.mean(T, runs[n].gap, "steps $T$", "size of the gap")),
            abs(Curve.mean(ns, last_gaps, "sample size $n$", "size of the gap")),
        )
        samples = problem.sample(n, 10, seed)
        risk = problem.risk(sgd(problem.loss, samples, schedule, steps - 1, **shared).last)
        epsilon, gap, travelled = (
            part[:, -1].mean() for part in (runs[n].distance, runs[n].gap, runs[n].travelled)
        )
        rows.append({"Run": name, "η₁": first, "First risk": initial, "Last risk": risk.mean()})
        rows[-1] |= {"Travelled": travelled, "ε": epsilon, "Gap": gap}

    theorem, formula = (_THEOREM, theorem_4_2) if known.lipschitz > 0 else (_WITHOUT_L, theorem_4_4)
    plans = (
        ("stability", theorem, formula(known, n=n, steps=T, step_size=first)),
        ("gap_steps", _COROLLARY, corollary_4_3(known, n=n, steps=T, step_size=first)),
        ("gap_n", _COROLLARY, corollary_4_3(known, n=ns, steps=steps, step_size=first)),
    )
    findings = [
        judge(key, claim, c, bound, about=f"{c.quantity} against {c.axis}, on {problem.name}")
        for (key, claim, bound), c in zip(plans, curves[name], strict=True)
    ]
    caption = f"Curves against $T$ have $n$ = {n:,}; those against $n$ have $T$ = {steps:,}."
    caption += " A bound covers the theorem's steps only."
    with figure(caption, 3) as axes:
        for ax, finding, working in zip(axes, findings, curves["working steps"], strict=True):
            draw(ax, finding, name)
            if len(rules) > 1:
                draw(ax, working, "working steps")
    for finding in findings:
        show(finding, expect="out_of_scope" if expect and finding.broken else expect)
    if len(rules) > 1:
        about, working = f"on {problem.name}, with working steps", curves["working steps"][2]
        show(record("working_gap", "Gap against n", working, about=about))
    say(f"At $n$ = {n:,} and $T$ = {steps:,}, with the last risk averaged over ten runs:")
    table(rows)
    trivial = {"twice the distance travelled": 2 * travelled, "the first risk": initial}
    for (_, claim, bound), (what, size) in zip(plans, trivial.items(), strict=False):
        if not bound.broken:
            allowed = float(bound.values[-1])
            say(
                f"{claim.statement} allows {number(allowed, 2)}. That is "
                f"{'**vacuous**, being above' if allowed >= size else 'below'} {what}; the "
                f"two are equal near $n$ = {number(n * allowed / (size or np.nan), 2)}."
            )
