"""The numbered results of the learning-rates paper, in our statement."""

from dataclasses import replace

from pairlib.bounds._claim import Claim

lemma_10 = Claim(
    "Lemma 10",
    r"deviation $\sqrt{\log(1/\delta)/n}$",
    assumes="Bernstein's condition",
    status="holds",
    chapter="learning_rates/bernstein",
    summary="A mean over all pairs concentrates like a mean of $n/2$ independent terms, and in "
    "general no better.",
)

lemma_12 = replace(
    lemma_10,
    statement="Lemma 12",
    rate=r"deviation $\sqrt{\log(1/\delta)/n}$ in any dimension",
    summary="Bernstein's inequality for pairs holds for vectors too, with no cost in dimension.",
)

theorem_1 = Claim(
    "Theorem 1",
    r"gradient gap changes by $\sqrt{d/n}\,\lVert w - w^*\rVert$",
    assumes="sub-exponential",
    status="holds",
    chapter="learning_rates/theorem_01",
    summary=r"With light tails, the gradient's error changes by at most about $\sqrt{d/n}$ for "
    "each unit of distance from the optimum, and least squares attains that order.",
    uses=("Lemma 10",),
)

theorem_2 = Claim(
    "Theorem 2",
    r"gradient gap $\sqrt{d/n}\,\lVert w - w^*\rVert + \sqrt{V_*/n}$",
    assumes="sub-exponential, Bernstein",
    status="holds",
    chapter="learning_rates/theorem_02",
    summary="With light tails, the gradient's error is at most a floor, set by the noise at the "
    "optimum, plus a part that grows with the distance from it; least squares shows both.",
    uses=("Theorem 1", "Lemma 12"),
)

theorem_3 = Claim(
    "Theorem 3",
    r"$\lVert\nabla F\rVert \le 2\lVert\nabla F_S\rVert + \sqrt{V_*/n}$",
    assumes="sub-exponential, Bernstein, PL",
    status="needs an extra hypothesis",
    chapter="learning_rates/theorem_03",
    summary="Under PL a small empirical gradient means a small true one, if the minimiser is "
    "unique and $n$ is past a multiple of $d$.",
    uses=("Theorem 2",),
)

theorem_4 = Claim(
    "Theorem 4",
    r"gradient norm $\sqrt{d/n}$",
    assumes="sub-exponential, Bernstein",
    algorithm="ERM",
    status="needs an extra hypothesis",
    chapter="learning_rates/theorem_04",
    summary="With light tails, the true gradient at an empirical minimiser has norm at most about "
    r"$\sqrt{d/n}$, if that minimiser is not on the boundary.",
    uses=("Theorem 2",),
)

theorem_5 = Claim(
    "Theorem 5",
    r"excess risk $\log(1/\delta)/n$",
    assumes="sub-exponential, PL",
    algorithm="ERM",
    status="needs an extra hypothesis",
    chapter="learning_rates/theorem_05",
    summary="Under PL with a unique minimiser, ERM has excess risk $1/n$, and $1/n^2$ if the "
    "noise shrinks as $n$ grows.",
    uses=("Theorem 3",),
)

theorem_6 = Claim(
    "Theorem 6",
    r"average squared gradient $\sqrt{d/n}$",
    assumes="smooth, Bernstein",
    algorithm="GD",
    status="holds",
    chapter="learning_rates/theorem_06",
    summary=r"Stopped early, GD has an average *squared* gradient of at most about $\sqrt{d/n}$; "
    "in our runs that power comes from the chosen stop, not from the sample.",
    uses=("Theorem 2", "Lemma 4"),
)

theorem_7 = Claim(
    "Theorem 7",
    r"excess risk $\log(1/\delta)/n$",
    assumes="smooth, PL",
    algorithm="GD",
    status="needs an extra hypothesis",
    chapter="learning_rates/theorem_07",
    summary=r"If both risks are PL and the minimiser is unique, about $\log n$ steps of GD reach "
    "the rates of ERM.",
    uses=("Theorem 3",),
)

lemma_1 = Claim(
    "Lemma 1",
    "summed squared gradients $1 + Q_T$",
    assumes="smooth, Assumption 5",
    algorithm="SGD",
    status="holds",
    chapter="learning_rates/theorem_08",
    summary="Along SGD, the weighted sum of squared empirical gradients grows no faster than the "
    "sum of the squared steps.",
)

lemma_2 = replace(
    lemma_1,
    statement="Lemma 2",
    rate=r"distance from the start $\sqrt{A_T(1 + Q_T)}$",
    summary="SGD stays in a ball that grows with its steps; our runs stay far inside it.",
    uses=("Lemma 1",),
)

lemma_3 = Claim(
    "Lemma 3",
    r"optimisation error $\log^2(1/\delta)/T$",
    assumes="smooth, PL, Assumption 5",
    algorithm="SGD",
    status="holds",
    chapter="learning_rates/theorem_10",
    summary="With steps long enough for the PL constant, the optimisation error of SGD falls like "
    "$1/T$, and noise makes it no faster.",
)

lemma_4 = Claim(
    "Lemma 4",
    "sums of $t^{-p}$",
    assumes="$p > 0$",
    status="holds",
    chapter="learning_rates/theorem_08",
    summary="The elementary bounds on sums of powers hold.",
)

theorem_8 = Claim(
    "Theorem 8",
    r"average squared gradient $\sqrt{d/n}\,\log n$ for $\theta = 1/2$",
    assumes="smooth, Assumption 5",
    algorithm="SGD",
    status="holds",
    chapter="learning_rates/theorem_08",
    summary=r"Stopped early, SGD matches GD's average squared gradient of about $\sqrt{d/n}$, if "
    r"its steps decay like $t^{-\theta}$ with $1/2 \le \theta < 1$.",
    uses=("Theorem 2", "Lemma 1", "Lemma 2", "Lemma 4"),
)

theorem_9 = Claim(
    "Theorem 9",
    "average squared gradient $1/n$",
    assumes="smooth, PL, Assumption 5",
    algorithm="SGD",
    status="needs an extra hypothesis",
    chapter="learning_rates/theorem_09",
    summary="If the population risk is PL with a unique minimiser, SGD's average squared gradient "
    "reaches $1/n$, and with shrinking noise $1/n^2$, for which it asks $n^4$ steps or more.",
    uses=("Theorem 3", "Lemma 1", "Lemma 4"),
)

theorem_10 = Claim(
    "Theorem 10",
    r"excess risk $\log(1/\delta)/n$",
    assumes="smooth, PL, Assumption 5",
    algorithm="SGD",
    status="needs an extra hypothesis",
    chapter="learning_rates/theorem_10",
    summary="If both risks are PL and the minimiser is unique, the last iterate of SGD has excess "
    "risk $1/n$ after $n$ steps, and with shrinking noise $1/n^2$ after $n^2$.",
    uses=("Theorem 3", "Lemma 3"),
)


def _case(result: Claim, rate: str, *also_assumes: str) -> Claim:
    """Return another case of a numbered result, which has no row of its own on the scorecard."""
    assumes = ", ".join([result.assumes, *also_assumes])
    return replace(result, rate=rate, assumes=assumes, summary="")


_FAST_EXCESS = r"excess risk $\log^2(1/\delta)/n^2$"
_AVERAGE = "average squared gradient"

theorem_5_low_noise = _case(theorem_5, _FAST_EXCESS, "low noise")
theorem_6_any_time = _case(theorem_6, rf"{_AVERAGE} $1/A_T + A_T\,d/n$")
theorem_7_low_noise = _case(theorem_7, _FAST_EXCESS, "low noise")
theorem_8_slow_decay = _case(
    theorem_8, rf"{_AVERAGE} $(d/n)^{{\theta/(2-2\theta)}}$ for $\theta < 1/2$"
)
theorem_8_fast_decay = _case(theorem_8, rf"{_AVERAGE} $\sqrt{{d/n}}$ for $\theta > 1/2$")
theorem_9_low_noise = _case(theorem_9, rf"{_AVERAGE} $\log n/n^2$", "low noise")
theorem_9_any_time = _case(theorem_9, rf"{_AVERAGE} $T^{{-\min(\theta, 1-\theta)}} + V_*/n$")
theorem_10_low_noise = _case(theorem_10, _FAST_EXCESS, "low noise")

growth_excess = Claim(
    "Excess risk with many minimisers",
    "excess risk $d/n$",
    assumes="sub-exponential, Bernstein, quadratic growth",
    algorithm="ERM",
    status="holds",
    role="repair",
    chapter="beyond/symmetry",
    uses=("Theorem 2",),
)

symmetric_excess = replace(
    growth_excess,
    statement="Excess risk with a symmetry",
    rate=r"excess risk $V_*\log(1/\delta)/n + \log^2(1/\delta)/n^2$",
    assumes="sub-exponential, Bernstein, quadratic growth, one orbit of minimisers",
)
