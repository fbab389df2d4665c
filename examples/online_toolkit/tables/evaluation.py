"""Evaluating a classifier on examples that it has not learned."""

from collections import Counter
from math import sqrt
from statistics import fmean
from typing import Any

from ..classifier import Classifier
from ..metrics import ConfusionMatrix, compute_log_loss, compute_roc_auc
from .encoders import Example

MIN_PROBABILITY = 1e-6  # so that no single row dominates a mean log loss
MAX_AUC_CLASSES = 100


class Evaluation:
    """The metrics of a model on examples. groups has each example's group id."""

    def __init__(self, model: Classifier, examples: list[Example], groups: list[int]) -> None:
        self.matrix = ConfusionMatrix()
        self._outcomes = []
        for x, y in examples:
            self.matrix.update(y, model.predict_one(x))
            self._outcomes.append((y, model.predict_proba_one(x)))
        self._group_sizes = Counter(groups).values()
        support = self.matrix.support
        self.log_loss = fmean(compute_log_loss(proba.get(y, 0.0), MIN_PROBABILITY) for y, proba in self._outcomes)
        self.prior_log_loss = fmean(compute_log_loss(support[y] / len(examples), MIN_PROBABILITY) for _, y in examples)

    def compute_accuracy_interval(self) -> tuple[float, float]:
        """Return the 95% Agresti-Coull interval. Errors within a group are correlated, so the sample size is Kish's."""
        sample_size = self.matrix.row_count**2 / sum(size**2 for size in self._group_sizes)
        center = (self.matrix.accuracy * sample_size + 2) / (sample_size + 4)
        margin = 2 * sqrt(center * (1 - center) / (sample_size + 4))
        return max(center - margin, 0), min(center + margin, 1)

    def compute_macro_auc(self) -> float:
        """Return the mean one-vs-rest ROC AUC of the most frequent classes. It needs two classes."""
        return fmean(self._compute_auc(y) for y, _ in self.matrix.support.most_common(MAX_AUC_CLASSES))

    def has_missed_minority_class(self) -> bool:
        _, max_support = self.matrix.get_majority_class()
        minority = (y for y, count in self.matrix.support.items() if count < max_support / 3)
        return any(self.matrix.compute_recall(y) < 0.5 for y in minority)

    def _compute_auc(self, label: Any) -> float:
        negatives = [proba.get(label, 0.0) for y, proba in self._outcomes if y != label]
        positives = [proba.get(label, 0.0) for y, proba in self._outcomes if y == label]
        return compute_roc_auc(negatives, positives)
