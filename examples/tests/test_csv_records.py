"""Tests of TableModel's Python interface, which must be a mapping and matches the command."""

import copy
import doctest
import io
import os
import pickle
import random
import sys
import unittest
from datetime import date, datetime
from decimal import Decimal

from support_csv import CSV_SCRIPT, CsvCase, convert_to_records, format_csv, parse_accuracy

import online_toolkit as tk
from online_toolkit.tables import training
from test_online_linear import ROOT, needs_package, run_python


def generate_orders(size, seed=0):
    """Return synthetic rows of text, with every column type."""
    rng = random.Random(seed)
    rows = [["order_id", "share", "price", " town", "day", "paid", "zip", "count", "note", "tags", "y"]]
    for n in range(size):
        share, day, word = (
            rng.randint(1, 99),
            date.fromordinal(738_000 + rng.randrange(400)),
            rng.choice(["good", "bad"]),
        )
        fields = [7000 + 3 * n, f"{share}%", f"${rng.randint(1, 3000):,}", rng.choice([" Rome ", "Oslo", ""]), day]
        fields += [
            rng.choice(["TRUE", "FALSE", ""]),
            rng.choice(["01234", "04321", "10115"]),
            rng.choice(["", 0, 1, 2.25]),
        ]
        fields += [
            f"{word} {' '.join(rng.sample(['a', 'very', 'late', 'nice', 'small', 'box', 'here'], 3))}",
            rng.choice(["a;b", "b;c"]),
        ]
        rows.append([*map(str, fields), "yes" if share / 50 + (day.weekday() > 4) + (word == "good") > 1.8 else "no"])
    return rows


class RecordTest(CsvCase):
    def setUp(self):
        super().setUp()
        self.report = self.train_cached_model(generate_orders(100))
        self.model = tk.load("m.json")
        self.rows = generate_orders(30, seed=1)
        self.records = convert_to_records(self.rows)

    def assert_matches_command(self, records):
        written = [[row[-3], row[-1]] for row in self.predict_rows(self.rows)]
        one_by_one = [(self.model.predict_one(record), self.model.predict_proba_one(record)) for record in records]
        self.assertEqual([[y_pred, f"{probabilities['yes']:.6f}"] for y_pred, probabilities in one_by_one], written)
        self.assertEqual(
            list(zip(self.model.predict_many(records), self.model.predict_proba_many(records))), one_by_one
        )

    def test_string_records_match_command(self):
        self.assert_matches_command(self.records)
        accuracy = self.model.accuracy((record, record["y"]) for record in self.records)
        self.assertEqual(accuracy, parse_accuracy(self.run_command(self.rows, "--load", "m.json")[2]))

    def test_python_value_records_match_command(self):
        for record in self.records:
            record["share"] = int(record["share"][:-1])
            record["price"] = Decimal(record["price"][1:].replace(",", ""))
            record["day"] = datetime.fromisoformat(record["day"])
            record["paid"] = {"TRUE": True, "FALSE": False, "": None}[record["paid"]]
            record["tags"] = record["tags"].split(";")
            record["zip"] = float(record["zip"])
            record["count"] = float(record["count"] or "nan")
        self.assert_matches_command(self.records)

    @needs_package("pandas")
    def test_pandas_records_match_command_and_train_same_model(self):
        import pandas as pd

        for options in {}, {"parse_dates": ["day"]}, {"dtype": str}, {"dtype_backend": "numpy_nullable"}:
            frame = pd.read_csv(io.StringIO(format_csv(self.rows)), **options)
            self.assert_matches_command(frame.to_dict("records"))
            self.assert_matches_command([series for _, series in frame.iterrows()])
            self.assertEqual(self.model.predict_many(frame), self.model.predict_many(self.records))
        frame = pd.read_csv(io.StringIO(format_csv(generate_orders(100))), dtype={"zip": str}, parse_dates=["day"])
        self.assertEqual(tk.fit_table(frame, "y").classifier.to_dict(), self.model.classifier.to_dict())

    def test_fit_table_and_update_match_command(self):
        model = tk.fit_table(convert_to_records(generate_orders(100)), "y")
        self.assertEqual((model.to_dict(), model.report + "\n"), (self.model.to_dict(), self.report))
        report = self.update_model(self.rows)
        model.update(self.records)
        self.assertEqual((model.to_dict(), model.report + "\n"), (tk.load("m.json").to_dict(), report))

    def test_python_number_ignores_decimal_separator(self):
        model = tk.fit_table([{"x": f"{n * 7 % 50},5", "y": n * 7 % 50 > 9} for n in range(50)], "y")
        self.assertEqual(model.scores_one({"x": 1.234}), model.scores_one({"x": "1,234"}))

    def test_hint_for_ambiguous_field_works(self):
        record = {**self.records[0], "day": "01/02/2022"}
        self.assertRaisesRegex(ValueError, "set dates", self.model.predict_one, record)
        self.model.dates = "day-first"
        self.assertEqual(self.model.scores_one(record), self.model.scores_one({**record, "day": date(2022, 2, 1)}))
        self.assertRaisesRegex(ValueError, "point or comma", tk.fit_table, self.records, "y", decimal=",")
        self.assertRaisesRegex(
            ValueError, "must be one of.*'code'", tk.fit_table, self.records, "y", kinds={"zip": "code"}
        )

    def test_contributions_are_by_column_and_sum_to_score(self):
        for record in self.records:
            for label in None, "yes", "no":
                contributions = self.model.explain_one(record, label)
                self.assertEqual(list(contributions), [*map(str.strip, self.rows[0][1:-1]), None])
                score = self.model.scores_one(record)[label or self.model.predict_one(record)]
                self.assertAlmostEqual(sum(contributions.values()), score)
        good, bad = (self.model.explain_one({**record, "note": note}, "yes") for note in ("good box", "bad box"))
        self.assertGreater(good["note"], bad["note"])

    def test_save_and_load_between_rows_changes_nothing(self):
        self.records[20] |= {" town": "Bern", "y": "maybe"}
        uninterrupted = copy.deepcopy(self.model).partial_fit((record, record["y"]) for record in self.records)
        for record in self.records:
            self.model.learn_one(record, record["y"])
            self.model.save("m.json")
            self.model = pickle.loads(pickle.dumps(tk.load("m.json")))
        self.assertEqual(self.model.to_dict(), uninterrupted.to_dict())
        self.assertEqual(self.model.labels, ["maybe", "no", "yes"])
        self.assertNotIn(
            "note:", self.run_command([self.rows[0], list(self.records[20].values())], "--load", "m.json")[2]
        )

    def test_invalid_record_leaves_model_unchanged(self):
        before = self.model.to_dict()
        record = {**self.records[0], " town": "Bern"}
        cases = [
            ({"share": "5%"}, "new", "no column is named 'price'"),
            ({**record, "day": 738_000}, "new", "'day' had type date"),
            ({**record, "count": 1e200}, "new", "maximum magnitude"),
            ({**record, None: ["a"]}, "new", "too many fields"),
            (record, "", "missing value"),
            ([(0, 1.0)], "new", "must be a mapping"),
        ]
        for bad, label, phrase in cases:
            self.assertRaisesRegex(ValueError, phrase, self.model.learn_one, bad, label)
        self.assertEqual(self.model.to_dict(), before)

    def test_docstring_example_passes(self):
        self.assertEqual(tuple(doctest.testmod(training)), (0, 2))

    def test_hyperparameter_is_forwarded_to_learner(self):
        model = tk.fit_table([{"a": n % 7, "y": n % 7 > 3} for n in range(40)], "y")
        name = next(iter(model.settings))
        setattr(model, name, 0.25)
        self.assertEqual(model.to_dict()["settings"][name], 0.25)

    @unittest.skipIf(sys.version_info < (3, 15), "the Windows job's Python has no lazy imports")
    def test_importing_toolkit_does_not_import_tables(self):
        program = "import sys, online_toolkit; print('online_toolkit.tables' in sys.modules)"
        result = run_python(
            "-c", program, env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, [ROOT, CSV_SCRIPT.parent]))}
        )
        self.assertEqual(result.stdout.strip(), b"False")

    def test_export_predictor_is_rejected(self):
        self.assertRaisesRegex(ValueError, "column encoders: use save", self.model.export_predictor)
