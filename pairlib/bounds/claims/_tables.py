"""The rows of the heavy-tails paper's tables, and its comparisons with earlier work."""

from pairlib.bounds._claim import Claim

table_1_theorem_4_2 = Claim(
    "Table 1, Theorem 4.2",
    r"stability $LT^{1/2}\log T$ over $n$",
    assumes="smooth, Lipschitz",
    algorithm="SGD",
    status="holds",
    chapter="heavy_tails/table_1",
)

table_1_theorem_4_4 = Claim(
    "Table 1, Theorem 4.4",
    r"stability $\sqrt{\Gamma_\theta}\,T^{1/2}\log^{3/2}T$ over $n$",
    assumes="smooth, sub-Weibull",
    algorithm="SGD",
    status="holds after a fix",
    chapter="heavy_tails/table_1",
)

table_1_theorem_4_6 = Claim(
    "Table 1, Theorem 4.6",
    r"stability $\sqrt{\Gamma_\theta}\,T^{1/4}\log^{3/2}T$ over $n$",
    assumes="smooth, PL, sub-Weibull",
    algorithm="SGD",
    status="holds after a fix",
    chapter="heavy_tails/table_1",
)

table_1_theorem_4_9 = Claim(
    "Table 1, Theorem 4.9",
    r"stability $\sqrt{\Gamma_\theta}\,T^{b'}\log^{3/2}T$ over $n$",
    assumes="smooth, PL, sub-Weibull",
    algorithm="minibatch SGD",
    status="holds after a fix",
    chapter="heavy_tails/table_1",
)

theorem_4_2_against_shen_condition = Claim(
    "Theorem 4.2 against Shen et al.",
    "the smaller order",
    algorithm="SGD",
    status="needs an extra hypothesis",
    chapter="heavy_tails/table_1",
)

theorem_4_2_against_shen = Claim(
    "Theorem 4.2 against Shen et al.",
    "the smaller order",
    algorithm="SGD",
    status="holds",
    chapter="heavy_tails/table_1",
)

theorem_4_2_against_lei = Claim(
    "Theorem 4.2 against Lei et al.",
    "the smaller order",
    algorithm="SGD",
    status="holds",
    chapter="heavy_tails/table_1",
)

theorem_4_4_against_theorem_4_2 = Claim(
    "Theorem 4.4 against Theorem 4.2",
    "the smaller order",
    algorithm="SGD",
    status="needs an extra hypothesis",
    chapter="heavy_tails/table_1",
)

table_2_theorem_4_8 = Claim(
    "Table 2, Theorem 4.8",
    r"excess risk $n^{-3/4}\log^{3/2} n$ at $T = n$",
    assumes="smooth, PL, sub-Weibull",
    algorithm="SGD",
    status="false as stated",
    chapter="heavy_tails/table_2",
)

table_2_theorem_4_11 = Claim(
    "Table 2, Theorem 4.11",
    r"excess risk $n^{b'-1}\log^{3/2} n$ at $T = n$",
    assumes="smooth, PL, sub-Weibull",
    algorithm="minibatch SGD",
    status="false as stated",
    chapter="heavy_tails/table_2",
)

theorem_4_8_against_lei = Claim(
    "Theorem 4.8 against Lei et al.",
    "the smaller order",
    algorithm="SGD",
    status="holds",
    chapter="heavy_tails/table_2",
)

table_4_corollary_4_3 = Claim(
    "Table 4, Corollary 4.3",
    r"gap $L^2T^{1/2}\log T$ over $n$",
    assumes="smooth, Lipschitz",
    algorithm="SGD",
    status="holds",
    chapter="heavy_tails/table_4",
)

table_4_corollary_4_5 = Claim(
    "Table 4, Corollary 4.5",
    r"gap $C_\theta T^{1/2}\log^{3/2}T$ over $n$",
    assumes="smooth, sub-Weibull (uniform)",
    algorithm="SGD",
    status="needs an extra hypothesis",
    chapter="heavy_tails/table_4",
)

table_4_corollary_4_7 = Claim(
    "Table 4, Corollary 4.7",
    r"gap $C_\theta T^{1/4}\log^{3/2}T$ over $n$",
    assumes="smooth, PL, sub-Weibull (uniform)",
    algorithm="SGD",
    status="needs an extra hypothesis",
    chapter="heavy_tails/table_4",
)

table_4_corollary_4_10 = Claim(
    "Table 4, Corollary 4.10",
    r"gap $C_\theta T^{b'}\log^{3/2}T$ over $n$",
    assumes="smooth, PL, sub-Weibull (uniform)",
    algorithm="minibatch SGD",
    status="needs an extra hypothesis",
    chapter="heavy_tails/table_4",
)

table_4_theorem_4_8 = Claim(
    "Table 4, Theorem 4.8",
    "optimisation error $1/T$",
    assumes="smooth, PL, sub-Weibull",
    algorithm="SGD",
    status="false as stated",
    chapter="heavy_tails/table_4",
)

table_4_theorem_4_11 = Claim(
    "Table 4, Theorem 4.11",
    "optimisation error $1/T$",
    assumes="smooth, PL, sub-Weibull",
    algorithm="minibatch SGD",
    status="false as stated",
    chapter="heavy_tails/table_4",
)

corollary_4_3_against_shen = Claim(
    "Corollary 4.3 against Shen et al.",
    "the smaller order",
    algorithm="SGD",
    status="holds",
    chapter="heavy_tails/table_4",
)

corollary_4_7_against_lei = Claim(
    "Corollary 4.7 against Lei et al.",
    "the smaller order",
    algorithm="SGD",
    status="holds",
    chapter="heavy_tails/table_4",
)

factor_in_corollary_4_5 = Claim(
    "The factor in Corollary 4.5",
    r"$(4\theta)^\theta < \Gamma(2\theta+1)$",
    status="needs an extra hypothesis",
    chapter="heavy_tails/table_4",
)

power_at_a_full_batch = Claim(
    "The power at a full batch",
    "$b'$ at most $1/3$",
    algorithm="minibatch SGD",
    status="holds",
    chapter="heavy_tails/table_4",
)
