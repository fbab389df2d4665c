"""Column encoders, one class for each column type. An encoder converts a field to features."""

import dataclasses
from collections import Counter
from collections.abc import Iterable
from typing import Any, ClassVar

from online_linear import MAX_MAGNITUDE, State

from ..preprocessing.one_hot import name_category, name_missing_indicator
from .fields import (
    BOOLEANS,
    PLACEHOLDERS,
    TRUE_FALSE,
    NumberField,
    SpellingIndex,
    is_missing_value,
    normalize_category,
    select_spellings,
    strip_zero_fraction,
)
from .formats import FORMAT_OPTIONS, format_override_hint
from .parsing import PARSER_VERSION, ParsedValue, extract_date_parts, parse_date, parse_number
from .tokenizer import tokenize_tags, tokenize_text, tokenize_without_marks

type Features = dict[str, float]
type Example = tuple[Features, Any]

SAVED_KEYS = {  # by attribute
    "name": "name",
    "description": "remark",
    "value_format": "convention",
    "unit": "unit",
    "boolean_spellings": "no_and_yes",
    "categories": "categories",
    "only_empty_is_missing": "only_empty_is_gap",
    "date_parts": "parts",
    "parser_version": "rules",
}


@dataclasses.dataclass
class ColumnEncoder:
    """The base class. Every attribute is saved, so that prediction parses a column as training did."""

    column_type: ClassVar[str]
    has_features: ClassVar[bool] = True

    name: str
    description: str = ""  # only for the report
    value_format: str | None = None  # the decimal separator or date order, if training determined it
    unit: str = ""  # the suffix of each number, such as %
    boolean_spellings: list[Any] = dataclasses.field(default_factory=lambda: [False, True])  # as pandas reads them
    categories: list[str] = dataclasses.field(default_factory=list)  # in a typed column, the fields that do not parse
    only_empty_is_missing: bool = False  # so that NA can be a category
    date_parts: list[str] = dataclasses.field(default_factory=list)  # the periodic components that are features
    parser_version: int = PARSER_VERSION

    def __post_init__(self) -> None:
        if self.parser_version not in range(1, PARSER_VERSION + 1):
            raise ValueError(f"the parser version must be from 1 to {PARSER_VERSION}, got {self.parser_version!r}")
        self._index = SpellingIndex(self.categories, match_ambiguous=self.parser_version < 3)

    def encode_field(self, field: str, value_format: str | None = None) -> Features:
        """Return a field's features. value_format overrides the format from training."""
        return (
            {name_missing_indicator(self.name): 1.0}
            if self.is_missing(field)
            else self._encode_value(field, value_format)
        )

    def _encode_value(self, field: str, value_format: str | None) -> Features:
        raise NotImplementedError

    def is_missing(self, field: str) -> bool:
        if field == "None" and self.parser_version == 1:
            return not self.only_empty_is_missing
        return is_missing_value(field, self.only_empty_is_missing)

    def parse_field(self, field: str) -> ParsedValue | None:
        """Return the number or date in field, if it has this column's type and unit."""
        return None

    def is_unseen(self, field: str) -> bool:
        """Return whether a field that is neither missing nor parsable is a new category."""
        return False

    def is_new_category(self, field: str) -> bool:
        return not self.is_missing(field) and not self.parse_field(field) and self.is_unseen(field)

    def add_categories(self, fields: Iterable[str]) -> None:
        """Add each unseen category among fields, in its most frequent spelling."""
        counts = Counter(filter(self.is_new_category, fields))
        for spelling in map(strip_zero_fraction, select_spellings(counts).values()):
            self.categories.append(spelling)
            self._index.add(spelling)

    def truncate_categories(self, count: int) -> None:
        del self.categories[count:]
        self.__post_init__()

    def to_dict(self) -> State:
        attributes = dataclasses.asdict(self)
        return {"kind": self.column_type, **{key: attributes[name] for name, key in SAVED_KEYS.items()}}

    @staticmethod
    def from_dict(state: State) -> ColumnEncoder:
        return ENCODERS[state["kind"]](**{name: state[key] for name, key in SAVED_KEYS.items()})


class IgnoredColumn(ColumnEncoder):
    column_type = "ignore"
    has_features = False


class IdColumn(IgnoredColumn):
    """A column that type inference ignores because its values are unique."""


class GroupColumn(IgnoredColumn):
    column_type = "group"


class TextEncoder(ColumnEncoder):
    column_type = "text"

    def _encode_value(self, field: str, value_format: str | None) -> Features:
        return {f"{self.name}:{token}": 1.0 for token in self._tokenize_field(field)}

    def _tokenize_field(self, field: str) -> Features:
        return tokenize_text(field) if self.parser_version >= 2 else tokenize_without_marks(field)


class TagsEncoder(TextEncoder):
    column_type = "tags"

    def _tokenize_field(self, field: str) -> Features:
        return tokenize_tags(field)


class CategoryEncoder(ColumnEncoder):
    column_type = "category"

    def is_unseen(self, field: str) -> bool:
        return not self._index.find_spelling(field)

    def _encode_value(self, field: str, value_format: str | None) -> Features:
        return self._encode_one_hot(self._index.find_spelling(field) or field)

    def _encode_one_hot(self, spelling: str) -> Features:
        return {name_category(self.name, spelling, none_is_missing=self.parser_version < 2): 1.0}


class TypedEncoder(CategoryEncoder):
    """A column of booleans, numbers or dates. Any other field is a known category, or else counts as missing."""

    def is_missing(self, field: str) -> bool:
        if field in PLACEHOLDERS and not (field == "None" and self.parser_version == 1):
            return field not in self._index.exact
        return super().is_missing(field)

    def is_unseen(self, field: str) -> bool:
        return self._parse_boolean(field) is None and super().is_unseen(field)

    def _parse_boolean(self, field: str) -> bool | None:
        return None

    def _encode_value(self, field: str, value_format: str | None) -> Features:
        if (boolean := self._parse_boolean(field)) is not None:
            value = self.boolean_spellings[boolean]
            return self._encode_one_hot(value) if isinstance(value, str) else {self.name: float(value)}
        spelling = self._index.find_spelling(field)
        return self._encode_one_hot(spelling) if spelling else {name_missing_indicator(self.name): 1.0}


class BooleanEncoder(TypedEncoder):
    column_type = "yes/no"

    def _parse_boolean(self, field: str) -> bool | None:
        key = normalize_category(field)
        return None if key in ("t", "f") and self.parser_version == 1 else BOOLEANS.get(key)


class NumericEncoder(TypedEncoder):
    """A column of numbers or dates, whose values depend on its format."""

    def _encode_value(self, field: str, value_format: str | None) -> Features:
        parsed = self.parse_field(field)
        if not parsed:
            if field.lstrip("+-").lower() in ("inf", "infinity"):
                raise self._build_error(field, "is not finite: leave the field empty")
            return super()._encode_value(field, value_format)
        value = self._select_value(field, parsed.values, value_format or self.value_format)
        features = {self.name: value}
        if parsed.inequality:
            features |= self._encode_one_hot(parsed.inequality)
        if self.date_parts:
            parts = extract_date_parts(value)
            features |= {f"{self.name}:{part}={parts[part]}": 1.0 for part in self.date_parts}
        return features

    def _select_value(self, field: str, values: dict[str, float], value_format: str | None) -> float:
        """Return the value in value_format. Without a format, all values must agree."""
        if value_format and value_format not in values:
            option = f"--{FORMAT_OPTIONS[self.column_type]} {value_format}"
            raise self._build_error(field, f"does not match {option}: use one format in the whole column")
        if not value_format and len(set(values.values())) > 1:
            hint = format_override_hint(self.column_type, values)
            raise self._build_error(field, f"is ambiguous, and no other field determines the format: {hint}")
        value = values[value_format or next(iter(values))]
        if abs(value) > MAX_MAGNITUDE:
            raise self._build_error(field, "exceeds the maximum magnitude of 1e100")
        return value

    def _build_error(self, field: str, problem: str) -> ValueError:
        return ValueError(f"{field!r:.60} in column {self.name!r} {problem}")


class NumberEncoder(NumericEncoder):
    column_type = "number"

    def parse_field(self, field: str) -> ParsedValue | None:
        parsed = parse_number(field, self.parser_version)
        return parsed if parsed and (parsed.unit == self.unit or isinstance(field, NumberField)) else None

    def _parse_boolean(self, field: str) -> bool | None:
        return TRUE_FALSE.get(field.lower())


class DateEncoder(NumericEncoder):
    column_type = "date"

    def parse_field(self, field: str) -> ParsedValue | None:
        parsed = parse_date(field, self.parser_version)
        return parsed if parsed and parsed.unit == self.unit else None


_TYPES = NumberEncoder, DateEncoder, BooleanEncoder, CategoryEncoder, TextEncoder, TagsEncoder
ENCODERS = {encoder.column_type: encoder for encoder in (*_TYPES, GroupColumn, IgnoredColumn)}


def merge_features(features_by_column: Iterable[Features]) -> Features:
    return {feature: value for features in features_by_column for feature, value in features.items()}


def format_type_hint(name: str, *column_types: str) -> str:
    """Return the options that give a column one of column_types, quoted for a shell."""
    quote = "" if name.replace("_", "").isalnum() else '"'
    options = " or ".join(f"--as {quote}{name}={column_type}{quote}" for column_type in column_types)
    return f"pass {options} (in Python, kinds={{{name!r}: {column_types[0]!r}}})"
