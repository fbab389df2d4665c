"""Tests that the models of version 4's classify_csv.py keep their predictions, and can be updated."""

import csv
import json
import re
import shutil
from pathlib import Path

from support_csv import CsvCase, convert_to_records, format_csv

import online_toolkit as tk
from test_online_linear import ROOT

SAVED = ROOT / "examples/tests/saved_tables"
DELIMITERS = {"patients": ",", "sales": ";"}


def read_fixture(name):
    """Return the table that version 4 was given, and the two fields that it appended to each row."""
    with open(SAVED / f"{name}.csv", newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file, delimiter=DELIMITERS[name]))
    return [row[:-2] for row in rows], [row[-2:] for row in rows[1:]]


class ReleasedTableTest(CsvCase):
    def test_predictions_are_unchanged_after_load_and_save(self):
        for name, delimiter in DELIMITERS.items():
            rows, predictions = read_fixture(name)
            scores = json.loads((SAVED / f"{name}.scores").read_text())
            shutil.copyfile(SAVED / f"{name}.json", "m.json")
            for _ in range(2):
                written = self.predict_rows(format_csv(rows, delimiter), delimiter=delimiter)
                self.assertEqual([row[len(rows[0]) :][:2] for row in written], predictions)
                model = tk.load("m.json")
                for record, expected in zip(convert_to_records(rows), scores):
                    if record.get("level") != "<0.5" and record.get("smokes") != "t":  # unseen, so rejected alone
                        self.assert_close(model.scores_one(record), dict(expected))
                model.save("m.json")

    def test_old_models_can_be_updated(self):
        for name, delimiter in DELIMITERS.items():
            rows, _ = read_fixture(name)
            table = format_csv(rows, delimiter)
            shutil.copyfile(SAVED / f"{name}.json", "m.json")
            before = tk.load("m.json").t
            reports = [self.update_model(table)]
            self.assertIn("saved without row hashes", reports[0])
            self.assertIn("no new rows", self.update_model(table))
            for _ in range(2):
                state = json.loads(Path("m.json").read_text("utf-8"))
                state["table"]["row_hashes"] = ""  # so that the same rows are evaluated again
                self.write_file(json.dumps(state), "m.json")
                reports.append(self.update_model(table))
            first, _, last = (float(re.search(r"Log loss: (\d\.\d+)", report)[1]) for report in reports)
            self.assertLess(last, first)
            self.assertGreater(tk.load("m.json").t, before)
            self.assertEqual({column.parser_version for column in tk.load("m.json").columns}, {1})
