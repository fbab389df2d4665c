"""Tests of predicting for a CSV table."""

import csv
import io
import json
import os
import random
from contextlib import redirect_stderr
from datetime import date
from pathlib import Path

from support_csv import CSV_SCRIPT, CsvCase, format_csv, generate_people, parse_hint

import online_toolkit as tk
from online_toolkit.cli import csv as csv_cli
from test_online_linear import measure_peak_memory, needs_package, needs_windows, run_python, run_with_closed_pipe, slow


class PredictionTest(CsvCase):
    def setUp(self):
        super().setUp()
        self.train_cached_model(generate_people(200))
        self.rows = generate_people(50, seed=1)

    def test_output_appends_columns_to_input(self):
        status, out, err = self.run_command(self.rows, "--load", "m.json")
        header, *rows = csv.reader(io.StringIO(out))
        self.assertEqual(header, [*self.rows[0], "prediction", "probability", "probability_of_very young"])
        self.assertEqual([row[:-3] for row in rows], [list(map(str, row)) for row in self.rows[1:]])
        correct_count = sum(row[-4] == row[-3] for row in rows)
        self.assertEqual(
            (correct_count > 42, err), (True, f"Accuracy: {correct_count}/50 = {correct_count / 50:.1%}\n")
        )

    def test_binary_model_writes_positive_class_probability(self):
        for *_, y_pred, probability, of_young in self.predict_rows(self.rows):
            expected = float(probability) if y_pred == "very young" else 1 - float(probability)
            self.assertAlmostEqual(float(of_young), expected, delta=1e-4)
        self.train_model([["x", "y"], *([n % 3, "abc"[n % 3]] for n in range(60))])
        self.assertRegex(
            self.run_command("x\n1\n", "--load", "m.json")[1], r"\Ax,prediction,probability\n1,b,0.\d{4}\n\Z"
        )

    def test_formats_are_detected_in_predicted_table(self):
        rng = random.Random(0)
        rows = [
            [rng.randint(0, 900) / 100, rng.random(), date(2024, rng.randint(1, 12), rng.randint(1, 28))]
            for _ in range(99)
        ]
        self.train_model([["a", "b", "day", "y"], *([*row, row[0] + row[2].month > 10] for row in rows)])

        def predict_values(table, *argv):
            return [
                [field.replace(",", ".") for field in row[3:]] for row in self.predict_rows(table, *argv, delimiter=";")
            ]

        clean = predict_values("a;b;day\n1.234;0.125;2024-02-11\n8.75;0.250;2024-08-21\n")
        self.assertEqual(predict_values("a;b;day\n1,234;0,125;11/02/2024\n8,75;0,250;21/08/2024\n"), clean)
        self.assertEqual(
            predict_values("a;b;day\n1,234;0;2024-02-11\n"), predict_values("a;b;day\n1234;0;2024-02-11\n")
        )
        self.assertEqual(
            predict_values("a;b;day\n1,234;0,5;2024-02-11\n"), predict_values("a;b;day\n1.234;0.5;2024-02-11\n")
        )
        ambiguous = "a;b;day\n1.234;0.125;11/02/2024\n"
        self.assertEqual(
            predict_values(ambiguous, *parse_hint(self.assert_fails(ambiguous, "--load m.json", "line 2"))), clean[:1]
        )
        self.assert_fails("a;b;day\n8.75;0;2024-02-11\n", "--load m.json --decimal comma", "'a'", "omit that option")

    def test_placeholder_is_missing_in_single_row_table(self):
        predictions = {
            tuple(self.predict_rows(f"age,member,town,noise\n{missing_value},True,Köln,{missing_value}\n")[0][4:])
            for missing_value in ("", "?", ".")
        }
        self.assertEqual(len(predictions), 1)

    def test_columns_match_in_any_order_and_case(self):
        expected = [row[-3:] for row in self.predict_rows(self.rows)]
        changed = [[str(field).upper() for field in ["extra", *row[3::-1]]] for row in self.rows]
        self.assertEqual([row[-3:] for row in self.predict_rows(changed)], expected)

    def test_row_of_missing_values_gets_prediction(self):
        predictions = [row[4] for row in self.predict_rows("age,member,town,noise\n20,,,\n,,,\n\n79,true,Köln,\n")]
        self.assertEqual((len(predictions), predictions[2]), (3, "60+"))

    def test_absent_or_retyped_column_is_rejected_without_output(self):
        self.assert_fails([row[1:] for row in self.rows], "--load m.json", "no column is named 'age'")
        for age in "young", "30 kg", "2024-01-31":
            rows = [self.rows[0], *([age, *row[1:]] for row in self.rows[1:])]
            self.assert_fails(rows, "--load m.json", "'age' had type number", repr(age))
        self.assert_fails([*self.rows, [20, True, "Köln", "0,5", ""]], "--load m.json", "line 52", "one format")

    def test_unseen_values_are_counted(self):
        _, _, err = self.run_command([*self.rows, ["old", True, "Rome", "", "dead"]], "--load", "m.json")
        self.assertRegex(err, r"'age', 1 of its 51 .*'old'.*\n.*'town', 1 of its 51 .*'Rome'.*\n.* 1 rows have a label")

    def test_column_with_only_missing_values_is_reported(self):
        _, _, err = self.run_command([self.rows[0], *(["", *row[1:]] for row in self.rows[1:])], "--load", "m.json")
        self.assertIn("column 'age' has only missing values", err)

    def test_blank_line_is_rejected_in_single_column_table(self):
        self.train_model([[row[0], row[-1]] for row in generate_people()])
        self.assertEqual(len(self.predict_rows('age\n20\n""\nNA\n70\n\n')), 4)
        self.assert_fails("age\n20\n\n70\n", "--load m.json", "line 3", "blank line")

    def test_labels_keep_spelling_and_formulas_are_escaped(self):
        labels = ["very high", "60+", "C++", "01", "größer", "None", "-1", "a,b", "=1+1", "@x", "-ve"]
        self.train_model([["x", "y"], *([f"k{n}", label] for n, label in enumerate(labels) for _ in range(10))])
        predictions = [row[1] for row in self.predict_rows([["x"], *([f"k{n}"] for n in range(11))])]
        self.assertEqual(predictions, [*labels[:8], "'=1+1", "'@x", "'-ve"])

    @needs_package("pandas")
    def test_pandas_records_match_command_predictions(self):
        import pandas as pd

        for low, high in ("no", "yes"), (0, 1), (False, True):
            rows = [
                [*row[:-1], ["no", "yes", ""][row[0] % 3], high if row[-1] == "60+" else low]
                for row in generate_people()[1:]
            ]
            rows = [["age", "member", "town", "noise", "pets", "y"], *rows]
            self.train_model(rows)
            written, model = self.predict_rows(rows), tk.load("m.json")
            for row, x in zip(written, pd.read_csv("table.csv").drop(columns="y").to_dict("records")):
                y_pred = model.predict_one(x)
                self.assertIs(type(y_pred), type(low))
                self.assertEqual(row[-3:-1], [str(y_pred), f"{model.predict_proba_one(x)[y_pred]:.4f}"])

    def test_outputs_are_atomic_and_never_overwrite_other_files(self):
        for _ in range(2):
            self.assertEqual(self.predict_rows(self.rows, "--output", "out.csv"), [])
        written = Path("out.csv").read_text("utf-8")
        self.assertEqual(written, self.run_command(self.rows, "--load", "m.json")[1])
        self.assert_fails([*self.rows, ["ragged"]], "--load m.json --output out.csv", "line 52")
        self.assertEqual(Path("out.csv").read_text("utf-8"), written)
        self.write_file(format_csv(self.rows), "other.csv")
        for path in "./table.csv", "m.json", "other.csv":
            self.assert_fails(written, f"--load m.json --output {path}", "overwritten")
        for path in "table.csv", "other.csv":
            self.assert_fails(self.rows, f"--label y --save {path}", "overwritten")
        self.assertEqual(sorted(os.listdir()), ["m.json", "other.csv", "out.csv", "table.csv"])

    @needs_windows
    def test_locked_output_file_is_named_in_error(self):
        with open("out.csv", "w"):
            self.assert_fails(self.rows, "--load m.json --output out.csv", "'out.csv'", "another program")

    def test_model_without_valid_table_layout_is_rejected(self):
        state = json.loads(Path("m.json").read_text())
        for layout, phrase in (None, "no columns"), ({"version": 1}, "corrupt"), ({"version": 99}, "newer"):
            self.write_file(json.dumps({**state, "table": layout}), "m.json")
            self.assert_fails(self.rows, "--load m.json", "m.json", phrase)

    def test_command_reads_stdin_and_writes_utf8_in_any_locale(self):
        table = "age,member,town,noise,name\n70,True,Köln,,東\n".encode()
        result = run_python(
            CSV_SCRIPT, "-", "--load", "m.json", input=table, env={**os.environ, "PYTHONIOENCODING": "cp1252"}
        )
        self.assertIn("70,True,Köln,,東,60+,", result.stdout.decode())

    @slow
    def test_closed_pipe_exits_silently(self):
        table = self.write_file(format_csv(generate_people(8000)), "long.csv")
        self.assertEqual(run_with_closed_pipe(CSV_SCRIPT, table, "--load", "m.json"), (141, b""))

    @slow
    def test_memory_is_constant_in_row_count(self):
        peaks = []
        for size in 200, 200, 3000, 3000:
            table = self.write_file(
                format_csv([*self.rows[:1], *([n, True, f"T{n:500}", "", f"y{n}"] for n in range(size))])
            )
            with redirect_stderr(io.StringIO()):
                peaks.append(
                    measure_peak_memory(csv_cli.main, [table, "--load", "m.json", "--output", f"{len(peaks)}.csv"])
                )
        self.assertLess(min(peaks[2:]), peaks[1] + 100_000)  # an interpreter hash table may resize during one run
