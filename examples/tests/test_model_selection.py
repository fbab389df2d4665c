"""Tests of auto_fit, rank_learners and cross_validate."""

import copy
import gc
import math
import random
from collections import Counter
from statistics import mean
from unittest import mock

from support import Case, compute_recall, generate_imbalanced_rows, generate_table, limit_search_budget

import online_linear as ol
import online_toolkit as tk
from online_toolkit import AROW, PA, Classifier, Perceptron, metrics
from online_toolkit.model_selection import racing
from test_online_linear import generate_examples, measure_peak_memory, needs_package, slow


class ModelSelection(Case):
    @slow
    def test_near_tie_selects_more_regularized_candidate(self):
        rankings = (racing.run_search(generate_table(60, seed)) for seed in range(9))
        self.assertTrue(any(len(a.outcomes) == len(b.outcomes) and a.log_loss > b.log_loss for a, b, *_ in rankings))

    @slow
    def test_minority_class_probabilities_are_calibrated_and_monotonic(self):
        rng = random.Random(0)
        points = [{"debt": rng.gauss(800, 450), "income": rng.gauss(4e4, 1e4)} for _ in range(5000)]
        rows = [(x, rng.random() < 1 / (1 + math.exp(10.5 - 0.0057 * x["debt"]))) for x in points]
        model = tk.auto_fit(rows[:2000])
        probabilities = [
            [model.predict_proba_one(x)[True] for x, y in rows[2000:] if y == label] for label in (False, True)
        ]
        self.assertGreater(metrics.compute_roc_auc(*probabilities), 0.92)
        self.assertAlmostEqual(mean(probabilities[0] + probabilities[1]), len(probabilities[1]) / 3000, delta=0.01)
        by_debt = [model.predict_proba_one({"debt": debt, "income": 4e4})[True] for debt in (600, 1400, 1700, 2000)]
        self.assertEqual(by_debt, sorted(by_debt))

    @limit_search_budget()
    def test_prediction_is_most_probable_class_unless_class_weighted(self):
        rows = generate_imbalanced_rows(1500, 0)
        for class_weight in None, "balanced":
            model = copy.copy(tk.auto_fit(rows[:500], class_weight=class_weight))
            for model in model, copy.copy(model).partial_fit(rows[500:900]), copy.copy(model).calibrate(rows):  # noqa: B020
                confidences = [model.predict_proba_one(x)[model.predict_one(x)] for x, _ in rows]
                self.assertEqual(min(confidences) >= 0.5, not class_weight)

    @limit_search_budget()
    def test_selected_model_learns_new_class(self):
        rows = generate_examples(800, "abc")
        model = tk.auto_fit([row for row in rows[:150] if row[1] != "c"]).partial_fit(rows[150:400], epochs=3)
        self.assertGreater(compute_recall(model, rows[400:], "c"), 0.8)

    @slow
    def test_racing_eliminates_worse_candidates_after_one_fold(self):
        rng = random.Random(0)
        points = [(rng.uniform(-1, 1), rng.uniform(-1, 1)) for _ in range(300)]
        with mock.patch.object(racing, "_BUDGET_PER_VALUE", 10**6):
            ranked = racing.run_search([({"a": a, "b": b}, a * b > 0) for a, b in points])
        self.assertEqual([len(trial.outcomes) for trial in (ranked[0], *ranked[-3:])], [300, 60, 60, 60])

    def test_best_candidate_is_calibrated_on_full_folds_despite_small_budget(self):
        with limit_search_budget():
            best, *others = racing.run_search(generate_table(1000))
        self.assertEqual((best.training_size, {trial.training_size for trial in others}), (800, {100}))

    @slow
    def test_few_wide_rows_get_no_interactions_and_bounded_work(self):
        rows = generate_examples(40, features=range(220))
        encode = ol._WeightStore.encode_features
        with mock.patch.object(ol._WeightStore, "encode_features", autospec=True, side_effect=encode) as spy:
            self.assertFalse(any(model.pairs for _, model, _ in tk.rank_learners(rows)))
        self.assertLess(spy.call_count, 100 * len(rows))

    def test_very_wide_rows_get_no_random_binning(self):
        self.assertFalse(
            any(model.cells for _, model, _ in tk.rank_learners(generate_examples(10, features=range(400))))
        )

    @limit_search_budget()
    def test_class_absent_from_folds_gets_neutral_prior(self):
        model = racing.run_search(generate_examples(60))[0].fit(generate_examples(60) + [({"new": 1.0}, 7)])
        self.assertEqual(model.pipeline.calibrator.priors[7], 1)

    def test_progress_increases_to_one(self):
        fractions = []
        tk.auto_fit(generate_table(60), on_progress=fractions.append)
        self.assertEqual((fractions, fractions[-1]), (sorted(fractions), 1))
        self.assertTrue(0 < fractions[0] < 0.1 and len(fractions) > 10)

    @limit_search_budget()
    def test_groups_prevent_leakage_between_folds(self):
        rng = random.Random(0)
        customers = [({f"c{n}": 1.0, "age": rng.random()}, rng.random() < 0.5) for n in range(60)]
        ungrouped, grouped = (racing.run_search(customers * 5, groups=groups)[0] for groups in (None, [*range(60)] * 5))
        self.assertTrue(ungrouped.accuracy > 0.9 and grouped.accuracy < 0.75, (ungrouped.accuracy, grouped.accuracy))
        for groups in [1] * 60, [1, 2]:
            self.assertRaisesRegex(ValueError, "groups", tk.auto_fit, customers, groups=groups)

    def test_auto_fit_accepts_single_class_or_one_row_per_class(self):
        for labels in "aaaa", "ab", "abcd":
            rows = [({f"is {y}": 1.0}, y) for y in labels]
            self.assertEqual(tk.auto_fit(rows).accuracy(rows), 1)

    def test_long_texts_get_no_splines_or_interactions(self):
        rows = [({f"{n} {k}": 1.0 for k in range(100)}, n % 2) for n in range(30)]
        self.assertFalse(any(model.bins or model.pairs for _, model, _ in tk.rank_learners(rows)))

    def generate_short_texts(self, row_count, class_count):
        rng = random.Random(0)
        vocabulary = [f"w{n}" for n in range(2000)]
        zipf_weights = [1 / n for n in range(1, 2001)]
        texts = [[f"topic{n % class_count}", *rng.choices(vocabulary, zipf_weights, k=30)] for n in range(row_count)]
        return [(dict.fromkeys(tokens, 1.0), n % class_count) for n, tokens in enumerate(texts)]

    def test_short_texts_get_no_splines_or_interactions(self):
        self.assertFalse(
            any(model.bins or model.pairs for _, model, _ in tk.rank_learners(self.generate_short_texts(100, 2)))
        )

    @slow
    def test_auto_fit_on_text_uses_at_most_twice_the_memory_of_arow(self):
        rows = self.generate_short_texts(120, 40)
        with limit_search_budget():
            self.assertLess(
                measure_peak_memory(tk.auto_fit, rows), 2 * measure_peak_memory(Classifier(AROW()).fit, rows)
            )

    @limit_search_budget(4 * 10**6)
    def test_small_integer_column_beside_text_is_learned(self):
        rng = random.Random(0)
        for missing_fraction, missing, positives in (0, {}, (4, 5)), (0.4, {"stars": None}, (2, 3)), (0.4, {}, (2, 3)):
            rows = []
            for tokens, _ in self.generate_short_texts(900, 2):
                stars = None if rng.random() < missing_fraction else rng.randint(1, 5)
                rows.append((tokens | ({"stars": stars} if stars else missing), stars in positives))
            self.assertGreater(tk.auto_fit(rows[:600]).accuracy(rows[600:]), 0.98)

    @slow
    def test_interaction_of_columns_beside_short_text_is_learned(self):
        rng = random.Random(0)
        points = [{"a": rng.uniform(-1, 1), "b": rng.uniform(-1, 1)} for _ in range(1000)]
        rows = [(x | {f"w{rng.randrange(3000)}": 1.0 for _ in range(6)}, x["a"] * x["b"] > 0) for x in points]
        self.assertGreater(tk.auto_fit(rows[:700]).accuracy(rows[700:]), 0.9)

    @limit_search_budget()
    def test_rank_learners_accepts_parameters_of_auto_fit(self):
        fractions = []
        customers = [({f"c{n}": 1.0}, n % 2) for n in range(60)] * 2
        [(accuracy, _, _), *_] = tk.rank_learners(customers, groups=[*range(60)] * 2, on_progress=fractions.append)
        self.assertLess(accuracy, tk.rank_learners(customers)[0][0] - 0.1)
        self.assertEqual(fractions[-1], 1)

    @limit_search_budget()
    def test_table_with_id_column_is_not_treated_as_text(self):
        rows = [({**x, "id": f"id{n}"}, y) for n, (x, y) in enumerate(generate_table(400))]
        self.assertTrue(tk.auto_fit(rows).bins)

    @slow
    def test_high_cardinality_noise_loses_at_most_three_points(self):
        rng = random.Random(0)
        columns = {
            "year": lambda: None if rng.random() < 0.1 else rng.randint(1950, 2020),
            "debt": lambda: (rng.random() < 0.3) * rng.uniform(1, 1000),
            "ratio": lambda: (rng.random() < 0.8) * rng.random(),
            "stars": lambda: rng.randrange(6),
        }
        positive_ranges = {"year": (1970, 2000), "debt": (300, 700), "ratio": (0.3, 0.7), "stars": (1, 4)}
        noise_generators = [
            lambda n: {"id": f"C{n}"},
            lambda n: {"first": f"F{rng.randrange(400)}", "last": f"L{rng.randrange(4000)}"},
            lambda n: Counter(f"w{rng.randrange(3000)}" for _ in range(5)),
        ]
        for name, draw_value in columns.items():
            low, high = positive_ranges[name]
            rows = [({name: value}, low < (value or 0) < high) for value in (draw_value() for _ in range(2000))]
            with limit_search_budget(4 * 10**6):
                baseline = tk.auto_fit(rows[:1000]).accuracy(rows[1000:])
                for generate_noise in noise_generators:
                    noisy_rows = [({**x, **generate_noise(n)}, y) for n, (x, y) in enumerate(rows)]
                    self.assertGreater(
                        tk.auto_fit(noisy_rows[:1000]).accuracy(noisy_rows[1000:]), baseline - 0.03, noisy_rows[0]
                    )

    @slow
    def test_high_cardinality_columns_do_not_exclude_interactions(self):
        rows = [({**dict.fromkeys(range(16), 0.5), "id": f"C{n}", "name": f"N{n // 2}"}, n % 26) for n in range(2000)]
        with limit_search_budget():
            self.assertTrue(any(model.pairs for _, model, _ in tk.rank_learners(rows)))

    def test_weighted_tokens_get_splines_only_beside_numeric_column(self):
        rng = random.Random(0)
        texts = [({f"w{rng.randrange(3000)}": rng.random() for _ in range(30)}, n % 2) for n in range(200)]
        dated = [({**x, "year": n % 3 and 1900 + n}, y) for n, (x, y) in enumerate(texts)]
        with limit_search_budget(10**5):
            tries_bins = [any(model.bins for _, model, _ in tk.rank_learners(rows)) for rows in (texts, dated)]
        self.assertEqual(tries_bins, [False, True])

    @limit_search_budget()
    def test_auto_fit_separates_consecutive_years(self):
        rows = [({1: year}, int(year > 2002)) for year in range(2001, 2005)]
        for repeat_count in 1, 25:
            self.assertEqual(tk.auto_fit(rows * repeat_count * 2).accuracy(rows), 1)

    @slow
    def test_auto_fit_is_invariant_to_scale_and_offset(self):
        rows = generate_table(500)
        rescaled = [({**x, "year": x["year"] - 1900, "price": x["price"] / 1e6 + 5}, y) for x, y in rows]
        original_accuracy, rescaled_accuracy = (
            tk.auto_fit(iter(data[:200])).accuracy(data[200:]) for data in (rows, rescaled)
        )
        self.assertGreater(original_accuracy, 0.88)
        self.assertAlmostEqual(original_accuracy, rescaled_accuracy, delta=0.01)

    @slow
    def test_auto_fit_selects_interactions_for_xor(self):
        rng = random.Random(0)
        points = [(rng.uniform(-1, 1), rng.uniform(-1, 1)) for _ in range(400)]
        rows = [({"a": a, "b": b}, a * b > 0) for a, b in points]
        model = tk.auto_fit(rows[:150])
        self.assertEqual((model.pairs, model.t % 150), (True, 0))
        self.assertGreater(model.accuracy(rows[150:]), 0.85)


class CrossValidation(Case):
    def test_each_fold_is_held_out(self):
        model = Classifier(Perceptron(bias=0))
        unique_rows = [({n: 1.0}, n % 2) for n in range(20)]  # a held-out row scores 0, and is predicted as 0
        scores = tk.cross_validate(model, unique_rows, folds=4)
        self.assertEqual((len(scores), round(sum(scores) / 4, 9), model.t), (4, 0.5, 0))
        for folds in 1, 21:
            self.assertRaisesRegex(ValueError, "folds", tk.cross_validate, model, unique_rows, folds=folds)

    def test_seed_determines_fold_assignment(self):
        rows = [({"a": y}, y) for y in [-1, 1] * 20]  # unshuffled, each of two folds would hold one class
        self.assertEqual(tk.cross_validate(Classifier(PA(bias=0)), rows, folds=2), [1, 1])
        unique_rows = [({n: 1.0}, n % 2) for n in range(40)]  # a fold's accuracy is its fraction of label 0
        self.assertNotEqual(*(tk.cross_validate(Classifier(PA(bias=0)), unique_rows, seed=seed) for seed in (0, 1)))

    def test_cross_validate_has_no_side_effects(self):
        rows, random_state = generate_examples(), random.getstate()
        tk.cross_validate(Classifier(PA(), scale=True), rows)
        self.assertEqual((rows, random.getstate(), gc.isenabled()), (generate_examples(), random_state, True))

    def test_cross_validate_accepts_unwrapped_learner(self):
        self.assertEqual(
            tk.cross_validate(PA(), generate_table(50)), tk.cross_validate(Classifier(PA()), generate_table(50))
        )

    @needs_package("numpy")
    def test_cross_validate_accepts_numpy_seed(self):
        import numpy as np

        self.assertEqual(len(tk.cross_validate(PA(), generate_examples(), seed=np.int64(1))), 5)
