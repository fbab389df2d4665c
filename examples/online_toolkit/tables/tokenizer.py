"""Tokenizing free text and tag lists. Each function returns a binary bag of words, {token: 1.0}."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import chain

IDEOGRAPHS = "\u3040-\u30ff\u4e00-\u9fff"  # Japanese and Chinese, where each character is a token
UNSEGMENTED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese and Khmer: no spaces between words
TAG_DELIMITERS = ",;|"
TAG = re.compile(rf"[^\s{TAG_DELIMITERS}]+")

_SYMBOL = f"[{IDEOGRAPHS}£$€!]"
_TOKEN_WITHOUT_MARKS = re.compile(rf"[^\W{IDEOGRAPHS}]+|{_SYMBOL}")
_UNSEGMENTED_RUN = re.compile(f"[{UNSEGMENTED}]+")


def tokenize_text(text: str) -> dict[str, float]:
    """Return the lowercase tokens of text. Each digit becomes 0, so numbers differ only by length."""
    if text.isascii():  # fast path: ASCII has no combining marks
        return tokenize_without_marks(text)
    text = _normalize_text(unicodedata.normalize("NFC", text))
    tokens = _compile_token_pattern().findall(_UNSEGMENTED_RUN.sub(" ", text))
    return dict.fromkeys(chain(tokens, *map(_iter_ngrams, _UNSEGMENTED_RUN.findall(text))), 1.0)


def tokenize_without_marks(text: str) -> dict[str, float]:
    """Return the tokens of text, split at every combining mark, such as a Hindi vowel sign."""
    return dict.fromkeys(_TOKEN_WITHOUT_MARKS.findall(_normalize_text(text)), 1.0)


def tokenize_tags(text: str) -> dict[str, float]:
    """Return the tags in a list such as red;large;size42. Digits are kept, because they distinguish tags."""
    return dict.fromkeys(TAG.findall(unicodedata.normalize("NFC", text).lower()), 1.0)


def _normalize_text(text: str) -> str:
    return re.sub(r"\d", "0", text.lower())


@cache
def _compile_token_pattern() -> re.Pattern[str]:
    """The re module has no character class for combining marks, and excludes them from word characters."""
    marks = "".join(char for char in map(chr, range(0x300, 0x12000)) if unicodedata.category(char).startswith("M"))
    letter = rf"[^\W{IDEOGRAPHS}]"
    return re.compile(f"{letter}+(?:[{marks}]+{letter}*)*|{_SYMBOL}")


def _iter_ngrams(text: str) -> Iterator[str]:
    """Yield character bigrams and trigrams, because word segmentation would need a dictionary."""
    for start in range(max(len(text) - 1, 1)):
        yield text[start : start + 2]
        yield text[start : start + 3]
