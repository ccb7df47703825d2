"""The numbered results of the heavy-tails paper."""

from dataclasses import replace

from pairlib.bounds._claim import Claim


def _part(result: Claim, rate: str) -> Claim:
    """Another part of the same result. The first part's summary speaks for both."""
    return replace(result, rate=rate, summary="", uses=())


def _constant(result: Claim, quantity: str) -> Claim:
    """The explicit bound behind a printed order. No statement prints it, so it has no status."""
    name = f"The constant behind {result.statement}"
    return replace(_part(result, f"{quantity}, explicit form"), statement=name, status=None)


proposition_b_1 = Claim(
    "Proposition B.1",
    r"tail probability $2e^{-(x/K)^{1/\theta}}$",
    assumes="sub-Weibull",
    status="holds",
    chapter="heavy_tails/sub_weibull",
    summary="A sub-Weibull law can be described equally by its tails, its moments or its "
    "generating function.",
)
proposition_b_1_generating = _part(proposition_b_1, "moment generating function")

lemma_c_1 = Claim(
    "Lemma C.1",
    r"$\lVert\nabla f\rVert^2 \le 2\beta f$",
    assumes="smooth",
    status="holds",
    chapter="heavy_tails/sub_weibull",
    summary="A smooth loss that is never negative has a small gradient wherever it is small.",
)
lemma_c_1_descent = _part(lemma_c_1, "quadratic upper bound")

lemma_c_2 = Claim(
    "Lemma C.2",
    r"sums of $k^{-\alpha}$",
    status="holds",
    chapter="heavy_tails/sub_weibull",
    summary="Sums of step sizes are bounded by the matching integrals.",
)

lemma_c_3 = Claim(
    "Lemma C.3",
    r"moments $2\Gamma(\theta q+1)K^q$",
    assumes="sub-Weibull",
    status="holds",
    chapter="heavy_tails/sub_weibull",
    summary="A sub-Weibull variable has every moment, and the tail sets how fast they grow.",
)
lemma_c_3_norms = _part(lemma_c_3, r"norms $(2\theta q)^\theta K$")

lemma_c_4 = Claim(
    "Lemma C.4",
    r"sums $g(\theta)\log^\theta(2/\delta)\sum K_i$",
    assumes="sub-Weibull",
    status="holds",
    chapter="heavy_tails/sub_weibull",
    summary="A sum of sub-Weibull variables is sub-Weibull, however they depend on each other.",
)

theorem_4_1a = Claim(
    "Theorem 4.1(a)",
    r"gap $L\epsilon$",
    assumes="Lipschitz",
    status="holds",
    chapter="heavy_tails/theorem_4_1",
    summary="With a Lipschitz loss, a stable algorithm has a small mean generalisation gap.",
)

theorem_4_1b = Claim(
    "Theorem 4.1(b)",
    r"gap $2\mathbb{E}F_S + (4\theta)^\theta K\epsilon$",
    assumes="sub-Weibull",
    algorithm="SGD",
    status="false as stated",
    chapter="heavy_tails/theorem_4_1",
    summary="It fails in corner cases, and holds with 3K for K if one K serves every sample and "
    "every model, and n ≥ 4.",
    uses=("Lemma C.3",),
)

theorem_4_2 = Claim(
    "Theorem 4.2",
    r"stability $T^{\beta\eta_1}\log T/n$",
    assumes="Lipschitz, smooth",
    algorithm="SGD",
    status="holds",
    chapter="heavy_tails/theorem_4_2",
    summary="SGD on a smooth Lipschitz loss is stable at the rate 1/n, and the square root of T "
    "can be lowered to a cube root.",
    uses=("Lemma C.2",),
)

corollary_4_3 = replace(
    theorem_4_2,
    statement="Corollary 4.3",
    rate=r"gap $T^{\beta\eta_1}\log T/n$",
    summary="The mean gap of that SGD falls like 1/n, and a cube root of T will do here too.",
    uses=("Theorem 4.1(a)", "Theorem 4.2"),
)

theorem_4_4 = Claim(
    "Theorem 4.4",
    r"stability $T^{1/2}\log^{3/2}T/n$",
    assumes="smooth, sub-Weibull",
    algorithm="SGD",
    status="holds after a fix",
    chapter="heavy_tails/theorem_4_4",
    summary="SGD is stable without a Lipschitz loss; a finite variance is enough, and a cube root "
    "of T will do.",
    uses=("Lemma C.1", "Lemma C.2", "Lemma C.3"),
)

corollary_4_5 = replace(
    theorem_4_4,
    statement="Corollary 4.5",
    rate=r"gap $T^{1/2}\log^{3/2}T/n$ $+\ \mathbb{E}F_S$",
    summary="The mean gap has the printed order, by a new proof that needs no training-risk term.",
    uses=("Theorem 4.1(b)", "Theorem 4.4"),
)
corollary_4_5_explicit = _constant(corollary_4_5, "gap")

theorem_4_6 = Claim(
    "Theorem 4.6",
    r"stability $T^{1/4}\log^{3/2}T/n$",
    assumes="smooth, PL, sub-Weibull",
    algorithm="SGD",
    status="holds after a fix",
    chapter="heavy_tails/theorem_4_6",
    summary="Its fourth root of T needs only the shorter steps, not PL, and can be lowered to a "
    "fifth root.",
    uses=("Lemma C.1", "Lemma C.2", "Lemma C.3"),
)

corollary_4_7 = replace(
    theorem_4_6,
    statement="Corollary 4.7",
    rate=r"gap $T^{1/4}\log^{3/2}T/n$ $+\ \mathbb{E}F_S$",
    summary="The mean gap has the printed order, by a new proof that does not need PL.",
    uses=("Theorem 4.1(b)", "Theorem 4.6"),
)
corollary_4_7_explicit = _constant(corollary_4_7, "gap")

theorem_4_8 = Claim(
    "Theorem 4.8",
    "optimisation error $1/T$",
    assumes="smooth, PL, sub-Weibull",
    algorithm="SGD",
    status="false as stated",
    chapter="heavy_tails/theorem_4_8",
    summary="Its steps are too short for an error of 1/T, even on a noiseless quadratic; longer "
    "steps restore that rate.",
    uses=("Corollary 4.7",),
)
theorem_4_8_excess = _part(theorem_4_8, r"excess risk $1/T + T^{1/4}\log^{3/2} T/n$")

theorem_4_9 = Claim(
    "Theorem 4.9",
    r"stability $T^{b'}\log^{3/2}T/n$",
    assumes="smooth, PL, sub-Weibull",
    algorithm="minibatch SGD",
    status="holds after a fix",
    chapter="heavy_tails/theorem_4_9",
    summary="Minibatch SGD is stable, even with steps far above the cap that all but freezes it "
    "at small batches.",
    uses=("Lemma C.1", "Lemma C.2", "Lemma C.3"),
)

corollary_4_10 = replace(
    theorem_4_9,
    statement="Corollary 4.10",
    rate=r"gap $T^{b'}\log^{3/2}T/n$ $+\ \mathbb{E}F_S$",
    summary="The mean gap has the printed order at every batch size, by a new proof.",
    uses=("Theorem 4.1(b)", "Theorem 4.9"),
)
corollary_4_10_explicit = _constant(corollary_4_10, "gap")

theorem_4_11 = Claim(
    "Theorem 4.11",
    "optimisation error $1/T$",
    assumes="smooth, PL, sub-Weibull",
    algorithm="minibatch SGD",
    status="false as stated",
    chapter="heavy_tails/theorem_4_11",
    summary="Under its step cap the error on a quadratic falls more slowly than 1/T at every batch "
    "size; longer steps restore 1/T.",
    uses=("Corollary 4.10",),
)
theorem_4_11_excess = _part(theorem_4_11, r"excess risk $1/T + T^{b'}\log^{3/2} T/n$")

theorem_c_5 = Claim(
    "Theorem C.5",
    r"gap of each run $2F_S + (4\theta)^\theta K\epsilon$",
    assumes="sub-Weibull",
    algorithm="SGD",
    status="false as stated",
    chapter="heavy_tails/theorem_c_5",
    summary="A sample can miss a rare point, and then even a perfectly stable run has a gap.",
    uses=("Lemma C.3",),
)

theorem_c_6 = Claim(
    "Theorem C.6",
    r"stability $T^{1/2}\log^{3/2}T\,\log^\theta(1/\delta)/n$",
    assumes=r"smooth, sub-Weibull, $n \ge 3$",
    algorithm="SGD",
    status="needs an extra hypothesis",
    chapter="heavy_tails/theorem_c_6",
    summary="SGD is stable with high probability for n ≥ 3 and δ ≤ 1/2, by a new proof; at n = 2 "
    "the bound fails.",
    uses=("Lemma C.4",),
)
theorem_c_6_explicit = _part(theorem_c_6, "stability, explicit form")
theorem_c_6_two_points = replace(
    _constant(theorem_c_6, "stability"), assumes="smooth, sub-Weibull, $n = 2$"
)

corollary_c_7 = Claim(
    "Corollary C.7",
    r"gap $T^{1/2}\log^{3/2}T\,\log^\theta(1/\delta)/n$ $+\ F_S$",
    assumes="smooth, sub-Weibull",
    algorithm="SGD",
    status="false as stated",
    chapter="heavy_tails/theorem_c_6",
    summary="For every θ, no one constant serves all laws of the data; it holds for a bounded "
    "Lipschitz loss with θ ≥ 1 and δ ≤ 1/2.",
    uses=("Theorem C.5", "Theorem C.6"),
)
