"""Tests of the confusion matrix, log loss and ROC AUC."""

import doctest
import math
import random
import unittest

from online_toolkit import metrics
from online_toolkit.metrics import ConfusionMatrix, compute_log_loss, compute_roc_auc
from test_online_linear import needs_package


class MetricsTest(unittest.TestCase):
    def test_confusion_matrix_computes_each_metric(self):
        matrix = ConfusionMatrix(zip("aaaabb", "aaabbc"))
        matrix.update("b", "a")
        self.assertEqual((matrix.correct_count, matrix.row_count, matrix.accuracy), (4, 7, 4 / 7))
        self.assertEqual((matrix.support, matrix.get_majority_class()), ({"a": 4, "b": 3}, ("a", 4)))
        self.assertEqual(matrix.compute_precision("b"), 1 / 2)
        self.assertEqual(matrix.compute_recall("b"), 1 / 3)
        self.assertEqual(matrix.compute_f1("b"), 2 / 5)

    def test_zero_denominator_gives_zero(self):
        matrix = ConfusionMatrix()
        ratios = matrix.accuracy, matrix.compute_precision("a"), matrix.compute_recall("a"), matrix.compute_f1("a")
        self.assertEqual(ratios, (0, 0, 0, 0))

    def test_log_loss_clips_probability(self):
        self.assertAlmostEqual(compute_log_loss(0.5), math.log(2))
        self.assertAlmostEqual(compute_log_loss(0.0), 15 * math.log(10))
        self.assertAlmostEqual(compute_log_loss(1e-9, min_probability=1e-6), 6 * math.log(10))

    def test_roc_auc_counts_tie_as_half(self):
        self.assertEqual(compute_roc_auc([2, 1], [2, 3]), 3.5 / 4)

    def test_docstring_example_passes(self):
        self.assertEqual(tuple(doctest.testmod(metrics)), (0, 2))

    @needs_package("sklearn")
    def test_metrics_match_scikit_learn(self):
        from sklearn.metrics import precision_recall_fscore_support

        rng = random.Random(0)
        y_true, y_pred = rng.choices("abc", k=99), rng.choices("abd", k=99)
        matrix = ConfusionMatrix(zip(y_true, y_pred))
        expected = precision_recall_fscore_support(y_true, y_pred, labels=list("abcd"), zero_division=0)
        for compute, values in zip([matrix.compute_precision, matrix.compute_recall, matrix.compute_f1], expected):
            for label, value in zip("abcd", values):
                self.assertAlmostEqual(compute(label), value)
