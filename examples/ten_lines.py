"""A margin perceptron in one page, for two numeric labels: python ten_lines.py TRAIN TEST EPOCHS MARGIN"""

import random
import sys
from array import array
from pathlib import Path

type Vector = list[tuple[int, float]]  # sparse: (index, value) for each feature that is present


class Perceptron:
    def __init__(self, size: int, margin: float) -> None:
        self.w = array("d", [0.0]) * size
        self.margin = margin

    def compute_score(self, x: Vector) -> float:
        score = 0.0
        for i, value in x:
            score += self.w[i] * value
        return score

    def update(self, x: Vector, y: float) -> None:
        if y * self.compute_score(x) <= self.margin:  # misclassified, or inside the margin
            for i, value in x:
                self.w[i] += y * value


def read_examples(path: str) -> list[tuple[Vector, float]]:
    """Parse libsvm format, without validation. Each line is `label index:value index:value ...`."""
    examples = []
    for line in Path(path).read_text("utf-8").splitlines():
        label, *fields = line.split()
        pairs = [field.split(":") for field in fields]
        x = [(int(index), float(value)) for index, value in pairs]
        examples.append((x, float(label)))
    return examples


def main(train_path: str, test_path: str, epochs: int, margin: float) -> None:
    train = read_examples(train_path)
    test = read_examples(test_path)
    labels = {label for _, label in train}
    if len(labels) != 2 or any(label not in labels for _, label in test):
        sys.exit(f"error: TRAIN must have exactly two labels, and TEST no others; TRAIN has {sorted(labels)}")
    negative, positive = sorted(labels)
    size = max(i for x, _ in train for i, _ in x) + 2  # includes index 0, and the bias that online_linear.py counts
    model = Perceptron(size, margin)
    rng = random.Random(0)
    for _ in range(epochs):
        rng.shuffle(train)
        for x, label in train:
            y = 1 if label == positive else -1
            model.update(x, y)

    correct_count = 0
    for x, label in test:
        known_features = [(i, value) for i, value in x if i < size]
        prediction = positive if model.compute_score(known_features) > 0 else negative
        correct_count += prediction == label
    zero_count = model.w.count(0.0)
    print(f"Accuracy: {correct_count}/{len(test)}={correct_count / len(test):g}")
    print(f"Zerofication rate: {zero_count}/{size}={zero_count / size:g}")  # the sparsity of w


if __name__ == "__main__":
    sample_paths = [str(Path(__file__).with_name(name)) for name in ("train.txt", "test.txt")]
    arguments = sys.argv[1:] or [*sample_paths, "10", "0.6"]
    if len(arguments) != 4:
        sys.exit(__doc__)
    main(arguments[0], arguments[1], int(arguments[2]), float(arguments[3]))
