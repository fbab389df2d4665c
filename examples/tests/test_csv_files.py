"""Tests of reading and writing CSV files: layouts, quotes, encodings and malformed files."""

import csv
import re
from pathlib import Path

from support_csv import CSV_SCRIPT, CsvCase, format_csv, generate_people, parse_accuracy

import online_toolkit as tk
from test_online_linear import run_python, slow


def generate_layouts(rows):
    """Return {description: CSV text} for the same rows in many layouts."""
    clean = format_csv(rows)
    header, body = clean.split("\n", 1)
    return {
        "clean": clean,
        "semicolons": format_csv(rows, ";"),
        "tabs": format_csv(rows, "\t"),
        "sep=": "sep=;\n" + format_csv(rows, ";"),
        "byte order decimal and CRLF": "\ufeff" + clean.replace("\n", "\r\n"),
        "CR": clean.replace("\n", "\r"),
        "quotes": "".join(",".join(f'"{field}"' for field in row) + "\n" for row in rows),
        "spaces": clean.replace(",", " , "),
        "titles": "People, 2024\n\nSource:,,,,\ny,,,,\n" + clean,
        "blank lines": "\n" + clean.replace("\n", "\n\n \n"),
        "the header ends in a delimiter": f"{header},\n{body}",
        "the rows end in a delimiter": header + "\n" + body.replace("\n", ",\n"),
        "empty columns": clean.replace("\n", ",,\n"),
        "label in capitals": clean.replace(",y\n", ",Y\n"),
    }


class CsvFileTest(CsvCase):
    @slow
    def test_layout_variants_match_clean_table(self):
        results = {}
        for (form, content), more in zip(
            generate_layouts(generate_people(40)).items(), generate_layouts(generate_people(40, seed=1)).values()
        ):
            with self.subTest(form):
                self.train_model(content)
                trained = tk.load("m.json").classifier.to_dict()
                delimiter = {"semicolons": ";", "sep=": ";", "tabs": "\t"}.get(form, ",")
                predicted = [row[-3:] for row in self.predict_rows(content, delimiter=delimiter)]
                self.assertIn("on 40 rows", self.update_model(more))
                results[form] = trained, predicted, tk.load("m.json").classifier.to_dict()
                self.assertEqual(results[form], results["clean"])

    def test_commas_in_names_and_numbers_do_not_hide_semicolon_delimiter(self):
        rows = [[f"{n},5", f"{n % 7},5", n > 20] for n in range(40)]
        self.train_model(format_csv([["Price, EUR", "Area, m2", "y"], *rows], ";"))
        [(price, area, y_pred, probability, _)] = self.predict_rows("Price, EUR;Area, m2\n35,5;2,5\n", delimiter=";")
        self.assertEqual((price, area, y_pred, probability[:2]), ("35,5", "2,5", "True", "0,"))

    def test_duplicate_names_are_matched_by_order(self):
        self.train_model([["a", "a", "y"], *([n % 3, n % 2, n % 2] for n in range(60))])
        self.assertEqual([row[2] for row in self.predict_rows("A,A\n1,0\n0,1\n")], ["0", "1"])

    def test_long_multiline_field_is_read(self):
        rows = [["note", "y"], *([f"Dear all, hello {'ab'[n % 2]}\nBye, {'x' * n}", n % 2] for n in range(40))]
        rows[1][0] += " word" * 40_000
        self.train_model(rows)
        self.assertEqual([row[:3] for row in self.predict_rows(rows)], [[note, str(y), str(y)] for note, y in rows[1:]])

    def test_malformed_table_is_rejected_with_line_and_cause(self):
        cases = {
            "": ["empty"],
            "1,a\n2,b\n": ["no column is named 'y'", "needs a header"],
            "1,y\n2,n\n3,y\n": ["add a header"],
            "x,y\n": ["no rows"],
            'x,y\n"a\nb",a\n\n1\n': ["line 5", "names 2 columns", "has 1"],
            "x,y\n1,5,a\n": ["line 2", "has 3"],
            "x,y\n1,a\nx,y\n": ["line 3", "header is repeated"],
            'x,y\n1,"a\n2,b\n': ["line 2", "quote"],
            "x,y\n1,a\nKöln,b\n".encode("cp1252"): ["line 3", "--encoding"],
            "x,y\n1,a\n".encode("utf-16"): ["line 1", "--encoding"],
            "x,y\n1,a\n2,a\n": ["two classes"],
            "x,y\n1,a\n1,b\n": ["no column to learn from", "constant"],
            "x,y\n1,a\n2,b\n": ["too few rows"],
            "x,y\n" + "".join(f"{n % 3},{n / 7}\n" for n in range(30)): ["must be a class"],
        }
        for content, phrases in cases.items():
            with self.subTest(content):
                self.assert_fails(content, "--label y", "table.csv: ", *phrases)

    def test_encoding_option_decodes_utf16(self):
        self.train_model(format_csv(generate_people(40)).encode("utf-16"), "--encoding", "utf-16")
        self.assertIn("town=Köln", tk.load("m.json").weights())

    def test_quoted_multiline_fields_are_not_stray_quotes(self):
        addresses = ["4 Mill Lane, Flat 2\nLeeds, UK", "a,b\nc,d", 'a "b",c\r\n\r\nd,e', "Hi, you\nb,win\nb,a 5"]
        rows = [["n", "address", "y"], *([n % 7, addresses[n % 4], n % 2] for n in range(40))]
        for table in rows, [row[1:] for row in rows]:
            self.train_model(table)
            self.assertEqual([row[-3] for row in self.predict_rows(table)], ["0", "1"] * 20)
        self.assertIn("several lines, first at line 2", self.run_command(rows, "--load", "m.json")[2])

    def test_short_header_never_shifts_columns(self):
        rows = generate_people(40)
        self.train_model(rows)
        expected = [row[-3:] for row in self.predict_rows(rows)]
        header = format_csv(rows[:1])
        with_row_names = format_csv([[n, *row[:-1], ""] for n, row in enumerate(rows[1:], 1)])
        self.assert_fails(header + with_row_names, "--load m.json", "line 2", "before the header", "after it")
        with_trailing_comma = format_csv([[*row, ""] for row in rows[1:]])
        for fixed in f",{header}{with_row_names}", f"{header.strip()},\n{with_trailing_comma}":
            self.assertEqual([row[-3:] for row in self.predict_rows(fixed)], expected)

    def test_label_column_may_be_named_like_a_class(self):
        rows = [["spam", "length"], *([["ham", "spam"][n % 2], n % 2 + n / 99] for n in range(60))]
        self.assertEqual(self.run_command(rows, "--label", "spam", "--save", "m.json")[0], 0)
        self.assertEqual([row[2] for row in self.predict_rows(rows)], ["ham", "spam"] * 30)

    def test_fields_pass_through_unchanged(self):
        self.train_model(generate_people())
        lines = [
            "age, member,town,noise,name",
            '20,True,Köln,," =1+1"',
            "30,True,Köln,, Ann ",
            '40, True,"Köln",,"a\rb"',
        ]
        lines += ['50,True,Köln,,"a\r\nb"', '60,True,Köln,,"007"']
        table = self.write_file("\ufeff" + "\r\n".join(lines), "new.csv")
        printed = run_python(CSV_SCRIPT, table, "--load", "m.json").stdout
        self.assertRegex(printed.decode(), "\\A\ufeff" + "".join(re.escape(line) + ",[^\r\n]+\n" for line in lines))
        for _ in range(2):
            self.predict_rows(Path(table).read_bytes(), "--output", "out.csv")
        self.assertEqual(Path("out.csv").read_bytes(), printed)
        self.assertTrue(self.run_command(generate_people(), "--load", "m.json")[1].startswith("age"))

    @slow
    def test_pathological_long_fields_are_parsed(self):
        """A parser with quadratic time would take many minutes on each."""
        long_fields = ["12:00" + " " * 100_000 + "x", "0" * 100_000 + "x", "=" * 100_000, "1" + ", " * 100_000 + "x"]
        rows = [["a", "b", "y"], *([n % 2, long_fields[n] if n < 4 else "ab"[n % 2], n % 2] for n in range(40))]
        for column_type in "category", "text":
            self.train_model(rows, "--as", f"b={column_type}")
            self.assertEqual([row[3] for row in self.predict_rows(rows)], ["0", "1"] * 20)
        self.assertGreater(parse_accuracy(self.train_model(rows)), 0.8)

    def test_field_size_limit_is_restored(self):
        self.assertEqual(csv.field_size_limit(), 131_072)  # the default, although the reader has been imported
        self.train_model(generate_people(40))
        self.assert_fails("x,y\n1\n", "--label y", "line 2")
        self.assertEqual(csv.field_size_limit(), 131_072)

    def test_two_stray_quotes_are_rejected_with_both_lines(self):
        for newline, suffix, inner_count in ("\n", "", 400), ("\r\n", ",", 400), ("\r", "", 3):
            lines = ["y,text", "ham,hello", 'ham,"so what', *["spam,win now"] * inner_count, 'spam,a 5"', "ham,bye"]
            content = newline.join(line + suffix for line in lines)
            self.assert_fails(content, "--label y", "line 3: a quote", f"line {inner_count + 4},")

    def test_multiline_fields_that_differ_from_rows_are_read(self):
        texts = ["a\nb,c\nd,e\nf", "z\nb,c\n\nd,e\nf", "a\nb,c\nd,e,f\ng,h\ni", "a\nb\nc\nd\ne"]
        rows = [["text", "y"], *([texts[n % 4], n % 2] for n in range(40))]
        self.train_model(rows, "--as", "text=category")
        for table in rows, [row[:1] for row in rows]:
            self.assertEqual([(row[0], int(row[-3])) for row in self.predict_rows(table)], list(map(tuple, rows[1:])))

    def test_trailing_delimiter_is_skipped_unless_first_fields_could_be_row_names(self):
        self.train_model([["a", "b", "y"], *([n % 4, n % 2, "qp"[n % 2]] for n in range(40))])
        for first, second in ("1", "3"), ('"1"', '"1"'):
            rows = self.predict_rows(f"a,b,y\n{first},1,p,\n{second},1,q,\n")
            self.assertEqual([row[:4] for row in rows], [["1", "1", "p", "p"], [second.strip('"'), "1", "q", "p"]])
        for first, second in ("1", "2"), ("0", "1"), ('"7"', '"3"'):
            self.assert_fails(f"a,b,y\n{first},1,1,\n{second},2,0,\n", "--load m.json", "line 2", "row names")
        self.assert_fails("a,b,y\n7,1,1,\n3,2,0,q\n", "--load m.json", "line 3", "has 4 fields")
