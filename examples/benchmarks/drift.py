"""Recovery from abrupt concept drift: each learner's accuracy after a synthetic stream's true weights are resampled."""

import random
from statistics import fmean

import timing  # noqa: F401

from online_toolkit import AROW, FTRL, PA1, Classifier, Pegasos, Perceptron, Row

FEATURE_COUNT = 20
NOISE_RATE = 0.02
DRIFT_POINT = 30_000  # examples before the drift
CHECKPOINTS = [0, 300, 1000, 3000, 10_000]  # examples after it
TEST_SIZE = 2000
STREAM_COUNT = 3


def generate_concept(example_count: int, rng: random.Random) -> list[Row]:
    """Return examples labelled by a new random hyperplane, with label noise."""
    w = [rng.gauss(0, 1) for _ in range(FEATURE_COUNT)]
    examples: list[Row] = []
    for _ in range(example_count):
        x = [(i, rng.gauss(0, 1)) for i in range(FEATURE_COUNT)]
        is_positive = sum(w[i] * value for i, value in x) > 0
        examples.append((x, is_positive != (rng.random() < NOISE_RATE)))
    return examples


def measure_recovery(model: Classifier, before_drift: list[Row], after_drift: list[Row]) -> list[float]:
    """Return the accuracy on the new concept at each checkpoint."""
    model.fit(before_drift, shuffle=False)
    test = after_drift[-TEST_SIZE:]
    return [model.partial_fit(after_drift[model.t - DRIFT_POINT : stop]).accuracy(test) for stop in CHECKPOINTS]


def main() -> None:
    rng = random.Random(0)
    streams = [
        (generate_concept(DRIFT_POINT, rng), generate_concept(CHECKPOINTS[-1] + TEST_SIZE, rng))
        for _ in range(STREAM_COUNT)
    ]
    print(f"{'Accuracy, by examples since the drift':88}", *(f"{checkpoint:6}" for checkpoint in CHECKPOINTS))
    learners = [PA1(0.01), FTRL(), Perceptron(), Pegasos(), AROW(), PA1(0.01, average=True)]
    for model in Classifier(FTRL(), bins=8, pairs=True, cells=48), *map(Classifier, learners):
        curves = [measure_recovery(model, before_drift, after_drift) for before_drift, after_drift in streams]
        print(f"{model!r:88}", *(f"{fmean(accuracies):6.1%}" for accuracies in zip(*curves)), flush=True)


if __name__ == "__main__":
    main()
