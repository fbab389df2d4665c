"""Splitting off a holdout set, so that a model's metrics are valid for rows that it has not learned."""

import random
from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import compress, count
from typing import Any

from .encoders import ColumnEncoder, DateEncoder, Example
from .fields import normalize_category
from .parsing import TIME_OF_DAY
from .row_encoder import RowEncoder
from .table import Row, get_column

HOLDOUT_FRACTION = 1 / 5
MAX_HOLDOUT_ROWS = 5000  # more would barely narrow the confidence interval
MAX_DISCRETE_VALUES = 10  # a number or text column with more distinct values does not repeat by chance
MAX_DISCRETE_ROWS = 20  # a table with at most this many distinct rows is discrete


class HoldoutSplit:
    """Assigns each row to the training set or the holdout set. The rows of a group stay together."""

    def __init__(self, encoder: RowEncoder, rows: list[Row], examples: list[Example]) -> None:
        self.groups = assign_groups(encoder, rows, examples)
        self.group_count = len(set(self.groups))
        self.group_noun = f"Rows of one {encoder.group_name!r}" if encoder.group_name else "Equal rows"
        self.date_name, latest_first = find_time_order(encoder.columns, examples)
        holdout_groups = select_holdout_groups([y for _, y in examples], self.groups, latest_first)
        if not holdout_groups or self.group_count - len(holdout_groups) < 2:
            grouped = f"{self.group_noun} count as one, which leaves {self.group_count}"
            cause = grouped if self.group_count < len(rows) else f"It has {len(rows)}"
            raise ValueError(f"the table has too few rows for a holdout set. {cause}")
        self._is_holdout = [group in holdout_groups for group in self.groups]

    def select_holdout[T](self, items: Iterable[T]) -> list[T]:
        return list(compress(items, self._is_holdout))

    def select_training[T](self, items: Iterable[T]) -> list[T]:
        return [item for item, is_holdout in zip(items, self._is_holdout) if not is_holdout]


def assign_groups(encoder: RowEncoder, rows: list[Row], examples: list[Example]) -> list[int]:
    """Return each row's group id: by its field in the group column if it has one, and otherwise by its features."""
    keys: Iterable[Hashable] = (frozenset(x.items()) for x, _ in examples)
    if has_few_combinations(encoder, rows, len(rows)):
        keys = count()
    if encoder.group_name and (group_index := encoder.table.find_column(encoder.group_name)) is not None:
        keys = (normalize_category(row.fields[group_index]) or key for row, key in zip(rows, keys))
    group_ids: dict[Hashable, int] = {}
    return [group_ids.setdefault(key, len(group_ids)) for key, _ in zip(keys, rows)]


def has_few_combinations(encoder: RowEncoder, rows: list[Row], sample_size: int) -> bool:
    """Return whether the columns allow so few distinct rows that a sample of sample_size has to repeat them."""
    combination_count = 1
    for column, index in zip(encoder.columns, encoder.column_indices):
        value_count = len(set(get_column(rows, index)))
        if value_count > MAX_DISCRETE_VALUES and column.column_type != "category":
            return False
        combination_count *= value_count
    distinct_rows = {tuple(row.fields[index] for index in encoder.column_indices) for row in rows}
    return combination_count <= sample_size or len(distinct_rows) <= MAX_DISCRETE_ROWS  # columns may be correlated


def find_time_order(columns: list[ColumnEncoder], examples: list[Example]) -> tuple[str | None, list[int] | None]:
    """Return the name of the first date column by which the rows are sorted, and the row indices, latest first."""
    for column in columns:
        if isinstance(column, DateEncoder) and column.unit != TIME_OF_DAY:
            days = [x[column.name] for x, _ in examples if column.name in x]
            if len(days) > len(examples) / 2 and days[0] != days[-1] and is_monotonic(days):
                return column.name, sorted(range(len(examples)), reverse=days[0] < days[-1])
    return None, None


def is_monotonic(values: list[float]) -> bool:
    return values == sorted(values, reverse=values[0] > values[-1])


def select_holdout_groups(ys: list[Any], groups: list[int], latest_first: list[int] | None) -> set[int]:
    """Return the groups that start last or, without a time order, a stratified random sample.

    Every class keeps a training row, and at least half of all rows are training rows.
    """
    class_counts_by_group: dict[int, Counter[Any]] = {}
    for index in reversed(latest_first or range(len(ys))):
        class_counts_by_group.setdefault(groups[index], Counter())[ys[index]] += 1
    order = list(reversed(class_counts_by_group))
    if not latest_first:
        random.Random(0).shuffle(order)
    totals = Counter(ys)
    fraction = min(HOLDOUT_FRACTION, MAX_HOLDOUT_ROWS / len(ys))
    holdout_groups = set()
    holdout_counts: Counter[Any] = Counter()
    holdout_size = 0
    for group in order:
        counts = class_counts_by_group[group]
        if latest_first:
            is_needed = holdout_size < round(fraction * len(ys))
        else:
            is_needed = all(holdout_counts[y] < max(1, round(fraction * totals[y])) for y in counts)
        keeps_classes = all(holdout_counts[y] + counts[y] < totals[y] for y in counts)
        if is_needed and keeps_classes and holdout_size + counts.total() <= len(ys) / 2:
            holdout_groups.add(group)
            holdout_counts.update(counts)
            holdout_size += counts.total()
    return holdout_groups
