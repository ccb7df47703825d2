"""The numbered results of the learning-rates paper, in our statement."""

from pairlib.bounds._claim import Claim

lemma_10 = Claim(
    "Lemma 10",
    r"deviation $\sqrt{\log(1/\delta)/n}$",
    assumes="Bernstein's condition",
    status="holds",
    chapter="learning_rates/bernstein",
)

lemma_12 = Claim(
    "Lemma 12",
    r"deviation $\sqrt{\log(1/\delta)/n}$ in any dimension",
    assumes="Bernstein's condition",
    status="holds",
    chapter="learning_rates/bernstein",
)

theorem_1 = Claim(
    "Theorem 1",
    r"gradient gap changes by $\sqrt{d/n}\,\lVert w - w^*\rVert$",
    assumes="sub-exponential",
    status="holds",
    chapter="learning_rates/theorem_01",
)

theorem_2 = Claim(
    "Theorem 2",
    r"gradient gap $\sqrt{d/n}\,\lVert w - w^*\rVert + \sqrt{V_*/n}$",
    assumes="sub-exponential, Bernstein",
    status="holds",
    chapter="learning_rates/theorem_02",
)

theorem_3 = Claim(
    "Theorem 3",
    r"$\lVert\nabla F\rVert \le 2\lVert\nabla F_S\rVert + \sqrt{V_*/n}$",
    assumes="sub-exponential, Bernstein, PL",
    status="needs an extra hypothesis",
    chapter="learning_rates/theorem_03",
)

theorem_4 = Claim(
    "Theorem 4",
    r"gradient norm $\sqrt{d/n}$",
    assumes="sub-exponential, Bernstein",
    algorithm="ERM",
    status="needs an extra hypothesis",
    chapter="learning_rates/theorem_04",
)

theorem_5 = Claim(
    "Theorem 5",
    r"excess risk $\log(1/\delta)/n$",
    assumes="sub-exponential, PL",
    algorithm="ERM",
    status="needs an extra hypothesis",
    chapter="learning_rates/theorem_05",
)

theorem_5_low_noise = Claim(
    "Theorem 5",
    r"excess risk $\log^2(1/\delta)/n^2$",
    assumes="sub-exponential, PL, low noise",
    algorithm="ERM",
    status="needs an extra hypothesis",
    chapter="learning_rates/theorem_05",
)

theorem_6 = Claim(
    "Theorem 6",
    r"average squared gradient $\sqrt{d/n}$",
    assumes="smooth, Bernstein",
    algorithm="GD",
    status="holds",
    chapter="learning_rates/theorem_06",
)

theorem_6_any_time = Claim(
    "Theorem 6",
    r"average squared gradient $1/A_T + A_T\,d/n$",
    assumes="smooth, Bernstein",
    algorithm="GD",
    status="holds",
    chapter="learning_rates/theorem_06",
)

theorem_7 = Claim(
    "Theorem 7",
    r"excess risk $\log(1/\delta)/n$",
    assumes="smooth, PL",
    algorithm="GD",
    status="needs an extra hypothesis",
    chapter="learning_rates/theorem_07",
)

theorem_7_low_noise = Claim(
    "Theorem 7",
    r"excess risk $\log^2(1/\delta)/n^2$",
    assumes="smooth, PL, low noise",
    algorithm="GD",
    status="needs an extra hypothesis",
    chapter="learning_rates/theorem_07",
)

theorem_8_slow_decay = Claim(
    "Theorem 8",
    r"average squared gradient $(d/n)^{\theta/(2-2\theta)}$ for $\theta < 1/2$",
    assumes="smooth, Assumption 5",
    algorithm="SGD",
    status="holds",
    chapter="learning_rates/theorem_08",
)

theorem_8 = Claim(
    "Theorem 8",
    r"average squared gradient $\sqrt{d/n}\,\log n$ for $\theta = 1/2$",
    assumes="smooth, Assumption 5",
    algorithm="SGD",
    status="holds",
    chapter="learning_rates/theorem_08",
)

theorem_8_fast_decay = Claim(
    "Theorem 8",
    r"average squared gradient $\sqrt{d/n}$ for $\theta > 1/2$",
    assumes="smooth, Assumption 5",
    algorithm="SGD",
    status="holds",
    chapter="learning_rates/theorem_08",
)

lemma_1 = Claim(
    "Lemma 1",
    "summed squared gradients $1 + Q_T$",
    assumes="smooth, Assumption 5",
    algorithm="SGD",
    status="holds",
    chapter="learning_rates/theorem_08",
)

lemma_2 = Claim(
    "Lemma 2",
    r"distance from the start $\sqrt{A_T(1 + Q_T)}$",
    assumes="smooth, Assumption 5",
    algorithm="SGD",
    status="holds",
    chapter="learning_rates/theorem_08",
)

lemma_4 = Claim(
    "Lemma 4",
    "sums of $t^{-p}$",
    assumes="$p > 0$",
    status="holds",
    chapter="learning_rates/theorem_08",
)

theorem_9 = Claim(
    "Theorem 9",
    "average squared gradient $1/n$",
    assumes="smooth, PL, Assumption 5",
    algorithm="SGD",
    status="needs an extra hypothesis",
    chapter="learning_rates/theorem_09",
)

theorem_9_low_noise = Claim(
    "Theorem 9",
    r"average squared gradient $\log n/n^2$",
    assumes="smooth, PL, Assumption 5, low noise",
    algorithm="SGD",
    status="needs an extra hypothesis",
    chapter="learning_rates/theorem_09",
)

theorem_10 = Claim(
    "Theorem 10",
    r"excess risk $\log(1/\delta)/n$",
    assumes="smooth, PL, Assumption 5",
    algorithm="SGD",
    status="needs an extra hypothesis",
    chapter="learning_rates/theorem_10",
)

theorem_10_low_noise = Claim(
    "Theorem 10",
    r"excess risk $\log^2(1/\delta)/n^2$",
    assumes="smooth, PL, Assumption 5, low noise",
    algorithm="SGD",
    status="needs an extra hypothesis",
    chapter="learning_rates/theorem_10",
)

lemma_3 = Claim(
    "Lemma 3",
    r"optimisation error $\log^2(1/\delta)/T$",
    assumes="smooth, PL, Assumption 5",
    algorithm="SGD",
    status="holds",
    chapter="learning_rates/theorem_10",
)
