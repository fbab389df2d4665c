"""Tests of column types: how each is inferred, and the features that its encoder gives."""

import random
import unittest
from datetime import date, timedelta

from online_toolkit.tables.encoders import ColumnEncoder
from online_toolkit.tables.fields import convert_to_field
from online_toolkit.tables.tokenizer import tokenize_text
from online_toolkit.tables.type_inference import fit_column_encoder
from test_online_linear import needs_package


class ColumnTypeTest(unittest.TestCase):
    def fit_encoder(self, values, column_type=None, delimiter=",", name="x", **overrides):
        fields = [convert_to_field(str(value)) for value in values]
        overrides = {"number": None, "date": None, **overrides}
        return fit_column_encoder(name, fields, column_type, delimiter, overrides, len(fields))

    def encode_values(self, fields, *arguments, **overrides):
        """Return each field's number, or else the name of its feature."""
        column = self.fit_encoder(fields, *arguments, **overrides)
        encoded = [column.encode_field(convert_to_field(field)) for field in fields]
        return [features.get("x", next(iter(features))) for features in encoded]

    def test_missing_values_get_indicator(self):
        missing_values = ["", " ", "NA", "NULL", "\\N", "#N/A", "#VALUE!"]
        self.assertEqual(self.encode_values([*missing_values, "1.5"]), ["x=None"] * 7 + [1.5])
        self.assertEqual(self.encode_values(["NA", "EU", "AS", ""], "category"), ["x=NA", "x=EU", "x=AS", "x=None"])

    def test_number_formats_are_parsed(self):
        self.assertEqual(self.encode_values(["12%", "7.5 %"]), [12, 7.5])
        self.assertEqual(
            self.encode_values(["$5", "-$1,200", "(900)", "−3 €", "1,234.5"]), [5, -1200, -900, -3, 1234.5]
        )
        self.assertEqual(self.encode_values(["1e+05", ".5", "+2", "1.234", "1,23,456"]), [1e5, 0.5, 2, 1.234, 123456])
        self.assertEqual(self.encode_values(["１２．５", "3"]), [12.5, 3])
        self.assertEqual(self.encode_values(["1.234,5", "1,234", "1.234", "1\xa0234"]), [1234.5, 1.234, 1234, 1234])
        self.assertEqual(
            self.encode_values(["5 kg", "6.5Kg"]) + self.encode_values(["55 km/h", "3 km/h"]), [5, 6.5, 55, 3]
        )
        self.assertEqual(
            self.encode_values(["$(2.5)", "3.5-", "'1.5", "USD 12.50", "R$ 4"]), [-2.5, -3.5, 1.5, 12.5, 4]
        )
        self.assertEqual(self.encode_values(["05", "17", "1", "TRUE"]), [5, 17, 1, 1])
        self.assertEqual(self.encode_values(["1.250", "2.375"]), [1.25, 2.375])

    def test_ambiguous_numbers_require_decimal_option(self):
        for fields, delimiter in (["1,234", "5"], ","), (["1.250", "2.375"], ";"), (["1.500", "2.000"], "\t"):
            self.assertRaisesRegex(ValueError, "ambiguous.*--decimal", self.encode_values, fields, None, delimiter)
        self.assertEqual(
            [self.encode_values(["1,234", "5"], number=decimal)[0] for decimal in ("point", "comma")], [1234, 1.234]
        )

    def test_inconsistent_numbers_are_rejected(self):
        self.assertRaisesRegex(ValueError, "'2,5'.*one format", self.encode_values, ["1.5", "2.5", "2,5"])
        self.assertRaisesRegex(ValueError, "'1.5'.*comma", self.encode_values, ["1.000", "1.5"], number="comma")
        self.assertRaisesRegex(
            ValueError, "different units", self.fit_encoder, [f"{n}{'%' * (n % 2)}" for n in range(99)]
        )
        self.assertRaisesRegex(ValueError, "not finite", self.encode_values, ["1.5", "2.5", "-inf"])

    def test_few_words_among_numbers_are_categories(self):
        self.assertEqual(self.encode_values(["0", "1", "2", "3+"]), [0, 1, 2, "x=3+"])
        self.assertEqual(self.encode_values(["900", "unknown", "declined"]), [900, "x=unknown", "x=declined"])

    def test_codes_are_categories(self):
        column = self.fit_encoder(["01234", "10115"] * 9)
        self.assertEqual([column.encode_field(field) for field in ("01234", "1234")], [{"x=01234": 1}] * 2)
        self.assertEqual(self.encode_values(["3", "3.0", "4"], "category"), ["x=3", "x=3", "x=4"])

    def test_category_spellings_merge_except_short_codes(self):
        self.assertEqual(self.encode_values(["Rome", "Rome", "ROME", "Aa", "AA"]), ["x=Rome"] * 3 + ["x=Aa", "x=AA"])
        self.assertEqual(self.fit_encoder(["1A", "2A", "3A", "1B"] * 9).column_type, "category")

    def test_boolean_spellings_merge(self):
        self.assertEqual(self.encode_values(["TRUE", "True", "true", "FALSE"]), [1, 1, 1, 0])
        self.assertEqual(self.encode_values(["Yes", "Yes", "YES", "no"]), ["x=Yes"] * 3 + ["x=no"])
        self.assertEqual(self.fit_encoder(["Yes", "no"]).encode_field("TRUE"), {"x=Yes": 1})

    def test_date_formats_are_parsed(self):
        day = date(2024, 1, 31).toordinal()
        fields = ["2024-01-31", "2024/01/31", "31.01.2024", "31-Jan-24", "January 31, 2024", "2024-01-31T00:00:00.000Z"]
        fields += ["31Jan2024", "Wednesday, January 31, 2024", "2024-01-31 00:00 EST", "2024/01/31 12:00 AM GMT+1"]
        self.assertEqual(self.encode_values(fields), [day] * 10)
        self.assertEqual(
            self.encode_values(["20240131"], "date") + self.encode_values(["24-01-31"], "date", date="year-first"),
            [day] * 2,
        )
        self.assertEqual(self.encode_values(["1/31/2024 18:00", "2/1/2024 12:00 PM"]), [day + 0.75, day + 1.5])
        self.assertEqual(self.encode_values(["06:00", "18:00"]), [0.25, 0.75])

    def test_ambiguous_dates_require_dates_option(self):
        fields = ["01/02/2024", "03/04/2024"]
        self.assertRaisesRegex(ValueError, "ambiguous.*--dates day-first", self.encode_values, fields)
        self.assertRaisesRegex(ValueError, "ambiguous.*year-first", self.encode_values, ["23-01-15", "24-11-24"])
        self.assertEqual(self.encode_values(fields, date="day-first")[0], date(2024, 2, 1).toordinal())

    def test_text_is_tokenized(self):
        column = self.fit_encoder(["Lunch at noon?", "WIN a prize now"])
        self.assertEqual(column.encode_field("win, Lunch"), {"x:win": 1, "x:lunch": 1})
        self.assertEqual(
            self.fit_encoder([f"今天天气很好{n}" for n in range(30)]).encode_field("天气"), {"x:天": 1, "x:气": 1}
        )
        self.assertEqual(
            self.fit_encoder(["Some college, no degree", "High school or less"] * 20).column_type, "category"
        )

    def test_ids_are_ignored_and_measurements_are_kept(self):
        rng = random.Random(0)
        ids = [range(1, 31), rng.sample(range(900), 900), [*range(500), 7]]
        ids += [[f"C-{n * 7}" for n in range(30)]]
        self.assertEqual({self.fit_encoder(fields).column_type for fields in ids}, {"ignore"})
        prices = sorted(rng.sample(range(10**6), 300))
        for name in "Unnamed: 0", "customer_id", "PassengerId", "Order no.":
            self.assertEqual(self.fit_encoder(prices, name=name).column_type, "ignore")
        for fields in prices, [rng.randint(18, 80) for _ in range(50)], [n / 2 for n in range(99)]:
            self.assertEqual(self.fit_encoder(fields, name="paid").column_type, "number")
        self.assertEqual(self.fit_encoder(range(99), "number").column_type, "number")

    def test_unique_measurements_are_numbers(self):
        for fields in range(18, 90), range(20, 200, 5), range(1880, 2020), range(10**5, 10**5 + 9700, 97):
            self.assertEqual(self.fit_encoder(fields).column_type, "number")
        self.assertEqual(self.fit_encoder(map(date.fromordinal, range(738_000, 738_099))).column_type, "date")

    def test_repeating_codes_named_like_ids_are_categories(self):
        for name in "DiagnosisID", "to_city_id":
            for fields in [*range(50)] * 2, [1, 2, 3] * 20, ["C-1", "C-2"] * 20:
                self.assertEqual(self.fit_encoder(fields, name=name).column_type, "category")

    def test_placeholders_among_numbers_are_missing(self):
        self.assertEqual(self.encode_values(["?", ".", "None", "1.5", "2"]), ["x=None"] * 3 + [1.5, 2])
        self.assertEqual(self.encode_values(["?", "a", "b"]), ["x=?", "x=a", "x=b"])

    def test_string_none_is_not_missing(self):
        self.assertEqual(self.encode_values(["None", "Mild", ""]), ["x='None'", "x=Mild", "x=None"])
        self.assertEqual(self.encode_values(["None", "1", "2", ""]), ["x='None'", 1, 2, "x=None"])

    def test_comma_in_dollars_and_pounds_separates_thousands(self):
        self.assertEqual(
            self.encode_values(["$50,994", "$5"]) + self.encode_values(["£1,200", "£3"], None, ";"), [50994, 5, 1200, 3]
        )
        self.assertEqual(self.encode_values(["$1,250", "$2,5"]), [1.25, 2.5])
        for fields in ["1,459 €", "2 €"], ["R$ 1,459", "R$ 2"]:
            self.assertRaisesRegex(ValueError, "ambiguous", self.encode_values, fields)

    def test_censored_values_are_numbers_with_indicator(self):
        column = self.fit_encoder(["4.10", ">20", *(f"<0.{n}" for n in range(10, 99))])
        self.assertEqual(
            [column.encode_field("<0.98"), column.encode_field("≥ 20")], [{"x": 0.98, "x=<": 1}, {"x": 20, "x=>": 1}]
        )
        self.assertEqual(self.fit_encoder(["<18", "18-65", ">65"] * 9).column_type, "category")

    def test_codes_and_ratings_are_not_numbers_or_dates(self):
        results = [f"{year}{result}" for year in range(1980, 2020) for result in ("FAIL", "PASS")]
        ratings = [f"{n / 10}/10" for n in range(11, 99)]
        self.assertEqual([self.fit_encoder(fields * 2).column_type for fields in (results, ratings)], ["category"] * 2)

    def test_t_and_f_are_booleans(self):
        self.assertEqual(self.encode_values(["t", "f"]), [1, 0])
        self.assertEqual(self.fit_encoder(["TRUE", "FALSE"]).encode_field("t"), {"x": 1})
        self.assertEqual(self.encode_values(["F", "N"]), ["x=F", "x=N"])

    def test_two_digit_years_span_1950_to_2049(self):
        self.assertEqual(
            self.encode_values(["15-Jan-50", "15-Jan-49"]), [date(y, 1, 15).toordinal() for y in (1950, 2049)]
        )

    def test_date_has_weekday_month_and_hour_features(self):
        column = self.fit_encoder([f"2024-03-02 {hour}:00" for hour in range(24)])
        for hour in range(24):
            _, *parts = column.encode_field(f"2024-03-02 {hour}:00")
            self.assertEqual(parts, ["x:weekday=sat", "x:month=march", f"x:hour={hour}"])

    def test_tokens_keep_combining_marks(self):
        self.assertEqual(list(tokenize_text("दिन, दान! Cafe\u0301 தமிழ் 42")), ["दिन", "दान", "!", "café", "தமிழ்", "00"])

    def test_unsegmented_script_gives_character_ngrams(self):
        self.assertEqual(set(tokenize_text("ok กินดี")), {"ok", "กิ", "กิน", "ิน", "ินด", "นด", "นดี", "ดี"})
        self.assertEqual(self.fit_encoder([f"วันนี้อากาศดี{n}" for n in range(30)]).column_type, "text")

    def test_tags_are_tokenized(self):
        for delimiter in ";", ",", "|", ", ":
            column = self.fit_encoder(
                [delimiter.join(tags) for tags in (["red", "large", "sale"], ["blue", "s2"], ["red"])] * 30
            )
            self.assertEqual(column.encode_field(f"Blue{delimiter}s3"), {"x:blue": 1, "x:s3": 1})
        self.assertEqual(self.fit_encoder(["Science Fiction|Drama", "Drama|Romantic Comedy"] * 9).column_type, "tags")
        self.assertEqual(self.fit_encoder(["10,000 to 19,999", "20,000 to 29,999"] * 9).column_type, "category")
        self.assertEqual(
            self.fit_encoder([f"Well, that was number {n}, I think" for n in range(30)]).column_type, "text"
        )

    def test_ordinal_days_are_dates(self):
        fields = ["April 4th, 2015", "22nd March 2019", "1ST of August 2020", "Friday, May 3rd 2024 18:00"]
        days = [day.toordinal() for day in (date(2015, 4, 4), date(2019, 3, 22), date(2020, 8, 1), date(2024, 5, 3))]
        self.assertEqual(self.encode_values(fields), [*days[:3], days[3] + 0.75])
        self.assertEqual(self.fit_encoder(["1st", "2nd", "3rd"] * 9).column_type, "category")

    def assert_encodes_seconds(self, durations, seconds, missing_value):
        fields = list(map(convert_to_field, [*durations, missing_value]))
        encoder = fit_column_encoder("x", fields, None, None, {"number": None, "date": None}, len(fields))
        self.assertEqual(list(map(encoder.encode_field, fields)), [*({"x": n} for n in seconds), {"x=None": 1}])

    def test_timedeltas_are_seconds(self):
        for seconds in [90, 3600.5], [90, 200_000, -60]:
            self.assert_encodes_seconds([timedelta(seconds=n) for n in seconds], seconds, None)

    @needs_package("pandas")
    def test_pandas_and_numpy_durations_are_seconds(self):
        import numpy as np
        import pandas as pd

        self.assert_encodes_seconds([pd.Timedelta(minutes=2), pd.Timedelta(days=2)], [120, 172_800], pd.NaT)
        for unit, scale in ("s", 1), ("ns", 10**9):
            durations = [np.timedelta64(n * scale, unit) for n in range(9)]
            self.assert_encodes_seconds(durations, range(9), np.timedelta64("NaT", unit))
        self.assertRaisesRegex(ValueError, "fixed length", convert_to_field, np.timedelta64(1, "M"))

    def test_variant_of_several_categories_is_unseen(self):
        self.assertEqual(self.fit_encoder(["AA", "Aa"]).encode_field("aa"), {"x=aa": 1})
        self.assertEqual(self.fit_encoder(["AA", "b"]).encode_field("aa"), {"x=AA": 1})

    def test_parser_version_2_keeps_its_features(self):
        cases = [
            (["2024-01-31", "2024-02-15"], "April 4th, 2015", {"x=None": 1}),
            (["1.5", "2.5"], timedelta(minutes=2), {"x=None": 1}),
            (["06:00", "18:00"], timedelta(hours=6), {"x": 0.25, "x:hour=6": 1}),
            (["AA", "Aa"], "aa", {"x=Aa": 1}),
        ]
        for fields, value, expected in cases:
            encoder = ColumnEncoder.from_dict({**self.fit_encoder(fields).to_dict(), "rules": 2})
            self.assertEqual(encoder.encode_field(convert_to_field(value)), expected)
