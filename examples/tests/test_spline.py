"""Tests of the linear splines that bins enables: knot placement, and continued training after fit."""

import copy
import math
import random
from itertools import product
from unittest import mock

from support import Case, compute_progressive_recall, compute_recall, create_stream_model, generate_table, get_knots

import online_toolkit as tk
from online_toolkit import AROW, FTRL, PA, PA1, Classifier
from test_online_linear import BUILT_IN, slow


class KnotPlacement(Case):
    def generate_mostly_ones(self, row_count, seed):
        rng = random.Random(seed)
        values = [1 if rng.random() < 0.9 else rng.uniform(2, 100) for _ in range(row_count)]
        return [({"v": v}, 30 < v < 60) for v in values]

    @slow
    def test_knots_track_seasonal_drift(self):
        rng = random.Random(0)
        year = [52 - 14 * math.cos(hour / 1394) + 5 * math.sin(hour / 3.82) + rng.gauss(0, 1) for hour in range(8760)]
        rows = [({"t": t}, t > 60) for t in year]
        self.assertGreater(compute_progressive_recall(create_stream_model(), rows), 0.9)
        self.assertGreater(compute_progressive_recall(create_stream_model().fit(rows[:1000]), rows[1000:]), 0.9)

    def test_constant_feature_can_start_to_vary(self):
        rows = [({"v": v}, v == 2) for v in (1, 2) * 200]
        for constant_count in 50, 2000:
            model = create_stream_model().partial_fit([({"v": 1}, False)] * constant_count + rows)
            self.assertEqual(model.accuracy(rows), 1)

    @slow
    def test_knot_count_grows_logarithmically(self):
        model, knot_counts = Classifier(PA(), bins=8), []
        for row_count in 300, 3000, 30_000:
            model.partial_fit(({"time": timestamp}, 1) for timestamp in range(model.t, row_count))
            knot_counts.append(len(get_knots(model)["time"]))
        self.assertGreater(get_knots(model)["time"][-1], 28_000)
        self.assertLess(knot_counts[2] - knot_counts[1], 1.5 * (knot_counts[1] - knot_counts[0]))
        self.assertLess(knot_counts[2], 300)

    def test_stationary_stream_adds_few_knots_after_fit(self):
        rows = generate_table(3000)
        model = Classifier(PA(), bins=8).fit(rows[:1000]).partial_fit(rows[1000:])
        self.assertLessEqual(len(get_knots(model)["price"]), 10)

    def test_single_new_value_adds_no_knot(self):
        model = create_stream_model().fit([({"a": 1.0}, 1)] * 60).partial_fit([({"a": 10.0}, 1)])
        self.assertEqual(get_knots(model), {"a": [1]})

    def test_outliers_do_not_flatten_outermost_interval(self):
        rng = random.Random(0)
        for sign, row_count, outlier_count in (1, 1000, 1), (-1, 1000, 1), (1, 150, 1), (1, 1000, 30):
            values = [rng.uniform(0, 100) for _ in range(1000 + row_count)] + [9999] * outlier_count
            rows = [({"v": sign * v}, v > 94) for v in values]
            model = Classifier(PA1(average=True), bins=8).fit(rows[1000:], epochs=30)
            self.assertGreater(compute_recall(model, rows[:1000]), 0.7, (sign, row_count, outlier_count))

    def test_knots_do_not_depend_on_row_order(self):
        rows = self.generate_mostly_ones(2000, 0)
        ascending = sorted(rows, key=lambda row: row[0]["v"])
        self.assertEqual(*(get_knots(Classifier(PA(), bins=8).fit(order)) for order in (rows, ascending)))

    @slow
    def test_auto_fit_learns_from_sorted_rows(self):
        ascending = sorted(self.generate_mostly_ones(2000, 0), key=lambda row: row[0]["v"])
        self.assertGreater(compute_recall(tk.auto_fit(ascending), self.generate_mostly_ones(2000, 1)), 0.8)

    @slow
    def test_dominant_value_leaves_knots_for_other_values_in_stream(self):
        model = create_stream_model().partial_fit(self.generate_mostly_ones(5000, 0))
        self.assertGreater(compute_recall(model, self.generate_mostly_ones(2000, 1)), 0.8)

    def test_low_cardinality_feature_gets_knot_per_value(self):
        rows = [({"v": v}, 1) for v in [1] * 500 + [2, 3, 4, 5, 9999]]
        self.assertEqual(get_knots(Classifier(PA(), bins=8).fit(rows)), {"v": [1, 2, 3, 4, 5, 9999]})

    def assert_continuous_at_zero(self, train):
        for start in -100, 0:
            model = train([({"c": t / 10}, t < 50) for t in range(start, 400)])
            self.assertEqual([model.predict_one({"c": c}) for c in (-0.01, 0, 0.01)], [True] * 3)
            self.assertAlmostEqual(model.scores_one({})[True], model.scores_one({"c": 1e-9})[True], places=5)

    def test_infrequent_zero_is_interpolated_in_stream(self):
        self.assert_continuous_at_zero(
            lambda rows: create_stream_model().partial_fit(random.Random(0).sample(rows, len(rows)))
        )

    @slow
    def test_infrequent_zero_is_interpolated_by_auto_fit(self):
        self.assert_continuous_at_zero(tk.auto_fit)

    def test_frequent_zero_is_scored_separately_from_spline(self):
        rows = [({"v": v}, v == 0) for v in [0] * 150 + list(range(-50, 50))]
        self.assertEqual(Classifier(AROW(), bins=8).fit(rows, epochs=5).accuracy(rows), 1)


class ContinuedTraining(Case):
    def generate_time_series(self, row_count, seed):
        """Return synthetic rows with a date, missing values, a drifting fraction of zeros and a late column."""
        rng = random.Random(seed)
        missing_fraction, zero_fraction = rng.choice([0, 0.1, 0.3]), rng.choice([0.05, 0.3, 0.5, 0.55, 0.7])
        score_start, change_point = rng.uniform(0.5, 0.72) * row_count, rng.uniform(0.3, 0.55) * row_count
        rows = []
        for n in range(row_count):
            has_debt = rng.random() >= zero_fraction - 0.2 * (n > 0.7 * row_count) * (seed % 2)
            x = {"day": 738_000 + n // 2, "debt": has_debt * rng.lognormvariate(6, 1), "town": rng.choice("abc")}
            age = rng.uniform(18, 80)
            x["age"] = None if rng.random() < missing_fraction else age
            if n > score_start:
                x["score"] = rng.gauss(500, 100)
            rows.append(
                (x, [n > change_point, has_debt, (n > change_point) - has_debt + (age - 50) / 20 > 0][seed % 3])
            )
        return rows

    @slow
    def test_continued_training_loses_at_most_three_points_for_any_candidate(self):
        for seed in range(6):
            rows = self.generate_time_series(1000, seed)
            past, future = rows[:700:2], rows[850:]
            candidates = tk.rank_learners(rows[:700:35])
            self.assertEqual(len(candidates), 6)
            for _, model, _ in candidates:
                baseline = copy.copy(model.fit(rows[:700], epochs=5))
                for start, end, test_sets in (
                    (700, 701, [past, future]),
                    (701, 710, [past, future]),
                    (710, 850, [future]),
                ):
                    model.partial_fit(rows[start:end], shuffle=seed > 3)
                    for test in test_sets:
                        self.assertGreaterEqual(model.accuracy(test), baseline.accuracy(test) - 0.03, (seed, model))

    def test_monotonic_feature_keeps_threshold_after_new_knots(self):
        rows = [({"day": n}, n > 700) for n in range(1010)]
        model = Classifier(PA1(0.1, average=True), bins=8).fit(rows[:1000]).partial_fit(rows[1000:])
        self.assertGreater(get_knots(model)["day"][-1], 1000)
        self.assertIs(model.predict_one({"day": 1100}), True)

    def test_knot_insertion_preserves_scores(self):
        probes = [{"v": v} for v in range(-300, 400, 7)]
        for learner, average, labels in product(BUILT_IN, (False, True), ("ab", "abc")):
            rows = [({"v": v}, labels[v * len(labels) // 100]) for v in range(1, 100)]
            model = Classifier(learner(average=average), bins=4).fit(rows)
            new_rows = [({"v": v + n / 100}, "a") for v in (-200, 40, 300) for n in range(60)]
            with mock.patch.object(learner, "update"):
                control = copy.copy(model).partial_fit([({"v": 50}, "a")] * len(new_rows))  # same t, but no new knot
                model.partial_fit(new_rows[::2]).partial_fit(new_rows[1::2], shuffle=True)
            added = set(get_knots(model)["v"]) - set(get_knots(control)["v"])
            self.assertEqual({int(knot // 10) for knot in added}, {-20, 4, 30})
            for x in probes:
                self.assert_close(model.scores_one(x), control.scores_one(x))

    def test_new_knot_inherits_variance_of_neighbour(self):
        model = Classifier(AROW(), bins=2).fit([({"v": v}, v > 2) for v in range(1, 6)] * 9)
        with mock.patch.object(AROW, "update"):
            model.partial_fit([({"v": 9}, True)] * 9)
        state = model.to_dict()
        variances = dict(zip(map(tuple, state["features"]), state["buffers"]["s"][0]))
        self.assertEqual(variances["v", "~", 9], variances["v", "~", 5])
        self.assertLess(variances["v", "~", 9], 1)

    def test_frequent_zero_stays_separate_after_partial_fit(self):
        for row_count in 24, 100, 2000:
            rows = [({"debt": n % 2 * (100 + n % 997)}, n % 2) for n in range(row_count)]
            model = Classifier(AROW(), bins=8).fit(rows, epochs=5).partial_fit([rows[1]] * 3)
            self.assertEqual(model.accuracy(rows), 1)

    @slow
    def test_knot_insertion_preserves_scores_once_quantile_knots_are_frozen(self):
        rng = random.Random(0)
        points = [{"a": rng.gauss(shift, 1), "b": rng.gauss(shift, 1)} for shift in [0] * 300 + [2] * 500]
        rows = [(x, x["a"] * x["b"] > 0) for x in points]
        for model in create_stream_model().fit(rows[:300]), create_stream_model().partial_fit(rows[:300]):
            before = copy.copy(model)
            with mock.patch.object(FTRL, "update"):
                model.partial_fit(rows[300:])
            self.assertGreater(len(get_knots(model)["a"]), len(get_knots(before)["a"]) + 2)
            for x in points[::20]:
                self.assert_close(copy.copy(model).scores_one(x), before.scores_one(x))
