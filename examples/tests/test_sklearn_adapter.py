"""Tests of sklearn_adapter.py."""

import copy
import math
import pickle
import re
import warnings
from itertools import product
from unittest import mock

import online_linear as ol
from online_linear import AROW, FTRL
from test_online_linear import Case, Counting, format_libsvm, generate_examples, needs_package, slow


@needs_package("sklearn")
class SklearnAdapter(Case):
    CUSTOM_LEARNER_SCRIPT = """
import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV, cross_validate
from online_linear import Learner, add, dot

class Adaline(Learner):
    def __init__(self, rate=0.1, **options):
        super().__init__(**options)
        self.rate = rate

    def update(self, x, y):
        add(self.w, self.rate * (y - dot(self.w, x)), x)

X = np.random.default_rng(0).normal(size=(200, 4))
y = X[:, 0] > 0
"""

    def create_estimator(self, *arguments, **keywords):
        return self.import_example("online_toolkit.sklearn_adapter").OnlineLinearClassifier(*arguments, **keywords)

    def generate_matrix(self, row_count=200):
        import numpy as np

        return np.random.default_rng(0).normal(size=(row_count, 4))

    def generate_data_with_missing_values(self):
        """Return (X, y). Columns 0 and 2 have NaN, and y is predictable only from whether column 0 is missing."""
        X = self.generate_matrix()
        y = X[:, 0] > 0
        X[y, 0] = math.nan
        X[~y, 0] = X[~y, 1]
        X[::3, 2] = math.nan
        return X, y

    def generate_imbalanced_data(self):
        import numpy as np

        X = self.generate_matrix()
        return X, np.where(X[:, 0] + X[::-1, 0] > 1.5, "minority", "majority")

    def run_with_custom_learner(self, program):
        """Run program in a script that first defines a custom learner, X and y. Return its stdout."""
        return self.run_with_copied_files("online_toolkit.sklearn_adapter", self.CUSTOM_LEARNER_SCRIPT + program)

    def assert_fits_in_workers(self, algorithm):
        """The custom learner must give the same models with n_jobs=2 as with n_jobs=1."""
        self.run_with_custom_learner(f"""
def fit_estimators(n_jobs):
    estimator = OnlineLinearClassifier({algorithm}, {{"rate": 0.05}})
    folds = cross_validate(estimator, X, y, n_jobs=n_jobs, return_estimator=True, error_score="raise")
    search = GridSearchCV(estimator, {{"epochs": [1, 2]}}, n_jobs=n_jobs, error_score="raise").fit(X, y)
    calibrated = CalibratedClassifierCV(estimator, n_jobs=n_jobs).fit(X, y)
    estimators = [*folds["estimator"], search.best_estimator_, calibrated.calibrated_classifiers_[0].estimator]
    assert all(type(fitted.model_.learner) is Adaline and fitted.score(X, y) > 0.85 for fitted in estimators)
    return [fitted.model_.to_dict() for fitted in estimators], calibrated.predict_proba(X).tolist()

assert fit_estimators(2) == fit_estimators(1)
""")

    @slow
    def test_demo_is_accurate_and_calibrated(self):
        out = self.run_example("sklearn_demo")
        self.assertGreater(self.parse_last_number(out), 0.9)
        expected, actual = map(float, re.findall(r"([\d.]+)%", out))
        self.assertAlmostEqual(expected, actual, delta=5)

    @slow
    def test_demo_accepts_multiclass_file_with_two_row_class(self):
        data = self.write_file(format_libsvm(generate_examples(200, "abc") + generate_examples(2, "d")))
        self.assertGreater(self.parse_last_number(self.run_example("sklearn_demo", data)), 0.8)

    @slow
    def test_passes_check_estimator(self):
        from sklearn.utils.estimator_checks import check_estimator

        for estimator in (
            self.create_estimator(),
            self.create_estimator("pa1", {"average": True}, 5),
            self.create_estimator(FTRL),
        ):
            check_estimator(estimator, on_skip=None)

    def test_failed_first_training_leaves_estimator_unfitted(self):
        from sklearn.exceptions import NotFittedError

        X, y = self.generate_imbalanced_data()
        oversized = X.copy()
        oversized[100, 0] = 1e200  # passes scikit-learn's validation, so training has started when it raises
        failures = [({}, oversized), ({"class_weight": {"minorty": 5}}, X), ({"settings": {"r": -1}}, X)]
        for (parameters, data), method in product(failures, ("fit", "partial_fit")):
            with self.subTest(method, **parameters):
                estimator = self.create_estimator(**parameters)
                keywords = {"classes": ["minority", "majority"]} if method == "partial_fit" else {}
                self.assertRaises(ValueError, getattr(estimator, method), data, y, **keywords)
                self.assertEqual(vars(estimator), estimator.get_params())
                self.assertRaises(NotFittedError, estimator.predict, X)

    def test_first_partial_fit_can_be_retried_with_corrected_classes(self):
        X, y = self.generate_imbalanced_data()
        estimator = self.create_estimator()
        self.assertRaisesRegex(
            ValueError, "'minority'.*not in classes", estimator.partial_fit, X, y, ["minorty", "majority"]
        )
        self.assertEqual(estimator.partial_fit(X, y, ["minority", "majority"]).model_.t, len(y))

    @needs_package("pandas")
    def test_failed_refit_preserves_fitted_model(self):
        import pandas as pd

        X, y = self.generate_imbalanced_data()
        frame = pd.DataFrame(X, columns=list("abcd"))
        estimator = self.create_estimator().fit(frame, y)
        expected_scores = estimator.decision_function(frame).tolist()
        failures = [(ValueError, None, 1e200), (KeyboardInterrupt, KeyboardInterrupt, 1.0)]
        for (error, side_effect, value), convert in product(failures, (pd.DataFrame, list)):
            with mock.patch.object(AROW, "update", side_effect=side_effect):
                self.assertRaises(error, estimator.fit, convert([[0.0], [1.0], [value]]), [0, 1, 2])
            self.assertEqual((estimator.n_features_in_, list(estimator.feature_names_in_)), (4, list("abcd")))
            self.assertEqual(list(estimator.classes_), ["majority", "minority"])
            self.assertEqual(estimator.decision_function(frame).tolist(), expected_scores)

    def test_later_partial_fit_with_unknown_label_leaves_model_unchanged(self):
        X, y = self.generate_imbalanced_data()
        estimator = self.create_estimator().fit(X, y).set_params(settings={"r": 5})
        before = estimator.model_.to_dict()
        self.assertRaisesRegex(ValueError, "'new'", estimator.partial_fit, X[:2], ["minority", "new"])
        self.assertEqual(estimator.model_.to_dict(), before)
        self.assertEqual(estimator.partial_fit(X, y).model_.r, 5)

    def test_csr_matrix_input_works_without_warning(self):
        from scipy import sparse

        X, y = self.generate_imbalanced_data()
        with warnings.catch_warnings(action="ignore"):  # SciPy is deprecating the class itself
            matrix = sparse.csr_matrix(X)
        expected = self.create_estimator().fit(X, y).partial_fit(X, y).decision_function(X)
        with warnings.catch_warnings(action="error"):
            actual = self.create_estimator().fit(matrix, y).partial_fit(matrix, y).decision_function(matrix)
        self.assertEqual(actual.tolist(), expected.tolist())

    def test_continuous_target_is_rejected(self):
        X = self.generate_matrix()
        self.assertRaisesRegex(ValueError, "continuous", self.create_estimator().fit, X, X[:, 0])

    def test_unknown_algorithm_error_lists_choices(self):
        self.assertRaisesRegex(
            ValueError, "'arow'.*not 'arrow'", self.create_estimator("arrow").fit, *self.generate_imbalanced_data()
        )

    def test_partial_fit_matches_unwrapped_learner(self):
        import numpy as np

        X = self.generate_matrix()
        for y in np.where(X[:, 0] > 1, "minority", "majority"), X[:, :3].argmax(axis=1):
            model = self.create_estimator().partial_fit(X[:1], y[:1], classes=np.unique(y)).partial_fit(X[1:], y[1:])
            reference = AROW().partial_fit((dict(enumerate(x)), label) for x, label in zip(X, y))
            self.assertEqual(list(model.predict(X)), [reference.predict_one(dict(enumerate(x))) for x in X])

    def test_predict_matches_decision_function_with_unseen_classes(self):
        X = self.generate_matrix()
        for classes, seen in ("ab", "a"), ("ab", "b"), ("abc", "b"), ("abcd", "bc"):
            model = self.create_estimator().partial_fit(X[:20], list(seen * 20)[:20], classes=list(classes))
            scores = model.decision_function(X)
            class_indices = scores.argmax(axis=1) if len(classes) > 2 else scores > 0
            self.assertEqual(list(model.predict(X)), [classes[int(n)] for n in class_indices])

    def test_coefficients_reproduce_decision_function(self):
        import numpy as np

        X = self.generate_matrix()
        for y in np.where(X[:, 0] > 1, "minority", "majority"), X[:, :3].argmax(axis=1):
            model = self.create_estimator().partial_fit(X[:1], y[:1], classes=np.unique(y)).partial_fit(X[1:], y[1:])
            expected = X @ model.coef_.T + model.intercept_
            np.testing.assert_allclose(model.decision_function(X), expected.squeeze(), atol=1e-12)

    def test_coefficients_reproduce_decision_function_with_missing_values(self):
        import numpy as np

        X, is_missing = self.generate_data_with_missing_values()
        for y, settings in product(
            [is_missing, is_missing * 1 + (X[:, 1] > 0)], [{}, {"scale": True, "average": True}]
        ):
            model = self.create_estimator(settings=settings).fit(X, y)
            expected = np.nan_to_num(X) @ model.coef_.T + np.isnan(X) @ model.missing_coef_.T + model.intercept_
            np.testing.assert_allclose(model.decision_function(X), expected.squeeze(), atol=1e-12)

    def test_missing_value_indicator_is_learned(self):
        from scipy.sparse import csr_array

        dense, y = self.generate_data_with_missing_values()
        for X in dense, csr_array(dense):
            self.assertGreater(self.create_estimator().fit(X, y).score(X, y), 0.95)
            self.assertGreater(self.create_estimator().partial_fit(X, y, classes=[False, True]).score(X, y), 0.95)

    @needs_package("pandas")
    def test_pandas_na_equals_nan(self):
        import pandas as pd

        X, y = self.generate_data_with_missing_values()
        from_frame = self.create_estimator().fit(pd.DataFrame(X).convert_dtypes(), y)
        self.assertEqual(from_frame.model_.to_dict(), self.create_estimator().fit(X, y).model_.to_dict())

    def test_infinity_is_rejected(self):
        self.assertRaisesRegex(ValueError, "infinity", self.create_estimator().fit, [[math.inf], [0]], [0, 1])

    def test_class_weight_increases_minority_predictions(self):
        X, y = self.generate_imbalanced_data()
        weights = None, "balanced", {"minority": 50}
        minority_counts = [
            sum(self.create_estimator(epochs=5, class_weight=w).fit(X, y).predict(X) == "minority") for w in weights
        ]
        self.assertTrue(minority_counts[0] < minority_counts[1] < minority_counts[2], minority_counts)

    def test_partial_fit_accepts_weight_of_unseen_class(self):
        X, y = self.generate_imbalanced_data()
        minority_counts = []
        for weights in None, {"minority": 10}:
            model = self.create_estimator(class_weight=weights).partial_fit(
                X[:1], ["majority"], classes=["minority", "majority"]
            )
            minority_counts.append(sum(model.partial_fit(X, y).predict(X) == "minority"))
        self.assertLess(*minority_counts)

    def test_partial_fit_rejects_balanced_and_stays_unfitted(self):
        X, y = self.generate_imbalanced_data()
        model = self.create_estimator(class_weight="balanced")
        self.assertRaisesRegex(
            ValueError, "compute_class_weight", model.partial_fit, X, y, classes=["minority", "majority"]
        )
        self.assertEqual(vars(model), model.get_params())

    def test_calibrated_classifier_cv_gives_binary_and_multiclass_probabilities(self):
        from sklearn.calibration import CalibratedClassifierCV
        from sklearn.metrics import log_loss

        X = self.generate_matrix(600)
        for y in X[:, 0] > 0, X[:, :3].argmax(axis=1):
            calibrated = CalibratedClassifierCV(self.create_estimator(), cv=3).fit(X[:400], y[:400])
            self.assertLess(log_loss(y[400:], calibrated.predict_proba(X[400:])), 0.4)

    @slow
    def test_custom_learner_fits_in_workers_by_class(self):
        self.assert_fits_in_workers("Adaline")

    @slow
    def test_custom_learner_fits_in_workers_by_name(self):
        self.assert_fits_in_workers("'adaline'")

    @slow
    def test_parallel_grid_accepts_custom_learner_class(self):
        out = self.run_with_custom_learner("""
search = GridSearchCV(OnlineLinearClassifier(), {"algorithm": ["pa1", Adaline]}, n_jobs=2, error_score="raise")
print(search.fit(X, y).cv_results_["mean_test_score"].min())
""")
        self.assertGreater(self.parse_last_number(out), 0.85)

    def test_pickle_omits_unrelated_learners(self):
        with mock.patch.dict(ol.LEARNERS, counting=Counting):
            self.assertNotIn(b"Counting", pickle.dumps(self.create_estimator().fit(*self.generate_imbalanced_data())))

    def test_set_params_takes_effect_between_partial_fit_calls(self):
        X, y = self.generate_imbalanced_data()
        model = self.create_estimator("pa1", {"C": 1}).partial_fit(X[:50], y[:50], classes=["minority", "majority"])
        reference = copy.copy(model.model_)
        reference.C = 0.01
        reference.partial_fit((dict(enumerate(x)), label == "minority") for x, label in zip(X, y))
        self.assertEqual(model.set_params(settings={"C": 0.01}).partial_fit(X, y).model_.weights(), reference.weights())
        for change in {"algorithm": "pa2"}, {"settings": {"average": True}}, {"settings": {"bins": 4}}:
            self.assertRaisesRegex(ValueError, "cannot change", copy.copy(model).set_params(**change).partial_fit, X, y)

    def test_class_weight_accepts_absent_class_as_scikit_learn_does(self):
        from sklearn.linear_model import SGDClassifier

        X, y = self.generate_imbalanced_data()
        weights = {"minority": 5, "majority": 1}
        models = [
            self.create_estimator(class_weight=class_weight).fit(X, y).model_
            for class_weight in (weights, {**weights, "absent": 9})
        ]
        self.assertEqual(*(model.to_dict() for model in models))
        SGDClassifier(class_weight={**weights, "absent": 9}).fit(X, y)
        for estimator in self.create_estimator(), SGDClassifier():
            self.assertRaises(ValueError, estimator.set_params(class_weight={"minorty": 5}).fit, X, y)
