"""Detecting a column's format: its decimal separator, or its order of day, month and year."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from .parsing import DATE_FORMATS, NUMBER_FORMATS, ParsedValue

FORMAT_OPTIONS = {"number": "decimal", "date": "dates"}  # by column type: the option that overrides its format
FORMATS = {"number": tuple(NUMBER_FORMATS), "date": DATE_FORMATS}
DOLLARS_OR_POUNDS = re.compile(r"(?<!R)[$£] ?\d+,\d{3}")  # their comma separates thousands, except in Brazil's R$

type FormatOverrides = dict[str, str | None]  # by column type


def build_overrides(decimal: str | None, dates: str | None) -> FormatOverrides:
    overrides = {"number": decimal, "date": dates}
    for column_type, override in overrides.items():
        if override not in (None, *FORMATS[column_type]):
            choices = " or ".join(FORMATS[column_type])
            raise ValueError(f"{FORMAT_OPTIONS[column_type]} must be {choices}, got {override!r:.60}")
    return overrides


def format_override_hint(column_type: str, formats: Iterable[str]) -> str:
    option = FORMAT_OPTIONS[column_type]
    return f"pass --{option} {' or '.join(formats)} (in Python, set {option} to that value)"


class FormatCounts:
    """Counts how many of a column's numbers or dates are valid in each format, in constant memory."""

    def __init__(self) -> None:
        self.field_count = 0
        self.valid_counts: dict[str, int] = defaultdict(int)  # faster to create than a Counter
        self.all_have_point = True
        self.has_dollars_or_pounds = False

    def add(self, field: str, parsed: ParsedValue) -> None:
        self.field_count += 1
        for value_format in parsed.values:
            self.valid_counts[value_format] += 1
        self.all_have_point &= "." in field
        self.has_dollars_or_pounds |= "," in field and bool(DOLLARS_OR_POUNDS.search(field))

    def get_consistent_formats(self) -> list[str]:
        """Return the formats in which every field is valid."""
        return [value_format for value_format, count in self.valid_counts.items() if count == self.field_count]

    def get_best_formats(self) -> list[str]:
        """Return the formats in which the most fields are valid."""
        max_count = max(self.valid_counts.values())
        return [value_format for value_format, count in self.valid_counts.items() if count == max_count]

    def get_default_format(self, column_type: str, delimiter: str | None) -> str | None:
        """Return the format of numbers that are ambiguous in principle but almost never in practice."""
        are_decimals = self.all_have_point and delimiter == ","  # 1.250 and 2.375
        return "point" if column_type == "number" and (are_decimals or self.has_dollars_or_pounds) else None


def get_unique_format(formats: Collection[str]) -> str | None:
    return next(iter(formats)) if len(formats) == 1 else None
