"""The numbered results of the heavy-tails paper."""

from pairlib.bounds._claim import Claim

proposition_b_1 = Claim(
    "Proposition B.1",
    r"tail probability $2e^{-(x/K)^{1/\theta}}$",
    assumes="sub-Weibull",
    status="holds",
    chapter="heavy_tails/sub_weibull",
)

proposition_b_1_generating = Claim(
    "Proposition B.1",
    "moment generating function",
    assumes="sub-Weibull",
    status="holds",
    chapter="heavy_tails/sub_weibull",
)

lemma_c_3 = Claim(
    "Lemma C.3",
    r"moments $2\Gamma(\theta q+1)K^q$",
    assumes="sub-Weibull",
    status="holds",
    chapter="heavy_tails/sub_weibull",
)

lemma_c_3_norms = Claim(
    "Lemma C.3",
    r"norms $(2\theta q)^\theta K$",
    assumes="sub-Weibull",
    status="holds",
    chapter="heavy_tails/sub_weibull",
)

lemma_c_4 = Claim(
    "Lemma C.4",
    r"sums $g(\theta)\log^\theta(2/\delta)\sum K_i$",
    assumes="sub-Weibull",
    status="holds",
    chapter="heavy_tails/sub_weibull",
)

lemma_c_1_descent = Claim(
    "Lemma C.1",
    "quadratic upper bound",
    assumes="smooth",
    status="holds",
    chapter="heavy_tails/sub_weibull",
)

lemma_c_1 = Claim(
    "Lemma C.1",
    r"$\lVert\nabla f\rVert^2 \le 2\beta f$",
    assumes="smooth",
    status="holds",
    chapter="heavy_tails/sub_weibull",
)

lemma_c_2 = Claim(
    "Lemma C.2",
    r"sums of $k^{-\alpha}$",
    status="holds",
    chapter="heavy_tails/sub_weibull",
)

theorem_4_1a = Claim(
    "Theorem 4.1(a)",
    r"gap $L\epsilon$",
    assumes="Lipschitz",
    status="holds",
    chapter="heavy_tails/theorem_4_1",
)

theorem_4_1b = Claim(
    "Theorem 4.1(b)",
    r"gap $2\mathbb{E}F_S + (4\theta)^\theta K\epsilon$",
    assumes="sub-Weibull",
    algorithm="SGD",
    status="false as stated",
    chapter="heavy_tails/theorem_4_1",
    uses=("Lemma C.3",),
)

theorem_4_2 = Claim(
    "Theorem 4.2",
    r"stability $T^{\beta\eta_1}\log T/n$",
    assumes="Lipschitz, smooth",
    algorithm="SGD",
    status="holds",
    chapter="heavy_tails/theorem_4_2",
    uses=("Lemma C.2",),
)

corollary_4_3 = Claim(
    "Corollary 4.3",
    r"gap $T^{\beta\eta_1}\log T/n$",
    assumes="Lipschitz, smooth",
    algorithm="SGD",
    status="holds",
    chapter="heavy_tails/theorem_4_2",
    uses=("Theorem 4.1(a)", "Theorem 4.2"),
)

theorem_4_4 = Claim(
    "Theorem 4.4",
    r"stability $T^{1/2}\log^{3/2}T/n$",
    assumes="smooth, sub-Weibull",
    algorithm="SGD",
    status="holds after a fix",
    chapter="heavy_tails/theorem_4_4",
    uses=("Lemma C.1", "Lemma C.2", "Lemma C.3"),
)

corollary_4_5 = Claim(
    "Corollary 4.5",
    r"gap $T^{1/2}\log^{3/2}T/n$ $+\ \mathbb{E}F_S$",
    assumes="smooth, sub-Weibull",
    algorithm="SGD",
    status="needs an extra hypothesis",
    chapter="heavy_tails/theorem_4_4",
    uses=("Theorem 4.1(b)", "Theorem 4.4"),
)

corollary_4_5_explicit = Claim(
    "Corollary 4.5",
    "gap, explicit form",
    assumes="smooth, sub-Weibull",
    algorithm="SGD",
    status="false as stated",
    chapter="heavy_tails/theorem_4_4",
)

theorem_4_6 = Claim(
    "Theorem 4.6",
    r"stability $T^{1/4}\log^{3/2}T/n$",
    assumes="smooth, PL, sub-Weibull",
    algorithm="SGD",
    status="holds after a fix",
    chapter="heavy_tails/theorem_4_6",
    uses=("Lemma C.1", "Lemma C.2", "Lemma C.3"),
)

corollary_4_7 = Claim(
    "Corollary 4.7",
    r"gap $T^{1/4}\log^{3/2}T/n$ $+\ \mathbb{E}F_S$",
    assumes="smooth, PL, sub-Weibull",
    algorithm="SGD",
    status="needs an extra hypothesis",
    chapter="heavy_tails/theorem_4_6",
    uses=("Theorem 4.1(b)", "Theorem 4.6"),
)

corollary_4_7_explicit = Claim(
    "Corollary 4.7",
    "gap, explicit form",
    assumes="smooth, PL, sub-Weibull",
    algorithm="SGD",
    status="false as stated",
    chapter="heavy_tails/theorem_4_6",
)

theorem_4_8 = Claim(
    "Theorem 4.8",
    "optimisation error $1/T$",
    assumes="smooth, PL, sub-Weibull",
    algorithm="SGD",
    status="false as stated",
    chapter="heavy_tails/theorem_4_8",
    uses=("Corollary 4.7",),
)

theorem_4_8_excess = Claim(
    "Theorem 4.8",
    r"excess risk $1/T + T^{1/4}\log^{3/2} T/n$",
    assumes="smooth, PL, sub-Weibull",
    algorithm="SGD",
    status="false as stated",
    chapter="heavy_tails/theorem_4_8",
)

theorem_4_9 = Claim(
    "Theorem 4.9",
    r"stability $T^{b'}\log^{3/2}T/n$",
    assumes="smooth, PL, sub-Weibull",
    algorithm="minibatch SGD",
    status="holds after a fix",
    chapter="heavy_tails/theorem_4_9",
    uses=("Lemma C.1", "Lemma C.2", "Lemma C.3"),
)

corollary_4_10 = Claim(
    "Corollary 4.10",
    r"gap $T^{b'}\log^{3/2}T/n$ $+\ \mathbb{E}F_S$",
    assumes="smooth, PL, sub-Weibull",
    algorithm="minibatch SGD",
    status="needs an extra hypothesis",
    chapter="heavy_tails/theorem_4_9",
    uses=("Theorem 4.1(b)", "Theorem 4.9"),
)

corollary_4_10_explicit = Claim(
    "Corollary 4.10",
    "gap, explicit form",
    assumes="smooth, PL, sub-Weibull",
    algorithm="minibatch SGD",
    status="false as stated",
    chapter="heavy_tails/theorem_4_9",
)

theorem_4_11 = Claim(
    "Theorem 4.11",
    "optimisation error $1/T$",
    assumes="smooth, PL, sub-Weibull",
    algorithm="minibatch SGD",
    status="false as stated",
    chapter="heavy_tails/theorem_4_11",
    uses=("Corollary 4.10",),
)

theorem_4_11_excess = Claim(
    "Theorem 4.11",
    r"excess risk $1/T + T^{b'}\log^{3/2} T/n$",
    assumes="smooth, PL, sub-Weibull",
    algorithm="minibatch SGD",
    status="false as stated",
    chapter="heavy_tails/theorem_4_11",
)

theorem_c_5 = Claim(
    "Theorem C.5",
    r"gap of each run $2F_S + (4\theta)^\theta K\epsilon$",
    assumes="sub-Weibull",
    algorithm="SGD",
    status="false as stated",
    chapter="heavy_tails/theorem_c_5",
    uses=("Lemma C.3",),
)

theorem_c_6 = Claim(
    "Theorem C.6",
    r"stability $T^{1/2}\log^{3/2}T\,\log^\theta(1/\delta)/n$",
    assumes="smooth, sub-Weibull",
    algorithm="SGD",
    status="needs an extra hypothesis",
    chapter="heavy_tails/theorem_c_6",
    uses=("Lemma C.4",),
)

theorem_c_6_explicit = Claim(
    "Theorem C.6",
    "stability, explicit form",
    assumes="smooth, sub-Weibull",
    algorithm="SGD",
    status="false as stated",
    chapter="heavy_tails/theorem_c_6",
)

corollary_c_7 = Claim(
    "Corollary C.7",
    r"gap $T^{1/2}\log^{3/2}T\,\log^\theta(1/\delta)/n$ $+\ F_S$",
    assumes="smooth, sub-Weibull",
    algorithm="SGD",
    status="false as stated",
    chapter="heavy_tails/theorem_c_6",
    uses=("Theorem C.5", "Theorem C.6"),
)
