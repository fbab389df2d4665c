"""Synthetic data for the exercises in README.md. As a script, it writes three of the data sets in libsvm format."""

import argparse
import random
import tempfile
from math import hypot, sqrt
from pathlib import Path

import common  # noqa: F401
from convergence import add_label_noise

from online_linear import Row

TRAIN_SIZE = 1000  # the test set has the same size
DIMENSIONS = 10
STOP_WORD_COUNT = 30  # frequent words that are independent of the label
MAX_MARGIN = 0.8  # above this, rejection sampling accepts almost no points

type TrainTest = tuple[list[Row], list[Row]]


def split_examples(examples: list[Row]) -> TrainTest:
    return examples[:TRAIN_SIZE], examples[TRAIN_SIZE:]


def points(margin: float = 0.1, seed: int = 0) -> TrainTest:
    """Return unit vectors that a hyperplane through the origin separates with at least this geometric margin."""
    if not 0 <= margin <= MAX_MARGIN:
        raise ValueError(f"margin must be between 0 and {MAX_MARGIN}, got {margin}")
    rng = random.Random(seed)
    examples: list[Row] = []
    while len(examples) < 2 * TRAIN_SIZE:
        direction = [rng.gauss(0, 1) for _ in range(DIMENSIONS)]
        norm = hypot(*direction)
        x = [value / norm for value in direction]
        signed_distance = sum(x) / sqrt(DIMENSIONS)  # from the hyperplane sum(x) = 0
        if abs(signed_distance) >= margin:
            examples.append((list(enumerate(x)), 1 if signed_distance > 0 else -1))
    return split_examples(examples)


def generate_noisy_points(seed: int = 0) -> TrainTest:
    """Return `points` with 20% label noise in the training set, and none in the test set."""
    train, test = points(seed=seed)
    return add_label_noise(train, random.Random(seed)), test


def words(informative_count: int, seed: int = 0) -> TrainTest:
    """Return bags of 15 stop words and 2 informative words. Each class has its own `informative_count` such words."""
    rng = random.Random(seed)
    vocabulary = range(STOP_WORD_COUNT, STOP_WORD_COUNT + 2 * informative_count)
    informative_words = {1: vocabulary[:informative_count], -1: vocabulary[informative_count:]}
    examples: list[Row] = []
    for y in rng.choices((-1, 1), k=2 * TRAIN_SIZE):
        document = rng.sample(range(STOP_WORD_COUNT), 15) + rng.sample(informative_words[y], 2)
        examples.append(([(word, 1.0) for word in sorted(document)], y))
    return split_examples(examples)


def late_class(seed: int = 0) -> TrainTest:
    """Return `words(200)` with a third class: from halfway through training, documents with word 0 have label 2."""
    train, test = words(200, seed)
    examples = train + test
    for index in range(TRAIN_SIZE // 2, len(examples)):
        x, _ = examples[index]
        if 0 in dict(x):
            examples[index] = x, 2
    return split_examples(examples)


def generate_xor(seed: int = 0) -> TrainTest:
    """Return points in a square, with label 1 where their two coordinates differ in sign."""
    rng = random.Random(seed)
    examples: list[Row] = []
    for _ in range(2 * TRAIN_SIZE):
        x1 = rng.uniform(-1, 1)
        x2 = rng.uniform(-1, 1)
        examples.append(([(0, x1), (1, x2)], 1 if x1 * x2 < 0 else -1))
    return split_examples(examples)


def write_datasets(output_directory: Path) -> None:
    """Write NAME.train and NAME.test for the exercises that read files. An existing file raises FileExistsError."""
    output_directory.mkdir(parents=True, exist_ok=True)
    for name, dataset in {"points": points(), "noisy": generate_noisy_points(), "xor": generate_xor()}.items():
        for suffix, examples in zip(["train", "test"], dataset):
            path = output_directory / f"{name}.{suffix}"
            with open(path, "x", encoding="utf-8") as file:
                for x, y in examples:
                    print(y, *(f"{index}:{value}" for index, value in x), file=file)
            print(f"Wrote {path}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", nargs="?", help="default: a new temporary directory")
    args = parser.parse_args()
    try:
        write_datasets(Path(args.output_directory or tempfile.mkdtemp(prefix="online_linear_")))
    except OSError as error:
        parser.error(str(error))
