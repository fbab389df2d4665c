"""Tests that the benchmark scripts run, and that they compare equivalent models."""

import io
import re
import sys
from contextlib import redirect_stdout
from importlib import import_module
from statistics import fmean
from unittest import mock

from online_linear import Perceptron
from test_online_linear import (
    DATA,
    ROOT,
    Case,
    format_libsvm,
    generate_examples,
    needs_data,
    needs_linux,
    needs_package,
    run_python,
    slow,
)

RESULT_PATTERN = r" +[\d.]+ s +\d+ MB +[\d.]+%"


def import_benchmark(name):
    with mock.patch.object(sys, "path", [str(ROOT / "examples/benchmarks"), *sys.path]):
        return import_module(name)


class BenchmarkArguments(Case):
    def test_invalid_arguments_are_rejected(self):
        for name, argv, message in [
            ("whole_jobs", ["train"], "odd number of files: 1"),
            ("whole_jobs", ["--runs", 0], "at least 1, got 0"),
            ("csv_costs", ["100x2"], "at least 3 columns, got 100x2"),
        ]:
            with self.subTest(name, argv=argv):
                result = run_python("-B", ROOT / f"examples/benchmarks/{name}.py", *argv, text=True)
                self.assertEqual(result.returncode, 2)
                self.assertIn(message, result.stderr)


@slow
class Benchmarks(Case):
    def write_dataset(self):
        """The last row has no features, which river's reader rejects unless peers.py pads it."""
        return self.write_file(format_libsvm(generate_examples(30, features=range(1, 9))) + "1\n")

    @needs_linux
    def test_process_benchmarks_report_time_memory_and_accuracy(self):
        path = self.write_dataset()
        expected_rows = {
            "whole_jobs": "ours +arow",
            "features": "--bins 8 --pairs +CLI",
            "accuracy": "--auto",
            "stream_costs": "--stream",
        }
        for name, row in expected_rows.items():
            with self.subTest(name):
                self.assertRegex(self.run_example(f"benchmarks/{name}", path, path, "--runs", 1), row + RESULT_PATTERN)

    def test_one_at_a_time_reports_latency(self):
        output = self.run_example("benchmarks/one_at_a_time", self.write_dataset(), "--runs", 1)
        self.assertRegex(output, r"ours +learn +[\d.]+ us")

    @needs_linux
    def test_csv_costs_reports_each_step(self):
        steps = "".join(rf"  {step}{RESULT_PATTERN}.*\n" for step in ("train", "update", "predict"))
        self.assertRegex(self.run_example("benchmarks/csv_costs", "40x5"), rf"40 x 5\n{steps}  model +Classifier\(")

    def test_streams_reports_files_and_temperatures(self):
        path = self.write_file(format_libsvm(generate_examples(30, "abc")))
        # -S hides river, whose models and streams would take most of the time.
        result = run_python("-BS", ROOT / "examples/benchmarks/streams.py", path, "--in-order", path, text=True)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stdout, r"data.txt, in order +ours [\d.]+% +\d+ us.*\ntemperatures, in order +ours 9\d")

    @needs_package("river")
    def test_streams_reports_river_models(self):
        streams = import_benchmark("streams")
        for labels in "ab", "abc":
            path = self.write_file(format_libsvm(generate_examples(60, labels)))
            with redirect_stdout(io.StringIO()) as output:
                streams.report_stream(labels, streams.read_stream(path, shuffle=True))
            self.assertRegex(output.getvalue(), r"ours .*% .* linear .*% .* tree .*% .* forest .*% .* overconfidence")

    def test_tagger_runs_without_nltk(self):
        result = run_python("-BS", ROOT / "examples/benchmarks/tagger.py", "--epochs", 1, "--runs", 1, text=True)
        self.assertEqual(result.returncode, 0, result.stderr)
        row_names = re.findall(r"(?m)^(\w+) +[\d.]+ +-", result.stdout)
        self.assertEqual(row_names, ["fit", "learn_one", "model", "exported", "model", "exported"])

    @needs_package("nltk")
    def test_tagger_compares_with_nltk(self):
        output = self.run_example("benchmarks/tagger", "--epochs", 2, "--runs", 1)
        accuracies = {name: float(value) for name, value in re.findall(r"(?m)^(\w+) .* ([\d.]+)%$", output)}
        self.assertEqual(list(accuracies), ["model", "exported", "NLTK"])
        self.assertEqual(accuracies["exported"], accuracies["model"])
        self.assertGreater(min(accuracies.values()), 98)
        self.assertRegex(output, r"\nNLTK +0\.\d*[1-9]\d* +1\.00 +[\d.]+ +1\.00\n\Z")  # nonzero memory, and its ratios

    def test_tagger_training_loops_learn_the_same_weights(self):
        tagger = import_benchmark("tagger")
        examples = list(tagger.iter_examples(tagger.load_corpus(None, None)[0][:40]))
        fitted, streamed = tagger.train_with_fit(examples, 2), tagger.train_with_learn_one(examples, 2)
        for label in fitted.labels:
            self.assert_close(streamed.weights(label), fitted.weights(label))

    @needs_package("sklearn")
    @needs_package("river")
    def test_peer_perceptrons_learn_the_same_weights(self):
        peers, examples = import_benchmark("peers"), generate_examples()
        expected = Perceptron(0.6, bias=0).fit(examples, epochs=10, shuffle=False).weights()
        river_model = peers.create_river_model("perceptron", 2)
        for x, y in examples * 10:
            river_model.learn_one(dict(x), y == 1)
        self.assert_close(river_model.weights, expected)
        matrix = [[dict(x).get(i, 0.0) for i in range(12)] for x, _ in examples]
        sklearn_model = peers.create_sklearn_model("perceptron").set_params(shuffle=False)
        sklearn_model.fit(matrix, [y for _, y in examples])
        self.assert_close(dict(enumerate(0.6 * sklearn_model.coef_[0])), expected)

    @needs_data
    @needs_package("river")
    def test_stream_recipe_mean_accuracy_on_eight_streams(self):
        benchmark = import_benchmark("streams")
        names = "svmguide1", "pendigits", "letter", "ijcnn1"
        streams = [benchmark.read_stream(DATA / f"{name}.train", shuffle=True) for name in names]
        streams += [stream for _, stream in benchmark.iter_river_streams()]
        results = [benchmark.run_progressive_validation(benchmark.create_stream_model(), stream) for stream in streams]
        self.assertEqual(len(results), 8)
        self.assertGreaterEqual(fmean(accuracy for accuracy, _ in results), 0.91)
