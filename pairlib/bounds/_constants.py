"""The constants in which the theorems are stated."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from pairlib._base import checks


def _constant(symbol: str, hypothesis: str) -> Any:
    return field(default=math.nan, metadata={"symbol": symbol, "hypothesis": hypothesis})


@dataclass(frozen=True, kw_only=True)
class Constants:
    """What is known of a problem. NaN means unknown, and puts a bound that needs it out of scope.

    Attributes
    ----------
    lipschitz, smoothness
        L and β, for every pair.
    pl, empirical_pl
        The Polyak-Łojasiewicz constant μ of F, and one that holds for every F_S.
    initial_risk
        F(0). The bounds that use it also need f ≥ 0.
    noise_variance
        σ² ≥ E‖∇f - ∇F_S‖² at every iterate, the mean being over the sample too.
    tail, tail_scale
        θ and K: that noise is sub-Weibull, in the same mean.
    envelope_mean, envelope_square, envelope_scale
        Upper bounds on E G, E G² and the sub-Weibull scale of G(z, z') = sup_w ‖∇f - ∇F‖.
    gradient_variance, bernstein
        V* = E‖∇f(w*)‖² and the D* of Bernstein's condition at the optimum.
    others
        Constants of your own, as in ``others={"convexity": 0.1}``. Each is then an attribute, and
        ``known`` takes its name.
    estimated
        The names of those found numerically. The others are proved.
    """

    lipschitz: float = _constant("L", "a Lipschitz loss")
    smoothness: float = _constant(r"\beta", "a smooth loss")
    pl: float = _constant(r"\mu", "a PL population risk")
    empirical_pl: float = _constant(r"\mu_S", "a PL empirical risk")
    initial_risk: float = _constant("F(0)", "a known initial risk")
    noise_variance: float = _constant(r"\sigma^2", "noise of finite variance")
    tail: float = _constant(r"\theta", "sub-Weibull noise")
    tail_scale: float = _constant("K", "sub-Weibull noise")
    envelope_mean: float = _constant(r"\mathbb{E}G", "an envelope with a finite mean")
    envelope_square: float = _constant(r"\mathbb{E}G^2", "an envelope of finite variance")
    envelope_scale: float = _constant("K_G", "a sub-Weibull envelope")
    gradient_variance: float = _constant("V_*", "Bernstein's condition at the optimum")
    bernstein: float = _constant("D_*", "Bernstein's condition at the optimum")
    others: Mapping[str, float] = field(default_factory=dict, hash=False)
    estimated: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if taken := [name for name in self.others if hasattr(Constants, name)]:
            raise ValueError(f"{taken[0]} is a name of Constants already, so it is not in others")
        for name in self.estimated:  # Or a slip would show an estimate as proved.
            checks.one_of("each name in estimated", name, [*SYMBOLS, *self.others])
        for name, value in ({k: getattr(self, k) for k in SYMBOLS} | dict(self.others)).items():
            if value is None or value in (math.inf, -math.inf) or value != value:
                value = math.nan
            else:
                checks.number(name, value, 0 if name in _NOT_NEGATIVE else -math.inf)
            object.__setattr__(self, name, value)

    def known(self, *names: str) -> dict[str, bool]:
        """Return the hypotheses that these constants stand for, and whether each is met."""
        words = {name: _HYPOTHESES.get(name, f"a known {name.replace('_', ' ')}") for name in names}
        missing = {words[name] for name in names if math.isnan(getattr(self, name, math.nan))}
        return {hypothesis: hypothesis not in missing for hypothesis in words.values()}


SYMBOLS = {f.name: f.metadata["symbol"] for f in fields(Constants) if f.metadata}
_HYPOTHESES = {f.name: f.metadata["hypothesis"] for f in fields(Constants) if f.metadata}
_NOT_NEGATIVE = SYMBOLS.keys() - {"initial_risk"}
