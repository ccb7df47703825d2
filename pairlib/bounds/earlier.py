"""Earlier orders for pairwise SGD, as the heavy-tails paper quotes them in its Table 1.

They bound uniform stability, and so the generalisation gap. We have not compared them with the
original papers.
"""

from numpy.typing import ArrayLike

from pairlib._base import checks
from pairlib.bounds._bound import Bound, axis
from pairlib.bounds._constants import Constants


def shen_2019(constants: Constants, *, n: ArrayLike, steps: ArrayLike, step_size: float) -> Bound:
    """Shen et al., Theorem 3.5: L^(2/(c + 1)) T^(c/(c + 1))/(βn), with c = β·``step_size``."""
    c = constants.smoothness * checks.positive("step_size", step_size)
    growth = constants.lipschitz ** (2 / (c + 1)) * axis("steps", steps, 2) ** (c / (c + 1))
    values = growth / (constants.smoothness * axis("n", n, 2))
    return Bound.order(values, constants.known("lipschitz", "smoothness"))


def lei_2021(constants: Constants, *, n: ArrayLike, steps: ArrayLike) -> Bound:
    """Lei, Liu and Ying, Theorem 15: L² T^(β/(β + μ))/(βn), for the step constant 1/μ."""
    beta, mu = constants.smoothness, constants.empirical_pl
    growth = constants.lipschitz**2 * axis("steps", steps, 2) ** (beta / (beta + mu))
    hypotheses = constants.known("lipschitz", "smoothness", "empirical_pl")
    return Bound.order(growth / (beta * axis("n", n, 2)), hypotheses)
