"""Parsing a field as a number or a date.

Fields such as 1,234 and 01/02/2024 are ambiguous, so a parser returns a value for each format in which the field is
valid, and the column selects one.
"""

import re
import unicodedata
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from .fields import DurationField, NumberField

# A column keeps the parser version that it was trained with, so that a saved model's predictions never change.
# Version 2 added: the category None, censored values, t and f, combining marks in tokens, and years from 1950.
# Version 3 added: ordinal days, durations, and unseen categories where several known ones match.
PARSER_VERSION = 3
MAX_FIELD_LENGTH = 100  # the patterns can take quadratic time

INEQUALITY_SIGNS = {"<": "<", "≤": "<", ">": ">", "≥": ">"}
CURRENCY = re.compile(r"[A-Z]{0,2}\$|[€£¥₹]|\b(USD|EUR|GBP|CHF|JPY|CAD|AUD|INR)\b")
QUANTITY = re.compile(
    r"""(?P<prefix> [-+(]? ) \s* (?P<digits> [.,]? \d (?: [\d.,'’\s]* [\d.,] )? ) (?P<exponent> e [-+]? \d+ )? \s*
        (?P<unit> % | °? [^\W\d_]{1,10} (?: [/\s] [^\W\d_]{1,3} )? \d? | ) (?P<suffix> [-)]? )""",
    re.VERBOSE,
)
SIGNS = {"": "", "+": "", "-": "-", "()": "-"}  # by prefix + suffix
NUMBER_FORMATS = {  # by decimal separator; the groups are the integer part and the fraction
    "point": re.compile(r"(\d*|[1-9]\d{0,2}(?:[,'’\s]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?"),
    "comma": re.compile(r"(\d*|[1-9]\d{0,2}(?:[.'’\s]\d{3})+)(?:,(\d+))?"),
}
UNAMBIGUOUS_NUMBER = re.compile(r"-?\d+(\.(\d\d?|\d{4,}))?")

MONTHS = ["january", "february", "march", "april", "may", "june", "july", "august", "september", "october"]
MONTHS += ["november", "december"]
MONTH_NUMBERS = {name[:length]: number for number, name in enumerate(MONTHS, 1) for length in (3, 4, 9)}
WEEKDAYS = "mon", "tue", "wed", "thu", "fri", "sat", "sun"
DATE_FORMATS = "day-first", "month-first", "year-first"
TIME_OF_DAY = "time of day"  # the unit of a time without a date
ORDINAL_SUFFIX = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b(?: of\b)?", re.IGNORECASE)
DATE = re.compile(
    r"""(?: (?: mon | tue | wed | thu | fri | sat | sun ) [a-z]* ,? \s+ )?
        (?: ( \d{1,4} | [a-z]{3,9} ) ( [-/.\s]+ | (?<=\d) (?=[a-z]) ) ( \d\d? | [a-z]{3,9} )  # in any order
            (?: [-/.,\s]+ | (?<=[a-z]) ) ( \d{1,4} ) (?: $ | [T,\s]+ )
        )?
        (?: (\d{1,3}) : (\d\d) (?: : (\d\d (?:\.\d+)?) )? \s* (am|pm)?  # the time of day
            \s* (?: Z | UTC | [a-z]{2,3}T )? (?: [-+] [\d:]+ )?         # a time zone, which is ignored
        )?""",
    re.VERBOSE | re.IGNORECASE,
)


class ParsedValue(NamedTuple):
    values: dict[str, float]  # by format
    unit: str = ""
    inequality: str = ""  # < or >, for a censored value


def parse_number(field: str, parser_version: int = PARSER_VERSION) -> ParsedValue | None:
    """Parse 1.5, $1,200, (900), 12%, 5 kg or <0.98."""
    if isinstance(field, NumberField):
        return ParsedValue(dict.fromkeys(NUMBER_FORMATS, float(field)))
    if isinstance(field, DurationField) and parser_version >= 3:
        return ParsedValue(dict.fromkeys(NUMBER_FORMATS, field.seconds))
    if UNAMBIGUOUS_NUMBER.fullmatch(field):  # fast path
        return ParsedValue({"point": float(field)} if "." in field else dict.fromkeys(NUMBER_FORMATS, float(field)))
    if len(field) > MAX_FIELD_LENGTH:
        return None
    inequality = INEQUALITY_SIGNS.get(field[:1], "") if parser_version >= 2 else ""
    text = field[1:].lstrip("= ") if inequality else field
    text = CURRENCY.sub("", unicodedata.normalize("NFKC", text)).replace("−", "-").strip(" '").lower()
    match = QUANTITY.fullmatch(text)
    sign = SIGNS.get(match["prefix"] + match["suffix"]) if match else None
    if not match or sign is None:
        return None
    values = {}
    for number_format, pattern in NUMBER_FORMATS.items():
        if digits := pattern.fullmatch(match["digits"]):
            integer_part = re.sub(r"\D", "", digits[1])
            values[number_format] = float(f"{sign}0{integer_part}.{digits[2] or 0}{match['exponent'] or ''}")
    return ParsedValue(values, match["unit"], inequality) if values else None


def parse_date(field: str, parser_version: int = PARSER_VERSION) -> ParsedValue | None:
    """Parse a date, a time or both, to days as date.toordinal counts them."""
    if len(field) > MAX_FIELD_LENGTH:
        return None
    match = DATE.fullmatch(re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", field) if len(field) == 8 else field)
    if not match and parser_version >= 3:
        match = DATE.fullmatch(ORDINAL_SUFFIX.sub("", field, count=1))
    if not match:
        return None
    first, separator, second, third, hours, minutes, seconds, am_pm = match.groups()
    hour = int(hours) % 12 + 12 * (am_pm.lower() == "pm") if am_pm else int(hours or 0)
    day_fraction = (hour + int(minutes or 0) / 60 + float(seconds or 0) / 3600) / 24
    if not first:
        return ParsedValue(dict.fromkeys(DATE_FORMATS, day_fraction), TIME_OF_DAY) if hours else None
    candidates = {"day-first": (third, second, first), "month-first": (third, first, second)}  # year, month, day
    if first.isdecimal() and len(first) == 4:
        candidates = dict.fromkeys(DATE_FORMATS, (first, second, third))
    elif first.isalpha() or second.isalpha():  # the month is named, so the formats agree
        candidates = dict.fromkeys(DATE_FORMATS, candidates["month-first" if first.isalpha() else "day-first"])
    elif separator == "-" and len(first) == len(third) == 2:
        candidates["year-first"] = first, second, third
    values = {}
    for date_format, (year, month, day) in candidates.items():
        with suppress(ValueError):
            parsed = date(parse_year(year, parser_version), MONTH_NUMBERS.get(month.lower()) or int(month), int(day))
            values[date_format] = parsed.toordinal() + day_fraction
    return ParsedValue(values) if values else None


def parse_year(digits: str, parser_version: int) -> int:
    if len(digits) not in (2, 4):
        raise ValueError(f"a year must have 2 or 4 digits, got {digits!r}")
    pivot_year = 1950 if parser_version >= 2 else 1969
    return int(digits) if len(digits) == 4 else pivot_year + (int(digits) - pivot_year) % 100


def extract_date_parts(days: float) -> dict[str, str | int]:
    """Return a date's periodic components, which a linear model cannot learn from the day count."""
    ordinal, hour = divmod(int(24 * days + 1e-6), 24)  # rounding can leave 07:00 just below 7 hours
    day = date.fromordinal(min(max(ordinal, 1), date.max.toordinal()))
    return {"weekday": WEEKDAYS[day.weekday()], "month": MONTHS[day.month - 1], "hour": hour}
