# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Sub-Weibull noise, and the lemmas
#
# Proposition B.1 and Lemmas C.1 to C.4 all hold. Assumption 3.8 allows unbounded noise only if it is
# read as an average over samples: asked of every sample of four or more points, it forces the noise to be bounded.

# %% tags=["parameters"]
seed: int = 0  # Seed of all randomness
repetitions: int = 40_000  # Draws behind each probability; a hundredth as many samples give each K
n: int = 30  # Terms in a sum, and the sample size for gradient noise
tail: float = 2.0  # Sub-Weibull tail of the draws, at unit variance

# %% tags=["hide-input"]
import numpy as np
from scipy import special, stats

import pairlib as pl
from pairlib import report
from pairlib.bounds import claims, lemmas

pl.check_parameters(globals(), n=(4, 300), tail=(0.5, 5))

samples = max(repetitions // 100, 20)
rarest = min(20 / repetitions, 0.1)

# %% [markdown]
# ## The definition, and Figure 1
#
# :::{admonition} Definition 3.6
# :class: theorem
#
# $X$ is sub-Weibull with tail $\theta \ge 1/2$ and scale $K$ if
#
# $$
# \mathbb{E}\exp\big((|X|/K)^{1/\theta}\big) \le 2.
# $$
# :::
#
# Tail $1/2$ is sub-Gaussian and tail 1 is sub-exponential. A larger $\theta$ is heavier, yet every
# moment stays finite {cite:p}`vladimirova2020`.
#
# The model case is $\pm E^\theta$, with $E$ exponential. It exceeds $x$ in size with probability
# $e^{-x^{1/\theta}}$, its least $K$ is $2^\theta$, and its variance is $\Gamma(2\theta+1)$. That
# variance grows so fast that it would swamp any other effect of $\theta$. So throughout the book
# **a sweep of `tail` holds the variance at 1**.

# %%
x = np.linspace(0, 10, 400)
laws = {theta: stats.weibull_min(1 / theta) for theta in (0.5, 1, 2, 4)}

with report.figure(
    r"Figure 1, redrawn with our own choice of $\theta$, and then the same laws at variance 1. A "
    "heavier tail then means that most draws are *smaller*, and a few are far larger.",
    2,
) as (raw, unit):
    for (theta, law), dashes in zip(laws.items(), ["-", "--", "-.", ":"], strict=True):
        raw.plot(x, law.sf(x), dashes, label=f"θ = {theta:g}")
        unit.plot(x, law.sf(x * np.sqrt(law.moment(2))), dashes, label=f"θ = {theta:g}")
    for ax, title in [(raw, "Survival curves"), (unit, "At unit variance")]:
        ax.set(title=title, xlabel="$x$", ylabel="$P(|X| > x)$", yscale="log", ylim=(1e-5, 1.5))

# %% [markdown]
# ## Tails, moments and sums
#
# :::{admonition} Proposition B.1, and Lemmas C.3 and C.4
# :class: theorem
#
# Let $X$ be sub-Weibull with tail $\theta$ and scale $K$.
#
# **B.1.** Each of the following holds, and each implies the definition, with $K$ changed by a
# factor that depends only on $\theta$:
#
# - $P(|X| \ge x) \le 2\exp(-(x/K)^{1/\theta})$;
# - $\|X\|_q \le (2\theta q)^\theta K$ for $q \ge 1$;
# - $\mathbb{E}\exp((\lambda|X|)^{1/\theta}) \le \exp((\lambda K)^{1/\theta})$ for $0 < \lambda \le 1/K$.
#
# **C.3.** $\mathbb{E}|X|^q \le 2\Gamma(\theta q + 1)K^q$ for $q > 0$, and
# $\|X\|_q \le (2\theta q)^\theta K$ for $q \ge 1/\theta$.
#
# **C.4.** If the $X_i$ have scales $K_i$, then with probability $1 - \delta$
#
# $$
# \Big|\sum_i X_i\Big| \le g(\theta)\log^\theta\frac2\delta\,\sum_i K_i,
# $$
#
# where $g = (4e)^\theta$ for $\theta \le 1$, and $g = 2(2e\theta)^\theta$ beyond.
# :::
#
# The paper leaves the constants of B.1 open, and states C.4 as the equivalent tail probability.
#
# :::{admonition} Proof
# :class: proof dropdown
#
# Put $Y = (|X|/K)^{1/\theta}$, so that $\mathbb{E}e^Y \le 2$. Markov's inequality gives the tail.
# Jensen's gives $\mathbb{E}e^{aY} \le 2^a \le e^a$ for $a = (\lambda K)^{1/\theta} \le 1$, and also
# $\|X\|_q \le K$ for $q \le 1/\theta$. Integrating the tail gives the moments, and
# $2\Gamma(s+1) \le (2s)^s$ for $s \ge 1$ gives the norms. For the converses see
# {cite:t}`vladimirova2020`.
#
# For sums with $\theta \le 1$, the function $\exp(x^{1/\theta})$ is convex, so the sum has scale
# $\sum K_i$ and even $g = 1$ would do. For $\theta > 1$, Minkowski's inequality bounds the $q$-norm
# of the sum by $(2\theta q)^\theta\sum K_i$. Apply Markov's inequality with
# $q = \max(1, \log(2/\delta))$.
# :::

# %%
noise = pl.noise.sub_weibull(tail)
K = noise.tail_scale
size = stats.weibull_min(1 / tail, scale=K / 2**tail)  # The exact law of |X|
draws = noise.draw(pl.generator(seed, "draws"), (repetitions, n))


def tail_bound(x, scale, tail):
    return pl.Bound.explicit(2 * np.exp(-((x / scale) ** (1 / tail))))


# %%
over_x = pl.Axis("$x$", x=size.isf(np.geomspace(0.5, rarest, 8)), scale=K, tail=tail)
survival = over_x.frequency(lambda x: abs(draws[:, 0]) >= x, r"$P(|X| \geq x)$").judge(
    "tail", claims.proposition_b_1, tail_bound, about="the model case, simulated"
)

over_a = pl.Axis(r"$(\lambda K)^{1/\theta}$", a=np.linspace(0.1, 1, 10))
generating = over_a.exact(lambda a: 1 / (1 - a / 2), "generating function").judge(
    "mgf",
    claims.proposition_b_1_generating,
    lambda a: pl.Bound.explicit(np.exp(a)),
    about="the model case, exactly",
)

report.check(
    survival,
    generating,
    expect="consistent",
    headline=True,
    caption="Two of the equivalent properties, for the model case.",
)

# %% [markdown]
# A simulated high moment is ruled by its few largest draws, so we use the exact ones.


# %%
def moment(power):
    return special.gamma(tail * power + 1) * (K / 2**tail) ** power


over_q = pl.Axis("order $q$", power=np.geomspace(1, 8, 7) / tail, scale=K, tail=tail)
moments = over_q.exact(moment, r"$\mathbb{E}|X|^q$").judge(
    "moments", claims.lemma_c_3, lemmas.lemma_c_3_moment, about="the model case, exactly"
)
norms = over_q.exact(lambda power: moment(power) ** (1 / power), r"$\Vert X\Vert_q$").judge(
    "norms", claims.lemma_c_3_norms, lemmas.lemma_c_3_norm, about="the model case, exactly"
)

report.check(
    moments,
    norms,
    expect="consistent",
    caption=r"Moments, and then norms. The norm's slope rises towards its bound's, $\theta$, "
    "but reaches it only in the limit.",
)

# %% [markdown]
# Every result that the paper states in expectation uses Lemma C.3 only for the first two
# moments. The tail itself matters only in the
# [high-probability bounds](theorem_c_6.ipynb), through Lemma C.4.
#
# That lemma allows any dependence, so it has to cover $n$ copies of one draw. It gains nothing
# from the cancellation among independent draws.

# %%
deltas = np.geomspace(0.5, rarest, 7)
over_delta = pl.Axis.at_once(delta=deltas, total_scale=n * K, tail=tail)
quantity, lemma = r"$1-\delta$ quantile of the sum's size", (claims.lemma_c_4, lemmas.lemma_c_4)

copies = over_delta.exact(lambda delta: n * size.isf(delta), quantity).judge(
    "sum_of_copies", *lemma, about="copies of one draw, exactly"
)
independent = over_delta.quantile(lambda: abs(draws.sum(axis=1)), 1 - deltas, quantity).judge(
    "sum_independent", *lemma, about="independent draws"
)

with report.figure(
    r"One bound for both sums. Most of the room above the copies is $g(\theta)$."
) as (ax,):
    report.draw(ax, independent.curve, "independent draws")
    report.draw(ax, copies, "copies of one draw")
report.show(copies, expect="consistent")
report.show(independent, expect="consistent")

# %% [markdown]
# ## The K of a finite sample, and a control
#
# `pl.tail_scale` finds the least $K$ that meets the definition on a list of numbers. It exists for
# every list and every $\theta$, so a finite $K$ is no evidence of a sub-Weibull law. Student's law
# with 3 degrees of freedom has a finite variance but a power-law tail. Its $K$ keeps growing with the
# list, and the tail bound fails beyond the range that was seen.


# %%
def median_scale(draw, tail, role):
    rng = pl.generator(seed, role)

    def scales(count):
        return [pl.tail_scale(draw(rng, (count,)), tail) for _ in range(samples)]

    over_draws = pl.Axis("number of draws", count=pl.log_grid(100, 10_000, 5))
    return over_draws.quantile(scales, 0.5, "median $K$ of a sample")


settles = median_scale(noise.draw, tail, "own").predict(
    "sample_scale", pl.Claim("The K of a sample"), K, band=(0.5, 1.5), about="the model case"
)
student = median_scale(lambda rng, shape: rng.standard_t(3, shape) / np.sqrt(3), 1, "student")

# %%
last = student.curve.values[-1]
beyond = pl.Axis("$x$", x=last * np.geomspace(1, 40, 10), scale=last, tail=1)
power_law = beyond.exact(lambda x: 2 * stats.t(3).sf(x * np.sqrt(3)), r"$P(|X| \geq x)$").judge(
    "power_law",
    pl.Claim("A power-law tail", claims.proposition_b_1.rate, role="control"),
    tail_bound,
    about="Student's law, at its sample's $K$",
)

with report.figure(
    "Only a sub-Weibull law has a $K$ to settle on. The second panel trusts Student's last $K$.", 2
) as (first, second):
    report.draw(first, settles, f"sub-Weibull, θ = {tail:g}")
    report.draw(first, student, "Student, fitted with θ = 1")
    report.draw(second, power_law)
    first.set_title("The K of a sample")
    second.set_title("A power-law tail")
report.show(settles, expect="consistent")
report.show(power_law, expect="violated")

# %% [markdown]
# ## Three readings of Assumption 3.8
#
# The assumption asks that the gradient noise $\xi_t = \nabla f(w_t; z_i, z_j) - \nabla F_S(w_t)$ be
# sub-Weibull over the draw of the pair. It does not say for which samples and which $w$.
#
# | Reading | One $K$ serves | What follows |
# |---|---|---|
# | **Uniform** | every sample and every $w$ | The noise is bounded, if $n \ge 4$. The proof of Theorem 4.1(b) needs every $w$. |
# | **At the iterates** | every sample, along its run | The same at $w = 0$, and $\lVert\xi_t\rVert \le K\log^\theta(2n(n-1))$ later. This is closest to the text. |
# | **On average** | the mean over the sample and the run too | The noise may be unbounded, with variance at most $2\Gamma(2\theta+1)K^2$. |
#
# Each reading implies the next. Our heavy-tailed problems meet only the last.
#
# :::{admonition} One K for every sample means bounded noise
# :class: theorem
#
# Under the uniform reading with $n \ge 4$, every pair and every $w$ satisfy
#
# $$
# \|\nabla f(w; z, z') - \nabla F(w)\| \le 2K\log^\theta 84.
# $$
# :::
#
# :::{admonition} Proof
# :class: proof dropdown
#
# Take any four points, and fill a sample with at least $\lfloor n/4\rfloor$ copies of each. The first
# two are drawn as a pair with probability at least $\lfloor n/4\rfloor^2/(n(n-1)) \ge 1/42$. One term
# of a mean that is at most 2 is then at most 84, so their noise is at most $K\log^\theta 84$. The same
# holds for the other two, so any two pair gradients lie within twice that of each other. Average
# one of them over the data law.
# :::
#
# On the location problem, $f = \tfrac12(w - (z + z')/2)^2$, the noise does not depend on $w$. We first
# find the $K$ of random samples. Then we build the proof's sample, with half its points at 0 and half
# at $M$, where the pair $(M, M)$ has $\|\nabla f - \nabla F\| = M$.

# %%
location = pl.problems.location(noise)
sizes = np.array(
    [
        pl.gradient_noise(location.loss, sample, [0.0], pairs=1000, seed=seed)
        for sample in location.sample(n, samples, seed)
    ]
)
each, pooled = pl.tail_scale(sizes, tail), pl.tail_scale(sizes.ravel(), tail)


def least_scale(M):
    planted = M * (np.arange(n) % 2)[:, None]
    return pl.tail_scale(pl.gradient_noise(location.loss, planted, [0.0]), tail)


over_M = pl.Axis("planted value $M$", M=np.geomspace(1, 1000, 7)).having(K=least_scale)
forced = over_M.exact(lambda M: M, "noise of the pair $(M, M)$").judge(
    "bounded_noise",
    claims.uniform_scale,
    lambda K: pl.Bound.explicit(2 * K * np.log(84) ** tail),
    slope=1,
    about="a planted sample",
)

with report.figure(
    "Random samples each need a $K$ of their own, and some need more than the average reading does. "
    "A planted sample needs a $K$ in proportion to its noise, so no one $K$ serves them all.",
    2,
) as (first, second):
    first.hist(each, bins=np.geomspace(each.min(), each.max(), 25), label="one sample")
    first.axvline(pooled, color="0.2", linestyle="--", label="on average")
    first.set(title="Random samples", xlabel="least $K$", ylabel="samples", xscale="log")
    report.draw(second, forced)
    second.set_title("Planted samples, each at its own K")
report.show(forced, expect="tight", headline=True)
report.say(
    f"On average the noise has $K$ = {report.number(pooled, 2)}. The {samples:,} random samples "
    f"need from {report.number(each.min(), 2)} to {report.number(each.max(), 2)}, and the last "
    f"planted one needs {report.number(over_M['K'], 2)}."
)

# %% [markdown]
# Where our repairs need more than a variance, they use the
# [envelope condition](index.md#the-envelope-condition), which is about the data law and allows
# unbounded noise.
#
# ## The two elementary lemmas
#
# :::{admonition} Lemmas C.1 and C.2
# :class: theorem
#
# **C.1.** A $\beta$-smooth $f$ lies at most $\beta\|w - w'\|^2/2$ above its tangent at $w'$. If also
# $f \ge 0$, then $\|\nabla f\|^2 \le 2\beta f$.
#
# **C.2.** $\sum_{k \le t} k^{-\alpha}$ is at most $t^{1-\alpha}/(1-\alpha)$ for $\alpha < 1$,
# $\log(et)$ for $\alpha = 1$, and $\alpha/(\alpha - 1)$ for $\alpha > 1$. For $k_0 \ge 1$,
# $\sum_{k \le t} 1/(k + k_0) \le \log(t+1)$.
# :::
#
# The first part of C.1 integrates the gradient along a segment. The second applies it to one step
# of length $1/\beta$, which cannot take $f$ below zero. That is how [Theorem 4.4](theorem_4_4.ipynb)
# does without a Lipschitz constant. We try both on $f = 1 + \cos w$, around its minimum at $\pi$.
# Lemma C.2 compares each sum with an integral, and is also Lemma 4 of {cite:t}`liliu`.

# %%
r, cosine = np.geomspace(0.1, 3, 9), pl.Constants(smoothness=1)
over_r = pl.Axis(
    "distance from the minimum", distance=r, value=1 + np.cos(np.pi + r), constants=cosine
)
descent = over_r.exact(lambda value: value, "height above the tangent").judge(
    "descent", claims.lemma_c_1_descent, lemmas.lemma_c_1_descent, about="a cosine"
)
gradient = over_r.exact(lambda distance: np.sin(np.pi + distance) ** 2, "squared gradient").judge(
    "self_bounding", claims.lemma_c_1, lemmas.lemma_c_1_gradient, about="a cosine"
)


def largest_share(terms):
    k = np.arange(1.0, terms + 1)
    shares = [(k**-a).sum() / lemmas.lemma_c_2(terms=terms, decay=a).values for a in (0.5, 1, 2)]
    return max(*shares, (1 / (k + 1)).sum() / lemmas.lemma_c_2_offset(terms=terms, offset=1).values)


over_t = pl.Axis("terms $t$", terms=pl.log_grid(1, 100_000, 11))
sums = over_t.exact(largest_share, "largest sum over its bound").judge(
    "power_sums", claims.lemma_c_2, pl.Bound.explicit(1), about="the closest of its four cases"
)

report.check(
    descent,
    gradient,
    sums,
    expect="consistent",
    caption="Each curve touches its bound, so neither lemma has slack to give.",
)

# %% [markdown]
# ## Try it
#
# The variance stays at 1. Watch the room under Lemma C.4 grow with the tail.
#
# ```bash
# pairlib sweep heavy_tails/sub_weibull --grid tail=0.5,1,2,4 --out tails
# ```
