"""Reading a CSV file: detecting its delimiter and header, and streaming its rows."""

import codecs
import csv
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import IO

from .fields import fold_text
from .table import Row, Table

DELIMITERS = ",;\t|"
HEADER_SEARCH_LINES = 100
MAX_FIELD_SIZE = 2**31 - 1  # a field may hold a whole document
MIN_STRAY_QUOTE_LINES = 5
LINE_BREAK = re.compile(r"\r\n?|\n")
BOM = "\ufeff"
UNDECODED = re.compile("[\0\udc80-\udcff]")
ENCODING_HINT = "pass its --encoding, such as cp1252 or utf-16; save a workbook as CSV UTF-8, and unpack an archive"


class CsvTable(Table):
    """A seekable CSV file. expected_names distinguish its header from a title, and identify its delimiter."""

    delimiter: str
    row_noun = "line"

    def __init__(self, file: IO[str], expected_names: list[str], encoding: str) -> None:
        self.file = file
        head = list(islice(self._iter_lines(), HEADER_SEARCH_LINES))
        if not any(map(str.strip, head)):
            raise ValueError("the file is empty")
        file.seek(0)
        self.has_bom = file.read(1) == BOM or codecs.lookup(encoding).name in ("utf-8-sig", "utf-16", "utf-32")
        self.delimiter, self.header_offset = find_header(head, expected_names)
        self.titles = [line.strip() for line in head[: self.header_offset] if re.match(r"(?!sep=)\W*\w", line)]
        self.first_multiline_row: Row | None = None  # set during iteration
        header = next(self._iter_raw_rows())
        self.header = self._truncate_row(header, count_columns(header.fields))
        super().__init__(self.header.fields)
        if row := self._find_row_names(len(header.fields)):
            raise self._build_width_error(
                row,
                f"if rows start with row names, put a {self.delimiter!r} before the header; if they end in "
                "one, put one after it; and quote any field that contains one",
            )

    def __iter__(self) -> Iterator[Row]:
        width = len(self.names)
        blank_line = 0
        for row in islice(self._iter_raw_rows(), 1, None):
            if not row.fields:
                blank_line = row.number
                continue
            if blank_line and width == 1:
                raise ValueError(
                    f"line {blank_line}: with one column, a blank line is ambiguous: write NA or delete it"
                )
            if len(row.fields) < width or any(row.fields[width:]):
                hint = f"name each column, give each row all its fields, and quote any that contains {self.delimiter!r}"
                raise self._build_width_error(row, hint)
            row = self._truncate_row(row, width)
            if width > 1 and row.fields == self.header.fields:
                raise ValueError(f"line {row.number}: the header is repeated: delete this line")
            if not self.first_multiline_row and ("\n" in row.text or "\r" in row.text):
                self.first_multiline_row = row
            yield row

    def iter_notes(self) -> Iterator[str]:
        """Describe input that is usually valid, but can be a sign of lost rows."""
        if self.titles:
            yield f"skipped {len(self.titles)} line(s) above the header, from {self.titles[0]!r:.60}"
        if self.first_multiline_row:
            yield f"a quoted field spans several lines, first at line {self.first_multiline_row.number}"

    def _find_row_names(self, header_width: int) -> Row | None:
        """Return the first row, if each row's extra field could be a row name as R writes it, not a trailing delimiter.

        Row names are unique, and are either quoted or the row numbers from 0 or 1.
        """
        first_row = None
        quoted_names: set[str] = set()
        are_quoted = True
        first_numbers = {0, 1}
        for index, row in enumerate(row for row in islice(self._iter_raw_rows(), 1, None) if row.fields):
            first_row = first_row or row
            name = row.fields[0]
            first_numbers = {first for first in first_numbers if name == str(first + index)}
            are_quoted = are_quoted and row.text.lstrip().startswith('"') and name not in quoted_names
            if len(row.fields) != header_width + 1 or not (are_quoted or first_numbers):
                return None
            if are_quoted:
                quoted_names.add(name)
        return first_row

    def _iter_lines(self) -> Iterator[str]:
        self.file.seek(0)
        return (line.strip(f"{BOM}\x1a") for line in self.file)  # \x1a is DOS's end-of-file marker

    def _iter_raw_rows(self) -> Iterator[Row]:
        return parse_rows(islice(self._iter_lines(), self.header_offset, None), self.delimiter, self.header_offset + 1)

    def _truncate_row(self, row: Row, width: int) -> Row:
        """Remove the empty fields after the last column."""
        if extra_count := len(row.fields) - width:
            return Row(row.number, row.fields[:width], row.text.rsplit(self.delimiter, extra_count)[0])
        return row

    def _build_width_error(self, row: Row, hint: str) -> ValueError:
        problem = f"the header names {len(self.names)} columns, and this row has {len(row.fields)} fields"
        return ValueError(f"line {row.number}: {problem}: {hint}")


@contextmanager
def open_table(path: str, encoding: str, expected_names: list[str]) -> Iterator[CsvTable]:
    """Open a CSV file, and prefix path to any ValueError in the with block. A pipe cannot seek, so a copy is read."""
    old_limit = csv.field_size_limit(MAX_FIELD_SIZE)  # process-wide, so it is restored
    try:
        with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as copy:
            copy.writelines(read_lines(path, encoding))
            yield CsvTable(copy, expected_names, encoding)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    finally:
        csv.field_size_limit(old_limit)


def read_lines(path: str, encoding: str) -> Iterator[str]:
    """Yield the decoded lines. surrogateescape defers a decoding error, so that its line number is known."""
    line_number = 0
    try:
        with open(0 if path == "-" else path, encoding=encoding, errors="surrogateescape", newline="") as file:
            for line_number, line in enumerate(file, 1):
                if UNDECODED.search(line):
                    raise ValueError(f"line {line_number}: this is not {encoding} text: {ENCODING_HINT}")
                yield line
    except LookupError:
        raise ValueError(f"unknown encoding {encoding!r}") from None
    except UnicodeError as error:
        raise ValueError(f"line {line_number + 1}: {error}: {ENCODING_HINT}") from None


def find_header(head: list[str], expected_names: list[str]) -> tuple[str, int]:
    """Return the delimiter, and the number of lines above the header.

    The header is the row with the most expected_names. Ties go to a row with several names, then to the row whose
    width the most later rows share, then to the first.
    """
    folded_names = set(map(fold_text, expected_names))
    candidates = []
    for delimiter in DELIMITERS:
        rows = parse_head(head, delimiter)
        for index, (offset, fields) in enumerate(rows):
            match_count = len(folded_names.intersection(map(fold_text, fields)))
            width = len(fields) - (fields[-1] == "")
            same_width_count = sum(len(later) in (width, len(fields)) for _, later in rows[index + 1 :])
            has_several_names = sum(map(bool, fields)) > 1
            candidates.append(((match_count, has_several_names, same_width_count), delimiter, offset))
    _, delimiter, offset = max(candidates, key=lambda candidate: candidate[0])
    return delimiter, offset


def parse_head(head: list[str], delimiter: str) -> list[tuple[int, list[str]]]:
    """Return (line offset, fields) for each row, up to the first syntax error."""
    reader = csv.reader(head, delimiter=delimiter, skipinitialspace=True)
    rows = []
    offset = 0
    with suppress(csv.Error):
        for fields in reader:
            if fields:
                rows.append((offset, fields))
            offset = reader.line_num
    return rows


def parse_rows(lines: Iterable[str], delimiter: str, line_number: int) -> Iterator[Row]:
    """Yield each row, the header first. line_number is that of the first line. A blank line has no fields."""
    row_lines: list[str] = []
    header: list[str] = []

    def record_lines() -> Iterator[str]:
        for line in lines:
            row_lines.append(line)
            yield line

    try:
        for fields in csv.reader(record_lines(), delimiter=delimiter, skipinitialspace=True, strict=True):
            header = header or fields
            if len(row_lines) >= MIN_STRAY_QUOTE_LINES:
                reject_stray_quotes(fields, header, delimiter, line_number)
            text = "".join(row_lines).rstrip("\r\n")
            yield Row(line_number, list(map(str.strip, fields)) if text.strip(" ") else [], text)
            line_number += len(row_lines)
            row_lines.clear()
    except csv.Error as error:
        raise ValueError(
            f"line {line_number}: stray or unclosed quote ({error}): {row_lines[0].strip()!r:.60}"
        ) from None


def reject_stray_quotes(fields: list[str], header: list[str], delimiter: str, line_number: int) -> None:
    """Reject a field whose inner lines are all as wide as the header: two stray quotes have merged those rows."""
    width = count_columns(header)
    for field in fields:
        lines = LINE_BREAK.split(field)
        last_line_number = line_number + len(lines) - 1
        inner_rows = (line.split(delimiter) for line in lines[1:-1])
        are_rows = all(count_columns(row) <= width <= len(row) for row in inner_rows)
        if are_rows and len(lines) >= MIN_STRAY_QUOTE_LINES and width > 1:  # any line matches a single column
            raise ValueError(
                f"line {line_number}: a quote opens a field that ends at line {last_line_number}, but each line "
                f"between them has {width} fields, like a row: if the quotes are text, quote each of the two fields "
                "and double its quote"
            )
        line_number = last_line_number


def count_columns(fields: list[str]) -> int:
    """Return the number of fields, excluding trailing empty ones."""
    return max((number for number, field in enumerate(fields, 1) if field.strip()), default=0)
