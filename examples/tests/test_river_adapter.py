"""Tests of river_adapter.py."""

import math
import pickle
import random
from collections import namedtuple
from datetime import date
from decimal import Decimal
from enum import Enum, IntEnum
from fractions import Fraction
from itertools import product
from statistics import mean

from support import compute_log_loss, get_uncalibrated_state

from online_toolkit import AROW, PA1, PA2, Classifier
from test_online_linear import ROOT, Case, generate_examples, needs_package, slow


@needs_package("river")
class RiverAdapter(Case):
    def create_classifier(self, *arguments, **keywords):
        return self.import_example("online_toolkit.river_adapter").OnlineLinearClassifier(*arguments, **keywords)

    def generate_stream(self, row_count=400, labels=(False, True), features=range(12)):
        return [(dict(x), y) for x, y in generate_examples(row_count, labels, features)]

    def train_classifier(self, classifier, rows, **keywords):
        for x, y in rows:
            classifier.learn_one(x, y, **keywords)
        return classifier

    def compute_progressive_accuracy(self, classifier, rows):
        from river import evaluate, metrics

        return evaluate.progressive_val_score(rows, classifier, metrics.Accuracy()).get()

    def create_ensembles(self):
        from river import drift, ensemble

        return [
            ensemble.BaggingClassifier(self.create_classifier(), n_models=3, seed=0),
            ensemble.AdaBoostClassifier(self.create_classifier(), n_models=3, seed=0),
            ensemble.SRPClassifier(self.create_classifier(), n_models=3, training_method="resampling", seed=0),
            ensemble.VotingClassifier(
                [self.create_classifier(), self.create_classifier("pa1"), self.create_classifier("ftrl")]
            ),
            drift.DriftRetrainingClassifier(self.create_classifier(), drift.binary.DDM()),
        ]

    @slow
    def test_demo_prints_expected_metrics(self):
        self.assertRegex(self.run_example("river_demo"), r"(?s)Accuracy: 8\d.*ROCAUC: 9\d.*bagged.*ROCAUC: 9\d")

    @slow
    def test_works_when_copied_beside_module(self):
        program = "model = OnlineLinearClassifier(); model.learn_one({'a': 1}, 'y'); print(model.predict_one({'a': 1}))"
        self.assertEqual(self.run_with_copied_files("online_toolkit.river_adapter", program), "y\n")

    @slow
    def test_passes_river_checks(self):
        from river import checks

        self.addCleanup(random.setstate, random.getstate())
        random.seed(0)  # the checks shuffle with the global generator
        for classifier in (
            self.create_classifier(),
            self.create_classifier("pa1", C=0.5),
            self.create_classifier("ftrl", average=True),
        ):
            for check in checks.yield_checks(classifier):
                with self.subTest(classifier.algorithm, check=check.__name__):
                    check(classifier.clone())

    def test_ngram_tuples_are_features(self):
        from river import feature_extraction

        pipeline = feature_extraction.BagOfWords(ngram_range=(2, 2)) | self.create_classifier("pa1", bias=0)
        texts = [("dog bites man", "dull"), ("man bites dog", "news")] * 50
        self.assertGreater(self.compute_progressive_accuracy(pipeline.clone(), texts), 0.97)

    def test_keys_are_one_feature_exactly_if_they_are_equal_in_a_dict(self):
        import numpy as np

        keys = [1, 1.0, True, np.int64(1), np.uint8(1), np.longdouble(1), np.True_, 1 + 0j, IntEnum("N", "A").A]
        keys += [0, -0.0, False, -1, Decimal(-1), 2**53 + 1, float(2**53), 1j, math.inf, Decimal("inf"), -math.inf]
        keys += [0.5, np.float32(0.5), Fraction(1, 2), 0.1, np.float32(0.1), Decimal("0.1")]
        keys += ["1", np.str_("1"), Enum("S", {"A": "1"}, type=str).A, "'1'", "\x001", "\x00'\\x001'", "", "None"]
        keys += [None, b"1", np.bytes_(b"1"), date(2024, 5, 1), np.datetime64(1, "ns")]
        keys += [(), (1,), (1, "a"), (1.0, np.str_("a")), namedtuple("Pair", "n s")(True, "a"), ("1", "a"), "(1, 'a')"]
        keys += [(True,), ((np.int64(1),), "a"), ((1,), "a"), ("a", "b"), ("a', 'b",)]
        keys += [frozenset([0, 8]), frozenset([8.0, 0])]
        for learned_key, value in product(keys, (2.0, "red", None)):
            classifier = self.create_classifier("perceptron", bias=0)
            classifier.learn_one({"other": 1.0}, False)
            classifier.learn_one({learned_key: value}, True)
            for key in keys:
                is_same_feature = classifier.predict_one({key: value})  # an unknown feature scores 0, so gives False
                self.assertEqual(is_same_feature, key in {learned_key: value}, (learned_key, key, value))

    def test_integer_and_string_keys_in_one_row_are_both_learned(self):
        rows = [({"1": 0.0, 1: 1.0}, "integer"), ({1: 0.0, "1": 1.0}, "string")]
        classifier = self.train_classifier(self.create_classifier(), rows * 5, w=2)
        classifier.calibrate(rows * 5)
        for copied in classifier, pickle.loads(pickle.dumps(classifier)):
            self.assertGreater(min(copied.predict_proba_one(x)[y] for x, y in rows), 0.8)

    def test_string_keys_keep_their_names(self):
        rows = [({"age": 2.0, "town": "Rome", "<s>": 1.0, "1": None}, True)]
        expected = Classifier(AROW()).partial_fit(rows)
        self.assertEqual(self.train_classifier(self.create_classifier(), rows).model.weights(), expected.weights())

    def test_release_5_pickle_keeps_its_names_until_cloned_untrained(self):
        self.import_example("online_toolkit.river_adapter")
        legacy = pickle.loads((ROOT / "examples/tests/saved_models/release_5/river_adapter.pickle").read_bytes())
        rows = [({7: 1.0}, 1), ({8: 1.0}, 0)] * 20
        clones = (legacy.clone({"r": 2}, include_attributes=True), True), (legacy.clone(), False)
        for clone, uses_repr in clones:
            self.train_classifier(clone, rows)
            self.assertEqual(clone.predict_proba_one({7: 1.0}) == clone.predict_proba_one({"7": 1.0}), uses_repr)

    def test_probabilities_are_calibrated_with_sample_weights(self):
        for labels, weight in ((False, True), 1), ("abcd", 3):
            rows = self.generate_stream(3000, labels, range(3))
            classifier, overconfidence = self.create_classifier("pa1", C=0.05), []
            for x, y in rows:
                overconfidence.append(
                    max(classifier.predict_proba_one(x).values(), default=0) - (classifier.predict_one(x) == y)
                )
                classifier.learn_one(x, y, w=weight)
            self.assertLess(abs(mean(overconfidence[600:])), 0.04)

    def test_most_probable_label_is_predicted_even_for_large_scores(self):
        rows = self.generate_stream(50, "abcd")
        classifier = self.train_classifier(self.create_classifier(), rows)
        for (x, _), scale in product(rows, [1, 1e50]):
            scaled = {feature: scale * value for feature, value in x.items()}
            probabilities = classifier.predict_proba_one(scaled)
            self.assertEqual(max(probabilities, key=probabilities.get), classifier.predict_one(scaled))

    def test_calibrate_reduces_log_loss(self):
        rows = self.generate_stream(900, "abcd")
        classifier = self.train_classifier(self.create_classifier("perceptron"), rows[:300])
        online_log_loss = compute_log_loss(classifier, rows[600:])
        classifier.calibrate(rows[300:600])
        self.assertLess(compute_log_loss(classifier, rows[600:]), online_log_loss)

    def test_predict_proba_rejects_invalid_input(self):
        classifier = self.train_classifier(self.create_classifier(), self.generate_stream(20))
        self.assertRaisesRegex(ValueError, "finite number", classifier.predict_proba_one, {"calibrate": math.inf})

    @slow
    def test_ensembles_are_about_as_accurate_as_single_learner(self):
        for labels in (False, True), "abcd":
            rows = self.generate_stream(labels=labels, features=range(20))
            baseline = self.compute_progressive_accuracy(self.create_classifier(), rows)
            self.assertGreater(baseline, 0.8)
            for classifier in self.create_ensembles():
                with self.subTest(type(classifier).__name__, labels=labels):
                    self.assertGreater(self.compute_progressive_accuracy(classifier, rows), baseline - 0.04)

    @slow
    def test_random_patches_learn_from_feature_subsets(self):
        from river import ensemble

        for labels in (False, True), "abcd":
            patches = ensemble.SRPClassifier(self.create_classifier(), n_models=3, seed=0)
            self.assertGreater(
                self.compute_progressive_accuracy(patches, self.generate_stream(labels=labels, features=range(40))),
                0.85,
            )

    def test_model_selection_finds_better_hyperparameter(self):
        from river import bandit, metrics, model_selection, utils

        for labels in (False, True), "abcd":
            grid = self.create_classifier("ftrl"), {"l1": [1e6, 0.0]}  # l1=1e6 keeps every weight at zero
            policy = bandit.EpsilonGreedy(0.1, burn_in=20, seed=0)
            selectors = [
                model_selection.SuccessiveHalvingClassifier(utils.expand_param_grid(*grid), metrics.Accuracy(), 100),
                model_selection.BanditClassifier(utils.expand_param_grid(*grid), metrics.Accuracy(), policy),
            ]
            for selector in selectors:
                with self.subTest(type(selector).__name__, labels=labels):
                    self.assertGreater(
                        self.compute_progressive_accuracy(selector, self.generate_stream(labels=labels)), 0.7
                    )
                    self.assertEqual(selector.best_model.model.l1, 0.0)

    def test_clone_keeps_hyperparameters_and_is_untrained(self):
        clone = self.train_classifier(
            self.create_classifier("pa1", C=0.5, average=True), self.generate_stream(20)
        ).clone()
        self.assertEqual(clone.model.to_dict(), Classifier(PA1(0.5, average=True)).to_dict())

    def test_clone_overrides_only_new_params(self):
        original = self.create_classifier("pa1", C=0.5, average=True)
        self.assertEqual(
            repr(original.clone({"C": 2, "bias": 0}).model), repr(Classifier(PA1(2, average=True, bias=0)))
        )
        self.assertEqual(repr(original.clone({"algorithm": "pa2"}).model), repr(Classifier(PA2(0.5, average=True))))

    def test_clone_with_attributes_applies_new_hyperparameters_to_trained_copy(self):
        rows = self.generate_stream(40)
        for keywords in {}, {"r": 2, "bins": 3}:
            original, expected = (
                self.train_classifier(self.create_classifier(**keywords), rows[:21], w=1.5) for _ in range(2)
            )
            before = original.model.to_dict()
            clone = original.clone({**keywords, "r": 5, "algorithm": "arow", "bias": 1}, include_attributes=True)
            expected.model.r = 5.0
            for classifier in clone, expected:
                self.train_classifier(classifier, rows[21:], w=1.5)
            self.assertEqual(clone.model.to_dict(), expected.model.to_dict())
            self.assertEqual(clone.clone().model.r, 5)
            self.assertEqual((original.model.to_dict(), original.settings), (before, keywords))

    def test_clone_with_attributes_overrides_only_named_hyperparameters(self):
        original = self.create_classifier("ftrl", l1=1)
        original.model.l1 = original.model.l2 = 3.0
        clone = original.clone({"l1": 1}, include_attributes=True)
        self.assertEqual((clone.model.l1, clone.model.l2), (1, 3))

    def test_clone_with_attributes_rejects_fixed_and_invalid_parameters(self):
        original = self.train_classifier(self.create_classifier(r=2, bins=3), self.generate_stream(20))
        changes = {"algorithm": "pa1", "bias": 0, "average": True, "scale": True, "bins": 4, "pairs": True, "cells": 6}
        for name, value in changes.items():
            pattern = f"{name} .*cannot change from .*include_attributes=False"
            self.assertRaisesRegex(ValueError, pattern, original.clone, {name: value}, include_attributes=True)
        self.assertRaisesRegex(ValueError, "r must be", original.clone, {"r": -1}, include_attributes=True)

    def test_mutate_raises_instead_of_ignoring_change(self):
        classifier = self.train_classifier(self.create_classifier(r=2), self.generate_stream(20))
        before = classifier.model.to_dict(), repr(classifier)
        for name, value in {"r": 5, "algorithm": "pa1", "settings": {"r": 5}, "model": {"r": 5}}.items():
            self.assertRaisesRegex(ValueError, f"'{name}' is not", classifier.mutate, {name: value})
        self.assertEqual((classifier.model.to_dict(), repr(classifier)), before)

    def test_integer_sample_weight_repeats_example(self):
        rows = self.generate_stream(20)
        for weight in 0, 1, 3:
            weighted = self.train_classifier(self.create_classifier(), rows, w=weight)
            repeated = self.train_classifier(self.create_classifier(), [row for row in rows for _ in range(weight)])
            self.assertEqual(get_uncalibrated_state(weighted.model), get_uncalibrated_state(repeated.model))

    def test_fractional_sample_weights_accumulate_per_label(self):
        classifier = self.train_classifier(
            self.create_classifier(), [({"a": 1}, "first"), ({"b": 1}, "second")] * 10, w=0.5
        )
        self.assertEqual((classifier.model.t, classifier.model.labels), (10, ["first", "second"]))

    def test_invalid_sample_weight_is_rejected(self):
        for weight in -1, math.nan, math.inf:
            self.assertRaisesRegex(
                ValueError, "w must be", self.create_classifier().learn_one, {"a": 1}, True, w=weight
            )

    def test_sample_weight_reaches_ensemble_members(self):
        from river import compose, ensemble

        step_counts = []
        for weight in 1, 2:
            bagging = ensemble.BaggingClassifier(self.create_classifier(), n_models=2, seed=0)
            self.train_classifier(compose.Pipeline(bagging), self.generate_stream(20), w=weight)
            step_counts.append(bagging[0].model.t)
        self.assertTrue(0 < 2 * step_counts[0] == step_counts[1], step_counts)

    def test_keywords_for_other_pipeline_steps_are_ignored(self):
        from river import ensemble

        rows = self.generate_stream(20)
        x, _ = rows[0]
        bagging = ensemble.BaggingClassifier(self.create_classifier(), n_models=2, seed=0)
        for classifier in self.create_classifier(), bagging:
            reference = self.train_classifier(classifier.clone(), rows)
            timestamped = self.train_classifier(classifier.clone(), rows, t=5)
            self.assertEqual(timestamped.predict_proba_one(x, t=5), reference.predict_proba_one(x))
            self.assertEqual(timestamped.predict_one(x, t=5), reference.predict_one(x))
