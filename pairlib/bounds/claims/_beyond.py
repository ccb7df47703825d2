"""Our statements about what neither paper covers."""

from pairlib.bounds._claim import Claim

stability_without_variance = Claim(
    "Stability without a variance",
    "stability $T^c/n$",
    assumes="smooth, envelope",
    algorithm="SGD",
    status="holds",
    role="repair",
    chapter="beyond/clipping",
)

clipped_stability = Claim(
    "Clipped SGD",
    r"stability $\tau T^c/n$",
    assumes="smooth",
    algorithm="SGD",
    status="holds",
    role="repair",
    chapter="beyond/clipping",
)

clipped_gap = Claim(
    "Clipped SGD",
    r"gap $\tau T^c/n$",
    assumes="smooth, envelope",
    algorithm="SGD",
    status="holds",
    role="repair",
    chapter="beyond/clipping",
)

all_repairs = Claim(
    "Our repairs, under search",
    "each one's explicit bound",
    assumes="each one's own",
    algorithm="SGD",
    status="holds",
    role="repair",
    chapter="beyond/worst_case",
)
