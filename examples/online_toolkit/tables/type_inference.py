"""Inferring one column's type from its fields, and fitting its encoder."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache

from .encoders import (
    ENCODERS,
    BooleanEncoder,
    CategoryEncoder,
    ColumnEncoder,
    IdColumn,
    IgnoredColumn,
    format_type_hint,
)
from .fields import (
    PLACEHOLDERS,
    T_F,
    TRUE_FALSE,
    YES_NO,
    DurationField,
    is_missing_value,
    select_spellings,
    strip_zero_fraction,
)
from .formats import FormatCounts, FormatOverrides, get_unique_format
from .parsing import TIME_OF_DAY, ParsedValue, parse_date, parse_number
from .tokenizer import IDEOGRAPHS, TAG, TAG_DELIMITERS, UNSEGMENTED

ID_NAME = re.compile(r"(^|[\W_])(?i:id|no|nr|key)\.?$|[a-z]I[dD]$")
TAG_DELIMITER = re.compile(rf"(?!,\d{{3}}\b)[{TAG_DELIMITERS}]")  # excludes the commas in "10,000 to 19,999"
MIXED_SEPARATORS = re.compile(r"\d+([-/.])\d+(?!\1)[-/.]")  # the rating 3.4/10 is not a date
UNITS = {"", "%", "k", "mg", "g", "kg", "t", "oz", "lb", "lbs", "mm", "cm", "m", "km", "in", "ft", "mi", "ml", "l"}
UNITS |= {"ms", "s", "sec", "min", "h", "days", "weeks", "months", "years", "kb", "mb", "gb", "tb", "°c", "°f"}


def fit_column_encoder(
    name: str, fields: list[str], column_type: str | None, delimiter: str | None, overrides: FormatOverrides,
    row_count: int,
) -> ColumnEncoder:  # fmt: skip
    """Return a column's encoder. If column_type is None, it is inferred. row_count includes unlabeled rows."""
    only_empty = column_type == "category"
    counts = Counter(field for field in fields if not is_missing_value(field, only_empty))
    has_missing = counts.total() < len(fields)
    value_counts = Counter({field: count for field, count in counts.items() if field not in PLACEHOLDERS})
    parse_column = cache(lambda numeric_type: ParsedColumn(name, numeric_type, value_counts))
    if column_type is None:
        if len(counts) + has_missing < 2:
            return IgnoredColumn(name, "constant" if counts else "empty")
        column_type = infer_column_type(name, value_counts, parse_column, row_count)
    extra_categories = ["None"] if has_missing and "None" in counts else []  # missing values have another spelling
    match column_type:
        case "id":
            return IdColumn(name, f"an id, such as {next(iter(counts))!r:.20}")
        case "yes/no":
            return fit_boolean_encoder(name, value_counts, extra_categories)
        case "number" | "date":
            return parse_column(column_type).fit_encoder(delimiter, overrides[column_type], extra_categories)
        case "category":
            categories = list(map(strip_zero_fraction, select_spellings(counts).values()))
            description = f"{len(categories):,} values"
            return CategoryEncoder(name, description, categories=categories, only_empty_is_missing=only_empty)
    return ENCODERS[column_type](name)


def infer_column_type(
    name: str, counts: Counter[str], parse_column: Callable[[str], ParsedColumn], row_count: int
) -> str:
    """Return the first column type that matches the non-missing fields in counts, or "id"."""
    if not counts:
        return "category"
    if name == "Unnamed: 0":
        return "id"
    if any(all(field.lower() in booleans for field in counts) for booleans in (YES_NO, T_F)):
        return "yes/no"
    is_nearly_unique = len(counts) > max(0.95 * counts.total(), 5)
    numbers = parse_column("number")
    if numbers.is_dominant():  # checked before dates: 20240131 is a number, as in pandas
        if not numbers.is_code():
            return "id" if is_nearly_unique and numbers.is_row_index(row_count) else "number"
    elif parse_column("date").is_dominant():
        return "date"
    else:
        numbers.validate_units()
        if is_tag_list(counts):
            return "tags"
        if is_free_text(counts):
            return "text"
    return "id" if is_nearly_unique else "category"


class ParsedColumn:
    """A column's distinct fields, split into the numbers or dates in its most frequent unit, and the unparsed rest."""

    def __init__(self, name: str, column_type: str, counts: Counter[str]) -> None:
        self.name = name
        self.column_type = column_type
        self.by_unit: dict[str, dict[str, ParsedValue]] = {}
        for field in counts:
            if column_type == "date" and MIXED_SEPARATORS.match(field):
                continue
            if parsed := parse_number(field) if column_type == "number" else parse_date(field):
                self.by_unit.setdefault(parsed.unit, {})[field] = parsed
        self.unit = max(self.by_unit, key=lambda unit: len(self.by_unit[unit]), default="")
        self.parsed = self.by_unit.get(self.unit, {})
        self.unparsed = [str(field) for field in counts if field not in self.parsed]
        self.parsed_fraction = sum(counts[field] for field in self.parsed) / max(counts.total(), 1)

    def is_dominant(self) -> bool:
        """Return whether the unparsed fields are only a few exceptions, such as unknown or 3+."""
        if all(parsed.inequality for parsed in self.parsed.values()):  # <18 and >65 beside 18-65 are ranges
            return False
        has_few_unparsed = len(self.unparsed) <= max(3, len(self.parsed) / 10) or self.parsed_fraction >= 0.9
        if self.unit:  # 1A, 2A, 3A and 1B are codes
            return has_few_unparsed and len(self.parsed) > 5 * len(self.unparsed)
        return has_few_unparsed and (len(self.parsed) > len(self.unparsed) or self.parsed_fraction >= 1 / 5)

    def is_code(self) -> bool:
        """Integers are codes if the column is named like an id, or if they are zero-padded. A single 05 is a typo."""
        padded = "".join(field for field in self.parsed if re.fullmatch(r"0\d+", field))
        return (len(padded) > 2 or bool(ID_NAME.search(self.name))) and self.is_integer()

    def is_integer(self) -> bool:
        digits = (strip_zero_fraction(field).removeprefix("-") for field in self.parsed)
        return all(map(str.isdecimal, digits)) and not any(isinstance(field, DurationField) for field in self.parsed)

    def is_row_index(self, row_count: int) -> bool:
        return self.is_integer() and all(0 <= value <= row_count for value in self._iter_values())

    def validate_units(self) -> None:
        """Reject mixed units, such as 12% and 0.12, or 5 kg and 300 g: each field would become a category."""
        number_count = sum(map(len, self.by_unit.values()))
        is_numeric = number_count > max(40, 0.9 * (len(self.parsed) + len(self.unparsed)))
        if is_numeric and len(self.by_unit) > 1 and self.by_unit.keys() <= UNITS:
            examples = " and ".join(repr(next(iter(fields))) for fields in self.by_unit.values())
            raise ValueError(
                f"column {self.name!r} has numbers in different units, such as {examples:.80}: "
                f"convert them to one unit, or {format_type_hint(self.name, 'category')}"
            )

    def fit_encoder(self, delimiter: str | None, override: str | None, extra_categories: list[str]) -> ColumnEncoder:
        if not self.parsed:
            expected = "number such as 1,234.5 or 12%" if self.column_type == "number" else "date such as 2024-01-31"
            raise ValueError(f"column {self.name!r} has no {expected}, got {self.unparsed[:3]!r:.80}")
        format_counts = FormatCounts()
        for field, parsed in self.parsed.items():
            format_counts.add(field, parsed)
        detected = get_unique_format(format_counts.get_best_formats())
        value_format = override or detected or format_counts.get_default_format(self.column_type, delimiter)
        categories = self.unparsed + extra_categories
        examples = ", ".join(f"{category!r:.30}" for category in categories[:3]) + ", ..." * (len(categories) > 3)
        description = f"and {examples}" if categories else ""
        return ENCODERS[self.column_type](
            self.name, description, value_format, self.unit, categories=categories, date_parts=self._list_date_parts()
        )

    def _list_date_parts(self) -> list[str]:
        if self.column_type != "date":
            return []
        if self.unit == TIME_OF_DAY:
            return ["hour"]
        has_times = any(days % 1 for days in self._iter_values())
        return ["weekday", "month", "hour"] if has_times else ["weekday", "month"]

    def _iter_values(self) -> Iterator[float]:
        return (value for parsed in self.parsed.values() for value in parsed.values.values())


def fit_boolean_encoder(name: str, counts: Counter[str], extra_categories: list[str]) -> BooleanEncoder:
    """As in pandas, true and false are numeric, and yes and no are categories."""
    categories = [str(field) for field in counts if field.lower() not in YES_NO | T_F]
    encoder = BooleanEncoder(name, categories=categories + extra_categories)
    for field, _ in reversed(counts.most_common()):  # the most frequent spelling is assigned last
        if field.lower() in YES_NO:
            encoder.boolean_spellings[YES_NO[field.lower()]] = TRUE_FALSE.get(field.lower(), field)
    return encoder


def is_tag_list(counts: Counter[str]) -> bool:
    """Tag delimiters must outnumber half of the distinct fields, and a third of the token boundaries."""
    delimiter_count = sum(len(TAG_DELIMITER.findall(field)) for field in counts)
    boundary_count = sum(len(TAG.findall(field)) - 1 for field in counts)
    has_unsegmented_prose = any(re.search(f"[{IDEOGRAPHS}{UNSEGMENTED}]{{9}}", field) for field in counts)
    return delimiter_count > max(len(counts) / 2, boundary_count / 3) and not has_unsegmented_prose


def is_free_text(counts: Counter[str]) -> bool:
    """Free text has several tokens in a field, and too many distinct fields to be categorical."""
    unsegmented_count = sum(len(re.findall(f"[{IDEOGRAPHS}{UNSEGMENTED}]", field)) for field in counts)
    mean_length = (sum(len(field.split()) for field in counts) + unsegmented_count / 2) / len(counts)
    return mean_length >= 2 and len(counts) > counts.total() / 2 or mean_length >= 4 and len(counts) > 50
