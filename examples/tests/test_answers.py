"""Tests that each exercise demonstrates its point, on the data of several seeds."""

import re
from pathlib import Path
from unittest import mock

import online_linear as ol
from test_online_linear import ROOT, Case, run_python, slow

SEEDS = 0, 1, 2


class ExerciseData(Case):
    def test_written_files_match_the_generated_datasets(self):
        data = self.import_example("exercise_data")
        self.run_example("exercise_data", "data")
        datasets = {"points": data.points(), "noisy": data.generate_noisy_points(), "xor": data.generate_xor()}
        for name, expected in datasets.items():
            actual = tuple(list(ol.read_libsvm(f"data/{name}.{suffix}")) for suffix in ("train", "test"))
            self.assertTrue(actual == expected, name)  # assertEqual would compute a diff of 2,000 rows

    def test_existing_file_is_not_overwritten(self):
        self.write_file("original", "points.train")
        self.assertEqual(run_python("-B", ROOT / "examples/exercise_data.py", ".").returncode, 2)
        self.assertEqual(Path("points.train").read_text(), "original")

    def test_points_rejects_an_unattainable_margin(self):
        self.assertRaisesRegex(ValueError, "margin must be .* got 1", self.import_example("exercise_data").points, 1)


class Answers(Case):
    def setUp(self):
        super().setUp()
        with mock.patch.dict(ol.LEARNERS):  # keeps the answers' learners out of the registry
            self.answers = self.import_example("answers")
        self.data = self.import_example("exercise_data")

    @slow
    def test_script_prints_the_figures_in_the_readme(self):
        output = self.run_example("answers")
        self.assertRegex(output, r"(?s)^1\. .*\n2\. .*\n3\. .*\n4\. .*\n5\. .*\n6\. .*kernel: 9")
        readme = " ".join((ROOT / "examples/README.md").read_text("utf-8").split())
        mistake_counts = re.findall(r"(\d+) mistakes", output)
        self.assertIn("*Expect* {}, {} and {} mistakes".format(*mistake_counts), readme)
        self.assertIn(f"{re.search(r'class: (\d+) differ', output)[1]} of 1,000 differ", readme)
        for printed_name, phrase in {
            "constant, margin 1": "from about {:.0f}% to",
            "200 informative words per class, HingeSGD": "{:.0f}% from the constant rate",
            "200 informative words per class, AdaGrad": "{:.0f}% from AdaGrad",
            "label noise, last w": "{:.0f}% from the last `w`",
            "label noise, voted": "{:.0f}% from voting",
            "XOR, linear": "the linear model gets {:.0f}%",
            "XOR, polynomial kernel": "the kernel {:.0f}%",
        }.items():
            percentage = re.search(rf"(?m){printed_name}[: ].*?([\d.]+)%$", output)[1]
            self.assertIn(phrase.format(float(percentage)), readme)

    def test_1_weights_match_the_worked_table(self):
        self.assertEqual(self.answers.trace_weights(ol.Perceptron(bias=0)), [(-1, -2), (1, -1), (2, 0)])
        history = [(round(w0, 9), round(w1, 9)) for w0, w1 in self.answers.trace_weights(ol.PA(bias=0))]
        self.assertEqual(history, [(-0.2, -0.4), (0.52, -0.04), (0.78, 0.22)])

    @slow
    def test_2_mistakes_grow_as_the_margin_shrinks_and_respect_the_bound(self):
        for seed in SEEDS:
            previous_count = 0
            for margin in 0.3, 0.1, 0.03:
                mistake_count = self.answers.count_mistakes(margin, seed)
                self.assertGreater(mistake_count, 2 * previous_count)
                self.assertLessEqual(mistake_count, 1 / margin**2)
                previous_count = mistake_count

    @slow
    def test_3_decay_helps_under_label_noise_only_with_a_margin(self):
        for seed in SEEDS:
            errors = self.answers.compare_schedules(seed)
            self.assertLess(max(clean_error for clean_error, _ in errors.values()), 0.01)
            noisy_errors = {name: error for name, (_, error) in errors.items()}
            self.assertGreater(min(noisy_errors["constant, margin 0"], noisy_errors["decaying, margin 0"]), 0.15)
            self.assertGreater(noisy_errors["constant, margin 1"], 0.05)
            for name in "decaying, margin 1", "constant, margin 1, averaged", "decaying, margin 1, averaged":
                self.assertLess(noisy_errors[name], 0.02)

    @slow
    def test_4_adagrad_helps_only_with_infrequent_words(self):
        answers = self.answers
        for seed in SEEDS:
            frequent = self.data.words(5, seed)
            infrequent = self.data.words(200, seed)
            self.assertGreater(answers.find_best_accuracy(answers.HingeSGD, frequent), 0.99)
            self.assertGreater(answers.find_best_accuracy(answers.AdaGrad, frequent), 0.99)
            self.assertLess(answers.find_best_accuracy(answers.HingeSGD, infrequent), 0.85)
            self.assertGreater(answers.find_best_accuracy(answers.AdaGrad, infrequent), 0.99)

    @slow
    def test_5_lazy_alma_matches_alma_until_a_third_class(self):
        for seed in SEEDS:
            self.assertEqual(self.answers.count_disagreements(self.data.words(1000, seed)), 0)
            self.assertGreater(self.answers.count_disagreements(self.data.late_class(seed)), 50)

    @slow
    def test_6_voting_is_as_accurate_as_averaging(self):
        for seed in SEEDS:
            accuracies = self.answers.compare_voting(seed)
            self.assertGreater(accuracies["voted"], max(0.95, accuracies["last w"] + 0.05))
            self.assertAlmostEqual(accuracies["voted"], accuracies["averaged"], delta=0.02)

    @slow
    def test_6_polynomial_kernel_learns_xor(self):
        for seed in SEEDS:
            accuracies = self.answers.compare_kernels(seed)
            self.assertLess(accuracies["linear"], 0.6)
            self.assertGreater(accuracies["polynomial kernel"], 0.85)
