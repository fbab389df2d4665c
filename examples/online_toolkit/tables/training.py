"""Training a TableModel: select a learner, evaluate it on a holdout set, and refit it on every row."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from ..classifier import Classifier
from ..model_selection.racing import create_epoch_callback, run_search
from .encoders import Example, format_type_hint
from .evaluation import Evaluation
from .feature_selection import MIN_ROWS_FOR_ALL_DATE_PARTS, select_date_parts
from .formats import FormatOverrides, build_overrides
from .holdout import HoldoutSplit
from .model import ProgressCallback, TableModel, truncate_long_texts
from .permutation_importance import compute_permutation_importance
from .report import format_columns, format_evaluation, format_split, format_unlabeled
from .row_encoder import RowEncoder
from .schema_inference import Schema, infer_schema, reject_target_leakage
from .table import Record, RecordTable, Table
from .type_inference import ID_NAME


def fit_table(
    records: Iterable[Record], label: str, *, kinds: Mapping[str, str] | None = None, balance: bool = False,
    decimal: str | None = None, dates: str | None = None, on_progress: ProgressCallback | None = None,
) -> TableModel:  # fmt: skip
    """Return a model that predicts the column named label from the others, as classify-csv trains it.

    records are {column: value} mappings, such as csv.DictReader's, or a DataFrame. kinds is {column: column type}, like
    --as. balance, decimal and dates are the command's options. Print the model's report to check the inferred types.

    >>> rows = [{"price": f"${n * 7 % 50}.99", "sold": "yes" if n * 7 % 50 < 25 else "no"} for n in range(50)]
    >>> fit_table(rows, "sold").predict_one({"price": "$5.50"})
    'yes'
    """
    table, overrides = RecordTable(records), build_overrides(decimal, dates)
    return train_model(table, str(label), kinds or {}, overrides, balance, on_progress or (lambda fraction: None))


def train_model(
    table: Table, label_name: str, column_types: Mapping[str, str], overrides: FormatOverrides, balance: bool,
    on_progress: ProgressCallback,
) -> TableModel:  # fmt: skip
    """For on_progress, model selection counts as 60% of the work, and each of the two fits as 20%."""
    schema = infer_schema(table, label_name, column_types, overrides)
    encoder = RowEncoder(table, schema.columns)
    ys = [schema.label_encoder.encode_label(row.fields[schema.label_index]) for row in schema.rows]
    examples = list(zip(map(encoder.encode_row, schema.rows), ys))
    reject_target_leakage(schema.inferred_columns, examples)
    split = HoldoutSplit(encoder, schema.rows, examples)

    date_columns = [column for column in schema.columns if column.date_parts]
    if date_columns and len(training_examples := split.select_training(examples)) < MIN_ROWS_FOR_ALL_DATE_PARTS:
        for column in date_columns:
            column.date_parts = select_date_parts(column, training_examples)
        examples = list(zip(map(encoder.encode_row, schema.rows), ys))

    class_weight = "balanced" if balance else None
    best, *_ = run_search(
        split.select_training(examples),
        class_weight=class_weight,
        groups=split.select_training(split.groups),
        on_progress=lambda fraction: on_progress(0.6 * fraction),
    )
    truncated = truncate_long_texts(best.model, encoder, schema.rows, examples)
    on_epoch = create_epoch_callback(best.epochs, lambda fraction: on_progress(0.6 + 0.2 * fraction))
    classifier = best.fit(split.select_training(truncated), class_weight=class_weight, on_epoch=on_epoch)
    report = "\n".join(iter_report_lines(classifier, schema, encoder, split, examples, balance))
    del classifier  # so that only one model is in memory

    on_epoch = create_epoch_callback(best.epochs, lambda fraction: on_progress(0.8 + 0.2 * fraction))
    classifier = best.fit(truncated, class_weight=class_weight, on_epoch=on_epoch)
    model = TableModel(classifier, schema.label_encoder, schema.columns)
    model.class_counts = Counter(ys) if balance else None
    model.row_hashes.add_examples(examples)
    model.report = report
    return model


def iter_report_lines(
    classifier: Classifier, schema: Schema, encoder: RowEncoder, split: HoldoutSplit, examples: list[Example],
    balance: bool,
) -> Iterator[str]:  # fmt: skip
    """Evaluate classifier on the holdout set, and yield the training report."""
    holdout = split.select_holdout(examples)
    encoded_rows = [(encoder.encode_columns(row), y) for row, (_, y) in zip(split.select_holdout(schema.rows), holdout)]
    evaluation = Evaluation(classifier, holdout, split.select_holdout(split.groups))
    yield f"Trained {classifier} on {len(examples) - len(holdout):,} rows."
    yield f"Evaluated it on a holdout set of {len(holdout):,} rows, and then refitted it on all {len(examples):,}."
    yield from format_unlabeled(schema.unlabeled_count)
    yield from format_split(split)
    yield ""
    yield from format_columns(schema.columns, compute_permutation_importance(classifier, encoded_rows))
    yield ""
    yield from format_evaluation(evaluation, schema.label_encoder)
    if not balance and evaluation.has_missed_minority_class():
        yield "A minority class has a recall below 50%. To raise it, pass --balance (in Python, balance=True)."
    for column in schema.inferred_columns:
        if not encoder.group_name and column.column_type == "category" and ID_NAME.search(column.name):
            hint = format_type_hint(column.name, "group")
            yield f"{column.name!r} is named like an id, and repeats. These metrics are too high for new ids: {hint}."
