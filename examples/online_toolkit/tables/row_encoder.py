"""Encoding a table's rows with a model's columns, in the number and date formats that the table uses."""

from .encoders import ColumnEncoder, Features, GroupColumn, TypedEncoder, merge_features
from .formats import FORMAT_OPTIONS, FormatCounts, FormatOverrides, format_override_hint, get_unique_format
from .table import Row, Table

MAX_UNSEEN_EXAMPLES = 3


class RowEncoder:
    """Converts a table's rows to features. Until profile_columns is called, it uses the formats from training."""

    def __init__(self, table: Table, columns: list[ColumnEncoder]) -> None:
        self.table = table
        self.columns = [column for column in columns if column.has_features]
        self.column_indices = table.require_columns([column.name for column in self.columns])
        self.formats = [column.value_format for column in self.columns]
        self.profiles: list[ColumnProfile] = []
        self.group_name = next((column.name for column in columns if isinstance(column, GroupColumn)), None)

    def profile_columns(self, overrides: FormatOverrides) -> None:
        """Scan the table to detect its formats. Raise ValueError if a column's type has changed."""
        self.profiles = [ColumnProfile(column) for column in self.columns]
        for row in self.table:
            for profile, index in zip(self.profiles, self.column_indices):
                profile.add(row.fields[index])
        for profile in self.profiles:
            profile.validate_type()
        changes = {change for profile in self.profiles if (change := profile.get_changed_format())}
        self.formats = [profile.resolve_format(overrides, changes, self.table.delimiter) for profile in self.profiles]

    def encode_row(self, row: Row) -> Features:
        return merge_features(self.encode_columns(row))

    def encode_columns(self, row: Row) -> list[Features]:
        try:
            columns = zip(self.columns, self.column_indices, self.formats)
            return [column.encode_field(row.fields[index], value_format) for column, index, value_format in columns]
        except ValueError as error:
            raise ValueError(f"{self.table.row_noun} {row.number}: {error}") from None

    def has_unseen_value(self, row: Row) -> bool:
        columns = zip(self.profiles, self.column_indices)
        return any(
            profile.column.is_new_category(row.fields[index]) for profile, index in columns if profile.unseen_count
        )

    def add_categories(self, rows: list[Row]) -> None:
        for profile, index in zip(self.profiles, self.column_indices):
            if profile.unseen_count:
                profile.column.add_categories(row.fields[index] for row in rows)


class ColumnProfile:
    """Summarizes one column of a table, in constant memory."""

    def __init__(self, column: ColumnEncoder) -> None:
        self.column = column
        self.format_counts = FormatCounts()
        self.missing_count = 0
        self.present_count = 0
        self.unseen_count = 0
        self.unseen_examples: list[str] = []

    def add(self, field: str) -> None:
        if self.column.is_missing(field):
            self.missing_count += 1
            return
        self.present_count += 1
        if parsed := self.column.parse_field(field):
            self.format_counts.add(field, parsed)
        elif self.column.is_unseen(field):
            self.unseen_count += 1
            if len(self.unseen_examples) < MAX_UNSEEN_EXAMPLES and field not in self.unseen_examples:
                self.unseen_examples.append(field)

    def describe_unseen(self) -> str:
        examples = ", ".join(f"{field!r:.30}" for field in self.unseen_examples)
        return f"{self.unseen_count:,} of its {self.present_count:,} values are unseen, such as {examples}"

    def validate_type(self) -> None:
        column = self.column
        if isinstance(column, TypedEncoder) and self.unseen_count > self.present_count / 2:
            expected = column.column_type + (f" in {column.unit}" if column.unit else "")
            raise ValueError(f"column {column.name!r} had type {expected} in training, but {self.describe_unseen()}")

    def get_changed_format(self) -> str | None:
        """Return the format that the fields determine, if it differs from the one in training."""
        detected = get_unique_format(self.format_counts.get_consistent_formats())
        return detected if detected != self.column.value_format else None

    def resolve_format(self, overrides: FormatOverrides, changes: set[str], delimiter: str | None) -> str | None:
        """In order of precedence: the override, this column's fields, other columns' changes, training, the default."""
        name, column_type, trained = self.column.name, self.column.column_type, self.column.value_format
        consistent = self.format_counts.get_consistent_formats()
        if override := overrides.get(column_type):
            if consistent and override not in consistent:
                option = f"--{FORMAT_OPTIONS[column_type]} {override}"
                raise ValueError(f"column {name!r} does not match {option}: omit that option")
            return override
        if not consistent:  # the fields contradict each other, or none parses
            return trained
        if detected := get_unique_format(consistent) or get_unique_format(changes.intersection(consistent)):
            return detected
        if trained and trained not in consistent:
            raise ValueError(f"column {name!r} is no longer {trained}: {format_override_hint(column_type, consistent)}")
        return trained or self.format_counts.get_default_format(column_type, delimiter)
