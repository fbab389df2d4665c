"""TableModel: a Classifier together with the encoders of its columns and its label."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from itertools import compress, islice
from threading import RLock
from typing import Any, NoReturn

from online_linear import (
    TINY,
    Key,
    Learner,
    Path,
    State,
    Values,
    iter_examples,
    setting,
    translate_load_errors,
    write_model,
)

from ..classifier import Classifier
from ..metrics import ConfusionMatrix
from ..migrations import TABLE_VERSION, migrate_table
from ..model_selection.racing import create_epoch_callback
from ..preprocessing.interactions import MAX_INTERACTING_FEATURES
from .encoders import ColumnEncoder, Example, Features, TextEncoder, merge_features
from .evaluation import Evaluation
from .fields import convert_to_field
from .formats import build_overrides
from .holdout import assign_groups, has_few_combinations
from .label_encoder import LabelEncoder
from .report import format_evaluation, format_unlabeled, format_unseen
from .row_encoder import RowEncoder
from .row_hashes import RowHashes
from .table import Record, RecordTable, Row, Table, get_column

MAX_PAIRED_TOKENS = 200  # in a training row; the interactions of a few longer texts would fill the model
UPDATE_EPOCHS = 3

type ProgressCallback = Callable[[float], None]  # receives the completed fraction of the work, from 0 to 1


class TableModel:
    """Predicts one column of a table from the others. fit_table and classify-csv create one, and load opens one.

    A record is {column: value}, with values as a CSV file or pandas has them. The records of one call are parsed as one
    table, so a method that takes a single record parses it as a table of one row. The model is thread-safe.

    classifier  takes the encoded features; its labels, weights and other attributes are also this model's
    columns     each column's encoder
    report      the report of training or of the last update; not saved
    decimal     set it to "point" or "comma" to override the decimal separator, like --decimal; not saved
    dates       set it to "day-first", "month-first" or "year-first" to override the date order, like --dates; not saved
    """

    def __init__(self, classifier: Classifier, label_encoder: LabelEncoder, columns: list[ColumnEncoder]) -> None:
        self.classifier = classifier
        self.label_encoder = label_encoder
        self.columns = columns
        self.class_counts: Counter[Any] | None = None  # the rows learned, if class weights are balanced
        self.row_hashes = RowHashes()
        self.report = ""
        self.decimal: str | None = None
        self.dates: str | None = None
        self._lock = RLock()

    def get_required_names(self) -> list[str]:
        """Return the names of the columns that a record must have."""
        return [column.name for column in self.columns if column.has_features]

    def create_row_encoder(self, table: Table) -> RowEncoder:
        encoder = RowEncoder(table, self.columns)
        encoder.profile_columns(build_overrides(self.decimal, self.dates))
        return encoder

    # ---- Prediction ----

    def predict_one(self, record: Record) -> Key | None:
        """Return the label for a record."""
        return self.predict_many([record])[0]

    def predict_proba_one(self, record: Record) -> Values:
        """Return {label: probability} for a record."""
        return self.predict_proba_many([record])[0]

    def scores_one(self, record: Record) -> Values:
        """Return {label: score} for a record."""
        [x] = self._encode_records([record])
        return self.classifier.scores_one(x)

    def predict_many(self, records: Iterable[Record]) -> list[Key | None]:
        """Return the label for each record, or for each row of a DataFrame."""
        return list(map(self.classifier.predict_one, self._encode_records(records)))

    def predict_proba_many(self, records: Iterable[Record]) -> list[Values]:
        """Return {label: probability} for each record, or for each row of a DataFrame."""
        return list(map(self.classifier.predict_proba_one, self._encode_records(records)))

    def accuracy(self, examples: Iterable[tuple[Record, Any]]) -> float:
        """Return the fraction of the (record, label) examples that are predicted correctly."""
        records, label_fields = self._split_examples(examples)
        if not records:
            raise ValueError("there are no examples; an iterator can be read only once")
        y_true = map(self.label_encoder.encode_label, label_fields)
        return ConfusionMatrix(zip(y_true, self.predict_many(records))).accuracy

    def explain_one(self, record: Record, label: Key | None = None) -> Values:
        """Return {column: its contribution to the score of label}, by default the predicted label.

        The key None has the intercept, and the values sum to the score.
        """
        encoder = self.create_row_encoder(RecordTable([record]))
        [encoded] = map(encoder.encode_columns, encoder.table)
        names = {feature: column.name for column, features in zip(encoder.columns, encoded) for feature in features}
        contributions: Values = {column.name: 0.0 for column in encoder.columns}
        for feature, contribution in self.classifier.explain_one(merge_features(encoded), label).items():
            name = names.get(feature, feature)  # None and an absent numeric feature keep their own keys
            contributions[name] = contributions.get(name, 0.0) + contribution
        return contributions

    def _encode_records(self, records: Iterable[Record]) -> Iterator[Features]:
        table = RecordTable(records)
        return map(self.create_row_encoder(table).encode_row, table) if table.records else iter([])

    def _split_examples(self, examples: Iterable[tuple[Record, Any]]) -> tuple[list[Any], list[str]]:
        """Return the records, and their labels as fields."""
        pairs = [(record, convert_to_field(y)) for record, y in iter_examples(examples)]
        if missing := [field for _, field in pairs if self.label_encoder.is_missing(field)]:
            raise ValueError(f"the label {missing[0]!r} is a missing value: omit that example")
        return [record for record, _ in pairs], [field for _, field in pairs]

    # ---- Learning ----

    def learn_one(self, record: Record, y: Any) -> None:
        """Learn that a record has the label y. An invalid one raises ValueError, and leaves the model unchanged."""
        self.partial_fit([(record, y)])

    def partial_fit(self, examples: Iterable[tuple[Record, Any]], **options: Any) -> TableModel:
        """Learn (record, label) examples in order, and return this model. options are as for a Classifier."""
        records, label_fields = self._split_examples(examples)
        if records:
            table = RecordTable(records)
            with self._lock:
                encoder, rows = self.create_row_encoder(table), list(table)
                labels = self.label_encoder.extend_classes(label_fields)
                encoded = list(zip(map(encoder.encode_row, rows), map(labels.encode_label, label_fields)))
                self._learn_rows(encoder, labels, rows, encoded, options)
        return self

    def update(self, records: Iterable[Record]) -> TableModel:
        """Evaluate the model on records that include the label column, then learn them, and return this model.

        Records that the model has already learned are skipped, unless rows of this table repeat by chance.
        learn_one and partial_fit never skip a record.
        """
        self.update_from_table(RecordTable(records))
        return self

    def update_from_table(self, table: Table, on_progress: ProgressCallback = lambda fraction: None) -> None:
        with self._lock:
            label_index, *_ = table.require_columns([self.label_encoder.name, *self.get_required_names()])
            encoder = self.create_row_encoder(table)
            all_rows = list(table)
            rows = [row for row in all_rows if not self.label_encoder.is_missing(row.fields[label_index])]
            if not rows:
                raise ValueError(f"there is nothing to learn: no row has a label in column {self.label_encoder.name!r}")
            labels = self.label_encoder.extend_classes(get_column(rows, label_index))
            examples = [(encoder.encode_row(row), labels.encode_label(row.fields[label_index])) for row in rows]
            is_new, skip_lines = self._find_new_rows(encoder, rows, examples)
            lines = [*skip_lines, *format_unlabeled(len(all_rows) - len(rows))]
            rows, examples = list(compress(rows, is_new)), list(compress(examples, is_new))
            if not rows:
                self.report = "\n".join(["The table has no new rows, so the model is unchanged.", *lines])
                return
            evaluation = Evaluation(self.classifier, examples, assign_groups(encoder, rows, examples))
            lines += format_unseen(encoder.profiles, labels.spellings[len(self.label_encoder.spellings) :])
            lines += ["", *format_evaluation(evaluation, labels)]
            on_epoch = create_epoch_callback(UPDATE_EPOCHS, on_progress)
            options = {"epochs": UPDATE_EPOCHS, "shuffle": True, "on_epoch": on_epoch}
            self._learn_rows(encoder, labels, rows, examples, options)
            self.report = "\n".join([f"Evaluated the model on {len(rows):,} rows, and then learned them.", *lines])

    def _find_new_rows(
        self, encoder: RowEncoder, rows: list[Row], examples: list[Example]
    ) -> tuple[list[bool], list[str]]:
        """Return whether to learn each row, and the report's lines about that."""
        is_new = [True] * len(rows)
        if not self.row_hashes:
            return is_new, ["The model was saved without row hashes, so every row counts as new."]
        duplicate_rate = self.row_hashes.compute_duplicate_rate()
        if duplicate_rate and has_few_combinations(encoder, rows, max(len(rows), len(self.row_hashes))):
            return is_new, ["The table has so few combinations that its rows must repeat, so every row counts as new."]
        # An unseen value can be encoded as a missing one, so its row must not be matched.
        indices = [index for index, row in enumerate(rows) if not encoder.has_unseen_value(row)]
        matched = list(compress(indices, self.row_hashes.match_examples(examples[index] for index in indices)))
        if not matched:
            return is_new, []
        is_cumulative = len(matched) >= 0.99 * len(self.row_hashes)
        if not is_cumulative and len(matched) <= 2 * duplicate_rate * len(rows):
            return is_new, [f"{len(matched):,} rows equal learned ones, as expected by chance, so they count as new."]
        for index in matched:
            is_new[index] = False
        return is_new, [f"Rows skipped as already learned: {len(matched):,}."]

    def _learn_rows(
        self, encoder: RowEncoder, labels: LabelEncoder, rows: list[Row], examples: list[Example], options: State
    ) -> None:
        """Learn rows, which examples encode, with their unseen categories and classes. The caller holds the lock."""
        old_label_encoder, old_step_count = self.label_encoder, self.classifier.t
        old_category_counts = [len(column.categories) for column in encoder.columns]
        try:
            self.label_encoder = labels
            if any(profile.unseen_count for profile in encoder.profiles):
                encoder.add_categories(rows)
                examples = [(encoder.encode_row(row), y) for row, (_, y) in zip(rows, examples)]
            counts = None if self.class_counts is None else self.class_counts + Counter(y for _, y in examples)
            class_weight = counts and compute_class_weights(counts)
            truncated = truncate_long_texts(self.classifier, encoder, rows, examples)
            self.classifier.partial_fit(truncated, **{"class_weight": class_weight, **options})
            self.class_counts = counts
            self.row_hashes.add_examples(examples)
        except BaseException:
            if self.classifier.t == old_step_count:  # otherwise the learned rows need their categories and classes
                self.label_encoder = old_label_encoder
                for column, category_count in zip(encoder.columns, old_category_counts):
                    column.truncate_categories(category_count)
            raise

    # ---- Delegation and serialization ----

    def __getattr__(self, name: str) -> Any:
        """Delegate to the classifier, except for the methods that would treat a record as encoded features."""
        if name.startswith("_") or name in ("classifier", "fit", "calibrate", "clone", "replay_examples"):
            raise AttributeError(f"TableModel has no attribute {name!r}: fit_table trains and calibrates a new model")
        return getattr(self.classifier, name)

    def __setattr__(self, name: str, value: Any) -> None:
        """Forward a hyperparameter to the classifier."""
        if "_lock" in vars(self) and name not in vars(self) and name in self.classifier.settings:
            setattr(self.classifier, name, value)
        else:
            super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"<TableModel of {self.label_encoder.name!r}, with {self.classifier!r}>"

    def export_predictor(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Raise ValueError, because an exported predictor cannot encode records."""
        raise ValueError("export_predictor would drop this TableModel's column encoders: use save and load instead")

    def save(self, path: Path) -> None:
        """Write the model and its encoders to a JSON file, which online_toolkit.load and classify-csv open."""
        with self._lock:
            write_model(path, self.to_dict())

    def to_dict(self) -> State:
        """Return the JSON-serializable state that save writes. Models can also be pickled and copied."""
        with self._lock:
            layout = {
                "version": TABLE_VERSION,
                "label": self.label_encoder.to_dict(),
                "columns": [column.to_dict() for column in self.columns],
                "class_counts": None if self.class_counts is None else list(map(list, self.class_counts.items())),
                "row_hashes": self.row_hashes.encode_base64(),
            }
            return {**self.classifier.to_dict(), "table": layout}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_dict, (self.to_dict(),), {"decimal": self.decimal, "dates": self.dates}

    @classmethod
    def from_dict(cls, state: State, learner: type[Learner] | None = None) -> TableModel:
        """Return the model that to_dict described, in this or any earlier version."""
        with translate_load_errors():
            layout = migrate_table(deepcopy(state["table"]))
            is_newer = layout["version"] > TABLE_VERSION
        if is_newer:
            raise ValueError(
                f"the model's table has a newer format (version {layout['version']}): update online_toolkit"
            )
        classifier = Classifier.from_dict({key: state[key] for key in state if key != "table"}, learner)
        with translate_load_errors():
            columns = list(map(ColumnEncoder.from_dict, layout["columns"]))
            model = cls(classifier, LabelEncoder.from_dict(layout["label"]), columns)
            if unspelled := set(classifier.labels) - model.label_encoder.spelling_by_class.keys():
                raise ValueError(f"the classes {unspelled} have no spelling")
            model.row_hashes = RowHashes(layout["row_hashes"])
            if layout["class_counts"] is not None:
                model.class_counts = Counter({y: setting("a class count", n, TINY) for y, n in layout["class_counts"]})
        return model


def compute_class_weights(class_counts: Counter[Any]) -> Values:
    """Return balanced weights, capped at each class's row count so that one mistyped label cannot dominate."""
    max_count = max(class_counts.values())
    return {y: min(max_count / row_count, row_count) for y, row_count in class_counts.items()}


def truncate_long_texts(
    model: Classifier, encoder: RowEncoder, rows: list[Row], examples: list[Example]
) -> list[Example]:
    """If model has pairwise interactions, keep only the first tokens of each long row, so that it can be learned."""

    def truncate_row(row: Row) -> Features:
        encoded = list(zip(encoder.columns, encoder.encode_columns(row)))
        tokens = merge_features(features for column, features in encoded if isinstance(column, TextEncoder))
        others = merge_features(features for column, features in encoded if not isinstance(column, TextEncoder))
        # The Classifier may add an explicit zero for each column.
        capacity = MAX_INTERACTING_FEATURES - len(others) - len(encoded)
        return others | dict(islice(tokens.items(), max(0, min(capacity, MAX_PAIRED_TOKENS))))

    if not model.pairs:
        return examples
    return [(truncate_row(row) if len(x) > MAX_PAIRED_TOKENS else x, y) for row, (x, y) in zip(rows, examples)]
