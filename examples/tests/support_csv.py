"""Helpers for the tests of CSV tables."""

import csv
import io
import random
import re
import shlex
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

from online_toolkit.cli import csv as csv_cli
from online_toolkit.model_selection import racing
from test_online_linear import ROOT, Case

CSV_SCRIPT = ROOT / "examples/classify_csv.py"
TRAINING_CACHE = {}  # (report, saved model) by CSV text


def format_csv(rows, delimiter=","):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return out.getvalue()


def generate_people(size=100, seed=0):
    """Return a header and synthetic rows, whose label depends on age, member and town."""
    rng = random.Random(seed)
    rows = [["age", "member", "town", "noise", "y"]]
    for _ in range(size):
        age, member, town = rng.randint(18, 80), rng.random() < 0.5, rng.choice(["Köln", "New York"])
        label = "60+" if age + 10 * member + 8 * (town == "Köln") > 60 else "very young"
        rows.append([age, member, town, "" if rng.random() < 0.1 else round(rng.random(), 2), label])
    return rows


def convert_to_records(rows):
    return [dict(zip(rows[0], row)) for row in rows[1:]]


def parse_accuracy(report):
    correct_count, rows = re.search(r"Accuracy: (\d+)/(\d+)", report).groups()
    return int(correct_count) / int(rows)


def parse_hint(message):
    """Return the first option that a message suggests, split as a shell would."""
    return shlex.split(re.search(r"""pass (--\w+ ("[^"]*"|\S+))""", message)[1])


class CsvCase(Case):
    def setUp(self):
        super().setUp()
        small_budget = mock.patch.object(racing, "MAX_BUDGET", 10**6)
        small_budget.start()
        self.addCleanup(small_budget.stop)

    def run_command(self, content, *argv):
        """Run classify-csv on a table, and return its status, standard output and standard error."""
        self.write_file(format_csv(content) if isinstance(content, list) else content, "table.csv")
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
            try:
                status = csv_cli.main(["table.csv", *argv])
            except SystemExit as stop:
                status = stop.code
        return status, out.getvalue(), err.getvalue()

    def train_model(self, content, *argv):
        status, out, err = self.run_command(content, "--label", "y", "--save", "m.json", *argv)
        self.assertEqual(status, 0, err)
        return out

    def train_cached_model(self, rows):
        """Like train_model, but train only once for all the tests that share rows."""
        content = format_csv(rows)
        if content not in TRAINING_CACHE:
            TRAINING_CACHE[content] = self.train_model(content), Path("m.json").read_bytes()
        report, saved_model = TRAINING_CACHE[content]
        self.write_file(saved_model, "m.json")
        return report

    def update_model(self, content, *argv):
        status, out, err = self.run_command(content, "--load", "m.json", "--save", "m.json", *argv)
        self.assertEqual(status, 0, err)
        return out

    def predict_rows(self, content, *argv, delimiter=","):
        """Return the output rows, without the header."""
        status, out, err = self.run_command(content, "--load", "m.json", *argv)
        self.assertEqual(status, 0, err)
        old_limit = csv.field_size_limit(10**6)
        try:
            return list(csv.reader(io.StringIO(out, newline=""), delimiter=delimiter))[1:]
        finally:
            csv.field_size_limit(old_limit)

    def assert_fails(self, content, argv, *phrases):
        status, out, err = self.run_command(content, *argv.split())
        self.assertEqual((status, out, len(err.splitlines())), (1, "", 1), err)
        for phrase in phrases:
            self.assertIn(phrase, err)
        return err
