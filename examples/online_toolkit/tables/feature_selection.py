"""Selecting a date's weekday, month and hour. In a small table, irrelevant ones cost two points of accuracy."""

from collections import Counter
from math import fsum, sqrt
from typing import Any

from .encoders import ColumnEncoder, Example
from .parsing import extract_date_parts

MIN_ROWS_FOR_ALL_DATE_PARTS = 2000  # a part may matter only in interaction with another column


def select_date_parts(column: ColumnEncoder, examples: list[Example]) -> list[str]:
    dated = [(extract_date_parts(x[column.name]), y) for x, y in examples if column.name in x]
    return [part for part in column.date_parts if not is_independent([(parts[part], y) for parts, y in dated])]


def is_independent(pairs: list[tuple[Any, Any]]) -> bool:
    """Return whether Pearson's chi-square is below its mean plus two standard deviations. False if undefined."""
    value_counts = Counter(value for value, _ in pairs)
    class_counts = Counter(y for _, y in pairs)
    if len(value_counts) < 2 or len(class_counts) < 2:
        return False
    total = fsum(count**2 / value_counts[value] / class_counts[y] for (value, y), count in Counter(pairs).items())
    chi_square = len(pairs) * (total - 1)
    degrees_of_freedom = (len(value_counts) - 1) * (len(class_counts) - 1)
    return chi_square < degrees_of_freedom + 2 * sqrt(2 * degrees_of_freedom)
