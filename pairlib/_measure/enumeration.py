"""Exact expectations for SGD on a tiny problem, over every sample and every sequence of pairs."""

import math
from functools import cached_property
from itertools import combinations, permutations, product

import numpy as np
from numpy.typing import ArrayLike

from pairlib._base import checks
from pairlib._base.checks import Array
from pairlib._base.limits import check_memory
from pairlib._solve.loop import checked_rule
from pairlib._solve.risk.empirical import pair_sum
from pairlib._solve.run import step_sizes
from pairlib.losses._check import checked_dimension
from pairlib.losses._loss import Loss
from pairlib.problems._discrete import checked_law
from pairlib.schedules import Schedule


class Enumeration:
    """Every run of SGD from 0 on every sample of n draws from ``atoms``.

    The arguments are those of ``problems.discrete``, ``sgd`` and ``stability``. A method that
    returns a mean gives it for w_1, w_2, ..., up to w_T, the iterate after ``updates`` updates.

    Attributes
    ----------
    samples, chances
        All the samples (count, n, width), and the probability of each.
    iterates
        For each t, an array (count, paths, dim). The paths are equally likely.
    largest_noise, largest_variance
        The largest ‖∇f - ∇F_S‖ at any pair of any sample, and the largest ``noise_variance``, over
        the steps that were taken.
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
        momentum: float = 0.0,
        radius: float | None = None,
        replaced: int = 2,
    ) -> None:
        self._loss, (self._atoms, self._law) = loss, checked_law(atoms, probabilities)
        n, updates = checks.integer("n", n, 2), checks.integer("updates", updates, 0)
        batch, _, momentum, radius = checked_rule(batch_size, None, momentum, radius)
        self._replaced = checks.one_of("replaced", replaced, (1, 2))
        dim = checked_dimension(loss, self._atoms)
        choices = n * (n - 1) / (2 if loss.symmetric else 1)
        log_size = n * np.log(len(self._atoms)) + (updates * batch + 1) * np.log(choices)
        stages = 2 if choices > 1 else updates + 1  # Earlier iterates count too.
        each = 32 * stages * (dim + self._atoms.shape[1])
        check_memory(each * np.exp(min(log_size, 700)), "Enumeration")
        self._pairs = np.array(
            list((combinations if loss.symmetric else permutations)(range(n), 2))
        )
        labels = np.array(list(product(range(len(self._atoms)), repeat=n)))
        self.samples, self.chances = self._atoms[labels], self._law[labels].prod(axis=1)
        batches = np.array(list(product(range(len(self._pairs)), repeat=batch)))
        self.iterates = [np.zeros((len(labels), 1, dim))]
        self.largest_noise = self.largest_variance = 0.0
        velocity = np.zeros_like(self.iterates[0])
        for step in step_sizes(schedule, 0, updates):
            w = self.iterates[-1]
            gradients = loss.gradients(*self._at_pairs(w))
            squares = _squared_noise(gradients)
            variance = self.chances @ squares.mean(axis=(1, 2))
            self.largest_noise = max(self.largest_noise, float(np.sqrt(squares.max())))
            self.largest_variance = max(self.largest_variance, float(variance))
            direction = momentum * velocity[:, :, None] + gradients[:, :, batches].mean(axis=3)
            velocity = direction.reshape(len(labels), -1, dim)
            w = (w[:, :, None] - step * direction).reshape(velocity.shape)
            self.iterates.append(
                w / np.maximum(np.linalg.norm(w, axis=2, keepdims=True) / radius, 1)
            )

    def stability(self) -> Array:
        """Return ε = E‖w_t - w_t'‖ (Definition 3.5)."""
        # The law of the replaced points, and that of the others.
        heads = self.chances.reshape(len(self._law) ** self._replaced, -1).sum(axis=1)
        tails = self.chances.reshape(len(heads), -1).sum(axis=0)
        check_memory(24.0 * len(heads) * self.iterates[-1].size, "Comparing all these twins")
        grouped = [w.reshape(len(heads), len(tails), *w.shape[1:]) for w in self.iterates]
        distances = [np.linalg.norm(w[:, None] - w, axis=-1).mean(axis=-1) for w in grouped]
        return np.asarray(np.einsum("tabc,a,b,c->t", distances, heads, heads, tails))

    def empirical_risk(self) -> Array:
        """Return E F_S(w_t)."""
        return self._means(self._training)

    def risk(self) -> Array:
        """Return E F(w_t)."""
        return self._means(self._population)

    def gap(self) -> Array:
        """Return the mean generalisation gap E[F(w_t) - F_S(w_t)]."""
        return self._means(self._population - self._training)

    def noise_variance(self) -> Array:
        """Return E‖∇f(w_t) - ∇F_S(w_t)‖² for one pair."""
        gradients = self._loss.gradients(*self._at_pairs(np.hstack(self.iterates)))
        return self._means(_squared_noise(gradients).mean(axis=2))

    def sample_gaps(self) -> Array:
        """Return F(w_T) - F_S(w_T) for each sample, averaged over SGD's draws."""
        last = self.iterates[-1].shape[1]
        return np.asarray((self._population - self._training)[:, -last:].mean(axis=1))

    def distances(self) -> Array:
        """Return ‖w_T - w_T'‖ averaged over the choice of the replaced points, as in Theorem C.6.

        The axes are the sample, the sample of fresh points, and the path.
        """
        w, (count, n, _) = self.iterates[-1], self.samples.shape
        check_memory(32.0 * count * w.size, "These distances")
        # A sample's number spells out its atoms, one digit for each point.
        places = len(self._atoms) ** np.arange(n)
        digits = np.arange(count)[:, None] // places % len(self._atoms) * places
        total = np.zeros((count, count, w.shape[1]))
        for chosen in combinations(range(n), self._replaced):
            replaced = digits[:, chosen].sum(axis=1)
            twins = (np.arange(count) - replaced)[:, None] + replaced
            total += np.linalg.norm(w[:, None] - w[twins], axis=-1)
        return np.asarray(total / math.comb(n, self._replaced))

    def quantile(self, values: Array, level: float) -> float:
        """Return the exact quantile of values laid out as ``sample_gaps`` or ``distances`` are."""
        law = self.chances
        if values.ndim == 3:
            law = np.broadcast_to(np.outer(law, law)[..., None] / values.shape[2], values.shape)
        order = values.ravel().argsort()
        rank = law.ravel()[order].cumsum().searchsorted(checks.number("level", level, 0, 1))
        return float(values.ravel()[order[min(rank, order.size - 1)]])

    # These hold the paths of w_1, w_2, ... side by side, so that the loss is called once for all.
    @cached_property
    def _training(self) -> Array:
        return np.asarray(self._loss.values(*self._at_pairs(np.hstack(self.iterates))).mean(axis=2))

    @cached_property
    def _population(self) -> Array:
        w, law = np.hstack(self.iterates), self._law[None]
        risk = pair_sum(self._loss, self._atoms[None], law, law**2)[0]
        return risk(w.reshape(-1, w.shape[-1]))[0].reshape(w.shape[:2])

    def _at_pairs(self, w: Array) -> tuple[Array, Array, Array]:
        first, second = (self.samples[:, None, index] for index in self._pairs.T)
        return w[:, :, None], first, second

    def _means(self, values: Array) -> Array:
        paths = np.array([w.shape[1] for w in self.iterates])
        return np.asarray(np.add.reduceat(self.chances @ values, paths.cumsum() - paths) / paths)


def _squared_noise(gradients: Array) -> Array:
    """From gradients (samples, paths, pairs, dim) to ‖∇f - ∇F_S‖² at each pair."""
    return np.asarray(((gradients - gradients.mean(axis=2, keepdims=True)) ** 2).sum(axis=-1))
