"""Tests that run the lessons as scripts, and check the samples that they read."""

import re
import shutil
from itertools import product
from pathlib import Path

from test_online_linear import (
    DATA,
    ROOT,
    TEST,
    TRAIN,
    Case,
    format_libsvm,
    generate_examples,
    needs_data,
    run_python,
    slow,
)

TEN_LINES = ROOT / "examples/ten_lines.py"


class TenLines(Case):
    def assert_matches_module(self, *argv):
        self.assertEqual(self.run_example("ten_lines", *argv), self.get_output(*argv))

    def test_output_matches_the_module(self):
        train = self.write_file(format_libsvm(generate_examples(60, features=range(9), seed=0)), "train")
        test_rows = format_libsvm(generate_examples(60, features=range(1, 10), seed=1))
        test = self.write_file(test_rows + "-1\n1 500:1\n", "test")
        for paths, epochs_and_margin in product(([TRAIN, TEST], [train, test]), ([10, 0.6], [1, 0])):
            self.assert_matches_module(*paths, *epochs_and_margin)

    def test_source_is_at_most_70_lines(self):
        self.assertLessEqual(len(TEN_LINES.read_text("utf-8").splitlines()), 70)

    def test_copied_file_runs_in_isolation(self):
        path = self.write_file(format_libsvm(generate_examples(60)))
        self.assertEqual(run_python("-I", shutil.copy(TEN_LINES, "."), path, path, 1, 0).returncode, 0)

    def test_any_two_numeric_labels_are_learned(self):
        for labels in (1, 2), (2, 1), (0, 1), (-5, -1), (10, 9):
            examples = generate_examples(120, labels)
            zero_score_examples = [([], labels[0]), ([(500, 1.0)], labels[0])]
            train = self.write_file(format_libsvm(examples[:80]), "train")
            test = self.write_file(format_libsvm(examples[80:] + zero_score_examples), "test")
            self.assert_matches_module(train, test, 3, 0.6)

    def test_unsupported_label_sets_are_rejected(self):
        for train_labels, test_labels in ((1, 2, 3), (1, 2)), ((1,), (1,)), ((1, 2), (-1, 1)), ((), (1, 2)):
            train = self.write_file("".join(f"{label} 1:1\n" for label in train_labels), "train")
            test = self.write_file("".join(f"{label} 1:1\n" for label in test_labels), "test")
            result = run_python("-B", TEN_LINES, train, test, 1, 0, text=True)
            self.assertEqual((result.returncode, result.stdout), (1, ""))
            self.assertRegex(result.stderr, "^error: .*two labels")

    @slow
    @needs_data
    def test_output_matches_the_module_on_public_data(self):
        for name in "a9a", "w8a", "mushrooms":
            self.assert_matches_module(DATA / f"{name}.train", DATA / f"{name}.test", 10, 0.6)


class Lessons(Case):
    def assert_experiments_run(self, *argv):
        self.assertRegex(self.run_example("margin_sweep", *argv), r"(?s)margin 1000 .*FTRL, l1 3 .*Picture")
        self.assertRegex(self.run_example("convergence", *argv), r"(?s)Clean.*ftrl.*label noise.*ftrl.*Picture")

    def test_make_data_reproduces_the_samples(self):
        self.run_example("make_data", ".")
        for sample in Path(TRAIN), Path(TEST):
            self.assertEqual(Path(sample.name).read_text(), sample.read_text())

    def test_perceptron_by_hand_converges_in_five_updates(self):
        self.assertRegex(self.run_example("perceptron_by_hand"), r"(?s)w = \(-3, 3, -1\).*5 updates.*Picture")

    def test_experiments_run_on_a_multiclass_file(self):
        self.assert_experiments_run(self.write_file(format_libsvm(generate_examples(40, "abc", ["x", 1, 10**20]))))

    @slow
    def test_experiments_run_on_the_samples(self):
        self.assert_experiments_run()

    @slow
    def test_beyond_lines_feature_maps_fit_the_expected_shapes(self):
        accuracies = list(map(int, re.findall(r"accuracy (\d+)%", self.run_example("beyond_lines"))))
        disc, xor, checkerboard = accuracies[:4], accuracies[4:8], accuracies[8:]  # each: linear, bins, pairs, cells
        self.assertEqual([accuracy > 95 for accuracy in disc], [False, True, False, True])
        self.assertEqual([accuracy > 95 for accuracy in xor], [False, False, True, True])
        self.assertLess(max(checkerboard[:3]), 80)
        self.assertGreater(checkerboard[3], 90)

    @slow
    def test_router_abstention_raises_accuracy(self):
        output = self.run_example("router")
        self.assertRegex(output, r"3000 texts for 12 queues")
        overall_accuracy, abstention_rate, routed_accuracy = map(float, re.findall(r"([\d.]+)%", output))
        self.assertTrue(60 < overall_accuracy < 90 < routed_accuracy, output)
        self.assertLess(abstention_rate, 70)

    def test_spam_filter_accuracy_on_synthetic_messages(self):
        self.assertGreater(self.parse_last_number(self.run_example("spam_filter")), 95)

    @slow
    @needs_data
    def test_spam_filter_accuracy_on_sms_messages(self):
        self.assertGreater(self.parse_last_number(self.run_example("spam_filter", DATA / "SMSSpamCollection")), 98)

    def test_spam_filter_error_names_the_line_without_a_tab(self):
        path = self.write_file("ham\tlunch\n\nspam prize\n")
        result = run_python("-B", ROOT / "examples/spam_filter.py", path, text=True)
        self.assertEqual(result.stderr, f"error: {path}: line 3: expected label<TAB>text, got 'spam prize'\n")

    @slow
    def test_more_learners_compares_all_learners_by_default(self):
        expected = r"\nalma +0\.9.*\nbalancedwinnow +0\.8.*\ncw +0\.9.*\nscw1 +0\.9"
        self.assertRegex(self.run_example("more_learners"), expected)

    def test_more_learners_saves_and_loads_a_custom_learner(self):
        path = self.write_file(format_libsvm(generate_examples(labels="abc")))
        output = self.run_example("more_learners", path, path, "-a", "scw1", "--phi", 0.5, "--save", "model.json")
        self.assertEqual(self.run_example("more_learners", path, "--load", "model.json"), output)
        self.assertGreater(self.parse_last_number(output.splitlines()[0]), 0.8)

    def test_error_names_the_missing_package(self):
        for name, package in ("sklearn_demo", "scikit-learn"), ("river_demo", "river"), ("dask_shards", "dask"):
            result = run_python("-BS", ROOT / f"examples/{name}.py", text=True)
            self.assertRegex(result.stderr, f"pip install.*{package}")
