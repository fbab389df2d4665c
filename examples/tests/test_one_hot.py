"""Tests of one-hot encoding, missing values, and the validation of a Classifier's input."""

import copy
import functools
import math
import random
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from itertools import product
from pathlib import Path
from unittest import mock

from support import Case, limit_search_budget

import online_linear as ol
import online_toolkit as tk
from online_toolkit import AROW, PA, Classifier, Perceptron
from online_toolkit.preprocessing import one_hot
from test_online_linear import TRAIN, generate_examples, needs_package


class OneHotEncoding(Case):
    TOKEN_ROWS = [({"word": "the"}, "article"), ({"word": "cat"}, "noun")]
    OPTION_SETS = [{}, {"bins": 4}, {"scale": True, "pairs": True}]

    def test_strings_and_missing_values_are_one_hot_encoded(self):
        for options, missing in product(({}, {"bins": 4}), (None, math.nan, Decimal("NaN"))):
            model = Classifier(Perceptron(bias=0), **options).fit([({"country": "DE", 3: "x", "age": missing}, 1)])
            self.assertEqual(model.weights(), {"country=DE": 1, "3=x": 1, "age=None": 1})
            self.assertEqual(model.scores_one({"country": "DE", "age": missing}), {1: 2})

    def test_nan_in_numeric_row_is_missing_value(self):
        for feature in 1, "a":
            model = Classifier(Perceptron(bias=0)).fit([({feature: math.nan}, 1)])
            self.assertEqual((model.weights(), model.scores_one({feature: math.nan})), ({f"{feature}=None": 1}, {1: 1}))

    def test_string_none_differs_from_missing_value(self):
        rows = [({"pain": pain}, n) for n, pain in enumerate(["None", "Mild", None, "'None'"])] * 10
        for model in tk.auto_fit(rows), copy.copy(Classifier(AROW()).partial_fit(rows)):
            self.assertEqual(model.accuracy(rows), 1)

    @limit_search_budget()
    def test_missing_value_differs_from_zero(self):
        rng = random.Random(0)
        rows = [({"floors": v, "area": rng.random()}, v is None) for v in rng.choices([None, 0, 1, 2, 3, 4], k=300)]
        self.assertEqual(tk.auto_fit(rows[:200]).accuracy(rows[200:]), 1)

    def test_missing_value_does_not_use_spline(self):
        model = Classifier(AROW(bias=0), bins=4).fit([({"year": year}, year > 1990) for year in range(1950, 2030)])
        self.assertEqual(model.scores_one({"year": None})[True], 0)

    @needs_package("pandas")
    def test_pandas_missing_values_get_indicators(self):
        import pandas as pd

        columns = {"a": [1.5, None], "b": pd.array([2, None], "Int64"), "c": pd.array(["x", None], "string")}
        frame = pd.DataFrame({**columns, "d": pd.to_datetime([None, None])})
        for records in frame.to_dict("records"), [row for _, row in frame.iterrows()]:
            model = Classifier(Perceptron(9, bias=0)).fit(zip(records, pd.Series([0, 1])))
            indicators = dict.fromkeys(["a=None", "b=None", "c=None"], 1)
            self.assertEqual(model.weights(), {"a": -1.5, "b": -2, "c=x": -1, **indicators})

    def test_numeric_string_is_category_if_model_has_tokens(self):
        for options, text in product(self.OPTION_SETS, ("2", "infinity", "1,5")):
            model = copy.copy(Classifier(AROW(), **options).fit(self.TOKEN_ROWS))
            self.assertEqual(model.scores_one({"word": text}), model.scores_one({}))
            model.partial_fit([({"word": text}, "number")] * 3)
            self.assertEqual(model.predict_one({"word": text}), "number")

    def test_numeric_string_is_category_if_batch_has_tokens(self):
        rows = [({"word": "2"}, "number"), *self.TOKEN_ROWS] * 4
        for model in Classifier(AROW()).fit(rows, epochs=2, shuffle=False), tk.auto_fit(rows):
            self.assertEqual(model.accuracy(rows), 1)

    def test_numeric_string_without_tokens_is_rejected(self):
        preceding_values = [
            [],
            ["", "NA"],
            ["n/a", "?", "-", "null", None],
            ["unknown", "unknown", ""],
            ["1e5", "2e5", "nan"],
        ]
        for values, text in product(preceding_values, ("42", " -1.5e3 ", "nan", "1,5")):
            rows = self.TOKEN_ROWS + [({"age": value}, 1) for value in [*values, text]]
            self.assertRaisesRegex(ValueError, r"'age'.*float\(\)", Classifier(PA()).fit, rows)
            self.assertRaisesRegex(ValueError, r"'age'.*float\(\)", Classifier(PA()).partial_fit, rows)

    def test_mostly_numeric_string_column_is_rejected(self):
        rows = [({"income": value}, n % 2) for n, value in enumerate(["unknown", "declined", *map(str, range(18))])]
        pretrained = Classifier(PA()).partial_fit(rows[:2])
        trainers = [Classifier(PA()).fit, tk.auto_fit, functools.partial(tk.cross_validate, Classifier(PA()))]
        for train in trainers:
            self.assertRaisesRegex(ValueError, "at least 90% .*'income'.*to_numeric", train, rows)
        self.assertRaisesRegex(ValueError, "at least 90%", pretrained.partial_fit, rows[2:], shuffle=True)
        self.assertEqual((pretrained.t, Classifier(PA()).fit(rows[:19]).t), (2, 19))

    def test_numeric_batch_is_accepted_if_model_has_many_tokens(self):
        model = Classifier(AROW()).fit([({"word": f"word{n}"}, "noun") for n in range(50)])
        model.partial_fit([({"word": str(n)}, "number") for n in range(40)], epochs=3)
        self.assertEqual(model.predict_one({"word": "7"}), "number")

    def test_feature_and_category_can_contain_equals_sign(self):
        model = Classifier(PA()).fit([({"a=b": "cat", "pay": "<=50K"}, 1), ({"a=b": "dog", "pay": ">50K"}, 0)])
        self.assertEqual(model.scores_one({"a=b": "2", "pay": "0"}), model.scores_one({}))

    def test_token_counts_are_updated_incrementally(self):
        for options in {}, {"bins": 2}:
            model = Classifier(PA(), **options).fit(
                [({f"other{n}": "word" for n in range(500)}, "noun"), *self.TOKEN_ROWS]
            )
            model.predict_one({"word": "42"})
            with mock.patch.object(one_hot, "_WORD", wraps=one_hot._WORD) as pattern:
                model.learn_one({"word": "42"}, "number")
                model.predict_one({"word": "43"})
            self.assertEqual(pattern.match.call_count, 1)

    def test_date_error_suggests_toordinal(self):
        for day in date(2024, 5, 1), datetime(2024, 5, 1, 12):
            self.assertRaisesRegex(ValueError, r"'sold'.*toordinal\(\)", Classifier(PA()).learn_one, {"sold": day}, 1)

    @needs_package("numpy")
    def test_numpy_datetime_and_timedelta_are_rejected_in_any_unit(self):
        import numpy as np

        model = Classifier(PA()).fit([({"sold": 1.0, 1: 1.0}, 1)])
        for unit, feature in product(("ns", "s", "D"), ("sold", 1)):
            for value in np.datetime64("2024-05-01", unit), np.timedelta64(5, unit):
                self.assertRaisesRegex(ValueError, "timedelta64\\(1, 'D'", model.learn_one, {feature: value}, 1)
                self.assertRaisesRegex(ValueError, "convert it to days", model.predict_one, {feature: value})
                self.assertRaisesRegex(ValueError, "labels must be classes", model.learn_one, {}, value)
        self.assertEqual(
            Classifier(Perceptron()).fit([({"sold": np.datetime64("NaT", "ns")}, 1)]).weights(), {"sold=None": 1}
        )

    def list_functions_taking_examples(self):
        model = Classifier(PA()).fit(generate_examples())
        methods = [model.fit, model.partial_fit, model.accuracy, model.calibrate]
        return [*methods, tk.auto_fit, tk.rank_learners, functools.partial(tk.cross_validate, model)]

    def test_invalid_examples_error_suggests_conversion(self):
        for function, examples in product(
            self.list_functions_taking_examples(), ([{"a": 1, "b": 2, "y": 1}], [0.5], Path(TRAIN))
        ):
            self.assertRaisesRegex(ValueError, r"zip\(X.to_dict\('records'\), y\)", function, examples)
        for function, examples in product(
            [*self.list_functions_taking_examples(), ol.train_test_split], ({"ab": [1]}, TRAIN)
        ):
            self.assertRaisesRegex(ValueError, r"read_libsvm\(path\)", function, examples)

    @needs_package("pandas")
    def test_dataframe_error_suggests_to_dict(self):
        import pandas as pd

        frame = pd.DataFrame({"x1": [1, 2], "x2": [3, 4], "x3": [5, 6], "y1": [0, 1]})
        for function in *self.list_functions_taking_examples(), ol.train_test_split:
            self.assertRaisesRegex(ValueError, r"to_dict\('records'\).*got a DataFrame", function, frame)

    def test_string_enum_is_encoded_by_value(self):
        colour = Enum("Colour", {"RED": "red"}, type=str)
        self.assertEqual(Classifier(Perceptron()).fit([({"colour": colour.RED}, 1)]).weights(), {"colour=red": 1})
