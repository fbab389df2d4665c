"""Tests of class_weight, which resamples the rows by class."""

import copy
import math
from itertools import product

from support import Case, compute_balanced_accuracy, compute_recall, generate_imbalanced_rows, get_uncalibrated_state

import online_toolkit as tk
from online_toolkit import AROW, PA, PA1, Classifier, Perceptron
from test_online_linear import generate_examples, slow


class Resampling(Case):
    SMALL_BATCH = [({y: 1.0}, y) for y in "abc"] * 2

    def test_class_fractions_follow_class_weights(self):
        rows = [({"a": 1.0}, 0)] * 900 + [({"b": 1.0}, 1)] * 100
        for class_weight, expected_fraction in ("balanced", 0.5), ({1: 3}, 0.25), ({0: 0.001, 1: 0.001, 7: 1}, 0.1):
            for train in Classifier.fit, Classifier.partial_fit:
                model = train(Classifier(Perceptron(1e9, bias=0)), rows, class_weight=class_weight)
                self.assertAlmostEqual(model.weights()["b"] / model.t, expected_fraction, delta=0.02)
                self.assertEqual(model.weights()["a"], -900)

    def test_small_batch_keeps_every_class(self):
        for seed in range(9):
            model = Classifier(AROW()).fit(self.SMALL_BATCH, class_weight={"c": 10}, seed=seed)
            self.assertEqual((model.accuracy(self.SMALL_BATCH), model.t), (1, 24))

    def test_extreme_weight_gives_bounded_epoch_length(self):
        self.assertAlmostEqual(Classifier(AROW()).fit(self.SMALL_BATCH, class_weight={"c": 1e9}).t, 1006, delta=3)
        self.assertEqual(Classifier(AROW()).partial_fit(self.SMALL_BATCH, class_weight={"c": 1e9}).t, 2000)

    def test_explicit_weights_are_independent_of_batch_size(self):
        rows = generate_imbalanced_rows(700, 0)
        for class_weight, batch_size in product(({0: 1, 1: 35}, {1: 35}, {0: 0.51, 1: 19.2}, {1: 5000}), (1, 7)):
            model = Classifier(PA())
            for start in range(0, len(rows), batch_size):
                model = copy.copy(model) if start == 350 else model
                model.partial_fit(rows[start : start + batch_size], class_weight=class_weight)
            single_batch = Classifier(PA()).partial_fit(rows, class_weight=class_weight)
            self.assertEqual(get_uncalibrated_state(model), get_uncalibrated_state(single_batch))

    def test_fractional_weight_accumulates_across_single_row_batches(self):
        model = Classifier(PA())
        for _ in range(100):
            model.partial_fit([({"a": 1.0}, 1)], class_weight={1: 2.3})
        self.assertAlmostEqual(model.t, 230, delta=2)

    def test_minority_class_is_recalled_with_single_row_batches(self):
        model = Classifier(PA1(0.01, average=True))
        for row in generate_imbalanced_rows(3000, 0):
            model.partial_fit([row], class_weight={1: 35})
        self.assertGreater(compute_recall(model, generate_imbalanced_rows(3000, 1), 1), 0.7)

    def test_invalid_class_weight_is_rejected(self):
        for class_weight in "balance", {"1": 5}, {1: -1}, {1: math.nan}, {-1: 0, 1: 0}, [1, 2]:
            self.assertRaisesRegex(
                ValueError, "class.weight", Classifier(PA()).fit, generate_examples(), class_weight=class_weight
            )

    @slow
    def test_balanced_auto_fit_recalls_minority_class(self):
        train, test = generate_imbalanced_rows(600, 0), generate_imbalanced_rows(3000, 1)
        self.assertGreater(compute_balanced_accuracy(tk.auto_fit(train, class_weight="balanced"), test), 0.75)

    @slow
    def test_balanced_rank_learners_reports_balanced_accuracy(self):
        # Class 2 has one row, so its held-out recall is 0, and it has a third of the weight.
        rows = generate_imbalanced_rows(600, 0)[:300] + [({}, 2)]
        accuracies = [accuracy for accuracy, _, _ in tk.rank_learners(rows, class_weight="balanced")]
        self.assertLess(max(accuracies), 2 / 3 + 0.01)

    def test_cross_validate_accepts_class_weight(self):
        rows, model = generate_imbalanced_rows(500, 0), Classifier(PA1(0.1, average=True))
        unweighted, balanced = (sum(tk.cross_validate(model, rows, class_weight=w)) / 5 for w in (None, "balanced"))
        self.assertTrue(0.6 < balanced < unweighted - 0.05, (balanced, unweighted))
