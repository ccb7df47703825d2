"""The catalogue: every claim of the two papers, and each of our own statements.

A chapter judges its measurements against these, and the ledger, the scorecard, the tables and the
proof map read them. So a statement, its assumptions and its proof status are written once.
"""

from pairlib.bounds._claim import Claim
from pairlib.bounds.claims._beyond import *
from pairlib.bounds.claims._heavy_tails import *
from pairlib.bounds.claims._learning_rates import *
from pairlib.bounds.claims._repairs import *
from pairlib.bounds.claims._tables import *


def catalogue() -> dict[str, Claim]:
    """Return every entry by its name."""
    return {name: entry for name, entry in globals().items() if isinstance(entry, Claim)}
