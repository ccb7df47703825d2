"""The papers' bounds and our repairs, as functions of a problem's constants."""

from pairlib.bounds import claims, earlier, heavy_tails, learning_rates, lemmas, repairs

__all__ = ["claims", "earlier", "heavy_tails", "learning_rates", "lemmas", "repairs"]
