"""Classification metrics: the confusion matrix, log loss and ROC AUC."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from math import log
from typing import Any


class ConfusionMatrix:
    """Counts of (y_true, y_pred) pairs. As in scikit-learn, a ratio whose denominator is zero is 0.0.

    support, predicted_counts and true_positives are counts by label, in order of first appearance.

    >>> matrix = ConfusionMatrix([("spam", "spam"), ("spam", "ham"), ("ham", "ham"), ("spam", "spam")])
    >>> matrix.accuracy, matrix.compute_precision("ham"), matrix.compute_f1("spam"), matrix.get_majority_class()
    (0.75, 0.5, 0.8, ('spam', 3))
    """

    def __init__(self, pairs: Iterable[tuple[Any, Any]] = ()) -> None:
        self.support: Counter[Any] = Counter()
        self.predicted_counts: Counter[Any] = Counter()
        self.true_positives: Counter[Any] = Counter()
        for y_true, y_pred in pairs:
            self.update(y_true, y_pred)

    def update(self, y_true: Any, y_pred: Any) -> None:
        self.support[y_true] += 1
        self.predicted_counts[y_pred] += 1
        if y_true == y_pred:
            self.true_positives[y_true] += 1

    @property
    def row_count(self) -> int:
        return self.support.total()

    @property
    def correct_count(self) -> int:
        return self.true_positives.total()

    @property
    def accuracy(self) -> float:
        return self.correct_count / (self.row_count or 1)

    def compute_precision(self, label: Any) -> float:
        return self.true_positives[label] / (self.predicted_counts[label] or 1)

    def compute_recall(self, label: Any) -> float:
        return self.true_positives[label] / (self.support[label] or 1)

    def compute_f1(self, label: Any) -> float:
        return 2 * self.true_positives[label] / (self.support[label] + self.predicted_counts[label] or 1)

    def get_majority_class(self) -> tuple[Any, int]:
        """Return the most frequent y_true and its support, which is the majority-class baseline's correct count."""
        return self.support.most_common(1)[0]


def compute_log_loss(probability: float, min_probability: float = 1e-15) -> float:
    """Return one row's log loss, given the probability of its true class, which is clipped at min_probability."""
    return -log(max(probability, min_probability))


def compute_roc_auc(negative_scores: Sequence[float], positive_scores: Sequence[float]) -> float:
    """Return the probability that a positive row outscores a negative one. A tie counts half."""
    ascending = sorted(negative_scores)
    win_count = sum(bisect_left(ascending, score) + bisect_right(ascending, score) for score in positive_scores) / 2
    return win_count / (len(negative_scores) * len(positive_scores))
