"""Exact expectations for SGD on a tiny problem, over every sample and every sequence of pairs."""

from itertools import combinations, permutations, product

import numpy as np
from numpy.typing import ArrayLike

from pairlib._base import checks
from pairlib._base.checks import Array
from pairlib._base.limits import check_memory
from pairlib._loss import Loss
from pairlib._risk.empirical import pair_sum
from pairlib._solvers.run import step_sizes
from pairlib.problems._discrete import checked_law
from pairlib.schedules import Schedule


class Enumeration:
    """Every run of SGD from 0 on every sample of n draws from ``atoms``.

    The arguments are those of ``problems.discrete`` and ``sgd``. Each method returns a value for
    w_1, w_2, ..., up to the iterate after ``updates`` updates.

    Attributes
    ----------
    samples, chances
        All the samples (count, n, width), and the probability of each.
    iterates
        For each t, an array (count, paths, dim). The paths are equally likely.
    """

    def __init__(
        self,
        loss: Loss,
        atoms: ArrayLike,
        probabilities: ArrayLike | None = None,
        *,
        n: int,
        schedule: Schedule,
        updates: int,
        batch_size: int = 1,
    ) -> None:
        self._loss, (self._atoms, self._law) = loss, checked_law(atoms, probabilities)
        n, updates = checks.integer("n", n, 2), checks.integer("updates", updates, 0)
        batch, dim = checks.integer("batch_size", batch_size, 1), loss._dimension(self._atoms)
        choices = n * (n - 1) / (2 if loss.symmetric else 1)
        log_size = n * np.log(len(self._atoms)) + (updates * batch + 1) * np.log(choices)
        check_memory(32 * (dim + self._atoms.shape[1]) * np.exp(min(log_size, 700)), "Enumeration")
        self._pairs = np.array(
            list((combinations if loss.symmetric else permutations)(range(n), 2))
        )
        labels = np.array(list(product(range(len(self._atoms)), repeat=n)))
        self.samples, self.chances = self._atoms[labels], self._law[labels].prod(axis=1)
        batches = np.array(list(product(range(len(self._pairs)), repeat=batch)))
        self.iterates = [np.zeros((len(labels), 1, dim))]
        for step in step_sizes(schedule, 0, updates):
            w = self.iterates[-1]
            direction = loss.gradients(*self._at_pairs(w))[:, :, batches].mean(axis=3)
            self.iterates.append((w[:, :, None] - step * direction).reshape(len(labels), -1, dim))

    def stability(self) -> Array:
        """Return ε = E‖w_t - w_t'‖ (Definition 3.5)."""
        heads = np.outer(self._law, self._law).ravel()  # The law of the two replaced points.
        tails = self.chances.reshape(len(heads), -1).sum(axis=0)
        grouped = [w.reshape(len(heads), len(tails), *w.shape[1:]) for w in self.iterates]
        distances = [np.linalg.norm(w[:, None] - w, axis=-1).mean(axis=-1) for w in grouped]
        return np.asarray(np.einsum("tabc,a,b,c->t", distances, heads, heads, tails))

    def empirical_risk(self) -> Array:
        """Return E F_S(w_t)."""
        return self._means([self._loss.values(*self._at_pairs(w)) for w in self.iterates])

    def risk(self) -> Array:
        """Return E F(w_t)."""
        law = self._law[None]
        population = pair_sum(self._loss, self._atoms[None], law, law**2)[0]
        return self._means([population(w.reshape(-1, w.shape[-1]))[0] for w in self.iterates])

    def noise_variance(self) -> Array:
        """Return E‖∇f(w_t) - ∇F_S(w_t)‖² for one pair."""
        gradients = (self._loss.gradients(*self._at_pairs(w)) for w in self.iterates)
        return self._means([g.var(axis=2).sum(axis=-1) for g in gradients])

    def _at_pairs(self, w: Array) -> tuple[Array, Array, Array]:
        first, second = (self.samples[:, None, index] for index in self._pairs.T)
        return w[:, :, None], first, second

    def _means(self, values: list[Array]) -> Array:
        return np.array([self.chances @ v.reshape(len(self.chances), -1).mean(1) for v in values])
