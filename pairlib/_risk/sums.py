"""Sums over pairs of a function of two scores.

Rows come in order of label, and ``ranks`` numbers the distinct labels. Each sum runs over the pairs
with ranks[i] > ranks[j]. It goes to ``values``, spread over the rows so that NumPy can add it up
accurately, and its derivative in each score goes to ``pulls``.
"""

import math

import numpy as np

from pairlib._base.checks import Array, Indices
from pairlib._base.compiling import inlined, kernel, vectorised
from pairlib._base.exp import exp

LOGISTIC, SIGMOID, ENTROPY = range(3)

_WIDEST = 300.0  # Past this gap log(1 + exp(gap)) is the gap, and exp(gap) is still below 2**500.


@vectorised
def smooth(
    kind: int, scores: Array, ranks: Indices, first: int, stop: int, values: Array, pulls: Array
) -> None:
    """Visit each pair whose higher row is from ``first`` to ``stop``."""
    exps, products = np.empty(stop), np.empty(stop)
    for run in range(len(scores)):
        s, rank, pull = scores[run], ranks[run % len(ranks)], pulls[run]
        # Unless the scores are wide, exp(s_j - s_i) is a product of two stored numbers.
        reach, belows, done = np.abs(s[:stop]).max(), np.searchsorted(rank, rank[first:stop]), 0
        for j in range(stop):
            exps[j], products[j] = exp(s[j])[0], 0.0
        for i in range(first, stop):
            below = belows[i - first]
            if (i - first) % 4 == 0:
                done = below if kind == LOGISTIC and reach < _WIDEST / 8 and i + 4 <= stop else 0
                if done:
                    values[run, i] += _four_logistic_rows(i, done, exps, products, pull)
            own, inverse, total, net = s[i], 1 / exps[i], 0.0, 0.0
            if kind == ENTROPY:
                for j in range(below):
                    near, value = exp(-0.5 * (s[j] - own) ** 2)
                    slope = (s[j] - own) * near
                    total, net = total + value, net + slope
                    pull[j] += slope
            elif reach > _WIDEST / 2:
                for j in range(below):
                    odds = exp(min(s[j] - own, _WIDEST))[0]
                    value, slope, products[j] = _term(kind, odds, products[j])
                    beyond = max(s[j] - own - _WIDEST, 0.0) if kind == LOGISTIC else 0.0
                    total, net = total + value + beyond, net + slope
                    pull[j] += slope
            else:
                for j in range(np.uint64(done), np.uint64(below)):
                    value, slope, products[j] = _term(kind, exps[j] * inverse, products[j])
                    total, net = total + value, net + slope
                    pull[j] += slope
            values[run, i] += total
            pull[i] -= net
        if kind == LOGISTIC:
            for j in range(belows[-1]):
                values[run, j] += math.log1p(products[j])


@vectorised
def _four_logistic_rows(i: int, below: int, exps: Array, products: Array, pull: Array) -> float:
    """Pair rows i to i + 3 with the first ``below``, at one division for each four pairs.

    The four losses sum to log P(e), where P(e) is the product of the 1 + e / exps[i + k] and
    e = exps[j]. Every slope is a combination of the four terms e^m / P(e), with positive weights.
    """
    a, b, c, d = 1 / exps[i], 1 / exps[i + 1], 1 / exps[i + 2], 1 / exps[i + 3]
    p1, p2 = a + b + c + d, a * b + c * d + (a + b) * (c + d)
    p3, p4 = a * b * (c + d) + c * d * (a + b), a * b * c * d
    total = sum1 = sum2 = sum3 = sum4 = 0.0
    for j in range(below):
        e = exps[j]
        odds = e * (p1 + e * (p2 + e * (p3 + e * p4)))
        value, products[j] = _gathered(products[j], odds)
        term1 = e / (1 + odds)
        term2 = term1 * e
        term3 = term2 * e
        term4 = term3 * e
        total, sum1, sum2 = total + value, sum1 + term1, sum2 + term2
        sum3, sum4 = sum3 + term3, sum4 + term4
        pull[j] += p1 * term1 + 2 * p2 * term2 + 3 * p3 * term3 + 4 * p4 * term4
    for k in range(4):
        others = sum1 + (b + c + d) * sum2 + (b * c + b * d + c * d) * sum3 + b * c * d * sum4
        pull[i + k] -= a * others
        a, b, c, d = b, c, d, a
    return total


@inlined
def _term(kind: int, odds: float, product: float) -> tuple[float, float, float]:
    """Return a pair's value and slope from odds = exp(-u), and the updated product."""
    right = 1 / (1 + odds)
    if kind == SIGMOID:
        return odds * right, odds * right * right, product
    value, product = _gathered(product, odds)
    return value, odds * right, product


@inlined
def _gathered(product: float, odds: float) -> tuple[float, float]:
    """Add log(1 + odds) to a sum of logarithms, which is kept as a product.

    The product is kept less 1, so that a tiny risk keeps its digits. Return the part of the sum
    that is taken out to prevent overflow, and the product.
    """
    product = product * (1 + odds) + odds
    full = product > 2.0**540
    return 440 * math.log(2) if full else 0.0, product * (2.0**-440 if full else 1.0)


@kernel
def squared(scores: Array, ranks: Indices, values: Array, pulls: Array) -> None:
    """Each row needs only the mean and the scatter of the rows below it, and of those above."""
    n = scores.shape[1]
    for run in range(len(scores)):
        s, rank = scores[run], ranks[run % len(ranks)]
        for start, sign in ((0, 1), (n - 1, -1)):
            passed, mean, scatter = 0, 0.0, 0.0
            for i in range(start, start + sign * n, sign):
                while rank[start + sign * passed] != rank[i]:
                    passed, change = passed + 1, s[start + sign * passed] - mean
                    mean += change / passed
                    scatter += change * change * (passed - 1) / passed
                shortfall = 1 - sign * (s[i] - mean)
                values[run, i] += (passed * shortfall**2 + scatter) / 2
                pulls[run, i] -= 2 * sign * passed * shortfall


@kernel
def hinge(
    scores: Array, ranks: Indices, descending: Indices, doubt: Array, values: Array, pulls: Array,
    on_kink: Indices,
) -> int:  # fmt: skip
    """Count the pairs short of the margin in one sweep down the scores.

    Pairs within ``doubt`` of the margin are left out, and listed in ``on_kink`` as (run, i, j).
    Return their number, or -1 if there are too many.
    """
    n, listed, looked_at = scores.shape[1], 0, 0
    for run in range(len(scores)):
        order, pull = descending[run], pulls[run]
        s, rank = scores[run][order], ranks[run % len(ranks)][order]
        # Fenwick trees, by label, of the rows within the margin and of the rows swept so far.
        labels, entered = rank.max() + 1, 0
        within, swept = np.zeros(labels + 1), np.zeros(labels + 1)
        for i in range(n):
            while entered < n and s[i] - s[entered] < 1 - doubt[run]:
                _insert(within, rank[entered])
                pull[order[entered]] -= i - _count_below(swept, rank[entered] + 1)
                entered += 1
            short = _count_below(within, rank[i])
            _insert(swept, rank[i])
            values[run, order[i]] += short
            pull[order[i]] -= short
            for j in range(entered, n):
                if s[i] - s[j] > 1 + doubt[run]:
                    break
                looked_at += 1
                if listed == len(on_kink) or looked_at > 1000 * len(on_kink):
                    return -1
                if rank[i] > rank[j]:
                    on_kink[listed, 0], on_kink[listed, 1] = run, order[i]
                    on_kink[listed, 2] = order[j]
                    listed += 1
        for j in range(entered):
            pull[order[j]] += n - _count_below(swept, rank[j] + 1)
            values[run, order[j]] += pull[order[j]] * s[j]
    return listed


@kernel
def _insert(tree: Array, rank: int) -> None:
    node = rank + 1
    while node < len(tree):
        tree[node] += 1
        node += node & -node


@kernel
def _count_below(tree: Array, rank: int) -> float:
    count = 0.0
    while rank:
        count += tree[rank]
        rank &= rank - 1
    return count
