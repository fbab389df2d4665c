"""Tests of the models that earlier releases saved."""

import json
import pickle
from itertools import chain
from pathlib import Path
from unittest import mock

from support import Case

import online_linear as ol
import online_toolkit as tk
import test_online_linear as module_tests
from online_toolkit import Classifier
from test_online_linear import ROOT, needs_package, slow

VERSION_1 = """{"version":1,"learner":"AROW","settings":{"r":1.0,"bias":1.0,"average":true,"scale":true},"t":2,
"labels":["spam",1],"features":[1,"1"],"buffers":{"w":[[0.25,-0.5,0.125]],"s":[[0.5,0.5,0.25]],
"lag":[[0.0,-0.5,-0.25]]},"peaks":[[1,2.0],["1",4.0]]}"""

VERSION_2 = """{"version":2,"learner":"PA","settings":{"bias":1.0,"average":false,"scale":false,"bins":2,"pairs":true},
"t":5,"labels":["a","b","c"],"features":[[1,"~",2.0],["a","~",1.0],["a","~",3.0],[1,"a"]],
"buffers":{"w":[[0.25,[3],1.5],[[2],0.5,-1.0,[1]],[[5]]]},"peaks":[],"knots":[[1,[2.0]],["a",[1.0,3.0]]],
"sightings":[[1,4],["a",5]],"temperature":0.5}"""


FIXTURES = ROOT / "examples/tests/saved_models"


class FixtureCase(Case):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(ol.LEARNERS))
        self.writer = self.import_example("tests.saved_models.write")
        self.writer.define_decaying_learner(ol)

    def list_fixtures(self, pattern):
        """Return (path, the results that its release gave) for each matching model."""
        paths = sorted(FIXTURES.glob(pattern))
        self.assertTrue(paths)
        return [(path, json.loads(path.with_suffix(".expected").read_text())) for path in paths]

    def assert_results(self, model, fixture, stage):
        """Scores are compared to 9 places, because rounding depends on the platform and on the order of summation."""
        expected = fixture[stage]
        actual = self.writer.summarize_model(model, fixture["rows"], "probabilities" in expected)
        self.assertEqual(actual["zeros"], expected["zeros"])
        if stage == "saved":
            self.assertEqual(dict(actual["weights"]), dict(expected["weights"]))
        self.assert_close(dict(actual["weights"]), dict(expected["weights"]))
        for key in expected.keys() & {"scores", "probabilities"}:
            self.assert_close(*(dict(enumerate(chain(*results[key]))) for results in (actual, expected)))


class ReleasedFormats(FixtureCase):
    """The models in saved_models/format_N, each written by the commit that introduced its format."""

    def test_formats_1_to_5_have_fixtures(self):
        versions = {json.loads(path.read_text())["version"] for path, _ in self.list_fixtures("format_*/*.json")}
        self.assertEqual(versions, {1, 2, 3, 4, 5})

    def test_scores_and_probabilities_are_unchanged(self):
        for path, fixture in self.list_fixtures("format_*/*.json"):
            for model in tk.load(path), tk.from_dict(tk.load(path).to_dict()):
                with self.subTest(path=path):
                    self.assert_results(model, fixture, "saved")
                    for (x, _), expected in zip(fixture["rows"], fixture.get("probabilities", [])):
                        self.assert_close(model.predict_proba_one(x), dict(zip(model.labels, expected)))

    @slow
    def test_training_continues_without_accuracy_loss(self):
        for path, fixture in self.list_fixtures("format_*/*.json"):
            with self.subTest(path=path):
                model, rows = tk.load(path), fixture["rows"]
                if model.bins:  # knot insertion differs between releases
                    before = model.accuracy(rows)
                    self.assertGreater(min(model.partial_fit([row]).accuracy(rows) for row in rows), before - 0.07)
                else:
                    self.assert_results(model.partial_fit(rows), fixture, "gone_on")

    def test_format_1_pickle_raises_and_converts(self):
        upgrade_pickle = self.import_example("upgrade_pickle")
        for path, fixture in self.list_fixtures("format_1/*.pickle"):
            self.assertRaises(AttributeError, pickle.loads, path.read_bytes())
            upgrade_pickle.upgrade(path).save("m.json")
            self.assert_results(tk.load("m.json").partial_fit(fixture["rows"]), fixture, "gone_on")

    def test_calibrated_pickles_of_formats_2_to_4_raise_and_convert(self):
        upgrade_pickle = self.import_example("upgrade_pickle")
        for path, fixture in self.list_fixtures("format_[234]/*.pickle"):
            self.assertRaisesRegex(ValueError, "upgrade_pickle.py", pickle.loads, path.read_bytes())
            self.assert_results(upgrade_pickle.upgrade(path), fixture, "saved")
        self.run_example("upgrade_pickle", path, "new.json")
        self.run_example("upgrade_pickle", path, "new.pickle")
        for model in tk.load("new.json"), pickle.loads(Path("new.pickle").read_bytes()):
            self.assert_results(model, fixture, "saved")

    def test_format_5_pickles_load(self):
        for path, fixture in self.list_fixtures("format_5/*.pickle"):
            self.assert_results(pickle.loads(path.read_bytes()), fixture, "saved")

    def test_module_loads_learners_and_rejects_toolkit_models(self):
        loaded_count = 0
        for path, fixture in self.list_fixtures("format_[1-4]/*.json"):
            state = json.loads(path.read_text())
            is_transformed = any(map(state["settings"].get, ("scale", "bins", "pairs")))
            if is_transformed or state.get("temperature"):
                self.assertRaisesRegex(ValueError, "online_toolkit.load", ol.load, path)
            if not is_transformed:
                model = ol.from_dict({**state, "temperature": None})
                self.assert_results(Classifier(model), fixture, "saved")
                loaded_count += 1
        self.assertEqual(loaded_count, 9)


class Releases(FixtureCase):
    """The models in saved_models/release_N: each kind that the release could save or pickle."""

    def test_models_and_pickles_give_same_results_and_continue_training(self):
        for path, fixture in self.list_fixtures("release_*/*.json"):
            load = ol.load if path.stem.startswith("learner") else tk.load
            load(path).save("resaved.json")
            for model in load(path), load("resaved.json"), pickle.loads(path.with_suffix(".pickle").read_bytes()):
                with self.subTest(path=path):
                    self.assert_results(model, fixture, "saved")
                    knots = model.to_dict().get("knots")
                    state = model.partial_fit(fixture["rows"]).to_dict()
                    if state["learner"] == "FTRL" and state.get("knots") != knots:  # 5.0 kept a new knot's own z
                        actual = self.writer.summarize_model(model, fixture["rows"], True)["probabilities"]
                        for pair in zip(chain(*actual), chain(*fixture["continued"]["probabilities"]), strict=True):
                            self.assertAlmostEqual(*pair, delta=0.01)
                    else:
                        expected = dict(fixture["continued"])
                        if not state.get("calibration", {}).get("fitted", True):  # 5.0 had no warm-up
                            del expected["probabilities"]
                        self.assert_results(model, {**fixture, "continued": expected}, "continued")

    @needs_package("sklearn")
    def test_sklearn_adapter_pickles(self):
        from numpy.testing import assert_allclose

        X, y = self.writer.generate_matrix()
        for path, expected in self.list_fixtures("release_*/sklearn_adapter.pickle"):
            estimator = pickle.loads(path.read_bytes())
            assert_allclose(estimator.decision_function(X[:5]), expected, atol=1e-9)
            self.assertEqual(estimator.partial_fit(X, y).model_.t, 2 * len(y))

    @needs_package("river")
    def test_river_adapter_pickles(self):
        stream = self.writer.generate_stream()
        for path, expected in self.list_fixtures("release_*/river_adapter.pickle"):
            classifier = pickle.loads(path.read_bytes())
            for copied in classifier, pickle.loads(pickle.dumps(classifier)):
                actual = [copied.predict_proba_one(x)[1] for x, _ in stream[:9]]
                self.assert_close(dict(enumerate(actual)), dict(enumerate(expected)))
            example_count = classifier.model.t
            classifier.learn_one(*stream[0])
            self.assertEqual(classifier.model.t, example_count + 1)


class CorruptToolkitModels(module_tests.CorruptModels):
    main = staticmethod(tk.main)
    library = tk
    MODEL_TEXTS = VERSION_1, VERSION_2
    UNSUPPORTED_VERSION = 7

    @slow
    def test_randomly_corrupted_model_is_rejected_or_usable(self):
        super().test_randomly_corrupted_model_is_rejected_or_usable()


class LegacyFormats(Case):
    def test_format_1_loads_weights_and_scaling(self):
        model = tk.load(self.write_file(VERSION_1))
        self.assertEqual((model.weights(), model.intercept()), ({1: 0.125, "1": -0.0625}, 0.25))
        self.assertEqual((model.predict_one({"1": 8}), model.t, model.r), (1, 2, 1.0))
        warmed_up = tk.from_dict({**json.loads(VERSION_1), "t": 99}).partial_fit([({1: 20.0}, 1)])
        self.assertEqual(dict(warmed_up.to_dict()["peaks"]), {1: 2.02, "1": 4.0})

    def test_format_2_loads_and_upgrades_to_format_5(self):
        model = tk.load(self.write_file(VERSION_2))
        self.assertEqual(model.weights("b"), {"a~3": 0.5, "1*a": -1.0})
        expected = {**json.loads(VERSION_2), "version": 6, "settings": {"bias": 1.0, "average": False}}
        expected["toolkit"] = {"scale": False, "bins": 2, "pairs": True, "cells": 0}
        self.assertEqual({key: model.to_dict()[key] for key in expected}, expected)

    def test_legacy_model_shares_feature_for_string_none_and_missing_value(self):
        state = json.loads(VERSION_1.replace('[1,"1"]', '[1,"pain=None"]'))
        model = tk.from_dict(tk.from_dict(state).partial_fit([({"pain": "None"}, 1)], epochs=2).to_dict())
        self.assertEqual(model.scores_one({"pain": "None"}), model.scores_one({"pain": None}))
        self.assertEqual(set(model.weights()), {1, "pain=None"})


class LearnerFiles(Case):
    def setUp(self):
        super().setUp()
        self.rows = module_tests.generate_examples(400, "abc")
        self.learner = ol.AROW().fit(self.rows[:100])
        self.learner.save("m.json")

    def test_loading_and_saving_writes_the_same_file(self):
        tk.load("m.json").save("resaved.json")
        self.assertEqual(Path("resaved.json").read_bytes(), Path("m.json").read_bytes())

    def test_module_loads_file_after_more_training(self):
        for stop in 150, 300, 400:  # in the calibrator's warm-up, and after it
            model = tk.load("m.json")
            rows = self.rows[model.t : stop]
            model.partial_fit(rows).save("m.json")
            self.assertEqual(ol.load("m.json").to_dict(), self.learner.partial_fit(rows).to_dict())
            self.assertEqual(tk.load("m.json").pipeline.calibrator, model.pipeline.calibrator)
        self.assertEqual(tk.load("m.json").predict_proba_one({1: 1}), model.predict_proba_one({1: 1}))
        self.assertEqual(ol.from_dict(model.fit(self.rows).to_dict()).t, 400)

    def test_calibrated_model_needs_toolkit(self):
        tk.load("m.json").calibrate(self.rows[100:]).save("m.json")
        self.assertRaisesRegex(ValueError, "online_toolkit.load", ol.load, "m.json")


class ToolkitPredictors(module_tests.ExportedPredictors):
    main = staticmethod(tk.main)
    library = tk

    def test_classifier_is_not_exported(self):
        for model in Classifier(ol.PA()), Classifier(ol.PA(), bins=4):
            model.fit([({"town": "Rome"}, 1), ({"town": "Oslo"}, 0)])
            self.assertRaisesRegex(ValueError, "cannot be exported.*preprocessing", model.export_predictor)

    def test_top_features_need_original_model(self):
        ol.PA().fit([({1: 1.0}, 1)]).export_predictor().save("p.json")
        self.assert_rejected([module_tests.TEST, "--load", "p.json", "--top", 3], "original model")
