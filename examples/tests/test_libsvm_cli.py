"""Tests of classify_libsvm.py."""

import io
import re
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

from support import get_uncalibrated_state, limit_search_budget

import online_toolkit as tk
import test_online_linear as module_tests
from online_toolkit import AROW, PA, PA2, Classifier
from online_toolkit.model_selection import racing
from test_online_linear import ROOT, format_libsvm, generate_examples, needs_package, slow


class ToolkitCommandLine(module_tests.CommandLine):
    """Inherits the module's CLI tests, and adds tests of the toolkit's flags."""

    main = staticmethod(tk.main)
    SCRIPT = ROOT / "examples/classify_libsvm.py"
    REPORT_FLAGS = "--report", "--top", 2
    EXTRA_COLUMN_FLAGS = ["--all-scores"]
    EXTRA_TRAINING_FLAGS = "--auto --save m", "--folds 2"
    EXTRA_INVALID_COMMANDS = {
        "train --cells 48": "requires bins",
        "train --bins -1": "bins must be",
        "train --bins 4 --scale": "--scale cannot be used with --bins",
        "train test --stream --balance": "--balance cannot be used with --stream",
        "train --all-scores": "requires --predictions",
        "train --top 0": "top must be",
        "train --folds 0": "folds must be",
        "train --auto --average": "--average cannot be used with --auto",
        "train --save m --report": "only for training",
        "one test --auto": "only one class",
    }

    def test_toolkit_flags_match_library(self):
        model = Classifier(PA2(0.1, average=True), scale=True).fit(self.train, seed=4)
        self.assert_matches_model([*self.files, "-a", "pa2", "--C", 0.1, "--average", "--scale", "--seed", 4], model)
        model = Classifier(PA(), bins=3, pairs=True).fit(self.train, class_weight="balanced")
        self.assert_matches_model([*self.files, "-a", "pa", "--bins", 3, "--pairs", "--balance"], model)

    def test_valid_files_give_same_weights_as_canonical_files(self):
        for text, rows in module_tests.VALID_FILES.items():
            data, canonical_path = self.write_file(text), self.write_file(format_libsvm(rows), "canonical.txt")
            self.assertEqual(
                self.get_output(data, data, "--top", 9), self.get_output(canonical_path, canonical_path, "--top", 9)
            )

    def test_report_and_top_features_with_unknown_label(self):
        train, test = (
            self.write_file("a x:1\nb y:2 z:1\n", "a"),
            self.write_file("a x:1\na x:1\na y:1\nb y:1\nc x:1\n", "b"),
        )
        _, out, err = self.run_main(train, test, "--report", "--top", 1)
        expected = "class precision recall F1 rows a 0.6667 0.6667 0.6667 3 b 0.5000 1.0000 0.6667 1 "
        expected += (
            "c 0.0000 0.0000 0.0000 1 Majority-class baseline (a): 3/5=0.6 AUC: 0.833333 "
            "Top features for a: 1 x Top features for b: 2 y"
        )
        self.assertEqual(" ".join(out.split("\n", 2)[2].split()), expected)
        for stderr in err, self.run_main(train, test, "--compare")[2]:
            self.assertEqual(stderr.count("'c' in 1 rows"), 1)

    @needs_package("sklearn")
    def test_auc_matches_scikit_learn(self):
        from sklearn.metrics import roc_auc_score

        rows = [([(i, float(round(value))) for i, value in x], y) for x, y in generate_examples(300, "ba", range(3))]
        data = self.write_file(format_libsvm(rows))
        out = self.get_output(data, data, "--report", "--predictions", "out", "--all-scores")
        scores = [float(line.rpartition("\tb:")[2]) for line in Path("out").read_text().splitlines()]
        self.assertLess(len(set(scores)), 100)
        self.assertIn(f"AUC: {roc_auc_score([y for _, y in rows], scores):g}\n", out)

    @slow
    def test_report_counts_unknown_label_after_100000_rows(self):
        test = self.write_file("".join(f"1 1:{n}\n" for n in range(1, 100_002)) + "7 1:1\n")
        _, out, err = self.run_main(self.write_file("1 1:1\n-1 2:1\n", "a"), test, "--report")
        self.assertIn("Accuracy: 100001/100002", out)
        self.assertIn("7 in 1 rows", err)

    def test_all_scores_adds_column_per_class(self):
        data = self.write_file("a x:1\nb y:2\nc z:1\n")
        self.get_output(data, "--no-shuffle", "--save", "m")
        self.get_output(data, "--load", "m", "--predictions", "out", "--all-scores")
        expected = "a\t0.5\ta:0.5\tb:-0.5\tc:0.0\nb\t2.0\ta:-2.0\tb:2.0\tc:0.0\nc\t1.0\ta:-1.0\tb:0.0\tc:1.0\n"
        self.assertEqual(Path("out").read_text(), expected)

    def test_top_lists_spline_and_interaction_features(self):
        data = self.write_file("1 age:20 rich:1\n0 age:60\n")
        top = self.get_output(data, data, "--bins", 2, "--pairs", "--top", 9).split()
        self.assertLessEqual({"age~20", "age~60", "rich"}, set(top))
        self.assertIn("age*rich", self.get_output(data, data, "--pairs", "--top", 9, "--margin", 1e9).split())

    def test_folds_matches_cross_validate(self):
        scores = tk.cross_validate(Classifier(PA()), self.train, folds=4, epochs=2, seed=3, class_weight="balanced")
        lines = self.get_output("train", "--folds", 4, "-a", "pa", "--epochs", 2, "--seed", 3, "--balance").splitlines()
        self.assertEqual([line.split()[-1] for line in lines], [f"{score:g}" for score in [*scores, sum(scores) / 4]])

    @limit_search_budget()
    def test_auto_prints_flags_that_reproduce_model(self):
        flags = re.search(
            "Chosen: (.*)", self.get_output(*self.files, "--auto", "--balance", "--seed", 3, "--save", "auto")
        )[1]
        self.get_output("train", *flags.split(), "--save", "reproduced")
        expected = tk.auto_fit(self.train, seed=3, class_weight="balanced")
        self.assertEqual(tk.load("auto").to_dict(), expected.to_dict())
        self.assertEqual(tk.load("reproduced").to_dict(), get_uncalibrated_state(expected))

    def test_auto_prints_both_metrics_and_explains_near_tie(self):
        for runner_up_loss, is_explained in (0.29, True), (0.3, False):
            ranked = [racing.Trial((Classifier(learner), 1, 1.0)) for learner in (AROW(), PA())]
            ranked[0].log_loss, ranked[1].log_loss = 0.3, runner_up_loss
            with mock.patch("online_toolkit.cli.libsvm.run_search", return_value=ranked):
                _, out, err = self.run_main(*self.files, "--auto")
            self.assertEqual(err.count("more regularized"), is_explained)
            self.assertRegex(out, r"\AValidation accuracy 0.0000, log loss 0.3000 .*: -a arow ")

    @limit_search_budget()
    def test_auto_shows_progress_bar_on_terminal(self):
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as err:
            err.isatty = lambda: True
            tk.main([*self.files, "--auto"])
        self.assertRegex(err.getvalue(), r"searching \[#+ +\] \d\d% *\r")

    def test_stream_calibrates_only_on_first_epoch(self):
        flags = "train", "-a", "arow", "--bins", 4, "--cells", 6, "--stream", "--save", "m"
        self.get_output(*flags)
        self.assertEqual(tk.load("m").to_dict(), Classifier(AROW(), bins=4, cells=6).partial_fit(self.train).to_dict())
        single_epoch = tk.load("m").partial_fit(self.test)
        self.get_output("test", "--load", "m", "--save", "m", "--stream", "--epochs", 3)
        self.assertEqual(tk.load("m").pipeline.calibrator, single_epoch.pipeline.calibrator)
        self.get_output(*flags, "--epochs", 2)
        self.assertRaisesRegex(ValueError, "calibrate first", tk.load("m").predict_proba_one, {})

    def test_accuracy_below_majority_baseline_prints_hint(self):
        train, test = self.write_file("a x:1\nb y:1\n", "a"), self.write_file("a x:1\na y:1\na y:1\nb y:1\n", "b")
        self.assertIn("baseline gets 3/4=0.75; try --average, or --auto\n", self.run_main(train, test)[2])
        for argv in [train, train], [train, test, "--balance"], [train, test, "--auto"]:
            self.assertNotIn("--auto", self.run_main(*argv)[2])
