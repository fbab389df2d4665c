"""Streaming a CSV table to the output, with a model's predictions appended to each row."""

import csv
import io
import re
from collections.abc import Iterator
from typing import IO

from online_linear import Command

from ..metrics import ConfusionMatrix
from .encoders import TypedEncoder
from .model import TableModel
from .parsing import parse_number
from .readers import BOM, CsvTable
from .report import format_accuracy
from .row_encoder import ColumnProfile

PREDICTION_NAMES = ["prediction", "probability"]
POSITIVE_CLASS_PREFIX = "probability_of_"  # of the third column, which a binary model adds
PREDICTION_NAME = re.compile(rf"(prediction|probability|{POSITIVE_CLASS_PREFIX}.*?)(\.\d+)?", re.DOTALL)
PREDICTIONS_SIGNATURE = rb"(?s: .* ) prediction . probability ( \r?\n | . \"? probability_of_ )"


def find_prediction_columns(names: list[str]) -> list[int]:
    """Return the indices of the columns that write_predictions added to a table."""
    has_predictions = any(names[index : index + 2] == PREDICTION_NAMES for index in range(len(names)))
    return [index for index, name in enumerate(names) if has_predictions and PREDICTION_NAME.fullmatch(name)]


def write_predictions(model: TableModel, table: CsvTable, output: IO[str]) -> list[str]:
    """Write the table to output, which must not translate newlines, and return the lines for standard error."""
    encoder = model.create_row_encoder(table)
    labels = model.label_encoder
    positive_classes = [labels.get_positive_class()] if len(labels.classes) == 2 else []
    spellings = {y: escape_formula(spelling) for y, spelling in labels.spelling_by_class.items()}
    decimal_separator = "," if "comma" in encoder.formats else "."
    label_index = table.find_column(labels.name)
    if label_index in encoder.column_indices:  # a feature column whose name differs from the label's only in case
        label_index = None
    matrix = ConfusionMatrix()
    names = [*PREDICTION_NAMES, *(POSITIVE_CLASS_PREFIX + labels.spelling_by_class[y] for y in positive_classes)]
    output.write(BOM * table.has_bom + append_fields(table.header.text, names, table.delimiter))
    for row_count, row in enumerate(table):
        if row_count % 1000 == 0:
            Command.show_progress(f"predicting: {row_count:,} rows")
        x = encoder.encode_row(row)
        y_pred = model.classifier.predict_one(x)
        probabilities = model.classifier.predict_proba_one(x)
        numbers = [f"{probabilities[y_pred]:.4f}", *(f"{probabilities[y]:.6f}" for y in positive_classes)]
        fields = [spellings[y_pred], *(number.replace(".", decimal_separator) for number in numbers)]
        output.write(append_fields(row.text, fields, table.delimiter))
        if label_index is not None and not labels.is_missing(row.fields[label_index]):
            matrix.update(labels.encode_label(row.fields[label_index]), y_pred)
    lines = [f"note: {note}" for profile in encoder.profiles for note in iter_column_notes(profile)]
    if unseen_count := matrix.support[None]:
        lines.append(f"note: {unseen_count:,} rows have a label that was not in training, and count as errors")
    return [*lines, format_accuracy(matrix)] if matrix.row_count else lines


def iter_column_notes(profile: ColumnProfile) -> Iterator[str]:
    if profile.unseen_count:
        effect = "count as missing" if isinstance(profile.column, TypedEncoder) else "are ignored"
        yield f"in column {profile.column.name!r}, {profile.describe_unseen()}; they {effect}"
    if profile.missing_count > 10 and not profile.present_count:
        yield f"column {profile.column.name!r} has only missing values"


def escape_formula(spelling: str) -> str:
    """Prefix ' to a label that a spreadsheet would evaluate as a formula."""
    parsed = parse_number(spelling)
    is_number = parsed and not parsed.unit
    return f"'{spelling}" if len(spelling) > 1 and spelling[0] in "=+-@" and not is_number else spelling


def append_fields(text: str, fields: list[str], delimiter: str) -> str:
    """Return a row's unchanged source text, followed by fields and a newline."""
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator="\r\n").writerow(fields)  # so that it quotes CR and LF
    return f"{text}{delimiter}{buffer.getvalue()[:-2]}\n"
