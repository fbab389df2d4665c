"""Learning curves: each learner's test error by examples seen, with and without label noise.

Arguments: [TRAIN [TEST]].
"""

import random

import common
import svg

from online_linear import LEARNERS, Learner, Row

NOISE_RATE = 0.2
CHECKPOINT_EPOCHS = [1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 5, 10]  # when to evaluate on the test set


def add_label_noise(examples: list[Row], rng: random.Random) -> list[Row]:
    """Return a copy in which each label is replaced by a different one with probability NOISE_RATE."""
    labels = list(dict.fromkeys(y for _, y in examples))
    other_labels = {y: [label for label in labels if label != y] or [y] for y in labels}
    return [(x, rng.choice(other_labels[y]) if rng.random() < NOISE_RATE else y) for x, y in examples]


def build_streams(train: list[Row]) -> dict[str, list[Row]]:
    """Return a clean and a noisy stream, by title. Each concatenates all the epochs, shuffled separately."""
    rng = random.Random(0)
    datasets = {"Clean labels": train, f"{NOISE_RATE:.0%} label noise": add_label_noise(train, rng)}
    epochs = range(round(CHECKPOINT_EPOCHS[-1]))
    return {title: [row for _ in epochs for row in rng.sample(rows, len(rows))] for title, rows in datasets.items()}


def compute_checkpoints(train: list[Row]) -> list[int]:
    """Convert CHECKPOINT_EPOCHS to numbers of examples."""
    return [max(1, round(epochs * len(train))) for epochs in CHECKPOINT_EPOCHS]


def compute_learning_curve(model: Learner, stream: list[Row], checkpoints: list[int], test: list[Row]) -> svg.Points:
    """Train on the stream, and return (examples seen, test error rate) at each checkpoint."""
    curve = []
    for checkpoint in checkpoints:
        model.partial_fit(stream[model.t : checkpoint])
        curve.append((checkpoint, 1 - model.accuracy(test)))
    return curve


def main() -> None:
    train, test = common.load_train_test()
    checkpoints = compute_checkpoints(train)
    charts = []
    for title, stream in build_streams(train).items():
        print(f"{title}, no bias: errors on {len(test)} test examples")
        print(f"{'examples seen':13}", *(f"{checkpoint:7}" for checkpoint in checkpoints))
        curves = {}
        for name, learner in LEARNERS.items():
            curves[name] = compute_learning_curve(learner(bias=0), stream, checkpoints, test)
            print(f"{name:13}", *(f"{error_rate * len(test):7.0f}" for _, error_rate in curves[name]), flush=True)
        charts.append(svg.Chart(title, "examples seen", "test error", curves, log_x=True))
    svg.save_charts("convergence.svg", *charts)


if __name__ == "__main__":
    main()
