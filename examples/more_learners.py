"""Custom learners: each defines a binary update rule, and inherits multiclass, serialization and the CLI.

The arguments are those of online_linear.py. `-a` also accepts alma, balancedwinnow, cw and scw1, and their
hyperparameters become options. Without arguments, it compares all the learners on the synthetic samples.
"""

import sys
from array import array
from collections.abc import Iterable
from math import asinh, fsum, log, sinh, sqrt
from typing import Any

import common

from online_linear import TINY, Learner, Vector, add, dot, main, setting


def compute_norm(values: Iterable[float]) -> float:
    """Return the L2 norm. Saving and loading may reorder w, and fsum's result does not depend on the order."""
    return sqrt(fsum(value * value for value in values))


class ALMA(Learner):
    """Approximate Large Margin Algorithm: a perceptron whose learning rate and target margin decay with each update.

    With u = x / |x|, if y (w·u) <= (1 - alpha) / (alpha √k): w += √(2/k) y u; w /= max(1, |w|); k += 1.
    Gentile 2001, with p = 2. The projection onto the unit ball reads all of w, which is slow with many features.
    """

    def __init__(self, alpha: float = 0.9, **options: Any) -> None:
        super().__init__(**options)
        self.alpha = setting("alpha", alpha, least=TINY)  # validates the hyperparameter; `least` is its minimum
        self.k = 1  # an ordinary attribute: fit resets it, and save stores it

    def update(self, x: Vector, y: float) -> None:
        x_norm = compute_norm(value for _, value in x)
        if x_norm < TINY:
            return
        margin = y * dot(self.w, x) / x_norm
        if margin <= (1 - self.alpha) / (self.alpha * sqrt(self.k)):
            add(self.w, sqrt(2 / self.k) * y / x_norm, x)
            w_norm = compute_norm(self.w)  # not cached, because a new class or spline knot changes w between calls
            if w_norm > 1:
                for i, weight in enumerate(self.w):
                    self.w[i] = weight / w_norm
            self.k += 1


class BalancedWinnow(Learner):
    """Multiplicative updates, which converge quickly when few of many features are relevant. Littlestone 1989.

    w = p - n, where both start at 1. On a mistake: p_i *= beta^(y x_i) and n_i /= beta^(y x_i).
    So n_i = 1 / p_i, and w_i = 2 sinh(log p_i). p is derived from w, which a new class or spline knot may change.
    The values x_i are exponents, so scale the features to a magnitude of about 1.
    """

    buffers = {"e": 0.0}  # unused, but saved models have this buffer, and loading requires the same buffers

    def __init__(self, beta: float = 1.5, **options: Any) -> None:
        super().__init__(**options)
        self.beta = setting("beta", beta, least=1.0001)

    def update(self, x: Vector, y: float) -> None:
        if y * dot(self.w, x) <= 0:
            for i, value in x:
                log_p = asinh(self.w[i] / 2)
                log_p += y * value * log(self.beta)
                log_p = max(-200.0, min(log_p, 200.0))  # clipped to prevent overflow
                self.w[i] = 2 * sinh(log_p)


class CW(Learner):
    """Confidence-Weighted: update a Gaussian over w so that it classifies the example correctly with high probability.

    The constraint is margin >= phi times the margin's variance, not its standard deviation. The step size is unbounded,
    so label noise or unscaled features can collapse the variances to zero. Dredze, Crammer and Pereira 2008.
    """

    buffers = {"s": 1.0}  # the diagonal covariance; the base class allocates, resizes and saves self.s
    s: array[float]

    def __init__(self, phi: float = 1.0, **options: Any) -> None:
        super().__init__(**options)
        self.phi = setting("phi", phi, least=TINY)  # an attribute named after its parameter is saved with the model

    def update(self, x: Vector, y: float) -> None:
        w, s = self.w, self.s
        v = sum(s[i] * value * value for i, value in x)
        alpha, precision_step = self.compute_step_sizes(y * dot(w, x), v) if v > TINY else (0.0, 0.0)
        if alpha > 0:
            for i, value in x:
                w[i] += alpha * y * s[i] * value
                s[i] /= 1 + precision_step * s[i] * value * value  # 1/s += precision_step x²

    def compute_step_sizes(self, m: float, v: float) -> tuple[float, float]:
        """Return the step sizes of the mean and of the precision 1/s, given the margin m and its variance v."""
        phi, b = self.phi, 1 + 2 * self.phi * m
        alpha = (sqrt(max(0.0, b * b - 8 * phi * (m - phi * v))) - b) / (4 * phi * v)
        return alpha, 2 * alpha * phi


class SCW1(CW):
    """Soft Confidence-Weighted: clip the step size at C, as PA-I does. Wang, Zhao and Hoi 2012.

    Unlike in CW, phi multiplies the margin's standard deviation.
    """

    def __init__(self, C: float = 1.0, **options: Any) -> None:
        super().__init__(**options)
        self.C = setting("C", C, least=TINY)

    def compute_step_sizes(self, m: float, v: float) -> tuple[float, float]:
        p = self.phi**2
        alpha = min(self.C, (sqrt((m * p / 2) ** 2 + v * p * (1 + p)) - m * (1 + p / 2)) / (v * (1 + p)))
        k = alpha * self.phi
        return alpha, k * (k + sqrt(k * k + 4 / v)) / 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or [*common.SAMPLE_PATHS, "--compare"]))
