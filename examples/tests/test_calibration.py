"""Tests of predict_proba_one and probability calibration."""

import copy
import math
from itertools import product
from statistics import mean

from support import Case, compute_log_loss, compute_overconfidence, generate_imbalanced_rows

import online_toolkit as tk
from online_toolkit import AROW, FTRL, PA, PA1, Classifier, Perceptron
from test_online_linear import generate_examples, slow


class Calibration(Case):
    def test_only_binary_ftrl_needs_no_calibration(self):
        model = Classifier(FTRL()).fit(generate_examples(labels=("ham", "spam")))
        spam = 1 / (1 + math.exp(-model.scores_one({1: 0.5})["spam"]))
        self.assert_close(model.predict_proba_one({1: 0.5}), {"spam": spam, "ham": 1 - spam})
        self.assertAlmostEqual(sum(model.predict_proba_one({1: 1e100}).values()), 1)
        for uncalibrated in (
            Classifier(AROW()).fit(generate_examples()),
            Classifier(FTRL()).fit(generate_examples(labels="abc")),
        ):
            self.assertRaisesRegex(ValueError, "calibrate", uncalibrated.predict_proba_one, {})

    def test_probabilities_with_fewer_than_two_classes(self):
        for model in Classifier(FTRL()), Classifier(AROW()):
            self.assertEqual(model.predict_proba_one({1: 1.0}), {})
            self.assertEqual(model.partial_fit([({1: 1.0}, "a")]).predict_proba_one({1: -9.0}), {"a": 1.0})
            self.assertRaisesRegex(ValueError, "two classes", model.calibrate, [({}, "a")])

    def test_calibrate_minimizes_log_loss_at_any_scale(self):
        rows = generate_examples(900, "abc", range(3))
        for scale in 1e-30, 1.0, 1e30:
            scaled = [([(i, value * scale) for i, value in x], y) for x, y in rows]
            model = (
                Classifier(Perceptron(bias=0, average=True))
                .fit(scaled[:300])
                .calibrate([*scaled[300:], ({}, "unknown")])
            )
            state = model.to_dict()
            perturbed_models = [tk.from_dict({**state, "temperature": state["temperature"] * k}) for k in (0.9, 1.1)]
            self.assertLess(
                compute_log_loss(model, scaled[300:]),
                min(compute_log_loss(perturbed, scaled[300:]) for perturbed in perturbed_models),
            )

    def test_calibrate_restores_prior_after_balanced_training(self):
        model = Classifier(PA1(average=True)).fit(generate_imbalanced_rows(3000, 0), epochs=3, class_weight="balanced")
        test = generate_imbalanced_rows(5000, 2)
        y_pred = [model.predict_one(x) for x, _ in test]
        model.calibrate(generate_imbalanced_rows(3000, 1))
        self.assertAlmostEqual(mean(model.predict_proba_one(x)[1] for x, _ in test), 0.02, delta=0.007)
        self.assertEqual([model.predict_one(x) for x, _ in test], y_pred)

    def test_third_class_preserves_odds_of_first_two(self):
        rows = generate_examples(900, "ab", range(3))
        model = Classifier(AROW(bias=0)).fit(rows[:300]).calibrate(rows[300:600])
        before = copy.copy(model)
        for updated in model.partial_fit([({"new": 1.0}, "c")]), copy.copy(model):
            for x, _ in rows[600:620]:
                old, new = before.predict_proba_one(x), updated.predict_proba_one(x)
                self.assertAlmostEqual(old["a"], new["a"] / (new["a"] + new["b"]))
            self.assertLess(compute_log_loss(updated, rows[600:]), compute_log_loss(before, rows[600:]) + 0.01)

    def test_fit_during_calibrate_discards_calibration(self):
        def iter_rows_then_refit():
            yield from generate_examples()
            model.fit(generate_examples(labels="pq"))

        model = Classifier(AROW()).fit(generate_examples())
        self.assertRaisesRegex(
            ValueError, "calibrate first", model.calibrate(iter_rows_then_refit()).predict_proba_one, {}
        )

    @slow
    def test_online_calibration_works_for_any_learner_class_count_and_scale(self):
        for learner, labels, scale in product((Perceptron, AROW, FTRL), ("ab", "abcde"), (1, 300)):
            rows = [([(i, value * scale) for i, value in x], y) for x, y in generate_examples(2500, labels, range(4))]
            self.assertLess(abs(compute_overconfidence(Classifier(learner()), rows)), 0.04, (learner, labels, scale))

    def test_online_calibration_keeps_prior_under_class_weights(self):
        model = Classifier(FTRL())
        for row in generate_imbalanced_rows(4000, 0):
            model.partial_fit([row], class_weight={1: 30})
        self.assertAlmostEqual(
            mean(model.predict_proba_one(x)[1] for x, _ in generate_imbalanced_rows(3000, 1)), 0.02, delta=0.015
        )

    def test_only_batch_smaller_than_training_history_updates_calibration(self):
        rows = generate_examples(1500, "abc", range(3))
        model = Classifier(PA1(average=True)).fit(rows[:100]).partial_fit(rows[100:500], epochs=2)
        self.assertRaisesRegex(ValueError, "calibrate first", model.predict_proba_one, {})
        model.partial_fit(sorted(rows[500:1000], key=lambda row: row[1]), shuffle=True)
        recalibrated = copy.copy(model).calibrate(rows[1000:])
        self.assertLess(compute_log_loss(model, rows[1000:]), compute_log_loss(recalibrated, rows[1000:]) + 0.05)

    def test_fit_resets_calibration(self):
        model = Classifier(AROW()).fit(generate_examples()).calibrate(generate_examples()).fit(generate_examples())
        self.assertRaisesRegex(ValueError, "calibrate", model.predict_proba_one, {})

    def test_label_smoothing_bounds_confidence_on_small_calibration_set(self):
        rows = [({"a": 1.0}, 1), ({"a": -1.0}, 0)] * 4
        self.assertAlmostEqual(
            Classifier(PA(bias=0)).fit(rows).calibrate(rows).predict_proba_one({"a": 1})[1], 0.9, places=3
        )

    def test_online_calibration_after_fit_needs_warmup(self):
        rows = [([(i, 30 * value) for i, value in x], y) for x, y in generate_examples(1200, "ab", range(2))]
        model = Classifier(Perceptron(average=True)).fit(rows[:500], epochs=3)
        for start, stop in (500, 501), (501, 690):
            model = copy.copy(model.partial_fit(rows[start:stop]))
            self.assertRaisesRegex(ValueError, "calibrate first", model.predict_proba_one, {})
        model.partial_fit(rows[690:710])
        confidence = mean(max(model.predict_proba_one(x).values()) for x, _ in rows[710:])
        self.assertAlmostEqual(confidence, model.accuracy(rows[710:]), delta=0.07)

    def test_ftrl_keeps_its_sigmoid_during_warmup(self):
        model = Classifier(FTRL()).fit(generate_examples()).partial_fit(generate_examples(9))
        self.assert_close(model.predict_proba_one({1: 0.5}), model.learner.predict_proba_one({1: 0.5}))

    def test_stream_of_negative_examples_leaves_probability_for_positive_class(self):
        for label, positive in (0, 1), (-1, 1), (False, True):
            model = Classifier(FTRL()).partial_fit([({"a": 1.0}, label)] * 3)
            self.assert_close(model.predict_proba_one({"a": 1.0}), model.learner.predict_proba_one({"a": 1.0}))
            self.assertTrue(0.1 < model.predict_proba_one({"a": 1.0})[positive] < 0.5)

    def test_late_class_is_penalized_until_it_has_several_rows(self):
        rows = generate_examples(600, "ab")
        model = Classifier(AROW()).fit(rows[:300], class_weight="balanced").calibrate(rows[300:])
        penalties = []
        for _ in range(8):
            model = copy.copy(model.partial_fit([({"new": 1.0}, "c")], class_weight={"c": 1}))
            adjusted, raw = model.scores_one({}), model.learner.scores_one({})
            self.assertAlmostEqual(adjusted["a"] - adjusted["b"], raw["a"] - raw["b"])
            penalties.append((raw["c"] - raw["a"]) - (adjusted["c"] - adjusted["a"]))
        self.assertGreater(min(penalties[:5]), 0.1)
        self.assertAlmostEqual(penalties[-1], 0)
