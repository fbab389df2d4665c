"""Formatting the reports of training and updating."""

import textwrap
from typing import Any

from ..metrics import ConfusionMatrix
from .encoders import ColumnEncoder
from .evaluation import Evaluation
from .holdout import HoldoutSplit
from .label_encoder import LabelEncoder
from .permutation_importance import MAX_COLUMNS
from .row_encoder import ColumnProfile

MAX_LISTED_CLASSES = 10  # so that the report fits on one screen
LINE_WIDTH = 120


def format_unlabeled(row_count: int) -> list[str]:
    return [f"Rows dropped for a missing label: {row_count:,}."] if row_count else []


def format_unseen(profiles: list[ColumnProfile], new_classes: list[str]) -> list[str]:
    changed = [profile for profile in profiles if profile.unseen_count]
    lines = [f"In column {profile.column.name!r}, {profile.describe_unseen()}." for profile in changed]
    return [*lines, f"New classes: {', '.join(map(repr, new_classes)):.200}."] if new_classes else lines


def format_split(split: HoldoutSplit) -> list[str]:
    lines = []
    if split.date_name:
        lines.append(f"The table is sorted by {split.date_name!r}, so its latest rows are the holdout set.")
    if split.group_count < len(split.groups):
        lines.append(f"{split.group_noun} stayed on one side of the split: there are {split.group_count:,} groups.")
    return lines


def format_columns(columns: list[ColumnEncoder], importances: dict[int, float]) -> list[str]:
    """List every column. The keys of importances are indices among the columns that have features."""
    encoded = [column for column in columns if column.has_features]
    ignored = [column for column in columns if not column.has_features]
    table = [("Column", "Type", "Permutation importance (log loss)")]
    for index in sorted(importances, key=importances.__getitem__, reverse=True):
        importance = round(importances[index], 4) + 0.0  # never -0.0
        table.append((encoded[index].name, _describe_column(encoded[index]), f"{importance:7.4f}"))
    max_ignored = max(MAX_COLUMNS - len(importances), 3)
    table += [(column.name, _describe_column(column), "") for column in ignored[:max_ignored]]
    unmeasured = [column for index, column in enumerate(encoded) if index not in importances]
    names_by_type: dict[str, list[str]] = {}
    for column in unmeasured + ignored[max_ignored:]:
        names_by_type.setdefault(column.column_type, []).append(column.name)
    lines = _format_table(table)
    for column_type, names in names_by_type.items():
        lines += textwrap.wrap(f"{len(names)} more of type {column_type}: {', '.join(names)}", LINE_WIDTH)
    return lines


def format_evaluation(evaluation: Evaluation, labels: LabelEncoder) -> list[str]:
    matrix = evaluation.matrix
    low, high = evaluation.compute_accuracy_interval()
    majority_class, majority_count = matrix.get_majority_class()
    accuracy = (
        f"{format_accuracy(matrix)}; 95% confidence interval {low:.0%} to {high:.0%}. "
        f"Majority-class baseline ({labels.spelling_by_class[majority_class]!r}): "
        f"{majority_count / matrix.row_count:.1%}."
    )
    losses = f"Log loss: {evaluation.log_loss:.4f}; class-prior baseline: {evaluation.prior_log_loss:.4f}."
    if len(matrix.support) > 1:
        averaging = " (macro average)" if len(matrix.support) > 2 else ""
        losses = f"AUC: {evaluation.compute_macro_auc():.3f}{averaging}; random baseline: 0.5. {losses}"
    return [accuracy, losses, *_format_classes(matrix, labels)]


def format_accuracy(matrix: ConfusionMatrix) -> str:
    return f"Accuracy: {matrix.correct_count}/{matrix.row_count} = {matrix.accuracy:.1%}"


def _format_classes(matrix: ConfusionMatrix, labels: LabelEncoder) -> list[str]:
    table = [("Class", "Support", "Precision", "Recall", "Baseline precision")]
    for y in sorted(matrix.support, key=matrix.compute_recall)[:MAX_LISTED_CLASSES]:
        precision = f"{matrix.compute_precision(y):.1%}" if matrix.predicted_counts[y] else "never predicted"
        recall, prevalence = f"{matrix.compute_recall(y):.1%}", f"{matrix.support[y] / matrix.row_count:.1%}"
        table.append((labels.spelling_by_class[y], str(matrix.support[y]), precision, recall, prevalence))
    lines = _format_table(table)
    if len(matrix.support) > MAX_LISTED_CLASSES:
        lines.append(f"The other {len(matrix.support) - MAX_LISTED_CLASSES} classes have a higher recall.")
    if absent := [labels.spelling_by_class[y] for y in labels.classes if y not in matrix.support]:
        lines.append(f"Classes with no evaluated row: {', '.join(map(repr, absent)):.80}")
    return lines


def _describe_column(column: ColumnEncoder) -> str:
    value_format = {"point": None, "comma": "decimal comma"}.get(column.value_format or "", column.value_format)
    parts = f"with {', '.join(column.date_parts)}" if column.date_parts else ""
    details = ", ".join(filter(None, [value_format, column.unit and f"in {column.unit}", parts, column.description]))
    return f"{column.column_type} ({details})" if details else column.column_type


def _format_table(table: list[Any]) -> list[str]:
    rows = [[text[:45] if text.isprintable() else repr(text)[:45] for text in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in rows]
