"""A field is text. This module converts Python values to fields, and matches missing values and spelling variants."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from math import isfinite
from numbers import Integral, Real
from typing import Any

from ..preprocessing.one_hot import PRINTED_MISSING_VALUES

MISSING_VALUES = {*PRINTED_MISSING_VALUES, "", "NA", "N/A", "n/a", "-nan", "-NaN", "NULL", "null", "\\N"} - {"None"}
MISSING_VALUES |= {"#NA", "#N/A", "#VALUE!", "#DIV/0!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}  # spreadsheet errors
PLACEHOLDERS = {"?", ".", "None"}  # missing in a number, date or yes/no column, and ordinary text elsewhere

TRUE_FALSE = {"false": False, "true": True}
YES_NO = {**TRUE_FALSE, "no": False, "yes": True, "n": False, "y": True}
T_F = {**TRUE_FALSE, "f": False, "t": True}  # separate from YES_NO, because a column of F and N is not boolean
BOOLEANS = {**YES_NO, **T_F, "0": False, "1": True}


class NumberField(str):
    """The field for a Python number. Its value does not depend on the column's decimal separator or unit."""


class DurationField(str):
    """The field for a Python duration. Parser versions before 3 read its text instead of its seconds."""

    seconds: float


def convert_duration(value: Any) -> str:
    """Convert a timedelta, or a numpy.timedelta64, which converts to a timedelta, an integer or None (for NaT)."""
    duration = value if isinstance(value, timedelta) else value.item()
    if duration is None:
        return ""
    field = DurationField(duration)
    try:
        field.seconds = value.total_seconds() if value is duration else float(value / type(value)(1, "s"))
    except TypeError:
        raise ValueError(f"a duration must have a fixed length in seconds, got {value!r}") from None
    return field


def convert_to_field(value: Any) -> str:
    """Return the stripped field that a CSV file would contain for value."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, (list, tuple, set, frozenset)):  # tags
        return ";".join(sorted(map(str, value)))
    if isinstance(value, timedelta) or type(value).__name__ == "timedelta64":  # which NumPy registers as Integral
        return convert_duration(value)
    if isinstance(value, Integral) and not isinstance(value, bool):
        return NumberField(int(value))
    if isinstance(value, (Real, Decimal)) and not isinstance(value, bool) and isfinite(value):
        return NumberField(str(float(value)).removesuffix(".0"))  # pandas has 3.0 for 3 in a column with a NaN
    return "" if str(value) in PRINTED_MISSING_VALUES else str(value)


def is_missing_value(field: str, only_empty: bool) -> bool:
    return not field if only_empty else field in MISSING_VALUES


def fold_text(text: str) -> str:
    """Normalize letter case, whitespace, apostrophes and Unicode composition."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("’", "'").casefold().split())


def strip_zero_fraction(field: str) -> str:
    """Convert 3.0 to 3: other tools export integer codes as floats if the column has missing values."""
    match = re.fullmatch(r"([-+]?\d+)[.,](00?|0{4,})", field)  # three zeros could be a thousands group
    return match[1] if match else str(field)


def normalize_category(field: str) -> str:
    """Remove what a spreadsheet or a typist changes: letter case, leading zeros and a zero fraction."""
    folded = fold_text(strip_zero_fraction(field))
    return folded.lstrip("0") or "0" if folded.isdecimal() else folded


def select_spellings(counts: Counter[str]) -> dict[str, str]:
    """Return {normalized key: its most frequent spelling}. Short codes, such as Aa and AA, are case-sensitive."""
    spellings: dict[str, str] = {}
    for field, _ in counts.most_common():
        text = strip_zero_fraction(field)
        key = fold_text(text) if len(text) > 2 or text.lower() == "no" else text
        spellings.setdefault(key, str(field))
    return spellings


class SpellingIndex:
    """Maps a field to the known category or class of which it is a spelling variant.

    If several match, as AA and Aa match aa, the field is unseen, or with match_ambiguous it matches the last.
    """

    def __init__(self, spellings: Iterable[str], match_ambiguous: bool = False) -> None:
        self._match_ambiguous = match_ambiguous
        self.exact: set[str] = set()
        self._by_normalized: dict[str, str | None] = {}
        self._by_number: dict[str, str] = {}  # pandas reads the code 2.50 as 2.5
        for spelling in spellings:
            self.add(spelling)

    def add(self, spelling: str) -> None:
        self.exact.add(spelling)
        key = normalize_category(spelling)
        self._by_normalized[key] = spelling if self._match_ambiguous or key not in self._by_normalized else None
        with suppress(ValueError):
            self._by_number[convert_to_field(float(spelling))] = spelling

    def find_spelling(self, field: str) -> str | None:
        if field in self.exact:
            return field
        if (stripped := strip_zero_fraction(field)) in self.exact:
            return stripped
        if spelling := self._by_normalized.get(normalize_category(field)):
            return spelling
        return self._by_number.get(field) if isinstance(field, NumberField) else None
