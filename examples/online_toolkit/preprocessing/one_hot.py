"""One-hot encoding: each string value, and each missing value, becomes an indicator feature."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from online_linear import Examples, Key, iter_examples, validate_features

type Rows = list[tuple[Any, Any]]  # validated (x, label) examples, held in memory

PRINTED_MISSING_VALUES = "None", "nan", "NaN", "<NA>", "NaT"  # str() of the missing values of Python, NumPy and pandas
_NUMERAL = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
_WORD = re.compile(
    r"""(?! \W* (n/?a | na[nt] | null | none | inf | infinity | [\d.,]+ e [-+]? \d+) \W* $ )  # not missing or numeric,
    .* [^\W\d]  # and with a letter in it
    """,
    re.IGNORECASE | re.VERBOSE,
)
_NUMERAL_HINT = (
    "convert it with float(), or in pandas with to_numeric(column, errors='coerce'); "
    "if it is a code, make it part of the name, as in {'zip=10115': 1}"
)


def name_missing_indicator(feature: Key) -> str:
    return f"{feature}=None"


def name_category(feature: Key, category: str, none_is_missing: bool = False) -> str:
    """Return the indicator's name. The string "None" is quoted, to keep it apart from the missing-value indicator."""
    if not none_is_missing and category.strip("'") == "None":
        return f"{feature}='" + category + "'"
    return f"{feature}=" + category  # unlike formatting, + gives the value of a str enum


class OneHotEncoder:
    """Encodes categories, and rejects a number that was left as a string.

    A numeral among words, as in {"token": "2"}, is a category, but {"age": "42"} is a mistake. They are told apart by
    how many of the feature's categories are words.
    """

    def __init__(self, none_is_missing: bool = False) -> None:
        self.none_is_missing = none_is_missing  # true for a model saved before format 5
        self._vocabulary: Mapping[Any, Any] = {}
        self._counted_size = 0  # of the vocabulary
        self._word_counts: Counter[str] = Counter()  # the distinct word categories of each feature in it

    def encode_row(self, x: Any, on_category: Callable[[Key, Any, str], object]) -> Any:
        """Return x validated and encoded. on_category(feature, value, indicator name) may reject a category."""
        if may_be_numeric(x):
            try:
                return validate_features(x)
            except ValueError:
                pass
        elif isinstance(x, str) or not isinstance(x, Iterable):
            return validate_features(x)  # raises the error that describes a valid x
        pairs = x.items() if hasattr(x, "items") else x
        return validate_features([self._encode_pair(pair, on_category) for pair in pairs])

    def _encode_pair(self, pair: Any, on_category: Callable[[Key, Any, str], object]) -> Any:
        """Return an indicator for a category or a missing value. Leave anything else to validate_features."""
        if not isinstance(pair, (tuple, list)) or len(pair) != 2:
            return pair
        feature, value = pair
        is_number = type(value) is int or type(value) is float and value == value
        if is_number or not isinstance(value, str) and str(value) not in PRINTED_MISSING_VALUES:
            return pair
        if type(feature) is not str:
            [feature] = dict(validate_features([(feature, 0.0)]))
        if isinstance(value, str):
            name = name_category(feature, value, self.none_is_missing)
        else:
            name = name_missing_indicator(feature)
        on_category(feature, value, name)
        return name, 1.0

    def encode_batch(self, examples: Examples) -> tuple[Rows, Counter[Key]]:
        """Return the encoded rows, and each feature's count of numerals, for validate_batch."""
        numeral_counts: Counter[Key] = Counter()

        def count_numeral(feature: Key, value: Any, _name: str) -> None:
            if is_numeral(value):
                numeral_counts[feature] += 1

        rows = [(self.encode_row(x, count_numeral), y) for x, y in iter_examples(examples, allow_empty=False)]
        return rows, numeral_counts

    def validate_batch(self, rows: Rows, numeral_counts: Counter[Key], vocabulary: Mapping[Any, Any]) -> None:
        """Validate the numerals, counting the batch's words too. Reject a numeric column that has a few words."""
        if not numeral_counts:
            return
        name_counts = Counter(name for x, _ in rows if isinstance(x, dict) for name in x)
        new_words = Counter(_iter_word_features(name for name in name_counts if name not in vocabulary))
        word_values = Counter(_iter_word_features(name_counts.elements()))
        for feature, numeral_count in numeral_counts.items():
            self.validate_numeral(feature, vocabulary, new_words[str(feature)])
            if numeral_count >= 9 * (word_values[str(feature)] + self._count_words(feature, vocabulary)):
                raise ValueError(
                    f"at least 90% of the strings of feature {feature!r:.60} are numbers ({numeral_count:,} values): "
                    + _NUMERAL_HINT
                )

    def validate_numeral(self, feature: Key, vocabulary: Mapping[Any, Any], new_word_count: int = 0) -> None:
        """Reject a numeral unless its feature has at least two word categories."""
        if self._count_words(feature, vocabulary) + new_word_count < 2:
            raise ValueError(f"feature {feature!r:.60} has a number as a string: {_NUMERAL_HINT}")

    def _count_words(self, feature: Key, vocabulary: Mapping[Any, Any]) -> int:
        """vocabulary has the model's features as keys. It grows only at its end, so each name is scanned once."""
        if vocabulary is not self._vocabulary:  # the model has been loaded, or its features have been reindexed
            self._vocabulary, self._counted_size, self._word_counts = vocabulary, 0, Counter()
        if new_count := len(vocabulary) - self._counted_size:
            self._word_counts.update(_iter_word_features(islice(reversed(vocabulary), new_count)))
            self._counted_size += new_count
        return self._word_counts[str(feature)]


def encode_examples(examples: Examples) -> Rows:
    """Return the examples validated and encoded, as an untrained model would take them."""
    encoder = OneHotEncoder()
    rows, numeral_counts = encoder.encode_batch(examples)
    encoder.validate_batch(rows, numeral_counts, vocabulary={})
    return rows


def may_be_numeric(x: Any) -> bool:
    """Fast path: test cheaply whether x is worth validating as it is, which is faster than encoding each pair."""
    if not isinstance(x, dict):
        return isinstance(x, list)
    try:
        sum(x.values())
    except OverflowError, TypeError:
        return False
    return True


def is_numeral(value: Any) -> bool:
    return isinstance(value, str) and bool(_NUMERAL.fullmatch(value.strip().replace(",", "")))


def _iter_word_features(names: Iterable[Any]) -> Iterator[str]:
    """Yield "colour" for "colour=red", and nothing for "size=42" or "size"."""
    for name in names:
        if isinstance(name, str) and "=" in name:
            yield from (name[: sign.start()] for sign in re.finditer("=", name) if _WORD.match(name, sign.end()))
