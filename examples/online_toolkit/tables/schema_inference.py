"""Inferring a table's classes and column types, and rejecting a table that cannot be learned."""

from collections.abc import Collection, Mapping
from itertools import groupby
from typing import NamedTuple

from .encoders import ENCODERS, ColumnEncoder, Example, IdColumn, NumericEncoder, format_type_hint
from .formats import FormatOverrides
from .holdout import is_monotonic
from .label_encoder import LabelEncoder, fit_label_encoder, is_missing_label
from .parsing import parse_date, parse_number
from .table import Row, Table, get_column
from .type_inference import fit_column_encoder
from .writer import find_prediction_columns


class Schema(NamedTuple):
    label_index: int
    label_encoder: LabelEncoder
    columns: list[ColumnEncoder]  # all but the label's
    inferred_columns: list[ColumnEncoder]  # those whose type was not declared
    rows: list[Row]  # those that have a label
    unlabeled_count: int


def infer_schema(table: Table, label_name: str, column_types: Mapping[str, str], overrides: FormatOverrides) -> Schema:
    [label_index] = table.require_columns([label_name])
    all_rows = list(table)
    if not all_rows:
        raise ValueError("the table has no rows below its header")
    declared = resolve_declared_types(table, column_types, label_index)
    rows = [row for row in all_rows if not is_missing_label(row.fields[label_index], label_index in declared)]
    validate_header(table, rows, label_index)
    label_encoder = fit_label_encoder(table.names[label_index], get_column(rows, label_index), label_index in declared)
    columns = {
        index: fit_column_encoder(
            name, get_column(rows, index), declared.get(index), table.delimiter, overrides, len(all_rows)
        )
        for index, name in enumerate(table.names)
        if index != label_index
    }
    require_feature_column(columns.values())
    inferred = [column for index, column in columns.items() if index not in declared]
    return Schema(label_index, label_encoder, list(columns.values()), inferred, rows, len(all_rows) - len(rows))


def resolve_declared_types(table: Table, column_types: Mapping[str, str], label_index: int) -> dict[int, str]:
    """Return the types that are not to be inferred, by column index."""
    for name, column_type in column_types.items():
        if column_type not in list(ENCODERS):
            raise ValueError(f"kinds[{name!r}] must be one of {', '.join(ENCODERS)}, got {column_type!r:.60}")
    declared = dict(zip(table.require_columns(list(map(str, column_types))), column_types.values()))
    if (label_type := declared.get(label_index, "category")) != "category":
        raise ValueError(f"the label column {table.names[label_index]!r} must have type category, got {label_type}")
    if len(groups := [table.names[index] for index in declared if declared[index] == "group"]) > 1:
        raise ValueError(f"only one column can have type group, got {groups}: keep the one with the largest groups")
    leaking = {index: "ignore" for index in find_prediction_columns(table.names) if index != label_index}
    return leaking | declared


def validate_header(table: Table, rows: list[Row], label_index: int) -> None:
    """Reject a file whose column names could all be data. The label's alone may be, as spam is among spam and ham."""
    could_be_data = (
        parse_number(name) or parse_date(name) or name in get_column(rows, index)
        for index, name in enumerate(table.names)
    )
    if table.delimiter and table.names[label_index] in get_column(rows, label_index) and all(could_be_data):
        raise ValueError(f"the first row, {table.names!r:.80}, looks like data: add a header that names the columns")


def require_feature_column(columns: Collection[ColumnEncoder]) -> None:
    if not any(column.has_features for column in columns):
        reasons = "".join(f"; {column.name!r} is {column.description or 'ignored'}" for column in columns)
        id_names = [column.name for column in columns if isinstance(column, IdColumn)]
        hint = f". To learn from an id, {format_type_hint(id_names[0], 'category')}" if id_names else ""
        raise ValueError(f"there is no column to learn from{reasons:.200}{hint}")


def reject_target_leakage(columns: list[ColumnEncoder], examples: list[Example]) -> None:
    """In a table that is sorted by label, a row id leaks the target, and is indistinguishable from a year or a dose."""
    ys = [y for _, y in examples]
    is_sorted_by_label = sum(1 for _ in groupby(ys)) == len(set(ys))
    if not is_sorted_by_label or len(ys) <= 5:
        return
    for column in columns:
        values = [x[column.name] for x, _ in examples if column.name in x] if isinstance(column, NumericEncoder) else []
        if len(set(values)) == len(ys) and all(map(float.is_integer, values)) and is_monotonic(values):
            hint = format_type_hint(column.name, "ignore", column.column_type)
            raise ValueError(
                f"the rows are sorted both by label and by column {column.name!r}, whose values are unique. "
                f"It may be an id that leaks the target, or a measurement: {hint}"
            )
