"""Tests of the update rules in more_learners.py, against dense reference implementations of their papers."""

import json
import math
import random
from functools import partial
from unittest import mock

import online_linear as ol
import online_toolkit as tk
from test_online_linear import Case, generate_examples, slow

VERSION_4_EXAMPLES = [({"a": 1.0}, "yes"), ({"b": 2.0}, "no"), ({"a": 1.0, "b": 3.0}, "yes")]
VERSION_4_ALMA = """{"version":4,"learner":"ALMA","settings":{"alpha":0.9,"bias":1.0,"average":false,"scale":false,
"bins":0,"pairs":false},"features":["a","b"],"t":3,"labels":["yes","no"],
"buffers":{"w":[[1.4071399830698281,-0.043491114857867386,0.7746844510361522]]},"temperature":null,"priors":[],
"draws":0,"attributes":{"k":4,"divisor":1.6538104292610591,"squared_length":0.9440535456745764}}"""
VERSION_4_WINNOW = """{"version":4,"learner":"BalancedWinnow","settings":{"beta":1.5,"bias":1.0,"average":false,
"scale":false,"bins":0,"pairs":false},"features":["a","b"],"t":3,"labels":["yes","no"],
"buffers":{"w":[[1.8055555555555556,0.8333333333333334,0.8333333333333334]],"e":[[2.0,1.0,1.0]]},"temperature":null,
"priors":[],"draws":0,"attributes":{}}"""


class DenseALMA:
    def __init__(self, alpha):
        self.alpha = alpha
        self.k = 1

    def __call__(self, w, x, y):
        u = [value / math.hypot(*x) for value in x]
        if y * math.sumprod(w, u) > (1 - self.alpha) / (self.alpha * math.sqrt(self.k)):
            return w
        w = [w_i + math.sqrt(2 / self.k) * y * u_i for w_i, u_i in zip(w, u)]
        self.k += 1
        divisor = max(1, math.hypot(*w))
        return [w_i / divisor for w_i in w]


def update_dense_winnow(beta, w, x, y):
    if y * math.sumprod(w, x) > 0:
        return w
    p = [(w_i + math.sqrt(w_i * w_i + 4)) / 2 for w_i in w]  # solves p - n = w and p n = 1
    n = [1 / p_i for p_i in p]
    return [p_i * beta ** (y * x_i) - n_i / beta ** (y * x_i) for p_i, n_i, x_i in zip(p, n, x)]


class ReferenceModel:
    """A naive implementation of multiclass, splines and averaging, around `update_rule(w, x, y) -> w` on dense vectors.

    `w` has a {feature: weight} column for each class, or one for two classes. `w_sum` is its sum over all examples.
    """

    def __init__(self, update_rule, average):
        self.update_rule = update_rule
        self.average = average
        self.labels = []
        self.knots = {}
        self.w = [{}]
        self.w_sum = [{}]
        self.t = 0

    def compute_spline_basis(self, feature, value):
        knots = self.knots.get(feature, [])
        below = [knot for knot in knots if knot <= value]
        above = [knot for knot in knots if knot > value]
        if not below or not above:
            return {(feature, knot): 1.0 for knot in below[-1:] + above[:1]}
        fraction = (value - below[-1]) / (above[0] - below[-1])
        return {(feature, below[-1]): 1 - fraction, (feature, above[0]): fraction}

    def transform_features(self, x):
        features = {"bias": 1.0}
        for feature, value in x.items():
            features |= self.compute_spline_basis(feature, value) if self.knots else {feature: value}
        return features

    def compute_score(self, column, features):
        return sum(column.get(feature, 0.0) * value for feature, value in features.items())

    def set_knots(self, knots):
        """Initialize each knot's coefficient to the current spline's value there."""
        for column in self.w + self.w_sum:
            column |= {
                (feature, knot): self.compute_score(column, self.compute_spline_basis(feature, knot))
                for feature in knots
                for knot in knots[feature]
            }
        self.knots = knots

    def add_label(self, label):
        self.labels.append(label)
        for columns in self.w, self.w_sum:
            if len(self.labels) == 3:
                columns[:] = [{key: sign * weight / 2 for key, weight in columns[0].items()} for sign in (1, -1)]
            if len(self.labels) >= 3:
                columns.append({})

    def learn_one(self, x, label):
        if label not in self.labels:
            self.add_label(label)
        features = self.transform_features(x)
        true_index = self.labels.index(label)
        if len(self.w) == 1:
            signs = {0: 1}
            y = -1 if true_index else 1
        else:  # Kesler's construction, against the highest-scoring incorrect class
            incorrect_indices = [index for index in range(len(self.w)) if index != true_index]
            incorrect_index = max(incorrect_indices, key=lambda index: self.compute_score(self.w[index], features))
            signs = {true_index: 1, incorrect_index: -1}
            y = 1
        coordinates = [(index, feature) for index, column in enumerate(self.w) for feature in column | features]
        dense_w = [self.w[index].get(feature, 0.0) for index, feature in coordinates]
        dense_x = [signs.get(index, 0) * features.get(feature, 0.0) for index, feature in coordinates]
        for (index, feature), weight in zip(coordinates, self.update_rule(dense_w, dense_x, y)):
            self.w[index][feature] = weight
            self.w_sum[index][feature] = self.w_sum[index].get(feature, 0.0) + weight
        self.t += 1

    def scores_one(self, x):
        columns, divisor = (self.w_sum, self.t) if self.average else (self.w, 1)
        scores = [self.compute_score(column, self.transform_features(x)) / divisor for column in columns]
        return dict(zip(self.labels, scores if len(scores) > 1 else [scores[0], -scores[0]]))


def generate_late_class_stream():
    """Return 240 dense examples. A third class appears after 80 of them, and a fourth after 160."""
    rng = random.Random(0)
    means = {(y, feature): rng.gauss(0, 1) for y in "abcd" for feature in "uvw"}
    labels = [rng.choice(classes) for classes in ("ab", "abc", "abcd") for _ in range(80)]
    return [({feature: rng.gauss(means[y, feature], 1) for feature in "uvw"}, y) for y in labels]


def round_trip_json(state):
    return json.loads(json.dumps(state))


class MoreLearners(Case):
    SPARSE_EXAMPLES = [(x, y) for x, y in generate_examples(400) if x]
    DENSE_EXAMPLES = [([dict(x).get(i, 0.0) for i in range(12)], y) for x, y in SPARSE_EXAMPLES]

    def setUp(self):
        super().setUp()
        with mock.patch.dict(ol.LEARNERS):  # keeps the lesson's learners out of the registry
            self.lesson = self.import_example("more_learners")

    def train_models(self, learner, *hyperparameters):
        """Return a model that was saved and loaded halfway through training, and one that `fit` trained."""
        model = learner(*hyperparameters, bias=0).partial_fit(self.SPARSE_EXAMPLES[:200])
        resumed = ol.from_dict(round_trip_json(model.to_dict()), learner).partial_fit(self.SPARSE_EXAMPLES[200:])
        return resumed, model.fit(self.SPARSE_EXAMPLES, shuffle=False)

    def iter_model_pairs(self):
        """Yield an untrained ALMA and BalancedWinnow, each with its reference model, without and with averaging."""
        for average in False, True:
            yield self.lesson.ALMA(0.5, average=average), ReferenceModel(DenseALMA(0.5), average)
            winnow = self.lesson.BalancedWinnow(1.2, average=average)
            yield winnow, ReferenceModel(partial(update_dense_winnow, 1.2), average)

    def assert_matches_reference(self, model, reference, from_dict):
        """Compare the scores after every example. A copy that is periodically saved and loaded must match exactly."""
        learner = type(getattr(model, "learner", model))
        reloaded = from_dict(model.to_dict(), learner)
        stream = generate_late_class_stream()
        for index, (x, y) in enumerate(stream):
            model.learn_one(x, y)
            reloaded.learn_one(x, y)
            if index % 30 == 0:
                reloaded = from_dict(round_trip_json(reloaded.to_dict()), learner)
            reference.set_knots(dict(model.to_dict().get("knots", [])))
            reference.learn_one(x, y)
            x_test, _ = stream[-index]
            self.assert_close(model.scores_one(x_test), reference.scores_one(x_test))
            self.assertEqual(reloaded.scores_one(x_test), model.scores_one(x_test))

    def test_alma_matches_the_paper(self):
        w, update_rule = [0.0] * 12, DenseALMA(0.5)
        for x, y in self.DENSE_EXAMPLES:
            w = update_rule(w, x, y)
        self.assertGreater(update_rule.k, 50)
        for model in self.train_models(self.lesson.ALMA, 0.5):
            self.assertEqual(model.k, update_rule.k)
            self.assert_close(model.weights(), dict(enumerate(w)))

    def test_balanced_winnow_matches_the_paper(self):
        p, n, beta = [1.0] * 12, [1.0] * 12, 1.2
        for x, y in self.DENSE_EXAMPLES:
            if y * sum((p_i - n_i) * x_i for p_i, n_i, x_i in zip(p, n, x)) <= 0:
                p = [p_i * beta ** (y * x_i) for p_i, x_i in zip(p, x)]
                n = [n_i / beta ** (y * x_i) for n_i, x_i in zip(n, x)]
        for model in self.train_models(self.lesson.BalancedWinnow, beta):
            self.assert_close(model.weights(), {i: p[i] - n[i] for i in range(12)})

    def test_learn_one_matches_reference_as_classes_are_added(self):
        for model, reference in self.iter_model_pairs():
            with self.subTest(model):
                self.assert_matches_reference(model, reference, ol.from_dict)

    @slow
    def test_learn_one_matches_reference_as_knots_are_added(self):
        for model, reference in self.iter_model_pairs():
            with self.subTest(model):
                self.assert_matches_reference(tk.Classifier(model, bins=8), reference, tk.from_dict)
                self.assertGreater(min(map(len, reference.knots.values())), 8)

    def test_fit_matches_reference(self):
        stream = generate_late_class_stream()
        for model, reference in self.iter_model_pairs():
            for x, y in stream * 2:
                reference.learn_one(x, y)
            model.fit(stream, epochs=2, shuffle=False)
            for x, _ in stream[:10]:
                self.assert_close(model.scores_one(x), reference.scores_one(x))

    def test_one_mistyped_label_barely_changes_scw_and_adagrad(self):
        """Their step sizes depend on a buffer, which a late class must not start at its initial value."""
        with mock.patch.dict(ol.LEARNERS):
            adagrad = self.import_example("answers").AdaGrad
        # With uncentered features, one large step would make the new class win on most examples.
        examples = [({i: dict(x).get(i, 0.0) + 3 for i in range(12)}, y) for x, y in generate_examples(1200, "abc")]
        train, (x, _), test = examples[:900], examples[900], examples[901:]
        for learner in self.lesson.SCW1, adagrad:
            with self.subTest(learner.__name__):
                model = learner().partial_fit(train)
                accuracy_before = model.accuracy(test)
                model.learn_one(x, "mistyped")
                self.assertGreater(accuracy_before, 0.8)
                self.assertGreater(model.accuracy(test), accuracy_before - 0.03)

    def test_version_4_models_load_and_resume_training(self):
        for learner, saved_json, score in [
            (self.lesson.ALMA, VERSION_4_ALMA, 2.0948422043902455),
            (self.lesson.BalancedWinnow, VERSION_4_WINNOW, 4.305555555555555),
        ]:
            model = ol.from_dict(json.loads(saved_json), learner)
            self.assertEqual(model.scores_one({"a": 1, "b": 2}), {"no": -score, "yes": score})
            self.assertLess(model.accuracy(VERSION_4_EXAMPLES), 1)
            model.partial_fit(VERSION_4_EXAMPLES, epochs=30)
            self.assertEqual(ol.from_dict(model.to_dict(), learner).accuracy(VERSION_4_EXAMPLES), 1)

    def test_alma_and_winnow_learn_three_classes(self):
        examples = generate_examples(400, "abc")
        for learner in self.lesson.ALMA, self.lesson.BalancedWinnow:
            self.assertGreater(learner().fit(examples[:300]).accuracy(examples[300:]), 0.7)

    def test_alma_and_winnow_scores_stay_finite_at_maximum_magnitude(self):
        for learner in self.lesson.ALMA, self.lesson.BalancedWinnow:
            model = learner().fit([({0: 1e100, 1: -1e90}, index % 2) for index in range(9)])
            self.assertTrue(all(map(math.isfinite, model.scores_one({0: 1e100}).values())))
