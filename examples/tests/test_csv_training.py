"""Tests of training on a CSV table, and of the report."""

import errno
import io
import os
import random
import re
from contextlib import redirect_stderr, redirect_stdout
from datetime import date, datetime, timedelta
from pathlib import Path
from unittest import mock

from support_csv import CsvCase, format_csv, generate_people, parse_accuracy, parse_hint

import online_toolkit as tk
from online_toolkit.cli import csv as csv_cli
from online_toolkit.model_selection import racing
from online_toolkit.tables import permutation_importance, training
from test_online_linear import DATA, ROOT, needs_data, slow


class TrainingTest(CsvCase):
    def test_report_shows_types_importances_and_baseline(self):
        rows = [[n or "", *row] for n, row in enumerate(generate_people(500))] + [[501, 30, True, "Köln", 0.5, "NA"]]
        report = self.train_model(rows)
        self.assertRegex(report, r"Trained .* on 400 rows.*\n.*holdout set of 100 .*\nRows dropped.*: 1\.")
        self.assertRegex(report, r"\(log loss\)\nage +number +[1-9]\.\d{4}\n")
        self.assertRegex(report, r"\nnoise +number +-?0\.0\d{3}\n(.*\n)*Unnamed: 0 +ignore \(an id, such as '1'\)")
        self.assertRegex(
            report,
            r"Accuracy: 9\d/100 .*Majority-class baseline .*: 5\d\.\d%\.\nAUC: (0.99|1).*\nClass.*Precision +Recall",
        )

    @slow
    def test_row_number_does_not_leak_target(self):
        rng = random.Random(0)
        report = self.train_model([["n", "noise", "y"], *([n, rng.random(), n > 250] for n in range(500))])
        self.assertRegex(report, r"Accuracy: [3-6]\d/100")

    @slow
    def test_wide_table_report_is_short_and_finds_informative_column(self):
        rng = random.Random(0)
        rows = [[rng.randrange(2) for _ in range(150)] for _ in range(200)]
        replace_columns = permutation_importance.replace_columns
        with mock.patch.object(permutation_importance, "replace_columns", side_effect=replace_columns) as spy:
            report = self.train_model([[*map("c{}".format, range(150)), "y"], *([*row, row[77]] for row in rows)])
        self.assertRegex(report, r"(?s)\(log loss\)\nc77 .*130 more of type number")
        self.assertLess(len(report.splitlines()), 40)
        self.assertLess(spy.call_count, 50 * 40 + 500)  # for each of the 40 holdout rows
        self.assertEqual(len(re.findall(r"\bc\d+", report)), 150)

    @slow
    def test_balance_raises_minority_class_recall(self):
        rng = random.Random(0)
        rows = [
            ["a", "y"],
            *([rng.gauss(1.5 * (n % 25 == 0), 1), "rare" if n % 25 == 0 else "usual"] for n in range(999)),
        ]
        self.assertIn("pass --balance", self.train_model(rows))
        self.assertRegex(self.train_model(rows, "--balance"), r"\nrare +8 +\S+ +([6-9]\d|100)\.")

    def test_class_spellings_merge(self):
        self.train_model(
            [["x", "y"], *([n % 2, ["Spam", "ham", "Spam", "ham", "spam ", "HAM"][n % 6]] for n in range(60))]
        )
        self.assertEqual(tk.load("m.json").labels, ["Spam", "ham"])

    def test_prediction_columns_are_ignored(self):
        self.train_model(generate_people())
        predicted = self.run_command(generate_people(), "--load", "m.json")[1]
        self.assertRegex(
            self.train_model(predicted),
            r"\nprediction +ignore\nprobability +ignore\nprobability_of_very young +ignore\n",
        )

    def test_declared_type_is_saved(self):
        rows = [["shop", "y"], *([n % 5, n % 5 in (1, 3)] for n in range(60))]
        self.assertRegex(self.train_model(rows, "--as", "Shop=category"), r"shop +category \(5 values\)")
        self.assertEqual([row[1] for row in self.predict_rows("shop\n3.0\n2\n")], ["True", "False"])
        self.assert_fails(rows, "--label y --as shops=text", "no column is named 'shops'")
        self.assert_fails(rows, "--label y --as shop=date", "has no date")

    def test_inapplicable_options_are_rejected(self):
        for argv in "", "--label y --load m", "--load m --balance", "--label y --output o", "--label y --as x=colour":
            self.assertEqual(self.run_command(generate_people(), *argv.split())[:2], (2, ""))
        for argv in "--load m --save m --output o", "--load m --save m --as age=text":
            self.assertEqual(self.run_command(generate_people(), *argv.split())[:2], (2, ""))

    def test_sample_table_matches_make_data(self):
        self.run_example("make_data", ".")
        self.assertEqual(Path("table.csv").read_text(), (ROOT / "examples/table.csv").read_text())

    @slow
    def test_model_is_selected_candidate_refitted_on_all_rows(self):
        rng = random.Random(0)
        points = [(rng.gauss(0, 1), rng.gauss(0, 1)) for _ in range(200)]
        with mock.patch.object(training, "run_search", side_effect=racing.run_search) as spy:
            model = tk.fit_table([{"a": a, "b": b, "y": a * b > 0} for a, b in points], "y")
        [learned], keywords = spy.call_args
        best, *_ = racing.run_search(learned, groups=keywords["groups"])
        self.assertEqual(len(learned), 160)
        self.assertEqual(
            model.classifier.to_dict(), best.fit([({"a": a, "b": b}, a * b > 0) for a, b in points]).to_dict()
        )
        self.assertTrue(model.pairs)

    @slow
    def test_table_with_35_columns_can_have_interactions(self):
        rng = random.Random(0)
        rows = [
            [rng.choice((-1, 1)), rng.choice((-1, 1)), *(int(rng.random() < 0.05) for _ in range(33))]
            for _ in range(200)
        ]
        with mock.patch.object(racing, "MAX_BUDGET", 10**7):
            report = self.train_model(
                [[*map("c{}".format, range(35)), "y"], *([*row, row[0] == row[1]] for row in rows)]
            )
        self.assertGreater(parse_accuracy(report), 0.9)

    @slow
    def test_importance_detects_column_that_only_ranks_minority_class(self):
        rng = random.Random(0)
        rows = [[rng.gauss(1.5 * (n % 25 == 0), 1), rng.random(), n % 25 == 0] for n in range(2000)]
        report = self.train_model([["debt", "noise", "y"], *rows])
        self.assertRegex(report, r"\(log loss\)\ndebt +number +0\.0[1-9]\d\d\nnoise +number +-?0\.00")
        self.assertRegex(report, r"\nAUC: 0\.[789]")

    @slow
    def test_weekday_hour_and_month_are_learned(self):
        rng = random.Random(0)
        moments = [datetime(2015, 1, 1) + timedelta(minutes=rng.randrange(5 * 10**6)) for _ in range(500)]
        for rule in (
            (lambda at: at.weekday() > 4),
            (lambda at: not 6 <= at.hour < 22),
            (lambda at: at.month in (6, 7, 8)),
        ):
            self.assertGreater(
                parse_accuracy(self.train_model([["at", "y"], *([at, rule(at)] for at in moments)])), 0.95
            )

    @slow
    def test_small_table_keeps_only_informative_date_parts(self):
        rng = random.Random(0)
        days = [date.fromordinal(738_000 + rng.randrange(999)) for _ in range(2600)]
        rows = [["day", "y"], *([day, day.weekday() > 4] for day in days)]
        self.assertIn("date (with weekday)", self.train_model(rows[:200]))
        self.assertIn("date (with weekday, month)", self.train_model(rows))

    @slow
    def test_monotonic_column_in_table_sorted_by_label_requires_type(self):
        rows = [["model year", "noise", "y"], *([year, year * 7 % 3, year > 1950] for year in range(1880, 2020))]
        message = self.assert_fails(rows, "--label y", "'model year'", '--as "model year=number"')
        self.assertLess(parse_accuracy(self.train_model(rows, *parse_hint(message))), 0.7)
        self.assertGreater(parse_accuracy(self.train_model(rows, "--as", "model year=number")), 0.9)
        self.assertGreater(parse_accuracy(self.train_model([rows[0], *random.Random(0).sample(rows[1:], 140)])), 0.9)

    @slow
    def test_hints_in_error_messages_work(self):
        rng = random.Random(0)
        tables = [
            [["x", "y"], *([f"{rng.randint(1, 9)},{rng.randint(100, 999)}", n % 2] for n in range(40))],
            [["x", "y"], *([f"{rng.randint(1, 12)}/{rng.randint(1, 12)}/2024", n % 2] for n in range(40))],
            [["net weight", "y"], *([f"{n} {'kg' if n % 2 else 'g'}", n % 2] for n in range(99))],
            [["x", "y"], *([n % 60 + n / 1024, n % 60] for n in range(180))],
            [["x", "y"], *([f"C-{n}", n % 2] for n in range(40))],
        ]
        for rows in tables:
            self.train_model(rows, *parse_hint(self.assert_fails(rows, "--label y")))

    @slow
    def test_long_text_is_truncated_for_model_with_interactions(self):
        rng = random.Random(0)
        vocabulary = ["".join(rng.choices("abcdefgh", k=9)) for _ in range(1500)]
        points = [(rng.gauss(0, 1), rng.gauss(0, 1)) for _ in range(200)]
        rows = [["day", "a", "b", "note", "y"]]
        rows += [[date.fromordinal(738_000 + n), a, b, vocabulary[n % 3], a * b > 0] for n, (a, b) in enumerate(points)]
        rows[-1][3] = " ".join(vocabulary)  # a holdout row, so model selection does not see it
        self.train_model(rows, "--as", "note=text")
        self.assertTrue(tk.load("m.json").pairs)
        long_row = [rows[0], ["2024-01-31", 1, 1, " ".join(vocabulary), True]]
        self.update_model(long_row)
        self.assertEqual(self.predict_rows(long_row)[0][-3], "True")

    def test_training_shows_progress_on_terminal(self):
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as err:
            err.isatty = lambda: True
            csv_cli.main([self.write_file(format_csv(generate_people()), "table.csv"), "--label", "y"])
        percentages = list(map(int, re.findall(r"training \[.*?\] (\d+)%", err.getvalue())))
        self.assertEqual((percentages, percentages[0] < 30, percentages[-1]), (sorted(percentages), True, 100))
        self.assertRegex(err.getvalue(), r"\r +\r\Z")

    def test_memory_error_prints_one_line(self):
        with mock.patch.object(training, "run_search", side_effect=MemoryError):
            self.assert_fails(generate_people(), "--label y", "out of memory")

    def test_failed_save_is_reported_and_keeps_old_model(self):
        self.train_model(generate_people())
        saved = Path("m.json").read_bytes()
        with mock.patch.object(os, "fsync", side_effect=OSError(errno.EINVAL, "Invalid argument")):
            self.assert_fails(generate_people(60), "--label y --save m.json", "m.json", "cannot write")
        os.chmod("m.json", 0o444)
        self.addCleanup(os.chmod, os.path.abspath("m.json"), 0o644)
        for options in "--label y", "--load m.json":
            self.assert_fails(generate_people(60), f"{options} --save m.json", "read-only")
        self.assertEqual(Path("m.json").read_bytes(), saved)

    @needs_data
    def test_sms_table_reaches_98_percent(self):
        lines = (DATA / "SMSSpamCollection").read_text("utf-8").strip().split("\n")
        report = self.train_model([["y", "message"], *(line.split("\t", 1) for line in lines)])
        self.assertRegex(report, r"Accuracy: \d+/1114 = 9[89]\.")
