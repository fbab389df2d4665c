"""Answers to the exercises in README.md. As a script, it prints each exercise's expected figures, on synthetic data."""

import random
import time
from array import array
from collections.abc import Callable
from math import sqrt
from statistics import mean
from typing import Any

import common  # noqa: F401
import convergence
import exercise_data
import ten_lines
from exercise_data import TrainTest
from more_learners import ALMA, compute_norm

from online_linear import PA, TINY, Learner, Perceptron, Row, Vector, add, dot, setting

# ---- 1. Updates by hand ----
#
#   x       y     perceptron: margin, w       PA: loss, x·x, tau, w
#   (1, 2)  -1     0   (-1, -2)               1     5   0.2    (-0.2, -0.4)
#   (2, 1)  +1    -4   (1, -1)                1.8   5   0.36   (0.52, -0.04)
#   (1, 1)  +1     0   (2, 0)                 0.52  2   0.26   (0.78, 0.22)
#
# A margin of 0 counts as a mistake; otherwise w would stay at zero. PA classifies the third example correctly, but its
# margin is below 1, so the hinge loss is positive.


def trace_weights(model: Learner) -> list[tuple[float, float]]:
    """Return w after each of the three examples."""
    history = []
    for x, y in ({0: 1, 1: 2}, -1), ({0: 2, 1: 1}, 1), ({0: 1, 1: 1}, 1):
        model.learn_one(x, y)
        w = model.weights()
        history.append((w.get(0, 0.0), w.get(1, 0.0)))
    return history


# ---- 2. The mistake bound ----
# Novikoff's bound is a worst case over all data sets and orders, so random data stays well below it.


class CountingPerceptron(Perceptron):
    mistake_count = 0

    def update(self, x: Vector, y: float) -> None:
        if y * dot(self.w, x) <= 0:  # counted here, because fit does not call learn_one
            self.mistake_count += 1
        super().update(x, y)


def count_mistakes(margin: float, seed: int = 0) -> int:
    """Return the perceptron's training mistakes until convergence, on data with this geometric margin."""
    train, _ = exercise_data.points(margin, seed)
    model = CountingPerceptron(bias=0).partial_fit(train)
    while model.accuracy(train) < 1:
        model.partial_fit(train)
    return model.mistake_count


# ---- 3. Learning rate decay ----
# Each mislabelled example perturbs w by one step, so w converges only if the step size becomes small relative to |w|.
# With a margin of 1, |w| must stay large enough to reach that margin, so it does. With a margin of 0, the rule is
# scale-invariant: |w| shrinks with the step size, and the direction of w oscillates as much as before.
# Averaging the weights removes the oscillation under either schedule.


class DecayingPerceptron(Perceptron):
    def update(self, x: Vector, y: float) -> None:
        if y * dot(self.w, x) <= self.margin:
            add(self.w, y / sqrt(1 + self.t), x)


def compute_final_errors(create_model: Callable[[], Learner], dataset: TrainTest) -> list[float]:
    """Return the mean test error at the last four checkpoints of convergence.py, without and with label noise."""
    train, test = dataset
    checkpoints = convergence.compute_checkpoints(train)[-4:]
    error_rates = []
    for stream in convergence.build_streams(train).values():
        curve = convergence.compute_learning_curve(create_model(), stream, checkpoints, test)
        error_rates.append(mean(error_rate for _, error_rate in curve))
    return error_rates


def compare_schedules(seed: int = 0) -> dict[str, list[float]]:
    dataset = exercise_data.points(seed=seed)
    factories: dict[str, Callable[[], Learner]] = {
        "constant, margin 0": lambda: Perceptron(0, bias=0),
        "decaying, margin 0": lambda: DecayingPerceptron(0, bias=0),
        "constant, margin 1": lambda: Perceptron(1, bias=0),
        "decaying, margin 1": lambda: DecayingPerceptron(1, bias=0),
        "constant, margin 1, averaged": lambda: Perceptron(1, bias=0, average=True),
        "decaying, margin 1, averaged": lambda: DecayingPerceptron(1, bias=0, average=True),
    }
    return {name: compute_final_errors(create_model, dataset) for name, create_model in factories.items()}


# ---- 4. Per-feature learning rates ----
# An infrequent word gets few updates, so it needs a high learning rate. A stop word is in half of the documents, and at
# that rate the noise in its weight outweighs the informative words. AdaGrad lowers only the rates of frequent words.


class HingeSGD(Learner):
    """Stochastic gradient descent on the hinge loss, with one constant learning rate for all features."""

    def __init__(self, rate: float = 1.0, **options: Any) -> None:
        super().__init__(**options)
        self.rate = setting("rate", rate, least=TINY)

    def update(self, x: Vector, y: float) -> None:
        if y * dot(self.w, x) < 1:
            add(self.w, self.rate * y, x)


class AdaGrad(HingeSGD):
    """Divide each feature's learning rate by the square root of the sum of its squared gradients."""

    buffers = {"squared_gradients": TINY}  # nonzero, to avoid division by zero
    squared_gradients: array[float]

    def update(self, x: Vector, y: float) -> None:
        if y * dot(self.w, x) < 1:
            for i, value in x:
                self.squared_gradients[i] += value * value
                self.w[i] += self.rate * y * value / sqrt(self.squared_gradients[i])


def find_best_accuracy(learner: type[HingeSGD], dataset: TrainTest) -> float:
    """Return the highest test accuracy after one epoch, over a grid of learning rates."""
    train, test = dataset
    return max(learner(rate).fit(train).accuracy(test) for rate in (0.01, 0.03, 0.1, 0.3, 1, 3))


# ---- 5. Lazy normalization ----
# A third class splits w into two columns, w/2 and -w/2. That halves the true |w|², but not the cached one, so LazyALMA
# normalizes w when it should not, and departs from the paper. This is why the docstring of Learner.update forbids
# caching a function of w. With average=True it is incorrect even for two classes: it averages the unnormalized w.


class LazyALMA(ALMA):
    """self.w stores the paper's w times `divisor`, which changes no prediction. Assumes that only update changes w."""

    divisor = 1.0
    squared_norm = 0.0  # of the paper's w

    def update(self, x: Vector, y: float) -> None:
        x_norm = compute_norm(value for _, value in x)
        if x_norm < TINY:
            return
        margin = y * dot(self.w, x) / self.divisor / x_norm
        if margin <= (1 - self.alpha) / (self.alpha * sqrt(self.k)):
            step = sqrt(2 / self.k)
            add(self.w, self.divisor * step * y / x_norm, x)
            self.squared_norm += 2 * step * margin + step * step  # the expansion of |w + step y u|²
            if self.squared_norm > 1:
                self.divisor *= sqrt(self.squared_norm)
                self.squared_norm = 1.0
            self.k += 1


def count_disagreements(dataset: TrainTest) -> int:
    """Return the number of test examples for which ALMA and LazyALMA predict different labels."""
    train, test = dataset
    eager = ALMA().partial_fit(train)
    lazy = LazyALMA().partial_fit(train)
    return sum(eager.predict_one(x) != lazy.predict_one(x) for x, _ in test)


def time_training(model: Learner, train: list[Row]) -> float:
    start = time.perf_counter()
    model.partial_fit(train)
    return time.perf_counter() - start


# ---- 6. Voted and kernel perceptrons ----
# Under label noise the last w oscillates, but a weighted vote of all the earlier ones is stable. Averaging is the same
# vote without the sign function, and stores only one vector. The feature space of the polynomial kernel (1 + x·z)²
# contains the product x1 x2, whose sign is the XOR label.


class VotedPerceptron(ten_lines.Perceptron):
    """Each intermediate w votes with its survival time: the number of examples until the next update."""

    def __init__(self, size: int) -> None:
        super().__init__(size, margin=0.0)
        self.weight_history: list[list[float]] = []
        self.survival_times: list[int] = []

    def update(self, x: Vector, y: float) -> None:
        if y * dot(self.w, x) <= 0:
            add(self.w, y, x)
            self.weight_history.append(list(self.w))
            self.survival_times.append(0)
        self.survival_times[-1] += 1

    def compute_score(self, x: Vector) -> float:
        return sum(votes if dot(w, x) > 0 else -votes for w, votes in zip(self.weight_history, self.survival_times))


class KernelPerceptron(ten_lines.Perceptron):
    """The dual form: w is the sum of y z over the mistakes (z, y), so w·x needs only each x·z, or a kernel instead."""

    def __init__(self) -> None:
        super().__init__(size=0, margin=0.0)  # no explicit weights
        self.support_vectors: list[tuple[dict[int, float], float]] = []

    def update(self, x: Vector, y: float) -> None:
        if y * self.compute_score(x) <= 0:
            self.support_vectors.append((dict(x), y))

    def compute_score(self, x: Vector) -> float:
        score = 0.0
        for z, y in self.support_vectors:
            inner_product = sum(z.get(i, 0.0) * value for i, value in x)
            score += y * (1 + inner_product) ** 2
        return score


def evaluate_perceptron(model: ten_lines.Perceptron, dataset: TrainTest) -> float:
    """Train for one epoch, shuffled as in ten_lines.py, and return the test accuracy."""
    train, test = dataset
    shuffled = list(train)
    random.Random(0).shuffle(shuffled)
    for x, y in shuffled:
        model.update(x, y)
    correct_count = sum((model.compute_score(x) > 0) == (y == 1) for x, y in test)
    return correct_count / len(test)


def compare_voting(seed: int = 0) -> dict[str, float]:
    train, test = dataset = exercise_data.generate_noisy_points(seed)
    size = exercise_data.DIMENSIONS
    return {
        "last w": evaluate_perceptron(ten_lines.Perceptron(size, margin=0.0), dataset),
        "voted": evaluate_perceptron(VotedPerceptron(size), dataset),
        "averaged": Perceptron(bias=0, average=True).fit(train).accuracy(test),
    }


def compare_kernels(seed: int = 0) -> dict[str, float]:
    dataset = exercise_data.generate_xor(seed)
    return {
        "linear": evaluate_perceptron(ten_lines.Perceptron(size=2, margin=0.0), dataset),
        "polynomial kernel": evaluate_perceptron(KernelPerceptron(), dataset),
    }


def main() -> None:
    print("1. Updates by hand: w after each example")
    for model in Perceptron(bias=0), PA(bias=0):
        print(f"  {type(model).__name__:10}", *(f"({w0:g}, {w1:g})" for w0, w1 in trace_weights(model)))

    print("2. The mistake bound")
    for margin in 0.3, 0.1, 0.03:
        print(f"  margin {margin}: {count_mistakes(margin)} mistakes, bound {1 / margin**2:.0f}")

    print("3. Learning rate decay: test error without and with label noise")
    for name, (clean_error, noisy_error) in compare_schedules().items():
        print(f"  {name:28} {clean_error:6.1%} {noisy_error:6.1%}")

    print("4. Per-feature learning rates: accuracy at the best rate")
    for informative_count in 5, 200:
        dataset = exercise_data.words(informative_count)
        for learner in HingeSGD, AdaGrad:
            accuracy = find_best_accuracy(learner, dataset)
            print(f"  {informative_count:3} informative words per class, {learner.__name__}: {accuracy:.1%}")

    print("5. Lazy normalization")
    train, test = exercise_data.words(1000)
    for alma in ALMA, LazyALMA:
        print(f"  {alma.__name__} trains in {time_training(alma(), train):.3f} s")
    print(f"  two classes: {count_disagreements((train, test))} of {len(test)} predictions differ")
    print(f"  with a late third class: {count_disagreements(exercise_data.late_class())} differ")

    print("6. Voted and kernel perceptrons: accuracy")
    for title, accuracies in ("label noise", compare_voting()), ("XOR", compare_kernels()):
        for name, accuracy in accuracies.items():
            print(f"  {title}, {name}: {accuracy:.1%}")


if __name__ == "__main__":
    main()
