"""Our repairs of the heavy-tails paper's results."""

from dataclasses import replace

from pairlib.bounds._claim import Claim

uniform_scale = Claim(
    "One K for every sample",
    r"noise at most $2K\log^\theta 84$",
    assumes=r"sub-Weibull (uniform), $n \ge 4$",
    status="holds",
    role="repair",
    chapter="heavy_tails/sub_weibull",
)

bounded_gap = Claim(
    "Bounded noise",
    r"gap $\bar G\epsilon$",
    assumes="bounded envelope",
    status="holds",
    role="repair",
    chapter="heavy_tails/theorem_4_1",
)

envelope_gap = Claim(
    "Gap from the envelope",
    r"gap $T^{\beta\eta_1}/n$",
    assumes="smooth, envelope",
    algorithm="SGD",
    status="holds",
    role="repair",
    chapter="heavy_tails/theorem_4_1",
)

envelope_stability = Claim(
    "No logarithm",
    r"stability $T^{\beta\eta_1}/n$",
    assumes="smooth, envelope",
    algorithm="SGD",
    status="holds",
    role="repair",
    chapter="heavy_tails/theorem_4_2",
)

lipschitz_burn_in = Claim(
    "A lower power of T",
    r"stability $(T\log T)^{\beta\eta_1/(1+\beta\eta_1)}/n$",
    assumes="Lipschitz, smooth",
    algorithm="SGD",
    status="holds",
    role="repair",
    chapter="heavy_tails/theorem_4_2",
)

risk_burn_in = replace(
    lipschitz_burn_in, assumes="smooth, finite variance", chapter="heavy_tails/theorem_4_4"
)

risk_gap = Claim(
    "Gap from the initial risk",
    r"gap $T^{\beta\eta_1}/n$",
    assumes="smooth, finite variance",
    algorithm="SGD",
    status="holds",
    role="repair",
    chapter="heavy_tails/theorem_4_4",
)

risk_stability = Claim(
    "Stability from the initial risk",
    r"stability $T^{\beta\eta_1}/n$",
    assumes="smooth, finite variance",
    algorithm="SGD",
    status="holds",
    role="repair",
    chapter="heavy_tails/theorem_4_4",
)

noise_stability = Claim(
    "Stability from the noise alone",
    r"stability $\sigma T^{\beta\eta_1}/n$",
    assumes="smooth, finite variance",
    algorithm="SGD",
    status="holds",
    role="repair",
    chapter="heavy_tails/theorem_4_6",
)

slow_optimization = Claim(
    "The paper's steps",
    r"optimisation error $T^{-2\mu\eta_1}$",
    assumes="smooth, PL, finite variance",
    algorithm="SGD",
    status="holds",
    role="repair",
    chapter="heavy_tails/theorem_4_8",
)

fast_optimization = Claim(
    "Longer steps",
    "optimisation error $1/T$",
    assumes="smooth, PL, finite variance",
    algorithm="SGD",
    status="holds",
    role="repair",
    chapter="heavy_tails/theorem_4_8",
)

excess_risk = Claim(
    "Excess risk",
    r"$T^{\beta\eta_1}/n + T^{-2\mu\eta_1}$",
    assumes="smooth, PL, envelope",
    algorithm="SGD",
    status="holds",
    role="repair",
    chapter="heavy_tails/theorem_4_8",
)

unique_excess = Claim(
    "Excess risk with one minimiser",
    r"$1/n + \Delta_T$",
    assumes="smooth, PL, envelope, one minimiser",
    status="holds",
    role="repair",
    chapter="heavy_tails/theorem_4_8",
)

batch_stability = replace(
    risk_stability, algorithm="minibatch SGD", chapter="heavy_tails/theorem_4_9"
)

slow_batch_optimization = Claim(
    "Batches with the paper's steps",
    r"optimisation error $T^{-2\mu\eta_1}$",
    assumes="smooth, PL, finite variance",
    algorithm="minibatch SGD",
    status="holds",
    role="repair",
    chapter="heavy_tails/theorem_4_11",
)

fast_batch_optimization = Claim(
    "Batches with longer steps",
    "optimisation error $1/(bT)$",
    assumes="smooth, PL, finite variance",
    algorithm="minibatch SGD",
    status="holds",
    role="repair",
    chapter="heavy_tails/theorem_4_11",
)

batch_excess_risk = Claim(
    "Excess risk with batches",
    r"$T^{\beta\eta_1}/n + T^{-2\mu\eta_1}$",
    assumes="smooth, PL, envelope",
    algorithm="minibatch SGD",
    status="holds",
    role="repair",
    chapter="heavy_tails/theorem_4_11",
)

gap_quantile = Claim(
    "The gap of one sample",
    r"gap, averaged over SGD's draws, $T^{\beta\eta_1}\sqrt{\log(1/\delta)/n}$",
    assumes="Lipschitz, smooth, bounded",
    algorithm="SGD",
    status="holds",
    role="repair",
    chapter="heavy_tails/theorem_c_5",
)

stability_quantile = Claim(
    "Stability with high probability",
    r"stability $T^{\beta\eta_1}\log^\theta(1/\delta)/n$",
    assumes="smooth, sub-Weibull envelope",
    algorithm="SGD",
    status="holds",
    role="repair",
    chapter="heavy_tails/theorem_c_6",
)

noise_stability_quantile = replace(
    stability_quantile,
    statement="High probability from the noise alone",
    assumes=r"smooth, sub-Weibull, $n \ge 3$",
)
