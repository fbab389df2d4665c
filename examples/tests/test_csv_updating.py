"""Tests of updating a saved model with more rows."""

import base64
import hashlib
import random
from pathlib import Path
from unittest import mock

from support_csv import CsvCase, convert_to_records, format_csv, generate_people, parse_accuracy

import online_toolkit as tk
from online_toolkit.tables.row_hashes import RowHashes
from test_online_linear import slow


def generate_tickets(size, queues, seed):
    """Return synthetic rows, in which a queue has its own product or its own word."""
    rng = random.Random(seed)
    rows = [["product", "note", "y"]]
    for queue in rng.choices(queues, k=size):
        filler = " ".join(rng.sample(["please", "help", "me", "with", "this", "today", "again", "soon", "thanks"], 4))
        rows.append([f"{queue} kit", filler, queue] if rng.random() < 0.5 else ["other", f"{filler} {queue}", queue])
    return rows


class UpdateTest(CsvCase):
    def measure_accuracy(self, rows):
        return parse_accuracy(self.run_command(rows, "--load", "m.json")[2])

    def test_update_evaluates_then_learns_new_categories_tokens_and_classes(self):
        self.train_model(generate_tickets(200, ["bills", "post"], seed=0))
        queues = ["bills", "post", "Returns"]
        more, test = generate_tickets(200, queues, seed=1), generate_tickets(100, queues, seed=2)
        more[1:] = [[product, f"{note} now", y] for product, note, y in more[1:]]  # so that none equals a learned row
        before = self.measure_accuracy(more)
        report = self.update_model([*more, ["other", "no label", ""]])
        self.assertEqual((parse_accuracy(report), before < 0.75), (before, True))
        self.assertRegex(report, r"on 200 rows.*\nRows dropped.*: 1\.\n.*'Returns kit'.*\nNew classes: 'Returns'\.")
        uppercase = [[field.upper() for field in row] for row in test]
        self.assertEqual(self.run_command(uppercase, "--load", "m.json")[2], "Accuracy: 100/100 = 100.0%\n")

    @slow
    def test_update_sorted_by_label_improves_accuracy(self):
        self.train_model(generate_people(40))
        header, *more = generate_people(400, seed=1)
        test = generate_people(400, seed=2)
        before = self.measure_accuracy(test)
        self.update_model([header, *sorted(more, key=lambda row: row[-1])])
        self.assertGreater(self.measure_accuracy(test), max(before, 0.92))

    def test_classes_keep_type_and_match_boolean_spellings(self):
        self.train_model([["x", "y"], *([f"k{n % 2}", n % 2] for n in range(40))])
        self.update_model([["x", "y"], *([f"k{n % 3}", ["no", "TRUE", "2.0"][n % 3]] for n in range(60))])
        self.assertEqual(tk.load("m.json").labels, [0, 1, 2])

    def test_unseen_word_among_numbers_becomes_category(self):
        self.train_model(generate_people())
        rows = generate_people(200, seed=1)
        self.update_model(rows + [["declined", *row[1:-1], "60+"] for row in rows[1:40]])
        self.assertEqual(self.predict_rows("age,member,town,noise\ndeclined,False,New York,\n")[0][4], "60+")

    @slow
    def test_balance_is_saved(self):
        def generate_imbalanced(seed):
            rng = random.Random(seed)
            return [["a", "y"], *([rng.gauss(1.5 * (n % 25 == 0), 1), n % 25 == 0] for n in range(1000))]

        self.train_model(generate_imbalanced(0), "--balance")
        self.update_model(generate_imbalanced(1))
        found = [row[2] for row in self.predict_rows(generate_imbalanced(2)) if row[1] == "True"]
        self.assertGreater(found.count("True"), 20)
        self.assertEqual(tk.load("m.json").class_counts, {False: 1920, True: 80})

    def test_class_weight_is_capped_at_row_count(self):
        self.train_model(generate_people(100), "--balance")
        model = tk.load("m.json")
        step_count = model.t
        for expected_count in 1, 1 + 2, 1 + 2 + 3:
            model.learn_one({"age": 30, "member": True, "town": "Köln", "noise": 0.5}, "typo")
            self.assertEqual(model.t - step_count, expected_count)

    def test_mistyped_label_under_balance_costs_at_most_two_points(self):
        header, *rows = generate_people(1000, seed=1)
        self.train_model(generate_people(500), "--balance")
        before = self.measure_accuracy([header, *rows[1:]])
        self.assertIn("New classes", self.update_model([header, [*rows[0][:-1], "very yuong"]]))
        self.assertGreaterEqual(self.measure_accuracy([header, *rows[1:]]), before - 0.02)

    @slow
    def test_rows_that_match_by_chance_are_learned_unless_export_is_cumulative(self):
        rng = random.Random(0)
        for shop_count in 1, 20:
            people = [(rng.randint(18, 60), rng.choice("fm"), f"s{rng.randrange(shop_count)}") for _ in range(900)]
            rows = [[*person, person[0] + rng.gauss(0, 8) > 40] for person in people]
            header = ["age", "sex", "shop", "y"]
            for update, expected in (rows[600:], "by chance"), (rows, "already learned: 600"):
                self.train_model([header, *rows[:600]])
                self.assertRegex(self.update_model([header, *update]), f"on 300 rows.*\n.*{expected}")

    def test_small_update_is_not_learned_twice(self):
        self.train_model(generate_people())
        rows = generate_people(3, seed=1)
        self.assertIn("Evaluated the model on 3 rows", self.update_model(rows))
        self.assertIn("no new rows", self.update_model(rows))

    def test_rejected_update_leaves_saved_model_unchanged(self):
        self.train_model(generate_people())
        saved = Path("m.json").read_bytes()
        header, *rows = generate_people(40)
        cases = [
            ([row[:-1] for row in generate_people()], "no column is named 'y'"),
            ([header, *([*row[:-1], ""] for row in rows)], "no row has a label"),
            ([header, *([*row[:-1], f"id{n}"] for n, row in enumerate(rows))], "must be a class"),
            ([header, *(["old", *row[1:]] for row in rows)], "'age' had type number"),
        ]
        for table, phrase in cases:
            self.assert_fails(table, "--load m.json --save m.json", phrase)
        self.assertEqual(Path("m.json").read_bytes(), saved)

    def test_variant_of_several_classes_is_new_class(self):
        self.train_model([["x", "y"], *([f"k{n % 2}", ["AA", "Aa"][n % 2]] for n in range(40))])
        report = self.update_model([["x", "y"], *([f"k{n % 3}", ["AA", "Aa", "aa"][n % 3]] for n in range(60))])
        self.assertIn("New classes: 'aa'.", report)
        self.assertEqual([row[1] for row in self.predict_rows("x\nk0\nk1\nk2\n")], ["AA", "Aa", "aa"])

    def test_any_exception_before_learning_leaves_no_new_class_or_category(self):
        self.train_model(generate_people(40))
        model = tk.load("m.json")
        before = model.to_dict()
        record = {"age": 30, "member": True, "town": "Bern", "noise": 0.5, "y": "new"}
        self.assertRaises(TypeError, model.partial_fit, [(record, "new")], unknown_option=1)
        for error in KeyboardInterrupt, MemoryError:
            with mock.patch.object(tk.Classifier, "partial_fit", side_effect=error):
                self.assertRaises(error, model.update, [record])
        self.assertEqual(model.to_dict(), before)
        self.assertIn("such as 'Bern'.\nNew classes: 'new'", model.update([record]).report)


class CumulativeExportTest(CsvCase):
    def setUp(self):
        super().setUp()
        self.header, *self.old_rows = generate_people(60)
        _, *self.new_rows = generate_people(30, seed=1)
        self.train_cached_model([self.header, *self.old_rows])

    def test_cumulative_export_equals_update_with_new_rows(self):
        expected = tk.load("m.json").update(convert_to_records([self.header, *self.new_rows]))
        old_rows = random.Random(0).sample(self.old_rows, 60)
        report = self.update_model([self.header, *old_rows[:20], *self.new_rows, *old_rows[20:]])
        self.assertEqual(report.replace("Rows skipped as already learned: 60.\n", ""), expected.report + "\n")
        self.assertIn("already learned: 60.", report)
        self.assertEqual(tk.load("m.json").to_dict(), expected.to_dict())

    def test_export_without_new_rows_succeeds_in_any_column_order_and_spelling(self):
        before = tk.load("m.json").to_dict()
        rows = [["id", *self.header[::-1]], *([n, *row[::-1]] for n, row in enumerate(self.old_rows))]
        report = self.update_model(format_csv(rows, ";").upper().replace(".", ","))
        self.assertRegex(report, r"\AThe table has no new rows.*\nRows skipped as already learned: 60\.\n\Z")
        self.assertEqual(tk.load("m.json").to_dict(), before)

    def test_extra_copies_and_corrected_labels_are_new(self):
        relabeled = [*self.old_rows[0][:-1], "60+" if self.old_rows[0][-1] != "60+" else "very young"]
        rows = [self.header, relabeled, *self.old_rows[1:], *self.old_rows[1:3]]
        self.assertRegex(self.update_model(rows), r"on 3 rows.*\n.*already learned: 59\.")
        self.assertRegex(self.update_model(rows), r"no new rows.*\n.*already learned: 62\.")

    def test_unseen_word_does_not_match_missing_value(self):
        rows = [self.header, *([*row[:3], "n/k" if row[3] == "" else row[3], row[4]] for row in self.old_rows)]
        self.assertIn(f"on {sum(row[3] == '' for row in self.old_rows)} rows", self.update_model(rows))
        self.assertIn("no new rows", self.update_model(rows))

    def test_rows_from_learn_one_and_partial_fit_are_skipped(self):
        model = tk.load("m.json")
        records = convert_to_records([self.header, *self.new_rows])
        model.learn_one(records[0], records[0]["y"])
        model.partial_fit((record, record["y"]) for record in records[1:20]).save("m.json")
        self.assertRegex(self.update_model([self.header, *self.new_rows]), r"on 10 rows.*\n.*already learned: 20\.")

    def test_rows_with_few_combinations_are_never_skipped(self):
        rows = [["shop", "day", "y"], *([f"s{n % 9}", f"d{n % 7}", n % 9 < 4] for n in range(126))]
        self.train_model(rows)
        for row_count in 30, 126:  # 30 is fewer than the 63 combinations, but the model has learned more
            self.assertRegex(self.update_model(rows[: row_count + 1]), rf"on {row_count} rows.*\n.*must repeat")

    def test_saved_hash_is_stable(self):
        hashes = RowHashes()
        hashes.add_examples([({"town=Köln": 1.0, "age": 30.5}, "yes")])
        digest = hashlib.blake2b(rb'[{"age": 30.5, "town=K\u00f6ln": 1.0}, "yes"]', digest_size=6).digest()
        self.assertEqual(hashes.encode_base64(), base64.b64encode(digest).decode())

    def test_corrupt_hashes_are_rejected(self):
        state = tk.load("m.json").to_dict()
        for row_hashes in "AAAA", "not base64", None:
            self.assertRaises(
                ValueError, tk.from_dict, {**state, "table": {**state["table"], "row_hashes": row_hashes}}
            )
