"""Table, the interface to named columns and rows of fields, and its implementation for Python records."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from .fields import convert_to_field, fold_text

type Record = Mapping[Any, Any]  # {column name: value}


class Row(NamedTuple):
    number: int  # of its first line or its record, from 1
    fields: list[str]  # one for each column, stripped
    text: str = ""  # its source text in a file


class Table:
    """Re-iterable: each iteration restarts at the first row."""

    delimiter: str | None = None
    row_noun = "record"  # what Row.number counts, for error messages

    def __init__(self, header: list[str]) -> None:
        self.names = deduplicate_names(header)
        self._index_by_name = {name: index for index, name in enumerate(self.names)}
        self._indices_by_folded_name: dict[str, list[int]] = {}  # built on the first inexact lookup

    def __iter__(self) -> Iterator[Row]:
        raise NotImplementedError

    def find_column(self, name: str) -> int | None:
        """Return the index of the column with this name, or else of the only case-insensitive match."""
        if name in self._index_by_name:
            return self._index_by_name[name]
        if not self._indices_by_folded_name:
            for index, other_name in enumerate(self.names):
                self._indices_by_folded_name.setdefault(fold_text(other_name), []).append(index)
        matches = self._indices_by_folded_name.get(fold_text(name), [])
        return matches[0] if len(matches) == 1 else None

    def require_columns(self, names: list[str]) -> list[int]:
        """Return the indices of the named columns. Raise ValueError if one is absent."""
        matches = [self.find_column(name) for name in names]
        if absent := [name for name, index in zip(names, matches) if index is None]:
            raise ValueError(
                f"no column is named {', '.join(map(repr, absent)):.200}. A table needs a header that names its "
                f"columns, and this one has {', '.join(map(repr, self.names)):.200}"
            )
        if len(set(matches)) < len(set(names)):
            raise ValueError(f"columns whose names differ only in letter case must all be present: {names!r:.200}")
        return [index for index in matches if index is not None]


class RecordTable(Table):
    """Python records, or a DataFrame. A key that a record lacks is a missing value."""

    def __init__(self, records: Iterable[Record]) -> None:
        frame: Any = records
        self.records = list(frame.to_dict("records") if hasattr(frame, "columns") else records)
        for record in self.records:
            if not hasattr(record, "keys"):
                raise ValueError(f"a record must be a mapping, such as {{'age': 42}}, got {record!r:.60}")
            if None in record:
                raise ValueError(f"csv.DictReader gives the key None to a row with too many fields: {record!r:.100}")
        self.keys = list(dict.fromkeys(key for record in self.records for key in dict(record)))
        super().__init__([str(key).lstrip("\ufeff") for key in self.keys])

    def __iter__(self) -> Iterator[Row]:
        for number, record in enumerate(self.records, 1):
            yield Row(number, [convert_to_field(record.get(key)) for key in self.keys])


def get_column(rows: list[Row], index: int) -> list[str]:
    return [row.fields[index] for row in rows]


def deduplicate_names(header: list[str]) -> list[str]:
    """Name the columns as pandas does: a second age is age.1, and an unnamed first column is Unnamed: 0."""
    names: dict[str, None] = {}  # an ordered set
    repeat_counts: Counter[str] = Counter()
    for index, field in enumerate(header):
        name = stem = field.strip() or f"Unnamed: {index}"
        while name in names:
            repeat_counts[stem] += 1
            name = f"{stem}.{repeat_counts[stem]}"
        names[name] = None
    return list(names)
