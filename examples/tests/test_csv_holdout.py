"""Tests that the holdout set gives unbiased metrics."""

import random
import re
from collections import Counter
from datetime import date
from unittest import mock

from support_csv import CsvCase, parse_accuracy, parse_hint

from online_toolkit.model_selection import racing
from online_toolkit.tables import training
from test_online_linear import slow


def generate_customers(size, visits, noise, seed=0):
    """Return synthetic rows that are similar for each customer, whose label is random."""
    rng = random.Random(seed)
    rows = []
    for n in range(size):
        traits, label = [rng.uniform(0, 9) for _ in range(4)], rng.choice(["stays", "leaves"])
        for _ in range(visits):
            rows.append([1000 + n, *(round(trait + rng.gauss(0, noise), 2) for trait in traits), label])
    return [["customer_id", "a", "b", "c", "d", "y"], *rng.sample(rows, len(rows))]


class HoldoutTest(CsvCase):
    def train_and_capture_search(self, rows, *argv):
        """Train, and return the report, and the examples and groups that model selection received."""
        with mock.patch.object(training, "run_search", side_effect=racing.run_search) as spy:
            report = self.train_model(rows, *argv)
        return report, spy.call_args.args[0], spy.call_args.kwargs["groups"]

    def assert_interval_contains_chance(self, report):
        low, high = map(int, re.search(r"interval (\d+)% to (\d+)%", report).groups())
        self.assertTrue(low < 50 < high, report)

    def test_duplicate_rows_stay_in_one_split_and_fold(self):
        report, learned, groups = self.train_and_capture_search(
            [row[1:] for row in generate_customers(100, 5, noise=0)]
        )
        self.assertIn("Equal rows stayed on one side", report)
        self.assert_interval_contains_chance(report)
        self.assertEqual(set(Counter(zip(map(str, learned), groups)).values()), {5})
        self.assertEqual(len(set(groups)), len(learned) / 5)

    def test_rows_with_few_combinations_are_not_grouped(self):
        report = self.train_model([["shop", "open", "y"], *([f"s{n % 9}", n % 2, n % 9 < 4] for n in range(180))])
        self.assertEqual((parse_accuracy(report), "one side" in report), (1, False))
        one_hot = [[*(int(n % 9 == shop) for shop in range(9)), n % 9 < 4] for n in range(180)]
        self.assertEqual(parse_accuracy(self.train_model([[*"abcdefghi", "y"], *one_hot])), 1)

    @slow
    def test_suggested_group_column_stays_in_one_split(self):
        rows = generate_customers(100, 5, noise=0.01)
        report, learned, groups = self.train_and_capture_search(
            rows, *parse_hint(self.train_model(rows).splitlines()[-1])
        )
        self.assertRegex(report, r"(?s)one 'customer_id' stayed on one side.*\ncustomer_id +group\n")
        self.assertNotIn("named like an id", report)
        self.assert_interval_contains_chance(report)
        self.assertEqual(set(Counter(groups).values()), {5})
        self.assertEqual({feature for x, _ in learned for feature in x}, set("abcd"))
        self.assertEqual(len(self.predict_rows([row[1:] for row in rows])), 500)

    def test_too_few_groups_are_rejected(self):
        rows = [["site", "x", "y"], *([n % 2, n / 7, n % 3 == 0] for n in range(60))]
        self.assert_fails(rows, "--label y --as site=group", "too few", "'site'", "leaves 2")
        self.assert_fails(rows, "--label y --as site=group --as x=group", "only one column")

    @slow
    def test_table_sorted_by_date_holds_out_latest_rows(self):
        rng = random.Random(0)
        rows = [
            [date.fromordinal(738_000 + n // 2), x, (x > 0.5) == (n < 160)] for n in range(200) for x in [rng.random()]
        ]
        for ordered in rows, rows[::-1]:
            report, learned, _ = self.train_and_capture_search([["day", "x", "y"], *ordered])
            self.assertIn("sorted by 'day', so its latest rows", report)
            self.assertEqual((len(learned), max(x["day"] for x, _ in learned)), (160, 738_079))
            self.assertLess(parse_accuracy(report), 0.3)
        self.assertNotIn("sorted by", self.train_model([["day", "x", "y"], *rng.sample(rows, 200)]))

    def test_class_only_in_latest_rows_is_learned(self):
        rows = [
            [date.fromordinal(738_000 + n), *(["c", "new"] if n > 90 else ["ab"[n % 2], n % 2])] for n in range(100)
        ]
        self.train_model([["day", "x", "y"], *rows])
        self.assertEqual(self.predict_rows("day,x\n2021-11-09,c\n")[0][2], "new")
