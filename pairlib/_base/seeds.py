"""Independent random streams, named by a seed and a role."""

import hashlib
from typing import TypeAlias

import numpy as np

from pairlib._base import checks

Seed: TypeAlias = "int | tuple[Seed | str | float, ...]"


def _words(part: "Seed | str | float") -> list[str]:
    if isinstance(part, tuple):
        return [word for inner in part for word in _words(inner)]
    return [str(part)]


def generator(seed: Seed, *roles: str | float) -> np.random.Generator:
    """Return the random generator for one role under one seed.

    Different roles give independent streams, whatever the order in which they are asked for.
    Wherever pairlib takes a ``seed``, a tuple such as ``(seed, "control")`` names a role too.
    """
    if not isinstance(seed, tuple):
        checks.integer("seed", seed, 0)
    digest = hashlib.sha256(repr(_words((seed, *roles))).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))
