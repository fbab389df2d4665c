"""Tests of Classifier's interface, and of its invariants with every learner."""

import copy
import doctest
import inspect
import pickle
from importlib import import_module
from itertools import product
from unittest import mock

from support import Case, create_stream_model, generate_table, get_uncalibrated_state

import online_linear as ol
import online_toolkit as tk
import test_online_linear as module_tests
from online_toolkit import AROW, FTRL, PA, PA1, Classifier, Perceptron
from test_online_linear import BUILT_IN, Counting, generate_examples, slow


@mock.patch.dict(ol.LEARNERS, counting=Counting)
class ClassifierInvariants(module_tests.Invariants):
    INCREMENTAL_OPTION_SETS = [{}, {"pairs": True}]
    OPTION_SETS = [
        *INCREMENTAL_OPTION_SETS,
        {"scale": True},
        {"bins": 3},
        {"scale": True, "pairs": True},
        {"bins": 3, "pairs": True},
    ]
    OPTION_SETS += [{"bins": 3, "cells": 6}]
    load = staticmethod(tk.load)
    wrap_learner = Classifier

    def get_learned_state(self, model):
        return get_uncalibrated_state(model)

    @slow
    def test_saved_pickled_and_copied_models_resume_identically(self):
        super().test_saved_pickled_and_copied_models_resume_identically()

    def test_serialized_model_resumes_identically_with_each_option_set(self):
        rows = generate_examples(30, "abc", self.FEATURES)
        for options, split_index in product(self.OPTION_SETS, (0, 1, 20)):
            original = Classifier(Counting(average=True), **options).partial_fit(rows[:split_index])
            original.save("model.json")
            clones = [tk.load("model.json"), pickle.loads(pickle.dumps(original))]
            expected = original.partial_fit(rows[split_index:]).to_dict()
            for clone in clones:
                self.assertEqual(clone.partial_fit(rows[split_index:]).to_dict(), expected, (options, split_index))

    def test_predicting_before_learning_changes_no_result(self):
        def check_model(model, rows):
            predicting = copy.copy(model)
            for x, y in rows * 2:
                predicting.scores_one(x).clear()
                predicting.predict_proba_one(x)
                predicting.learn_one(x, y)
                model.learn_one(x, y)
            self.assertEqual(predicting.to_dict(), model.to_dict())

        self.check_configurations(check_model)

    def test_contributions_sum_to_score(self):
        def check_model(model, rows):
            model.fit(rows[:20]).partial_fit(rows[20:]).calibrate(rows)
            model.pipeline.calibrator.adjusts_logits = True
            intercepts = set()
            for x, y in rows[:4]:
                contributions = model.explain_one([*x, ("new", 2.0)], y)
                self.assertAlmostEqual(sum(contributions.values()), model.scores_one(x)[y])
                self.assertLessEqual({*dict(x), None}, contributions.keys())
                self.assertEqual(contributions["new"], 0)
                self.assertEqual(model.explain_one(x), model.explain_one(x, model.predict_one(x)))
                intercepts.add(model.explain_one(x, rows[0][1])[None])
            self.assertEqual(len(intercepts), 1)

        self.check_configurations(check_model)

    def test_calibration_survives_serialization(self):
        def check_model(model, rows):
            x = rows[0][0]
            probabilities = model.fit(rows[:20]).calibrate(rows[20:]).predict_proba_one(x)
            self.assertAlmostEqual(sum(probabilities.values()), 1)
            self.assertEqual(tk.from_dict(model.to_dict()).predict_proba_one(x), probabilities)

        self.check_configurations(check_model, [{}, {"bins": 3, "pairs": True}])


class Delegation(Case):
    def test_default_classifier_scores_equal_learner_scores(self):
        rows = generate_examples(labels="abc")
        for learner in BUILT_IN:
            models = [model.fit(rows, epochs=2).partial_fit(rows) for model in (learner(), Classifier(learner()))]
            self.assertEqual(*([model.scores_one(x) for x, _ in rows] for model in models))

    def test_classifier_copies_its_learner(self):
        learner = AROW()
        first, second = Classifier(learner, bins=4), Classifier(learner)
        first.partial_fit(generate_examples())
        self.assertEqual((first.t, second.t, learner.t), (120, 0, 0))

    def test_trained_learner_is_accepted_only_without_transformer(self):
        learner = AROW().fit(generate_examples())
        self.assertEqual(Classifier(learner).scores_one({1: 2}), learner.scores_one({1: 2}))
        self.assertRaisesRegex(ValueError, "must be untrained", Classifier, learner, bins=4)
        self.assertRaisesRegex(ValueError, r"Classifier\(AROW\(\)", Classifier, AROW)

    def test_attributes_are_delegated_to_learner(self):
        model = Classifier(module_tests.MistakeCounter(), bins=4)
        model.margin = 2.0
        expected = Classifier(module_tests.MistakeCounter(margin=2), bins=4).fit(generate_examples())
        self.assertEqual(model.fit(generate_examples()).to_dict(), expected.to_dict())
        model.note = 7
        self.assertEqual(model.fit(generate_examples()).note, 7)
        self.assertTrue(0 < model.mistakes == copy.copy(model).mistakes)

    def test_constructor_options_are_read_only(self):
        for model, name in product(
            (Classifier(PA1()), Classifier(PA1()).fit(generate_examples())), Classifier(PA()).settings
        ):
            before = model.to_dict()
            self.assertRaisesRegex(AttributeError, f"cannot set {name}", setattr, model, name, 2)
            self.assertEqual(model.to_dict(), before)

    def test_update_receives_no_zero_values(self):
        rows = [({"a": a, "b": b}, a > b) for a, b in product(range(5), repeat=2)]  # some quantiles are zero
        with mock.patch.object(PA, "update") as update:
            Classifier(PA(), bins=3, pairs=True).fit(rows).partial_fit(rows)
        self.assertTrue(all(value for call in update.call_args_list for _, value in call.args[0]))

    def test_doctests_pass_and_docstrings_name_every_parameter(self):
        for name in "classifier", "model_selection.racing", "model_selection.cross_validation":
            results = doctest.testmod(import_module(f"online_toolkit.{name}"))
            self.assertEqual((results.failed, results.attempted > 0), (0, True))
        for member in Classifier, Classifier.fit, tk.auto_fit, tk.cross_validate:
            for parameter in inspect.signature(member).parameters.keys() - {"self"}:
                self.assertIn(parameter, member.__doc__)


class Explanations(Case):
    def test_category_and_missing_value_are_attributed_to_their_columns(self):
        model = Classifier(Perceptron(bias=2)).fit([({"town": "Rome", "age": None, 3: 1.5}, 1)])
        self.assertEqual(model.explain_one({"town": "Rome", "age": None, 3: 2}), {"town": 1, "age": 1, 3: 3, None: 4})

    def test_interaction_is_split_equally_between_features(self):
        model = Classifier(Perceptron(bias=0), pairs=True).fit([({"a": 1, "b": 2, "c": 0}, 1)])
        self.assertEqual(model.explain_one({"a": 1, "b": 1, "c": 1}), {"a": 1 + 1, "b": 2 + 1, "c": 0, None: 0})

    def test_random_bin_is_split_equally_among_its_columns(self):
        x = dict.fromkeys("abcde", 1.0)
        model = Classifier(Perceptron(bias=0), bins=2, cells=1).fit([(x, 1)])  # the first grid has two columns
        self.assertEqual(sorted(model.explain_one(x).values()), [0, 1, 1, 1, 1 + 1 / 32, 1 + 1 / 32])

    def test_informative_column_has_largest_contribution(self):
        rows = [(x, x["latitude"] > 51) for x, _ in generate_table(600)]
        contributions = create_stream_model().fit(rows).explain_one({**rows[0][0], "latitude": 54.5})
        self.assertEqual(max(contributions, key=contributions.get), "latitude")

    def test_unknown_label_is_rejected(self):
        for model, label in (Classifier(PA()), None), (Classifier(PA()).fit(generate_examples()), "other"):
            self.assertRaisesRegex(ValueError, "must be one of the model's labels", model.explain_one, {}, label)


class ExceptionSafety(Case):
    @slow
    def test_learn_one_survives_interruption_while_adding_class(self):
        self.assert_survives_interruptions(Classifier(PA(bias=0)), module_tests.NEW_CLASS_EXAMPLE, tk.from_dict)

    @slow
    def test_learn_one_survives_interruption_with_buffers_and_transformers(self):
        models = [Classifier(AROW(bias=0)), Classifier(PA(bias=0, average=True), scale=True)]
        for model in *models, Classifier(FTRL(bias=0), bins=2, pairs=True):
            self.assert_survives_interruptions(model, module_tests.NEW_CLASS_EXAMPLE, tk.from_dict)
        self.assert_survives_interruptions(Classifier(AROW(bias=0)), module_tests.NEW_FEATURES_EXAMPLE, tk.from_dict)

    def test_on_epoch_can_change_transformer(self):
        rows = [({"a": n % 7 + 1, "b": n % 3 * (n % 2)}, n % 7 > 3) for n in range(40)]
        extra_rows = [({"b": n + 1, "c": n + 1}, False) for n in range(200)]  # make b and c explicit-zero features
        model = create_stream_model().fit(rows, epochs=3, on_epoch=lambda m: m.t == 40 and m.partial_fit(extra_rows))
        self.assertEqual(model.scores_one({"unknown": 1.0}), model.scores_one({}))
        self.assertEqual(copy.copy(model).scores_one(rows[0][0]), model.scores_one(rows[0][0]))


class ClassifierConcurrentAccess(module_tests.ConcurrentAccess):
    load = staticmethod(tk.load)

    def create_model(self, **hyperparameters):
        return Classifier(PA(**hyperparameters))
