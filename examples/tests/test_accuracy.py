"""Accuracy experiments with the configurations that the docs recommend, on synthetic and public data."""

import copy
import random
from itertools import product
from statistics import mean

from support import (
    Case,
    compute_balanced_accuracy,
    compute_log_loss,
    compute_overconfidence,
    compute_progressive_recall,
    compute_recall,
    create_stream_model,
    generate_table,
)

import online_linear as ol
import online_toolkit as tk
import test_online_linear as module_tests
from online_toolkit import PA1, Classifier
from test_online_linear import BUILT_IN, needs_data, read_dataset, slow


@slow
class SyntheticData(Case):
    """Several features in combination, on unscaled tables with categories and missing values."""

    def generate_imbalanced_table(self, row_count, seed):
        """Return synthetic rows in which True is the minority class."""
        return [
            (x, y and x["year"] < 2012 and x["country"] in ("DE", None)) for x, y in generate_table(row_count, seed)
        ]

    def test_balanced_training_combines_with_calibration(self):
        train, holdout, test = (
            self.generate_imbalanced_table(800, 0),
            self.generate_imbalanced_table(1500, 1),
            self.generate_imbalanced_table(2000, 2),
        )
        stream_model = create_stream_model()
        for row in train:
            stream_model.partial_fit([row], class_weight={True: 5})
        for model in tk.auto_fit(train, class_weight="balanced"), stream_model:
            model = copy.copy(model.calibrate(holdout))
            self.assertGreater(compute_recall(model, test), 0.8)
            self.assertLess(compute_log_loss(model, test), 0.15)
            mean_probability = mean(model.predict_proba_one(x)[True] for x, _ in test)
            self.assertAlmostEqual(mean_probability, mean(y for _, y in test), delta=0.02)

    def test_stream_model_is_calibrated_on_noisy_columns(self):
        rng = random.Random(0)
        points = [{column: rng.gauss(0, 1) for column in range(12)} for _ in range(2500)]
        rows = [(x, x[0] + rng.gauss(0, 1.5) > 0) for x in points]
        self.assertLess(abs(compute_overconfidence(create_stream_model(), rows)), 0.025)

    def test_stream_model_adapts_to_drift_and_new_class(self):
        model = create_stream_model().partial_fit(generate_table(1500))
        drifted = [({**x, "price": 3 * x["price"]}, not y) for x, y in generate_table(5500, 1)]
        self.assertGreater(model.partial_fit(drifted[:2000]).accuracy(drifted[5000:]), 0.88)
        three_class_rows = [(x, "north" if x["latitude"] > 54 else y) for x, y in drifted[2000:]]
        model = copy.copy(model)
        self.assertGreater(compute_progressive_recall(model, three_class_rows[:2500], "north"), 0.8)
        self.assertLess(compute_log_loss(model.calibrate(three_class_rows[2500:3000]), three_class_rows[3000:]), 0.3)


@slow
@needs_data
class PublicData(Case):
    def test_auto_fit_mean_accuracy_on_tabular_datasets(self):
        scores = [
            tk.auto_fit(read_dataset(name, "train")).accuracy(read_dataset(name, "test"))
            for name in module_tests.PublicData.TABULAR_DATASETS.split()
        ]
        self.assertGreaterEqual(sum(scores) / 12, 0.951)

    def test_outlier_loses_under_one_point_on_svmguide1(self):
        train, test = read_dataset("svmguide1", "train"), read_dataset("svmguide1", "test")
        for learner, average in product(BUILT_IN, (False, True)):
            trained = Classifier(learner(average=average), scale=True).fit(train, epochs=10)
            for feature, max_abs in trained.to_dict()["peaks"]:
                model, x = copy.copy(trained), {**dict(train[0][0]), feature: 10 * max_abs}
                model.learn_one(x, model.predict_one(x))
                self.assertGreater(model.accuracy(test), trained.accuracy(test) - 0.01, model)

    def test_calibrated_log_loss(self):
        for name, max_log_loss in ("a9a", 0.33), ("letter", 0.95), ("news20multi", 0.5):
            train, holdout = ol.train_test_split(read_dataset(name, "train"), 0.9)
            model = Classifier(PA1(average=True)).fit(train, epochs=5).calibrate(holdout)
            self.assertLess(compute_log_loss(model, read_dataset(name, "test")), max_log_loss)

    def test_calibrated_log_loss_after_balanced_training(self):
        for name, max_log_loss in ("a9a", 0.33), ("ijcnn1", 0.24), ("w8a", 0.065):
            train, holdout = ol.train_test_split(read_dataset(name, "train"), 0.9)
            model = Classifier(PA1(average=True)).fit(train, epochs=5, class_weight="balanced").calibrate(holdout)
            self.assertLess(compute_log_loss(model, read_dataset(name, "test")), max_log_loss)

    def test_auto_fit_is_calibrated_on_twenty_newsgroups(self):
        model, test = tk.auto_fit(read_dataset("news20multi", "train")), read_dataset("news20multi", "test")
        mean_confidence = mean(max(model.predict_proba_one(x).values()) for x, _ in test)
        self.assertAlmostEqual(mean_confidence, model.accuracy(test), delta=0.03)

    def test_stream_model_is_calibrated_on_a9a(self):
        self.assertLess(abs(compute_overconfidence(create_stream_model(), read_dataset("a9a", "train")[:5000])), 0.02)

    def test_stream_model_recalls_late_class_on_pendigits(self):
        rows = random.Random(0).sample(read_dataset("pendigits", "train"), 7000)
        early_rows = [row for row in rows if row[1] != 3][:5000]
        self.assertGreater(
            compute_progressive_recall(
                create_stream_model().partial_fit(early_rows), read_dataset("pendigits", "test"), 3
            ),
            0.85,
        )

    def test_class_weight_gives_high_balanced_accuracy(self):
        for name, min_accuracy in ("a9a", 0.81), ("ijcnn1", 0.85), ("w8a", 0.88):
            model = Classifier(PA1(average=True)).fit(read_dataset(name, "train"), epochs=5, class_weight="balanced")
            self.assertGreater(compute_balanced_accuracy(model, read_dataset(name, "test")), min_accuracy)
