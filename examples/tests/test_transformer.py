"""Tests of the feature transformer: max-abs scaling (scale), splines (bins) and pairwise interactions (pairs)."""

import copy
import random
from itertools import product
from unittest import mock

from support import Case, create_stream_model, generate_table

import online_linear as ol
from online_toolkit import AROW, FTRL, PA, Classifier, Perceptron, pipeline
from online_toolkit.preprocessing.transformer import Transformer
from test_online_linear import BUILT_IN, generate_examples, slow


class SplinesAndInteractions(Case):
    def test_spline_interpolates_between_adjacent_knots(self):
        rows = [({"a": float(value)}, 1) for value in (10, 20, 40, 15, 35)]
        model = Classifier(Perceptron(99, bias=0), bins=2).fit(rows)
        self.assertEqual(model.weights(), {"a~10": 1.5, "a~20": 1.75, "a~40": 1.75})
        scores = [model.scores_one({"a": value})[1] for value in (-5, 10, 12, 1e9)]
        self.assertEqual(scores, [1.5, 1.5, 1.5 * 0.8 + 1.75 * (1 - 0.8), 1.75])

    def test_interactions_multiply_quantiles_with_bins(self):
        rows = [({"a": a, "b": 7.0}, 1) for a in (1000.0, 1001.0, 1002.0, 5000.0)]
        model = Classifier(Perceptron(99, bias=0), bins=3, pairs=True).fit(rows)
        self.assertEqual(model.weights()["a*b"], -0.5 + 0 + 0.5 + 1)

    def test_singleton_feature_is_skipped_until_it_recurs(self):
        rows = generate_table(100)
        model = Classifier(AROW(), bins=4, pairs=True).fit(
            [({**x, "id": f"C{n}"}, y) for n, (x, y) in enumerate(rows)], epochs=3
        )
        self.assertEqual(model.weights(), Classifier(AROW(), bins=4, pairs=True).fit(rows, epochs=3).weights())
        updated = copy.copy(model).partial_fit([({"id": "C7"}, y) for y in (True, False)])
        self.assertIn("id=C7", updated.weights())

    def test_infrequent_feature_gets_no_interactions_until_it_is_frequent(self):
        for row_count, nonzero_count, has_interactions in (
            (1500, 10, False),
            (1500, 11, True),
            (300, 3, False),
            (300, 4, True),
        ):
            rows = [({**x, "infrequent": n < nonzero_count}, y) for n, (x, y) in enumerate(generate_table(row_count))]
            model = Classifier(FTRL(), bins=4, pairs=True).fit(rows)
            self.assertIn("infrequent", model.weights())
            self.assertEqual(any("infrequent" in name for name in model.weights() if "*" in name), has_interactions)
            model.partial_fit(rows[:3], epochs=2)
            self.assertTrue(any("infrequent" in name for name in model.weights() if "*" in name))

    def test_infrequent_features_count_towards_row_length_limit(self):
        long_rows = [(dict.fromkeys(range(1001), 1.0), y) for y in (True, False)]
        with self.assertRaisesRegex(ValueError, "got 1,001"):
            Classifier(PA(), bins=4, pairs=True).fit([({"a": 1}, True)] * 200 + long_rows)

    def test_interactions_are_downweighted_in_long_rows(self):
        for feature_count, expected_weight in (4, 1), (8, 0.5), (16, 0.25):
            model = Classifier(Perceptron(), bins=2, pairs=True).fit([(dict.fromkeys(range(feature_count), 1.0), 1)])
            self.assertAlmostEqual(model.weights()["0*1"], expected_weight)

    def test_row_over_training_length_limit_can_be_predicted(self):
        rows = [({"common": 1.0, f"w{n}": 1.0, f"is {n % 2}": 1.0}, n % 2) for n in range(1100)]
        rows = rows[:2] * 9 + rows  # the model converges first, so the unique tokens get no weight
        model = Classifier(PA(), bins=2, pairs=True).partial_fit(rows)
        long_row = {f"w{n}": 1.0 for n in range(1100)}
        self.assertEqual([model.predict_one({**long_row, "common": 1.0, f"is {y}": 1.0}) for y in (0, 1)], [0, 1])

    def test_interactions_learn_xor(self):
        for low, options in product((0, -1), ({}, {"bins": 2}, {"scale": True})):
            rows = [({"a": a, "b": b}, a != b) for a, b in product((low, 1), repeat=2)]
            self.assertEqual(Classifier(Perceptron(), pairs=True, **options).fit(rows, epochs=50).accuracy(rows), 1)
            self.assertLess(Classifier(Perceptron(), **options).fit(rows, epochs=50).accuracy(rows), 1)

    def test_interaction_is_independent_of_feature_order(self):
        model = Classifier(Perceptron(99, bias=0), pairs=True).partial_fit(
            [({"b": 2, "a": 3, 1: 1}, 1), ({"a": 1, "b": 1, "c": 0}, 1)]
        )
        self.assertEqual(model.weights(), {1: 1, "a": 4, "b": 3, "1*a": 3, "1*b": 2, "a*b": 7})

    def test_rejected_batch_leaves_knots_and_features_unchanged(self):
        model = Classifier(PA(), pairs=True, bins=2).fit(generate_examples())
        before = model.to_dict()
        rows = [({1: 100.0 + n, f"new{n % 200}": 1.0}, "new") for n in range(400)]
        rows += [(dict.fromkeys(range(1001), 1.0), "new")] * 2
        self.assertRaisesRegex(ValueError, "at most 1,000 features", model.partial_fit, rows, shuffle=True)
        self.assertEqual(model.to_dict(), before)

    def test_exceeding_interaction_limits_leaves_model_unchanged(self):
        model = Classifier(PA(), pairs=True, bins=2).fit(generate_examples())
        before = model.to_dict()
        self.assertRaisesRegex(ValueError, "1,000 .* got 1,001", model.learn_one, dict.fromkeys(range(1001), 1), 1)
        with mock.patch.object(pipeline, "MAX_FEATURES", 200):
            self.assertRaisesRegex(ValueError, "limit of 200", model.fit, [(dict.fromkeys(range(99), 1), 1)])
        self.assertEqual(model.to_dict(), before)

    def test_stream_keeps_learning_at_feature_limit(self):
        rows = [({"a": 1.0, f"w{index % 60}": 1.0, f"v{index % 7}": 1.0}, index % 60 % 2) for index in range(600)]
        for options, batch_options in product(({}, {"bins": 2, "cells": 6}), ({}, {"shuffle": True})):
            model = Classifier(PA(), pairs=True, **options).partial_fit(rows[:2])
            with mock.patch.object(pipeline, "MAX_FEATURES", 30):
                model.partial_fit(rows, **batch_options)
            self.assertEqual(model.accuracy(rows), 1)
            self.assertLess(len(model.to_dict()["features"]), 30 + 68 + 9)  # the limit, the inputs, one row's excess
            self.assertEqual(model.scores_one({"unseen": 1.0}), model.scores_one({}))

    def test_id_in_stream_gets_no_interactions_or_cells(self):
        rows = generate_table(400)
        feature_counts = []
        for later_rows in rows[100:], [({**x, "id": f"C{index}"}, y) for index, (x, y) in enumerate(rows[100:])]:
            model = create_stream_model().partial_fit(rows[:100] + later_rows)
            feature_counts.append(len(model.to_dict()["features"]))
        self.assertEqual(feature_counts[1] - feature_counts[0], 300)
        model.partial_fit([({**x, "id": "C7"}, y) for x, y in rows[:10]])
        self.assertIn("id=C7*price", model.weights())


class PredictThenLearn(Case):
    def test_row_is_transformed_and_scored_once(self):
        rows = [({"a": index % 3 + 1, "b": index % 2 + 1}, "xyz"[index % 3]) for index in range(60)]
        model = create_stream_model().partial_fit(rows)
        spies = [
            self.enterContext(mock.patch.object(owner, name, autospec=True, side_effect=getattr(owner, name)))
            for owner, name in [(Transformer, "transform_row"), (ol._WeightStore, "score_columns")]
        ]
        for x, y in rows:
            model.predict_one(x)
            model.predict_proba_one(x)
            model.learn_one(x, y)
        self.assertEqual([spy.call_count for spy in spies], [60, 60])

    def test_row_modified_in_place_is_scored_again(self):
        model = create_stream_model().fit(generate_examples())
        for x, index in ([[1, 0.5]], 0), ({1: 0.5}, None):
            before = model.scores_one(x)
            (x if index is None else x[index])[1] = -2.0
            self.assertNotEqual(model.scores_one(x), before)

    def test_long_row_is_rejected_after_it_was_predicted(self):
        model = Classifier(PA(), bins=2, pairs=True).partial_fit([({index: 1.0}, 1) for index in range(1001)] * 11)
        x = dict.fromkeys(range(1001), 1.0)
        with mock.patch("online_toolkit.preprocessing.interactions.nlargest", return_value=[0, 1]):  # for speed
            model.predict_one(x)
        self.assertRaisesRegex(ValueError, "at most 1,000 features", model.learn_one, x, 1)


class MaxAbsScaling(Case):
    @slow
    def test_late_outlier_preserves_accuracy(self):
        rng = random.Random(0)
        points = [{"a": rng.uniform(0, 300), "b": rng.uniform(0, 1)} for _ in range(900)]
        rows = [(x, x["a"] / 300 + x["b"] > 1) for x in points]
        for learner, options in product(BUILT_IN, [{"scale": True}, {"bins": 4, "pairs": True}]):
            model = Classifier(learner(), **options).fit(rows[:400], epochs=5)
            before = model.accuracy(rows[400:])
            model.learn_one({"a": 3000.0, "b": 0.5}, True)
            self.assertGreater(model.accuracy(rows[400:]), before - 0.01, model)

    def test_mislabelled_outlier_has_bounded_step_size(self):
        model = Classifier(Perceptron(bias=0), scale=True).partial_fit([({"a": 1.0, "b": 1.0}, 1)] * 60)
        model.learn_one({"a": 1.01e6, "b": 1.0}, -1)
        self.assert_close(model.weights(), {"b": 1 - 1e-6})

    def test_max_abs_tracks_new_and_growing_features(self):
        model = Classifier(Perceptron(1e9, bias=0), scale=True).partial_fit([({"old": 1.0}, 1)] * 200)
        model.partial_fit([({"late": value}, 1) for value in (0.001, 100.0)] + [({"old": 5.0}, 1)])
        self.assertEqual(dict(model.to_dict()["peaks"]), {"old": 1.01, "late": 100.0})
        self.assertEqual(dict(model.partial_fit([({"old": 5.0}, 1)] * 200).to_dict()["peaks"])["old"], 5.0)

    def test_features_are_divided_by_max_abs(self):
        rows = [({"a": 2.0}, 1), ({"a": -8.0}, 1)]
        self.assertEqual(Classifier(Perceptron(9, bias=0), scale=True).fit(rows).weights(), {"a": (2 / 8 - 1) / 8})
        self.assertEqual(
            Classifier(Perceptron(9, bias=0), scale=True).partial_fit(rows + rows[:1]).weights(), {"a": 2 / 8 / 8}
        )
