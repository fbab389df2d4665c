"""The label column: which fields denote the same class, and how each class is spelled."""

import re
from collections import Counter
from dataclasses import asdict, dataclass, replace
from typing import Any

from online_linear import State

from .encoders import format_type_hint
from .fields import BOOLEANS, MISSING_VALUES, TRUE_FALSE, SpellingIndex, fold_text, normalize_category, select_spellings
from .parsing import parse_number

MISSING_LABELS = MISSING_VALUES | {"?", ".", "na", "Null", "#n/a"}
INTEGER = re.compile(r"0|-?[1-9]\d{0,99}")
CLASS_CONSTRAINT = "the label must be a class, not an id or a quantity"
SAVED_KEYS = {  # by attribute
    "name": "name",
    "classes": "classes",
    "spellings": "spellings",
    "only_empty_is_missing": "only_empty_is_gap",
}


@dataclass
class LabelEncoder:
    """Maps label fields to classes, which are Python values, and classes to their spellings in training."""

    name: str
    classes: list[Any]
    spellings: list[str]
    only_empty_is_missing: bool

    def __post_init__(self) -> None:
        self.spelling_by_class = dict(zip(self.classes, self.spellings))
        self._class_by_spelling = dict(zip(self.spellings, self.classes))
        self._index = SpellingIndex(self.spellings)
        by_boolean = {BOOLEANS.get(normalize_category(text)): y for text, y in zip(self.spellings[:2], self.classes)}
        self._class_by_boolean = by_boolean if by_boolean.keys() == {False, True} else {}  # yes, TRUE and 1 are equal

    def is_missing(self, field: str) -> bool:
        return field not in self._class_by_spelling and is_missing_label(field, self.only_empty_is_missing)

    def encode_label(self, field: str) -> Any:
        """Return the class of a non-missing field, or None if it is unseen."""
        if spelling := self._index.find_spelling(field):
            return self._class_by_spelling[spelling]
        return self._class_by_boolean.get(BOOLEANS.get(normalize_category(field)))

    def extend_classes(self, fields: list[str]) -> LabelEncoder:
        """Return an encoder that also has the unseen classes among fields. This one is unchanged."""
        unseen = select_spellings(Counter(field for field in fields if self.encode_label(field) is None))
        if not unseen:
            return self
        if has_too_many_classes(len(unseen), len(fields)):
            problem = f"column {self.name!r} has {len(unseen):,} unseen values in {len(fields):,} rows"
            raise ValueError(f"{problem}: {CLASS_CONSTRAINT}")
        are_integers = all(isinstance(y, int) for y in self.classes)
        classes = [int(key) if are_integers and INTEGER.fullmatch(key) else text for key, text in unseen.items()]
        return replace(self, classes=self.classes + classes, spellings=[*self.spellings, *unseen.values()])

    def get_positive_class(self) -> Any:
        """Return the class that sorts last, as yes and 1 do."""
        return max(self.classes, key=lambda y: (fold_text(y), 0) if isinstance(y, str) else ("", y))

    def to_dict(self) -> State:
        return {SAVED_KEYS[name]: value for name, value in asdict(self).items()}

    @classmethod
    def from_dict(cls, state: State) -> LabelEncoder:
        return cls(**{name: state[key] for name, key in SAVED_KEYS.items()})


def is_missing_label(field: str, only_empty: bool) -> bool:
    return not field if only_empty else field in MISSING_LABELS


def has_too_many_classes(class_count: int, row_count: int) -> bool:
    return class_count > max(row_count / 2, 10)


def fit_label_encoder(name: str, fields: list[str], is_declared_category: bool) -> LabelEncoder:
    """Return the encoder for a label column. Raise ValueError if its fields are not classes."""
    spellings = select_spellings(Counter(fields))
    if len(spellings) < 2:
        raise ValueError(
            f"column {name!r} must have at least two classes, got {list(spellings.values())!r:.80}. "
            "Rows with a missing label are dropped, so if an empty field means no, write no in it"
        )
    message = f"column {name!r} has {len(spellings):,} distinct values in {len(fields):,} rows: {CLASS_CONSTRAINT}"
    if has_too_many_classes(len(spellings), len(fields)):
        raise ValueError(message)
    if len(spellings) > 50 and all(map(parse_number, spellings)) and not is_declared_category:
        raise ValueError(f"{message}. If these numbers are classes, {format_type_hint(name, 'category')}")
    classes: list[Any] = list(spellings.values())
    if spellings.keys() <= TRUE_FALSE.keys():
        classes = [TRUE_FALSE[key] for key in spellings]
    elif all(map(INTEGER.fullmatch, spellings)):
        classes = [int(key) for key in spellings]
    return LabelEncoder(name, classes, list(spellings.values()), only_empty_is_missing=is_declared_category)
